"""Tests of `ep_create_delegation` for another principal, which is a proposal that people sign."""

import pytest
from harness import ALLOW, last_receipt, page_at
from servers import Server
from tool_client import Tools
from wire import NEW, URL_MODE

TRAVEL = {
    "principal_id": "the-traveller",
    "agent_entity_id": "booker",
    "scope": ["book"],
    "max_value_usd": 2000,
    "constraints": {"merchant_category": ["airline", "hotel"]},
}


def agent(gate, name, **details):
    return Tools(gate, "--agent", name, "--wait", "0", **details)


def propose(tools, **changes):
    return tools.facts("ep_create_delegation", **TRAVEL | changes)


def book(tools, **arguments):
    return tools.facts("ep_guard_action", action_type="book", arguments={"amount": 90} | arguments)


@pytest.mark.parametrize("served", [False, True], ids=["embedded", "served"])
def test_a_proposal_grants_nothing_until_a_person_signs_it(gate, served):
    if served:
        server = Server(gate)
        planner, booker = (
            Tools(server.user(name), "--wait", "0") for name in ("planner", "booker")
        )
    else:
        planner, booker = agent(gate, "planner"), agent(gate, "booker")
    proposal = propose(planner)
    id = {"delegation_id": proposal["delegation_id"]}
    page = page_at(proposal["url"])
    assert all(word in page for word in ("the-traveller", "merchant_category", "hotel", "2000 USD"))
    found = planner.facts("ep_verify_delegation", **id)
    assert (found["valid"], found["status"]) == (False, "pending")
    assert booker.facts("ep_verify_delegation", **id)["status"] == "not_found"
    assert book(booker, merchant_category="hotel")["status"] == "pending"
    assert propose(planner)["url"] == proposal["url"]

    gate.enrol("dana").approve(proposal["url"])
    assert planner.words("ep_check_signoff", receipt_id=proposal["receipt_id"]).startswith(
        "GRANTED"
    )
    granted = propose(planner)
    assert (granted["delegation_id"], granted["status"]) == (id["delegation_id"], "active")
    found = planner.facts("ep_verify_delegation", **id, action_type="book")
    assert (found["valid"], found["principal_id"]) == (True, "dana")
    assert book(booker, merchant_category="hotel")["status"] == "approved"
    assert "merchant_category" in book(booker, merchant_category="casino")["message"]
    assert book(planner, merchant_category="hotel")["status"] == "pending"


def test_a_proposal_with_a_long_list_is_shown_whole(gate):
    payees = [f"{number:0180}" for number in range(256)]
    proposal = propose(agent(gate, "planner"), constraints={"to": payees})
    page, terminal = page_at(proposal["url"]), gate.run("explain", proposal["receipt_id"]).stdout
    assert all(payee in page and payee in terminal for payee in payees)


def test_a_run_under_a_proposed_grant_verifies_offline(gate, dana):
    booker = agent(gate, "booker")
    dana.approve(propose(booker)["url"])
    action = {"action_type": "book", "arguments": {"amount": 90, "merchant_category": "airline"}}
    id = booker.ask_for(**action)
    booker.facts("ep_consume_approval", **id, **action)
    booker.facts("ep_report_outcome", **id, outcome="succeeded")
    assert booker.facts("ep_verify_receipt", document=last_receipt(gate))["verified"]
    gate.audit()


def test_no_tool_and_no_policy_signs_a_proposal(gate):
    gate.policy(ALLOW + "[[rule]]\naction = 'ep.admin.delegate'\ndecision = 'allow'\n")
    tools = agent(gate, "booker")
    proposal = propose(tools, scope=["*"])
    assert proposal["status"] == "pending"
    signed = gate.json("explain", proposal["receipt_id"])["parameters"]
    grant = {"action_type": "ep.admin.delegate", "arguments": signed}
    tools.error("ep_consume_approval", receipt_id=proposal["receipt_id"], **grant)
    tools.error("ep_guard_action", **grant)
    tools.error("ep_guard_action", action_type="book", delegation_id=proposal["delegation_id"])
    assert gate.lines("delegate", "list") == []
    assert "administration" in tools.error(
        "ep_create_delegation", **TRAVEL | {"scope": ["ep.admin.*"]}
    )


def test_naming_a_principal_adds_a_signer_and_removes_none(gate, dana):
    eve = gate.enrol("eve", vouched_by=dana)
    gate.policy("[[rule]]\naction = 'book'\ndecision = 'signoff'\napprovers = ['dana']\n")
    tools = agent(gate, "booker")
    for signers in ([dana, eve], [eve, dana]):
        changes = {"principal_id": "Eve", "max_value_usd": len(signers[0].name)}
        for person in signers:
            assert (proposal := propose(tools, **changes))["status"] == "pending"
            person.approve(proposal["url"])
        assert propose(tools, **changes)["status"] == "active"


def test_a_rejection_stands_and_a_freeze_stops_proposals(gate):
    tools = agent(gate, "booker")
    gate.run("reject", propose(tools)["receipt_id"], "--comment", "Too wide")
    assert "Too wide" in tools.error("ep_create_delegation", **TRAVEL)
    assert gate.lines("pending") == []
    gate.run("freeze")
    assert "frozen" in tools.error("ep_create_delegation", **TRAVEL | {"max_value_usd": 5})


def test_a_revoked_grant_is_proposed_afresh(gate, dana):
    tools = agent(gate, "planner")
    first = propose(tools)
    dana.approve(first["url"])
    gate.run("delegate", "revoke", first["delegation_id"])
    again = propose(tools)
    assert (again["status"], again["url"] == first["url"]) == ("pending", False)


def test_a_client_that_opens_links_gets_the_delegation_in_one_call(gate, dana):
    tools = agent(gate, "planner", revision=NEW, capabilities=URL_MODE)
    asked = tools.call("ep_create_delegation", TRAVEL)
    dana.approve(asked["inputRequests"]["signoff"]["params"]["url"])
    answers = {"signoff": {"action": "accept"}}
    result = tools.call(
        "ep_create_delegation", TRAVEL, requestState=asked["requestState"], inputResponses=answers
    )
    assert result["structuredContent"]["status"] == "active"


def test_a_proposal_that_cannot_be_enforced_is_refused_with_its_cause(gate):
    tools = agent(gate, "planner")
    for changes, says in [
        ({"constraints": {"per_day": 5}}, "per_day"),
        ({"constraints": {"geo": []}}, "geo"),
        ({"constraints": {"geo": [{"country": "US"}]}}, "geo"),
        ({"constraints": {"when": "args.legs.all(leg, leg.ok)"}}, "may not loop"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "already passed"),
        ({"parent_id": "ep_dlg_" + "0" * 32}, "parent_id"),
    ]:
        assert says in tools.error("ep_create_delegation", **TRAVEL | changes)
    assert gate.lines("pending") == []
