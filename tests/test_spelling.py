"""Tests that a rule cannot be evaded by giving a value another type or spelling."""

import json
import unicodedata

import pytest
from harness import ALLOW, ALLOW_ONCE, ROOT, eventually, page_at, protect

CARD = "4000000000000002"


def rule(action, decision, when=None):
    condition = f"when = '{when}'\n" if when else ""
    return f"[[rule]]\naction = '{action}'\ndecision = '{decision}'\n{condition}"


@pytest.mark.parametrize("force", ["true", 1, [True]])
def test_a_value_of_another_type_is_refused_by_name(gate, force):
    gate.policy(ALLOW + rule("pay", "deny", "args.force == true"))
    gate.run(*protect({"force": False}))
    assert "`args.force`" in gate.json(*protect({"force": force}), expect=1)["message"]
    assert len(gate.effects()) == 1


def test_an_allow_rule_that_cannot_be_evaluated_names_the_argument(gate):
    gate.policy(rule("pay", "allow", "args.amount <= 500 && command != null"))
    said = gate.json(*protect({"amount": "40"}), expect=3)["message"]
    assert "compares text with a number at `args.amount`" in said


def test_a_deny_holds_for_the_name_in_any_case(gate):
    gate.policy(ALLOW + rule("db.drop", "deny"))
    assert gate.json(*protect(action="DB.Drop"), expect=1)["code"] == "policy_denied"


@pytest.mark.parametrize("default", ["signoff", "deny"])
def test_an_allow_rule_covers_a_command_only_if_it_reads_it(gate, default):
    gate.policy(f"[default]\ndecision = '{default}'\n" + rule("pay", "allow", "args.amount < 5"))
    said = gate.run(*protect({"amount": 1}), expect={"signoff": 3, "deny": 1}[default])
    assert "command != null" in said.stderr
    assert gate.effects() == []


def test_a_loop_variable_called_command_covers_none(gate):
    gate.policy(rule("pay", "allow", "args.all(command, command > 0)"))
    gate.run(*protect([1]), expect=3)


def test_the_readmes_rule_runs_no_command(gate):
    gate.policy((ROOT / "README.md").read_text().split("```toml\n")[1].split("```")[0])
    (gate.folder / "folder").mkdir()
    args = {"amount": 1, "payment_id": "x"}
    gate.run(*protect(args, action="payments.refund", command=["rm", "-r", "folder"]), expect=3)
    assert (gate.folder / "folder").exists()


NEAR = [
    ("p_1", "P_1"),
    ("P_1", "p_1"),
    ("Pay_1", "pAY_1"),
    ("p_1", "p_1 "),
    ("\tp_1", "p_1\u00a0"),
    ("p_1", "p\u200b_1"),
    ("p_1", "\uff50_1"),
    ("p_1", ["p_1"]),
    ("p_1", "['p_1']"),
    ("'p_1'", "('P_1',)"),
    ("\u00c9" * 3000, "\u00e9" * 3000 + " "),
    ([["p_1"]], '"p_1"'),
    (["a", 1], ["A ", "1.0"]),
    ("caf\u00e9", unicodedata.normalize("NFD", "caf\u00e9")),
    (12.5, "12.50"),
    ("012", 12),
    (1000, "+1E3"),
    ("6f1c2b0e-8a5d-4c3b-9e7f-0a1b2c3d4e5f", "6F1C2B0E8A5D4C3B9E7F0A1B2C3D4E5F"),
]


@pytest.mark.parametrize(("spent", "near"), NEAR, ids=lambda value: ascii(value)[:30])
def test_a_near_once_value_needs_a_person(gate, spent, near):
    gate.policy(ALLOW_ONCE)
    gate.run(*protect({"id": spent}))
    held = gate.json(*protect({"id": near}), expect=3)
    assert "differs only in spelling" in held["message"]
    assert len(gate.effects()) == 1


def test_other_once_values_run(gate):
    gate.policy(ALLOW_ONCE)
    values = ["p_1", "p_2", "p-1", "p1", 12.5, 125, -12.5, ["a", "b"], ["b", "a"], "ab", "e", "."]
    for value in values:
        gate.run(*protect({"id": value}))
    assert len(gate.effects()) == len(values)


def test_a_once_value_holds_for_the_name_in_another_case(gate):
    gate.policy(ALLOW_ONCE)
    gate.run(*protect({"id": 1}))
    gate.run(*protect({"id": 1}, action="Pay"), expect=3)


