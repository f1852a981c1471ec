"""Tests of the limits on one party's submissions and queries to the registry."""

import pytest
from limits import KiB, Limit, MiB, Quota, each, ledger, names, object_of


def entity(name):
    return {
        "entity_id": name,
        "display_name": name,
        "entity_type": "merchant",
        "description": "A firm",
    }


def receipt(reference, **more):
    deal = {"transaction_ref": reference, "transaction_type": "service"}
    return {"entity_id": "shop", "agent_behavior": "completed", **deal, **more}


def submit(api, reference, **more):
    return api.send("/api/receipts/submit", receipt(reference, **more))["receipt"]["receipt_id"]


def attachment(member, most):
    def attempt(api, n):
        submit(api, f"order-{n}", **{member: object_of(n)})

    return Limit(member, most, attempt, f"at most {most} bytes", far=MiB)


def batch(api, n, prefix="order-"):
    sent = {"receipts": [receipt(name) for name in names(n, prefix)]}
    assert [each["success"] for each in api.send("/api/receipts/batch", sent)["results"]] == [
        True
    ] * n


def dispute(api, receipt_id):
    filed = api.send(
        "/api/disputes/file", {"receipt_id": receipt_id, "reason": "inaccurate_signals"}
    )
    return {"dispute_id": filed["dispute_id"]}


def refiling(api, n):
    api.send("/api/disputes/withdraw", dispute(api, submit(api, "order")))


def a_days_dispute(api, n):
    if n == 1:
        # Submit the last receipt now, so that the refused attempt adds nothing to the ledger.
        submit(api, "order-201")
    dispute(api, submit(api, f"order-{n}"))


def registration(api, n):
    api.send("/api/entities/register", entity(f"firm-{n}"), keyless=True)


def report(api, n):
    said = {"entity_id": "shop", "report_type": "fraudulent_entity", "description": f"Case {n}"}
    api.send("/api/disputes/report", said, keyless=True)


def words(api, n):
    assert api.send("/api/entities/search?q=" + "+".join(["shop"] * n))["total"] == 1


@pytest.fixture
def registry(api):
    api.gate.run("registry", "register", "shop", "--type", "merchant", "--description", "Books")
    return api


@each(
    attachment("evidence", 16 * KiB),
    attachment("claims", 2 * KiB),
    attachment("context", 2 * KiB),
    Limit("receipts in a call", 50, batch, "1 to 50", far=5000),
    Quota(
        "receipts an hour",
        10_000,
        lambda api, n: submit(api, f"order-{n}"),
        "10000 receipts an hour",
        long=True,
    ),
    Quota("disputes a day", 200, a_days_dispute, "200 disputes a day", long=True),
    Quota("filings on a receipt", 3, refiling, "already disputed"),
    Quota("registrations", 60, registration, "60 of these an hour"),
    Quota("reports", 60, report, "60 of these an hour"),
    Limit("words of a search", 8, words, "1 to 8 words", far=2000),
    Limit(
        "results",
        50,
        lambda api, n: api.send(f"/api/entities/search?limit={n}"),
        "at most 50",
        far=10**9,
    ),
)
def test_the_registry(registry, limit):
    limit.check(registry, lambda: ledger(registry.gate))


def test_a_search_of_very_many_says_that_it_is_truncated(api):
    for name in names(110, "firm-"):
        api.send("/api/entities/register", entity(name))
    found = api.send("/api/entities/search?q=firm&limit=50")
    assert (len(found["entities"]), found["truncated"]) == (50, True)
    assert not api.send("/api/entities/search?q=firm+109").get("truncated")
