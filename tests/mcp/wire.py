"""Helpers that speak raw MCP, as the client and also as the server behind a proxy."""

import contextlib
import itertools
import json
import os
import queue
import socket
import tempfile
import threading
from pathlib import Path

from harness import EP, PATIENCE, eventually

OLD, NEW = "2025-11-25", "2026-07-28"
URL_MODE, FORM_MODE = {"elicitation": {"url": {}}}, {"elicitation": {"form": {}}}
TOOLS = [
    {"name": name, "description": f"It can {name}", "inputSchema": {"type": "object"}}
    for name in ("read", "pay")
]
ALLOW_READS = "[[rule]]\naction = 'bank.read'\ndecision = 'allow'\nrepeatable = true\n"
DONE = {"content": [{"type": "text", "text": "done"}]}


def text_of(result):
    (only,) = result["content"]
    return only["text"]


def gate_of(result):
    """Returns the gate's metadata from the result of a call that the proxy withheld."""
    assert result["isError"] and "structuredContent" not in result
    return result["_meta"]["ep/gate"]


def statuses(gate):
    return [request["status"] for request in gate.lines("log")]


def over_http(gate, port, *command):
    """Starts a server's `command`. Returns the options that reach it, once it listens."""
    gate.start(*command[1:], executable=command[0])

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(listens)
    return ["--url", f"http://127.0.0.1:{port}/mcp"]


class End:
    """One end of an MCP connection. `heard` holds every line received, unmodified."""

    def __init__(self, output):
        self.output, self.inbox, self.heard = output, queue.Queue(), []
        self.ids, self.writing = itertools.count(1), threading.Lock()

    def listen(self, lines):
        def read():
            for line in lines:
                self.heard.append(line := line.decode().removesuffix("\n"))
                self.take(line)
            self.inbox.put(None)

        threading.Thread(target=read, daemon=True).start()

    def take(self, line):
        self.inbox.put(line)

    def write(self, line):
        with self.writing:
            self.output.write((line if isinstance(line, bytes) else line.encode()) + b"\n")
            self.output.flush()

    def send(self, **members):
        self.write(json.dumps({"jsonrpc": "2.0"} | members))

    def line(self):
        line = self.inbox.get(timeout=PATIENCE)
        assert line is not None, "the other end has left"
        return line

    def next(self):
        return json.loads(self.line())

    def reply(self, request, result=DONE):
        self.send(id=request["id"], result=result)


class Client(End):
    def __init__(self, gate, *command, executable=EP, revision=OLD, capabilities=None):
        self.process = gate.start(*command, executable=executable)
        super().__init__(self.process.stdin.buffer)
        self.revision, self.capabilities, self.log = revision, capabilities or {}, []
        self.listen(self.process.stdout.buffer)
        threading.Thread(target=lambda: self.log.extend(self.process.stderr), daemon=True).start()

    def greet(self):
        if self.revision == OLD:
            us = {"name": "test", "version": "1"}
            self.ask(
                "initialize", protocolVersion=OLD, capabilities=self.capabilities, clientInfo=us
            )
            self.send(method="notifications/initialized")
        return self

    def start(self, method, **params):
        if self.revision == NEW:
            params["_meta"] = params.get("_meta", {}) | {
                "io.modelcontextprotocol/protocolVersion": NEW,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            }
        self.send(id=(id := next(self.ids)), method=method, params=params)
        return id

    def answer_to(self, id):
        """Returns the response to request `id`, skipping notifications."""
        while "id" not in (message := self.next()):
            pass
        assert (message["id"], "method" in message) == (id, False), message
        return message

    def ask(self, method, **params):
        return self.answer_to(self.start(method, **params))

    def start_call(self, tool, arguments=None, **params):
        return self.start("tools/call", name=tool, arguments=arguments or {}, **params)

    def call(self, tool, arguments=None, **params):
        return self.answer_to(self.start_call(tool, arguments, **params))["result"]

    def error_of(self, tool, arguments=None, **params):
        """Makes a call that gets a JSON-RPC error, and returns its message."""
        return self.answer_to(self.start_call(tool, arguments, **params))["error"]["message"]

    def terminate(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def leave(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


class Puppet(End):
    """A fake MCP server that the test controls through two named pipes.

    It answers `initialize` and `tools/list` automatically.
    """

    def __init__(self, gate, tools=TOOLS):
        self.folder, self.tools = Path(tempfile.mkdtemp(dir=gate.folder)), tools
        for name in ("says", "hears"):
            os.mkfifo(self.folder / name)
        script = 'cd "$0"; env > env; cat says & exec cat > hears'
        self.command = ["sh", "-c", script, str(self.folder)]
        super().__init__(None)

    def attach(self):
        self.output = (self.folder / "says").open("wb")
        self.listen((self.folder / "hears").open("rb"))

    def take(self, line):
        message = json.loads(line)
        match message.get("method"):
            case "initialize":
                self.reply(message, {"protocolVersion": OLD, "capabilities": {"tools": {}}})
            case "tools/list":
                self.reply(message, self.page(message.get("params", {}).get("cursor")))
            case "notifications/initialized":
                pass
            case _:
                super().take(line)

    def page(self, _cursor):
        return {"tools": self.tools}

    def calls(self):
        return [line for line in self.heard if "tools/call" in line]

    def die(self):
        with contextlib.suppress(OSError):
            self.output.close()


class Proxied:
    """A running `ep proxy --name bank`, with a test `client` and a fake `server`."""

    def __init__(self, gate, *options, tools=TOOLS, **details):
        self.server = Puppet(gate, tools)
        command = ["proxy", "--name", "bank", *options, "--", *self.server.command]
        self.client = Client(gate, *command, **details)
        self.server.attach()
        self.client.greet()

    def __iter__(self):
        return iter((self.client, self.server))

    def run(self, tool, arguments=None, result=DONE, **params):
        """Makes a call that the server answers with `result`, and returns what the client gets."""
        id = self.client.start_call(tool, arguments, **params)
        self.server.reply(self.server.next(), result)
        return self.client.answer_to(id)["result"]

    def calls(self):
        """Returns the calls that reached the server, after a ping to flush any still in transit."""
        id = self.client.start("ping")
        assert (ping := self.server.next())["method"] == "ping", ping
        self.server.reply(ping, {})
        self.client.answer_to(id)
        return self.server.calls()
