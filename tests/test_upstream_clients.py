"""Runs upstream's published packages, unchanged, against `ep serve`."""

import base64
import json

import emilia_protocol as upstream
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from harness import ALLOW, Passkey, b64, last_receipt, protect, upstream_accepts
from langchain_core.tools import tool
from langchain_emilia import EmiliaGateClient, EmiliaGuard, guard_tools

DANA, LEE = "dana@example.com", "lee@example.com"


def enrol(server, name):
    """Enrols an approver through the upstream-compatible routes."""
    person, admin = Passkey(name), server.key("admin", "--admin")
    route = "/api/v1/approvers/webauthn/register-"
    options = server.call(route + "options", {"approver_id": name}, admin)[1]["options"]
    response = camel(person.create(options["challenge"], server.url))
    body = {"approver_id": name, "attestation": {"id": person.credential, "response": response}}
    assert server.call(route + "verify", body, admin)[0] == 201
    return person


def sign(server, person, signoff_id):
    route, who = f"/api/v1/signoffs/{signoff_id}/", {"approver_id": person.name}
    options = server.call(route + "webauthn-options", who)[1]["options"]
    response = camel(person.get(options["challenge"], server.url))
    body = who | {"assertion": {"id": person.credential, "response": response}}
    status, reply, _ = server.call(route + "approve-webauthn", body)
    assert (status, reply.get("decision")) == (200, "approved"), reply


def camel(parts):
    names = {
        "attestation_object": "attestationObject",
        "authenticator_data": "authenticatorData",
        "client_data_json": "clientDataJSON",
    }
    return {names.get(name, name): part for name, part in parts.items()}


@pytest.mark.parametrize("quorum", [False, True])
def test_emilia_protocol_completes_its_flow(either_server, quorum):
    server, effects = either_server, []
    people = [enrol(server, name) for name in (DANA, LEE)[: 1 + quorum]]
    seats = [{"role": "finance", "approver": person.name} for person in people]
    params = upstream.RequireReceiptParams(
        action_type="large_payment_release",
        target_resource_id="wire-1",
        amount=82000.5,
        currency="USD",
        executing_system="bank",
        approver_id=None if quorum else DANA,
        quorum_policy={"mode": "threshold", "required": 2, "approvers": seats} if quorum else None,
        on_signoff_required=lambda asked: [
            sign(server, p, asked.signoff.signoff_id) for p in people
        ],
        observed_action={"target_resource_id": "wire-1", "amount": 82000.5},
        fetch_evidence=True,
    )
    done = upstream.EPClient(server.url, server.key("treasury")).require_receipt(
        params, effects.append
    )

    assert (len(effects), done.execution_status) == (1, "attested"), done.execution_error
    assert len(done.evidence["document"]["signoffs"]) == len(people)
    assert upstream_accepts(server.gate, done.evidence["document"])
    assert server.gate.lines("log")[-1]["status"] == "succeeded"
    server.gate.audit()


