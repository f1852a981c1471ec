"""Tests of `ep mcp --demo`."""

import ast
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from harness import Gate, is_served
from tool_client import Tools
from wire import text_of

PRINCIPAL = "ep_principal_usr_abc123"
RETURNED_ID = r"ep_(rcpt|dlg|disp)_\w+"


class Demo(Tools):
    def __init__(self, gate):
        self.temporary = gate.folder / "temporary"
        self.temporary.mkdir()
        gate.env["TMPDIR"] = str(self.temporary)
        super().__init__(gate, "--demo")
        # A person's terminal, with EP_HOME set to the demo's home.
        self.terminal = Gate(gate.folder)
        (self.terminal.home,) = self.temporary.iterdir()
        self.terminal.env["EP_HOME"] = str(self.terminal.home)


def calls_in(text):
    """Yields the tool and the arguments of each call that `text` writes as `tool(name=value)`."""
    for found in re.finditer(r"^(ep_\w+)\((?:[^\n]*\)$|.*?^\]?\)$)", text, re.M | re.S):
        keywords = ast.parse(found[0], mode="eval").body.keywords
        values = {each.arg: ast.get_source_segment(found[0], each.value) for each in keywords}
        yield found[1], {name: json.loads(value) for name, value in values.items()}


@pytest.mark.parametrize("which", [0, -1], ids=["first id", "latest id"])
def test_every_call_in_upstreams_manual_runs_as_written(gate, shared, which):
    """Only its dates change, and its ids, to the first or the latest of that kind returned."""
    texts = (path.read_text() for path in shared.glob("*/*.txt"))
    (manual,) = (text for text in texts if text.startswith("@emilia-protocol/mcp-server"))
    calls = list(calls_in(manual))
    assert len(calls) == len(re.findall(r"^ep_\w+\(", manual, re.M)) > 25

    demo, returned, answers = Demo(gate), {}, {}
    person = demo.terminal.enrol(PRINCIPAL)
    later = (datetime.now(UTC) + timedelta(hours=8)).strftime("%FT%TZ")
    for tool, arguments in calls:
        text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", later, json.dumps(arguments))
        text = re.sub(RETURNED_ID, lambda id: returned[id[1]][which], text)
        if tool == "ep_verify_delegation":
            # The example asks about the delegation just before it.
            text = re.sub(RETURNED_ID, returned["dlg"][-1], text)
        found = demo.facts(tool, **json.loads(text))
        answers.setdefault(tool, []).append(found)
        if tool in ("ep_submit_receipt", "ep_create_delegation", "ep_dispute_file"):
            for id in re.finditer(RETURNED_ID, json.dumps(found)):
                returned.setdefault(id[1], []).append(id[0])
        if tool == "ep_create_delegation":
            person.approve(found["url"])

    def each(tool, member):
        return [found[member] for found in answers[tool]]

    assert each("ep_trust_gate", "decision") == ["allow", "allow"]
    assert each("ep_trust_gate", "confidence") == ["confident", "confident"]
    assert each("ep_trust_evaluate", "decision") == ["deny"]
    assert each("ep_install_preflight", "decision") == ["review", "allow"]
    assert each("ep_batch_submit", "accepted") == each("ep_batch_submit", "rejected") == [1]
    assert each("ep_verify_receipt", "verified") == each("ep_verify_delegation", "valid") == [True]
    assert each("ep_verify_delegation", "principal_id") == [PRINCIPAL]
    assert each("ep_dispute_file", "status") == ["open", "open"]
    assert each("ep_dispute_status", "status") == ["open"]
    assert each("ep_appeal_dispute", "status") == ["appealed"]
    assert each("ep_delegation_judgment", "grade") == ["excellent"]
    for tool, member in [
        ("ep_domain_score", "domains"),
        ("ep_search_entities", "entities"),
        ("ep_leaderboard", "leaderboard"),
        ("ep_principal_lookup", "entities"),
        ("ep_lineage", "predecessors"),
    ]:
        assert all(each(tool, member)), tool


