"""Tests of `ep log`, `ep policy draft --history` and `ep policy test --history`."""

import csv
import io
import json
import re
import tomllib

import pytest
from harness import ALLOW, faketime, protect, write
from servers import Bot, Server

OBSERVE = "mode = 'observe'\n[default]\n"
REFUNDS = "[[rule]]\nname = 'refunds'\naction = 'refund'\ndecision = 'allow'\n"
RUN_REFUNDS = REFUNDS + "when = 'true || command == null'\n"


def limit(maximum, decision="deny", window="24h"):
    keys = f"per = 'agent'\nsum = 'args.amount'\nmax = {maximum}\nwindow = '{window}'\n"
    return f"[[limit]]\nname = 'daily'\naction = 'refund'\n{keys}decision = '{decision}'\n"


def replay(gate, policy, *options):
    """Returns each change as (id, was, now), and the summary."""
    write(gate, {"new.toml": policy})
    command = ["--json", "policy", "test", "--history", "--policy", "new.toml", *options]
    done = gate.run(*command, expect=None)
    *changes, summary = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, summary["changed"]) == (int(bool(changes)), len(changes))
    return [(each["id"], each["was"], each["now"]) for each in changes], summary


def refund_at(gate, time, expect=0, **params):
    """Runs a refund with the gate's clock at `time` in UTC, and returns its request's id."""
    gate.prefix = faketime(time + " UTC")
    gate.run(*protect(params, action="refund"), expect=expect)
    (request,) = gate.lines("log", "--limit", "1")
    gate.prefix = []
    return request["id"]


def test_an_auditor_filters_the_log(either_server):
    gate, bot = either_server.gate, Bot(either_server)
    gate.policy(REFUNDS + "secret = ['card']\n[default]\ndecision = 'deny'\n")
    small, large = (bot.run("refund", amount=amount, card="4242")["id"] for amount in (5, 900))
    denied = Bot(either_server, "other").run("db.drop")["id"]
    auditor = either_server.user("auditor", "--audit")

    def found(*options):
        return [request["id"] for request in auditor.lines("log", *options)]

    assert found() == found("--since", "1h", "--until", "9999-12-31") == [small, large, denied]
    assert found("--limit", "2") == [denied, large]
    assert found("--action", "refund", "--limit", "1") == found("--where", "args.amount > 500")
    assert found("--agent", "other") == found("--status", "denied") == [denied]
    assert found("--action", "db.*") == [denied]
    assert found("--until", "1h") == found("--signer", "nobody") == []

    done = auditor.run("log", "--where", "args.amount > 500")
    assert done.stdout.endswith('refund  (bot)  {"amount": 900, "card": <secret>}\n')
    assert "left out 1 request that --where could not test" in done.stderr


def test_the_log_shows_signers_and_a_date_is_a_whole_day(gate, dana):
    url = gate.json(*protect({"id": 1}), expect=3)["url"]
    dana.approve(url)
    assert "[signed by dana]" in gate.run("log", "--signer", "DANA").stdout
    day = gate.json("log")["requested_at"][:10]
    assert len(gate.lines("log", "--since", day, "--until", day)) == 1


def test_agents_text_stays_text_in_a_terminal_and_a_spreadsheet(gate):
    gate.policy(ALLOW)
    args = '{"iban": "007", "n": 12345678901234567890, "note": "a\\u001b[2J\\n=1,\\"x"}'
    gate.run(*protect(args, "--agent", "0042", action="=SUM(A1)"))
    shown = r'{"iban": "007", "n": 12345678901234567890, "note": "a\u{001B}[2J\n=1,\"x"}'
    assert shown in gate.run("log").stdout
    (row,) = csv.DictReader(io.StringIO(gate.run("log", "--format", "csv").stdout))
    assert (row["action"], row["agent"], row["arguments"]) == ("'=SUM(A1)", "'0042", shown)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("log --since yesterday", "a time is a date such as"),
        ("log --since 2026-02-30", "a time is a date such as"),
        ("log --since 1d --until 2d", "earlier than"),
        ("log --status done", "succeeded"),
        ("log --limit 0", "--limit"),
        ("log --where amount>1", "`amount` is not defined"),
        ("log --where 1+1", "true or false"),
        ("log --format csv --json", "choose one"),
        ("log --agent bot export", "do not apply"),
        ("policy draft", "--name"),
        ("policy draft --history", "no requests to draft from"),
        ("policy draft --history --name x", "cannot be used with"),
        ("policy draft --since 1d", "--history"),
        ("policy test --since 1d", "--history"),
        ("policy test pay --history", "cannot be used with"),
        ("policy test pay --since 1d", "cannot be used with"),
    ],
)
def test_bad_input_is_named(gate, line, words):
    done = gate.run(*line.split(), expect=2)
    assert words in done.stdout + done.stderr


