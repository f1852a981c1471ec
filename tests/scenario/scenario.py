"""The scenario of `tests/bindings/test_scenario.py`. Its argument is the issuer's secret key."""

import json
import sys
from datetime import datetime
from decimal import Decimal

from ep_sdk import AlreadyDone, Client, Pending, current, offline, verify


def say(*words: object) -> None:
    print(*(str(word).lower() if isinstance(word, bool) else word for word in words), flush=True)


def request_id() -> str:
    run = current()
    assert run is not None
    return run.request_id


def allowed(ep: Client) -> None:
    @ep.guard("orders.ship")
    def ship(order: str, weight: float) -> str:
        return request_id()

    shipped = ship("o_1", 2.5)
    receipt = ep.receipt(shipped)
    claim = receipt["payload"]["claim"]
    is_its_own = receipt["payload"]["receipt_id"] == shipped
    say("receipt:", claim["action_type"], claim["outcome"], is_its_own)
    report = verify(json.dumps(receipt), pins=ep.pins())
    same = report.authorizes("orders.ship", {"order": "o_1", "weight": 2.5})
    say("authorizes:", same, report.authorizes("orders.ship", {"order": "o_2"}))

    ran = ep.attestation(shipped)["executed_action"]
    say("attested:", ran["action_type"], ep.api.get_history(id=shipped)[0]["kind"])


def signed(ep: Client) -> None:
    runs = []

    def close(account: str) -> str:
        runs.append(account)
        return request_id()

    try:
        ep.guard("accounts.close", call_id="close-1")(close)("a_1")
    except Pending as held:
        assert held.request_id is not None
        say("held:", ep.get(held.request_id)["status"])
        say("sign", held.url)
    closed = ep.guard("accounts.close", call_id="close-1", wait=60)(close)("a_1")
    say("signed:", ep.receipt(closed)["contexts"][0]["approver"], ep.get(closed)["status"])
    try:
        ep.guard("accounts.close", call_id="close-1")(close)("a_1")
    except AlreadyDone as again:
        say("again:", again.code, len(runs))


def delegation(ep: Client) -> None:
    made = ep.api.delegate(
        agent="helper", bounds={"scope": ["payments.refund"], "budget": "30", "currency": "USD"}
    )

    @Client(agent="helper", delegation=made["id"]).guard("payments.refund")
    def refund(amount: float, currency: str) -> str:
        return "refunded"

    for amount in (12.5, 20):
        try:
            say("refund:", refund(amount, "USD"))
        except Pending as held:
            say("refund:", held.code)
    view = ep.api.get_delegation(delegation=made["id"])
    say("delegation:", view["status"], view["used"], view["budget_left"])


def commit(buyer: Client, shop: Client) -> None:
    issued = buyer.api.issue_commit(
        action_type="transact",
        entity_id="buyer",
        counterparty_entity_id="shop",
        max_value_usd=Decimal("49.90"),
    )["commit"]
    sale = dict(entity_id="buyer", counterparty_entity_id="shop", amount=49.9, currency="USD")
    is_authorized = verify(issued, pins=shop.pins()).authorizes("transact", sale)
    start, end = (datetime.fromisoformat(at) for at in (issued["created_at"], issued["expires_at"]))
    say("commit:", issued["decision"], is_authorized, (end - start).seconds)
    for _ in range(2):
        verdict = shop.api.verify_commit(
            commit_id=issued["commit_id"], action_type="transact", value_usd="49.90", spend=True
        )
        say("spend:", verdict["valid"])


def handshake(buyer: Client, shop: Client, issuer: str) -> None:
    opened = buyer.api.open_handshake(
        mode="mutual",
        policy_id="screened",
        parties=[
            {"role": "initiator", "entity_ref": "buyer"},
            {"role": "responder", "entity_ref": "shop"},
        ],
        action_type="payments.send",
        payload={"to": "shop", "amount": 900},
    )
    handshake_id, binding = opened["handshake_id"], opened["binding"]
    assert binding is not None
    buyer.api.present(
        handshake_id=handshake_id,
        party_role="initiator",
        presentation_type="self_asserted",
        claims={},
    )

    claims = {"sanctions_screened": True}
    proof = offline.attest_claims(
        binding_hash=binding["binding_hash"],
        party_role="responder",
        entity_ref="shop",
        claims=claims,
        secret_key=issuer,
    )
    shop.api.present(
        handshake_id=handshake_id,
        party_role="responder",
        presentation_type="attestation",
        claims=claims,
        issuer_ref="screening",
        issuer_proof=proof,
    )
    outcome = buyer.api.verify_handshake(handshake_id=handshake_id)["outcome"]

    @buyer.guard("payments.send", handshake=handshake_id)
    def send(to: str, amount: int) -> None: ...

    send("shop", 900)
    say("handshake:", outcome, buyer.api.get_handshake(handshake_id=handshake_id)["status"])


def registry(ep: Client) -> None:
    ep.api.register_entity(
        entity_id="books", display_name="Books", entity_type="merchant", description="A bookshop"
    )
    ep.api.submit_receipt(
        entity_id="books",
        transaction_ref="order-1",
        transaction_type="purchase",
        agent_behavior="completed",
    )
    profile = ep.api.get_profile(entity_id="books")
    advice = ep.api.evaluate(entity_id="books")["decision"]
    name, kind = profile["display_name"], profile["entity_type"]
    say("registry:", name, kind, profile["receipt_count"], advice)


with Client(agent="buyer") as buyer, Client(agent="shop") as shop:
    allowed(buyer)
    signed(buyer)
    delegation(buyer)
    commit(buyer, shop)
    handshake(buyer, shop, sys.argv[1])
    registry(buyer)
