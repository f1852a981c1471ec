"""`verify` beside `emilia-verify`, and `guard` beside `ctrlrun`, for `scripts/bench`."""

import itertools
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ctrlrun
import emilia_verify  # type: ignore[import-untyped]

import ep_sdk

BATCHES, CALLS = 31, 200

OUR_POLICY = """
[[rule]]
action = "payments.refund"
when = "args.amount >= 0 && args.amount <= 500"
decision = "allow"
once = "args.payment_id"
"""
THEIR_POLICY = """
schema: ctrlrun.policy/v2
actions:
  payments.refund:
    rules:
      - when: { amount_gte: 0, amount_lte: 500 }
        decision: allow
      - decision: deny
"""


def compare(title: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """The two take turns in batches, so that both meet the same machine."""
    batches = [(microseconds(ours), microseconds(theirs)) for _ in range(BATCHES)]
    print(title)
    for index, clock in enumerate(["CPU", "wall"]):
        mine, other = (statistics.median(pair[side][index] for pair in batches) for side in (0, 1))
        print(f"  {clock}: {mine:.0f} µs against {other:.0f} µs, {other / mine:.2f} times as fast")


def microseconds(call: Callable[[], object]) -> tuple[float, float]:
    """Of the whole process's CPU time, and of wall time."""
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(CALLS):
        assert call()
    return (time.process_time() - cpu) * 1e6 / CALLS, (time.perf_counter() - wall) * 1e6 / CALLS


def verifying(title: str, receipt: object, key: str) -> None:
    text = json.dumps(receipt, separators=(",", ":"))
    compare(
        f"verify, {title} of {len(text)} bytes",
        lambda: ep_sdk.verify(text, key=key).valid,
        lambda: emilia_verify.verify_receipt(json.loads(text), key).valid,
    )


def refund(payment_id: str, amount: int) -> bool:
    return True


def main() -> None:
    Path("policy.toml").write_text(OUR_POLICY)
    Path("ctrlrun.yaml").write_text(THEIR_POLICY)
    ep, numbers = ep_sdk.Client(home="."), itertools.count()
    ours = ep.guard("payments.refund")(refund)
    theirs = ctrlrun.protect("payments.refund", effect="refund:{payment_id}")(refund)
    with ctrlrun.context(agent="local"):
        compare(
            "guard, with once",
            lambda: ours(f"p_{next(numbers)}", 40),
            lambda: theirs(f"p_{next(numbers)}", 40),
        )

    with ep.permit("payments.refund", {"payment_id": "p", "amount": 40}) as permit:
        anchored = ep.receipt(permit.request["id"])
    verifying("the gate's anchored receipt", anchored, str(ep.pins()["issuer_public_key"]))

    issuer, payload = ep_sdk.offline.generate_key(), anchored["payload"]
    del payload["claim"]["canonical_action"]  # type: ignore[misc]
    plain = ep_sdk.offline.issue_receipt(payload=payload, secret_key=issuer["secret_key"])
    verifying("a plain receipt", plain, issuer["public_key"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
