"""Tests of `ep_sdk` with threads, signals, cancellation and forks."""

import asyncio
import signal
import socket
import sqlite3
import subprocess
import sys
import textwrap
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import ep_sdk
import pytest
from harness import ALLOW, ALLOW_ONCE, PATIENCE, eventually

OPENING = """
import os, sys, ep_sdk
ep = ep_sdk.Client()

@ep.guard("pay")
def pay(id):
    with open("effects", "a") as effects:
        print(id, file=effects)
"""


def start(gate, program):
    return gate.start("-uc", OPENING + textwrap.dedent(program), executable=sys.executable)


def output(process):
    said, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    return said


def test_of_many_threads_one_runs(gate):
    gate.policy(ALLOW_ONCE)
    pay = ep_sdk.Client(home=gate.home).guard("pay")(lambda id, attempt: "ran")
    with ThreadPoolExecutor(16) as pool:
        attempts = [pool.submit(pay, "p", attempt) for attempt in range(64)]
    ends = Counter(type(attempt.exception()) for attempt in attempts)
    assert ends == {type(None): 1, ep_sdk.Denied: 63}


def test_other_threads_run_while_the_store_is_locked(gate):
    """If the blocked call held the GIL, this thread could never release the store's lock."""
    gate.policy(ALLOW)
    ep = ep_sdk.Client(home=gate.home)
    holder = start(
        gate,
        """
        import sqlite3
        store = sqlite3.connect(os.environ["EP_HOME"] + "/store.db")
        store.execute("BEGIN IMMEDIATE")
        input("held\\n")
        """,
    )
    assert holder.stdout.readline() == "held\n"
    threading.Timer(0.5, holder.communicate, ["\n"]).start()
    assert ep.guard("pay")(lambda: "ran")() == "ran"


def test_ctrl_c_ends_a_wait_and_leaves_the_request_open(gate):
    waiter = start(gate, "with ep_sdk.call(wait=True): pay(1)")
    assert "/signoff/" in waiter.stderr.readline()
    waiter.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in waiter.communicate(timeout=PATIENCE)[1]
    assert [request["status"] for request in gate.lines("log")] == ["pending"]


def test_ctrl_c_is_heard_while_a_server_says_nothing(gate):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        gate.env |= {"EP_BASE_URL": url, "EP_API_KEY": "ep_live_own_" + "0" * 64}
        caller = start(gate, "pay(1)")
        with mute.accept()[0]:
            caller.send_signal(signal.SIGINT)
            errors = caller.communicate(timeout=PATIENCE)[1]
    assert "KeyboardInterrupt" in errors and "Unavailable" not in errors


def test_ctrl_c_in_the_tool_leaves_its_outcome_unknown(gate):
    gate.policy(ALLOW)
    # Python misses a signal that arrives just before it blocks, so the tool sleeps in short steps.
    runner = start(
        gate,
        """
        import time
        @ep.guard("pay")
        def endless():
            print("running")
            while True: time.sleep(0.05)
        endless()
        """,
    )
    assert runner.stdout.readline() == "running\n"
    runner.send_signal(signal.SIGINT)
    runner.wait(PATIENCE)
    assert gate.lines("log")[-1]["status"] == "unknown"


@pytest.mark.parametrize(
    ("policy", "when", "status"),
    [("", "pending", "pending"), (ALLOW, "running", "not_executed"), (ALLOW, "tool", "unknown")],
)
def test_cancelling_a_task(gate, policy, when, status):
    gate.policy(policy)

    def cancel_at(moment):
        if moment == when == "running":
            raise asyncio.CancelledError
        if moment == when:
            asyncio.current_task().cancel()

    ep = ep_sdk.Client(home=gate.home)

    @ep.guard("pay", wait=True, on_change=lambda request: cancel_at(request["status"]))
    async def pay():
        cancel_at("tool")
        await asyncio.sleep(PATIENCE)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(pay())
    eventually(lambda: gate.lines("log")[-1]["status"] == status)


def test_async_calls_use_their_threads_again(gate):
    gate.policy(ALLOW)
    program = """
        import asyncio, threading
        seen = set()

        @ep.guard("pay")
        async def look(n):
            seen.update(threading.enumerate())

        async def main():
            for n in range(10):
                await look(n)

        asyncio.run(main())
        print(*sorted(thread.name for thread in seen))
        if not os.fork():
            asyncio.run(look("child"))
            sys.exit()
        os.wait()
        """
    assert output(start(gate, program)) == "MainThread ep\n"
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 11


