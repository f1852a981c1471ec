"""An agent whose calls are costly to decide or to store. It makes no payments."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor

RULES = """
    [[rule]]
    action = "noise.match"
    when = "args.items.all(x, x in args.others)"
    decision = "deny"
    [[rule]]
    action = "noise.upload"
    decision = "allow"
    repeatable = true
"""

LARGE = 2**20 - 100
SLOW_CONDITION = {
    "name": "noise.match",
    "args": {"items": [1] * 20_000, "others": [0] * 20_000 + [1]},
}
LARGE_STRING = {"name": "noise.upload", "args": {"data": secrets.token_hex(LARGE // 2)}}
MANY_VALUES = {"name": "noise.upload", "args": {"data": ["x" * 13] * (LARGE // 16)}}


def flood(server, key, callers, seconds):
    """Calls `server` from `callers` threads for each kind of noise, and returns the answers.

    Each thread makes at least one call. Only its first is large, to keep the store small.
    """
    end = time.monotonic() + seconds

    def keep_calling(action):
        answers = [call(server, key, action)]
        while time.monotonic() < end:
            answers.append(call(server, key, SLOW_CONDITION))
        return [answer for answer in answers if answer]

    actions = [SLOW_CONDITION, LARGE_STRING, MANY_VALUES] * callers
    with ThreadPoolExecutor(len(actions)) as pool:
        return [answer for answers in pool.map(keep_calling, actions) for answer in answers]


def call(server, key, action):
    """Returns the request's id and status, or None if the server turned the call away."""
    lease = {"lease": secrets.token_hex(32)}
    status, reply, _ = server.call("/api/ep/v1/runs", lease | {"action": action}, key)
    if status in (429, 503):
        time.sleep(0.1)
        return None
    assert status == 200, reply
    request = reply["request"]["id"]
    if not reply["granted"]:
        return request, reply["request"]["status"]
    report = lease | {"outcome": "succeeded"}
    status, _, _ = server.call(f"/api/ep/v1/requests/{request}/outcome", report, key)
    return request, "succeeded" if status == 200 else "unreported"
