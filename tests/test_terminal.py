"""Tests of the features that need a person at a terminal: terminal keys and recovery."""

import pexpect
from harness import ALLOW, TWO_PEOPLE, last_receipt, protect, upstream_accepts

PASSPHRASE = "correct horse battery"


def converse(gate, *args, answers):
    """Types each answer at its prompt. Returns the exit status and all that was shown."""
    terminal, shown = gate.terminal(*args), ""
    for prompt, answer in answers:
        terminal.expect(prompt)
        shown += terminal.before
        if "assphrase" in prompt:
            terminal.waitnoecho()
        terminal.sendline(answer)
    terminal.expect(pexpect.EOF)
    return terminal.wait(), shown + terminal.before


def add(gate, name, *options, first=(), passphrases=(PASSPHRASE, PASSPHRASE)):
    answers = [*first, *zip(["New passphrase", "passphrase again"], passphrases, strict=False)]
    return converse(gate, "approver", "add", name, *options, answers=answers)[0]


def sign(gate, request, *options, passphrase=PASSPHRASE):
    return converse(gate, "approve", request["id"], *options, answers=[("Passphrase", passphrase)])


def test_two_terminal_keys_sign_and_the_receipt_shows_the_weaker_class(gate):
    gate.policy(TWO_PEOPLE)
    assert (add(gate, "dana"), add(gate, "lee")) == (0, 3)
    assert sign(gate, gate.json("pending"))[0] == 0

    request = gate.json(*protect({"to": "a\u202eb"}), expect=3)
    assert "--as: dana, lee" in converse(gate, "approve", request["id"], answers=[])[1]
    assert sign(gate, request, "--as", "dana", passphrase="a wrong guess")[0] == 2
    status, shown = sign(gate, request, "--as", "dana", "--comment", "fine")
    assert (status, r'to = "a\u{202E}b"' in shown, PASSPHRASE in shown) == (0, True, False)
    gate.run(*protect({"to": "a\u202eb"}), expect=3)
    assert sign(gate, request)[0] == 0
    gate.run(*protect({"to": "a\u202eb"}))

    receipt = last_receipt(gate)
    assert [signoff["key_class"] for signoff in receipt["signoffs"]] == ["B", "B"]
    assert upstream_accepts(gate, receipt)
    assert [key.stat().st_mode & 0o777 for key in gate.home.glob("terminal-keys/*")] == [0o600] * 2


def test_a_rule_can_exclude_terminal_keys(gate):
    gate.policy("[default]\npasskey_only = true")
    add(gate, "dana")
    request = gate.json(*protect(), expect=3)
    status, shown = converse(gate, "approve", request["id"], "--as", "dana", answers=[])
    assert (status, "takes a passkey" in shown, gate.status(request)) == (1, True, "pending")


def test_a_weak_or_mistyped_passphrase_makes_no_key(gate):
    assert add(gate, "dana", passphrases=["short"]) == 2
    assert add(gate, "dana", passphrases=[PASSPHRASE, PASSPHRASE + "!"]) == 2
    assert gate.lines("approver", "list") == []


def test_a_pipe_can_neither_sign_nor_recover(gate):
    add(gate, "dana")
    request = gate.json(*protect(), expect=3)
    for command in (
        ["approver", "add", "mallory"],
        ["approver", "invite", "mallory", "--recover"],
        ["approve", request["id"], "--as", "dana"],
        ["resolve", request["id"], "succeeded", "--recover"],
        ["unfreeze", "--recover"],
    ):
        refused = gate.run(*command, input=f"recover\n{PASSPHRASE}\n{PASSPHRASE}\n", expect=2)
        assert "needs a person at a terminal" in refused.stderr
    assert gate.status(request) == "pending"


def test_resolve_and_unfreeze_wait_for_a_signature(gate):
    gate.policy(ALLOW)
    add(gate, "dana")
    fails_once = protect(command=["sh", "-c", "test -e tried || ! touch tried"])
    gate.run(*fails_once, expect=4)
    request = gate.json("resolve", gate.json("log")["id"], "not-executed", expect=3)
    gate.run(*fails_once, expect=3)
    assert "test -e tried" in sign(gate, request)[1]
    gate.run(*fails_once)

    gate.run("freeze", "--reason", "incident")
    request = gate.json("unfreeze", expect=3)
    assert gate.json(*protect(), expect=1)["code"] == "frozen"
    sign(gate, request)
    gate.run(*protect())


def test_recovery_after_the_last_key_is_revoked_is_confirmed_and_logged(gate):
    add(gate, "dana")
    assert gate.json("approver", "revoke", "dana")["status"] == "revoked"
    assert add(gate, "dana") == 3
    assert add(gate, "dana", "--recover", first=[("go on:", "yes")], passphrases=[]) == 2
    assert add(gate, "dana", "--recover", first=[("go on:", "recover")]) == 0
    assert [key["status"] for key in gate.lines("approver", "list")] == ["revoked", "active"]
    assert gate.run("log", "export").stdout.count('"kind":"recovery"') == 1
