"""Tests of trust and the consequence map, through the commands, the pages and the bindings."""

import asyncio
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import ep_sdk
import pytest
from browsing import approve, enrol
from harness import EP, faketime, last_receipt, protect, upstream_accepts, write
from packages import examples, run
from playwright.sync_api import expect
from projects import MAP, TTP, attest, guard
from servers import Server

UPDATE = protect({"n": 1}, "--agent", "billing", action="invoices.update")
DELETE = protect({"ids": [1, 2, 3]}, "--agent", "billing", action="customers.delete")
PROBE = """
import json, os, pathlib
pathlib.Path("seen.json").write_text(json.dumps(dict(os.environ)))
print(pathlib.Path("measured.txt").read_text())
"""


def events(gate, *run):
    return [each["event"] for each in gate.json("replay", *run)["events"]]


def test_an_agent_through_time(gate, person):
    guard(gate)
    page, _ = person(), gate.serve()
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    gate.prefix = faketime("-f", "-3h")
    attest(gate)
    gate.run(*UPDATE)
    assert last_receipt(gate)["payload"]["claim"]["trust"]["provenance"] == "attested"

    gate.prefix = []
    decayed = gate.json(*UPDATE, expect=3)
    assert (decayed["code"], decayed["assessment"]["trust"]["score_bp"] // 10) == ("step_up", 671)
    assert "a fresh attestation" in gate.run("explain", decayed["id"]).stdout
    attest(gate)
    gate.run(*UPDATE)

    request = gate.json(*DELETE, expect=3)
    assert (request["status"], request["assessment"]["trust"]["band"]) == ("pending", "active")
    page.goto(request["url"])
    for words in ("CRITICAL: it deletes data", "CANNOT be undone", "3 records", "attested"):
        expect(page.locator("#preview")).to_contain_text(words)
    approve(page, "dana")
    expect(page.locator("#status")).to_have_text("Approved")
    gate.run(*DELETE)
    gate.run(*DELETE, expect=3)
    assert gate.effects().count('{"ids":[1,2,3]}') == 1

    receipt = gate.json("receipt", request["id"])
    assert upstream_accepts(gate, receipt)
    assert (
        receipt["consequence"]["class"]
        == receipt["contexts"][0]["consequence"]["class"]
        == "DATA_DELETED"
    )
    why = gate.json("explain", "EXECUTION_ALLOWED", "--run", request["id"])
    assert [each["event"] for each in why["because"]][:7] == [
        *("ACTION_PROPOSED", "CONSEQUENCE_DETECTED", "TRUST_CHANGED", "ROUTE_SELECTED"),
        *("AUTHORITY_REQUESTED", "SIGNOFF_REQUESTED", "SIGNOFF_DECIDED"),
    ]
    assert events(gate, request["id"])[-1] == "EXECUTION_COMPLETED"
    gate.audit()


@pytest.fixture
def probed(gate):
    probe = {"command": sys.executable, "args": ["probe.py"], "env": ["WANTED"]}
    write(gate, {"probe.py": PROBE, "measured.txt": {"recordsAffected": 2}})
    gate.env |= {"WANTED": "yes", "DATABASE_PASSWORD": "no"}
    guard(gate, MAP | {"probes": {"invoices.update": probe}})
    attest(gate)


def test_a_probe_gets_little_and_is_run_by_no_scan(gate, probed):
    gate.run("map", "scan")
    assert not (seen := gate.folder / "seen.json").exists()
    gate.run(*UPDATE)
    given = json.loads(seen.read_text())
    assert (given["PCTR_ACTION"], given["PCTR_PARAMS"], given["WANTED"]) == (
        "invoices.update",
        '{"n":1}',
        "yes",
    )
    assert not {"DATABASE_PASSWORD", "EP_HOME", "HOME"} & set(given)
    assert (
        gate.json("map", "preview", "invoices.update")["provenance"]["recordsAffected"]
        == "measured"
    )


def test_a_preview_runs_only_the_probe_of_the_map_in_force_unless_told(gate, probed):
    (clone := gate.folder / "clone").mkdir()
    for name in ("pctr.json", "probe.py", "measured.txt", "trust.ttp"):
        shutil.copy(gate.folder / name, clone)

    def is_run(folder, *options):
        (seen := folder / "seen.json").unlink(missing_ok=True)
        said = gate.run("map", "preview", "invoices.update", *options, cwd=folder).stderr
        assert seen.exists() or all(word in said for word in ("--probe", "probe.py", "WANTED"))
        return seen.exists()

    assert (is_run(gate.folder), is_run(clone), is_run(clone, "--probe")) == (True, False, True)
    (map := gate.folder / "pctr.json").write_text(
        map.read_text().replace('"WANTED"', '"WANTED", "X"')
    )
    assert not is_run(gate.folder)
    gate.env["EP_HOME"] = str(gate.folder / "none")
    assert not is_run(clone) and not (gate.folder / "none").exists()


def test_a_trust_policy_holds_for_an_action_in_any_letter_case(gate):
    strict = (
        TTP + 'policy "voiding" { action = invoices.void require_trust = 0.99 on_below = deny }'
    )
    guard(gate)
    gate.run("map", "remove")
    write(gate, {"trust.ttp": strict})
    gate.run("trust", "apply", "trust.ttp")
    attest(gate)
    gate.run(*UPDATE)
    for action in ("invoices.void", "invoices.Void"):
        refused = gate.json(*protect({}, "--agent", "billing", action=action), expect=1)
        assert refused["code"] == "policy_denied"


@pytest.mark.parametrize(
    "output",
    ["", "[]", "{}", '{"recordsAffected": -1}', '{"recordsAfected": 9}', "9" * (2 << 20)],
    ids=lambda text: text[:24],
)
def test_a_probe_that_fails_asks_a_person(gate, probed, output):
    write(gate, {"measured.txt": output})
    assert "PROBE_FAILED" in gate.json(*UPDATE, expect=3)["message"]


def test_a_larger_measurement_needs_a_new_signature(gate, dana, probed):
    write(gate, {"measured.txt": {"recordsAffected": 2000}})
    url = gate.json(*UPDATE, expect=3)["url"]
    dana.approve(url)
    write(gate, {"measured.txt": {"recordsAffected": 9000}})
    again = gate.json(*UPDATE, expect=3)
    assert (again["approvals"], again["assessment"]["consequence"]["records_affected"]) == (
        [],
        9000,
    )
    dana.approve(url)
    write(gate, {"measured.txt": {"recordsAffected": 8000}})
    gate.run(*UPDATE)


def test_no_key_can_have_the_server_run_a_probe(gate, probed):
    admin = Server(gate).user("ops", "--admin")
    assert (
        "no API key"
        in admin.run("map", "apply", "--map", str(gate.folder / "pctr.json"), expect=2).stderr
    )


def test_exports_verify_only_whole_and_under_a_pinned_key(gate):
    guard(gate)
    gate.run(*UPDATE, expect=3)
    attest(gate)
    gate.run(*protect({"amount": 12.5}, "--agent", "billing", action="invoices.update"))
    ran, key = gate.lines("log")[-1], gate.save("key.pem", "trust", "export", "--key")
    denied, allowed = gate.lines("trust", "export")
    assert (denied["executed"], allowed["executed"]["status"]) == (None, "SUCCEEDED")

    def failures(document, *options, key=key):
        write(gate, {"sealed.json": document})
        return {
            each["code"]
            for each in gate.json(
                "trust", "verify", "sealed.json", "--key", key, *options, expect=None
            )["failures"]
        }

    assert failures(gate.run("trust", "export").stdout, "--head", allowed["receiptHash"]) == set()
    assert failures([denied], "--head", allowed["receiptHash"]) == {"CHAIN_BROKEN"}
    assert failures([denied], key=gate.json("pins")["issuer_public_key"]) == {"UNTRUSTED_SIGNER"}
    assert failures(json.dumps([denied, allowed]).replace("12.5", "12.5000001")) == {
        "RECEIPT_HASH_MISMATCH"
    }

    authority = gate.json("trust", "export", "--authority", ran["id"])
    execution = {name: authority[name] for name in ("action", "target", "principal")}
    then = ["--at", authority["issuedAt"], "--execution"]
    assert failures(authority) == {"AUTHORITY_EXPIRED"}
    assert failures(authority, *then, json.dumps(execution | {"params": {"amount": 12.5}})) == set()
    assert failures(
        authority, *then, json.dumps(execution | {"params": {"amount": 125, "to": "me"}})
    ) == {"PARAMETER_MISMATCH", "UNBOUND_EXECUTION_PARAMETER"}

    gate.run(*protect({"amount": 0.1234567}, "--agent", "billing", action="invoices.update"))
    assert (
        "six decimals" in gate.run("trust", "export", gate.lines("log")[-1]["id"], expect=2).stderr
    )


def test_a_later_export_continues_an_earlier_one(gate):
    waiting = gate.json(*protect(), expect=3)["id"]
    gate.run("cancel", gate.json(*protect({"n": 2}), expect=3)["id"])
    first = gate.lines("trust", "export")
    gate.run("cancel", waiting)
    assert (gate.lines("trust", "export")[:-1], len(first)) == (first, 1)


def test_a_replay_is_of_the_verified_ledger(gate):
    guard(gate)
    refused = gate.json(*UPDATE, expect=3)["id"]
    attest(gate)
    gate.run(*UPDATE)
    compared = gate.json("replay", "--compare", refused, expect=1)
    assert [each["event"] for each in compared["firstDifference"]] == [
        "ROUTE_SELECTED",
        "ROUTE_INVALIDATED",
    ]
    assert (compared["outcomes"], len(events(gate, "--fork", "e2"))) == (
        ["succeeded", "step_up"],
        2,
    )
    assert not gate.json("explain", "EXECUTION_DENIED", expect=1)["found"]

    offline = [
        "--log",
        gate.save("log.jsonl", "log", "export"),
        "--pins",
        gate.save("pins.json", "pins"),
    ]
    assert gate.json("replay", refused, *offline) == gate.json("replay", refused)
    write(
        gate, {"log.jsonl": (gate.folder / "log.jsonl").read_text().replace("step_up", "expired")}
    )
    assert "altered" in gate.run("replay", refused, *offline, expect=1).stderr


def langgraph_events():
    from langchain_core.tools import tool

    @tool
    def delete_customer(card: str) -> str:
        """Deletes one."""
        return "gone: " + card

    async def stream():
        return [event async for event in delete_customer.astream_events({"card": "card-4242"})]

    with ThreadPoolExecutor() as apart:
        return apart.submit(asyncio.run, stream()).result()


def openai_agents_events():
    from agents.items import ItemHelpers
    from openai.types.responses import ResponseFunctionToolCall

    call = ResponseFunctionToolCall(
        type="function_call", name="delete_customer", arguments='{"card": "card-4242"}', call_id="c"
    )
    return [call.model_dump(), ItemHelpers.tool_call_output_item(call, "gone: card-4242")]


def mcp_events():
    from mcp import types

    call = types.CallToolRequest(
        params=types.CallToolRequestParams(name="delete_customer", arguments={"card": "card-4242"})
    )
    result = types.CallToolResult(content=[types.TextContent(text="gone: card-4242")])
    return [call.model_dump(by_alias=True), {"result": result.model_dump(by_alias=True)}]


CARD = {"card": "card-4242"}
FRAMEWORKS = {
    "langgraph": langgraph_events,
    "openai-agents": openai_agents_events,
    "mcp": mcp_events,
    "autogen": lambda: [
        {"type": "tool_call", "name": "delete_customer", "arguments": CARD},
        {"type": "tool_result"},
    ],
    "claude-agents": lambda: [
        {"type": "text"},
        {"type": "tool_use", "name": "delete_customer", "input": CARD},
        {"type": "tool_result"},
    ],
    "crewai": lambda: [
        {"type": "tool_usage_started", "tool_name": "delete_customer", "tool_args": CARD},
        {"type": "tool_usage_finished"},
    ],
    "semantic-kernel": lambda: [
        {"type": "function_invoking", "function": "delete_customer", "arguments": CARD},
        {"type": "function_invoked"},
    ],
    "generic": lambda: [
        {"action": "delete_customer", "params": CARD},
        {"event": "EXECUTION_COMPLETED"},
    ],
}


def observe(gate, framework, *given, run="r", expect=0):
    lines = "\n".join(json.dumps(event, default=str) for event in given)
    return gate.run("observe", framework, "--run", run, input=lines, expect=expect)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_frameworks_events_are_recorded_with_no_values(gate, framework):
    observe(gate, framework, *FRAMEWORKS[framework]())
    proposed, detected, completed = gate.json("replay", "r")["events"]
    assert (proposed["subject"], proposed["detail"]) == ("delete_customer", {"arguments": ["card"]})
    assert (detected["detail"]["class"], completed["event"], completed["observed"]) == (
        "DATA_DELETED",
        "EXECUTION_COMPLETED",
        True,
    )
    assert "card-4242" not in json.dumps(
        [
            {**line["entry"], "salt": 0}
            for line in gate.lines("log", "export")
            if line.get("entry", {}).get("run")
        ]
    )


def test_what_is_observed_stands_beside_decisions_and_changes_none(gate):
    observe(gate, "generic", {"action": "pay"})
    request = gate.json(*protect(), expect=3)["id"]
    for name in ("r", request):
        observe(gate, "generic", {"event": "EXECUTION_ALLOWED", "subject": "pay"}, run=name)
    assert [each["observed"] for each in gate.json("replay", "r")["events"]] == [
        True,
        True,
        False,
        False,
        False,
        True,
    ]
    assert "OBSERVED" in gate.run("replay", request).stdout
    assert gate.json("explain", request)["answer"].startswith("SIGNOFF_REQUESTED")
    assert (
        "line 1"
        in observe(
            gate,
            "openai-agents",
            {"type": "function_call", "name": "a", "arguments": "{"},
            expect=2,
        ).stderr
    )
    gate.run(
        "observe",
        "generic",
        "--run",
        request,
        "--agent",
        "other",
        input='{"action": "a"}',
        expect=1,
    )


def test_the_binding_gives_what_the_command_does(gate):
    write(gate, {"trust.ttp": TTP, "pctr.json": MAP})
    at, text = "2026-07-01T12:00:00Z", json.dumps(MAP)
    evaluated = ep_sdk.offline.evaluate_trust(
        source=TTP, subject="agent:billing", at=at, issued_at="2026-07-01T06:00:00Z"
    )
    assert (evaluated["effective_score"], evaluated["decision"]) == (0.475, "step-up")
    assert ep_sdk.offline.preview_action(
        map=text, action="customers.delete", params={"ids": [1]}
    ) == gate.json("map", "preview", "customers.delete", "--params", '{"ids": [1]}')
    assert ep_sdk.offline.route_action(
        map=text, trust=TTP, action="invoices.update", at=at
    ) == gate.json("map", "route", "invoices.update", "--at", at, expect=1)
    with pytest.raises(ep_sdk.InvalidInput, match="line 1, column 1"):
        ep_sdk.offline.check_trust(source="nonsense")

    guard(gate)
    client = ep_sdk.Client(home=os.fspath(gate.home), agent="billing")
    with pytest.raises(ep_sdk.Denied) as refused:
        client.guard("invoices.update")(lambda: None)()
    assert refused.value.code == "step_up"


def test_the_manuals_agent_is_attested_and_exported(gate):
    write(gate, {"trust.ttp": examples("docs/trust.md", "ttp")[0]})
    script = "".join(examples("docs/trust.md", "sh"))
    said = run("bash", "-ec", f'ep() {{ "{EP}" "$@"; }}\n{script}', cwd=gate.folder, env=gate.env)
    assert "(active, attested)" in said and "Valid." in said
