"""Tests of `ep_sdk`: the guard, its individual steps, errors and evidence."""

import asyncio
import inspect
import json
import pickle
import re

import ep_sdk
import pytest
from harness import ALLOW, ALLOW_ONCE, ROOT, TWO_PEOPLE, upstream_accepts
from packages import signing_everything
from servers import free_port


@pytest.fixture(params=["embedded", "remote"])
def ep(request, gate):
    if request.param == "embedded":
        settings = {"home": gate.home}
    else:
        server = request.getfixturevalue("server")
        settings = {"base_url": server.url, "api_key": server.key("local")}
    with ep_sdk.Client(**settings) as client:
        yield client


@pytest.fixture
def ran():
    return []


@pytest.fixture
def pay(ep, ran):
    @ep.guard("pay")
    def pay(id, amount=40):
        """Pays."""
        ran.append((id, amount))
        return "paid"

    return pay


def refusal(kind, call, *args, **kwargs):
    with pytest.raises(kind) as caught:
        call(*args, **kwargs)
    return caught.value


def test_a_call_is_held_signed_and_run_once(gate, ep, dana, pay, ran):
    pending = refusal(ep_sdk.Pending, pay, "p_1")
    assert (pending.code, ran) == ("pending", []) and pending.url in str(pending)
    dana.approve(pending.url)
    assert pay("p_1") == "paid"
    assert refusal(ep_sdk.Pending, pay, "p_1").request_id != pending.request_id
    assert ran == [("p_1", 40)]

    receipt = ep.receipt(pending.request_id)
    report = ep_sdk.verify(receipt, pins=ep.pins())
    assert report.valid and upstream_accepts(gate, receipt)
    assert report.authorizes("pay", {"id": "p_1", "amount": 40.0}, approvals=1, passkey_only=True)
    assert not report.authorizes("pay", {"id": "p_1", "amount": 41})
    assert not report.authorizes("pay", {"id": "p_1", "amount": 40}, approvals=2)
    assert ep_sdk.verify(ep.attestation(pending.request_id), pins=ep.pins()).valid
    refusal(TypeError, bool, report)


def test_the_function_keeps_its_signature_and_docstring(pay):
    assert (pay.__name__, pay.__doc__) == ("pay", "Pays.")
    assert str(inspect.signature(pay)) == "(id, amount=40)"
    refusal(TypeError, pay)


def test_positional_keyword_and_default_arguments_are_one_action(pay):
    calls = [(["p"], {}), (["p", 40], {}), ([], {"amount": 40.0, "id": "p"})]
    found = [refusal(ep_sdk.Pending, pay, *args, **kwargs) for args, kwargs in calls]
    assert len({pending.request_id for pending in found}) == 1
    assert found[0].request["parameters"] == {"id": "p", "amount": 40}


def test_methods_and_ignored_arguments(ep):
    class Bank:
        @ep.guard("pay", ignore=["context"])
        def pay(self, context, *ids, **more): ...

        @ep.guard("pay")
        @classmethod
        def on_class(cls, id): ...

        @staticmethod
        @ep.guard("pay")
        def alone(id): ...

    def bound(*call, **kwargs):
        return refusal(ep_sdk.Pending, *call, **kwargs).request["parameters"]

    assert bound(Bank().pay, object(), 1, 2, note="x") == {"ids": [1, 2], "note": "x"}
    assert bound(Bank.on_class, 1) == bound(Bank.alone, 1) == {"id": 1}
    assert bound(ep.guard("pay")(lambda self: ...), 1) == {"self": 1}
    assert "ctx" in str(refusal(ep_sdk.InvalidInput, ep.guard("pay", ignore=["ctx"]), lambda: ...))


def test_it_waits_for_two_people_and_hears_of_each(gate, ep, dana, pay):
    people = [dana, gate.enrol("lee", vouched_by=dana)]
    gate.policy(TWO_PEOPLE)
    seen = []

    def sign(request):
        seen.append(request["status"])
        if people:
            people.pop().approve(request["url"])

    with ep_sdk.call(wait=True, on_change=sign):
        assert pay("p") == "paid"
    assert seen == ["pending", "pending", "running"]


def test_a_wait_that_runs_out_is_pending_and_logs_the_link(pay, caplog):
    with ep_sdk.call(wait=0.3):
        pending = refusal(ep_sdk.Pending, pay, "p")
    assert pending.url in caplog.text


def test_refusals_are_typed_and_survive_pickling(gate, pay, ran):
    gate.policy(
        ALLOW_ONCE + "[[rule]]\naction = 'pay'\nwhen = 'args.amount > 99'\ndecision = 'deny'"
    )
    with ep_sdk.call(call_id="c"):
        pay("p")
        errors = [refusal(ep_sdk.AlreadyDone, pay, "p")]
    errors += [refusal(ep_sdk.Denied, pay, "p", 41), refusal(ep_sdk.Denied, pay, "q", 100)]
    codes = [pickle.loads(pickle.dumps(error)).code for error in errors]
    assert codes == ["already_done", "once_spent", "policy_denied"]
    assert len(ran) == 1


@pytest.mark.parametrize(
    ("kind", "status"), [(KeyError, "unknown"), (ep_sdk.NotExecuted, "not_executed")]
)
def test_an_exception_reaches_the_caller_and_leaves_its_outcome(gate, ep, kind, status):
    gate.policy(ALLOW)
    error = kind("s3cret")

    @ep.guard("pay")
    def fail():
        raise error

    assert refusal(type(error), fail) is error
    assert gate.lines("log")[-1]["status"] == status
    refusal(ep_sdk.Pending if status == "unknown" else type(error), fail)
    assert "s3cret" not in gate.run("log", "export").stdout