@pytest.mark.parametrize("end", [Tools.leave, Tools.terminate])
def test_the_demo_leaves_the_users_gate_alone_and_nothing_behind(gate, end):
    gate.env |= {
        "HOME": str(gate.folder / "user"),
        "EP_API_KEY": "ep_live_own_x",
        "EP_BASE_URL": "not an address",
        "EP_DATABASE": "not a database",
        "EP_DELEGATION": "not an id",
    }
    demo = Demo(gate)
    described = {"display_name": "Mine", "entity_type": "agent", "description": "d"}
    key_file = demo.facts("ep_register_entity", entity_id="mine", **described)["api_key_file"]
    assert key_file.startswith(str(demo.temporary))
    assert demo.facts("ep_guard_action", action_type="payments.send", amount=900)["url"]
    assert end(demo) == 0
    assert list(gate.folder.rglob("*")) == [demo.temporary]


def test_the_demo_has_a_history_and_says_that_it_is_made_up(gate):
    demo = Demo(gate)
    assert len(demo.listed()) == 39
    found = demo.facts("ep_trust_gate", entity_id="acme-logistics", action="buy")
    assert (found["decision"], found["confidence"]) == ("allow", "confident")
    for entity in ("acme-logistics", "unheard-of"):
        result = demo.call("ep_trust_profile", {"entity_id": entity})
        assert (
            "made up" in text_of(result) and "made up" in result["structuredContent"]["notes"][-1]
        )
    listed = demo.facts("ep_leaderboard", include_new=True)["leaderboard"]
    assert listed and all(each["description"].startswith("Made up") for each in listed)
    resource = demo.ask("resources/read", uri="score://acme-logistics")["result"]["contents"]
    assert json.loads(resource[0]["text"])["established"] and "made up" in resource[1]["text"]
    assert is_served(demo.facts("ep_trust_profile", entity_id="acme-logistics")["url"])
    demo.terminal.audit()


def test_the_demo_signs_nothing_and_tells_a_person_how_to(gate):
    demo = Demo(gate)
    limits = {"principal_id": PRINCIPAL, "agent_entity_id": "my-scheduler", "scope": ["meet"]}
    proposal = demo.facts("ep_create_delegation", **limits)
    assert proposal["status"] == "pending"
    assert f"EP_HOME set to {demo.terminal.home}" in proposal["notes"][0]
    demo.terminal.enrol(PRINCIPAL).approve(proposal["url"])
    assert demo.facts("ep_create_delegation", **limits)["status"] == "active"


@pytest.mark.parametrize("is_demo", [True, False])
def test_only_a_demo_rules_on_a_dispute_so_that_it_can_be_appealed(gate, is_demo):
    tools = Demo(gate) if is_demo else Tools(gate, "--registry")
    described = {"display_name": "Shop", "entity_type": "merchant", "description": "d"}
    tools.facts("ep_register_entity", entity_id="shop", **described)
    dealing = {"transaction_ref": "a", "transaction_type": "service", "agent_behavior": "completed"}
    receipt = tools.facts("ep_submit_receipt", entity_id="shop", **dealing)["receipt"]["receipt_id"]
    filed, again = (
        tools.facts("ep_dispute_file", receipt_id=receipt, reason="other") for _ in range(2)
    )
    id = {"dispute_id": filed["dispute_id"]}
    assert again["dispute_id"] == id["dispute_id"] and "not recorded" in again["notes"][0]
    tools.error("ep_appeal_dispute", **id, reason="short")
    assert tools.facts("ep_dispute_status", **id)["status"] == "open"
    appeal = tools.call("ep_appeal_dispute", id | {"reason": "There is new evidence."})
    assert ("The demo dismissed" in text_of(appeal), appeal["isError"]) == (is_demo, not is_demo)
    status = tools.facts("ep_dispute_status", **id)["status"]
    assert status == ("appealed" if is_demo else "open")
