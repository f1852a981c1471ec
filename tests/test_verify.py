"""Tests of `ep verify`: every format, folders, JSON Lines, and the gate's outcomes."""

import base64
import json
import subprocess

import pytest
from harness import ALLOW, BUILT, ROOT, last_receipt, program, protect

SUITE = json.loads((ROOT / "conformance/vectors/reports.v1.json").read_text())
SAMPLES = {v["id"][7:]: v for v in SUITE["vectors"] if v["id"].startswith("format_")}
RECEIPT, JWS = json.dumps(SAMPLES["receipt"]["evidence"]), SAMPLES["jws"]["evidence"]
FORGED = RECEIPT.replace("receipt-1", "receipt-2")
PAYMENT = ["--action", "payment.send", "--params", '{"amount": "40.00", "currency": "USD"}']
NOW = ["--at", SUITE["common"]["now"]]


def write(gate, name, content):
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    (gate.folder / name).parent.mkdir(exist_ok=True)
    (gate.folder / name).write_text(text)
    return name


@pytest.fixture
def verify(gate):
    return ["verify", "--pins", write(gate, "pins.json", SUITE["common"]["pins"])]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_found_and_judged(gate, verify, name):
    sample = SAMPLES[name]
    verify += [write(gate, "evidence", sample["evidence"]), *NOW]
    verify += ["--expect", write(gate, "expect.json", sample["expectations"])]
    report = gate.json(*verify)
    assert (report["format"], report["valid"]) == (name, True)
    assert all(check["passed"] for check in report["checks"])
    gate.run(*verify, *PAYMENT, expect=0 if sample["expect"]["authorizes"] else 1)


def test_the_account_says_who_signed_what(gate, verify):
    file = write(gate, "chain.json", SAMPLES["provenance_chain"]["evidence"])
    assert gate.run(*verify, file, *NOW, *PAYMENT).stdout.splitlines() == [
        "chain.json: an authentic provenance chain",
        "  Action      payment.send",
        '  Argument    amount = "40.00"',
        '  Argument    currency = "USD"',
        "  Asked by    agent",
        "  Signed by   first, with a passkey",
        "  Dated       2026-03-02T09:10:00.000Z",
        "  Valid until 2026-03-02T10:00:00.000Z",
        "  Id          receipt-1",
        "  Detail      constraints = {}",
        "  Detail      delegatee = agent",
        "  Detail      max_value_usd = 100",
        "  Detail      root_approved_by = first",
        "  Note        The cap and the constraints were not compared with the action.",
        "It authorizes payment.send with these arguments.",
    ]


def test_leave_runs_out_unless_it_is_an_audit(gate, verify):
    verify += [write(gate, "receipt.json", RECEIPT)]
    gate.run(*verify)
    assert "ran out at 2026-03-02T10:00" in gate.run(*verify, *PAYMENT, expect=1).stdout
    gate.run(*verify, *PAYMENT, "--any-time")
    gate.run(*verify, *PAYMENT, *NOW, "--max-age", "10m", "--agent", "agent")
    gate.run(*verify, *PAYMENT, *NOW, "--max-age", "9m", expect=1)
    revocation = write(gate, "revoked.json", SAMPLES["revocation"]["evidence"])
    assert "revoked at" in gate.run(*verify, "--revocation", revocation, expect=1).stdout


def test_x11_no_member_can_forge_a_line_or_hide(gate):
    hostile = "a\u202e\U000e0041\u2028\u00ad\n\x1b[2J"
    attestation = SAMPLES["initiator_attestation"]["evidence"] | {
        "model_id": hostile,
        "statement": hostile,
    }
    verify = ["verify", write(gate, "said.json", attestation), "--format", "initiator_attestation"]
    for shown in (gate.run(*verify).stdout, gate.run(*verify, "--json").stdout):
        assert shown.isascii() and "\x1b" not in shown and "202e" in shown.lower()


