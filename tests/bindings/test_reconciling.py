"""Runs `examples/reconcile.py` against a server and a mock payment provider."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import ALLOW_ONCE, PATIENCE, ROOT, protect

# Records the run's idempotency key as the provider would, and then loses the reply.
PAYS_THEN_FAILS = ["sh", "-c", 'echo "$EP_IDEMPOTENCY_KEY" >> ../refunds; exit 1']


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        (key,) = parse_qs(urlsplit(self.path).query)["idempotency_key"]
        keys = self.server.records.read_text().split()
        refunds = [{"id": f"re_{number}"} for number, each in enumerate(keys) if each == key]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"refunds": refunds}).encode())


@pytest.fixture
def provider(gate):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.records, server.status = gate.folder / "refunds", 200
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_example_settles_by_the_idempotency_key(gate, either_server, provider):
    gate.policy(ALLOW_ONCE + "reconcile = true\n")
    agent, books = either_server.user("billing"), either_server.user("books", "--reconcile")
    agent.run(*protect({"id": 1}, action="payments.refund", command=PAYS_THEN_FAILS), expect=4)
    agent.run(*protect({"id": 2.5}, action="payments.refund", command=["false"]), expect=4)
    agent.run(*protect({"id": 3}, action="mail.send", command=["false"]), expect=4)
    paid, unpaid, mail = runs = books.lines("reconcile")
    assert unpaid["parameters"] == {"id": 2.5}

    def statuses_after_example(*options, expect=0):
        url = f"http://127.0.0.1:{provider.server_port}"
        done = subprocess.run(
            [sys.executable, ROOT / "examples/reconcile.py", url, *options],
            env=books.env | {"no_proxy": "127.0.0.1"},
            capture_output=True,
            timeout=PATIENCE,
        )
        assert done.returncode == expect, done.stderr
        return [gate.status(run) for run in runs]

    provider.status = 503
    assert statuses_after_example("--grace", "0", expect=1) == ["failed"] * 3
    provider.status = 200
    assert statuses_after_example() == ["succeeded", "failed", "failed"]
    assert statuses_after_example("--grace", "0") == ["succeeded", "not_executed", "failed"]

    (key,) = [key for key in gate.lines("key", "list") if key["name"] == "books"]
    assert key["id"] in gate.run("explain", paid["id"]).stdout
    agent.run(*protect({"id": 2.5}, action="payments.refund"))
    assert mail["idempotency_key"] in books.run("reconcile").stdout
    books.run("reconcile", mail["id"], "not-executed", "--comment", "no such message")
    assert books.lines("reconcile") == []
    assert books.json("log", expect=1)["code"] == "insufficient_permissions"
    gate.audit()
