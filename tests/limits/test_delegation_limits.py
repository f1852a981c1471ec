"""Tests of the limits on a delegation's size, and on how many grants the gate tries."""

from datetime import UTC, datetime, timedelta

from limits import V1, KiB, Limit, Quota, Refused, compact, each, ep, ledger, names


def proposing(options_of):
    def attempt(gate, n):
        assert "http://" in ep(gate, "--json", "delegate", "--to", "bot", *options_of(n), expect=3)

    return attempt


def capped(amount):
    return ["--scope", "pay", "--currency", "USD", "--cap", amount]


@each(
    Limit("scope", 64, proposing(lambda n: ["--scope", ",".join(names(n))]), "1 to 64", far=10_000),
    Limit(
        "days",
        366,
        proposing(lambda n: ["--scope", "pay", "--for", f"{n}d"]),
        "366 days",
        far=10**6,
    ),
    Limit("digits", 20, proposing(lambda n: capped("9" * n)), "20 digits", far=10_000),
    Limit("places", 18, proposing(lambda n: capped("0." + "9" * n)), "18 after", far=10_000),
)
def test_a_grant(gate, limit):
    limit.check(gate, lambda: ledger(gate))


def delegate(api, bounds, **more):
    return api.send(f"{V1}/delegations", {"agent": "bot", "bounds": bounds, **more})


def limits(api, n):
    def running(word):
        commands = {"only": {"argv": [word], "cwd": "/"}}
        return delegate(api, {"scope": ["pay"], "commands": commands})["limits"]

    if not hasattr(api, "overhead"):
        api.overhead = len(compact(running("x"))) - 1
    assert len(compact(running("x" * (n - api.overhead)))) == n


def link(api, n):
    parent = {"parent": api.gate.lines("delegate", "list")[-1]["id"]} if n > 1 else {}
    delegate(api, {"scope": ["pay"]}, **parent)


@each(
    Limit("bytes", 64 * KiB, limits, "65536 bytes", far=1000 * KiB),
    Quota("chain", 8, link, "at most 8 delegations"),
)
def test_an_agents_own(api, limit):
    limit.check(api, lambda: ledger(api.gate))


def granted_last(world, n):
    """Adds grants until there are n. The one that fits expires last, so it is tried nth."""
    api, dana = world
    admin = api.key("root", "--admin")
    for place in range(len(api.gate.lines("delegate", "list")), n):
        end = datetime.now(UTC) + timedelta(hours=1 if place else 2)
        bounds = {"scope": ["wire"], "currency": "USD", "cap": "1" if place else "9"}
        bounds["expires_at"] = end.isoformat(timespec="seconds")
        dana.approve(api.call(f"{V1}/grants", {"agent": "bot", "bounds": bounds}, admin)[1]["url"])
    # On a busy machine the lookup may reach its one-second limit first, so try several times.
    for serial in range(10):
        request = api.ask({"amount": 5, "currency": "USD", "serial": [n, serial]})
        if request["status"] == "approved":
            return
    raise Refused(request["status"])


@each(
    Limit("grants tried", 256, granted_last, "pending", long=True),
)
def test_past_the_grants_that_are_tried_a_person_is_asked(api, limit):
    limit.check((api, api.gate.enrol("dana")))
