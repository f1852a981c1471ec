"""Prints `ctrlrun`'s allowed calls a second, from so many threads for so many seconds."""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctrlrun

POLICY = """
schema: ctrlrun.policy/v2
actions:
  payments.refund:
    rules:
      - when: { amount_gte: 0, amount_lte: 500 }
        decision: allow
      - decision: deny
"""


def main(callers: int, seconds: int) -> None:
    Path("ctrlrun.yaml").write_text(POLICY)
    serial = itertools.count()

    @ctrlrun.protect("payments.refund", effect="refund:{payment_id}")
    def refund(payment_id: str, amount: int) -> None: ...

    def call_until(deadline: float) -> None:
        with ctrlrun.context(agent="local"):
            refund(f"p_{next(serial)}", 40)
            while time.perf_counter() < deadline:
                refund(f"p_{next(serial)}", 40)

    call_until(0)
    started = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(call_until, [started + seconds] * callers))
    print((next(serial) - 1) / (time.perf_counter() - started))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
