"""Follows docs/rollout.md, from observing a refund team's agent to enforcing its five rules."""

import itertools
import shlex
import tomllib
from collections import Counter

from harness import Passkey, faketime, kill, page_at, write
from packages import examples
from servers import Bot, Server

OBSERVE, TEAM = examples("docs/rollout.md", "toml")
START, DRAFT, REPLAY, ENFORCE = (
    [shlex.split(line)[1:] for line in block.splitlines()]
    for block in examples("docs/rollout.md", "sh")
)
REFUND = "payments.refund"


def test_a_team_goes_from_observing_to_enforcing_five_rules(gate):
    server, payments = Server(gate), itertools.count()

    def at(berlin_time):
        """Restarts the server with its clock at a time in January 2030. The 7th is a Monday."""
        nonlocal server
        kill(server.process)
        gate.prefix = faketime(f"2030-01-{berlin_time} +0100")
        server = Server(gate, port=server.port)

    def refund(agent, amount, customer=None, payment=None):
        payment = payment or f"p_{next(payments)}"
        args = {"payment_id": payment, "customer": customer or f"c_{payment}", "amount": amount}
        return agent.run(REFUND, **args)

    def again(agent, request):
        return agent.run(request["action"], context=request.get("context"), **request["parameters"])

    def may_sign(person, request):
        return f'value="{person.name}"' in page_at(request["url"])

    # 1. Everything runs while the gate observes.
    write(gate, {"observe.toml": OBSERVE})
    gate.run(*START[0])
    bot, other = Bot(server), Bot(server, "other")
    at("07 10:00")
    regular = [refund(bot, 499, "c_regular") for _ in range(4)]
    many = [refund(bot, 499) for _ in range(8)]
    refund(other, 900)
    bot.run("shop.buy", context={"customer": "c_ann"}, sku="a1")
    at("07 22:00")
    at_night = refund(other, 20)
    assert Counter(request["status"] for request in gate.lines("log")) == {"succeeded": 15}

    # 2. The draft holds both actions, and suggests a `once` value and a limit.
    listed, _ = (gate.run(*command) for command in DRAFT)
    assert at_night["id"] in listed.stdout
    draft = (gate.folder / "team.toml").read_text()
    decisions = {rule["action"]: rule["decision"] for rule in tomllib.loads(draft)["rule"]}
    assert decisions == {REFUND: "signoff", "shop.buy": "signoff"}
    assert "args.payment_id" in draft and "[[limit]]" in draft
    write(gate, {"team.toml": TEAM})

    # 3. The replay denies the fourth refund and the one at night. The eleventh of 499 still waits.
    *changes, summary = gate.lines(*REPLAY[0], expect=1)
    expected = {request["id"]: "allow" for request in regular[:3] + many[:7]}
    expected |= {regular[3]["id"]: "deny", at_night["id"]: "deny"}
    assert {change["id"]: change["now"] for change in changes} == expected
    assert (summary["unmatched_rules"], summary["unseen_arguments"]) == ([], [])

    # 4. The policy is enforced.
    at("14 10:00")
    dana, kim = Passkey("dana@example.com"), Passkey("kim@example.com")
    dana.enrol(gate.json(*ENFORCE[0])["url"])
    kim.enrol(gate.json(*ENFORCE[1])["url"])
    dana.approve(gate.json("pending")["url"])
    shop = gate.run(*ENFORCE[2]).stdout.strip()
    gate.run(*ENFORCE[3])

    # Three a week for each customer, whichever agent asks.
    for agent in (bot, other, bot):
        assert refund(agent, 500, "c_regular")["status"] == "running"
    assert "three a week" in refund(other, 1, "C_Regular")["refusal"]["reason"]

    # 5,000 a day for each agent.
    assert {refund(bot, 500)["status"] for _ in range(8)} == {"running"}
    over = refund(bot, 0.01)
    assert over["status"] == "pending" and may_sign(kim, over) and not may_sign(dana, over)
    assert refund(other, 500)["status"] == "running"

    # The customer signs their own purchase, and nobody else can.
    ann, bob = Passkey("guest/c_ann"), Passkey("guest/c_bob")
    for guest in (ann, bob):
        body = {"guest": guest.name.removeprefix("guest/")}
        guest.enrol(server.call("/api/ep/v1/guests", body, shop)[1]["url"])
    purchase = bot.run("shop.buy", context={"customer": "c_ann"}, sku="a1")
    assert [person for person in (ann, bob, dana, kim) if may_sign(person, purchase)] == [ann]
    ann.approve(purchase["url"])
    assert again(bot, purchase)["status"] == "running"

    # A manager may sign a large refund after 15 minutes, and not before.
    large = refund(other, 900)
    at("14 10:14")
    assert may_sign(dana, large) and not may_sign(kim, large)
    at("14 10:17")
    kim.approve(large["url"])
    assert again(other, large)["status"] == "running"

    # Business hours. By the next day, the agent's total has lapsed, and the customer's has not.
    for closed in ("14 17:00", "15 08:58"):
        at(closed)
        assert "business hours" in refund(other, 1)["refusal"]["reason"]
    at("15 10:05")
    assert refund(bot, 500)["status"] == "running"
    assert "three a week" in refund(bot, 1, "c_regular")["refusal"]["reason"]
    at("19 10:00")
    assert "business hours" in refund(other, 1)["refusal"]["reason"]
    gate.audit()
