"""Tests that an action takes effect at most once, despite races, crashes and a full disk."""

import itertools
import json
import signal
from collections import Counter

import pytest
from harness import ALLOW_ONCE, Gate, eventually, kill, program, protect, race

RACERS = 16


def test_sixteen_processes_race_for_one_approval(gate):
    gate.serve()
    gate.enrol("dana").approve(gate.json(*protect(), expect=3)["url"])
    exits = race(gate, [protect()] * RACERS)
    assert (exits[0], exits[1] + exits[3], len(gate.effects())) == (1, RACERS - 1, 1)
    gate.audit()


def test_sixteen_waiters_wake_to_one_approval(gate):
    gate.serve()
    dana = gate.enrol("dana")
    waiters, requests = zip(*(gate.wait_for_person() for _ in range(RACERS)), strict=True)
    (url,) = {request["url"] for request in requests}
    dana.approve(url)
    assert Counter(waiter.wait() for waiter in waiters) == {0: 1, 1: RACERS - 1}
    assert len(gate.effects()) == 1


def test_sixteen_processes_race_for_one_once_value_in_a_new_home(gate):
    gate.home.mkdir()
    (gate.home / "policy.toml").write_text(ALLOW_ONCE)
    asks = [protect({"id": 7, "amount": n}, "--agent", f"agent-{n}") for n in range(RACERS)]
    assert race(gate, asks) == {0: 1, 1: RACERS - 1}
    assert len(gate.effects()) == 1
    gate.audit()


def test_a_process_killed_before_consumption_loses_nothing(gate):
    gate.serve()
    dana = gate.enrol("dana")
    waiter, request = gate.wait_for_person()
    kill(waiter)
    assert gate.status(request) == "pending"

    waiter, again = gate.wait_for_person()
    waiter.send_signal(signal.SIGSTOP)
    dana.approve(request["url"])
    kill(waiter)
    assert (again["id"], gate.status(request), gate.effects()) == (request["id"], "approved", [])

    gate.run(*protect())
    assert (gate.status(request), len(gate.effects())) == ("succeeded", 1)


def tamper(gate, syscalls, fault, when):
    """Uses strace to inject `fault` into `syscalls` in the gate's later `ep` commands."""
    inject = f"inject={syscalls}:{fault}:when={when}"
    gate.prefix = [program("strace"), "-o", "/dev/null", "-e", f"trace={syscalls}", "-e", inject]


def every_chance(gate, syscalls, fault, attempt, onwards=""):
    """Injects the fault at the first call, then the second, and so on until an attempt finishes."""
    for count in itertools.count(1):
        if attempt(lambda count=count: tamper(gate, syscalls, fault, f"{count}{onwards}")):
            return count


@pytest.mark.parametrize("signed", [False, True], ids=["allowed", "signed"])
def test_a_process_killed_at_each_step_never_causes_a_second_effect(gate, signed):
    """Kills `ep` at each store write and sync, as it starts the command, and as it waits for it."""
    gate.policy(ALLOW_ONCE.replace("allow", "signoff") if signed else ALLOW_ONCE)
    gate.serve()
    dana = gate.enrol("dana")
    cases = []

    def attempt(arm):
        cases.append(params := {"id": len(cases)})
        if signed:
            dana.approve(gate.json(*protect(params), expect=3)["url"])
        arm()
        finished = gate.run(*protect(params), expect=None).returncode == 0
        gate.prefix = []
        return finished

    for syscalls in ("pwrite64", "fsync,fdatasync", "clone,clone3,vfork", "wait4,waitid"):
        assert every_chance(gate, syscalls, "signal=KILL", attempt) > 1, syscalls
    eventually(lambda: all(request["status"] != "running" for request in gate.lines("log")))

    before = Counter(json.loads(effect)["id"] for effect in gate.effects())
    statuses = {request["parameters"]["id"]: request["status"] for request in gate.lines("log")}
    endings = set()
    for params in cases:
        ending = (statuses.get(params["id"]), before[params["id"]])
        endings.add((*ending, gate.run(*protect(params), expect=None).returncode))
    assert endings == {
        ("approved" if signed else None, 0, 0),  # Not consumed, so the retry runs.
        ("unknown", 0, 3),  # Consumed but not started. The gate cannot tell, so a person decides.
        ("unknown", 1, 3),  # Run but not reported.
        ("succeeded", 1, 1),
    }
    assert max(Counter(gate.effects()).values()) == 1
    gate.audit()


def test_a_full_disk_refuses_and_loses_nothing(gate):
    gate.policy(ALLOW_ONCE)
    gate.run(*protect({"id": "earlier"}))
    gate.serve()
    checkpoint = gate.save("checkpoint.json", "log", "checkpoint")
    endings = []

    def attempt(arm):
        effects = len(gate.effects())
        arm()
        done = gate.run(*protect({"id": len(endings)}), expect=None)
        gate.prefix = []
        endings.append((done.returncode, len(gate.effects()) - effects, "is full" in done.stderr))
        return endings[-1] == (0, 1, False)

    every_chance(gate, "pwrite64", "error=ENOSPC", attempt, onwards="+")
    assert set(endings) == {(1, 0, True), (0, 1, True), (0, 1, False)}
    assert len(gate.lines("log")) == len(gate.effects())
    gate.audit()
    gate.run("log", "verify", "log.jsonl", "--pins", "pins.json", "--checkpoint", checkpoint)


def test_a_first_use_that_is_killed_leaves_a_home_that_opens(gate):
    def attempt(arm):
        fresh = Gate(gate.folder)
        gate.env["EP_HOME"] = fresh.env["EP_HOME"] = str(gate.folder / f"home-{next(numbers)}")
        arm()
        finished = gate.run("pins", expect=None).returncode == 0
        fresh.run(*protect(), expect=3)
        return finished

    numbers = itertools.count()
    for syscalls in ("pwrite64", "fsync,fdatasync"):
        assert every_chance(gate, syscalls, "signal=KILL", attempt) > 3
