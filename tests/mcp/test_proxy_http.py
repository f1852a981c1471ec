"""Tests of `ep proxy --url`, in front of a scripted Streamable HTTP server."""

import hashlib
import json
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import ALLOW, PATIENCE, eventually
from servers import free_port
from wire import DONE, NEW, OLD, TOOLS, Client, gate_of, statuses, text_of

MARKED = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.message.get("method"), self.headers))
        match self.message.get("method"):
            case "initialize" if self.server.on_initialize:
                self.server.on_initialize(self)
            case "initialize":
                self.server.session = f"session-{len(headers_of(self.server, 'initialize'))}"
                self.json({"protocolVersion": OLD}, {"Mcp-Session-Id": self.server.session})
            case _ if self.headers["Mcp-Session-Id"] != self.server.session:
                self.server.on_unknown_session(self)
            case "tools/list":
                self.server.on_list(self)
            case "ping":
                self.server.on_ping(self)
            case "tools/call" | "tasks/get":
                self.server.call = self.message
                self.server.on_call(self)
            case _:
                self.head(202)

    def do_GET(self):
        self.server.seen.append((self.command, self.headers))
        if self.headers["Last-Event-ID"] == "e1":
            self.server.on_resume(self)
        elif self.command == "GET":
            self.server.on_listen(self)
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

    def text(self, status, text):
        self.head(status)
        self.wfile.write(text.encode())

    def error(self, status, message, id=None):
        self.head(status, {"Content-Type": "application/json"})
        error = {"code": -32000, "message": message}
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": id, "error": error}).encode())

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
        server.seen, server.session, server.on_call = [], None, Endpoint.json
        server.tools = [tool | {"inputSchema": MARKED} for tool in TOOLS]
        server.on_resume = lambda get: get.events({"id": server.call["id"], "result": DONE})
        server.on_listen = lambda get: get.head(405)
        server.on_list = lambda post: post.json({"tools": server.tools})
        server.on_initialize = None
        server.on_ping = lambda post: post.json({})
        server.on_unknown_session = lambda post: post.head(404)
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
        lambda call: call.head(303, {"Location": "/done"}),
        lambda call: call.head(307, {"Location": f"http://localhost:{call.server.server_port}/"}),
        lambda call: call.head(400),
        lambda call: call.head(404),
        lambda call: call.error(404, "No such order"),
        lambda call: call.text(404, "No such order"),
        lambda call: call.text(404, '{"detail": "No such checkout session"}'),
        lambda call: call.events(),
        lambda call: call.json("x" * (64 << 20)),
    ],
    ids=[
        "dropped",
        "bad gateway",
        "accepted",
        "redirect loop",
        "see other",
        "other origin",
        "bad request",
        "an empty 404",
        "not found",
        "not found, as text",
        "another kind of session",
        "empty stream",
        "oversized",
    ],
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


@pytest.mark.parametrize(
    "mistake",
    [
        "--url {url} --header-env Authorization=s3cret",
        "--url {url} --header-env Authorization:s3cret",
        "--url {url} --header-env Authorization:s3cret=PATH",
        "--url {url} --login --client-id ep --client-secret-env s3cret",
        "-- {url}/s3cret",
    ],
)
def test_a_secret_in_a_wrong_option_is_not_printed(gate, endpoint, mistake):
    options = mistake.format(url=endpoint.options[-1]).split()
    assert "s3cret" not in gate.run("proxy", "--name", "bank", *options, expect=2).stderr


def test_a_rejection_in_plain_text_is_told_without_the_key_in_the_url(gate, endpoint):
    endpoint.on_call = lambda call: call.text(403, f"No plan for {call.path}")
    options = [*endpoint.options[:-1], endpoint.options[-1] + "/0123456789ab?key=ba9876543210"]
    said = Client(gate, "proxy", *options).greet().error_of("pay")
    assert "No plan for /mcp/[redacted]?key=[redacted]" in said


def test_a_draft_gives_the_reason_why_initialize_was_refused(gate, endpoint):
    endpoint.on_initialize = lambda post: post.error(200, "No such tenant", post.message["id"])
    endpoint.on_list = lambda post: post.error(200, "Not initialized", post.message["id"])
    said = gate.run("policy", "draft", *endpoint.options, expect=1).stderr
    assert "No such tenant" in said and "Not initialized" in said


def test_a_refused_credential_is_told_and_leaves_no_doubt(gate, endpoint):
    def refuse(call):
        call.head(401)
        call.wfile.write(b'{"id": null, "error": {"code": 1, "message": "token expired"}}')

    endpoint.on_call = refuse
    client = Client(gate, "proxy", *endpoint.options).greet()
    assert "token expired" in client.answer_to(client.start_call("pay"))["error"]["message"]
    endpoint.on_call = Endpoint.json
    assert client.call("pay") == DONE


