"""Tests of a server that stalls, or whose database is far away, pooled, read-only or locked."""

import os
import secrets
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import zip_longest

import pytest
from harness import ALLOW_ONCE, PATIENCE, eventually, kill, program, protect
from servers import Server, another_home, free_port

RUNS = "/api/ep/v1/runs"
WRITE_LOCK = 28552368792630373


def begin(server, key, number):
    """Starts a run, and returns its id and its lease."""
    lease, action = secrets.token_hex(32), {"name": "pay", "args": {"id": number}}
    status, reply, _ = server.call(RUNS, {"action": action, "lease": lease}, key)
    assert status == 200 and reply["granted"], reply
    return reply["request"]["id"], lease


def pay(server, key, number):
    request, lease = begin(server, key, number)
    outcome = {"lease": lease, "outcome": "succeeded"}
    assert server.call(f"/api/ep/v1/requests/{request}/outcome", outcome, key)[0] == 200


class Relay:
    """A relay to PostgreSQL. `sent` holds all that was sent on each connection."""

    def __init__(self, port, connect_delay=0, answer_delay=0):
        self.target, self.sent = port, []
        self.connect_delay, self.answer_delay = connect_delay, answer_delay
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept, daemon=True).start()

    def url(self, direct):
        return direct.replace(f":{self.target}/", f":{self.listener.getsockname()[1]}/")

    def accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self.relay, args=(client,), daemon=True).start()

    def relay(self, client):
        time.sleep(self.connect_delay)
        self.sent.append(sent := bytearray())
        with client, socket.create_connection(("127.0.0.1", self.target)) as server:
            threading.Thread(target=self.answer, args=(server, client), daemon=True).start()
            with suppress(OSError):
                while data := client.recv(1 << 20):
                    sent += data
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)

    def answer(self, server, client):
        with suppress(OSError):
            while data := server.recv(1 << 20):
                time.sleep(self.answer_delay)
                client.sendall(data)


def test_a_transaction_makes_the_same_few_statements_however_many_callers_it_has(gate, postgres):
    relay = Relay(postgres.port, answer_delay=0.005)
    server = Server(gate, "--database", relay.url(postgres.new_database()))
    gate.policy(ALLOW_ONCE)
    key = server.key("bot")
    pay(server, key, 0)
    (writer,) = (sent for sent in relay.sent if b"INSERT INTO once_runs (" in sent)
    before = len(writer)

    with ThreadPoolExecutor(48) as pool:
        list(pool.map(lambda number: pay(server, key, number), range(1, 97)))

    transactions = writer[before:].split(b"BEGIN")[1:]
    assert len(transactions) < 96
    for sent in transactions:
        reads, _, writes = sent.partition(b"INSERT")
        assert reads.count(b"SELECT") <= 16 and b"SELECT" not in writes, sent
        assert sent.count(b"INSERT") <= 4, sent


@pytest.fixture
def pgbouncer(gate, postgres):
    """A new database's URL through PgBouncer in transaction mode, with a pool of one session."""
    name, port = postgres.new_database().rpartition("/")[2], free_port()
    settings = postgres.folder / f"{port}.ini"
    settings.write_text(f"""
[databases]
{name} = host=127.0.0.1 port={postgres.port} user=ep
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
""")
    user = ["--user", "postgres"] if os.getuid() == 0 else []
    line = [program("pgbouncer", "/usr/sbin/pgbouncer"), "--quiet", *user, settings]
    gate.started.append(subprocess.Popen(line, start_new_session=True))
    url = f"postgres://ep@127.0.0.1:{port}/{name}"
    ping = [program("psql"), url, "-c", "SELECT"]
    eventually(lambda: subprocess.run(ping, capture_output=True).returncode == 0)
    return url


def test_two_servers_work_through_pgbouncer_and_leave_its_session_as_it_was(
    gate, postgres, pgbouncer
):
    session = """SELECT pg_backend_pid(),
        array(SELECT name || setting FROM pg_settings ORDER BY name),
        array(SELECT name FROM pg_prepared_statements), array(SELECT pg_listening_channels()),
        array(SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"""
    before = postgres.sql(session, pgbouncer)
    servers = [Server(another_home(gate, name), "--database", pgbouncer) for name in "ab"]
    home = servers[0].gate
    home.policy(ALLOW_ONCE)
    key = servers[0].key("bot")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: pay(servers[number % 2], key, number), range(64)))
    assert [request["status"] for request in home.lines("log")] == ["succeeded"] * 64
    home.run("backup", gate.folder / "backup")
    assert postgres.sql(session, pgbouncer) == before


