"""Checks receipts and the ledger offline, with `ep` and with upstream's published verifier."""

import json
import shutil

import emilia_verify
import pytest
from harness import (
    ALLOW,
    PAY,
    TWO_PEOPLE,
    faketime,
    kill,
    last_receipt,
    protect,
    upstream_accepts,
)

AWKWARD = (
    '{"amount": 12.5, "n": 1152921504606846977, "tiny": 1e-7, "@type": ["é", null],'
    ' "\\ud83d\\ude00": 1, "\\uff5e": "\\u2028\\u007f\\u0000"}'
)


def altered(receipt):
    return json.loads(json.dumps(receipt).replace("12.5", "125"))


def test_upstream_accepts_a_policy_receipt(gate):
    gate.policy(ALLOW)
    gate.run(*protect(AWKWARD))
    receipt = last_receipt(gate)
    assert receipt["@version"] == "EP-RECEIPT-v1"
    assert upstream_accepts(gate, receipt)
    assert not upstream_accepts(gate, altered(receipt))


def test_scenario_a_slow_approval_is_void(gate):
    """Two people sign an hour apart, the agent resumes an hour later, and upstream accepts it."""
    an_hour_later = faketime("-f", "+1h")
    gate.policy(TWO_PEOPLE)
    server, _ = gate.serve()
    dana = gate.enrol("dana")
    lee = gate.enrol("lee", vouched_by=dana)
    url = gate.json(*protect(AWKWARD), expect=3)["url"]
    dana.approve(url, comment="checked ✓")

    kill(server)
    gate.prefix = an_hour_later
    gate.serve()
    lee.approve(url)
    gate.prefix[-1] = "+2h"
    gate.run(*protect(AWKWARD))

    receipt = last_receipt(gate)
    times = [signoff["signed_at"] for signoff in receipt["signoffs"]]
    assert len({time[:13] for time in [*times, receipt["consumption"]["committed_at"]]}) == 3
    assert upstream_accepts(gate, receipt)
    assert not upstream_accepts(gate, altered(receipt))


def test_a_refusal_can_be_proved_and_authorizes_nowhere(gate):
    gate.policy("[default]\ndecision = 'deny'")
    request = gate.json(*protect(), expect=1)
    verify = ["verify", gate.save("no.json", "receipt", request["id"])]
    verify += ["--pins", gate.save("pins.json", "pins")]
    assert "an authentic refusal" in gate.run(*verify).stdout
    assert gate.json(*verify, "--action", "pay", expect=1)["authorizes"] is False

    relabelled = last_receipt(gate) | {"@version": "EP-RECEIPT-v1"}
    assert not emilia_verify.verify_receipt(
        relabelled, gate.json("pins")["issuer_public_key"]
    ).valid


def test_verify_needs_no_home_and_answers_two_questions(gate):
    gate.serve()
    gate.enrol("dana").approve(gate.json(*protect({"amount": 40}), expect=3)["url"])
    gate.run(*protect({"amount": 40}))
    (gate.folder / "receipt.json").write_text(json.dumps(last_receipt(gate)))
    key, pins = gate.json("pins")["issuer_public_key"], gate.save("pins.json", "pins")
    gate.close()
    shutil.rmtree(gate.home)

    def authorizes(*question):
        done = gate.run("verify", "receipt.json", "--pins", pins, "--json", *question, expect=None)
        verdict = json.loads(done.stdout)
        assert (verdict["valid"], done.returncode) == (True, int(verdict["authorizes"] is False))
        return verdict["authorizes"]

    same = ["--action", "pay", "--params", '{"amount": 4e1}']
    assert authorizes() is None
    assert authorizes(*same, "--approvals", "1", "--passkey-only", "--", *PAY)
    assert not authorizes(*same)
    assert not authorizes(*same, "--approvals", "2", "--", *PAY)
    assert not authorizes(*same, "--", "rm", "-rf", "data")
    assert not authorizes("--action", "pay", "--params", '{"amount": 400}', "--", *PAY)
    assert not authorizes("--action", "pay", "--", *PAY)
    assert "is not pinned" in gate.run("verify", "receipt.json", "--key", key, expect=1).stdout
    assert "--pins" in gate.run("verify", "receipt.json", expect=2).stderr
    assert not gate.home.exists()


def test_the_initiator_can_check_a_secret(gate):
    gate.policy(ALLOW + "secret = ['card']")
    gate.run(*protect({"card": "4111-1111"}, "--save-secret-key", "no/folder"), expect=2)
    assert gate.lines("log") == []
    done = gate.run("--json", *protect({"card": "4111-1111"}, "--save-secret-key", "key"))
    request = json.loads(done.stderr)
    assert (gate.folder / "key").read_text() not in done.stderr
    verify = ["verify", gate.save("receipt.json", "receipt", request["id"]), "--action", "pay"]
    verify += ["--pins", gate.save("pins.json", "pins"), "--secret-key", "key", "--params"]
    gate.run(*verify, '{"card": "4111-1111"}', "--", *PAY)
    gate.run(*verify, '{"card": "4222-2222"}', "--", *PAY, expect=1)
    assert gate.effects() == ['{"card":"4111-1111"}']
    assert "4111-1111" not in gate.run("log", "export").stdout


@pytest.fixture
def ledger(gate):
    """An early export, a full export, and a function that audits the given lines."""
    gate.policy(ALLOW)
    gate.run(*protect({"amount": 40}))
    early = gate.run("log", "export").stdout.splitlines()
    gate.run(*protect({"amount": 41}))
    gate.save("checkpoint.json", "log", "checkpoint")
    verify = ["log", "verify", "-", "--pins", gate.save("pins.json", "pins")]

    def audit(lines, *options, expect):
        return gate.run(*verify, *options, input="\n".join(lines), expect=expect).stdout

    return early, gate.run("log", "export").stdout.splitlines(), audit


def test_log_verify_catches_an_altered_removed_or_reordered_entry(ledger):
    _, lines, audit = ledger
    assert "Intact: 8 entries" in audit(lines, expect=0)
    changed = [line.replace('"amount":41', '"amount":4') for line in lines]
    assert "line 6: entry 5 was altered" in audit(changed, expect=1)
    assert "line 4: entry 3 belongs here" in audit(lines[:3] + lines[4:], expect=1)
    assert "line 3: entry 2 belongs here" in audit(
        [*lines[:2], *lines[3:1:-1], *lines[4:]], expect=1
    )
    assert "covers 8 entries, but there are 7" in audit(lines[:-2] + lines[-1:], expect=1)
    assert "signed head that ends an export is missing" in audit([], expect=1)


def test_log_verify_catches_a_shortened_log_only_with_a_checkpoint(ledger):
    early, lines, audit = ledger
    assert "Completeness was not checked" in audit(early, expect=0)
    for shortened in (early, lines[:5]):
        assert "was shortened" in audit(shortened, "--checkpoint", "checkpoint.json", expect=1)
    assert "Complete:" in audit(lines, "--checkpoint", "checkpoint.json", expect=0)
