"""Tests that a run that pauses to ask a question continues only if the gate still allows it."""

import pytest
from harness import ALLOW
from servers import Server
from wire import DONE, NEW, Proxied, gate_of

QUESTION = {"resultType": "input_required", "requestState": "s1", "inputRequests": {}}
DENY = "[[rule]]\naction = 'bank.pay'\ndecision = 'deny'\n"
DENY_FORCE = DENY + "when = 'has(args.force) && args.force == true'\n"


def filled(**content):
    return {"action": "accept", "content": content}


def answer(**content):
    return {"requestState": "s1", "inputResponses": {"q": filled(**content)}}


def asked(gate, signer=None):
    """Returns a proxy whose run of `pay` is waiting for the answer to a question."""
    proxy = Proxied(gate, "--wait", "0", revision=NEW)
    if signer:
        signer.approve(gate_of(proxy.client.call("pay", {"amount": 40}))["url"])
    assert proxy.run("pay", {"amount": 40}, QUESTION) == QUESTION
    return proxy


def refusal(proxy, **content):
    code = gate_of(proxy.client.call("pay", {"amount": 40}, **answer(**content)))["code"]
    assert len(proxy.calls()) == 1
    return code


def test_a_freeze_stops_it_and_leaves_it_unknown(gate):
    gate.policy(ALLOW)
    proxy = asked(gate)
    gate.run("freeze")
    assert refusal(proxy) == "frozen"
    assert [request["status"] for request in gate.lines("log")] == ["unknown"]


def test_unfreezing_does_not_revive_it(either_server, gate):
    gate.policy(ALLOW + "repeatable = true")
    proxy = asked(either_server.user("buyer"))
    gate.run("freeze")
    gate.run("unfreeze")
    assert refusal(proxy) == "frozen"
    proxy.run("pay", {"amount": 40}, QUESTION)
    proxy.run("read", {"kind": "frozen"})
    assert proxy.run("pay", {"amount": 40}, **answer(memo="rent")) == DONE


@pytest.mark.parametrize("decision", ["deny", "signoff"])
def test_a_stricter_policy_stops_it(gate, decision):
    gate.policy(ALLOW)
    proxy = asked(gate)
    gate.policy(ALLOW + DENY.replace("deny", decision))
    assert refusal(proxy) == "policy_denied"


def test_revoking_its_approver_stops_it(gate, dana):
    proxy = asked(gate, dana)
    gate.run("approver", "revoke", "dana")
    assert refusal(proxy) == "policy_denied"


def test_revoking_its_grant_stops_it(gate, dana):
    grant = ["--to", "local", "--scope", "bank.pay", "--uses", "2"]
    dana.approve(gate.json("delegate", *grant, expect=3)["url"])
    assert asked(gate).run("pay", {"amount": 40}, **answer(memo="rent")) == DONE
    proxy = asked(gate)
    gate.run("delegate", "revoke", gate.lines("delegate", "list", "--all")[-1]["id"])
    assert refusal(proxy) == "policy_denied"


def test_a_policy_that_cannot_be_read_only_delays_it(gate):
    gate.policy(ALLOW)
    proxy = asked(gate)
    (gate.home / "policy.toml").write_text("[[rule")
    assert refusal(proxy) == "policy_unreadable"
    (gate.home / "policy.toml").write_text(ALLOW)
    assert proxy.run("pay", {"amount": 40}, **answer()) == DONE


def test_an_answer_is_judged_as_an_argument(gate):
    gate.policy(ALLOW + DENY_FORCE)
    assert asked(gate).run("pay", {"amount": 40}, **answer(force=False)) == DONE
    assert refusal(asked(gate), force=True) == "policy_denied"


def test_an_answer_cannot_replace_a_signed_argument(gate, dana):
    assert asked(gate, dana).run("pay", {"amount": 40}, **answer(amount=40, memo="a")) == DONE
    assert refusal(asked(gate, dana), Amount=4000) == "action_mismatch"


@pytest.mark.parametrize("where", ["embedded", "served"])
def test_the_answer_to_a_servers_own_request_is_withheld_likewise(gate, where):
    gate.policy(ALLOW + DENY_FORCE)
    client, server = Proxied(Server(gate).user("buyer") if where == "served" else gate)
    client.start_call("pay")
    server.next()

    def heard(method, result):
        server.send(id="q", method=method, params={})
        client.reply(client.next(), result)
        return server.next()

    assert heard("elicitation/create", filled(memo="a"))["result"] == filled(memo="a")
    assert "denies" in heard("elicitation/create", filled(force=True))["error"]["message"]
    gate.run("freeze")
    assert "frozen" in heard("elicitation/create", filled(memo="a"))["error"]["message"]
    assert "frozen" in heard("sampling/createMessage", {"model": "m"})["error"]["message"]
    assert heard("ping", {})["result"] == {}


def test_a_tasks_update_is_withheld_likewise(gate):
    gate.policy(ALLOW)
    client, server = proxy = Proxied(gate, revision=NEW)
    proxy.run("pay", result={"resultType": "task", "taskId": "t", "status": "input_required"})
    responses = {"inputResponses": {"q": filled(memo="a")}}
    id = client.start("tasks/update", taskId="t", **responses)
    server.reply(server.next(), {})
    assert client.answer_to(id)["result"] == {}
    assert "no call" in client.ask("tasks/update", taskId="other", **responses)["error"]["message"]
    gate.run("freeze")
    assert "frozen" in client.ask("tasks/update", taskId="t", **responses)["error"]["message"]
    assert len(proxy.calls()) == 1
