"""Tests of `ep serve`, and of the `ep` command as its client."""

import json
import secrets
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from harness import (
    BARE_ALLOW,
    Passkey,
    eventually,
    http,
    kill,
    last_receipt,
    protect,
    upstream_accepts,
)
from servers import Server

ASK = "/api/ep/v1/requests"
MINT = "/api/v1/trust-receipts"


def ask(args=1):
    return {"action": {"name": "pay", "args": args}}


def test_a_team_runs_the_gate_from_other_machines(either_server):
    server = either_server
    admin, agent = server.user("ops", "--admin"), server.user("billing")
    admin.policy("[[rule]]\naction = 'pay'\ndecision = 'signoff'\nsecret = ['card']")
    dana = admin.enrol("dana")
    waiter, request = agent.wait_for_person({"amount": 40, "card": "4111111111111111"})
    assert [(each["id"], each["agent"]) for each in admin.lines("pending")] == [
        (request["id"], "billing")
    ]
    dana.approve(request["url"], "go ahead")
    assert (waiter.wait(), len(agent.effects())) == (0, 1)
    assert upstream_accepts(agent, agent.json("receipt", request["id"]))

    for command in (["freeze"], ["log"], ["approver", "invite", "mallory"], ["key", "create", "x"]):
        assert agent.json(*command, expect=1)["code"] == "insufficient_permissions"
    assert server.user("other").json("explain", request["id"], expect=1)["code"] == "not_found"
    for command in (["freeze"], ["unfreeze"], ["policy", "check"], ["explain", request["id"]]):
        admin.run(*command)
    admin.audit()
    admin.run("key", "revoke", "billing")
    assert agent.json(*protect(), expect=1)["code"] == "unauthorized"
    assert not admin.home.exists() and not agent.home.exists()

    log = server.stop()
    assert all("route" in json.loads(line) for line in log.splitlines()[:-1])
    for secret in ("41111111111", "go ahead", agent.key[12:], admin.key[12:], request["url"][-32:]):
        assert secret not in log


def test_a_lost_phone_a_new_signing_key_and_an_erasure_leave_all_proofs_whole(either_server):
    admin, agent = either_server.user("ops", "--admin"), either_server.user("billing")

    def signed_run(person, number, name):
        request = agent.json(*protect({"n": number, "to": f"Person {number}"}), expect=3)
        person.approve(request["url"])
        agent.run(*protect({"n": number, "to": f"Person {number}"}))
        return request["id"], admin.save(name, "receipt", request["id"])

    first, old = signed_run(admin.enrol("dana"), 1, "old.json")
    checkpoint = admin.save("checkpoint.json", "log", "checkpoint")
    admin.run("approver", "revoke", "dana")
    dana = admin.enrol("dana")
    admin.run("key", "rotate-signing")
    admin.run("log", "erase", first, "--reason", "asked to be forgotten")
    assert "ep receipt" not in admin.run("explain", first).stdout
    _, new = signed_run(dana, 2, "new.json")

    pins, log = admin.save("pins.json", "pins"), admin.save("log.jsonl", "log", "export")
    admin.run("verify", old, new, "--pins", pins)
    assert upstream_accepts(admin, last_receipt(admin))
    audit = admin.json("log", "verify", log, "--pins", pins, "--checkpoint", checkpoint)
    assert (audit["valid"], audit["erased"]) == (True, 4)
    assert "Person 1" not in (admin.folder / log).read_text() + admin.run("--json", "log").stdout


