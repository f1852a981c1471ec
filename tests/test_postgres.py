"""Tests of several servers that share one PostgreSQL database."""

import json
import random
import secrets
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from harness import ALLOW, ALLOW_ONCE, BARE_ALLOW, eventually, kill, last_receipt, program, protect
from servers import Server, another_home

RUNS = "/api/ep/v1/runs"


def test_32_clients_race_while_a_server_is_killed_and_the_database_crashes(gate, own_postgres):
    own_postgres.start()
    database = ["--database", own_postgres.new_database()]
    servers = [Server(another_home(gate, name), *database) for name in "ab"]
    survivor = servers[1].gate
    survivor.policy(ALLOW_ONCE)
    key, effects, acknowledged, stop = servers[0].key("bot"), [], {}, threading.Event()

    def persist(dice, path, body):
        """Retries the same call until some server answers, as the real client does."""
        while True:
            try:
                status, reply, _ = dice.choice(servers).call(path, body, key)
                if status != 503:
                    return status, reply
            except (OSError, HTTPException):
                pass
            time.sleep(0.05)

    def client(number):
        dice = random.Random(number)
        while not stop.is_set():
            payment, lease = len(effects) + dice.randrange(3), secrets.token_hex(32)
            action = {"name": "pay", "args": {"id": payment, "by": number}}
            status, reply = persist(dice, RUNS, {"action": action, "lease": lease})
            assert status == 200, reply
            request = reply["request"]["id"]
            acknowledged[request] = None
            if reply["granted"]:
                effects.append(payment)
                outcome = {"lease": lease, "outcome": "succeeded"}
                assert persist(dice, f"/api/ep/v1/requests/{request}/outcome", outcome)[0] == 200
                acknowledged[request] = "succeeded"

    def after(count):
        wanted = len(effects) + count
        eventually(lambda: len(effects) >= wanted)

    with ThreadPoolExecutor(32) as pool:
        clients = [pool.submit(client, number) for number in range(32)]
        try:
            after(20)
            kill(servers[0].process)
            after(20)
            checkpoint = survivor.save("checkpoint.json", "log", "checkpoint")
            own_postgres.crash()
            assert servers[1].call("/api/health")[0] == 503
            own_postgres.start()
            after(30)
        finally:
            stop.set()
        for each in clients:
            each.result()

    assert max(Counter(effects).values()) == 1
    stored = {request["id"]: request["status"] for request in survivor.lines("log")}
    assert [id for id, status in acknowledged.items() if status not in (None, stored[id])] == []
    assert list(stored.values()).count("succeeded") == len(effects)
    log, pins = survivor.save("log.jsonl", "log", "export"), survivor.save("pins.json", "pins")
    survivor.run("log", "verify", log, "--pins", pins, "--checkpoint", checkpoint)


def test_with_the_database_down_nothing_runs_and_then_it_recovers(gate, own_postgres):
    own_postgres.start()
    server = Server(gate, "--database", own_postgres.new_database())
    agent = server.user("bot")
    gate.policy(ALLOW)
    own_postgres.crash()
    assert (agent.json(*protect(), expect=1)["code"], agent.effects()) == (
        "authority_unreachable",
        [],
    )
    assert [server.call(path)[0] for path in ("/api/live", "/api/health")] == [200, 503]
    own_postgres.start()
    agent.run(*protect())


def test_servers_share_keys_pages_and_the_newest_policy(gate, postgres):
    url = postgres.new_database()
    first, second = (another_home(gate, name) for name in "ab")
    first.policy(ALLOW)
    key = first.run("key", "create", "bot").stdout.strip()
    a = Server(first, "--database", url)
    b = Server(second, "--database", url, "--public-url", a.url)

    def status(server, number):
        action = {"action": {"name": "pay", "args": number}}
        return server.call("/api/ep/v1/requests", action, key)[1]["status"]

    assert status(b, 1) == "approved"
    second.policy("[default]\ndecision = 'deny'")
    assert status(a, 2) == "denied"
    replica = another_home(gate, "replica")
    replica.home.mkdir()
    (replica.home / "policy.toml").write_text(ALLOW)
    assert status(Server(replica, "--database", url, "--public-url", a.url), 5) == "denied"
    (first.home / "policy.toml").write_text("[default]\nquorum = 1")
    assert [status(a, 3), status(b, 4)] == ["pending"] * 2
    second.run("key", "rotate-signing")
    assert a.call("/api/ep/v1/pins", key=key)[1] == b.call("/api/ep/v1/pins", key=key)[1]