def test_a_tool_that_calls_another_does_not_lend_its_call_id(gate, ep, pay, ran):
    gate.policy(ALLOW)
    with ep_sdk.call(call_id="c"):
        ep.guard("both")(lambda: [pay("p"), pay("p")])()
    assert len(ran) == 2


def test_a_returned_coroutine_runs_inside_the_permit_and_a_generator_is_refused(gate, ep):
    gate.policy(ALLOW)

    async def status():
        return gate.lines("log")[-1]["status"]

    assert asyncio.run(ep.guard("pay")(lambda: status())()) == "running"
    assert asyncio.run(status()) == "succeeded"
    refusal(ep_sdk.InvalidInput, ep.guard("pay"), lambda: (yield))


def test_the_steps(gate, ep, dana):
    request = ep.request("pay", {"n": 1})
    assert ep.wait(request["id"], timeout=0.2)["status"] == "pending"
    dana.approve(request["url"])
    assert ep.wait(request["id"])["status"] == "approved"
    assert (
        refusal(ep_sdk.Denied, ep.consume, request["id"], "pay", {"n": 2}).code == "action_mismatch"
    )
    with ep.consume(request["id"], "pay", {"n": 1}) as permit:
        permit.report("failed", "the bank said no")
    assert ep.get(permit.request["id"])["status"] == "failed"
    assert ep.cancel(ep.request("other", None)["id"])["status"] == "cancelled"


def test_the_async_client_and_an_async_tool(gate):
    async def main():
        async with ep_sdk.AsyncClient(home=gate.home) as ep:

            @ep.guard("pay", wait=True)
            async def pay(n):
                return n

            assert inspect.iscoroutinefunction(pay)
            assert await asyncio.gather(*map(pay, range(5))) == [0, 1, 2, 3, 4]
            async with await ep.permit("pay", 5, wait=True) as permit:
                pass
            receipt = await ep.receipt(permit.request["id"])
            return ep_sdk.verify(receipt, pins=await ep.pins()).authorizes("pay", 5)

    with signing_everything(gate) as signed:
        assert asyncio.run(main())
    assert len(signed) == 6


def test_both_clients_have_the_same_methods_and_every_operation(gate):
    def names(thing):
        return {name for name in dir(thing) if name[0] != "_"}

    table = (ROOT / "ep-core/src/api/table.rs").read_text()
    operations = {name.lower() for name in re.findall(r"^ +(\w+) +=> ", table, re.M)}
    blocking, awaited = ep_sdk.Client(home=gate.home), ep_sdk.AsyncClient(home=gate.home)
    assert names(blocking) == names(awaited) and names(blocking.api) == names(awaited.api)
    assert {name.replace("_", "") for name in names(blocking.api)} == operations


def test_a_client_has_an_agents_rights_and_no_more(ep):
    for error in [
        refusal(ep_sdk.ApiError, ep.api.apply_policy, text=ALLOW),
        refusal(ep_sdk.ApiError, ep.api.invite, approver="me"),
        refusal(ep_sdk.ApiError, ep.api.get_inbox),
    ]:
        assert (error.status, error.code) == (403, "insufficient_permissions")


def test_a_delegation_holds_its_holder(gate, ep, pay):
    gate.policy(ALLOW)
    part = ep.api.delegate(agent="local", bounds={"scope": ["pay"], "uses": 1})
    with ep_sdk.call(delegation=part["id"]):
        pay("p")
        refusal(ep_sdk.Pending, pay, "q")


def test_wrong_settings_are_named(gate, server):
    def ask(**settings):
        ep_sdk.Client(**settings).request("pay", {})

    key = server.key("agent")
    away = refusal(ep_sdk.Unavailable, ask, base_url=f"http://localhost:{free_port()}", api_key=key)
    assert away.code == "authority_unreachable"
    wrong = key[:-1] + "01"[key[-1] == "0"]
    assert refusal(ep_sdk.ApiError, ask, base_url=server.url, api_key=wrong).status == 401
    assert key not in str(refusal(ep_sdk.InvalidInput, ask, home=gate.home, api_key=key))

    ep = ep_sdk.Client(home=gate.home)
    assert "callid" in str(refusal(ep_sdk.InvalidInput, ep.permit, "pay", {}, callid="c"))
    assert "wait" in str(refusal(ep_sdk.InvalidInput, ep.permit, "pay", {}, wait=-1))
    ep.close()
    assert "closed" in str(refusal(ep_sdk.InvalidInput, ep.pins))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_evidence_is_read_as_people_save_it(encoding):
    issuer = ep_sdk.offline.generate_key()
    receipt = ep_sdk.offline.issue_receipt(payload={"é": 1}, secret_key=issuer["secret_key"])
    saved = (json.dumps(receipt, indent=2, ensure_ascii=False) + "\n\n").replace("\n", "\r\n")
    assert ep_sdk.verify(saved.encode(encoding), key=issuer["public_key"]).valid
    assert not ep_sdk.verify(saved, key=ep_sdk.offline.generate_key()["public_key"]).valid
    assert "pins or a key" in str(refusal(ep_sdk.InvalidInput, ep_sdk.verify, saved))


def test_a_ledger_is_audited_offline(gate, ep, pay):
    gate.policy(ALLOW)
    pay("p")
    export = gate.run("log", "export").stdout
    assert ep_sdk.offline.audit_ledger(lines=export.splitlines(), pins=ep.pins())["valid"]
    altered = export.replace('"p"', '"q"').splitlines()
    assert not ep_sdk.offline.audit_ledger(lines=altered, pins=ep.pins())["valid"]
