"""Settles runs in doubt by looking up their idempotency keys at a payment provider.

The tool must have sent the provider its run's idempotency key, and the policy's rule for the action
must have `reconcile = true`. With the `ep-sdk` package installed, and a key from
`ep key create books --reconcile` in EP_API_KEY:

    EP_BASE_URL=https://ep.example.com python examples/reconcile.py https://provider.example.com
"""

import argparse
import json
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from datetime import datetime

import ep_sdk
from ep_sdk.types import DoubtfulRun

ACTION = "payments.refund"


def runs_in_doubt(ep: ep_sdk.Client) -> Iterator[DoubtfulRun]:
    start: int | None = 0
    while start is not None:
        page = ep.api.list_doubts(from_=start)
        yield from page["runs"]
        start = page.get("next")


def find_refund(provider: str, idempotency_key: str) -> str | None:
    """The provider's id for the refund with this key, or None if it says that there is none.

    Any other answer raises an error, because an outage must not be taken for "no such refund".
    """
    query = urllib.parse.urlencode({"idempotency_key": idempotency_key})
    with urllib.request.urlopen(f"{provider}/refunds?{query}", timeout=30) as reply:
        refunds = json.load(reply)["refunds"]
    return str(refunds[0]["id"]) if refunds else None


def settle(ep: ep_sdk.Client, provider: str, run: DoubtfulRun, grace_seconds: int) -> str:
    refund = find_refund(provider, run["idempotency_key"])
    if refund is not None:
        ep.api.reconcile(id=run["id"], took_effect=True, note=f"the provider has it as {refund}")
        return "succeeded"

    # The call may still be on its way, so a missing record proves nothing at first.
    in_doubt_since = datetime.fromisoformat(run["ended_at"].replace("Z", "+00:00"))
    if time.time() - in_doubt_since.timestamp() < grace_seconds:
        return "too early to tell"
    ep.api.reconcile(id=run["id"], took_effect=False, note="the provider has no such refund")
    return "not executed"


def main() -> None:
    parser = argparse.ArgumentParser(description="Settles refunds whose outcome is in doubt.")
    parser.add_argument("provider", help="the base URL of the provider's API")
    parser.add_argument("--grace", type=int, default=3600, metavar="SECONDS")
    args = parser.parse_args()

    ep = ep_sdk.Client()
    has_failed = False
    for run in runs_in_doubt(ep):
        # Another action's runs are not in this provider's records, whatever became of them.
        if run["action"] != ACTION:
            continue
        try:
            print(run["id"], settle(ep, args.provider, run, args.grace))
        except (ep_sdk.EpError, OSError) as error:
            print(run["id"], f"is still in doubt: {error}", file=sys.stderr)
            has_failed = True
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
