"""Tests of the size limits on an agent's request, and on the text that people attach to it."""

from harness import ALLOW, page_at, protect
from limits import (
    V1,
    Limit,
    MiB,
    Quota,
    Refused,
    compact,
    each,
    ep,
    ledger,
    names,
    nested,
    object_of,
)


def run(gate, params, *options, **details):
    ep(gate, *protect(params, *options, **details))
    assert gate.effects() == [params]


def params(gate, n):
    (gate.folder / "params.json").write_text(text := compact(object_of(n)))
    ep(gate, *protect("@params.json"))
    assert gate.effects() == [text]


def receiver(gate, n):
    ep(gate, "notify", "add", "webhook", f"http://localhost/{n}")
    assert len(gate.lines("notify", "list")) == n


@each(
    Limit("--params", 100_000, params, "at most 100000 bytes", far=MiB),
    Limit("nesting", 48, lambda g, n: run(g, nested(n)), "the limit is 48"),
    Limit("exponent", 9, lambda g, n: run(g, f"[1e-{'9' * n}]"), "nine digits", far=10_000),
    Limit("action", 256, lambda g, n: run(g, "{}", action="a" * n), "256 bytes", far=100_000),
    Limit("agent", 256, lambda g, n: run(g, "{}", "--agent", "a" * n), "256 bytes", far=100_000),
    Limit(
        "call id", 512, lambda g, n: run(g, "{}", "--call-id", "c" * n), "512 bytes", far=100_000
    ),
    Limit(
        "approver",
        128,
        lambda g, n: ep(g, "approver", "invite", "a" * n),
        "1 to 128 ASCII",
        far=100_000,
    ),
    Quota("receivers", 16, receiver, "16 receivers"),
)
def test_by_the_command(gate, limit):
    gate.policy(ALLOW)
    limit.check(gate, lambda: (ledger(gate), gate.effects()))


def arguments(api, n):
    assert api.ask(args := object_of(n))["parameters"] == args


def with_a_command(api, n):
    command = {"argv": ["x" * (MiB // 2)], "cwd": "/"}
    action = {"name": "wire", "args": object_of(n - len(compact(command))), "command": command}
    assert api.send(f"{V1}/requests", {"action": action})["command"] == command


def open_request(api, n):
    assert api.ask({"n": n})["status"] == "pending"


@each(
    Limit("arguments", MiB, arguments, "the limit is 1048576", far=3 * MiB),
    Limit("arguments and command", MiB, with_a_command, "the limit is 1048576"),
    Quota("open requests", 1000, open_request, "1000 open or running requests", long=True),
)
def test_over_http(api, limit):
    limit.check(api, lambda: ledger(api.gate))


def rejection(api, n):
    request = api.ask({"n": n})
    try:
        ep(api.gate, "reject", request["id"], "--comment", "é" * n)
    except Refused:
        assert api.gate.status(request) == "pending"
        raise
    assert "é" * n in api.gate.run("explain", request["id"]).stdout


@each(Limit("comment", 2000, rejection, "2000 characters", far=50_000))
def test_a_comment_is_counted_in_characters(api, limit):
    limit.check(api)


def test_a_number_keeps_every_digit(gate):
    gate.policy(ALLOW)
    number = f"[{'7' * 40_000}.{'3' * 40_000}]"
    run(gate, number)
    assert number[1:-1] in gate.run("log", "export").stdout


def test_nesting_far_past_the_limit_overflows_no_stack(gate):
    assert "64 deep" in gate.run(*protect(nested(40_000)), expect=2).stderr


def test_the_inbox_shows_30_requests_and_finds_the_rest(api):
    for name in names(200, "early-"):
        api.ask({}, name)
    api.ask({}, "latecomer")
    inbox = api.call(f"{V1}/inbox", key=api.key("root", "--admin"))[1]["url"]
    page = page_at(inbox)
    assert (page.count('type="checkbox"'), "All 100+ from" in page) == (30, True)
    assert page_at(inbox + "?search=latecomer").count('type="checkbox"') == 1
    assert len(api.gate.lines("pending")) == 201
