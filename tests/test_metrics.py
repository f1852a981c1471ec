"""Tests of the server's metrics of decisions."""

import re
from concurrent.futures import ThreadPoolExecutor

from harness import eventually

POLICY = """
[[rule]]
name = 'small "refunds"'
action = "refund"
decision = "allow"

[[rule]]
name = "large"
action = "refund"
when = "args.amount > 500"
decision = "signoff"

[[rule]]
name = "absurd"
action = "refund"
when = "args.amount > 9000"
decision = "deny"

[[rule]]
name = "brief"
action = "brief"
decision = "signoff"
expires = "1s"

[[rule]]
name = "slow"
action = "slow"
when = "args.items.all(x, args.items.all(y, x + y >= 0))"
decision = "allow"
"""


class Agent:
    def __init__(self, server, policy=POLICY):
        server.gate.policy(policy)
        self.server, self.key = server, server.key("billing")
        self.auditor = server.key("prometheus", "--audit")

    def begin(self, action, args, lease=0, **more):
        body = {"action": {"name": action, "args": args}, "lease": f"{lease:064x}", **more}
        status, reply, _ = self.server.call("/api/ep/v1/runs", body, self.key)
        assert status == 200, reply
        return reply["request"]

    def report(self, request, outcome):
        body = {"lease": f"{0:064x}", "outcome": outcome}
        path = f"/api/ep/v1/requests/{request['id']}/outcome"
        assert self.server.call(path, body, self.key)[0] == 200

    def metrics(self):
        return self.server.call("/metrics", key=self.auditor)[1]

    def counts(self, name):
        line = rf'^ep_{name}_total{{rule="(.*)",outcome="(\w+)"}} (\d+)$'
        return {(rule, to): int(n) for rule, to, n in re.findall(line, self.metrics(), re.M)}


def test_each_decision_counts_once_under_its_rule_and_no_label_is_an_agents_text(either_server):
    agent, dana = Agent(either_server), either_server.gate.enrol("dana")
    before = agent.counts("decisions")
    small = r"small \"refunds\""
    for _ in range(2):
        agent.report(agent.begin("refund", {"amount": 1}), "succeeded")
        large = agent.begin("refund", {"amount": 600})
    agent.report(agent.begin("refund", {"amount": 2}), "failed")
    agent.begin("refund", {"amount": 2}, lease=1)
    agent.begin("refund", {"amount": 9999})
    agent.begin("refund", {"amount": 3}, signoff_reason="chosen by the agent")
    agent.begin("chosen.by.the.agent", {})
    agent.begin("brief", {})
    dana.approve(large["url"])
    agent.report(agent.begin("refund", {"amount": 600}), "succeeded")

    assert before == {} and "chosen" not in agent.metrics()
    assert agent.counts("decisions") == {
        (small, "allowed"): 2,
        ("large", "pending"): 1,
        ("absurd", "denied"): 1,
        ("brief", "pending"): 1,
        ("default", "pending"): 1,
        ("(doubt)", "pending"): 1,
        ("(asked)", "pending"): 1,
    }
    eventually(lambda: ("brief", "expired") in agent.counts("outcomes"))
    assert agent.counts("outcomes") == {
        (small, "succeeded"): 1,
        (small, "failed"): 1,
        ("large", "succeeded"): 1,
        ("brief", "expired"): 1,
    }
    assert "ep_time_to_sign_seconds_count 1\n" in agent.metrics()


def test_an_observing_gate_counts_what_it_would_have_decided(server):
    limit = (
        "[[limit]]\nname = 'three'\naction = 'refund'\nmax = 3\nwindow = '1h'\ndecision = 'deny'"
    )
    agent = Agent(server, "mode = 'observe'\n" + POLICY + limit)
    for amount in (1, 600, 9999, 2):
        agent.begin("refund", {"amount": amount})
    assert agent.counts("decisions") == {
        (r"small \"refunds\"", "would_allow"): 1,
        ("large", "would_signoff"): 1,
        ("absurd", "would_deny"): 1,
        ("three", "would_deny"): 1,
    }


def test_concurrent_calls_beside_another_process_are_each_counted_once(server):
    agent = Agent(server)

    def call(n):
        if n % 10 == 0:
            server.key(f"other-{n}")
        agent.begin("slow", {"n": n, "items": list(range(30))}, lease=n)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(120)))
    assert agent.counts("decisions") == {("slow", "allowed"): 120}
