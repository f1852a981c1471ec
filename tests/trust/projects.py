"""Small sample projects to scan, and the trust and map files for the gate."""

from harness import write

TTP = """
trust "billing" {
  subject = agent:billing
  issuer = security
  score = 0.95
  decay = exponential(halflife = 6h)
  scope = [invoices.*, customers.*]
}
policy "invoices" {
  action = invoices.*
  require_trust = 0.80
}
"""
ALLOW_ALL = """
[[rule]]
action = '*'
decision = 'allow'
when = 'command == null || command != null'
"""
MAP = {
    "ttp": "trust.ttp",
    "agents": [{"id": "billing", "authority": ["*"], "tools": ["books"]}],
    "tools": [{"id": "books", "actions": ["invoices.update", "customers.delete"]}],
    "actions": [
        {"id": "invoices.update"},
        {"id": "customers.delete", "measure": {"recordsAffected": {"pointer": "/ids"}}},
    ],
}


def findings(report):
    return {each["id"]: each for each in report["protected"] + report["unprotected"]}


def scan(gate, files, *options):
    write(gate, files)
    return findings(gate.json("map", "scan", *options))


def classes(found):
    return {id: each["consequence"] for id, each in found.items()}


def guard(gate, map=MAP):
    """Sets up trust and a map under an allow-all policy, so only they can require an approval."""
    write(gate, {"trust.ttp": TTP, "pctr.json": map})
    attesters = gate.run("trust", "keygen", "security", "--output", "security.key").stdout
    gate.policy(attesters + ALLOW_ALL)
    gate.run("map", "apply")


def attest(gate, *options):
    return gate.json("trust", "attest", "billing", "--key", "security.key", *options)
