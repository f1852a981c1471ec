"""Tests of `ep text mcp`.

A `wN` prefix is the number of a weakness in enprot that the test shows ep avoids. Other numbers are
covered in `tests/text`.
"""

import json
import re

import pytest
from harness import EP, upstream_accepts
from official import connected
from packages import examples
from wire import Client, text_of

PASSWORD = "a made-up password"
CLEAR = "// <( BEGIN PAYROLL )>\nsalary = 4242\n// <( END PAYROLL )>\n"
BLOCKS = {"path": "secrets.ept", "words": ["PAYROLL"]}
GIVEN, NAMED = {"passwords": {"PAYROLL": PASSWORD}}, {"password_refs": {"PAYROLL": "PAYROLL"}}


class Project:
    """A project folder next to the gate's home, with the manual's policy applied."""

    def __init__(self, gate):
        self.gate, self.outside = gate, gate.folder
        gate.folder = self.root = gate.folder / "project"
        gate.env |= {"PAYROLL_PASSWORD": PASSWORD, "XDG_CONFIG_HOME": str(self.outside)}
        (self.outside / "payroll.password").write_text(PASSWORD + "\n")
        self.policy = examples("docs/text-mcp.md", "toml")[0].replace("/path/to", str(self.outside))
        self.file = self.write("secrets.ept", CLEAR)
        self.write(".enprot/mcp-policy.toml", self.policy)

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, policy=None):
        self.write(".enprot/mcp-policy.toml", self.policy if policy is None else policy)
        self.client = Client(self.gate, "text", "mcp", "--wait", "0").greet()
        return self

    def call(self, tool, fails=False, **arguments):
        result = self.client.call(f"enprot_{tool}", arguments)
        assert result.get("isError", False) == bool(fails), result
        assert fails in (False, True) or fails in text_of(result), result
        return result["structuredContent"]


@pytest.fixture
def project(gate):
    return Project(gate)


@pytest.mark.parametrize("kind", ["typescript", "auto"])
def test_an_official_client_runs_the_workflow_and_a_signed_decrypt(gate, project, peers, kind):
    gate.serve()
    dana = gate.enrol("dana")
    with connected(kind, gate, peers, [EP, "text", "mcp"], dana.approve) as client:

        def call(tool, arguments):
            result = client.call(f"enprot_{tool}", arguments)
            assert not result.get("isError"), result
            return text_of(result), result["structuredContent"]

        path = {"path": "secrets.ept"}
        assert len(client.tools()) == 8
        text, found = call("inspect", path)
        assert (
            json.loads(text)["blocks"] == found["blocks"] == [{"kind": "begin", "word": "PAYROLL"}]
        )
        assert call("cap_check", {"word": "PAYROLL", "op": "encrypt"})[1]["allowed"]
        assert call("encrypt", BLOCKS | GIVEN | {"cipher": "aes-256-siv"})[0] == "ok"
        head, _ = call("snapshot", path)
        assert call("pin", path | {"expected": head})[0] == "OK"
        assert "4242" not in project.file.read_text() and gate.lines("log") == []

        receipt = gate.json("receipt", call("decrypt", BLOCKS | NAMED)[1]["receipt_id"])
    assert project.file.read_text() == CLEAR and upstream_accepts(gate, receipt)


def test_w4_w7_a_named_password_opens_one_version_of_one_file_once(gate, project):
    gate.serve()
    dana = gate.enrol("dana")
    project.start().call("encrypt", **BLOCKS, **NAMED)
    sealed = project.file.read_text()

    def held():
        return project.call("decrypt", "PENDING", **BLOCKS, **NAMED)

    first = held()
    signed = gate.json("explain", first["receipt_id"])
    assert "text.decrypt" in json.dumps(signed) and "secrets.ept" in json.dumps(signed)
    dana.approve(first["url"])
    project.file.write_text(sealed + "another version\n")
    assert held()["receipt_id"] != first["receipt_id"]

    project.file.write_text(sealed)
    assert project.call("decrypt", **BLOCKS, **NAMED)["receipt_id"] == first["receipt_id"]
    assert project.call("decrypt", **BLOCKS, **NAMED)["changed"] == 0
    project.file.write_text(sealed)
    assert held()["receipt_id"] != first["receipt_id"] and project.file.read_text() == sealed

    project.file.write_text(sealed.replace("PAYROLL", "NOTES"))
    relabelled = {"words": ["NOTES"], "password_refs": {"NOTES": "PAYROLL"}}
    project.call("decrypt", "no such password", **BLOCKS | relabelled)
    kept = gate.run("log", "export").stdout + "".join(project.client.heard + project.client.log)
    assert PASSWORD not in kept and "salary" not in kept


