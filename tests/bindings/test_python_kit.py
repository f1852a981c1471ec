"""Tests of `ep_sdk.testing`, and of its pytest fixtures."""

import asyncio
import os
import socket
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import ep_sdk
import pytest
from ep_sdk.testing import Gate
from harness import ALLOW, eventually
from packages import examples, run

LIMITED = f"""{ALLOW}
[[limit]]
action = "pay"
max = 1
window = "24h"
decision = "deny"
"""


@pytest.fixture
def ep(gate):
    """A client whose own gate allows everything."""
    gate.policy(ALLOW)
    with ep_sdk.Client(home=gate.home, agent="bot") as client:
        yield client


@pytest.fixture
def pay(ep):
    return ep.guard("pay")(lambda amount: f"paid {amount}")


def raised(kind, call, *args, **options):
    with pytest.raises(kind) as caught:
        call(*args, **options)
    return caught.value


def test_the_manuals_tests_pass_under_pytest(gate):
    source = "\n".join(examples("docs/testing.md", "python"))
    (gate.folder / "test_manual.py").write_text(source)
    (gate.folder / "test_other.py").write_text(
        "import sys\ndef test_it():\n    assert 'ep_sdk' not in sys.modules\n"
    )
    # Other packages' plugins are slow to load.
    env = gate.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    line = [sys.executable, "-m", "pytest", "-p", "ep_sdk"]
    assert "2 passed" in run(*line, "test_manual.py", cwd=gate.folder, env=env)
    assert "1 passed" in run(*line, "test_other.py", cwd=gate.folder, env=env)
    assert gate.lines("log") == []


@pytest.mark.parametrize("ep_policy", ["[default]\nquorum = 2"])
def test_the_fixture_signs_for_a_quorum(pay, ep_gate):
    held = raised(ep_sdk.Pending, pay, 900)
    assert ep_gate.approve(held.request, by="dana", comment="Fine")["status"] == "pending"
    approvals = ep_gate.approve(held.request_id)["approvals"]
    assert [(each["approver"], each["comment"]) for each in approvals] == [
        ("dana", "Fine"),
        ("approver1@example.com", None),
    ]
    assert pay(900) == "paid 900"
    report = ep_sdk.verify(ep_gate.receipt(held), pins=ep_gate.pins())
    assert report.authorizes("pay", {"amount": 900}, approvals=2)


def test_a_client_uses_its_own_gate_before_and_after(gate, ep, pay):
    pay(1)
    with Gate() as kit:
        held = raised(ep_sdk.Pending, pay, 2)
        assert kit.reject(held, comment="No")["rejected_by"] == "approver1@example.com"
        assert raised(ep_sdk.Denied, pay, 2).code == "rejected"
        receipt = kit.receipt(held)
    assert not ep_sdk.verify(receipt, pins=ep.pins()).valid
    assert pay(2) == "paid 2"
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 2


