"""Tests of what a guarded tool can read about its current run."""

import asyncio
import signal
import sys
from decimal import Decimal

import ep_sdk
import pytest
from harness import ALLOW, eventually

UNTIL_IT_IS_LOST = """
import time, ep_sdk

@ep_sdk.Client().guard("pay")
def pay():
    print("started", flush=True)
    while not ep_sdk.current().lost:
        time.sleep(0.05)
    print(ep_sdk.current().lost)

pay()
"""


@pytest.fixture
def ep(gate):
    gate.policy(ALLOW)
    return ep_sdk.Client(home=gate.home)


def test_a_retry_has_its_own_id_and_the_first_runs_key(gate, ep, dana):
    seen = []

    @ep.guard("pay")
    def pay():
        seen.append((ep_sdk.current().request_id, ep_sdk.current().idempotency_key))
        if len(seen) == 1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        pay()
    with pytest.raises(ep_sdk.Pending) as held:
        pay()
    dana.approve(held.value.url)
    pay()
    first, retry = (request["id"] for request in gate.lines("log"))
    assert seen == [(first, first), (retry, first)]
    assert ep_sdk.current() is None


def test_nested_and_concurrent_tools_each_see_their_own_run(gate, ep):
    @ep.guard("outer")
    async def outer(n):
        inner = ep.guard("inner")(lambda n: ep_sdk.current().request_id)(n)
        await asyncio.sleep(0.01)
        return {inner: ("inner", n), ep_sdk.current().request_id: ("outer", n)}

    async def both():
        one, two = await asyncio.gather(outer(1), outer(2))
        return one | two

    seen = asyncio.run(both())
    log = gate.lines("log")
    assert seen == {each["id"]: (each["action"], each["parameters"]["n"]) for each in log}
    assert len(seen) == 4


def test_a_permits_block_is_inside_its_run(ep):
    with ep.permit("pay", {}) as permit:
        assert ep_sdk.current().request_id == permit.request["id"]
    assert ep_sdk.current() is None


def test_a_tool_learns_that_its_run_was_settled_while_it_was_suspended(gate, ep, dana):
    process = gate.start("-c", UNTIL_IT_IS_LOST, executable=sys.executable)
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal.SIGSTOP)
    run = gate.json("log")
    eventually(lambda: gate.status(run) == "unknown")
    dana.approve(gate.json("resolve", run["id"], "not-executed", expect=3)["url"])
    process.send_signal(signal.SIGCONT)
    assert "a person has since settled it" in process.stdout.readline()


def test_a_requests_numbers_come_back_as_they_were_given(ep):
    args = {"price": 19.99, "id": 2**70 + 1, "rate": Decimal("0.1000000000000000000001")}
    assert ep.request("pay", args)["parameters"] == args