def test_a_signature_opens_only_the_blocks_that_were_in_sight(gate, project):
    gate.serve()
    dana = gate.enrol("dana")
    project.file.write_text(CLEAR.replace("salary = 4242\n", CLEAR))
    project.start().call("encrypt", **BLOCKS, **NAMED)
    project.call("decrypt", "no block", **BLOCKS | NAMED | {"words": ["PAYROLL", "TYPO"]})
    dana.approve(project.call("decrypt", "PENDING", **BLOCKS, **NAMED)["url"])
    project.write(".enprot.toml", "lang = 'python'")
    done = project.call("decrypt", **BLOCKS, **NAMED)
    assert (done["changed"], done["still_encrypted"]) == (1, 1)
    assert "4242" not in project.file.read_text()


def test_a_model_cannot_give_itself_a_way_in_or_a_signer(gate, project):
    gate.run("text", "keygen", "own", "--alg", "mlkem")
    project.start().call("encrypt", "PENDING", **BLOCKS, **NAMED, recovery_keys=["own.pub.pem"])
    project.call("encrypt", "operator holds", **BLOCKS, passwords={"PAYROLL": "PAYROLL"})
    gate.run("text", "keygen", "../release")
    project.write(".enprot.toml", "chain = { auto_anchor = true, signer = '../release.priv.pem' }")
    assert "signer outside" in gate.run("text", "mcp", expect=2).stderr


def test_a_model_cannot_test_guesses_by_encrypting_them(project):
    project.file.write_text(CLEAR * 2)
    project.start("allow_write = ['*']\npasswords.PAYROLL.env = 'PAYROLL_PASSWORD'")
    project.call("encrypt", "aes-256-gcm", **BLOCKS, **NAMED, cipher="aes-256-siv")
    for guess in ("wrong", PASSWORD):
        project.call("encrypt", "password_refs", **BLOCKS, passwords={"PAYROLL": guess})
    assert project.call("encrypt", **BLOCKS, **NAMED)["derivations"] == 1
    assert len({line for line in project.file.read_text().splitlines() if "DATA" in line}) == 2
    project.call("decrypt", "password_refs", **BLOCKS)


def test_the_operator_can_gate_any_tool_and_no_password_reaches_the_ledger(gate, project):
    project.start('gated = ["enprot_encrypt", "enprot_inspect"]\n' + project.policy)
    project.call("inspect", "PENDING", path="secrets.ept")
    gate.policy("[[rule]]\naction = 'text.encrypt'\ndecision = 'allow'")
    project.call("encrypt", "no block", **BLOCKS | GIVEN | {"words": ["PAYROL"]})
    project.call("encrypt", **BLOCKS, **GIVEN)
    assert [each["status"] for each in gate.lines("log")][1:] == ["not_executed", "succeeded"]
    assert PASSWORD not in gate.run("log", "export").stdout
    gate.policy("[default]\ndecision = 'deny'")
    project.call("decrypt", "policy_denied", **BLOCKS, **NAMED)


def test_with_no_policy_it_only_reads_the_project(gate, project):
    (project.root / ".enprot/mcp-policy.toml").unlink()
    project.client = Client(gate, "text", "mcp").greet()
    project.call("inspect", path="secrets.ept")
    project.call("encrypt", "policy denied write of secrets.ept", **BLOCKS, **GIVEN)
    project.call("snapshot", "policy denied write of secrets.ept.snapshot", path="secrets.ept")
    assert project.client.ask("tools/call", name="enprot_pin")["error"]["code"] == -32602
    assert not gate.home.exists()


def test_w9_no_spelling_and_no_link_gets_past_the_path_policy(project):
    (project.outside / "out.ept").write_text(CLEAR)
    for name in ("private/a.ept", ".enprot/a.ept", "--help"):
        project.write(name, CLEAR)
    for name, target in [("in", "private/a.ept"), ("out", "../out.ept"), ("up", "..")]:
        (project.root / name).symlink_to(target)
    project.start('allow_read = ["*"]\nallow_write = ["*"]\ndeny = ["private/**"]')
    outside = str(project.outside / "out.ept")
    for path in ["./private/a.ept", "x/../private/a.ept", "in", "out", "up/out.ept", outside]:
        project.call("inspect", "policy denied read", path=path)
        project.call("encrypt", "policy denied write", **BLOCKS | GIVEN | {"path": path})
    project.call("encrypt", "settings", **BLOCKS | GIVEN | {"path": ".enprot/a.ept"})
    project.call("pin", "MISMATCH", path="--help", expected="x")
    (project.root / "secrets.ept.snapshot").symlink_to("--help")
    project.call("snapshot", "symlink", path="secrets.ept")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("denny = ['.env']", "unknown field"),
        ("deny = ['a**']", "pattern"),
        ("deny = ['./private/**']", "pattern"),
        ("gated = ['encrypt']", "no tool"),
        ("passwords.A.env = 'NOT_SET'", "not set"),
        ("passwords.A.file = 'secrets.ept'", "in the project"),
        (f"passwords.A = '{PASSWORD}'", "never the password itself"),
    ],
)
def test_w10_a_bad_policy_stops_it_from_starting(gate, project, policy, cause):
    project.write(".enprot/mcp-policy.toml", policy)
    said = gate.run("text", "mcp", expect=2).stderr
    assert cause in said and PASSWORD not in said


