"""Guards a refund, waiting for a person if the policy asks for one.

With the `ep-sdk` package installed:

    python examples/refund.py p_1 40
"""

import argparse
import sys

import ep_sdk

ep = ep_sdk.Client(agent="support-agent")


# If a person must sign, this logs the link and waits for up to ten minutes.
@ep.guard("payments.refund", wait=600)
def refund(payment_id: str, amount: int) -> str:
    if not payment_id.startswith("p_"):
        # The bank was never called, so tell the gate that a retry is safe.
        raise ep_sdk.NotExecuted("that is not a payment id")
    return f"refunded {amount} on {payment_id}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Refunds a payment, if the gate allows it.")
    parser.add_argument("payment_id")
    parser.add_argument("amount", type=int)
    args = parser.parse_args()

    try:
        print(refund(args.payment_id, args.amount))
    except (ep_sdk.EpError, ep_sdk.NotExecuted) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
