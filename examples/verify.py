r"""Checks offline that a receipt is authentic and authorizes one action, now.

With the `ep-sdk` package installed:

    python examples/verify.py receipt.json pins.json payments.refund \
        '{"payment_id": "p_1", "amount": 40}'
"""

import argparse
import json
import sys
from decimal import Decimal
from pathlib import Path

import ep_sdk


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks that a receipt authorizes an action.")
    parser.add_argument("receipt", type=Path, help="the output of `ep receipt ID`")
    parser.add_argument("pins", type=Path, help="the output of `ep pins`")
    parser.add_argument("action", help="the action's name")
    parser.add_argument("arguments", help="the action's arguments, as JSON")
    args = parser.parse_args()

    report = ep_sdk.verify(args.receipt.read_bytes(), pins=args.pins.read_text(encoding="utf-8"))
    for check in report.checks:
        print(f"{check['name']:<24}{'passed' if check['passed'] else 'FAILED'}")

    # A float could round an amount, and the comparison is exact.
    arguments = json.loads(args.arguments, parse_float=Decimal)
    problem = report.why_not(args.action, arguments)
    if problem is not None:
        sys.exit(problem)
    print(f"This {report.format} authorizes that action now.")


if __name__ == "__main__":
    main()
