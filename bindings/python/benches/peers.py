"""Verifying beside `emilia-verify`, and `guard` beside `ctrlrun`, for `scripts/bench`.

Node's `verifyMany` is timed too, if `npm install` has built the package in this clone.
"""

import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import ctrlrun
import emilia_verify  # type: ignore[import-untyped]

import ep_sdk

BATCHES, CALLS = 31, 200
LISTS, LIST_LENGTH = 9, 5000
ROOT = Path(__file__).resolve().parents[3]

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


def verifying(title: str, receipts: Sequence[object], key: str) -> None:
    texts = [json.dumps(receipt, separators=(",", ":")) for receipt in receipts]
    title = f"{title} of {len(texts[0])} bytes"
    each = itertools.cycle(texts)

    def theirs() -> object:
        return emilia_verify.verify_receipt(json.loads(next(each)), key).valid

    # Spaces after the key make other pins of it, so that none sees enough receipts to get tables.
    keys = (key + " " * (call // CALLS + 1) for call in itertools.count())
    compare(
        f"verify, new pins, {title}",
        lambda: ep_sdk.verify(next(each), key=next(keys)).valid,
        theirs,
    )
    compare(f"verify, {title}", lambda: ep_sdk.verify(next(each), key=key).valid, theirs)

    def in_python() -> float:
        start = time.process_time()
        assert all(report.valid for report in ep_sdk.verify_many(texts, key=key))
        return time.process_time() - start

    compare_lists(f"verify_many, {title}", in_python, theirs)
    if not (ROOT / "bindings/node/dist").exists():
        return
    Path("receipts.jsonl").write_text("\n".join(texts))
    line = ["node", str(ROOT / "bindings/node/benches/verify.mjs"), "receipts.jsonl", key]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def in_node() -> float:
            assert node.stdin and node.stdout
            print(file=node.stdin, flush=True)
            return float(node.stdout.readline())

        compare_lists(f"Node's verifyMany, {title}", in_node, theirs)


def compare_lists(title: str, ours: Callable[[], float], theirs: Callable[[], object]) -> None:
    """`ours` verifies the whole list, and returns the CPU seconds of all its process's threads."""
    rounds = [(ours() * 1e6 / LIST_LENGTH, microseconds(theirs)[0]) for _ in range(LISTS)]
    mine, other = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{title}\n  CPU: {mine:.1f} µs against {other:.0f} µs, {other / mine:.2f} times as fast")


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

    requests = []
    for number in range(LIST_LENGTH):
        with ep.permit("payments.refund", {"payment_id": f"v_{number}", "amount": 40}) as permit:
            requests.append(permit.request["id"])
    anchored = [ep.receipt(request) for request in requests]
    verifying("the gate's anchored receipt", anchored, str(ep.pins()["issuer_public_key"]))

    issuer, plain = ep_sdk.offline.generate_key(), []
    for payload in (receipt["payload"] for receipt in anchored):
        del payload["claim"]["canonical_action"]  # type: ignore[misc]
        plain.append(ep_sdk.offline.issue_receipt(payload=payload, secret_key=issuer["secret_key"]))
    verifying("a plain receipt", plain, issuer["public_key"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
