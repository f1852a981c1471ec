"""Tests that `ep log erase` removes a record's text from everywhere that it is stored."""

import gzip
import json
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import ROOT, program, protect
from records import Records
from servers import Server

WITH_IDS = [
    "commit",
    "revoked_commit",
    "request_of_a_commit",
    "handshake",
    "request_with_a_handshake",
    "observed_request",
    "delegation",
    "receipt",
    "disputed_receipt",
    "dispute",
    "report",
    "binding",
    "continuity",
]
BY_ENTRY = ["commit", "handshake", "delegation", "receipt", "dispute", "report", "binding"]
WITHOUT_IDS = ["attestation", "registration", "principal", "invitation"]


def marker(number):
    return f"zebra{number:02}x"


def test_an_id_reaches_all_of_its_record_and_no_other(either_server):
    records = Records(either_server)
    ids = {marker(n): getattr(records, kind)(marker(n)) for n, kind in enumerate(WITH_IDS)}
    left = list(ids)
    for word, id in ids.items():
        assert records.found(ids) == left
        records.gate.run("log", "erase", id)
        assert records.gate.json("log", "erase", id, expect=1)["code"] == "erased"
        left.remove(word)
    assert records.found(ids) == []
    records.gate.audit()


def test_an_entry_reaches_all_of_its_record(either_server):
    records, entries = Records(either_server), {}
    for number, kind in enumerate(BY_ENTRY + WITHOUT_IDS):
        word = marker(number)
        entries[word] = records.entries_with(getattr(records, kind)(word) or word)[-1:]
    records.observation("observed0")
    entries["observed0"] = records.entries_with("observed0")
    assert records.found(entries) == list(entries)
    for seq in sum(entries.values(), []):
        records.gate.run("log", "erase", str(seq))
    assert records.found(entries) == []
    records.gate.audit()


def test_what_was_erased_cannot_be_spent_and_goes_on_counting(server):
    records = Records(server)
    commit, handshake, receipt = records.commit("a0a"), records.handshake("b"), records.receipt("c")
    records.attestation("zebra")
    (attested,) = records.entries_with("zebra")
    document = json.loads(records.gate.lines("log", "export")[attested]["entry"]["attestation"])
    scores = records.registry.json("domains", "shop"), records.registry.score("shop")
    for id in (commit, handshake, receipt, str(attested)):
        records.gate.run("log", "erase", id)

    verdict = records.post("/api/commit/verify", {"commit_id": commit})
    assert (verdict["valid"], verdict["reasons"]) == (False, ["erased"])
    assert server.call(f"/api/commit/{commit}", key=records.key)[0] == 410
    spend = protect({"id": 1}, "--agent", "bot", "--handshake", handshake)
    assert "revoked" in records.gate.run(*spend, expect=1).stderr
    assert (records.registry.json("domains", "shop"), records.registry.score("shop")) == scores
    again = server.call("/api/ep/v1/trust/attestations", {"attestation": document}, records.key)
    assert again[0] == 409


def test_a_delegation_is_erased_once_it_is_over_and_its_receipts_with_it(server):
    records = Records(server)
    id = records.delegation("zebra", revoked=False)
    run = records.run({"id": 1, "to": "zebra"}, delegation=id)
    assert "revoke it first" in records.gate.run("log", "erase", id, expect=1).stderr
    records.post(f"/api/ep/v1/delegations/{id}/revoke", {"reason": "zebra"})
    records.gate.run("log", "erase", id)
    assert records.gate.json("receipt", run, expect=1)["code"] == "erased"
    kinds = [(line.get("entry") or {}).get("kind") for line in records.gate.lines("log", "export")]
    assert kinds.count("delegation_revoked") == 1
    records.gate.audit()


def test_a_request_takes_its_resolution_its_notifications_and_its_ceremonies(either_server):
    records = Records(either_server)
    gate, dana = records.gate, records.gate.enrol("dana")
    doubtful = records.run({"id": 1}, "unknown")
    dana.approve(gate.json("resolve", doubtful, "succeeded", "--comment", "zebra", expect=3)["url"])
    gate.run("notify", "add", "webhook", f"{either_server.url}/nowhere")
    asked = records.post("/api/ep/v1/requests", {"action": {"name": "sign", "args": "okapi"}})
    link = asked["url"].rsplit("/", 1)[1]
    records.post(f"/api/v1/signoffs/{link}/webauthn-options", {"approver_id": "dana"})
    gate.run("cancel", asked["id"])
    # The settings name the event too. Only in a queued message is the quote after it escaped.
    words = ["zebra", "okapi", "request.pending\\", '"draft"']
    assert records.found(words) == words
    for id in (doubtful, asked["id"]):
        records.post("/api/ep/v1/ledger/erase", {"target": id}, records.admin)
    assert records.found(words) == []