def test_a_draft_is_safe_and_its_suggestions_work(server):
    gate, bot = server.gate, Bot(server)
    gate.policy(OBSERVE)
    for number in range(10):
        bot.run("refund", payment_id=f"p_{number}", amount=4000 if number == 9 else 95.5)
    bot.run("get_order", api_token="canary")
    for name in ('x"\\u000a[[rule]]#', "get_a.*", "*", "get_a, get_b"):
        bot.run(name, **{'amount"\n[[rule]]': 1, "id": "canary\n[[rule]]"})
    gate.run("policy", "draft", "--history")
    text = (gate.folder / "history-policy.toml").read_text()
    decisions = {rule["action"]: rule["decision"] for rule in tomllib.loads(text)["rule"]}
    assert decisions == {"refund": "signoff", "get_order": "allow", 'x"\\u000a[[rule]]#': "signoff"}
    assert "canary" not in text and "Requests left out: 3." in text

    taken = re.sub(r"(?m)^#(?=\S)", "", text)
    policy = tomllib.loads(taken)
    assert [rule.get("secret") for rule in policy["rule"][:1]] == [["api_token"]]
    assert (policy["rule"][1]["once"], policy["limit"][0]["max"]) == ("args.payment_id", 4900)
    changes, _ = replay(gate, taken)
    assert [change[1:] for change in changes] == [("signoff", "allow")] * 10


def test_a_replay_counts_only_the_runs_that_the_policy_would_have_let_through(either_server):
    gate, bot, other = either_server.gate, Bot(either_server), Bot(either_server, "other")
    gate.policy("mode = 'observe'\n" + REFUNDS)
    bot.run("refund", id="a", amount=60)
    bot.run("refund", "not_executed", id="b", amount=40)
    too_much = bot.run("refund", id="c", amount=50)["id"]
    other.run("refund", id="d", amount=100)
    repeat = bot.run("refund", id="a", amount=1)["id"]
    near = bot.run("refund", id="A ", amount=1)["id"]
    # Of those, only the run that people would have been asked to sign booked its amount.
    bot.run("refund", id="c", amount=30)
    bot.run("refund", id="b", amount=9)
    last = bot.run("refund", id="e", amount=0.01)["id"]

    auditor = either_server.user("auditor", "--audit")
    changes, summary = replay(
        auditor, "mode = 'observe'\n" + REFUNDS + "once = 'args.id'\n" + limit(100)
    )
    expected = [(too_much, "deny"), (repeat, "deny"), (near, "signoff"), (last, "deny")]
    assert (changes, summary["judged"]) == ([(id, "allow", now) for id, now in expected], 9)


def test_the_policy_that_was_enforced_changes_nothing(gate, dana):
    gate.policy(RUN_REFUNDS + "once = 'args.id'\n" + limit(100, "signoff"))

    def refund(id, amount, expect):
        return gate.run(
            "--json", *protect({"id": id, "amount": amount}, action="refund"), expect=expect
        )

    refund("a", 60, 0)
    url = json.loads(refund("b", 50, 3).stdout)["url"]
    # The request that waits counts only once it runs.
    refund("c", 10, 0)
    refund("a", 1, 1)
    refund("C", 1, 3)
    dana.approve(url)
    refund("b", 50, 0)
    refund("d", 1, 3)
    assert gate.run("policy", "test", "--history").stdout == "0 of 6 decisions would change.\n"