def test_a_value_near_a_running_or_doubtful_one_needs_a_person(gate):
    gate.policy(ALLOW_ONCE)
    gate.start(*protect({"id": "running"}, command=["sh", "-c", "echo >> effects; sleep 60"]))
    eventually(gate.effects)
    gate.run(*protect({"id": "failed"}, command=["false"]), expect=4)
    gate.run(*protect({"id": "given back"}, command=["./no-such-program"]), expect=2)
    for value, status in [("Running", 3), ("Failed", 3), ("Given Back", 0)]:
        gate.run(*protect({"id": value}), expect=status)


def test_a_person_sees_the_near_value_and_may_sign(gate, dana):
    gate.policy(ALLOW_ONCE)
    gate.run(*protect({"id": "pi_3Ab"}))
    url = gate.json(*protect({"id": "pi_3aB"}), expect=3)["url"]
    assert "nearly the same once-only value" in page_at(url) and "pi_3Ab" in page_at(url)
    dana.approve(url)
    gate.run(*protect({"id": "pi_3aB"}))
    assert gate.json(*protect({"id": "pi_3aB"}), expect=1)["code"] == "once_spent"


@pytest.mark.parametrize(
    "args",
    [
        {"card": json.dumps({"number": CARD})},
        {"card": CARD},
        {"card": int(CARD)},
        {"card": [CARD]},
        {"card": [["number", CARD]]},
        {"card": [{"name": "number", "value": CARD}]},
        {"card": {"Number": CARD}},
        {"card": {"number": "1", "NUMBER ": CARD}},
        {"card": {"numbr": CARD}},
        {"card": {"nubmer": CARD}},
        {"card": {"details": {"number": CARD}}},
        {"Cards": [{"number": CARD}]},
        {"card_number": CARD},
        {"card": {"cardNumber": CARD}},
        {"card": [{"Name": "number", "Value": CARD}]},
        {"card": None, "payment": {"card": {"number": CARD}}},
        {"card": {"number": "1", "numbr": CARD}},
        {"body": str({"card": {"number": CARD}})},
        {"cardNumber": CARD},
        {"payment": {"card": {"number": CARD}}},
        {"body": json.dumps({"card": {"number": CARD}})},
        json.dumps(json.dumps({"card": {"number": CARD}})),
    ],
    ids=json.dumps,
)
def test_a_secret_is_hidden_in_any_shape_and_near_spelling(gate, args):
    gate.policy(ALLOW + "secret = ['card.number']")
    gate.run(*protect(args))
    assert CARD in gate.effects()[0]
    assert CARD not in gate.run("log", "export").stdout
    assert all(CARD.encode() not in file.read_bytes() for file in gate.home.glob("store.db*"))


def test_what_is_not_a_secret_stays_readable(gate):
    condition = "args.tokens < 10 && command != null"
    gate.policy(rule("pay", "allow", condition) + "secret = ['card.number', 'token', 'pat']")
    args = {"tokens": 5, "number": 7, "card": {"brand": "visa"}, "note": "a card", "to": None}
    args |= {"cart": ["tv"], "path": "/prod"}
    gate.run(*protect(args | {"pat": "hunter2"}))
    shown = gate.json("log")["parameters"]
    assert list(shown.pop("pat")) == ["@secret"] and shown == args


def test_a_secret_holds_for_the_name_in_another_case(gate):
    gate.policy(rule("pay", "allow") + "secret = ['card']")
    gate.run(*protect({"card": CARD}, action="PAY"), expect=3)
    assert CARD not in gate.run("log", "export").stdout


def test_outside_signed_bytes_a_number_is_a_number(gate, server):
    gate.policy(ALLOW)
    exact = '{"a":19.99,"b":[1152921504606846977,0.1000000000000000000001]}'
    gate.run(*protect(exact))
    id = gate.json("log")["id"]
    receipt, pins = gate.save("receipt.json", "receipt", id), gate.save("pins.json", "pins")
    assert '{"@number":"19.99"}' in (gate.folder / receipt).read_text()
    for line in (["log"], ["explain", id], ["replay", id], ["verify", receipt, "--pins", pins]):
        assert f'"parameters":{exact}' in gate.run("--json", *line).stdout
    gate.env |= {"EP_BASE_URL": server.url, "EP_API_KEY": server.key("bot")}
    assert f'"parameters":{exact}' in gate.run("--json", *protect(exact)).stderr