def test_a_homes_history_moves_whole_and_is_never_forked(gate, postgres):
    gate.policy(BARE_ALLOW + "when = 'args.id < 9 && command != null'\nonce = 'args.id'")
    pages, _ = gate.serve()
    dana = gate.enrol("dana")
    gate.run(*protect({"id": 1}))
    receipt, waiting = last_receipt(gate), gate.json(*protect({"id": 9}), expect=3)
    before, url = gate.run("log", "export").stdout.splitlines()[:-1], postgres.new_database()
    assert "ep migrate" in gate.run("serve", "--database", url, expect=2).stderr

    gate.run("migrate", "--database", url)
    assert gate.run("log", "export").stdout.splitlines()[: len(before)] == before
    assert gate.json("receipt", gate.lines("log")[0]["id"]) == receipt
    assert gate.json(*protect({"id": 1}), expect=1)["code"] == "once_spent"
    kill(pages)
    server = Server(gate)
    dana.approve(server.url + "/signoff/" + waiting["url"].rsplit("/")[-1])
    gate.run(*protect({"id": 9}))
    gate.audit()

    assert "empty" in gate.json("serve", "--database", postgres.new_database(), expect=1)["message"]
    (gate.home / "database.json").unlink()
    assert gate.json(*protect({"id": 2}), expect=1)["code"] == "store_moved"
    fork = gate.run("migrate", "--database", postgres.new_database(), expect=2)
    assert "moved to another database" in fork.stderr
    gate.run("migrate", "--database", url)
    other = another_home(gate, "other")
    other.run("log")
    assert "already holds a gate" in other.run("migrate", "--database", url, expect=2).stderr
    other.run("log", env=other.env | {"EP_DATABASE": postgres.new_database()}, expect=2)
    other.run(*protect(), expect=3)


def test_a_dump_restores_the_gate(gate, postgres):
    url, restored = postgres.new_database(), postgres.new_database()
    gate.env["EP_DATABASE"] = url
    gate.policy(ALLOW_ONCE)
    gate.run(*protect({"id": 1}))
    dump = subprocess.run([program("pg_dump"), "--schema=ep", url], capture_output=True, check=True)
    subprocess.run([program("psql"), restored], input=dump.stdout, capture_output=True, check=True)
    gate.run(*protect({"id": 2}, command=["sh", "-c", 'test -z "$EP_DATABASE"']))
    gate.env["EP_DATABASE"] = restored
    gate.run("log", expect=2)
    Server(gate)
    assert gate.json(*protect({"id": 1}), expect=1)["code"] == "once_spent"
    assert json.loads((gate.home / "database.json").read_text())["url"] == restored
    gate.audit()


def test_tls_to_the_database_checks_the_certificate(gate, own_postgres):
    def certificate(name):
        key, file = own_postgres.folder / f"{name}.key", own_postgres.folder / f"{name}.pem"
        line = [
            program("openssl"),
            "req",
            "-x509",
            "-newkey",
            "ed25519",
            "-nodes",
            "-subj",
            "/CN=db",
        ]
        line += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
        subprocess.run([*line, "-keyout", key, "-out", file], check=True, capture_output=True)
        return key, file

    (key, right), (_, wrong) = certificate("right"), certificate("wrong")
    own_postgres.start("ssl=on", f"ssl_cert_file={right}", f"ssl_key_file={key}")
    url = own_postgres.new_database()
    for query in ("sslmode=require", f"sslrootcert={wrong}"):
        assert (
            "certificate" in gate.json("serve", "--database", f"{url}?{query}", expect=1)["message"]
        )
    Server(gate, "--database", f"{url}?sslmode=verify-full&sslrootcert={right}")
    ours = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
    assert own_postgres.sql(ours + " WHERE application_name = 'ep'") == "t"
