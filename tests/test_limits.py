"""Tests of the policy's limits and of observing, through the command, servers and pages."""

import json
from collections import Counter

import pytest
from harness import ALLOW, BARE_ALLOW, page_at, protect, race
from servers import Server, another_home

DAILY = """
[[limit]]
name = "a day"
action = "pay"
per = "agent"
sum = "args.amount"
max = 100.5
window = "24h"
decision = "{}"
"""


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_sixteen_processes_on_two_servers_race_for_the_end_of_a_limit(gate, store, request):
    if store == "sqlite":
        servers = [Server(gate), Server(gate)]
    else:
        database = ["--database", request.getfixturevalue("postgres").new_database()]
        servers = [Server(gate, *database), Server(another_home(gate, "b"), *database)]
    gate.policy(ALLOW + DAILY.format("deny"))
    key = servers[0].key("bot")
    users = [another_home(gate, name) for name in "xy"]
    for user, server in zip(users, servers, strict=True):
        user.env |= {"EP_BASE_URL": server.url, "EP_API_KEY": key}
    users[0].run(*protect({"amount": 69.9}))

    hold = ["-c", 'read go && exec "$@"', "sh", gate.started[0].args[0]]
    racers = [
        users[n % 2].start(*hold, *protect({"id": n, "amount": 10.2}), executable="sh")
        for n in range(16)
    ]
    for racer in racers:
        print("go", file=racer.stdin, flush=True)
    assert Counter(racer.wait() for racer in racers) == {0: 3, 1: 13}
    assert sum(len(user.effects()) for user in users) == 4
    (total,) = gate.json("policy", "limits")["totals"]
    assert (total["per"], total["total"], total["left"]) == ("bot", "100.5", "0")


def test_processes_that_embed_the_gate_share_a_limit(gate):
    gate.policy(ALLOW + DAILY.format("deny"))
    assert race(gate, [protect({"id": n, "amount": 30}) for n in range(8)]) == {0: 3, 1: 5}


def test_no_grant_lifts_a_limit_and_the_approver_sees_the_total(gate, dana):
    gate.policy(DAILY.format("signoff"))
    grant = ["--to", "local", "--scope", "pay", "--any-command", "--for", "1h"]
    dana.approve(gate.json("delegate", *grant, expect=3)["url"])
    gate.run(*protect({"amount": 80}))
    held = gate.json(*protect({"amount": 30}), expect=3)
    assert "would pass its limit of 100.5 in 24h" in held["message"]
    assert "80 so far, and 110 with this" in page_at(held["url"])
    assert "80 so far, and 110 with this" in gate.run("explain", held["id"]).stdout
    dana.approve(held["url"])
    gate.run(*protect({"amount": 30}))
    assert "local: 0 left, and 110 used" in gate.run("policy", "limits").stdout
    assert "100.5 left" in gate.run("policy", "limits", "--per", "other").stdout


def test_a_total_outlasts_an_edit_of_the_file(gate):
    gate.policy(ALLOW + DAILY.format("deny"))
    gate.run(*protect({"amount": 80}))
    edited = ALLOW + DAILY.format("deny").replace("24h", "7d") + "when = 'args.amount > 0'"
    (gate.home / "policy.toml").write_text(edited)
    gate.run(*protect({"amount": 30}), expect=1)


def test_a_policy_test_knows_the_time_and_a_limit_that_one_run_passes(gate):
    night = "when = 'now.getHours(\"Europe/Berlin\") >= 18'\n"
    gate.policy(BARE_ALLOW + DAILY.format("deny") + BARE_ALLOW.replace("allow", "signoff") + night)

    def test(amount, at, expect):
        params = json.dumps({"amount": amount})
        gate.run("policy", "test", "pay", "--params", params, "--at", at, expect=expect)

    test(1, "2030-07-01T15:59:59Z", expect=0)
    test(1, "2030-07-01T16:00:00Z", expect=3)
    test(1, "2030-01-01T16:00:00Z", expect=0)
    test(101, "2030-01-01T16:00:00Z", expect=1)


def test_commands_and_pages_say_that_the_gate_only_observes(gate):
    gate.policy("[default]\ndecision = 'deny'")
    server = Server(gate)
    observing = "mode = 'observe'\n[default]\ndecision = 'deny'"
    assert "only observes" in gate.run("policy", "apply", "-", input=observing, expect=1).stderr
    started = gate.run("policy", "apply", "-", "--replace", input=observing)
    assert "only observes" in started.stderr

    agent, auditor = server.user("bot"), server.user("auditor", "--audit")
    for user in (gate, agent):
        assert "it would have been refused" in user.run(*protect()).stderr
        assert len(user.effects()) == 1
    for user in (gate, auditor):
        for command in (["log"], ["pending"], ["policy", "limits"], ["approver", "list"]):
            assert "only observes" in user.run(*command).stderr
        assert "only observes" in user.run("status").stdout

    inbox = server.call("/api/ep/v1/inbox", key=server.key("admin", "--admin"))[1]["url"]
    invitation = gate.json("approver", "invite", "dana")["url"]
    held = gate.json(*protect(action="text.decrypt"), expect=1)
    assert held["status"] == "denied"
    for url in (inbox, inbox.replace("inbox", "delegations"), invitation):
        assert "only observes" in page_at(url)

    receipt = gate.save("receipt.json", "receipt", gate.lines("log")[0]["id"])
    verify = ["verify", receipt, "--pins", gate.save("pins.json", "pins"), "--action", "pay"]
    report = gate.run(*verify, "--params", "{}", "--", *protect()[-3:], expect=1)
    assert "observ" in report.stdout + report.stderr

    assert gate.run("policy", "test", "--history").stderr.count("only observes") == 1
    ended = gate.run("policy", "apply", "-", input="[default]\ndecision = 'deny'")
    assert "only observes" not in ended.stderr


GUARDED = """
[[rule]]
action = "pay"
decision = "signoff"
once = "args.id"
secret = ["card"]
signer = "context.user"
[[limit]]
name = "a day"
action = "pay.*"
max = 3
window = "24h"
decision = "deny"
"""


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ('once = "args.id"', "", "pay loses its `once`"),
        ('"card"', '"pin"', 'pay loses its secret "card"'),
        ('signer = "context.user"', "", "pay loses its `signer`"),
        ('"pay.*"', '"other"', "no longer covers pay.*"),
        ('"pay.*"', '"pay.one"', "no longer covers pay.*"),
    ],
)
def test_dropping_a_safeguard_needs_replace(gate, old, new, loss):
    gate.policy(GUARDED)
    assert (
        loss in gate.run("policy", "apply", "-", input=GUARDED.replace(old, new), expect=1).stderr
    )
    gate.run("policy", "apply", "-", input=GUARDED.replace('"pay"', '"*"').replace("pay.", ""))