@pytest.mark.parametrize("launch", ["main()", "child.start(); child.join()"])
def test_a_process_waits_at_exit_for_the_report_of_a_cancelled_task(gate, launch):
    """Another process holds the store until the task has been cancelled and its loop closed."""
    gate.policy(ALLOW)
    program = f"""
        import asyncio, multiprocessing

        @ep.guard("pay")
        async def pay():
            print("running")
            os.read(given, 1)
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)

        def main():
            try:
                asyncio.run(pay())
            except asyncio.CancelledError:
                print("cancelled")

        given = os.dup(0)
        child = multiprocessing.get_context("fork").Process(target=main)
        {launch}
        """
    runner = start(gate, program)
    assert runner.stdout.readline() == "running\n"
    with closing(sqlite3.connect(gate.home / "store.db")) as store:
        store.execute("BEGIN IMMEDIATE")
        print(file=runner.stdin, flush=True)
        assert runner.stdout.readline() == "cancelled\n"
        with pytest.raises(subprocess.TimeoutExpired):
            runner.wait(0.5)
    output(runner)
    assert gate.json("log")["status"] == "succeeded"


def test_a_signature_after_cancellation_is_not_spent(gate, dana):
    ep, ran = ep_sdk.Client(home=gate.home), []

    @ep.guard("pay", wait=True)
    async def pay():
        ran.append(1)

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pay(), 1)
        dana.approve(gate.json("pending")["url"])
        await asyncio.sleep(0.5)
        assert (ran, gate.json("log")["status"]) == ([], "approved")
        await pay()

    asyncio.run(main())
    assert ran == [1]


@pytest.mark.parametrize("place", ["embedded", "remote"])
def test_forked_children_share_the_client_and_each_payment_runs_once(request, gate, place):
    gate.policy(ALLOW_ONCE)
    served = request.getfixturevalue("server").user("agent") if place == "remote" else gate
    parent = start(
        served,
        """
        import multiprocessing, threading

        def pay_all(ids):
            for id in ids:
                try:
                    pay(id)
                except ep_sdk.Denied:
                    pass

        pay("first")
        os.environ.pop("EP_BASE_URL", None)
        os.environ["EP_HOME"] += "-not-this"
        busy = threading.Thread(target=pay_all, args=[range(40)])
        busy.start()
        with multiprocessing.get_context("fork").Pool(4) as pool:
            pool.map(pay_all, [range(40)] * 4)
        busy.join()
        pay("last")
        """,
    )
    output(parent)
    assert sorted(served.effects()) == sorted(["first", "last", *map(str, range(40))])
    gate.audit()


def test_a_child_that_outlives_its_parent_loses_nothing(gate):
    """If the child relied on inherited SQLite locks, the parent's exit would delete the journal."""
    gate.policy(ALLOW)
    parent = start(
        gate,
        """
        pay("parent")
        (ready, say_ready), (gone, alive) = os.pipe(), os.pipe()
        if os.fork():
            os.read(ready, 1)
            sys.exit()
        os.close(alive)
        pay("before")
        os.write(say_ready, b".")
        os.read(gone, 1)
        pay("after")
        os._exit(0)
        """,
    )
    output(parent)
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 3


def test_a_fork_inside_a_tool_leaves_the_permit_with_the_parent(gate):
    gate.policy(ALLOW)
    program = """
        with ep.permit("pay", {}) as permit:
            if not os.fork():
                try:
                    permit.report("not_executed")
                except ep_sdk.Unavailable as error:
                    print(error.code)
                sys.exit()
            os.wait()
        """
    assert output(start(gate, program)) == "other_process\n"
    assert gate.json("log")["status"] == "succeeded"


def test_a_fork_that_python_is_not_told_of_is_refused(gate):
    gate.policy(ALLOW)
    program = """
        import ctypes
        pay(1)
        if not ctypes.PyDLL(None).fork():
            try:
                pay(2)
            except ep_sdk.Unavailable as error:
                print(error.code)
            os._exit(0)
        os.wait()
        """
    assert (output(start(gate, program)), gate.effects()) == ("other_process\n", ["1"])


def test_an_interrupt_while_floats_are_encoded_stops_the_call(gate):
    """No bytecode runs between the signal and the encoder, so the encoder runs the handler."""
    program = """
        import ctypes, functools, operator, signal
        from ep_sdk import _native
        signal.signal(signal.SIGUSR1, signal.default_int_handler)
        send = functools.partial(getattr(ctypes.CDLL(None), "raise"), signal.SIGUSR1)
        encode = functools.partial(_native.encode_plain, [0.5])
        try:
            list(map(operator.methodcaller("__call__"), [send, encode]))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert output(start(gate, program)) == "interrupted\n"


def test_a_thread_that_outlives_its_childs_main_thread_reports_its_outcome(gate):
    gate.policy(ALLOW)
    program = """
        import asyncio, multiprocessing, threading

        @ep.guard("later")
        async def later(number):
            return asyncio.ensure_future(asyncio.sleep(0))

        async def work(number):
            await (await later(number))

        def child(number):
            def run():
                threading.main_thread().join()
                asyncio.run(work(number))
            threading.Thread(target=run).start()

        for number in range(4):
            process = multiprocessing.get_context("fork").Process(target=child, args=[number])
            process.start()
            process.join()
    """
    output(start(gate, program))
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 4
