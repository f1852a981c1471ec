"""Tests of the events that webhooks, Slack and ntfy are sent."""

import json
import queue
import socket
import sqlite3
import threading
import time
from datetime import datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest
from harness import ALLOW, PATIENCE, TWO_PEOPLE, eventually, kill, protect
from servers import Server, another_home
from standardwebhooks import Webhook


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.heard.put((self.path, dict(self.headers), body))
        self.server.times.append(time.time())
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.heard, server.statuses = queue.Queue(), []
        server.times, server.retry_after = [], None
        server.url = f"http://127.0.0.1:{server.server_port}/hook/secret-path"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def drain(gate, receiver):
    """Waits until everything is delivered. Returns each post's path, headers and body."""
    eventually(lambda: not any(each["undelivered"] for each in gate.lines("notify", "list")))
    return [receiver.heard.get() for _ in range(receiver.heard.qsize())]


def events(posts, path=""):
    """The webhooks' events among `posts`, as a map from a request's id to their short names."""
    found = {}
    bodies = [json.loads(body) for to, _, body in posts if to.endswith(path)]
    for body in sorted(bodies, key=lambda body: body["data"]["revision"]):
        found.setdefault(body["data"]["id"], []).append(body["type"].removeprefix("request."))
    return found


def ask(server, key, action, args):
    body = {"action": {"name": action, "args": args}}
    status, request, _ = server.call("/api/ep/v1/requests", body, key)
    assert status == 200, request
    return request


def two_servers(gate, postgres):
    database = postgres.new_database()
    first = Server(gate, "--database", database, "--public-url", "https://gate.test")
    return first, Server(another_home(gate, "second"), "--database", database)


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


def test_an_escalation_tells_its_people_while_nobody_is_looking(either_server, receiver):
    gate = either_server.gate
    rule = "[[rule]]\naction = 'pay'\ndecision = 'signoff'\napprovers = ['dana']\n"
    gate.policy(rule + "escalate = { after = '1s', to = ['kim'] }")
    gate.run("notify", "add", "webhook", receiver.url, "--approver", "kim")
    request = ask(either_server, either_server.key("billing"), "pay", {})

    event = json.loads(receiver.heard.get(timeout=PATIENCE)[2])
    assert (event["type"], event["data"]["url"]) == ("request.escalated", request["url"])
    assert "kim" in event["data"]["must_sign"][0]
    assert drain(gate, receiver) == []
    assert "to kim" in gate.run("explain", request["id"]).stdout


def test_a_slack_message_outlasts_a_restart_and_keeps_names_as_text(gate, receiver):
    kill(Server(gate).process)
    gate.run("notify", "add", "slack", "-", input=receiver.url + "\r\n")
    request = gate.json(*protect(action="`<!channel>&<https://evil.example|x>"), expect=3)
    Server(gate)
    text = json.loads(receiver.heard.get(timeout=PATIENCE)[2])["text"]
    assert "`'&lt;!channel&gt;&amp;&lt;https://evil.example|x&gt;`" in text
    assert text.endswith(request["url"])
    gate.run("notify", "add", "webhook", "http://hooks.example.com/", expect=2)


def test_a_webhook_hears_every_turn_and_nothing_of_an_allowed_call(either_server, receiver):
    gate = either_server.gate
    gate.policy(TWO_PEOPLE + ALLOW.replace("'*'", "'read'"))
    dana = gate.enrol("dana")
    erin = gate.enrol("erin", vouched_by=dana)
    gate.run("notify", "add", "webhook", receiver.url)
    agent = either_server.user("billing")
    signed, rejected, cancelled, frozen = (
        agent.json(*protect({"to": "confidential", "n": n}), expect=3) for n in range(4)
    )
    dana.approve(signed["url"], "confidential")
    erin.approve(signed["url"])
    agent.run(*protect({"to": "confidential", "n": 0}))
    gate.run("reject", rejected["id"], "--comment", "confidential")
    either_server.call(f"/api/ep/v1/requests/{cancelled['id']}/cancel", {}, agent.key)
    agent.run(*protect(action="read"))
    agent.run(*protect({"to": "confidential"}, action="read", command=["false"]), expect=None)
    failed = gate.lines("log")[-1]
    gate.run("freeze")
    agent.run(*protect({"n": "denied at once"}), expect=1)

    posts = drain(gate, receiver)
    assert events(posts) == {
        signed["id"]: ["pending", "approved"],
        rejected["id"]: ["pending", "rejected"],
        cancelled["id"]: ["pending", "cancelled"],
        frozen["id"]: ["pending", "denied"],
        failed["id"]: ["failed"],
    }
    assert "confidential" not in str(posts)
    data = {(event := json.loads(body))["type"]: event["data"] for _, _, body in posts}
    assert data["request.approved"]["signed_by"] == ["dana", "erin"]
    assert data["request.failed"]["idempotency_key"] == failed["id"]


