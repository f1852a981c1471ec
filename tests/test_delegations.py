"""Tests of standing approvals, through the command and from concurrent processes."""

import json
import subprocess

import emilia_verify
import pytest
from harness import BUILT, PAY, last_receipt, protect, race, upstream_accepts
from servers import Server

DOLLARS = ["--scope", "pay", "--currency", "USD"]


def usd(amount, **more):
    return {"amount": amount, "currency": "USD", **more}


def grant(gate, person, *limits):
    person.approve(gate.json("delegate", *limits, expect=3)["url"])
    return gate.lines("delegate", "list")[-1]["id"]


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_five_children_ask_for_thirty_of_a_hundred_at_once(request, gate, store):
    if store == "postgres":
        gate.env["EP_DATABASE"] = request.getfixturevalue("postgres").new_database()
    Server(gate)
    dana = gate.enrol("dana")
    for round in range(3):
        root = grant(gate, dana, "--to", "local", *DOLLARS, "--budget", "100", "--", *PAY)
        children = []
        for name in "abcde":
            part = gate.run("delegate", "--parent", root, "--to", name).stdout.strip()
            children.append(
                protect(usd(30, child=name, round=round), "--agent", name, "--delegation", part)
            )
        assert race(gate, children) == {0: 3, 3: 2}
        assert (len(gate.effects()), gate.json("delegate", "show", root)["budget_left"]) == (
            3 * (round + 1),
            "10",
        )
    gate.audit()


def test_a_delegated_receipt_is_proved_offline_and_upstream_accepts_both_parts(gate):
    gate.serve()
    limits = ["--to", "local", *DOLLARS, "--cap", "20", "--budget", "50", "--any-command"]
    root = grant(gate, gate.enrol("dana"), *limits)
    gate.env["EP_DELEGATION"] = gate.run(
        "delegate", "--parent", root, "--to", "helper", "--uses", "1"
    ).stdout.strip()
    gate.run(*protect(usd(12.5), "--agent", "helper"))
    assert "no uses left" in gate.run(*protect(usd(1), "--agent", "helper"), expect=3).stderr

    run = next(each for each in gate.lines("log") if each.get("delegation"))
    receipt, pins = gate.save("receipt.json", "receipt", run["id"]), gate.save("pins.json", "pins")
    question = ["--action", "pay", "--params", json.dumps(usd(12.5)), "--", *PAY]
    said = gate.run("verify", receipt, "--pins", pins, *question).stdout
    for words in (
        "Granted by  dana, with a passkey",
        "at most 20 USD",
        "only an audit of the ledger",
        root,
    ):
        assert words in said
    key = gate.json("pins")["issuer_public_key"]
    assert "give pins" in gate.run("verify", receipt, "--key", key, expect=1).stdout
    document = gate.json("receipt", run["id"])
    assert upstream_accepts(gate, document) and upstream_accepts(gate, document["grant"])

    revocation = gate.save("revocation.json", "delegate", "revoke", root, "--reason", "done")
    assert (
        "revoked at"
        in gate.run("verify", receipt, "--pins", pins, "--revocation", revocation, expect=1).stdout
    )
    statement = json.loads((gate.folder / revocation).read_text())
    target = {
        "target_type": "delegation",
        "target_id": root,
        "action_hash": document["grant"]["action_hash"],
    }
    options = {"revokerKeys": gate.json("pins")["revoker_keys"], "now": statement["revoked_at"]}
    assert emilia_verify.verify_revocation(target, statement, options)["valid"]
    assert (gate.lines("delegate", "list"), len(gate.lines("delegate", "list", "--all"))) == ([], 2)
    log = gate.save("log.jsonl", "log", "export")
    assert (
        "Delegations: 2, and no use went past"
        in gate.run("log", "verify", log, "--pins", pins).stdout
    )


def test_a_grant_is_signed_at_a_terminal_having_been_shown_in_words(gate):
    adding = gate.terminal("approver", "add", "dana")
    for _ in range(2):
        adding.expect("(?i)passphrase|again")
        adding.sendline("correct horse")
    assert adding.wait() == 0
    signing = gate.terminal(
        "delegate", "--to", "local", "--scope", "pay", "--uses", "1", "--", *PAY
    )
    signing.expect("about to sign.*How often +once.*Passphrase")
    signing.sendline("correct horse")
    signing.expect("active, held by local")
    assert signing.wait() == 0
    gate.run(*protect({"id": 1}, command=["true"]), expect=3)
    gate.run(*protect({"id": 1}))
    assert last_receipt(gate)["grant"]["signoffs"][0]["key_class"] == "B"


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (["--scope", "pay*"], '"pay*" is not'),
        (["--scope", "pay", "--for", "soon"], "--for"),
        (["--scope", "pay", "--for", "0s"], "already passed"),
        (["--scope", "pay", "--until", "2027-01-01"], "--until"),
        (["--scope", "pay", "--cap", "20"], "currency"),
        ([*DOLLARS, "--cap", "-1"], "not negative"),
        ([*DOLLARS, "--budget", "$5"], "--budget"),
        (["--scope", "pay", "--when", "args.amount <"], "when"),
        (["--scope", "pay", "--quorum", "0"], "quorum"),
        ([], "--scope"),
    ],
)
def test_a_limit_that_cannot_be_understood_is_named(gate, limits, words):
    assert words in gate.run("delegate", "--to", "bot", *limits, expect=2).stderr
    assert gate.lines("log") == []


def example(gate, name):
    line = [BUILT / "examples" / name]
    return subprocess.run(line, env=gate.env, check=True, capture_output=True, text=True).stdout


def test_the_examples_run(gate):
    gate.serve()
    limits = ["--scope", "payments.refund", "--cap", "20", "--budget", "100", "--currency", "USD"]
    grant(gate, gate.enrol("dana"), "--to", "planner", *limits)
    said = example(gate, "delegation")
    assert (said.count("refunded"), "only 5 USD" in said, "75 of 100 USD" in said) == (
        2,
        True,
        True,
    )
    assert example(gate, "commit").endswith(
        'first spend: true []\nsecond spend: false ["already_spent"]\n'
    )
    assert example(gate, "handshake").endswith(
        "accepted\nfirst payment: paid\nsecond payment: handshake_required\n"
    )