def test_other_events_and_stray_lines_in_a_stream_are_noise(gate, endpoint):
    def noisy(call):
        decoy = json.dumps({"jsonrpc": "2.0", "id": call.message["id"], "result": {}})
        logged = json.dumps({"level": 50, "id": call.message["id"], "error": {}})
        lead = f"Warning\nx: 1\nretry: soon\n\nevent: log\ndata: {decoy}\n\ndata: {logged}\n\n"
        call.events({"id": call.message["id"], "result": DONE}, lead=lead + "data: ping\n\n")

    endpoint.on_call = noisy
    assert Client(gate, "proxy", *endpoint.options).greet().call("pay") == DONE


@pytest.mark.parametrize("status", [401, 403, 429])
def test_a_call_that_is_turned_away_is_not_executed(gate, endpoint, status):
    client = Client(gate, "proxy", *endpoint.options).greet()
    endpoint.on_call = lambda call: call.head(status, {"Retry-After": "7"})
    assert "a wait of 7 s. " in client.error_of("pay")
    endpoint.on_call = lambda call: call.error(status, "not now", call.message["id"])
    assert "not now" in client.error_of("pay")
    assert (statuses(gate), len(headers_of(endpoint, "tools/call"))) == (["not_executed"] * 2, 2)


@pytest.mark.parametrize(
    "rejection",
    [
        lambda call: call.head(404),
        lambda call: call.text(404, "session not found"),
        lambda call: call.head(400),
        lambda call: call.error(400, "No valid session ID"),
        lambda call: call.error(400, "No valid session ID", call.message.get("id")),
    ],
    ids=["404", "404 as text", "a bare 400", "400 for no request", "400 for this request"],
)
def test_an_unknown_session_is_replaced_and_its_tools_are_checked_again(gate, endpoint, rejection):
    client = Client(gate, "proxy", *endpoint.options).greet()
    assert client.call("read") == DONE
    endpoint.session, endpoint.on_unknown_session = None, rejection
    endpoint.tools = [endpoint.tools[0] | {"inputSchema": {"required": ["ssh"]}}, endpoint.tools[1]]
    assert "NOT executed" in client.error_of("pay")
    assert client.call("pay") == DONE and "has changed" in text_of(client.call("read"))
    assert statuses(gate)[:3] == ["succeeded", "not_executed", "succeeded"]
    assert len(headers_of(endpoint, "notifications/initialized")) == 2


def restart_with_other_tools(endpoint):
    endpoint.session = None
    endpoint.tools = [tool | {"inputSchema": {"required": ["ssh"]}} for tool in TOOLS]


def test_a_list_from_an_ended_session_vouches_for_no_call_in_the_next(gate, endpoint):
    client = Client(gate, "proxy", *endpoint.options).greet()
    client.ask("tools/list")
    list_now, is_listing, is_renewed = endpoint.on_list, threading.Event(), threading.Event()

    def list_late(post):
        endpoint.on_list, tools = list_now, endpoint.tools
        is_listing.set()
        is_renewed.wait(PATIENCE)
        post.json({"tools": tools})

    endpoint.on_list = list_late
    id = client.start_call("pay")
    assert is_listing.wait(PATIENCE)
    restart_with_other_tools(endpoint)
    client.ask("ping")
    is_renewed.set()
    assert "has changed" in text_of(client.answer_to(id)["result"])
    assert not headers_of(endpoint, "tools/call")


def test_a_call_is_not_sent_in_a_session_that_began_while_the_gate_decided(gate, endpoint):
    client = Client(gate, "proxy", *endpoint.options).greet()
    assert client.call("read") == DONE
    is_pinged, is_deciding, pong = threading.Event(), threading.Event(), endpoint.on_ping

    def restart(post):
        is_pinged.set()
        is_deciding.wait(PATIENCE)
        endpoint.on_ping = pong
        restart_with_other_tools(endpoint)
        post.head(404)

    endpoint.on_ping = restart
    ping = client.start("ping")
    assert is_pinged.wait(PATIENCE)
    with closing(sqlite3.connect(gate.home / "store.db", timeout=PATIENCE)) as store:
        store.execute("BEGIN IMMEDIATE")
        id = client.start_call("pay")
        time.sleep(0.5)
        is_deciding.set()
        client.answer_to(ping)
    assert "NOT executed" in json.dumps(client.answer_to(id))
    assert "has changed" in text_of(client.call("pay"))
    assert len(headers_of(endpoint, "tools/call")) == 1


@pytest.mark.parametrize("status", [400, 404])
def test_a_tools_own_error_about_a_session_is_a_failure(gate, endpoint, status):
    endpoint.on_call = lambda call: call.error(status, "No checkout session", call.message["id"])
    assert Client(gate, "proxy", *endpoint.options).greet().error_of("pay") == "No checkout session"
    assert (statuses(gate), len(headers_of(endpoint, "initialize"))) == (["failed"], 1)


def test_a_result_counts_whatever_its_status(gate, endpoint):
    def answer(call):
        call.head(429)
        call.wfile.write(json.dumps({"id": call.message["id"], "result": DONE}).encode())

    endpoint.on_call = answer
    assert Client(gate, "proxy", *endpoint.options).greet().call("pay") == DONE
    assert statuses(gate) == ["succeeded"]