def test_a_new_grant_approves_a_pending_request_and_a_covered_call_is_no_event(server, receiver):
    gate, dana = server.gate, server.gate.enrol("dana")
    gate.run("notify", "add", "webhook", receiver.url, "--event", "approved", "--approver", "dana")
    key = server.key("billing")
    waiting = ask(server, key, "pay", {"n": 1})
    grant = gate.json("delegate", "--to", "billing", "--scope", "pay", expect=3)
    dana.approve(grant["url"])
    assert ask(server, key, "pay", {"n": 2})["status"] == "approved"
    assert events(drain(gate, receiver)) == {grant["id"]: ["approved"], waiting["id"]: ["approved"]}


def test_two_servers_send_each_expiry_and_lapse_once_while_nobody_looks(gate, postgres, receiver):
    first, _ = two_servers(gate, postgres)
    gate.policy("[default]\nexpires = '1s'\n" + ALLOW.replace("'*'", "'run'") + "expires = '1h'")
    gate.run("notify", "add", "webhook", receiver.url, "--event", "request.expired,unknown")
    key = first.key("billing")
    begin = {"action": {"name": "run", "args": {}}, "lease": "ab" * 32}
    abandoned = first.call("/api/ep/v1/runs", begin, key)[1]["request"]
    expected = {ask(first, key, "pay", {"n": n})["id"]: ["expired"] for n in range(120)}
    expected[abandoned["id"]] = ["unknown"]

    posts = [receiver.heard.get(timeout=PATIENCE) for _ in expected]
    assert events(posts + drain(gate, receiver)) == expected
    gate.audit()


def test_a_server_that_starts_sends_what_came_due_without_one(gate, receiver):
    gate.policy("[default]\nexpires = '1s'")
    gate.run("notify", "add", "webhook", receiver.url, "--event", "expired")
    request = gate.json(*protect(), expect=3)
    Server(gate)
    assert events([receiver.heard.get(timeout=PATIENCE)]) == {request["id"]: ["expired"]}


def test_a_locked_store_does_not_make_the_server_lapse_an_embedded_agents_run(server):
    gate = server.gate
    gate.policy(ALLOW)
    holder = gate.start(*protect(command=["sh", "-c", "echo started; cat"]))
    assert holder.stdout.readline() == "started\n"
    store = sqlite3.connect(gate.home / "store.db", timeout=PATIENCE)
    store.execute("BEGIN IMMEDIATE")
    time.sleep(12)  # Longer than a lease.
    store.close()
    time.sleep(4)  # Longer than the server waits for a late renewal.
    holder.communicate(timeout=PATIENCE)
    assert "lapsed_lease" not in gate.run("log", "export").stdout
    assert gate.json("log")["status"] == "succeeded"


def test_nobody_is_told_of_a_run_that_was_only_observed(gate):
    gate.policy("mode = 'observe'")
    gate.run("notify", "add", "webhook", "http://localhost/never-served")
    gate.run(*protect(command=["false"]), expect=None)
    assert (gate.json("log")["status"], gate.json("notify", "list")["undelivered"]) == ("failed", 0)


def test_a_receiver_can_choose_its_approvers(server, receiver):
    gate = server.gate
    rule = "[[rule]]\naction = '{0}'\ndecision = 'signoff'\napprovers = ['{0}']\n"
    gate.policy(rule.format("dana") + rule.format("erin"))
    added = gate.run("notify", "add", "webhook", receiver.url, "--approver", "Dana")
    assert "dana is not enrolled" in added.stderr
    assert "only requests for: dana" in gate.run("notify", "list").stdout
    key = server.key("billing")
    hers, _, anyones = (ask(server, key, action, {})["id"] for action in ("dana", "erin", "other"))
    assert events(drain(gate, receiver)) == {hers: ["pending"], anyones: ["pending"]}


def test_ntfy_gets_plain_text_about_what_needs_a_person(server, receiver):
    gate = server.gate
    people = [f"person-{n}@example.com" for n in range(300)]
    repeatable = ALLOW.replace("'*'", "'read'") + "repeatable = true\n"
    gate.policy(f"[default]\napprovers = {people}\n" + ALLOW.replace("'*'", "'pay'") + repeatable)
    gate.run("notify", "add", "ntfy", receiver.url)
    pending = gate.json(*protect(action="https://evil.example/é"), expect=3)
    gate.run("reject", pending["id"])
    for action in ("read", "pay"):
        gate.run(*protect({"to": "confidential"}, action=action, command=["false"]), expect=None)
    failed = gate.lines("log")[-1]

    posts = {headers["x-title"]: (headers, body) for _, headers, body in drain(gate, receiver)}
    assert len(receiver.times) == 2 and "confidential" not in str(posts)
    headers, body = posts["A request needs a signature"]
    assert headers["content-type"].startswith("text/plain") and headers["x-click"] == pending["url"]
    assert '"https[:]//evil.example/é"' in body and len(body.encode()) <= 4096
    assert f"ep resolve {failed['id']}" in posts["A run is in doubt"][1]


