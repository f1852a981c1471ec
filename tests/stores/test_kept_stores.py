"""A store of each released format opens whole. The folders beside this file are never edited."""

import gzip
import json
import secrets
import subprocess
import time
from pathlib import Path

import pytest
from harness import program, protect, write
from servers import Server

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


def as_much_as(old, new):
    """`new`, less the members that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_much_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_much_as, old, new))
    return new


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_it_opens_whole_and_goes_on(request, gate, folder, database):
    kept = {file.stem: gzip.decompress(file.read_bytes()) for file in folder.glob("*.gz")}
    said = json.loads(kept["said.json"])
    if database == "sqlite":
        gate.home.mkdir(mode=0o700)
        for name in ("store.db", "keys.json"):
            (gate.home / name).write_bytes(kept[name])
    else:
        url = gate.env["EP_DATABASE"] = request.getfixturevalue("postgres").new_database()
        load = [program("psql"), url, "--set=ON_ERROR_STOP=1"]
        subprocess.run(load, input=kept["dump.sql"], capture_output=True, check=True)
    offset = said["at"] + 2 - int(time.time())
    gate.prefix = [program("faketime"), "--exclude-monotonic", "-f", f"{offset:+}"]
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