def test_a_replay_uses_each_requests_time_and_counts_runs_before_since(gate):
    gate.policy(RUN_REFUNDS)
    refund_at(gate, "2026-03-01 10:00:00", amount=500)
    within = refund_at(gate, "2026-03-02 09:00:00", amount=10)
    refund_at(gate, "2026-03-02 11:00:00", amount=10)
    night = refund_at(gate, "2026-03-02 22:00:00", amount=10)
    hours = "[[rule]]\naction = 'refund'\ndecision = 'signoff'\n"
    hours += "when = 'now.getHours(\"Europe/Berlin\") >= 18'\n"
    changes, summary = replay(gate, RUN_REFUNDS + hours + limit(100), "--since", "2026-03-02")
    assert changes == [(within, "allow", "deny"), (night, "allow", "signoff")]
    assert summary["judged"] == 3
    late = gate.lines("log", "--where", "now.getHours() >= 18")
    assert [request["id"] for request in late] == [night]


def test_a_run_counts_in_a_replay_though_the_clock_then_steps_back(gate):
    gate.policy(RUN_REFUNDS)
    refund_at(gate, "2026-03-01 10:00:00", id=1)
    repeat = refund_at(gate, "2026-03-01 09:00:00", id=1)
    assert replay(gate, RUN_REFUNDS + "once = 'args.id'\n")[0] == [(repeat, "allow", "deny")]


def test_observed_runs_that_need_a_signature_count_towards_a_replays_limits(server):
    server.gate.policy(OBSERVE)
    bot = Bot(server)
    *_, third = (bot.run("refund", amount=40, id=number)["id"] for number in range(3))
    repeat = bot.run("refund", amount=1, id=0)["id"]
    policy = REFUNDS.replace("allow", "signoff") + "once = 'args.id'\n" + limit(100)
    changes, _ = replay(server.gate, policy)
    assert changes == [(third, "signoff", "deny"), (repeat, "signoff", "deny")]


def test_a_draft_keeps_the_secrets_that_were_hidden(server):
    gate, bot = server.gate, Bot(server)
    gate.policy("mode = 'observe'\n" + REFUNDS + "secret = ['card']\n")
    bot.run("refund", card="canary", context={"user": "u_1"})
    gate.run("policy", "draft", "--history")
    gate.run("policy", "apply", "history-policy.toml")
    bot.run("refund", card="canary")
    table = gate.run("log", "--format", "csv").stdout
    assert "canary" not in table
    assert [row["context"] for row in csv.DictReader(io.StringIO(table))] == ['{"user": "u_1"}', ""]


def test_a_draft_does_not_allow_a_read_that_was_denied(server):
    server.gate.policy("[default]\ndecision = 'deny'\n")
    Bot(server).run("get_order")
    server.gate.run("policy", "draft", "--history", "--output", "draft.toml")
    (rule,) = tomllib.loads((server.gate.folder / "draft.toml").read_text())["rule"]
    assert rule == {"action": "get_order", "decision": "signoff"}


def test_a_replay_says_what_it_could_not_judge_and_what_was_never_reached(gate):
    gate.policy(REFUNDS + "secret = ['card']\n")
    bot = Bot(Server(gate))
    bot.run("refund", amount=1, card="4242")
    bot.run("refund", amount=2, items=[{"pin": 1}])
    gate.run("log", "erase", bot.run("refund", amount=3)["id"])
    gate.run("freeze")
    bot.run("refund", amount=4)

    policy = REFUNDS + "when = 'args.amount > 0 || args.card == \"\" || has(args.ammount)'\n"
    policy += "secret = ['items.pin', 'cvc']\n"
    policy += "[[rule]]\nname = 'unused'\naction = 'wire'\nwhen = 'args.x'\ndecision = 'deny'\n"
    changes, summary = replay(gate, policy)
    assert (changes, summary["unmatched_rules"]) == ([], ["unused"])
    assert summary["not_judged"] == {"erased": 1, "secret": 1, "undecided": 1}
    assert [each["argument"] for each in summary["unseen_arguments"]] == ["ammount", "cvc"]
