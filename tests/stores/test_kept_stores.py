"""Tests that a saved store of each released format opens intact. Never edit the saved stores."""

import gzip
import json
import secrets
import subprocess
import time
from pathlib import Path

import pytest
from harness import faketime, program, protect, write
from servers import Server

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


def as_much_as(old, new):
    """Returns `new` without the members that `old` lacks, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_much_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_much_as, old, new))
    return new


def put_in_place(request, gate, folder, database):
    """Installs the store saved in `folder` as the store of `gate`, and returns the saved files."""
    kept = {file.stem: gzip.decompress(file.read_bytes()) for file in folder.glob("*.gz")}
    if database == "sqlite":
        gate.home.mkdir(mode=0o700)
        for name in ("store.db", "keys.json"):
            (gate.home / name).write_bytes(kept[name])
    else:
        url = gate.env["EP_DATABASE"] = request.getfixturevalue("postgres").new_database()
        load = [program("psql"), url, "--set=ON_ERROR_STOP=1"]
        subprocess.run(load, input=kept["dump.sql"], capture_output=True, check=True)
    return kept


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_value_near_one_of_format_1_needs_a_person(request, gate, database):
    put_in_place(request, gate, Path(__file__).parent / "once-in-format-1", database)
    for near in ("pay_1", "PAY_1 ", ["acme", "12.50"], "failed_1", "under_an_old_rule"):
        assert "differs only in spelling" in gate.run(*protect({"id": near}), expect=3).stderr
    assert gate.json(*protect({"id": "Pay_1"}), expect=1)["code"] == "once_spent"
    gate.run(*protect({"id": "Pay_2"}))
    gate.audit()


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_it_opens_whole_and_goes_on(request, gate, folder, database):
    said = json.loads(put_in_place(request, gate, folder, database)["said.json"])
    offset = said["at"] + 2 - int(time.time())
    gate.prefix = faketime("-f", f"{offset:+}")
    gate.env["EP_AGENT"] = "bot"

    answers = {line: gate.lines(*line.split()) for line in said["commands"]}
    assert as_much_as(said["commands"], answers) == said["commands"]
    server = Server(gate, "--public-url", said["url"])
    answers = {route: server.call(route, key=said["key"])[1] for route in said["routes"]}
    assert as_much_as(said["routes"], answers) == said["routes"]

    def begin(name, args):
        body = {"action": {"name": name, "args": args}, "lease": secrets.token_hex(32)}
        return server.call("/api/ep/v1/runs", body, said["key"])[1]["granted"]

    def pay(id, amount, expect):
        return gate.run(*protect({"id": id, "amount": amount, "currency": "USD"}), expect=expect)

    assert [begin("deploy", 1), begin("deploy", 1), begin("deploy", 2)] == [True, False, False]
    assert "already ran" in pay("allowed", 2, expect=1).stderr
    assert "may have taken effect" in pay("unknown", 2, expect=3).stderr
    pay("over the budget", 71, expect=3)
    pay("the rest of it", 70, expect=0)
    write(gate, {name: said[name] for name in ("pins", "checkpoint")})
    log = gate.save("log.jsonl", "log", "export")
    gate.run("log", "verify", log, "--pins", "pins", "--checkpoint", "checkpoint")


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_webhook_of_format_1_still_gets_only_pending_requests(request, gate, database):
    put_in_place(request, gate, Path(__file__).parent / "format-1", database)
    assert gate.json("notify", "list")["events"] == ["request.pending"]