def test_a_new_public_host_needs_confirming_and_old_receipts_still_verify(gate):
    server = Server(gate)
    gate.enrol("dana").approve(gate.json(*protect(), expect=3)["url"])
    gate.run(*protect())
    (gate.folder / "old.json").write_text(json.dumps(last_receipt(gate)))
    kill(server.process)

    public = ["--public-url", "https://gate.example.com"]
    assert (
        "--confirm-new-host"
        in gate.run("serve", "--listen", "127.0.0.1:0", *public, expect=2).stderr
    )
    assert gate.json("approver", "list")["status"] == "active"
    kill(Server(gate, *public, "--confirm-new-host").process)
    server = Server(gate)
    assert gate.json("approver", "list")["status"] == "revoked"

    dana, admin = Passkey("dana", "https://gate.example.com"), server.user("ops", "--admin")
    link = admin.json("approver", "invite", "dana")["url"]
    dana.enrol(link.replace(dana.origin, server.url))
    request = gate.json(*protect({"n": 2}), expect=3)
    assert request["url"].startswith("https://gate.example.com/signoff/")
    dana.approve(request["url"].replace(dana.origin, server.url))
    gate.run(*protect({"n": 2}))
    new = gate.save("new.json", "receipt", request["id"])
    gate.run("verify", "old.json", new, "--pins", gate.save("pins.json", "pins"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--listen", "0.0.0.0:0"], "--public-url"),
        (["--public-url", "http://gate.example.com"], "https://"),
        (["--public-url", "https://gate.example.com/ep"], "no path"),
        (["--public-url", "http://127.0.0.1:1"], "host name"),
        (["--database", "mysql://user:hunter2@localhost/x"], "postgres://"),
    ],
)
def test_an_unsafe_or_useless_setting_is_refused(gate, options, words):
    message = gate.run("serve", *options, expect=2).stderr
    assert (words in message, "hunter2" in message) == (True, False)


def test_a_mistake_gets_a_problem_that_names_the_field(server):
    key = server.key("bot")
    deep = b'{"action": {"name": "pay", "args": ' + b"[" * 100_000
    for path, body, status, code, field in [
        (ASK, {}, 400, "invalid_input", "action"),
        (ASK, {"action": {"name": 7, "args": 1}}, 400, "invalid_input", "action.name"),
        (ASK, ask() | {"call": "x"}, 400, "invalid_input", "call"),
        (ASK, ask() | {"call_id": ""}, 400, "invalid_input", "call_id"),
        (ASK, b'{"action": 1, "action": 2}', 400, "invalid_json", None),
        (ASK, deep, 400, "invalid_json", None),
        (ASK, b"\xff", 400, "invalid_utf8", None),
        (ASK, ask("x" * (1 << 20)), 400, "invalid_input", "action"),
        (f"{ASK}/nope", None, 400, "invalid_input", "id"),
        (MINT, {"action_type": "pay"}, 400, "missing_target_resource_id", "target_resource_id"),
        (f"{MINT}/nope", None, 400, "invalid_receipt_id", "receipt_id"),
        (f"{MINT}/tr_{'0' * 32}/consume", {}, 400, "missing_action_hash", "action_hash"),
        (f"{MINT}/tr_{'0' * 32}", None, 404, "receipt_not_found", None),
        (MINT, None, 405, "method_not_allowed", None),
        ("/api/nope", None, 404, "no_such_route", None),
    ]:
        got, problem, headers = server.call(path, body, key)
        assert (got, problem["code"], problem.get("field")) == (status, code, field), problem
        assert headers["Content-Type"] == "application/problem+json"
    assert server.call(ASK, ask(), key, {"Origin": "https://evil.example"})[0] == 403
    assert [server.call(ASK, ask(), wrong)[0] for wrong in (None, key[:-1])] == [401, 401]
    assert server.gate.lines("log") == []


def test_each_limit_is_refused(gate):
    server = Server(gate, "--rate-limit", "3")
    key, other = server.key("bot"), server.key("other")
    slow_head, slow_body = (socket.create_connection(("127.0.0.1", server.port)) for _ in "ab")
    head = f"POST {ASK} HTTP/1.1\r\nAuthorization: Bearer {other}\r\n".encode()
    slow_head.sendall(head)
    slow_body.sendall(head + b"Content-Length: 9\r\n\r\n{")
    assert server.call(ASK, b"", other, {"Content-Length": str((4 << 20) + 1)})[0] == 413

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: server.call("/api/ep/v1/pins", key=key), range(20)))
    refused = [headers["Retry-After"] for status, _, headers in answers if status == 429]
    assert (set(refused), len(refused) < 20) == ({"1"}, True)
    assert server.call("/api/ep/v1/pins", key=other)[0] == 200

    crowd = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(905)]
    assert server.call(ASK, ask(), other)[1]["code"] == "too_many_connections"
    assert (slow_head.recv(1000)[:12] in (b"", b"HTTP/1.1 408"), slow_body.recv(12)) == (
        True,
        b"HTTP/1.1 408",
    )
    assert crowd[0].recv(1000) == b""
    eventually(lambda: http(server.url + "/api/health")[0] == 200)


