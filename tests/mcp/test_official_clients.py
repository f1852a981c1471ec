"""Tests every tool, resource and prompt of `ep mcp` through the official clients."""

import json
from pathlib import Path

import pytest
from harness import EP, upstream_accepts
from official import connected
from registry import Registry
from servers import Server
from wire import text_of

POLICY = """
[handshakes.own_word]
initiator = { self_asserted = true, claims = ["of_age"] }

[[rule]]
action = "transact"
decision = "allow"
"""
PARTIES = [
    {"entity_ref": "buyer", "role": "initiator"},
    {"entity_ref": "shop", "role": "responder"},
]


class Model:
    """A stand-in for a model. It calls tools that must succeed, and records their names."""

    def __init__(self, client):
        self.client, self.called = client, set()

    def __getattr__(self, tool):
        def call(says, **arguments):
            result = self.client.call(f"ep_{tool}", arguments)
            assert not result.get("isError") and says in text_of(result), result
            self.called.add(f"ep_{tool}")
            return result["structuredContent"]

        return call


def use_the_gate(model, gate):
    action = {"action_type": "payments.send", "amount": 40.5, "destination": "acct_1"}
    asked = model.guard_action("APPROVED_PENDING_CONSUME", summary="An invoice", **action)
    id = {"receipt_id": asked["receipt_id"]}
    model.check_signoff("APPROVED_PENDING_CONSUME", **id)
    model.consume_approval("PROCEED", **id, **action)
    model.report_outcome("status: succeeded", **id, outcome="succeeded")
    document = model.get_receipt("ep verify", **id)["document"]
    assert upstream_accepts(gate, document)
    model.verify_receipt("Signed by: dana", **id)
    model.verify_receipt("Verified: YES", document=document)


def use_the_registry(model, operator):
    described = {"display_name": "Shop", "entity_type": "merchant", "description": "Sells books"}
    key_file = model.register_entity("Registered", entity_id="shop", **described)["api_key_file"]
    assert Path(key_file).read_text().startswith("ep_live_own_")
    operator.establish("shop")
    shop = {"entity_id": "shop"}
    dealing = shop | {"transaction_type": "purchase", "agent_behavior": "completed"}
    receipt = model.submit_receipt("ep_rcpt_", transaction_ref="a", **dealing)["receipt"]
    id = {"receipt_id": receipt["receipt_id"]}
    assert model.batch_submit("", receipts=[dealing | {"transaction_ref": "b"}])["accepted"] == 1
    model.verify_receipt("Verified: YES", **id)
    model.trust_profile("Trust Profile: Shop", **shop)
    model.trust_evaluate("✓ ALLOW", **shop, policy="standard")
    model.trust_gate("Decision: ✓ ALLOW", **shop, action="purchase", policy="permissive")
    model.install_preflight("Decision: ", **shop)
    model.domain_score("financial", **shop, domains=["financial"])
    model.search_entities("shop", query="books", entity_type="merchant")
    model.leaderboard("shop", limit=5)
    model.list_policies("own_word")
    model.lineage("shop", **shop)
    model.report_trust_issue("Report received", **shop, report_type="other", description="Slow")

    filed = model.dispute_file("open", **id, reason="inaccurate_signals", description="My slip")
    dispute = {"dispute_id": filed["dispute_id"]}
    operator.run("dispute", "resolve", filed["dispute_id"], "dismissed", "It stands")
    model.appeal_dispute("appealed", **dispute, reason="Here is the signed slip")
    model.dispute_status("appealed", **dispute)

    operator.run("--agent", "buyer", "principal", "create", "buyer", "--name", "The Buyer")
    model.principal_lookup("The Buyer", principal_id="buyer")
    model.delegation_judgment("buyer", principal_id="buyer")
    operator.establish("buyer")
    claim = {"entity_id": "buyer", "claim_type": "score_above", "threshold": 0.5}
    proof = model.generate_zk_proof("buyer", **claim)["proof_id"]
    assert model.verify_zk_proof(proof, proof_id=proof)["valid"]
    model.configure_auto_receipt("disabled", enabled=False, **shop)
    return receipt["receipt_id"]


def use_the_protocol(model):
    limits = {"principal_id": "buyer", "agent_entity_id": "helper", "scope": ["purchase"]}
    delegation = model.create_delegation("helper", **limits, max_value_usd=500)["delegation_id"]
    model.verify_delegation("✓ Permitted", delegation_id=delegation, action_type="purchase")

    def commit(amount):
        deal = {"entity_id": "buyer", "counterparty_entity_id": "shop", "scope": ["books"]}
        issued = model.issue_commit("✓ ALLOW", action_type="transact", max_value_usd=amount, **deal)
        return {"commit_id": issued["commit"]["commit_id"]}

    kept, withdrawn = commit(10), commit(20.5)
    model.verify_commit("Valid: YES", **kept)
    dealing = {"entity_id": "shop", "transaction_type": "purchase", "transaction_ref": "c"}
    receipt = model.submit_receipt("", **dealing, agent_behavior="completed")["receipt"]
    model.bind_receipt_to_commit("fulfilled", **kept, receipt_id=receipt["receipt_id"])
    model.revoke_commit("revoked", **withdrawn, reason="Changed plans")
    model.get_commit_status("revoked", **withdrawn)

    opened = model.initiate_handshake(
        "buyer", mode="one-way", policy_id="own_word", parties=PARTIES
    )
    id = {"handshake_id": opened["handshake_id"]}
    shown = {"party_role": "initiator", "presentation_type": "ep_trust_profile"}
    model.add_presentation(
        "initiator", **id, **shown, claims={"of_age": True}, disclosure_mode="zk"
    )
    model.verify_handshake("ACCEPTED", **id)
    model.get_handshake("buyer (initiator): presented", **id)
    model.revoke_handshake("revoked", **id, reason="Not needed")
    return delegation


@pytest.mark.parametrize("where", ["embedded", "served"])
@pytest.mark.parametrize("kind", ["typescript", "auto", "legacy"])
def test_every_tool_resource_and_prompt_works(gate, peers, kind, where):
    gate.policy(POLICY)
    if where == "served":
        agent = Server(gate).user("buyer")
    else:
        agent = gate
        gate.serve()
    dana = gate.enrol("dana")
    command = [EP, "mcp", "--registry", *(["--agent", "buyer"] if agent is gate else [])]

    with connected(kind, agent, peers, command, dana.approve) as client:
        if kind != "typescript":
            revision = {"auto": "2026-07-28", "legacy": "2025-11-25"}[kind]
            assert client.client.protocol_version == revision
        listed, model = {tool["name"] for tool in client.tools()}, Model(client)
        use_the_gate(model, gate)
        receipt = use_the_registry(model, Registry(gate))
        delegation = use_the_protocol(model)
        assert (model.called, len(listed)) == (listed, 39)

        ids = {"entity": "shop", "score": "shop", "receipt": receipt, "delegation": delegation}
        assert [each["name"] for each in client.templates()] == list(ids)
        for each in client.templates():
            (content,) = client.read(each["uriTemplate"].format(id=ids[each["name"]]))
            assert ids[each["name"]] in json.loads(content["text"]).values()

        assert len(client.prompts()) == 3
        for each in client.prompts():
            given = {argument["name"]: "given-value" for argument in each["arguments"]}
            (message,) = client.prompt(each["name"], given)
            assert message["content"]["text"].count("given-value") == len(given)
    gate.audit()
