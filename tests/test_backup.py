"""Tests that a restored backup always opens frozen, and that its open approvals cannot be used."""

import json
import shutil
import stat
import threading

import pytest
from harness import ALLOW_ONCE, kill, protect
from records import Records
from servers import Server, another_home

SIGNED = protect({"n": 1}, "--agent", "bot", action="sign")


def put_back(backup, home):
    shutil.copytree(backup, home, dirs_exist_ok=True)


def over_the_home(gate, backup, _):
    put_back(backup, gate.home)


def only_the_store(gate, backup, _):
    shutil.copy(backup / "store.db", gate.home)


def into_a_new_home(gate, backup, _):
    shutil.rmtree(gate.home)
    put_back(backup, gate.home)


def into_postgres(gate, backup, request):
    put_back(backup, gate.home)
    url = request.getfixturevalue("postgres").new_database()
    assert "forgotten" in gate.run("migrate", "--database", url).stderr
    shutil.rmtree(gate.home)
    gate.env["EP_DATABASE"] = url


@pytest.mark.parametrize(
    ("either_server", "restore"),
    [("sqlite", only_the_store)]
    + [
        (store, restore)
        for store in ("sqlite", "postgres")
        for restore in (over_the_home, into_a_new_home, into_postgres)
    ],
    indirect=["either_server"],
)
def test_a_spent_approval_does_not_run_again(request, gate, either_server, restore):
    records, dana = Records(either_server), gate.enrol("dana")
    records.run({"id": "before"})
    dana.approve(gate.json(*SIGNED, expect=3)["url"])
    checkpoint = gate.save("checkpoint.json", "log", "checkpoint")
    taken = gate.json("backup", "kept")
    gate.run(*SIGNED)
    # A server that is killed leaves its write-ahead log behind.
    kill(either_server.process)
    assert (gate.home / "database.json").exists() or (gate.home / "store.db-wal").stat().st_size

    restore(gate, gate.folder / "kept", request)
    assert gate.json(*SIGNED, expect=1)["code"] == "frozen"
    for said in (gate.run("status", expect=1).stdout, gate.run("log").stderr):
        assert taken["taken_at"] in said and "`once` values" in said
    server = Server(gate, port=either_server.port)
    unfreezing = gate.json("unfreeze", expect=3)
    assert taken["taken_at"] in json.dumps(unfreezing["parameters"])
    dana.approve(unfreezing["url"])

    assert "restored" not in gate.json("status")
    gate.run(*SIGNED, expect=3)
    assert "already ran" in gate.run(*protect({"id": "before"}), expect=1).stderr
    assert len(gate.effects()) == 1
    assert taken["taken_at"] in server.stop()
    log, pins = gate.save("log.jsonl", "log", "export"), gate.save("pins.json", "pins")
    gate.run("log", "verify", log, "--pins", pins, "--checkpoint", checkpoint)


def test_all_that_was_open_is_ended_in_the_backup_and_not_in_the_gate(gate, either_server):
    records, dana = Records(either_server), gate.enrol("dana")
    commit, handshake = records.commit("shop"), records.handshake("b")
    records.delegation("c", revoked=False)
    grant = ["delegate", "--to", "bot", "--scope", "sign", "--uses", "1", "--any-command"]
    dana.approve(gate.json(*grant, expect=3)["url"])
    invitation = gate.json("approver", "invite", "lee")["url"].rsplit("/", 1)[1]
    gate.run("backup", "kept")

    def what_is_open(server):
        def call(path, body=None):
            return server.call(path, body, records.key)

        return [
            call("/api/commit/verify", {"commit_id": commit})[1]["valid"],
            call(f"/api/handshake/{handshake}")[1]["status"] == "verified",
            call(f"/api/ep/v1/enrolments/{invitation}")[0] == 200,
            bool(server.gate.lines("delegate", "list")),
            server.gate.run(*SIGNED, expect=None).returncode == 0,
        ]

    restored = another_home(gate, "restored")
    put_back(gate.folder / "kept", restored.home)
    server = Server(restored)
    assert "forgotten" in server.call("/api/ep/v1/unfreeze", {}, records.admin)[1]["notice"]
    assert what_is_open(server) == [False] * 5
    assert what_is_open(either_server) == [True] * 5
    restored.audit()


def test_it_is_one_moment_of_a_gate_that_goes_on(gate, either_server):
    records, done, stop = Records(either_server), [], threading.Event()

    def work():
        while not stop.is_set():
            done.append(records.run({"id": len(done)}))

    (worker := threading.Thread(target=work)).start()
    try:
        for number in range(3):
            restored, before = another_home(gate, f"restored-{number}"), set(done)
            gate.run("backup", restored.home)
            restored.audit()
            assert before <= {request["id"] for request in restored.lines("log")}
        assert worker.is_alive()
    finally:
        stop.set()
        worker.join()


def test_it_is_private_and_overwrites_nothing(gate):
    assert "no gate" in gate.run("backup", "kept", expect=2).stderr
    gate.policy(ALLOW_ONCE)
    (gate.home / "terminal-keys").mkdir()
    (gate.home / "terminal-keys/key.json").write_text("locked")
    (kept := gate.folder / "kept").mkdir(mode=0o755)
    gate.run("backup", "kept")
    files = [kept, *kept.rglob("*")]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o700, 0o600}
    assert (kept / "policy.toml").read_text() == ALLOW_ONCE
    assert (kept / "terminal-keys/key.json").read_text() == "locked"

    before = (kept / "store.db").read_bytes()
    (gate.folder / "link").symlink_to("nowhere")
    for taken in ("kept", "kept/store.db", "home", "link"):
        assert "overwrites nothing" in gate.run("backup", taken, expect=2).stderr
    assert "no folder" in gate.run("backup", "missing/kept", expect=2).stderr
    assert (kept / "store.db").read_bytes() == before
    assert sorted(file.name for file in gate.folder.iterdir()) == ["home", "kept", "link"]


def test_it_is_taken_where_the_store_is(server):
    refusal = server.user("ops", "--admin").run("backup", "kept", expect=2)
    assert "server's home" in refusal.stderr


@pytest.mark.parametrize("mistake", ["cut short", "without its store", "under a server"])
def test_a_backup_that_is_put_back_badly_runs_nothing(gate, mistake):
    gate.policy(ALLOW_ONCE)
    gate.run("backup", "kept")
    server, kept = Server(gate), gate.folder / "kept"
    gate.run(*protect({"id": 1}))
    if mistake == "under a server":
        put_back(kept, gate.home)
        assert "stop whatever uses" in gate.run(*protect({"id": 1}), expect=1).stderr
    server.stop()
    if mistake == "cut short":
        put_back(kept, gate.home)
        (gate.home / "store.db").write_bytes((kept / "store.db").read_bytes()[:-4096])
    if mistake == "without its store":
        shutil.copy(kept / "backup.json", gate.home)
    assert gate.json(*protect({"id": 2}), expect=1)["code"] in ("store_corrupt", "frozen")
