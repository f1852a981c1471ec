"""Saves a small store in the current format, for both databases, in the given new folder.

Run it once for each released format, with `PYTHONPATH=tests`. The store's keys are for tests only.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import PAY, Gate, protect, write
from servers import Postgres, Server, free_port

POLICY = """
[handshakes.named]
initiator = { self_asserted = true, claims = ["is_open"] }

[[rule]]
action = "pay"
when = "args.amount <= 10 && command != null"
decision = "allow"
once = "args.id"
secret = ["card"]

[[rule]]
action = "invoices.*"
when = "command != null"
decision = "allow"

[[rule]]
action = "drop"
decision = "deny"

[[rule]]
action = "buy"
decision = "signoff"
signer = "context.customer"
guests = true

[[rule]]
action = "deploy"
decision = "signoff"
approvers = ["dana"]
escalate = { after = "3h", to = ["kim"] }

[[limit]]
action = "pay"
per = "agent"
sum = "args.amount"
max = 1000
window = "366d"
decision = "deny"
"""
TRUST = """
trust "billing" {
  subject = agent:billing
  issuer = security
  score = 0.6
  decay = exponential(halflife = 6h)
  scope = [invoices.*]
}
trust "bot" {
  subject = agent:bot
  issuer = security
  score = 0.95
  decay = exponential(halflife = 6h)
  scope = [pay, deploy, install]
}
policy "invoices" {
  action = invoices.*
  require_trust = 0.8
  on_below = throttle
}
"""


def fill_the_gate(gate, post):
    dana = gate.enrol("dana")
    gate.enrol("lee", dana)
    gate.run("approver", "revoke", "lee")
    gate.run("approver", "invite", "kim")

    def pay(id, amount, *options, expect, command=PAY):
        args = {"id": id, "amount": amount, "currency": "USD", "card": "4111"}
        return gate.lines(*protect(args, *options, command=command), expect=expect)

    pay("allowed", 1, "--call-id", "call_1", expect=0)
    pay("failed", 1, expect=4, command=["false"])
    pay("unknown", 1, expect=4, command=["sh", "-c", "kill $$"])
    write(gate, {"pay.sh": "true"})
    pay("By_A_Script", 1.5, expect=0, command=["sh", "pay.sh"])
    pay("erased", 1, expect=0)
    dana.approve(gate.json("log", "erase", gate.lines("log")[-1]["id"], expect=3)["url"])
    gate.run(*protect(action="drop"), expect=1)
    dana.approve(pay("signed", 20, expect=3)[0]["url"], "fine")
    pay("signed", 20, expect=0)
    gate.run("reject", pay("rejected", 20, expect=3)[0]["id"], "--comment", "no")
    guest = gate.enrol("guest/c1", dana)
    purchase = protect({}, "--context", '{"customer": "c1"}', action="buy")
    guest.approve(gate.json(*purchase, expect=3)["url"])
    gate.run(*purchase)
    gate.run("key", "rotate-signing")

    limits = ["--scope", "pay", "--currency", "USD", "--budget", "100", "--any-command"]
    dana.approve(gate.json("delegate", "--to", "bot", *limits, expect=3)["url"])
    pay("granted", 30, expect=0)
    grant = gate.lines("delegate", "list")[0]["id"]
    part = gate.run("delegate", "--parent", grant, "--to", "helper", "--uses", "1").stdout.strip()
    # Nothing listens on this port, so the notifications stay in the outbox.
    gate.run("notify", "add", "webhook", "http://127.0.0.1:9/hook")
    dana.approve(post("/api/ep/v1/requests", {"action": {"name": "deploy", "args": 1}})["url"])
    post("/api/ep/v1/requests", {"action": {"name": "deploy", "args": 2}})
    return part


def fill_the_rest(gate, post, part):
    """Adds the other kinds of record. Returns the routes of those that no command can show."""
    gate.run("trust", "apply", "trust.ttp")
    for agent in ("billing", "bot"):
        gate.run("trust", "attest", agent, "--key", "security.key")
    gate.run(*protect({}, "--agent", "billing", action="invoices.update"))
    gate.run("observe", "generic", "--run", "nightly", input='{"action": "invoices.update"}')
    post("/api/ep/v1/tools", {"tools": {"bank.pay": {"description": "Pays"}}})

    gate.run("registry", "register", "acme", "--type", "merchant", "--description", "Freight")
    gate.run("registry", "principal", "create", "bot")
    gate.run("registry", "register", "helper", "--type", "agent", "--description", "Helps")
    submit = ["registry", "submit", "--behavior", "completed"]
    receipt = gate.json(*submit, "acme", "order-1")["receipt"]["receipt_id"]
    gate.run(*submit, "helper", "order-2", "--delegation", part)
    gate.run("registry", "--agent", "acme", "dispute", "file", receipt, "other", "It was not so")
    gate.run("registry", "report", "acme", "other", "It never came")

    commit = post("/api/commit/issue", {"action_type": "install", "entity_id": "bot"})["commit"]
    parties = [
        {"role": "initiator", "entity_ref": "bot"},
        {"role": "responder", "entity_ref": "acme"},
    ]
    opened = post("/api/handshake", {"mode": "basic", "policy_id": "named", "parties": parties})
    handshake = "/api/handshake/" + opened["handshake_id"]
    claims = {"presentation_type": "self_asserted", "claims": {"is_open": True}}
    post(handshake + "/present", claims | {"party_role": "initiator"})
    return [handshake, "/api/commit/" + commit["commit_id"]]


def keep(folder, gate, postgres):
    gate.env["EP_AGENT"] = "bot"
    attesters = gate.run("trust", "keygen", "security", "--output", "security.key").stdout
    write(gate, {"trust.ttp": TRUST})
    gate.policy(attesters + POLICY)
    server = Server(gate, port=free_port())
    key = server.key("bot")

    def post(path, body):
        status, reply, _ = server.call(path, body, key)
        assert status < 300, reply
        return reply

    routes = fill_the_rest(gate, post, fill_the_gate(gate, post))
    ids = [each["id"] for each in gate.lines("log") if each["consumed_at"] and each["parameters"]]
    # Fetch the receipts now, because the first fetch for a run in doubt adds a ledger entry.
    for id in ids:
        gate.run("receipt", id)
    commands = ["log", "approver list", "key list", "notify list", "delegate list --all"]
    commands += [
        "policy limits",
        "registry lineage acme",
        "registry --agent acme receipts acme",
        "registry principal show bot",
    ]
    commands += ["registry search freight", "replay nightly", *(f"receipt {id}" for id in ids)]
    said = {
        "at": int(time.time()),
        "key": key,
        "url": server.url,
        "pins": gate.json("pins"),
        "checkpoint": gate.json("log", "checkpoint"),
        "commands": {line: gate.lines(*line.split()) for line in commands},
        "routes": {route: server.call(route, key=key)[1] for route in routes},
    }
    server.stop()
    # The pause between two tries is over by the time that a test opens the store.
    del said["commands"]["notify list"][0]["paused_until"]

    store = sqlite3.connect(gate.home / "store.db")
    tables = store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    print(
        "Empty:",
        *(name for (name,) in tables if not store.execute(f"SELECT 1 FROM {name}").fetchone()),
    )
    store.close()
    files = {name: (gate.home / name).read_bytes() for name in ("store.db", "keys.json")}
    gate.run("migrate", "--database", url := postgres.new_database())
    dump = subprocess.check_output(["pg_dump", "--schema=ep", "--no-owner", url])
    for name, content in (
        files | {"dump.sql": dump, "said.json": json.dumps(said).encode()}
    ).items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    gate, postgres = Gate(Path(tempfile.mkdtemp())), Postgres()
    try:
        postgres.start()
        keep(folder, gate, postgres)
    finally:
        gate.close()
        postgres.close()
