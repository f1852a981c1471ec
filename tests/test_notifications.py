"""Tests of webhook and Slack notifications."""

import json
import queue
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import PATIENCE, eventually, kill, protect
from servers import Server
from standardwebhooks import Webhook


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.heard.put((self.path, dict(self.headers), body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.heard, server.statuses = queue.Queue(), []
        server.url = f"http://127.0.0.1:{server.server_port}/hook/secret-path"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_webhook_is_signed_and_retried_beside_a_dead_receiver(either_server, receiver):
    admin, agent = either_server.user("ops", "--admin"), either_server.user("billing")
    receiver.statuses = [500, 307]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        admin.run("notify", "add", "slack", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        secret = admin.run("notify", "add", "webhook", receiver.url).stdout.strip()
        request = agent.json(*protect({"to": "confidential"}), expect=3)
        agent.json(*protect({"to": "confidential"}), expect=3)
        tries = [receiver.heard.get(timeout=PATIENCE) for _ in range(3)]

    assert len({(path, headers["webhook-id"], body) for path, headers, body in tries}) == 1
    for _, headers, body in tries:
        event = Webhook(secret).verify(body, headers)
        assert (event["type"], event["data"]["url"]) == ("request.pending", request["url"])
        assert "confidential" not in body
    eventually(lambda: [each["undelivered"] for each in admin.lines("notify", "list")] == [1, 0])
    assert (
        agent.json("notify", "add", "slack", receiver.url, expect=1)["code"]
        == "insufficient_permissions"
    )
    kept = admin.run("log", "export").stdout + admin.run("notify", "list").stdout
    assert "secret-path" not in kept + either_server.stop()


def test_a_slack_message_outlasts_a_restart_and_keeps_names_as_text(gate, receiver):
    kill(Server(gate).process)
    gate.run("notify", "add", "slack", "-", input=receiver.url + "\r\n")
    request = gate.json(*protect(action="`<!channel>&<https://evil.example|x>"), expect=3)
    Server(gate)
    text = json.loads(receiver.heard.get(timeout=PATIENCE)[2])["text"]
    assert "`'&lt;!channel&gt;&amp;&lt;https://evil.example|x&gt;`" in text
    assert text.endswith(request["url"])
    gate.run("notify", "add", "webhook", "http://hooks.example.com/", expect=2)