def test_one_keys_waiting_shuts_nobody_out(server):
    key = server.key("bot")
    request = server.call(ASK, ask(), key)[1]
    watch = {"after": request["revision"], "wait_ms": 25_000}
    with ThreadPoolExecutor(201) as pool:
        polls = [
            pool.submit(server.call, f"{ASK}/{request['id']}/watch", watch, key) for _ in range(201)
        ]
        assert next(as_completed(polls)).result()[1]["code"] == "too_many_waits"
        server.user("ops", "--admin").run("freeze")
    assert [poll.result()[1]["status"] for poll in polls].count("denied") == 200


def test_a_wait_and_a_report_outlast_a_restart(server):
    dana, agent = server.gate.enrol("dana"), server.user("bot")
    waiter, request = agent.wait_for_person(command=["sh", "-c", "touch began; read line"])
    kill(server.process)
    time.sleep(7)
    server = Server(server.gate, port=server.port)
    dana.approve(request["url"])

    eventually((agent.folder / "began").exists)
    kill(server.process)
    waiter.stdin.write("\n")
    waiter.stdin.flush()
    time.sleep(7)
    Server(server.gate, port=server.port)
    assert (waiter.wait(), agent.status(request)) == (0, "succeeded")


def test_metrics_need_a_key_and_a_shutdown_answers_those_who_wait(server):
    key = server.key("bot")
    request = server.call(ASK, ask(), key)[1]
    assert [server.call("/metrics", key=each)[0] for each in (None, key)] == [401, 403]
    metrics = server.call("/metrics", key=server.key("prometheus", "--audit"))[1]
    assert f'ep_http_requests_total{{route="{ASK}",status="200"}} 1\n' in metrics
    assert "ep_live_signoffs 1\n" in metrics

    body = json.dumps({"after": request["revision"], "wait_ms": 25_000})
    with socket.create_connection(("127.0.0.1", server.port)) as waiter:
        head = f"POST {ASK}/{request['id']}/watch HTTP/1.1\r\nAuthorization: Bearer {key}"
        waiter.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        server.call("/api/health")
        server.process.send_signal(signal.SIGTERM)
        assert waiter.makefile().read().endswith("\nnull")
    assert server.process.wait() == 0


def test_schemathesis_finds_no_server_error(either_server):
    """Real ids are mixed in, so that the generated requests get past "not found"."""
    server = either_server
    server.gate.policy(BARE_ALLOW + "when = 'args == 0'")
    key = server.key("ops", "--admin")
    server.gate.enrol("dana")
    request = server.call(ASK, ask(), key)[1]
    link = request["url"].rsplit("/")[-1]
    run = server.call("/api/ep/v1/runs", ask(0) | {"lease": secrets.token_hex(32)}, key)[1]
    known = {
        "id": request["id"],
        "receipt_id": run["request"]["id"],
        "link": link,
        "signoff_id": link,
    }
    settings = server.gate.folder / "schemathesis.toml"
    settings.write_text(
        "[parameters]\n" + "".join(f'"path.{n}" = "{v}"\n' for n, v in known.items())
    )
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "--config-file", settings, "run"),
            *(server.url + "/openapi.json", "--header", f"Authorization: Bearer {key}"),
            *(
                "--checks",
                "not_a_server_error,response_schema_conformance,content_type_conformance",
            ),
            *("--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1"),
            *("--suppress-health-check", "all", "--generation-database", "none"),
            # Schemathesis would add receivers at random addresses, and the server would call them.
            *("--exclude-operation-id", "AddReceiver"),
        ],
        cwd=server.gate.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    statuses = [json.loads(line)["status"] for line in server.stop().splitlines()[:-1]]
    assert (len(statuses) > 1000, max(statuses) < 500) == (True, True)
    server.gate.audit()
