"""Tests of the trust registry, through its commands and over HTTP."""

import json
import re

import pytest
from harness import EP, http, protect
from packages import examples, run
from registry import HOSTILE, Registry
from servers import Server
from test_input import as_windows_saves_it


@pytest.fixture
def registry(gate):
    return Registry(gate)


def entity(name, **more):
    return {
        "entity_id": name,
        "display_name": name,
        "entity_type": "agent",
        "description": "d",
    } | more


def test_the_manuals_first_day_ends_in_an_allow(gate):
    script = "".join(examples("docs/registry.md", "sh")[:2])
    said = run("bash", "-ec", f'ep() {{ "{EP}" "$@"; }}\n{script}', cwd=gate.folder, env=gate.env)
    assert said.count("Decision: ✓ ALLOW") == 2
    gate.audit()


def test_the_exit_status_is_the_decision(registry):
    registry.register("npm:@scope/name", "--type", "npm_package")
    registry.run("evaluate", "npm:@scope/name", expect=1)
    registry.run("preflight", "npm:@scope/name", expect=3)
    registry.establish("npm:@scope/name")
    facts = {"trusted_publishing": True, "provenance_verified": True, "recent_incidents": 0}
    registry.run("attest", "npm:@scope/name", json.dumps(facts | {"runtime_score": 80}))
    registry.run("preflight", "npm:@scope/name")
    registry.run("gate", "npm:@scope/name", "build", "--policy", "permissive")
    refused = registry.run("gate", "npm:@scope/name", "build", expect=1).stdout
    assert "at least 15" in refused and "/report?entity=npm" in refused
    assert (
        "strict" in registry.run("evaluate", "npm:@scope/name", "--policy", "lax", expect=2).stderr
    )


def test_a_dispute_goes_through_the_operators_queue(registry):
    registry.register("shop")
    registry.establish("shop")
    clean = registry.score("shop")
    receipt = registry.submit("anchor-0", "shop", "bad", "--behavior", "abandoned")
    assert registry.score("shop") < clean
    filed = registry.json(
        "--agent", "shop", "dispute", "file", receipt, "inaccurate_signals", "Not so"
    )
    dispute = filed["dispute_id"]
    registry.run("--agent", "anchor-0", "dispute", "respond", dispute, "It is so")
    assert dispute in registry.run("queue").stdout
    registry.run("dispute", "resolve", dispute, "upheld", "It stands")
    registry.run("--agent", "shop", "dispute", "appeal", dispute, "Here is the signed slip")
    registry.run("dispute", "resolve-appeal", dispute, "appeal_reversed", "The slip is good")
    assert (registry.score("shop"), registry.json("queue")["disputes"]) == (clean, [])

    gate = registry.gate
    proof = gate.save("proof.json", "registry", "verify", receipt, "--proof")
    assert gate.json("verify", proof, "--pins", gate.save("pins.json", "pins"))["valid"]
    assert "Reversed: Yes" in registry.run("verify", receipt).stdout


@pytest.mark.parametrize("named_by", ["--agent", "EP_AGENT"])
def test_a_mistyped_name_does_not_become_an_entity(registry, named_by):
    registry.register("shop")
    receipt = registry.submit("buyer", "shop", "order-1", "--behavior", "completed")
    gate, before = registry.gate, registry.json("search")

    def as_typo(*line, expect=2):
        if named_by == "--agent":
            return registry.run("--agent", "byuer", *line, expect=expect)
        return gate.run("registry", *line, expect=expect, env=gate.env | {named_by: "byuer"})

    for line in [
        ["submit", "shop", "order-2", "--behavior", "abandoned"],
        ["dispute", "file", receipt, "other", "Not so"],
        ["register", "another", "--type", "agent", "--description", "d"],
        ["principal", "create", "byuer"],
        ["profile", "byuer"],
    ]:
        assert "byuer is not registered" in as_typo(*line).stderr
    as_typo("profile", "shop", expect=2 if named_by == "--agent" else 0)
    as_typo("report", "shop", "other", "It never came", expect=None)
    assert "not registered" in gate.run("key", "create", "shpo", "--registry", expect=1).stderr
    assert "only in case" in registry.run("principal", "create", "Shop", expect=1).stderr
    assert registry.json("search") == before

    as_typo("register", "byuer", "--type", "agent", "--description", "On purpose", expect=0)
    as_typo("submit", "shop", "order-2", "--behavior", "abandoned", expect=0)
    gate.run("key", "create", "shop", "--registry")


def test_an_agent_of_the_gate_needs_no_registering(registry):
    registry.register("shop")
    registry.gate.run(*protect({}, "--agent", "worker"), expect=3)
    registry.run("--agent", "worker", "submit", "shop", "order-1", "--behavior", "completed")


def test_a_stranger_cannot_test_guesses_at_a_receipts_context(server):
    registry = Registry(server.gate)
    own = registry.run("register", "clinic", "--type", "agent", "--description", "d").stdout.strip()

    def status(key, context):
        asked = {"entity_id": "clinic", "context": context}
        return server.call("/api/trust/evaluate", asked, key)[0]

    stranger = server.key("stranger")
    assert [status(key, {"patient": "a"}) for key in (stranger, own)] == [403, 200]
    assert status(stranger, {"task_type": "financial", "geo": "FR"}) == 200