def test_no_copy_is_left_in_a_page_that_a_row_has_moved_out_of(server):
    records, chance, ids = Records(server), random.Random(1), {}
    for word in (words := [f"zebra{number:04}x" for number in range(600)]):
        report = {"entity_id": "shop", "report_type": "other"}
        report["description"] = word * chance.randint(1, 80)
        ids[word] = records.post("/api/disputes/report", report)["report_id"]
    # Closing a report makes its row longer, which may move it to another database page.
    for word in chance.sample(words, len(words)):
        records.post(f"/api/ep/v1/reports/{ids[word]}/close", {"note": "Done"}, records.admin)
    for word in chance.sample(words, 300):
        records.post("/api/ep/v1/ledger/erase", {"target": ids[word]}, records.admin)
        is_left = word.encode() in records.stored()
        assert not is_left, word


def test_a_tools_pin_is_not_erased(server):
    records = Records(server)
    records.post("/api/ep/v1/tools", {"tools": {"bank.pay": {"description": "Pays"}}})
    (seq,) = records.entries_with("tool_seen")
    assert "pins a tool" in records.gate.run("log", "erase", str(seq), expect=1).stderr


def test_it_says_when_a_reader_kept_the_old_pages_and_a_second_try_removes_them(server):
    records = Records(server)
    id = records.report("zebra")
    with closing(sqlite3.connect(records.gate.home / "store.db")) as reader:
        reader.execute("BEGIN").execute("SELECT COUNT(*) FROM ledger").fetchall()
        assert "store.db-wal" in records.gate.run("log", "erase", id).stdout
    assert records.found(["zebra"]) == ["zebra"]
    records.gate.run("log", "erase", id, expect=1)
    assert records.found(["zebra"]) == []


def test_it_says_what_postgresql_keeps_and_its_advice_works(gate, own_postgres):
    own_postgres.start()
    records = Records(Server(gate, "--database", url := own_postgres.new_database()))
    id = records.report("zebracorn")
    records.report("another")
    own_postgres.sql("ANALYZE", url)
    notice = gate.json("log", "erase", id)["notice"]

    def is_in(folder):
        own_postgres.sql("CHECKPOINT")
        files = own_postgres.folder.glob(f"**/{folder}/**/*")
        return any(file.is_file() and b"zebracorn" in file.read_bytes() for file in files)

    assert is_in("base") and is_in("pg_wal") and "WAL" in notice
    for statement in ("VACUUM (FULL, ANALYZE)", "VACUUM FULL pg_statistic"):
        assert statement in notice
        own_postgres.sql(statement, url)
    assert not is_in("base")


@pytest.fixture(params=["sqlite", "postgres"])
def format_1(request, gate):
    """Installs an unopened format 1 store. Returns functions to run SQL on it and to dump it."""
    folder = ROOT / "tests/stores/format-1"
    kept = {file.stem: gzip.decompress(file.read_bytes()) for file in folder.glob("*.gz")}
    if request.param == "postgres":
        postgres = request.getfixturevalue("postgres")
        url = gate.env["EP_DATABASE"] = postgres.new_database()
        subprocess.run([program("psql"), url], input=kept["dump.sql"], capture_output=True)
        return (
            lambda sql: postgres.sql(f"SET search_path = ep; {sql}", url),
            lambda: subprocess.check_output([program("pg_dump"), url]),
        )
    gate.home.mkdir(mode=0o700)
    for name in ("store.db", "keys.json"):
        (gate.home / name).write_bytes(kept[name])

    def run(sql):
        with closing(sqlite3.connect(gate.home / "store.db")) as store:
            store.executescript(f"PRAGMA secure_delete = ON; {sql}")

    return run, lambda: b"".join(file.read_bytes() for file in gate.home.glob("store.db*"))


# For each record: the kind of its first ledger entry, and text of it that other tables hold.
OF_FORMAT_1 = {
    "dispute_filed": b"It was not so",
    "report_received": b"It never came",
    "entity_registered": b"Freight",
    "commit_issued": b"ep_policy_hash",
    "handshake": b'"claims":{"is_open"',
}


def test_a_record_of_format_1_is_erased_whole(gate, format_1):
    _, stored = format_1
    admin = gate.run("key", "create", "ops", "--admin").stdout.strip()
    entries = [line["entry"] for line in gate.lines("log", "export") if line.get("entry")]
    server = Server(gate)
    for kind, words in OF_FORMAT_1.items():
        assert words in stored(), kind
        seq = next(entry["seq"] for entry in entries if entry["kind"] == kind)
        assert server.call("/api/ep/v1/ledger/erase", {"target": seq}, admin)[0] == 200
        assert words not in stored(), kind
    gate.audit()


def test_opening_a_store_of_format_1_finishes_its_erasures(gate, format_1):
    run, stored = format_1
    for kind in OF_FORMAT_1:
        first = f"""SELECT MIN(seq) FROM ledger WHERE entry LIKE '%"kind":"{kind}"%'"""
        run(f"UPDATE ledger SET entry = NULL WHERE seq = ({first})")
    assert [words for words in OF_FORMAT_1.values() if words not in stored()] == []
    gate.run("log")
    assert [words for words in OF_FORMAT_1.values() if words in stored()] == []
