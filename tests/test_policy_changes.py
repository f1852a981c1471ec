"""Tests of `ep policy apply`, `add`, `check` and `show`."""

import pytest
from harness import race, write
from servers import Server


def rule(action, decision):
    return f"[[rule]]\naction = '{action}'\ndecision = '{decision}'\n"


STRICT = "[default]\nquorum = 2\n" + rule("db.*", "deny") + rule("mail.send", "signoff")
DRAFT = rule("files.read", "allow")


def shown(gate):
    return gate.run("policy", "show").stdout


def test_a_draft_replaces_a_policy_only_when_told_to(gate):
    gate.policy(STRICT)
    write(gate, {"draft": DRAFT})
    for command in ("check", "apply"):
        said = gate.run("policy", command, "draft", expect=1).stderr
        for words in ("db.* loses its last deny", "mail.send loses", "loosens", "ep policy add"):
            assert words in said
    gate.run("policy", "check", "draft", "--replace")
    assert shown(gate) == STRICT
    said = gate.run("policy", "apply", "draft", "--replace").stdout
    assert "- deny db.*" in said and "+ allow files.read" in said
    assert shown(gate) == DRAFT


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (rule("db.drop", "deny"), rule("db.*", "deny"), 0),
        (rule("db.drop", "deny"), rule("DB.Drop", "deny"), 0),
        (rule("db.drop", "signoff"), rule("*", "deny"), 0),
        (rule("db.drop", "allow"), "[default]", 0),
        (rule("db.*", "deny"), rule("db.drop", "deny"), 1),
        (rule("db.drop", "deny"), rule("db.drop", "signoff"), 1),
        (rule("db.drop", "deny"), rule("db.drop", "deny") + "when = 'args.prod'", 0),
        (rule("db.drop", "deny"), rule("*", "deny") + "when = 'args.prod'", 1),
        (rule("pay", "signoff"), rule("pay", "deny") + "when = 'args.prod'", 1),
        (rule("ep.admin.*", "signoff"), rule("*", "signoff"), 1),
        ("[default]\nquorum = 2", "[default]\ndecision = 'deny'", 0),
        ("[default]\napprovers = ['a', 'b']", "[default]\napprovers = ['a']", 0),
        ("[default]\ndecision = 'deny'", "[default]", 1),
        ("[default]\napprovers = ['a']", "[default]\napprovers = ['a', 'b']", 1),
        ("[default]\napprovers = ['a']", "[default]", 1),
        ("[default]\npasskey_only = true", "[default]", 1),
    ],
)
def test_what_counts_as_a_loss(gate, old, new, status):
    gate.policy(old)
    gate.run("policy", "apply", "-", input=new, expect=status)


def test_the_api_makes_the_same_check(gate, server):
    gate.policy(STRICT)
    key = server.key("admin", "--admin")
    assert server.call("/api/ep/v1/policy", {"text": DRAFT}, key)[1]["code"] == "policy_loosens"
    assert server.call("/api/ep/v1/policy", {"text": DRAFT, "replace": True}, key)[0] == 200


def test_a_broken_file_is_compared_by_its_last_good_version(gate):
    gate.policy(STRICT)
    (gate.home / "policy.toml").write_text("[[rule")
    gate.run("policy", "apply", "-", input=DRAFT, expect=1)
    gate.run("policy", "add", "-", input=DRAFT, expect=1)
    gate.run("policy", "apply", "-", input=STRICT + DRAFT)


@pytest.mark.parametrize(("answer", "policy"), [("yes", DRAFT), ("", STRICT)])
def test_a_person_at_a_terminal_is_asked(gate, answer, policy):
    gate.policy(STRICT)
    write(gate, {"draft": DRAFT})
    terminal = gate.terminal("policy", "apply", "draft")
    terminal.expect("loses its last deny rule")
    terminal.expect("Replace it")
    terminal.sendline(answer)
    assert (terminal.wait(), shown(gate)) == (int(policy == STRICT), policy)


@pytest.mark.parametrize("remote", [False, True])
def test_add_keeps_what_is_there_and_adds_once(gate, remote):
    gate.policy(STRICT)
    user = Server(gate).user("admin", "--admin") if remote else gate
    assert "+ allow files.read" in user.run("policy", "add", "-", input=DRAFT).stdout
    assert "Nothing changes" in user.run("policy", "add", "-", input=DRAFT).stdout
    assert shown(user) == STRICT + "\n" + DRAFT


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("decision = 'allow'", "line 1, column 1: unknown field"),
        ("[default]\nquorum = 1", "has a [default] already"),
        (DRAFT + "when = 'nothing'", "line 4, column 8"),
        ("", "empty"),
    ],
)
def test_a_bad_addition_is_named_by_its_own_line(gate, addition, words):
    gate.policy(STRICT)
    assert words in gate.run("policy", "add", "-", input=addition, expect=2).stderr
    assert shown(gate) == STRICT


def test_additions_at_the_same_time_all_count(gate):
    write(gate, {f"{n}.toml": rule(f"tool{n}", "deny") for n in range(6)})
    assert race(gate, [["policy", "add", f"{n}.toml"] for n in range(6)]) == {0: 6}
    assert shown(gate).count("deny") == 6


@pytest.mark.parametrize("text", ["", rule("a, b", "deny"), rule("a", "deny") + "when = '1 + 1'"])
def test_check_refuses_a_policy_that_cannot_mean_what_it_says(gate, text):
    gate.run("policy", "check", "-", input=text, expect=2)


def test_check_makes_no_gate(gate):
    gate.run("policy", "check", "-", input=STRICT)
    assert not gate.home.exists()
