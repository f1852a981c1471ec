"""Tests of `ep proxy` in front of the reference servers and one built on the official package."""

import json
import re
import sys

import pytest
from browsing import approve, enrol
from harness import ALLOW, EP, ROOT, eventually, last_receipt, upstream_accepts
from official import connected
from packages import examples
from servers import free_port
from wire import Client, gate_of, over_http, text_of

ASKS = {"sampling": {}, "roots": {}, "elicitation": {"form": {}}}
ANSWERS = {
    "roots/list": {"roots": [{"uri": "file:///work", "name": "work"}]},
    "sampling/createMessage": {
        "model": "m",
        "role": "assistant",
        "content": {"type": "text", "text": "hi"},
    },
    "elicitation/create": {"action": "accept", "content": {"name": "n"}},
}
TOUR = [
    *((f"{kind}/list", {}) for kind in ("tools", "prompts", "resources", "resources/templates")),
    ("prompts/get", {"name": "args-prompt", "arguments": {"city": "Zürich"}}),
    ("resources/read", {"uri": "demo://resource/static/document/architecture.md"}),
    ("resources/read", {"uri": "demo://nothing"}),
    (
        "completion/complete",
        {
            "ref": {"type": "ref/prompt", "name": "completable-prompt"},
            "argument": {"name": "department", "value": "E"},
        },
    ),
    ("no/such-method", {}),
    *(
        ("tools/call", {"name": name, "arguments": arguments, "_meta": {"progressToken": name}})
        for name, arguments in {
            "echo": {"message": 'é\n"\u2028😀'},
            "get-sum": {"a": 0.1, "b": 2**60 + 1},
            "get-tiny-image": {},
            "get-structured-content": {"location": "Chicago"},
            "get-annotated-message": {"messageType": "error", "includeImage": True},
            "get-resource-links": {"count": 2},
            "get-roots-list": {},
            "trigger-long-running-operation": {"duration": 0.3, "steps": 3},
            "trigger-sampling-request": {"prompt": "Say hi"},
            "trigger-elicitation-request": {},
            "no-such-tool": {},
        }.items()
    ),
]


def tour(client):
    """Makes the calls in `TOUR`. Returns the lines received, without `list_changed` notices."""
    client.greet()
    while (first := client.next()).get("method") != "roots/list":
        pass
    client.reply(first, ANSWERS["roots/list"])
    while client.next().get("method") != "notifications/message":
        pass
    for method, params in TOUR:
        id = client.start(method, **params)
        while "method" in (message := client.next()) or message["id"] != id:
            if "id" in message:
                client.reply(message, ANSWERS[message["method"]])
    return [line for line in client.heard if "list_changed" not in line]


@pytest.mark.parametrize("kind", ["typescript", "auto"])
def test_a_read_passes_and_a_write_is_signed_in_chromium_and_happens_once(
    gate, peers, reference, person, kind
):
    (files := gate.folder / "files").mkdir()
    (note := files / "note.txt").write_text("old")
    server = ["--name", "files", "--", *reference("filesystem"), str(files)]
    gate.run("policy", "draft", *server)
    gate.run("policy", "apply", "files-policy.toml")
    page, (pages, _) = person(), gate.serve()
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    pages.terminate()
    pages.wait()
    links = []

    def open_link(url):
        links.append(url)
        page.goto(url)
        assert (note.read_text(), str(note) in page.locator("main").inner_text()) == ("old", True)
        if len(links) == 1:
            approve(page, "dana")
        else:
            page.get_by_role("button", name="Reject").click()

    with connected(kind, gate, peers, [EP, "proxy", *server], open_link) as client:
        assert len(client.tools()) == 14
        for _ in range(2):
            assert text_of(client.call("read_text_file", {"path": str(note)})) == "old"
        write = {"path": str(note), "content": "new"}
        assert not client.call("write_file", write).get("isError")
        assert note.read_text() == "new" and upstream_accepts(gate, last_receipt(gate))
        note.write_text("old")
        assert gate_of(client.call("write_file", write))["code"] == "rejected"
        assert (note.read_text(), len(set(links))) == ("old", 2)
    gate.audit()


def test_allowed_traffic_is_the_same_as_without_the_proxy(gate, reference):
    gate.policy(ALLOW + "repeatable = true")
    everything = reference("everything")
    direct = tour(Client(gate, executable=everything[0], capabilities=ASKS))
    assert sum("notifications/progress" in line for line in direct) == 3
    assert sum('"isError":true' in line for line in direct) == 1
    assert (
        tour(Client(gate, "proxy", "--name", "all", "--", *everything, capabilities=ASKS)) == direct
    )

    port = free_port()
    target = over_http(gate, port, "env", f"PORT={port}", *everything, "streamableHttp")
    by_http = tour(Client(gate, "proxy", "--name", "all", *target, capabilities=ASKS))
    assert list(map(json.loads, by_http)) == list(map(json.loads, direct))
    eventually(lambda: [each["status"] for each in gate.lines("log")].count("succeeded") == 20)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("kind", ["auto", "legacy"])
def test_a_tool_that_asks_its_own_question_needs_one_signature(gate, dana, kind, transport):
    bank, port = [sys.executable, str(ROOT / "tests/mcp/bank.py")], free_port()
    target = over_http(gate, port, *bank, str(port)) if transport == "http" else ["--", *bank]
    with connected(
        kind, gate, None, [EP, "proxy", "--name", "bank", *target], dana.approve
    ) as client:
        assert text_of(client.call("pay", {"amount": 40})) == "paid"
    assert (gate.effects(), [each["status"] for each in gate.lines("log")]) == (
        ["40 rent"],
        ["succeeded"],
    )


def test_the_manuals_configurations_start_both_servers(gate, peers):
    """Each is started as its client would start it: with no shell, and a minimal environment."""
    (files := gate.folder / "files").mkdir()
    blocks = [
        text.replace("/path/to/ep", EP).replace("/path/to/files", str(files))
        for text in examples("docs/mcp.md", "json")
    ]
    entries = [
        entry
        for text in blocks
        for servers in json.loads(text).values()
        for entry in servers.values()
    ]
    lines = [[entry["command"], *entry["args"]] for entry in entries]
    for text in examples("docs/mcp.md", "sh"):
        for line in re.findall(r"^claude mcp add .*? -- (.*)", text, re.M):
            lines.append(
                line.replace("/path/to/ep", EP).replace("/path/to/files", str(files)).split()
            )
    assert len(lines) == 6
    gate.env = {name: gate.env[name] for name in ("PATH", "HOME", "EP_HOME")}
    gate.folder = peers
    for command, *args in lines:
        client = Client(gate, *args, executable=command).greet()
        names = {tool["name"] for tool in client.ask("tools/list")["result"]["tools"]}
        assert ("ep_guard_action" if args[0] == "mcp" else "write_file") in names
        assert client.leave() == 0