def test_a_production_key_reaches_no_server_from_threads_or_tasks(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("EP_BASE_URL", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("EP_API_KEY", "ep_live_own_production")
        pay = ep_sdk.Client(agent="billing").guard("pay")(lambda amount: amount)

        @ep_sdk.AsyncClient().guard("ship", wait=True)
        async def ship(order):
            return order

        async def approve_while_it_waits(kit):
            task = asyncio.create_task(ship(1))
            while not (pending := kit.pending()):
                await asyncio.sleep(0.01)
            kit.approve(pending[0])
            return await task

        with Gate(ALLOW.replace("*", "pay")) as kit, ThreadPoolExecutor(4) as pool:
            assert list(pool.map(pay, range(4))) == [0, 1, 2, 3]
            assert asyncio.run(approve_while_it_waits(kit)) == 1
            assert [each["agent"] for each in kit.requests()] == ["billing"] * 4 + ["local"]
        server.setblocking(False)
        raised(BlockingIOError, server.accept)


def test_the_clock_moves_windows_and_conditions(pay):
    with Gate(LIMITED) as kit:
        pay(1)
        kit.advance(timedelta(hours=23))
        raised(ep_sdk.Denied, pay, 2)
        kit.advance(3601)
        pay(2)
        kit.set_policy("[[rule]]\naction = 'pay'\nwhen = 'now.getHours() == 3'\ndecision = 'allow'")
        night = (kit.now() + timedelta(days=1)).replace(hour=3, minute=0)
        kit.advance_to(night)
        pay(3)
        kit.advance(3600)
        held = raised(ep_sdk.Pending, pay, 4)
        kit.advance(4 * 3600)
        assert "is expired" in str(raised(ep_sdk.Denied, kit.approve, held))


def test_misuse_gets_a_clear_error(gate, ep, pay):
    def message(call, *args, **options):
        return str(raised(ep_sdk.InvalidInput, call, *args, **options))

    assert "line 2" in message(Gate, "[[rule]]\naction = ")
    assert "must be text" in message(Gate, Path("policy.toml"))
    assert "approvers" in message(Gate, approvers="dana")
    foreign = ep.request("pay", {})
    with Gate() as kit:
        with pytest.raises(ep_sdk.Pending) as held:
            pay(1)
        assert "Give its `value`" in message(kit.approve, held)
        for wrong in [None, 7, {}, ep_sdk.InvalidInput("no request")]:
            assert "names no request" in message(kit.approve, wrong)
        assert "tr_" in message(kit.approve, "p_1")
        assert "not a request of this test gate" in message(kit.approve, foreign)
        assert "by must be text" in message(kit.approve, held.value, by=["dana"])
        for wrong in [-1, "1h", True, float("nan")]:
            assert "seconds" in message(kit.advance, wrong)
        assert "hundred years" in message(kit.advance, float("inf"))
        assert "time zone" in message(kit.advance_to, datetime(2100, 1, 1))
        assert "already open" in message(Gate)
        kit.approve(held.value)
        assert "is approved, not pending" in str(raised(ep_sdk.Denied, kit.approve, held.value))
    assert "closed" in message(kit.approve, held.value)
    assert "closed" in message(kit.__enter__)
    kit.close()
    assert gate.status(foreign) == "approved"


def test_a_wait_stays_in_the_test_gate_when_that_closes(ep):
    with ThreadPoolExecutor(1) as pool:
        with Gate() as kit:
            waiting = pool.submit(ep.guard("pay", wait=True)(lambda: "ran"))
            eventually(kit.pending)
        assert raised(ep_sdk.Denied, waiting.result).code == "frozen"


def test_an_async_call_that_began_in_the_test_gate_never_reaches_the_real_one(gate):
    async def main(ep):
        for round in range(20):
            with Gate():
                calls = [asyncio.create_task(ep.request("pay", [round, n])) for n in range(8)]
                await asyncio.sleep(0)
            await asyncio.gather(*calls, return_exceptions=True)
        await ep.request("pay", "afterwards")

    asyncio.run(main(ep_sdk.AsyncClient(home=gate.home)))
    assert [request["parameters"] for request in gate.lines("log")] == ["afterwards"]


def test_it_leaves_no_file_socket_or_thread(gate):
    program = """
        import os, time, ep_sdk
        def held():
            return [len(os.listdir(f"/proc/self/{kind}")) for kind in ("fd", "task")]
        before = held()
        with ep_sdk.testing.Gate() as gate:
            pay = ep_sdk.Client().guard("pay")(lambda: None)
            try:
                pay()
            except ep_sdk.Pending as pending:
                kept = pending
                gate.approve(pending)
            pay()
            links = [entry.path for entry in os.scandir("/proc/self/fd")]
            assert not [it for it in links if "socket" in os.path.realpath(it)]
        deadline = time.monotonic() + 30
        while held() != before:
            assert time.monotonic() < deadline, (before, held())
            time.sleep(0.01)
        ep_sdk.testing.Gate()  # It is never closed.
    """
    with tempfile.TemporaryDirectory() as folder:
        run(sys.executable, "-c", textwrap.dedent(program), env=gate.env | {"TMPDIR": folder})
        assert os.listdir(folder) == []
    assert not gate.home.exists()


def test_a_forked_child_can_use_no_gate_and_does_not_close_its_parents(gate):
    gate.policy(ALLOW)
    program = """
        import os, sys, ep_sdk
        pay = ep_sdk.Client().guard("pay")(lambda: "ran")
        with ep_sdk.testing.Gate(sys.argv[1]) as gate:
            if os.fork() == 0:
                for call in [pay, ep_sdk.Client, ep_sdk.testing.Gate, gate.requests]:
                    try:
                        call()
                    except ep_sdk.EpError as error:
                        print("forked" in str(error))
                sys.exit()
            os.wait()
            print(pay(), len(gate.requests()))
    """
    said = run(sys.executable, "-c", textwrap.dedent(program), ALLOW, env=gate.env)
    assert said.split() == ["True"] * 4 + ["ran", "1"]
    assert gate.lines("log") == []