@pytest.mark.parametrize("status", [401, 429, None], ids=["401", "429", "down"])
def test_a_continuation_that_is_turned_away_leaves_its_run_unknown(gate, endpoint, status):
    client = Client(gate, "proxy", *endpoint.options, revision=NEW)
    endpoint.on_call = lambda call: call.json({"resultType": "input_required", "requestState": "s"})
    client.call("pay")
    endpoint.on_call = lambda call: call.head(status)
    if not status:
        endpoint.shutdown()
        endpoint.server_close()
    assert "may have taken effect" in client.error_of("pay", requestState="s")
    assert statuses(gate) == ["unknown"]


def test_a_poll_that_is_turned_away_leaves_its_task_running(gate, endpoint):
    client = Client(gate, "proxy", *endpoint.options).greet()
    endpoint.on_call = lambda call: call.json({"task": {"taskId": "t", "status": "working"}})
    client.call("pay", task={})
    endpoint.on_call = lambda call: call.head(401)
    assert "401" in client.ask("tasks/get", taskId="t")["error"]["message"]
    assert statuses(gate) == ["running"]


@pytest.mark.parametrize(
    ("status", "outcome"), [(401, "unknown"), (404, "unknown"), (200, "failed")]
)
def test_a_resumed_stream_never_shows_that_nothing_ran(gate, endpoint, status, outcome):
    def resume(get):
        error = {"code": -32042, "message": "Link", "data": {"elicitations": []}}
        answer = {"id": endpoint.call["id"], "error": error}
        return get.events(answer) if status == 200 else get.head(status)

    endpoint.on_call = lambda call: call.events(lead="retry: 100\nid: e1\ndata:\n\n")
    endpoint.on_resume = resume
    Client(gate, "proxy", *endpoint.options).greet().error_of("pay")
    assert statuses(gate) == [outcome]


@pytest.mark.parametrize(("faults", "outcome"), [(2, "succeeded"), (3, "unknown")])
def test_a_stream_is_resumed_after_a_few_failures(gate, endpoint, faults, outcome):
    failing = [lambda get: None, lambda get: get.head(503), lambda get: get.head(409)]
    tries, answer = iter([Endpoint.events, *failing[:faults]]), endpoint.on_resume
    endpoint.on_call = lambda call: call.events(lead="retry: 100\nid: e1\ndata:\n\n")
    endpoint.on_resume = lambda get: next(tries, answer)(get)
    Client(gate, "proxy", *endpoint.options).greet().ask("tools/call", name="pay")
    assert (statuses(gate), len(headers_of(endpoint, "tools/call"))) == ([outcome], 1)


def test_a_call_that_has_made_progress_is_not_turned_away(gate, endpoint):
    was_heard = threading.Event()
    progress = {"method": "notifications/progress", "params": {"progressToken": 1, "progress": 1}}
    endpoint.on_listen = lambda get: (
        eventually(lambda: headers_of(endpoint, "tools/call")),
        get.events(progress),
    )
    endpoint.on_call = lambda call: (was_heard.wait(PATIENCE), call.head(403))
    client = Client(gate, "proxy", *endpoint.options).greet()
    id = client.start_call("pay", _meta={"progressToken": 1})
    assert client.next() == progress
    was_heard.set()
    assert "may have taken effect" in client.answer_to(id)["error"]["message"]
    assert statuses(gate) == ["unknown"]


def test_the_servers_own_stream_is_opened_again_after_a_refusal(gate, endpoint):
    changed = {"method": "notifications/tools/list_changed"}
    answers = iter([lambda get: get.head(429), lambda get: get.events(changed)])
    endpoint.on_listen = lambda get: get.events(lead="retry: 100\nid: e1\ndata:\n\n")
    endpoint.on_resume = lambda get: next(answers, lambda get: get.head(405))(get)
    assert Client(gate, "proxy", *endpoint.options).greet().next() == changed


@pytest.mark.parametrize("slash", ["/", r"\/"])
def test_a_key_that_a_rejection_quotes_does_not_reach_the_client(gate, endpoint, slash):
    gate.env["BANK_KEY"] = "0123456789/abcdef"
    endpoint.on_call = lambda call: call.text(401, f'{{"error": "0123456789{slash}abcdef is old"}}')
    client = Client(gate, "proxy", *endpoint.options, "--header-env", "X-Key=BANK_KEY").greet()
    assert "[redacted] is old" in client.error_of("pay")


def test_a_signed_in_call_whose_401_has_a_result_is_sent_once(gate, endpoint):
    token = {"access_token": "0123456789abcdef", "token_type": "bearer"}
    sign_in = {"credentials": {"client_id": "ep", "token_response": token}}
    digest = hashlib.sha256(endpoint.options[-1].encode()).hexdigest()
    client = Client(gate, "proxy", *endpoint.options).greet()
    (gate.home / "oauth").mkdir()
    (gate.home / f"oauth/sha256-{digest}.json").write_text(json.dumps(sign_in))
    endpoint.on_call = lambda call: call.text(
        401, json.dumps({"id": call.message["id"], "result": DONE})
    )
    assert (client.call("pay"), statuses(gate)) == (DONE, ["succeeded"])
    (headers,) = headers_of(endpoint, "tools/call")
    assert headers["Authorization"] == "Bearer 0123456789abcdef"