def test_json_lines_name_each_failing_line_in_order(gate, verify):
    lines = [RECEIPT, JWS, "", json.dumps(SAMPLES["trust_receipt"]["evidence"])] * 100
    bad = {1: "{damaged", 64: FORGED, 65: JWS[:-4] + "AAAA", 200: "[]", 399: FORGED}
    for number, line in bad.items():
        lines[number - 1] = line
    *failures, summary = gate.lines(*verify, write(gate, "all", "\n".join(lines)), expect=1)
    assert [(row["line"], row["valid"]) for row in failures] == [(n, False) for n in bad]
    assert summary == {"file": "all", "lines": 301, "passed": 296, "failed": 5}
    text = gate.run(*verify, "-", input="\r\n".join(lines), expect=1).stdout
    assert "-, line 1: NOT readable: column 2" in text
    assert "-, line 64: NOT an authentic receipt\n  Failed      signature" in text


def test_json_lines_take_the_second_question_and_each(gate, verify):
    verify += [
        write(gate, "two.jsonl", f"{RECEIPT}\n{json.dumps(SAMPLES['refusal']['evidence'])}\n")
    ]
    assert gate.run(*verify).stdout == "two.jsonl: 2 lines, 2 passed, 0 failed\n"
    assert [row.get("format") for row in gate.lines(*verify, "--each")] == [
        "receipt",
        "refusal",
        None,
    ]
    refusal, _ = gate.lines(*verify, *PAYMENT, *NOW, expect=1)
    assert (refusal["line"], refusal["valid"], refusal["authorizes"]) == (2, True, False)


def test_an_overlong_line_fails_alone(gate, verify):
    lines = [RECEIPT, RECEIPT, RECEIPT + " " * (32 << 20) + FORGED, RECEIPT]
    failure, summary = gate.lines(*verify, write(gate, "long", "\n".join(lines)), expect=1)
    assert (failure["line"], summary["passed"]) == (3, 3) and "limit" in failure["error"]


def test_a_terminal_shows_a_bar_and_a_pipe_does_not(gate, verify):
    verify += [write(gate, "many.jsonl", f"{RECEIPT}\n" * 2000)]
    gate.env["TERM"] = "xterm"
    shown = gate.terminal(*verify).read()
    assert "s left" in shown and "2000 passed, 0 failed" in shown
    assert shown.endswith("\x1b[2K"), "the bar is wiped"
    assert gate.run(*verify).stderr == ""


def test_a_folder_is_walked(gate):
    for name, content in {
        "a.json": RECEIPT,
        "in/b.JWS": JWS,
        "notes.txt": "",
        ".hidden.json": "",
    }.items():
        write(gate, name, content)
    verify = ["verify", ".", "--pins", write(gate, "pins.json", SUITE["common"]["pins"])]
    rows = [(row["file"], row.get("valid")) for row in gate.lines(*verify)]
    assert rows == [("./a.json", True), ("./in/b.JWS", True), ("./notes.txt", None)]
    write(gate, "in/c.json", FORGED)
    assert gate.run(*verify, expect=1).stdout.endswith("3 files, 2 passed, 1 failed\n")


def test_nothing_is_not_valid(gate, verify):
    (gate.folder / "none").mkdir()
    assert "no file in it" in gate.run(*verify, "none", expect=2).stderr
    assert "empty" in gate.run(*verify, write(gate, "blank.jsonl", "\n\n"), expect=2).stderr
    assert "empty" in gate.run(*verify, "-", expect=2).stderr
    unknown = write(
        gate,
        "expect.json",
        {"trust_receipt": {"witness_quorum": {"k": 1, "cosignatures": [], "n": 2}}},
    )
    done = gate.run(*verify, "-", "--expect", unknown, input=RECEIPT, expect=2)
    assert '"trust_receipt.witness_quorum.n" is not a known setting' in done.stderr


