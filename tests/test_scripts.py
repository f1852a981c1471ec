"""Tests that `ep protect` binds the content of a command's scripts, and of files given to it."""

import hashlib
import os
import shutil

import pytest
from harness import ALLOW, page_at, protect, write

HARMLESS, HARMFUL = "echo harmless >> effects\n", "echo harmful >> effects\n"
DEPLOY = protect(command=["sh", "d.sh"])


def bound(gate, command, *options):
    """Maps the path of each file that is bound for `command` to its text."""
    files = gate.json(*protect({}, *options, command=command), expect=3)["command"].get("files", [])
    return {file["path"]: file.get("text") for file in files if not file["path"].startswith("/")}


def test_an_approval_is_not_spent_on_an_edited_script(gate, dana):
    write(gate, {"d.sh": HARMLESS + "# <b>\u202e"})
    url = gate.json(*DEPLOY, expect=3)["url"]
    assert (
        "echo harmless" in page_at(url) and "&lt;b&gt;" in page_at(url) and "U+202E" in page_at(url)
    )
    assert "| echo harmless" in gate.run("pending").stdout
    dana.approve(url)
    write(gate, {"d.sh": HARMFUL})
    assert gate.json(*DEPLOY, expect=3)["url"] != url
    write(gate, {"d.sh": HARMLESS + "# <b>\u202e"})
    gate.run(*DEPLOY)
    assert gate.effects() == ["harmless"]


@pytest.mark.parametrize("before", [{"d.sh": HARMLESS}, {}], ids=["edited", "created"])
def test_a_script_that_changes_during_the_wait_does_not_run(gate, dana, before):
    write(gate, before)
    process, request = gate.wait_for_person(command=["sh", "d.sh"])
    write(gate, {"d.sh": HARMFUL})
    dana.approve(request["url"])
    assert "changed since" in process.stdout.read()
    assert (process.wait(), gate.effects(), gate.status(request)) == (1, [], "not_executed")


def test_a_doubt_holds_across_an_edit(gate, dana):
    gate.policy(ALLOW)
    write(gate, {"d.sh": HARMLESS + "exit 1"})
    gate.run(*DEPLOY, expect=4)
    write(gate, {"d.sh": HARMLESS, "other": ""})
    gate.run(*protect({}, "--bind", "other", command=["sh", "d.sh"]), expect=3)
    held = gate.json(*DEPLOY, expect=3)
    assert held["doubts"][0]["same_action"]
    assert "before its files were changed" in page_at(held["url"])
    dana.approve(held["url"])
    gate.run(*DEPLOY)
    gate.run(*DEPLOY)


def test_a_call_id_runs_once_across_an_edit(gate):
    gate.policy(ALLOW)
    call = protect({}, "--call-id", "c1", command=["sh", "d.sh"])
    write(gate, {"d.sh": HARMLESS})
    gate.run(*call)
    write(gate, {"d.sh": HARMFUL})
    assert gate.json(*call, expect=1)["code"] == "already_done"


def test_a_rejected_script_can_be_mended_and_asked_for_again(gate):
    write(gate, {"d.sh": HARMFUL})
    gate.run("reject", gate.json(*DEPLOY, expect=3)["id"])
    gate.run(*DEPLOY, expect=1)
    write(gate, {"d.sh": HARMLESS})
    gate.run(*DEPLOY, expect=3)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        (["./d.sh", "data"], ["./d.sh"]),
        (["bash", "-eu", "-o", "pipefail", "d.sh", "data"], ["d.sh"]),
        (["/bin/sh", "--", "plain"], ["plain"]),
        (["python3.11", "-u", "-W", "ignore", "a.py", "data"], ["a.py"]),
        (["python", "-m", "pkg.job", "data"], ["pkg/job.py"]),
        (["node", "-r", "./pre.js", "app", "data"], ["./pre.js", "app.js"]),
        (["env", "A=1", "timeout", "5", "sh", "d.sh"], ["d.sh"]),
        (["sudo", "-u", "deploy", "./d.sh"], ["./d.sh"]),
        (["uv", "run", "a.py", "data"], ["a.py"]),
        (["sh", "-ec", "A=1 ./d.sh > data && cd pkg; python job.py"], ["./d.sh", "pkg/job.py"]),
        (
            ["bash", "-o", "errexit", "-c", 'sh < plain; until "$PWD/d.sh"; do :; done'],
            ["plain", "./d.sh"],
        ),
        (["sh", "-c", "sh 'd (1).sh' 2> data"], ["d (1).sh"]),
        (["make", "-C", "pkg"], ["pkg/Makefile"]),
        (["python3", "-m", "cProfile", "-o", "out", "a.py"], ["a.py"]),
        (["sudo", "-u", "true", "psql", "-f", "plain"], ["plain"]),
        (["doppler", "run", "--", "./d.sh"], ["./d.sh"]),
        (["some-runner", "prod", "python3", "a.py"], ["a.py"]),
        (["su", "-c", "sh d.sh"], ["d.sh"]),
        (["uv", "run", "--directory", "pkg", "job.py"], ["pkg/job.py"]),
        (["perl", "-pi", "-e", "s/a/b/", "data"], []),
        (["python3", "-c", "1", "data"], []),
        (["sh", "-c", "sed s/a/b/ < data; psql < /dev/null"], []),
        (["psql", "data", "-f", "plain"], ["plain"]),
        (["make", "deploy"], ["Makefile"]),
        (["sh", "-c", "cat data >> plain"], []),
        (["rm", "d.sh", "data"], []),
    ],
    ids=" ".join,
)
def test_scripts_are_found_and_data_is_left_alone(gate, command, paths):
    names = ["d.sh", "plain", "a.py", "pkg/job.py", "pre.js", "app.js", "Makefile", "data"]
    names += ["d (1).sh", "pkg/Makefile"]
    write(gate, {name: f"# {name}\n" for name in names})
    (gate.folder / "d.sh").chmod(0o755)
    assert bound(gate, command) == {path: f"# {path.removeprefix('./')}\n" for path in paths}


