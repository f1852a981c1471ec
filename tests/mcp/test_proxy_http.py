"""Tests of `ep proxy --url`, in front of a scripted Streamable HTTP server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import ALLOW, eventually
from servers import free_port
from wire import DONE, NEW, OLD, TOOLS, Client, gate_of

MARKED = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.message.get("method"), self.headers))
        match self.message.get("method"):
            case "initialize":
                self.json({"protocolVersion": OLD}, {"Mcp-Session-Id": "session-1"})
            case "tools/list":
                self.json({"tools": [tool | {"inputSchema": MARKED} for tool in TOOLS]})
            case "tools/call":
                self.server.call = self.message
                self.server.on_call(self)
            case _:
                self.head(202)

    def do_GET(self):
        self.server.seen.append((self.command, self.headers))
        if self.headers["Last-Event-ID"] == "e1":
            self.events({"id": self.server.call["id"], "result": DONE})
        else:
            self.head(405)

    do_DELETE = do_GET

    def head(self, status, headers=None):
        self.send_response(status)
        for pair in (headers or {}).items():
            self.send_header(*pair)
        self.end_headers()

    def json(self, result=DONE, headers=None):
        self.head(200, {"Content-Type": "application/json"} | (headers or {}))
        self.wfile.write(
            json.dumps({"id": self.message["id"], "result": result}, indent=1).encode()
        )

    def events(self, *messages, lead=""):
        self.head(200, {"Content-Type": "text/event-stream"})
        self.wfile.write(
            (lead + "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in messages)).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(gate):
    gate.policy(ALLOW)
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.seen, server.on_call = [], Endpoint.json
        server.options = ["--name", "bank", "--url", f"http://127.0.0.1:{server.server_port}/mcp"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def headers_of(endpoint, method):
    return [headers for name, headers in endpoint.seen if name == method]


def test_a_session_is_kept_and_ended_and_only_the_servers_own_secret_is_sent(gate, endpoint):
    gate.env["BANK_AUTH"] = "Bearer t0ken"
    client = Client(
        gate, "proxy", *endpoint.options, "--header-env", "Authorization=BANK_AUTH"
    ).greet()
    assert (client.call("pay"), client.leave()) == (DONE, 0)
    for (headers,) in (headers_of(endpoint, "tools/call"), headers_of(endpoint, "DELETE")):
        assert (headers["Mcp-Session-Id"], headers["MCP-Protocol-Version"]) == ("session-1", OLD)
        assert headers.get_all("Authorization") == ["Bearer t0ken"]
    assert "t0ken" not in "".join(client.log) + gate.run("log", "export").stdout


def test_a_stateless_call_repeats_its_parts_in_headers_as_text(gate, endpoint):
    client = Client(gate, "proxy", *endpoint.options, revision=NEW)
    assert client.call("pay", {"region": "eu\r\nX-Evil: 1"}) == DONE
    (headers,) = headers_of(endpoint, "tools/call")
    assert [headers[f"mcp-{name}"] for name in ("protocol-version", "method", "name")] == [
        NEW,
        "tools/call",
        "pay",
    ]
    assert (headers["Mcp-Param-Region"], headers["X-Evil"]) == (
        "=?base64?ZXUNClgtRXZpbDogMQ==?=",
        None,
    )


def test_a_broken_stream_is_resumed_and_the_call_is_not_sent_again(gate, endpoint):
    notice = {"method": "notifications/progress", "params": {"progress": 1}}
    endpoint.on_call = lambda call: call.events(notice, lead="retry: 100\nid: e1\ndata:\n\n")
    client = Client(gate, "proxy", *endpoint.options).greet()
    id = client.start_call("pay")
    assert (client.next(), client.answer_to(id)["result"]) == (notice, DONE)
    assert len(headers_of(endpoint, "tools/call")) == 1


@pytest.mark.parametrize(
    "fault",
    [
        lambda call: None,
        lambda call: call.head(502),
        lambda call: call.head(202),
        lambda call: call.head(307, {"Location": "/mcp"}),
        lambda call: call.events(),
        lambda call: call.json("x" * (64 << 20)),
    ],
    ids=["dropped", "bad gateway", "accepted", "redirected", "empty stream", "oversized"],
)
def test_a_call_with_no_answer_is_unknown_and_is_sent_once(gate, endpoint, fault):
    endpoint.on_call = fault
    client = Client(gate, "proxy", *endpoint.options).greet()
    assert "may have taken effect" in client.answer_to(client.start_call("pay"))["error"]["message"]
    assert (gate_of(client.call("pay"))["code"], len(headers_of(endpoint, "tools/call"))) == (
        "pending",
        1,
    )


def test_cancelling_a_stateless_call_closes_its_stream(gate, endpoint):
    closed = []
    endpoint.on_call = lambda call: (call.events(), closed.append(call.rfile.read()))
    client = Client(gate, "proxy", *endpoint.options, revision=NEW)
    id = client.start_call("pay")
    eventually(lambda: headers_of(endpoint, "tools/call"))
    client.send(method="notifications/cancelled", params={"requestId": id})
    assert eventually(lambda: closed) == [b""]


def test_a_server_that_is_down_or_unsafe_is_named_without_its_secret(gate):
    url = f"http://127.0.0.1:{free_port()}/s3cret"
    client = Client(gate, "proxy", "--name", "bank", "--url", url)
    said = client.ask("ping")["error"]["message"]
    assert "could not be reached" in said and "s3cret" not in said
    refused = gate.run(
        "proxy", "--name", "bank", "--url", "http://bank.invalid/s3cret", expect=2
    ).stderr
    assert "https" in refused and "s3cret" not in refused


def test_a_refused_credential_is_told_and_leaves_no_doubt(gate, endpoint):
    def refuse(call):
        call.head(401)
        call.wfile.write(b'{"id": null, "error": {"code": 1, "message": "token expired"}}')

    endpoint.on_call = refuse
    client = Client(gate, "proxy", *endpoint.options).greet()
    assert "token expired" in client.answer_to(client.start_call("pay"))["error"]["message"]
    endpoint.on_call = Endpoint.json
    assert client.call("pay") == DONE
