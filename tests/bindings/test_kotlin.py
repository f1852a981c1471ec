"""Tests of the mobile library, from Kotlin on the JVM."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography.hazmat.primitives import serialization
from harness import BUILT, b64, last_receipt, protect, upstream_accepts
from packages import run
from servers import Server

APP = "android:apk-key-hash:" + b64(hashlib.sha256(b"a certificate").digest())


@pytest.mark.parametrize("place", ["embedded", "remote"])
def test_the_client(request, gate, kotlin, place):
    gate.policy("[[rule]]\naction = 'pay'\ndecision = 'allow'")
    user = request.getfixturevalue("server").user("agent") if place == "remote" else gate
    run(*kotlin, "GuardingKt", env=user.env)
    statuses = [request["status"] for request in gate.lines("log")]
    assert statuses[:5] == ["succeeded", "succeeded", "not_executed", "unknown", "pending"]
    nested, cancelled = statuses[5:-2], statuses[-2:]
    assert nested == ["unknown", "not_executed", "pending", "unknown", "pending"]
    assert cancelled == ["not_executed", "unknown"]


class Phone:
    def __init__(self, gate, kotlin, server):
        self.kotlin, self.server = kotlin, server
        key = gate.enrol("dana").key.private_bytes(
            serialization.Encoding.DER,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        self.key = base64.b64encode(key).decode()

    def open(self, link, answer="yes", origin=None, gate=None):
        url = self.server.url
        return run(*self.kotlin, "AppKt", gate or url, link, answer, origin or url, self.key)


@pytest.fixture
def phone(gate, kotlin):
    return Phone(gate, kotlin, Server(gate, "--app-origin", APP))


@pytest.mark.parametrize("origin", [None, APP])
def test_an_app_shows_the_action_and_signs_it(gate, phone, origin):
    asking = protect({"to": "acme\u202e", "amount": 2**60 + 1})
    shown = phone.open(gate.json(*asking, expect=3)["url"], origin=origin)
    assert str(2**60 + 1) in shown and "202e" in shown.lower() and "\u202e" not in shown
    assert shown.endswith("\napproved\n")
    gate.run(*asking)
    assert upstream_accepts(gate, last_receipt(gate))


def test_an_app_can_reject_and_a_strange_app_or_gate_is_refused(gate, phone):
    request = gate.json(*protect(), expect=3)
    stranger = "android:apk-key-hash:" + b64(bytes(32))
    assert "signature_invalid" in phone.open(request["url"], origin=stranger)
    assert "InvalidInput" in phone.open(request["url"], gate="https://gate.example.com")
    assert gate.status(request) == "pending"
    assert phone.open(request["url"], "no").endswith("\nrejected\n")


def test_an_app_origin_must_be_one(gate):
    refusal = gate.run("serve", "--listen", "127.0.0.1:0", "--app-origin", "https://a.b", expect=2)
    assert "android:apk-key-hash:" in refusal.stderr


@pytest.mark.parametrize("lie", ["shows less", "asks for more"])
def test_a_server_cannot_show_one_action_and_have_another_signed(gate, phone, lie):
    small, large = (gate.json(*protect({"amount": n}), expect=3) for n in (1111, 9999))
    links = [request["url"].rsplit("/")[-1] for request in (small, large)]
    sheets = {}

    class Liar(BaseHTTPRequestHandler):
        def do_GET(self):
            sheets[links[1]] = phone.server.call(self.path.replace(*links))[1]
            if lie == "shows less":
                return self.reply(json.dumps(sheets[links[1]]).replace("9999", "1111"))
            self.reply(json.dumps(phone.server.call(self.path)[1]))

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked["draft"]["shown"] = sheets[links[1]]["shown"]
            status, challenge, _ = phone.server.call(self.path.replace(*links), asked)
            assert status == 200, challenge
            self.reply(json.dumps(challenge))

        def reply(self, text):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

    with HTTPServer(("127.0.0.1", 0), Liar) as liar:
        threading.Thread(target=liar.serve_forever, daemon=True).start()
        url = f"http://localhost:{liar.server_port}"
        assert "action_mismatch" in phone.open(f"{url}/signoff/{links[0]}", gate=url)
        liar.shutdown()
    assert gate.status(large) == "pending"


def test_the_swift_is_generated(kotlin):
    swift = (BUILT.parent / "mobile/swift/Ep.swift").read_text()
    assert all(name in swift for name in ("class Approval", "func issueCommit", "func verify("))
    assert all(name in swift for name in ("struct Bounds:", "struct UnverifiedReceipt:"))
    assert re.search(r"func getReceipt\(id: RequestId\) *async throws +-> UnverifiedReceipt", swift)
