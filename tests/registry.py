"""Helpers that drive `ep registry` on an embedded gate."""

import json

HOSTILE = "x\x1b[2J\nALLOW forged \u202e<img src=x onerror=alert(1)>"


class Registry:
    def __init__(self, gate):
        self.gate = gate

    def run(self, *args, expect=0):
        return self.gate.run("registry", *args, expect=expect)

    def json(self, *args):
        return self.gate.json("registry", *args)

    def register(self, name, *options):
        kind = [] if "--type" in options else ["--type", "merchant"]
        self.run("register", name, "--description", "A firm", *kind, *options)

    def enter(self, agent):
        """Registers `agent`, unless it is an entity already."""
        if self.run("lineage", agent, expect=None).returncode:
            self.register(agent, "--type", "agent")

    def submit(self, agent, subject, reference, *options):
        self.enter(agent)
        submitted = self.json("--agent", agent, "submit", subject, reference, *options)
        return submitted["receipt"]["receipt_id"]

    def establish(self, name, behavior="completed"):
        """Gives `name` a track record: seven receipts from each of three anchors."""
        base = {"entity_id": name, "transaction_type": "service", "agent_behavior": behavior}
        lines = [json.dumps(base | {"transaction_ref": f"{behavior}-{n}"}) for n in range(7)]
        (self.gate.folder / "history.jsonl").write_text("\n".join(lines))
        for anchor in ("anchor-0", "anchor-1", "anchor-2"):
            self.enter(anchor)
            self.run("--agent", anchor, "batch", "history.jsonl")
            self.run("anchor", anchor)

    def score(self, name):
        return self.json("profile", name)["score"]