def test_w10_blobs_stay_in_a_folder_of_the_project_that_is_not_denied(project):
    for casdir in ("../blobs", "private/blobs", ".enprot"):
        settings = project.write(".enprot.toml", f"casdir = '{casdir}'")
        project.start().call("encrypt", "policy denied write", **BLOCKS, **GIVEN)
    settings.unlink()
    project.start().call("encrypt", **BLOCKS, **GIVEN, store=True)
    (blob,) = (project.root / "cas").iterdir()
    assert blob.name in project.file.read_text() and project.call("verify", **BLOCKS)["ok"]


def test_w11_the_capability_policy_is_enforced(gate, project):
    gate.run("text", "keygen", "k", "--alg", "composite-ed25519-mldsa")
    gate.run("text", "anchor", "secrets.ept", "--key", "k.priv.pem")
    chain = {"path": "secrets.ept", "trust_roots": ["k.pub.pem"]}
    assert project.start().call("verify_chain", **chain)["ok"]
    assert not project.call("cap_check", word="OTHER", op="decrypt")["held"]

    rule = (
        "[[rule]]\ncondition = { kind = 'always' }\naction = { kind = 'deny', reason = 'frozen' }"
    )
    project.write(".enprot/policy.toml", f"chain.trust_roots = ['ed25519:00']\n{rule}")
    project.call("encrypt", "frozen", **BLOCKS, **GIVEN)
    project.call("decrypt", "frozen", **BLOCKS, **NAMED)
    project.call("verify_chain", "policy's trust_roots", **chain)
    found = project.call("cap_check", word="PAYROLL", op="decrypt")
    assert (found["held"], found["allowed"], found["password_refs"]) == (True, False, ["PAYROLL"])


def test_w12_w13_every_check_gives_its_report_and_a_snapshot_its_file(project):
    project.write("c.ept", "// <( CONFLICT X )>\n// <( END X )>\n")
    project.write("bad.ept", "// <( salary 4242 )>\n")
    assert project.start().call("inspect", path="c.ept")["conflict_count"] == 1
    assert project.call("verify", path="c.ept", unknown=1)["issues"] == []
    (issue,) = project.call("verify", True, path="bad.ept")["issues"]
    assert "line 1" in issue["message"] and "salary" not in issue["message"]
    assert project.call("verify_chain", True, path="c.ept")["files"][0]["anchors_total"] == 0
    head = project.call("snapshot", path="secrets.ept")["head"]
    assert (project.root / "secrets.ept.snapshot").read_text() == head + "\n"


def test_the_manuals_configurations_start_it(gate, project):
    blocks = examples("docs/text-mcp.md", "json") + examples("docs/text-mcp.md", "yaml")
    assert len(blocks) == 3
    for text in blocks:
        text = re.sub(r"\$\{workspaceFolder\}|/path/to/project", str(project.root), text)
        args = json.loads(re.search(r'args"?: (\[.*?\])', text)[1])
        gate.folder = project.outside if "--root" in args else project.root
        client = Client(gate, *args).greet()
        assert len(client.ask("tools/list")["result"]["tools"]) == 8
        assert not client.call("enprot_inspect", {"path": "secrets.ept"})["isError"]


def test_the_tools_keep_a_recovery_key_with_nobody_asked_again(gate, project):
    gate.serve()
    dana = gate.enrol("dana")
    for name in ("r", "own"):
        gate.run("text", "keygen", name, "--alg", "mlkem")
    project.start().call("encrypt", **BLOCKS, **GIVEN, recovery_keys=["r.pub.pem"])
    dana.approve(project.call("decrypt", "PENDING", **BLOCKS, **NAMED)["url"])
    project.call("decrypt", **BLOCKS, **NAMED)
    project.call("encrypt", "no longer", **BLOCKS, **GIVEN, recovery_keys=["own.pub.pem"])
    assert project.call("encrypt", **BLOCKS, **NAMED)["keys_kept"] == ["PAYROLL"]
    gate.run("text", "decrypt", "secrets.ept", "PAYROLL", "--key", "r.priv.pem")
    assert project.file.read_text() == CLEAR


def test_the_tools_leave_no_marked_text_in_clear_and_show_no_equal_secrets(project):
    project.start()
    for missed in (CLEAR.replace("PAYROLL", "payroll"), CLEAR.replace("//", "run(); //")):
        project.file.write_text(CLEAR + missed)
        project.call("encrypt", "line 4: text would stay in clear", **BLOCKS, **GIVEN)
    for password in (GIVEN, NAMED):
        project.file.write_text(CLEAR * 2)
        project.call("encrypt", **BLOCKS, **password)
        assert len(set(re.findall(r"cipher:aes-256-gcm-siv\$\S+", project.file.read_text()))) == 2