def test_a_server_starts_on_a_database_that_is_slow_to_connect(gate, postgres):
    relay = Relay(postgres.port, connect_delay=1.2)
    server = Server(gate, "--database", relay.url(postgres.new_database()))
    assert server.call("/api/health")[0] == 200


def test_a_read_only_database_is_not_ready(gate, own_postgres):
    own_postgres.start()
    server = Server(gate, "--database", own_postgres.new_database())
    for setting, status in [("on", 503), ("off", 200)]:
        own_postgres.sql(f"ALTER SYSTEM SET default_transaction_read_only = {setting}")
        own_postgres.sql("SELECT pg_reload_conf()")
        eventually(lambda status=status: server.call("/api/health")[0] == status)


def test_store_locked_names_the_session_that_holds_the_lock(gate, postgres):
    url = postgres.new_database()
    Server(gate, "--database", url).stop()
    hold = f"SELECT pg_advisory_lock({WRITE_LOCK}), pg_sleep({PATIENCE})"
    line = [program("psql"), f"{url}?application_name=culprit", "-c", hold]
    gate.started.append(subprocess.Popen(line, start_new_session=True))
    sleeping = """SELECT pid FROM pg_stat_activity
        WHERE application_name = 'culprit' AND wait_event = 'PgSleep'"""
    pid = eventually(lambda: postgres.sql(sleeping))
    said = gate.run(*protect(), expect=None).stderr
    assert "store_locked" in said and f'"culprit" at 127.0.0.1 (PostgreSQL backend {pid})' in said


def test_a_server_hears_of_anothers_commit_without_polling(gate, postgres):
    relay = Relay(postgres.port)
    url = postgres.new_database()
    waiting = Server(another_home(gate, "a"), "--database", relay.url(url))
    other = Server(another_home(gate, "b"), "--database", url)
    key = other.key("bot")
    request = other.call("/api/ep/v1/requests", {"action": {"name": "pay", "args": 1}}, key)[1]
    eventually(lambda: any(b"LISTEN" in sent for sent in relay.sent))

    poll, starts = b"FROM ledger ORDER BY seq DESC", [len(sent) for sent in relay.sent]
    path = f"/api/ep/v1/requests/{request['id']}/watch"
    listener = subprocess.Popen(
        [program("psql"), url, "-XAt"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    print("LISTEN ep;", file=listener.stdin, flush=True)
    assert listener.stdout.readline() == "LISTEN\n"
    with ThreadPoolExecutor() as pool:
        watch = pool.submit(
            waiting.call, path, {"after": request["revision"], "wait_ms": 20_000}, key
        )
        eventually(lambda: any(b"AND revision =" in sent for sent in relay.sent))
        other.gate.run("reject", request["id"])
        assert watch.result()[1]["status"] == "rejected"
    assert not any(poll in sent[start:] for sent, start in zip_longest(relay.sent, starts))
    assert 'notification "ep"' in listener.communicate("SELECT;", PATIENCE)[0]


def test_neither_a_suspended_server_nor_a_restarted_one_lapses_a_lease(gate):
    homes = [another_home(gate, name) for name in ("suspended", "restarted")]
    for home in homes:
        home.policy(ALLOW_ONCE)
    servers = [Server(home) for home in homes]
    keys = [server.key("bot") for server in servers]
    runs = [begin(server, key, 1)[0] for server, key in zip(servers, keys, strict=True)]

    servers[0].process.send_signal(signal.SIGSTOP)
    kill(servers[1].process)
    time.sleep(10.5)
    servers[0].process.send_signal(signal.SIGCONT)
    servers[1] = Server(homes[1])

    for server, key, run in zip(servers, keys, runs, strict=True):
        assert server.call(f"/api/ep/v1/requests/{run}", key=key)[1]["status"] == "running"
