"""Tests that each run reports its own outcome, and only once its work has finished."""

import asyncio
import functools
from concurrent.futures import Future

import ep_sdk
import pytest
from harness import ALLOW, eventually


@pytest.fixture
def ep(gate):
    gate.policy(ALLOW + "[[rule]]\naction = 'held'\ndecision = 'signoff'\n")
    return ep_sdk.Client(home=gate.home)


def statuses(gate):
    return {request["action"]: request["status"] for request in gate.lines("log")}


def test_an_inner_tools_not_executed_does_not_speak_for_the_outer_one(gate, ep):
    @ep.guard("inner")
    def inner():
        raise ep_sdk.NotExecuted

    with pytest.raises(ep_sdk.NotExecuted):
        ep.guard("outer")(lambda: inner())()
    assert statuses(gate) == {"inner": "not_executed", "outer": "unknown"}


def test_the_inner_block_is_the_one_entered_last_whichever_permit_came_first(gate, ep):
    inner, outer = ep.permit("inner", {}), ep.permit("outer", {})
    with pytest.raises(ep_sdk.NotExecuted), outer, inner:
        raise ep_sdk.NotExecuted
    assert statuses(gate) == {"inner": "not_executed", "outer": "unknown"}


def test_a_not_executed_that_was_kept_from_an_earlier_run_does_not_count_again(gate, ep):
    login = Future()
    login.set_exception(ep_sdk.NotExecuted())
    for name in ("first", "second"):
        with pytest.raises(ep_sdk.NotExecuted):
            ep.guard(name)(lambda: login.result())()
    assert statuses(gate) == {"first": "not_executed", "second": "unknown"}


def test_an_inner_refusal_does_not_say_that_the_outer_tool_never_ran(gate, ep):
    with pytest.raises(ep_sdk.NestedRefusal) as caught:
        ep.guard("outer")(lambda: ep.guard("held")(lambda: None)())()
    assert isinstance(caught.value.__cause__, ep_sdk.Pending)
    assert not isinstance(caught.value, ep_sdk.EpError)
    assert statuses(gate) == {"held": "pending", "outer": "unknown"}


def test_a_future_is_reported_when_it_is_done(gate, ep):
    good, bad = (ep.guard(name)(lambda: Future())() for name in ("good", "bad"))
    assert set(statuses(gate).values()) == {"running"}
    good.set_result(1)
    bad.set_exception(OSError())
    assert statuses(gate) == {"good": "succeeded", "bad": "unknown"}


def test_an_async_tools_task_is_reported_when_it_is_done(gate, ep):
    async def fail():
        raise OSError

    @ep.guard("later")
    async def later():
        return asyncio.create_task(fail())

    async def main():
        with pytest.raises(OSError):
            await (await later())

    asyncio.run(main())
    eventually(lambda: statuses(gate) == {"later": "unknown"})


def test_a_delegation_confines_nested_calls_and_bare_operations(gate, ep):
    part = ep.api.delegate(agent="local", bounds={"scope": ["outer"]})["id"]
    with pytest.raises(ep_sdk.NestedRefusal):
        ep.guard("outer", delegation=part)(lambda: ep.guard("inner")(lambda: None)())()
    with pytest.raises(ep_sdk.InvalidInput, match=part):
        confined = ep_sdk.Client(home=gate.home, delegation=part)
        confined.api.begin(action={"name": "bare", "args": 1}, lease="ab" * 32)
    assert statuses(gate) == {"outer": "unknown", "inner": "pending"}


def test_a_generator_in_disguise_is_never_a_success(gate, ep):
    def steps():
        yield

    with pytest.raises(ep_sdk.InvalidInput, match="generator"):
        ep.guard("wrapped")(functools.wraps(steps)(lambda: steps()))
    with pytest.raises(TypeError, match="generator"):
        ep.guard("returned")(lambda: steps())()
    assert statuses(gate) == {"returned": "unknown"}


def test_a_static_methods_cls_is_an_argument(gate, ep):
    class Airline:
        @staticmethod
        @ep.guard("book")
        def book(cls): ...

    Airline.book("first")
    assert gate.json("log")["parameters"] == {"cls": "first"}


def test_an_async_on_change_is_awaited_or_refused(ep):
    async def note(request):
        seen.append(request["action"])

    async def tool(): ...

    seen = []
    asyncio.run(ep.guard("pay", on_change=note)(tool)())
    with pytest.raises(ep_sdk.InvalidInput, match="on_change"):
        ep.guard("other", on_change=note)(lambda: pytest.fail("it ran"))()
    assert seen == ["pay"]


def test_an_option_is_checked_at_once_and_none_erases_no_default(ep):
    with pytest.raises(ep_sdk.InvalidInput, match="callid"):
        ep.guard("pay", callid="c")(lambda: None)
    pay = ep.guard("pay", call_id="c")(lambda: None)
    pay()
    with pytest.raises(ep_sdk.AlreadyDone), ep_sdk.call(call_id=None):
        pay()
