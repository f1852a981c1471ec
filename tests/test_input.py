"""Tests of input files in the encodings that editors save, and of common input mistakes."""

import json
import re

import pytest
from harness import ALLOW, BARE_ALLOW, PAY, ROOT, protect

POLICY = ROOT / "examples" / "policy.toml"
TOML_BLOCK = re.compile(r"```toml\n(.*?)```", re.DOTALL)
FOR_COMMANDS = BARE_ALLOW + "when = 'command != null'\n"
CASES = ROOT / "examples" / "policy-cases.jsonl"


def as_windows_saves_it(path, encoding):
    text = "\ufeff\n" + path.read_text() + "\n\n"
    path.write_bytes(text.replace("\n", "\r\n  ").encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_every_file_reads_the_same_however_it_was_saved(gate, encoding):
    files = {
        "policy.toml": POLICY.read_text() + FOR_COMMANDS,
        "cases.jsonl": CASES.read_text(),
        "params.json": '{"payment_id": "é😀", "amount": 40}',
    }
    for name, text in files.items():
        (gate.folder / name).write_text(text)
        as_windows_saves_it(gate.folder / name, encoding)
    gate.run("policy", "test", "--policy", "policy.toml", "--cases", "cases.jsonl")
    gate.run("policy", "apply", "policy.toml")
    gate.run(*protect("@params.json", action="payments.refund"))

    documents = {"receipt.json": ["receipt", gate.json("log")["id"]], "pins.json": ["pins"]}
    for name, command in (documents | {"head.json": ["log", "checkpoint"]}).items():
        (gate.folder / name).write_text(
            json.dumps(gate.json(*command), indent=2, ensure_ascii=False)
        )
        as_windows_saves_it(gate.folder / name, encoding)
    as_windows_saves_it(gate.folder / gate.save("log.jsonl", "log", "export"), encoding)
    question = ["--action", "payments.refund", "--params", files["params.json"]]
    gate.run("verify", "receipt.json", "--pins", "pins.json", *question, "--", *PAY)
    gate.run("log", "verify", "log.jsonl", "--pins", "pins.json", "--checkpoint", "head.json")


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ("{amount: 40}", "--params: line 1, column 2: expected a name in double quotes"),
        ('{"amount": 40, "amount": 400}', 'two members named "amount"'),
        ('{"amount": NaN}', "column 12: expected a JSON value"),
        ("[" * 49 + "]" * 49, "nested 49 deep; the limit is 48"),
        (json.dumps("x" * 100_000), "at most 100000 bytes"),
        ("@missing.json", "missing.json: No such file"),
    ],
    ids=range(6),
)
def test_malformed_arguments_are_named_and_nothing_runs(gate, params, words):
    gate.policy(ALLOW)
    assert words in gate.run(*protect(params), expect=2).stderr
    assert (gate.lines("log"), gate.effects()) == ([], [])


@pytest.mark.parametrize(
    ("content", "exit_status", "words"),
    [
        (b"", 2, "bad.json: it is empty"),
        (b'{"payload":\n{"a": 1,}}', 2, "bad.json: line 2, column 9"),
        (b"\xff\x00\x80", 2, "save it as UTF-8"),
        (b"[1, 2]", 2, "not a receipt"),
        (b'{"@version": "EP-RECEIPT-v1", "payload": {"a": 0.5}}', 1, '"payload": "a": a signed'),
        (b'{"@version": "EP-RECEIPT-v1", "payload": []}', 1, "`payload` is not a non-empty object"),
        (
            b'{"action": {"a": 1}, "action_hash": "x", "contexts": [null], "signoffs": [7]}',
            1,
            "signoffs[0]",
        ),
    ],
    ids=range(7),
)
def test_a_malformed_receipt_is_named_with_its_place(gate, content, exit_status, words):
    (gate.folder / "bad.json").write_bytes(content)
    done = gate.run("verify", "bad.json", "--pins", gate.save("p.json", "pins"), expect=exit_status)
    assert words in done.stdout + done.stderr


def test_a_usage_error_is_json_too(gate):
    assert "32 hexadecimal digits" in gate.json("receipt", "nope", expect=2)["message"]


def test_a_bad_policy_is_never_applied(gate):
    gate.policy(ALLOW)
    (gate.folder / "new.toml").write_text(BARE_ALLOW + "when = 'args.amount <'\n")
    for command in ("check", "apply"):
        assert "new.toml: line 4" in gate.run("policy", command, "new.toml", expect=2).stderr
    assert gate.json("policy", "check")["rules"] == 1
    gate.run(*protect())


def test_policy_test_explains_and_makes_no_request(gate):
    gate.policy(POLICY.read_text())
    said = gate.run("policy", "test", "payments.refund", "--params", '{"amount": "9"}', expect=3)
    assert 'rule "small refunds" does not match, because its condition' in said.stdout
    assert "2 of alice@example.com, bob@example.com, by passkey" in said.stdout
    gate.run("policy", "test", "db.drop", expect=1)

    wrong = CASES.read_text().replace('"deny"', '"allow"')
    said = gate.run("policy", "test", "--cases", "-", input=wrong, expect=1)
    assert "line 5: db.drop gets deny: FAILED, expected allow" in said.stdout
    assert gate.lines("log") == []


def test_an_agents_text_cannot_drive_the_terminal(gate):
    hostile = "\x1b[2J\x9b\r\n  Signed      dana\u202e\u200b"
    request = gate.json(*protect({hostile: hostile}, command=["echo", hostile]), expect=3)
    assert request["parameters"] == {hostile: hostile}
    for command in (["pending"], ["explain", request["id"]], ["log", "--json"], ["log", "export"]):
        said = gate.run(*command).stdout
        assert "202e" in said.lower()
        assert all(line.isprintable() for line in said.split("\n"))
        assert "\n  Signed" not in said


def test_every_policy_in_the_manual_is_sound(gate):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    policies = [text for page in pages for text in re.findall(TOML_BLOCK, page.read_text())]
    rules = [
        gate.run("policy", "check", "-", input=text)
        for text in policies
        if "decision =" in text and "[[rule]]" in text
    ]
    assert len(rules) >= 3
