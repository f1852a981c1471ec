"""Tests of signers, guests, context and escalation through the command, a server and Chromium."""

import json

from browsing import approve, enrol
from harness import ALLOW, PAY, http, protect
from packages import examples
from playwright.sync_api import expect

(POLICY,) = examples("docs/signers.md", "toml")


def invite(server, key, guest):
    return server.call("/api/ep/v1/guests", {"guest": guest}, key)


def buy(customer):
    context = json.dumps({"customer": customer})
    return protect({"sku": "a1"}, "--context", context, action="shop.buy")


def test_a_guest_signs_their_own_purchase_and_cannot_sign_anothers(gate, server, person):
    gate.policy(POLICY)
    shop, agent = server.key("shop", "--guests"), server.user("agent")
    ann, bob = person(), person()
    enrol(ann, invite(server, shop, "cus_ann")[1]["url"])
    enrol(bob, invite(server, shop, "cus_bob")[1]["url"])
    assert invite(server, shop, "cus_ann")[1]["code"] == "already_enrolled"

    request = agent.json(*buy("cus_ann"), expect=3)
    bob.goto(request["url"])
    expect(bob.get_by_role("radio")).to_have_count(1)
    shown = bob.locator("#decide").get_attribute("data-shown")
    as_himself = http(request["url"] + "/challenge", {"approver": "guest/cus_bob", "shown": shown})
    assert as_himself[0] >= 400
    approve(bob, "guest/cus_ann")
    expect(bob.locator("main .error")).not_to_be_empty()
    assert gate.status(request) == "pending"

    ann.goto(request["url"])
    expect(ann.locator(".context")).to_contain_text("cus_ann")
    approve(ann, "guest/cus_ann")
    expect(ann.locator("#status")).to_have_text("Approved")
    agent.run(*buy("cus_bob"), expect=3)
    agent.run(*buy("cus_ann"))
    assert agent.effects() == ['{"sku":"a1"}']

    receipt = gate.save("receipt.json", "receipt", request["id"])
    pins = gate.save("guest.json", "pins", "--guest", "cus_ann")

    def verify(*options, expect):
        question = ["--action", "shop.buy", "--params", '{"sku": "a1"}', *options, "--", *PAY]
        return gate.run("verify", receipt, "--pins", pins, *question, expect=expect).stdout

    context = ["--context", '{"customer": "cus_ann"}']
    assert 'customer = "cus_ann"' in verify("--guests", *context, "--approvals", "1", expect=0)
    assert "not asked to count guests" in verify(*context, expect=1)
    assert "context" in verify("--guests", expect=1)
    gate.audit()


def test_a_command_gets_its_context_and_the_terminal_shows_it(gate):
    gate.policy(ALLOW)
    show = ["sh", "-c", 'echo "$EP_CONTEXT"']
    given = gate.run(*protect({}, "--context", '{"limit": 0.10}', command=show))
    assert given.stdout == '{"limit":0.1}\n'
    assert "limit = 0.1" in gate.run("explain", gate.json("log")["id"]).stdout
    assert gate.run(*protect({}, command=show)).stdout == "{}\n"
    (found,) = gate.run("log", "--where", "has(context.limit)").stdout.splitlines()
    assert '[context {"limit": 0.1}]' in found
    assert "must be an object" in gate.run(*protect({}, "--context", "[]"), expect=2).stderr


def test_a_policy_is_tested_with_a_context(gate):
    gate.policy(POLICY)
    test = ["policy", "test", "shop.buy"]
    assert "guest/c1" in gate.run(*test, "--context", '{"customer": "c1"}', expect=3).stdout
    assert "its `signer` reads" in gate.run(*test, expect=1).stdout
    case = {"action": "shop.buy", "context": {"customer": "c1"}, "expect": "signoff"}
    gate.run("policy", "test", "--cases", "-", input=json.dumps(case))


def test_a_replay_has_each_requests_context(gate):
    gate.policy(ALLOW)
    gate.run(*buy("c1"))
    (gate.folder / "new.toml").write_text(POLICY)
    said = gate.run("policy", "test", "--history", "--policy", "new.toml", expect=1)
    assert "was allow, now signoff" in said.stdout
    assert "args.customer" not in said.stdout + said.stderr
