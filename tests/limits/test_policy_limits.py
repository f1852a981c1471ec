"""Tests of the limits on a policy's size and evaluation time."""

import json

import pytest
from harness import ALLOW, BARE_ALLOW, protect
from limits import Limit, MiB, each, ep, ledger, nested


def when(condition):
    return f"{BARE_ALLOW}when = '{condition}'\n"


def capped(window):
    return f"[[limit]]\naction = '*'\nmax = 9\nwindow = '{window}'\ndecision = 'deny'\n"


def applying(text_of):
    def attempt(gate, n):
        ep(gate, "policy", "apply", "-", input=text_of(n))
        gate.run(*protect())

    return attempt


@each(
    Limit("bytes", MiB, applying(lambda n: ALLOW.ljust(n, "#")), "1048576 bytes", far=16 * MiB),
    Limit("rules", 2000, applying(lambda n: ALLOW * n), "2000 rules", far=14_000),
    Limit("limits", 200, applying(lambda n: ALLOW + capped("1s") * n), "200 limits", far=9000),
    Limit("window", 366, applying(lambda n: ALLOW + capped(f"{n}d")), '"366d"', far=10**6),
    Limit(
        "expression",
        4096,
        applying(lambda n: when("command != null".ljust(n))),
        "4096 bytes",
        far=500_000,
    ),
    Limit(
        "nesting",
        24,
        applying(lambda n: when(nested(n, "command != null", "()"))),
        "24 deep",
        far=2000,
    ),
)
def test_a_policy(gate, limit):
    limit.check(gate, lambda: (ledger(gate), (gate.home / "policy.toml").read_text()))


def test_a_policy_at_both_limits_is_read_in_one_pass(gate, caps):
    """One pass takes a fraction of a second. A pass for each rule would far exceed the CPU cap."""
    caps.seconds = 5
    text = (ALLOW.ljust(MiB // 2000 - 1, "#") + "\n") * 2000
    assert "2000 rules" in ep(gate, "policy", "check", "-", input=text)


@pytest.mark.parametrize("rules", [1, 50])
def test_loops_that_would_run_for_hours_are_cut_short_and_allow_nothing(gate, rules):
    gate.policy(
        when("args.all(a, args.all(b, args.all(c, a + b + c >= 0))) && command != null") * rules
    )
    gate.run(*protect([1]))
    endless = json.dumps([1] * 5000)
    said = gate.run("policy", "test", "pay", "--params", endless, expect=3).stdout
    # Which of the two limits comes first depends on the machine.
    assert "takes too long" in said or "takes over 1000000 steps" in said
    gate.run(*protect(endless), expect=3)
    assert gate.effects() == ["[1]"]