def test_slack_gets_a_message_a_second_from_two_servers_and_agents_take_turns(
    gate, postgres, receiver
):
    first, second = two_servers(gate, postgres)
    gate.run("notify", "add", "slack", receiver.url)
    noisy, quiet = first.key("noisy"), first.key("quiet")
    for n in range(100):
        ask(first, noisy, "pay", {"n": n})
    ask(second, quiet, "pay", {})
    sent_before = len(receiver.times)

    texts = [receiver.heard.get(timeout=PATIENCE)[2] for _ in range(sent_before + 4)]
    assert any("`quiet`" in text for text in texts)
    assert all(later - earlier >= 0.999 for earlier, later in pairwise(receiver.times))


@pytest.mark.parametrize(
    ("kind", "status", "retry_after", "seconds"),
    [
        ("slack", 429, "600", 600),
        ("webhook", 503, "a date", 600),
        ("webhook", 429, "99999999999999999", 3600),
    ],
)
def test_thirty_requests_draw_one_post_from_a_receiver_that_says_to_wait(
    server, receiver, kind, status, retry_after, seconds
):
    gate, key, began = server.gate, server.key("billing"), time.time()
    receiver.statuses = [status] * 1000
    receiver.retry_after = retry_after.replace("a date", formatdate(began + 601, usegmt=True))
    gate.run("notify", "add", kind, receiver.url)
    for n in range(30):
        ask(server, key, "pay", {"n": n})
    waiting = eventually(lambda: (found := gate.json("notify", "list"))["last_error"] and found)
    until = datetime.fromisoformat(waiting["paused_until"]).timestamp()
    assert began + seconds - 1 <= until <= time.time() + seconds + 1
    assert waiting["last_error"].startswith(str(status))

    # The pause outlasts a restart. Another receiver's post shows that the new server is delivering.
    server.stop()
    receiver.statuses = []
    gate.run("notify", "add", "webhook", receiver.url + "/other")
    ask(Server(gate), key, "pay", {})
    eventually(lambda: [each["undelivered"] for each in gate.lines("notify", "list")] == [31, 0])
    assert len(receiver.times) == 2


def test_a_receiver_is_sent_everything_once_its_wait_is_over(server, receiver):
    receiver.statuses, receiver.retry_after = [429], "2"
    server.gate.run("notify", "add", "webhook", receiver.url)
    key = server.key("billing")
    ids = {ask(server, key, "pay", {"n": n})["id"] for n in range(30)}
    assert set(events(drain(server.gate, receiver))) == ids
    assert len(receiver.times) == 31 and receiver.times[1] - receiver.times[0] >= 1.999
    assert server.gate.json("notify", "list")["last_error"] is None


def test_a_receiver_that_is_gone_is_stopped_and_the_operator_can_see_that(either_server, receiver):
    gate, key = either_server.gate, either_server.key("billing")
    receiver.statuses = [410]
    gate.run("notify", "add", "webhook", receiver.url)
    for n in range(5):
        ask(either_server, key, "pay", {"n": n})
    eventually(lambda: gate.json("notify", "list")["stopped_at"])
    ask(either_server, key, "pay", {})

    assert (gate.json("notify", "list")["undelivered"], len(receiver.times)) == (0, 1)
    assert "STOPPED" in gate.run("notify", "list").stdout
    assert "receiver_stopped" in gate.run("log", "export").stdout
    metrics = either_server.call("/metrics", key=either_server.key("prometheus", "--audit"))[1]
    assert "ep_stopped_receivers 1\n" in metrics
    assert "the receiver is gone" in either_server.stop()


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("webhook http://localhost/ --event signed", "the events are pending, escalated"),
        ("slack http://localhost/ --event approved", "only those that need a person"),
        ("ntfy http://localhost/", "must end in a topic"),
        ("webhook http://localhost/ --approver " + ",".join(f"p{n}" for n in range(65)), "most 64"),
    ],
)
def test_a_receiver_that_makes_no_sense_is_refused(gate, line, problem):
    assert problem in gate.run("notify", "add", *line.split(), expect=2).stderr
    assert gate.lines("notify", "list") == []