def test_a_policy_test_through_a_server_counts_an_open_dispute(server):
    registry = Registry(server.gate)
    registry.register("shop")
    receipt = registry.submit("buyer", "shop", "order-1", "--behavior", "completed")
    rule = "[[rule]]\naction = 'pay'\ndecision = "
    unrated = "counterparty = 'args.to'\nwhen = 'trust.evidence == 0.0'"
    policy = server.gate.folder / "tried.toml"
    policy.write_text(f"{rule}'allow'\n{rule}'deny'\n{unrated}")
    test = ["policy", "test", "pay", "--params", '{"to": "shop"}', "--policy", str(policy)]
    remote = server.user("bot")
    assert "in dispute" not in remote.run(*test).stdout
    registry.run("--agent", "shop", "dispute", "file", receipt, "other", "Not so")
    here, there = (gate.run(*test, expect=None).stdout for gate in (server.gate, remote))
    assert "in dispute" in there and here == there


def test_a_strangers_text_cannot_drive_the_terminal(registry):
    described = ["--name", HOSTILE, "--description", HOSTILE, "--category", HOSTILE]
    registry.run("register", "shop", "--type", "agent", *described, "--capability", HOSTILE)
    registry.register("heir", "--agent", "shop")
    receipt = registry.submit("buyer", "shop", HOSTILE, "--behavior", "completed")
    case = [HOSTILE, "--evidence", json.dumps({HOSTILE: HOSTILE})]
    own = ["--agent", "shop", "principal"]
    printed = [
        [*own, "create", "shop", "--name", HOSTILE],
        [*own, "bind", "shop", "domain_control", HOSTILE, "--proof", case[2]],
        [*own, "continue", "shop", "shop", "heir", "entity_rename"],
        ["report", "shop", "other", HOSTILE, "--contact", HOSTILE],
    ]
    said = [registry.run(*line).stdout for line in printed]
    claim = registry.json("queue")["continuity_claims"][0]["continuity_id"]
    registry.run("--agent", "buyer", "principal", "challenge", claim, HOSTILE)
    dispute = registry.json("--agent", "shop", "dispute", "file", receipt, "other", *case)[
        "dispute_id"
    ]
    registry.run("--agent", "buyer", "dispute", "respond", dispute, *case)
    printed = [
        ["profile", "shop"],
        ["search", "shop"],
        ["leaderboard", "--include-new"],
        ["evaluate", "shop", "--policy", "discovery"],
        ["verify", receipt],
        ["dispute", "show", dispute],
        ["principal", "show", "shop"],
        ["queue"],
    ]
    said += [registry.run(*line).stdout for line in printed]
    assert sum("ALLOW forged" in text for text in said) >= 9
    for text in said:
        assert not re.search("[\x1b\u202e]|^ALLOW forged", text, re.M), text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_batch_file_reads_however_it_was_saved(registry, encoding):
    registry.register("shop")
    file = registry.gate.folder / "receipts.jsonl"
    base = {"entity_id": "shop", "transaction_type": "purchase", "delivery_accuracy": 92.5}
    lines = [json.dumps(base | {"transaction_ref": f"é{n}"}, ensure_ascii=False) for n in range(60)]
    file.write_text("\n".join([*lines, "{"]))
    assert "line 61" in registry.run("batch", file.name, expect=2).stderr
    assert registry.json("profile", "shop")["total_receipts"] == 0
    file.write_text("\n".join(lines))
    registry.run("batch", file.name)
    as_windows_saves_it(file, encoding)
    registry.run("batch", file.name)
    assert registry.json("profile", "shop")["total_receipts"] == 60


def test_only_a_public_registry_answers_with_no_key(gate):
    private = Server(gate)
    Registry(gate).register("shop")
    assert http(f"{private.url}/profile?entity=shop&token=guess")[0] == 404
    public = Server(gate, "--public-registry")
    assert http(f"{public.url}/profile?entity=shop")[0] == 200
    assert private.call("/api/entities/register", entity("npm:@scope/name"))[0] == 401
    status, registered, _ = public.call("/api/entities/register", entity("npm:@scope/name"))
    profile = "/api/trust/profile/npm%3A%40scope%2Fname"
    assert (status, public.call(profile)[0], private.call(profile)[0]) == (201, 200, 401)
    assert private.call(profile, key=registered["api_key"])[0] == 200

    action = {"action": {"name": "pay", "args": {}}}
    assert public.call("/api/ep/v1/requests", action, key=registered["api_key"])[0] == 403
    principal = {"principal_id": "npm:@scope/name", "principal_type": "human", "display_name": "P"}
    assert public.call("/api/ep/v1/principals", principal)[0] == 403


def test_a_flood_of_reports_holds_up_no_one_else(server):
    report = {"entity_id": "victim", "report_type": "other"}
    flood = [server.call("/api/disputes/report", report)[0] for _ in range(62)]
    assert flood[:60] == [201] * 60 and flood[-1] == 429
    assert server.call("/api/disputes/report", report, source="127.0.0.2")[0] == 201
    assert server.call("/api/disputes/report", report, key=server.key("victim"))[0] == 201


def test_a_mistake_over_http_names_its_member(either_server):
    key = either_server.key("buyer")
    either_server.call("/api/entities/register", entity("shop", description="a\u0000b"), key)
    receipt = {"entity_id": "shop", "transaction_ref": "\u0000", "transaction_type": "service"}
    assert (
        either_server.call("/api/receipts/submit", receipt | {"price_integrity": 0.5}, key)[0]
        == 201
    )
    for path, body, member in [
        ("/api/receipts/submit", receipt | {"price_integrity": "high"}, "price_integrity"),
        ("/api/trust/gate", {"entity_id": "shop", "action": "a", "value_usd": -1}, "value_usd"),
        ("/api/trust/evaluate", {"entity_id": "shop", "polcy": "strict"}, "polcy"),
        ("/api/entities/search?limit=many", None, "limit"),
        ("/api/leaderboard?rank_by=luck", None, "rank_by"),
    ]:
        status, problem, _ = either_server.call(path, body, key)
        assert (status, member in problem["detail"]) == (400, True), problem