def test_langchain_emilia_completes_its_flow(either_server):
    server, effects = either_server, []
    dana = enrol(server, DANA)

    @tool
    def send_payment(amount: float, to: str) -> str:
        """Sends a payment."""
        effects.append((amount, to))
        return "sent"

    client = EmiliaGateClient(server.key("assistant"), "example", f"http://127.0.0.1:{server.port}")
    guard = EmiliaGuard(client, wait_for_approval=False)
    (guarded,) = guard_tools([send_payment], guard)
    arguments = {"amount": 120.25, "to": "Example Ltd"}
    assert ("NOT executed" in guarded.invoke(arguments), effects) == (True, [])

    link = guard.records[-1]["signoff_url"]
    moved = server.call(link.split(str(server.port))[1])[2]["Location"]
    dana.approve(moved)
    client.poll_interval_s, guard.wait_for_approval = 0.05, True
    assert (guarded.invoke(arguments), effects) == ("sent", [(120.25, "Example Ltd")])
    assert guard.records[-1]["binding_status"] == "match"
    assert upstream_accepts(server.gate, last_receipt(server.gate))
    assert "LangChain tool send_payment" in json.dumps(server.gate.lines("log"))


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def test_emilia_protocol_completes_a_handshake_which_the_gate_spends(either_server):
    """The issuer here follows the manual, and shares no code with the gate."""
    server, issuer = either_server, ed25519.Ed25519PrivateKey.generate()
    spki = issuer.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    policy = "mutual_counterparty_high_value_v1"
    notary = f"[issuers.notary]\npublic_key = '{b64(spki)}'\nassurance = 'high'\n"
    server.gate.policy(f"{notary}{ALLOW}handshake = '{policy}'")
    users = {"initiator": server.user("buyer"), "responder": server.user("supplier")}
    clients = {role: upstream.EPClient(server.url, user.key) for role, user in users.items()}
    buyer, payment = clients["initiator"], {"amount": 5000.5, "to": "supplier"}
    parties = [upstream.Party("buyer", "initiator"), upstream.Party("supplier", "responder")]
    handshake = buyer.initiate_handshake(
        "mutual", policy, parties, payload=payment, action_type="pay"
    )
    id = handshake.handshake_id
    assert buyer.verify(id).outcome == "partial"

    each = [
        {"legal_entity": "Société Exemple", "authorized_signer": True},
        {"legal_name": "Example Ltd", "sanctions_screened": True},
    ]
    for party, claims in zip(parties, each, strict=True):
        said = {"binding_hash": handshake.binding["binding_hash"], "claims": claims}
        said |= {"entity_ref": party.entity_ref, "party_role": party.role}
        proof = {"signature": b64(issuer.sign(b"ep-presentation-v1\0" + canonical(said)))}
        shown = clients[party.role].present(id, party.role, "attestation", claims, "notary", proof)
        assert (shown.verified, bool(shown.presentation_id)) == (True, True)
    result = clients["responder"].verify(id)
    assert (result.outcome, result.assurance_achieved, buyer.get_handshake(id).status) == (
        "accepted",
        "high",
        "verified",
    )

    spend = protect(payment, "--handshake", id)
    assert [users["initiator"].run(*spend, expect=None).returncode for _ in range(2)] == [0, 1]
    other = buyer.initiate_handshake("mutual", policy, parties).handshake_id
    assert buyer.revoke_handshake(other, "cancelled").status == "revoked"
    listed = server.call("/api/handshake?status=spent", key=users["responder"].key)[1]["handshakes"]
    assert [each["handshake_id"] for each in listed] == [id]


def test_a_commit_has_upstreams_bytes(server):
    server.gate.policy(ALLOW)
    asked = {
        "action_type": "install",
        "entity_id": "bot",
        "max_value_usd": 9.5,
        "scope": {"name": "é"},
    }
    status, issued, _ = server.call("/api/commit/issue", asked, server.key("bot"))
    commit, (key,) = issued["commit"], server.call("/api/commit/keys")[1]["keys"]
    names = (
        "action_type commit_id context counterparty_entity_id created_at decision delegation_id "
    )
    names += "entity_id expires_at kid max_value_usd nonce principal_id scope"
    public = ed25519.Ed25519PublicKey.from_public_bytes(base64.b64decode(key["public_key_base64"]))
    public.verify(
        base64.b64decode(commit["signature"]),
        canonical({name: commit[name] for name in names.split()}),
    )
    assert (status, issued["decision"], commit["kid"]) == (201, "allow", key["kid"])

    (server.gate.folder / "commit.json").write_text(json.dumps(issued, indent=2))
    pins = server.gate.save("pins.json", "pins")
    args = {"entity_id": "bot", "amount": 9.5, "currency": "USD", "scope": {"name": "é"}}
    server.gate.run(
        "verify", "commit.json", "--pins", pins, "--action", "install", "--params", json.dumps(args)
    )
