"""Tests of how `ep map` reads the configurations of MCP clients."""

import json
import socket
import sys

import pytest
from harness import ROOT, write
from projects import scan

BANK = str(ROOT / "tests/mcp/bank.py")
# Notes its arguments, its folder and one variable, and then becomes the official SDK's server.
REPORTER = f"""
import json, os, sys
seen = [sys.argv[1:], os.path.basename(os.getcwd()), os.environ.get("K")]
json.dump(seen, open(os.path.join(os.path.dirname(__file__), "seen.txt"), "w"))
os.execv(sys.executable, [sys.executable, {BANK!r}])
"""
ENTRY = {"command": "db-server"}


def connect(gate, config, **entry):
    """Lists a server through its entry. Returns what it saw, and what the scan printed."""
    entry["args"] = ["${workspaceFolder}/server.txt", *entry.get("args", [])]
    inputs = [{"id": "region", "default": "eu"}]
    servers = {"bank": {"command": sys.executable} | entry}
    write(gate, {"server.txt": REPORTER, config: {"inputs": inputs, "servers": servers}})
    gate.env |= {"GIVEN": "s3cr3t ${OTHER}", "EP_INPUT_API_KEY": "typed"}
    done = gate.run("map", "scan", "--connect", "bank")
    assert "bank.pay" in done.stdout and "s3cr3t" not in done.stdout + done.stderr
    return json.loads((gate.folder / "seen.txt").read_text()), done.stderr


def test_variables_are_expanded_once_and_an_unset_one_is_named(gate):
    expected = {
        "${GIVEN}": "s3cr3t ${OTHER}",
        "a${env:GIVEN}": "as3cr3t ${OTHER}",
        "{env:GIVEN}": "s3cr3t ${OTHER}",
        "${MISSING:-b}${/}": "b/",
        "${input:region} ${input:api-key}": "eu typed",
        "${workspaceFolderBasename}": gate.folder.name,
        "${ABSENT}${env:ABSENT}": "${ABSENT}",
        '$GIVEN {"a": 1} ${': '$GIVEN {"a": 1} ${',
    }
    (args, _, _), said = connect(gate, ".vscode/mcp.json", args=list(expected))
    assert args == list(expected.values())
    assert "ABSENT" in said and "MISSING" not in said


def test_gemini_has_bare_variables(gate):
    (_, _, value), _ = connect(gate, ".gemini/settings.json", env={"K": "$GIVEN"})
    assert value == "s3cr3t ${OTHER}"


def test_a_server_gets_its_folder_and_its_env_file(gate):
    write(gate, {"sub/.env": "# K=no\r\nexport K='a b'\r\n"})
    seen, _ = connect(gate, ".mcp.json", cwd="sub", envFile="${workspaceFolder}/sub/.env")
    assert seen == [[], "sub", "a b"]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("zed.json", {"context_servers": {"db": {"command": {"path": "db-server", "args": []}}}}),
        ("open.json", {"mcp": {"db": {"type": "local", "command": ["db-server"]}}}),
        ("plugin.mcp.json", {"db": ENTRY}),
        ("a.code-workspace", {"settings": {"mcp": {"servers": {"db": ENTRY}}}}),
        ("continue.yaml", "mcpServers:\n  - name: db\n    command: db-server"),
        ("goose.yaml", "extensions:\n  db: {cmd: db-server}\n  builtin: {enabled: true}"),
    ],
)
def test_a_clients_form(gate, file, content):
    assert list(scan(gate, {file: content}, "--config", file)) == ["db.*"]


def test_a_file_without_servers_is_named(gate):
    write(gate, {"odd.json": {"plugins": {"db": ENTRY}}, "empty.json": {"mcpServers": {}}})
    assert "odd.json" in gate.run("map", "init", "--config", "odd.json", expect=2).stderr
    assert "empty.json" in gate.run("map", "init", "--config", "empty.json").stdout
    write(gate, {".mcp.json": {"plugins": {"db": ENTRY}}, ".vscode/settings.json": {"a": 1}})
    assert [each["file"] for each in gate.json("map", "scan")["skipped"]] == [".mcp.json"]


@pytest.mark.parametrize("given", ["My Notes", "notes"])
@pytest.mark.parametrize("name", [["--name", "notes"], ["--wait", "1", "--name=notes"]])
def test_a_server_behind_the_proxy_has_the_proxys_name(gate, given, name):
    entry = {"command": "ep", "args": ["proxy", *name, "--", "server", "--name", "other"]}
    files = {".mcp.json": {"mcpServers": {"My Notes": entry}}, "saved.txt": [{"name": "get_note"}]}
    found = scan(gate, files, "--tools", f"{given}=saved.txt")
    assert {id: each["gated"] for id, each in found.items()} == {"notes.get_note": True}


def test_a_variable_in_the_proxys_name_stays_out_of_the_map(gate):
    entry = {"command": "ep", "args": ["proxy", "--name", "${GIVEN}", "--", "server"]}
    write(gate, {".mcp.json": {"mcpServers": {"notes": entry}}})
    gate.env["GIVEN"] = "s3cr3t"
    said = gate.run("map", "init").stdout
    saved = (gate.folder / "pctr.json").read_text()
    assert "notes.*" in saved and "s3cr3t" not in saved + said


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "${GIVEN}/x"}, "cannot start"),
        ({"command": "API_KEY=s3cr3t node x.js"}, "cannot start"),
        ({"command": "./absent --key s3cr3t"}, "cannot start"),
        ({"command": "${MISSING:-s3cr3t}/x"}, "cannot start"),
        ({"command": "${MISSING:-x: s3cr3t}"}, "cannot start"),
        ({"command": "x", "envFile": "${GIVEN}/.env"}, ".env"),
        ({"url": "${GIVEN}"}, "bank"),
        ({"url": "http://127.0.0.1:${PORT}/${GIVEN}"}, "127.0.0.1"),
    ],
)
def test_a_server_that_cannot_be_reached_shows_no_value(gate, entry, cause):
    write(gate, {".mcp.json": {"mcpServers": {"bank": entry}}})
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        gate.env |= {"GIVEN": "s3cr3t", "PORT": str(unheard.getsockname()[1])}
        done = gate.run("map", "scan", "--connect", "bank", expect=None)
    assert done.returncode and cause in done.stderr
    assert "s3cr3t" not in done.stdout + done.stderr and gate.env["PORT"] not in done.stderr


def test_a_servers_own_error_is_not_taken_for_a_failure_to_start_it(gate):
    error = {"code": 1, "message": "cannot start the browser: no display"}
    answers = [json.dumps({"jsonrpc": "2.0", "id": f"ep:{n}", "error": error}) for n in range(2)]
    script = 'for answer; do read -r _; echo "$answer"; done; read -r _'
    entry = {"command": "sh", "args": ["-c", script, "sh", *answers]}
    write(gate, {".mcp.json": {"mcpServers": {"bank": entry}}})
    assert error["message"] in gate.run("map", "scan", "--connect", "bank", expect=1).stderr


def test_a_server_that_starts_slowly_is_listed(gate):
    entry = {"command": "sh", "args": ["-c", 'sleep 11; exec "$0" "$1"', sys.executable, BANK]}
    files = {".mcp.json": {"mcpServers": {"bank": entry}}}
    assert list(scan(gate, files, "--connect", "bank")) == ["bank.pay"]
