"""Tests of an action's context and of guests in Python, and in each framework's adapter."""

from decimal import Decimal

import ep_sdk
import pytest
from harness import ALLOW, Passkey
from packages import examples
from scripted import CONVERSATIONS

PAGE = "docs/signers.md"


def test_the_manuals_guest_signs_and_is_counted_only_on_request(gate, server, monkeypatch):
    gate.policy(examples(PAGE, "toml")[0])
    monkeypatch.setenv("EP_BASE_URL", server.url)
    monkeypatch.setenv("EP_API_KEY", server.key("agent"))
    exec("".join(examples(PAGE, "python")), manual := {})
    ep, ann = manual["ep"], Passkey("guest/cus_42")
    ann.enrol(manual["enrolment_link"](server.url, server.key("shop", "--guests"), "cus_42"))

    with pytest.raises(ep_sdk.Denied, match="signer"):
        manual["buy"]("a1")
    with pytest.raises(ep_sdk.Pending) as held:
        manual["buy_for"]("cus_42", "a1")
    ann.approve(held.value.url)
    assert manual["buy_for"]("cus_42", "a1") == "bought a1"

    receipt, pins = ep.receipt(held.value.request_id), ep.api.get_guest_pins(guest="cus_42")
    report = ep_sdk.verify(receipt, pins=pins, guests=True)
    assert report.authorizes("shop.buy", {"sku": "a1"}, context={"customer": "cus_42"})
    assert not report.authorizes("shop.buy", {"sku": "a1"})
    assert not ep_sdk.verify(receipt, pins=pins).valid


def test_a_request_is_consumed_only_in_its_own_context(gate):
    gate.policy(ALLOW)
    ep, context = ep_sdk.Client(home=gate.home), {"credit": Decimal("0.10"), "id": 2**60 + 1}
    request = ep.request("pay", {}, context=context)
    assert request["context"]["id"] == 2**60 + 1
    with pytest.raises(ep_sdk.Denied):
        ep.consume(request["id"], "pay", {}, context={**context, "id": 2**60})
    with ep.consume(request["id"], "pay", {}, context=context):
        pass
    for wrong in ("ann", ["ann"], {"user": object()}):
        with pytest.raises(ep_sdk.InvalidInput, match="context"):
            ep.permit("pay", {}, context=wrong)


@pytest.mark.parametrize("kind", CONVERSATIONS)
def test_an_adapter_takes_the_context_from_the_program_and_not_from_the_model(gate, kind):
    def buy(context: str) -> str:
        """Buys."""
        return "bought"

    gate.policy(ALLOW)
    ep = ep_sdk.Client(home=gate.home)
    talk = kind(ep, [kind.as_tool(buy)], whole=True, context=lambda call: {"call": call.id})
    assert talk.start(("buy", {"context": "mine"}, "call_x1Qz")) == ["bought"]
    request = gate.json("explain", gate.json("log")["id"])
    assert request["parameters"] == {"context": "mine"}
    assert request["context"] == {"call": "call_x1Qz"}
