"""Tests of the limits on one HTTP caller. The server must keep serving after each refusal."""

import contextlib
import json
import select
import socket
from http.client import HTTPResponse

import pytest
from harness import PATIENCE, eventually, is_served
from limits import V1, Api, KiB, Limit, MiB, Quota, Refused, each

LIVE = b"GET /api/live HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def api(api):
    with contextlib.ExitStack() as api.sockets:
        yield api
    eventually(lambda: is_served(f"{api.url}/api/health"))


def connect(api, data):
    peer = api.sockets.enter_context(socket.create_connection(("127.0.0.1", api.port), PATIENCE))
    # The server may answer and close the connection before all the data is sent.
    with contextlib.suppress(ConnectionError):
        peer.sendall(data)
    return peer


def answer(peer):
    (reply := HTTPResponse(peer)).begin()
    text = reply.read().decode()
    if reply.status >= 400:
        raise Refused(f"{reply.status} {reply.reason} {text}")
    return text


def post(api, path, body, size=0, keyless=False):
    data = json.dumps(body).encode().ljust(size)
    key = "" if keyless else f"Authorization: Bearer {api.bot}\r\n"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{key}Content-Length: {len(data)}\r\n\r\n"
    return connect(api, head.encode() + data)


def keyed_body(api, n):
    assert "pending" in answer(
        post(api, f"{V1}/requests", {"action": {"name": "wire", "args": {}}}, n)
    )


def keyless_body(api, n):
    entity = {
        "entity_id": "shop",
        "display_name": "Shop",
        "entity_type": "merchant",
        "description": "Books",
    }
    assert "shop" in answer(post(api, "/api/entities/register", entity, n, keyless=True))


def head(api, n):
    answer(connect(api, (LIVE + b"Pad: ").ljust(n - 4, b"x") + b"\r\n\r\n"))


def connection(api, _):
    answer(connect(api, LIVE + b"\r\n"))


def long_polls(api, n):
    request = api.ask({"n": n})
    path, watch = (
        f"{V1}/requests/{request['id']}",
        {"after": request["revision"], "wait_ms": 25_000},
    )
    polls = [post(api, f"{path}/watch", watch) for _ in range(n)]
    # Only a poll that is refused gets an early answer.
    select.select(polls, [], [], PATIENCE if n > 200 else 1)
    api.send(f"{path}/cancel", {})
    assert all(json.loads(answer(poll))["revision"] > request["revision"] for poll in polls)


@each(
    Limit("body with a key", 4 * MiB, keyed_body, "4194304 bytes", far=64 * MiB),
    Limit("body without", 64 * KiB, keyless_body, "65536 bytes", far=64 * MiB),
    Limit("head", 32 * KiB, head, "431 Request Header Fields Too Large", far=MiB),
    Limit("long polls", 200, long_polls, "as many long polls as it may"),
    Quota("connections", 900, connection, "too many connections", long=True),
)
def test_a_server(api, limit):
    limit.check(api)


def pausing(before, after):
    def attempt(api, seconds):
        peer = connect(api, before)
        # Pause for well under the limit or, when testing past it, until the server gives up.
        if not select.select([peer], [], [], seconds / 2 if seconds <= 10 else PATIENCE)[0]:
            assert seconds <= 10, "the server is still waiting"
            peer.sendall(after)
        if not peer.recv(1, socket.MSG_PEEK):
            raise Refused("closed")
        answer(peer)

    return attempt


QUESTION = b'{"entity_id": "bot"}'
EVALUATE = b"POST /api/trust/evaluate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20\r\n\r\n"


@each(
    Limit("idle", 10, pausing(b"", LIVE + b"\r\n"), "closed", long=True),
    Limit("head", 10, pausing(LIVE, b"\r\n"), "closed", long=True),
    Limit("body", 10, pausing(EVALUATE, QUESTION), "10 seconds", long=True),
)
def test_a_slow_caller(api, limit):
    api.ask({})
    limit.check(api)


@pytest.mark.parametrize("keyless", [False, True], ids=["key", "address"])
def test_calls_a_second(gate, keyless):
    api = Api(gate, "--rate-limit", "5")
    served = 0
    with pytest.raises(Refused, match="429 .* 5 calls a second"):
        for _ in range(1000):
            api.send("/api/policies", keyless=keyless)
            served += 1
    assert served >= 5
    assert api.call("/api/policies", key=api.key("other"))[0] == 200
