"""Tests of a run's receipts and lease, and of what the agent and the approvers are told of it."""

import json
import secrets
import signal

import pytest
from harness import ALLOW, ALLOW_ONCE, eventually, page_at, protect, write

KEYS = ["sh", "-c", 'echo "$EP_IDEMPOTENCY_KEY $EP_REQUEST_ID" >> effects; test -e works']
UNTIL_TOLD = ["sh", "-c", "echo ran >> effects; until test -e stop; do sleep 0.05; done"]


class Holder:
    """An agent that calls the run operations directly, over HTTP."""

    def __init__(self, server):
        self.server, self.key = server, server.key("bot")

    def call(self, path, body=None):
        return self.server.call(path, body, self.key)[:2]

    def begin(self):
        self.lease = secrets.token_hex(32)
        body = {"action": {"name": "pay", "args": {"id": 1}}, "lease": self.lease}
        answer = self.call("/api/ep/v1/runs", body)[1]
        self.id = answer["request"]["id"]
        return answer["granted"]

    def get(self, part=""):
        return self.call(f"/api/ep/v1/requests/{self.id}{part}")

    def report(self, outcome):
        body = {"lease": self.lease, "outcome": outcome}
        return self.call(f"/api/ep/v1/requests/{self.id}/outcome", body)


def test_a_run_that_was_given_back_has_no_authorizing_receipt(gate, server):
    gate.policy(ALLOW_ONCE)
    holder = Holder(server)
    assert holder.begin() and holder.report("not_executed")[0] == 200
    write(gate, {"receipt.json": holder.get("/receipt")[1]})
    verify = ["verify", "receipt.json", "--pins", gate.save("pins.json", "pins")]
    assert "authorizes nothing" in gate.run(*verify).stdout
    gate.run(*verify, "--action", "pay", "--params", '{"id": 1}', expect=1)
    assert holder.call(f"/api/v1/trust-receipts/{holder.id}/evidence")[1]["document"] is None
    assert holder.get("/authority")[0] == 409
    assert all("salt" not in entry for entry in holder.get("/history")[1])
    assert holder.begin()


@pytest.mark.parametrize(
    "route",
    ["ep/v1/requests/{}/receipt", "ep/v1/requests/{}/authority", "v1/trust-receipts/{}/evidence"],
)
def test_a_holder_cannot_give_back_a_run_whose_receipt_is_out(gate, server, route):
    gate.policy(ALLOW_ONCE)
    holder = Holder(server)
    assert holder.begin() and holder.call("/api/" + route.format(holder.id))[0] == 200
    status, refusal = holder.report("not_executed")
    assert status == 409 and "handed out" in refusal["detail"]
    assert holder.get()[1]["status"] == "unknown"
    assert not holder.begin()
    assert "Its receipt was handed out" in page_at(holder.get()[1]["url"])


def test_a_run_whose_receipt_is_out_can_still_succeed(gate, server):
    gate.policy(ALLOW)
    holder = Holder(server)
    assert holder.begin()
    early = holder.get("/receipt")
    assert holder.report("succeeded")[0] == 200
    assert holder.get("/receipt") == early


def suspend_until_it_lapses(gate):
    gate.policy(ALLOW)
    process = gate.start(*protect(command=UNTIL_TOLD))
    eventually(gate.effects)
    process.send_signal(signal.SIGSTOP)
    first = gate.json("log")
    eventually(lambda: gate.status(first) == "unknown")
    return process, first


def test_a_holder_that_is_heard_from_again_holds_off_the_retry(gate, dana):
    process, first = suspend_until_it_lapses(gate)
    dana.approve(gate.json(*protect(command=UNTIL_TOLD), expect=3)["url"])
    process.send_signal(signal.SIGCONT)
    eventually(lambda: gate.status(first) == "running")
    assert gate.json(*protect(command=UNTIL_TOLD), expect=1)["code"] == "in_progress"
    write(gate, {"stop": ""})
    assert process.wait() == 0
    assert gate.json(*protect(command=UNTIL_TOLD), expect=1)["code"] == "already_done"
    assert gate.effects() == ["ran"]
    gate.audit()


@pytest.mark.parametrize("meanwhile", ["a retry has begun", "a person has since settled it"])
def test_a_holder_that_has_been_overtaken_is_told(gate, dana, meanwhile):
    process, first = suspend_until_it_lapses(gate)
    if "retry" in meanwhile:
        dana.approve(gate.json(*protect(command=UNTIL_TOLD), expect=3)["url"])
        gate.start(*protect(command=UNTIL_TOLD))
        eventually(lambda: len(gate.effects()) == 2)
    else:
        dana.approve(gate.json("resolve", first["id"], "not-executed", expect=3)["url"])
    process.send_signal(signal.SIGCONT)
    assert meanwhile in process.stderr.readline()
    assert gate.status(first) != "running"


def test_a_doubtful_run_and_its_retries_share_an_idempotency_key(gate, dana):
    gate.policy(ALLOW_ONCE)

    def sign_and_run(amount, status):
        call = protect({"id": 1, "amount": amount}, command=KEYS)
        dana.approve(gate.json(*call, expect=3)["url"])
        gate.run(*call, expect=status)

    gate.run(*protect({"id": 1, "amount": 5}, command=KEYS), expect=4)
    sign_and_run(5, 4)
    write(gate, {"works": ""})
    sign_and_run(6, 0)
    gate.run(*protect({"id": 2, "amount": 5}, command=KEYS))
    keys, ids = zip(*(line.split(" ") for line in gate.effects()), strict=True)
    assert len(set(ids)) == 4
    assert keys == (ids[0], ids[0], ids[0], ids[3])


def test_an_approver_is_told_that_the_same_action_has_just_succeeded(gate, dana):
    first = gate.json(*protect({"to": "a"}), expect=3)
    dana.approve(first["url"])
    gate.run(*protect({"to": "a"}))
    again, other = (gate.json(*protect({"to": to}), expect=3) for to in "ab")
    assert "has just succeeded" in page_at(again["url"]) and first["id"] in page_at(again["url"])
    assert "has just succeeded" not in page_at(other["url"])
    assert gate.run("pending").stdout.count("a second time") == 1


def test_a_rejection_says_only_what_is_known_of_its_author(gate):
    gate.serve()
    by_link, by_operator = (gate.json(*protect({"n": n}), expect=3) for n in (1, 2))
    page_at(by_link["url"] + "/reject", {"comment": "the CFO says no"})
    gate.run("reject", by_operator["id"])
    for request, words in [(by_link, "through its link"), (by_operator, "the gate's operator")]:
        signed = json.dumps(gate.json("receipt", request["id"]))
        assert words in signed and "person" not in signed and "CFO" not in signed
        assert "a person said no" not in gate.run("replay", request["id"]).stdout
    assert "the CFO says no" in gate.run(*protect({"n": 1}), expect=1).stderr


def test_an_outcome_that_was_not_recorded_is_not_called_a_success(gate, server):
    gate.policy(ALLOW)
    gate.env |= {"EP_BASE_URL": server.url, "EP_API_KEY": server.key("bot")}
    process = gate.start(*protect(command=UNTIL_TOLD))
    eventually(gate.effects)
    server.stop()
    write(gate, {"stop": ""})
    said = process.stderr.read()
    assert "the outcome was not recorded" in said and "succeeded" not in said