def test_a_script_on_the_path_is_bound(gate):
    write(gate, {"bin/deploy": "#!/bin/sh\n" + HARMLESS})
    (script := gate.folder / "bin/deploy").chmod(0o755)
    gate.env["PATH"] = f"{script.parent}:{gate.env['PATH']}"
    (file,) = gate.json(*protect(command=["deploy"]), expect=3)["command"]["files"]
    digest = "sha256:" + hashlib.sha256(script.read_bytes()).hexdigest()
    assert file == {"path": str(script), "digest": digest, "text": script.read_text()}


def test_what_cannot_be_shown_is_bound_by_its_hash(gate):
    write(gate, {"app.js": "1", ".env": "KEY=hunter2", "long": "x" * 200_000, "plan": "drop"})
    shutil.copy(shutil.which("true"), gate.folder / "tool")
    (gate.folder / "wide.ps1").write_text("Write-Host 1", encoding="utf-16")
    assert bound(gate, ["node", "--env-file", ".env", "app.js"]) == {".env": None, "app.js": "1"}
    assert bound(gate, ["pwsh", "wide.ps1"]) == {"wide.ps1": "Write-Host 1"}
    assert bound(gate, ["sh", "-c", ". ./.env && node app.js"]) == {"./.env": None, "app.js": "1"}
    assert bound(gate, ["sh", "-c", "cat app.js | node"]) == {"app.js": None}
    assert bound(gate, ["ansible-playbook", "-i", ".env", "plan"]) == {".env": None, "plan": None}
    options = ["--bind", "long", "--bind", "plan"]
    assert bound(gate, ["./tool"], *options) == {"./tool": None, "long": None, "plan": "drop"}


def test_a_file_that_cannot_be_bound_is_named(gate):
    os.mkfifo(gate.folder / "pipe")
    assert (
        "pipe: only a regular file" in gate.run(*protect(command=["sh", "pipe"]), expect=2).stderr
    )
    assert "absent: No such file" in gate.run(*protect({}, "--bind", "absent"), expect=2).stderr


def test_a_command_binds_at_most_256_files(gate):
    write(gate, {str(n): "" for n in range(257)})
    options = [f"--bind={n}" for n in range(257)]
    assert len(bound(gate, ["true"], *options[:256])) == 256
    assert "at most 256 files" in gate.run(*protect({}, *options), expect=2).stderr


def test_a_script_may_not_hold_a_secret_argument(gate):
    gate.policy(ALLOW + "secret = ['token']")
    write(gate, {"d.sh": "echo hunter2"})
    said = gate.run(*protect({"token": "hunter2"}, command=["sh", "d.sh"]), expect=2)
    assert "a secret argument is also in" in said.stderr


def test_a_rule_can_pin_a_script(gate):
    digest = "sha256:" + hashlib.sha256(HARMLESS.encode()).hexdigest()
    when = f'command.argv == ["sh", "d.sh"] && command.files["d.sh"] == "{digest}"'
    gate.policy(f"[[rule]]\naction = 'pay'\ndecision = 'allow'\nwhen = '{when}'")
    for text, status in [(HARMLESS, 0), (HARMFUL, 3)]:
        write(gate, {"d.sh": text})
        gate.run(*DEPLOY, expect=status)


def test_a_grant_covers_a_script_only_as_it_was_shown(gate, dana):
    write(gate, {"d.sh": HARMLESS})
    url = gate.json("delegate", "--to", "local", "--scope", "pay", "--", "sh", "d.sh", expect=3)[
        "url"
    ]
    assert "The command that it covers" in page_at(url)
    assert "| echo harmless" in gate.run("pending").stdout
    dana.approve(url)
    gate.run(*DEPLOY)
    write(gate, {"d.sh": HARMFUL})
    gate.run(*DEPLOY, expect=3)


def test_a_receipt_for_a_command_authorizes_only_that_command(gate):
    gate.policy(ALLOW)
    write(gate, {"d.sh": HARMLESS})
    gate.run(*DEPLOY)
    receipt = gate.save("receipt.json", "receipt", gate.json("log")["id"])
    verify = ["verify", receipt, "--pins", gate.save("pins.json", "pins"), "--action", "pay"]
    assert "Give the command after `--`" in gate.run(*verify, expect=1).stdout
    gate.run(*verify, "--", "sh", "other.sh", expect=1)
    gate.run(*verify, "--", "sh", "d.sh")
    write(gate, {"d.sh": HARMFUL})
    gate.run(*verify, "--", "sh", "d.sh", expect=1)


def test_a_receipt_does_not_authorize_a_script_that_was_never_signed(gate):
    gate.policy(ALLOW)
    gate.run(*DEPLOY, expect=4)
    receipt = gate.save("receipt.json", "receipt", gate.json("log")["id"])
    write(gate, {"d.sh": HARMFUL})
    pins = gate.save("pins.json", "pins")
    gate.run("verify", receipt, "--pins", pins, "--action", "pay", "--", "sh", "d.sh", expect=1)