def test_a_time_stamp_from_openssl(gate):
    def openssl(words):
        command = [program("openssl"), *words.split()]
        return subprocess.run(command, cwd=gate.folder, capture_output=True, check=True).stdout

    settings = (
        "signer_digest=sha384\ndigests=sha256\ndefault_policy=1.2.3\nclock_precision_digits=6"
    )
    write(gate, "tsa.cnf", f"[tsa]\ndefault_tsa=tsa\nserial=serial\n{settings}")
    usage = "-addext extendedKeyUsage=critical,timeStamping"
    openssl(f"req -x509 -newkey rsa:2048 -nodes -subj /CN=tsa -keyout key -out cert {usage}")
    digest = "ab" * 32
    openssl(f"ts -query -sha256 -digest {digest} -cert -out query")
    reply = "ts -reply -config tsa.cnf -queryfile query -signer cert -inkey key"
    openssl(f"{reply} -out reply.tsr")
    openssl(f"{reply} -token_out -out token.tst")
    write(gate, "token.txt", base64.encodebytes((gate.folder / "token.tst").read_bytes()).decode())
    pins = write(
        gate, "pins.json", {"rfc3161_keys": [openssl("x509 -in cert -pubkey -noout").decode()]}
    )
    verify = ["verify", "reply.tsr", "token.tst", "token.txt", "--pins", pins, "--digest"]
    assert gate.run(*verify, digest).stdout.count("an authentic RFC 3161 time-stamp") == 3
    assert gate.run(*verify, "cd" * 32, expect=1).stdout.count("digest_mismatch") == 3


@pytest.mark.parametrize(
    ("script", "exit_status", "kind", "code"),
    [
        ("true", 0, "execution_attestation", None),
        ("false", 4, "outcome_notice", "failed"),
        ("kill -9 $$", 4, "outcome_notice", "unknown"),
    ],
)
def test_the_gates_outcomes_are_attested(gate, script, exit_status, kind, code):
    gate.policy(ALLOW)
    gate.run(*protect({"n": 0}))
    other = write(gate, "other.json", last_receipt(gate))
    gate.run(*protect({"n": 1}, command=["sh", "-c", script]), expect=exit_status)
    receipt, request = write(gate, "receipt.json", last_receipt(gate)), gate.lines("log")[-1]["id"]
    outcome = gate.save("outcome.json", "receipt", request, "--outcome")
    assert gate.run("receipt", request, "--outcome").stdout == (gate.folder / outcome).read_text()

    verify = ["verify", outcome, "--pins", gate.save("pins.json", "pins")]
    report = gate.json(*verify, "--about", receipt)
    assert (report["format"], report["statement"]["id"]) == (kind, request)
    assert (report["statement"]["facts"].get("code"), report["statement"]["grants"]) == (
        code,
        False,
    )
    gate.run(*verify, "--about", other, expect=1)


def test_a_request_that_never_ran_has_no_outcome(gate):
    request = gate.json(*protect(), expect=3)["id"]
    assert gate.json("receipt", request, "--outcome", expect=1)["code"] == "wrong_status"


def test_the_core_alone_is_lean_and_verifies(gate):
    tree = [
        "cargo",
        "tree",
        "--locked",
        "--package",
        "ep-core",
        "--edges",
        "normal",
        "--prefix",
        "none",
    ]
    crates = {
        line.split()[0] for line in subprocess.check_output(tree, cwd=ROOT, text=True).splitlines()
    }
    assert "ed25519-dalek" in crates
    assert not crates & {"rusqlite", "tokio", "cel", "toml", "rsa", "getrandom"}

    gate.policy(ALLOW)
    subprocess.run([BUILT / "examples/refund", "p_1", "40"], env=gate.env, check=True)
    files = [write(gate, "receipt.json", last_receipt(gate)), gate.save("pins.json", "pins")]

    def authorizes(amount):
        arguments = json.dumps({"payment_id": "p_1", "amount": amount})
        command = [BUILT / "examples/verify", *files, "payments.refund", arguments]
        return subprocess.run(command, cwd=gate.folder).returncode == 0

    assert (authorizes(40), authorizes(400)) == (True, False)
