"""Helpers that create each kind of record that holds user text, over HTTP and by the command."""

import json
import secrets
import subprocess

from harness import program
from registry import Registry

POLICY = """
[handshakes.named]
initiator = { self_asserted = true, claims = ["is_open"] }

[[rule]]
action = "sign"
decision = "signoff"

[[rule]]
action = "pay"
decision = "allow"
once = "args.id"

[[rule]]
action = "install"
decision = "allow"
"""


class Records:
    """Creates records. Each method puts its `word` in every text field, and returns the new id."""

    def __init__(self, server):
        self.server, self.gate, self.registry = server, server.gate, Registry(server.gate)
        attesters = self.gate.run("trust", "keygen", "security", "--output", "security.key").stdout
        self.gate.policy(attesters + POLICY)
        self.key, self.admin = server.key("bot"), server.key("ops", "--admin")
        self.registry.register("shop")
        self.routes = ["/api/handshake"]
        self.commands = ["log", "log export", "delegate list --all", "registry queue"]

    def post(self, path, body, key=None):
        status, reply, _ = self.server.call(path, body, key or self.key)
        assert status < 300, reply
        return reply

    def run(self, args, outcome="succeeded", **more):
        lease = {"lease": secrets.token_hex(32)}
        begun = self.post(
            "/api/ep/v1/runs", {"action": {"name": "pay", "args": args}} | lease | more
        )
        assert begun["granted"], begun
        id = begun["request"]["id"]
        self.post(f"/api/ep/v1/requests/{id}/outcome", lease | {"outcome": outcome})
        return id

    def commit(self, word):
        asked = {"action_type": "install", "entity_id": "bot", "counterparty_entity_id": word}
        issued = self.post("/api/commit/issue", asked | {"scope": [word], "context": {"n": word}})
        self.routes.append(f"/api/commit/{issued['commit']['commit_id']}")
        return issued["commit"]["commit_id"]

    def revoked_commit(self, word):
        id = self.commit(word)
        self.post(f"/api/commit/{id}/revoke", {"reason": word})
        return id

    def request_of_a_commit(self, word):
        self.commit(word)
        return self.gate.lines("log")[-1]["id"]

    def handshake(self, word):
        roles = {"initiator": "bot", "responder": "shop"}
        parties = [{"role": role, "entity_ref": name} for role, name in roles.items()]
        asked = {"mode": "basic", "policy_id": "named", "parties": parties, "action_type": "pay"}
        id = self.post("/api/handshake", asked | {"intent_ref": word})["handshake_id"]
        self.routes.append(route := f"/api/handshake/{id}")
        claims = {"presentation_type": "self_asserted", "claims": {"is_open": True, "name": word}}
        self.post(f"{route}/present", claims | {"party_role": "initiator"})
        assert self.post(f"{route}/verify", {})["outcome"] == "accepted"
        return id

    def request_with_a_handshake(self, word):
        return self.run({"id": word}, handshake=self.handshake(word))

    def observed_request(self, word):
        id = self.run({"id": word})
        self.observe(id, word)
        return id

    def observation(self, word):
        self.observe(word, word)

    def observe(self, run, word):
        event = json.dumps({"action": f"mail.{word}"})
        self.gate.run("observe", "generic", "--run", run, "--agent", "bot", input=event)

    def attestation(self, word):
        attest = ["trust", "attest", "bot", "--key", "security.key", "--ref", word]
        self.gate.run(*attest, "--claims", json.dumps({"name": word}))
        self.commands.append("trust show bot")

    def delegation(self, word, revoked=True):
        bounds = {"scope": ["pay"], "when": f"args.to == '{word}'"}
        id = self.post("/api/ep/v1/delegations", {"agent": "bot", "bounds": bounds})["id"]
        self.post("/api/ep/v1/delegations", {"agent": "helper", "parent": id, "bounds": {}})
        if revoked:
            self.post(f"/api/ep/v1/delegations/{id}/revoke", {"reason": word})
        return id

    def receipt(self, word):
        said = json.dumps({"task_type": "financial", "patient": word})
        options = ["--behavior", "abandoned", "--context", said, "--evidence", said]
        id = self.registry.submit("bot", "shop", word, *options)
        self.routes.append(f"/api/verify/{id}")
        return id

    def disputed_receipt(self, word):
        self.dispute(word, id := self.receipt(word))
        return id

    def dispute(self, word, receipt=None):
        receipt = receipt or self.receipt(secrets.token_hex(8))
        said = [f"Because {word}", "--evidence", json.dumps({"n": word})]
        filed = self.registry.json("--agent", "shop", "dispute", "file", receipt, "other", *said)
        self.routes.append(f"/api/disputes/{(id := filed['dispute_id'])}")
        self.registry.run("--agent", "bot", "dispute", "respond", id, *said)
        self.registry.run("dispute", "resolve", id, "upheld", word)
        self.registry.run("--agent", "shop", "dispute", "appeal", id, *said)
        self.registry.run("dispute", "resolve-appeal", id, "appeal_reversed", word)
        return id

    def report(self, word):
        return self.registry.json("report", word, "other", word, "--contact", word)["report_id"]

    def registration(self, word):
        name = secrets.token_hex(8)
        said = [
            f"--{option}={word}" for option in ("name", "description", "category", "capability")
        ]
        self.registry.run("register", name, "--type=agent", f"--website=https://{word}.test", *said)
        receipt = self.registry.submit("bot", name, "order", "--behavior", "completed")
        self.registry.run("--agent", name, "dispute", "file", receipt, "other", "Not so")
        self.routes.append(f"/api/trust/profile/{name}")

    def principal(self, word):
        self.registry.run("principal", "create", name := secrets.token_hex(8), "--name", word)
        self.routes.append(f"/api/identity/principal/{name}")

    def binding(self, word):
        self.registry.run("principal", "create", "shop")
        proof = ["--proof", json.dumps({"n": word})]
        bound = self.registry.json("principal", "bind", "shop", "domain_control", word, *proof)
        return bound["binding"]["binding_id"]

    def continuity(self, word):
        self.registry.run("principal", "create", "shop")
        self.registry.register(heir := secrets.token_hex(8))
        asked = {"principal_id": "shop", "old_entity_id": "shop", "new_entity_id": heir}
        asked |= {"reason": "recovery_after_compromise", "proofs": [{"n": word}]}
        id = self.post("/api/identity/continuity", asked, self.admin)["continuity"]["continuity_id"]
        self.registry.run("--agent", "bot", "principal", "challenge", id, word)
        return id

    def invitation(self, word):
        self.gate.run("approver", "invite", word)

    def entries_with(self, word):
        lines = self.gate.lines("log", "export")
        return [line["seq"] for line in lines if word in json.dumps(line)]

    def served(self):
        replies = [self.server.call(route, key=self.key)[1] for route in self.routes]
        return json.dumps([replies, [self.gate.lines(*line.split()) for line in self.commands]])

    def stored(self):
        """The bytes of the SQLite files, or a dump of the database."""
        if (known := self.gate.home / "database.json").exists():
            dump = [program("pg_dump"), json.loads(known.read_text())["url"]]
            return subprocess.check_output(dump)
        return b"".join(file.read_bytes() for file in self.gate.home.glob("store.db*"))

    def found(self, words):
        """Returns the `words` that are still served or stored, also as a dump's hexadecimal."""
        everything = self.served().encode() + self.stored()
        spellings = {word: (word.encode(), word.encode().hex().encode()) for word in words}
        return [word for word in words if any(each in everything for each in spellings[word])]
