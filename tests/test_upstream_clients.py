"""Upstream's published packages, unchanged, against `ep serve`."""

import json

import emilia_protocol as upstream
import pytest
from harness import Passkey, last_receipt, upstream_accepts
from langchain_core.tools import tool
from langchain_emilia import EmiliaGateClient, EmiliaGuard, guard_tools

DANA, LEE = "dana@example.com", "lee@example.com"


def enrol(server, name):
    """By upstream's routes."""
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
