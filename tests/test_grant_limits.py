"""Tests that each limit entered for a grant is either enforced or causes the grant's refusal."""

import pytest
from browsing import approve, enrol
from harness import PAY, http, protect
from playwright.sync_api import expect


def runs(gate, params):
    status = gate.run(*protect(params), expect=None).returncode
    assert status in (0, 3)
    return status == 0


def test_the_form_keeps_a_cap_and_a_currency_whatever_their_arguments_are_called(gate, person):
    gate.serve()
    page = person()
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    first = {"id": "p_1", "total": 15, "ccy": "USD"}
    page.goto(gate.json(*protect(first), expect=3)["url"])
    page.get_by_role("link", name="Approve this and others like it").click()
    page.get_by_label("Each at most").fill("20")
    for name in first:
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("button", name="Review the limits").click()
    expect(page.get_by_role("alert")).to_contain_text("choose which argument is the amount")

    page.get_by_label("The amount is").select_option("total")
    page.get_by_role("button", name="Review the limits").click()
    for words in ("at most 20 USD", '"ccy" must say USD'):
        expect(page.locator("#limits")).to_contain_text(words)
    approve(page, "dana")
    expect(page.locator(".delegation")).to_contain_text("In force")
    assert runs(gate, first | {"id": "p_2", "total": 20})
    for change in ({"total": 21}, {"ccy": "KWD"}, {"ccy": None}):
        assert not runs(gate, first | change)


def test_the_form_can_still_grant_with_no_cap(gate, person):
    gate.serve()
    page = person()
    page.goto(gate.json(*protect({"amount": 5, "currency": "USD"}), expect=3)["url"] + "/similar")
    page.get_by_label("The amount is").select_option("")
    page.get_by_role("button", name="Review the limits").click()
    expect(page.locator("#limits")).to_contain_text("at most 5 USD")

    page.goto(gate.json(*protect({"amount": 6, "currency": "USD"}), expect=3)["url"] + "/similar")
    page.get_by_label("The amount is").select_option("")
    page.get_by_label("Each at most").fill("")
    page.get_by_role("button", name="Review the limits").click()
    expect(page.locator("#limits")).to_contain_text("no cap and no budget")


@pytest.mark.parametrize(
    ("params", "limits", "cause"),
    [
        ({"total": 5}, {"budget": "9", "currency": "USD"}, "which argument is the amount"),
        ({"amount": 5, "ccy": "KWD"}, {"cap": "9", "currency": "USD"}, "other than USD"),
        ({"amount": 5, "ccy": "KWD"}, {"currency": "USD"}, "limits nothing"),
        ({"amount": 5, "ccy": "USD"}, {"currency": "USD", "varying": ["ccy"]}, "limits nothing"),
    ],
)
def test_a_proposal_that_could_not_keep_a_limit_is_refused(gate, dana, params, limits, cause):
    url = gate.json(*protect(params), expect=3)["url"]
    status, text, _ = http(url + "/similar", {"minutes": "5", "uses": "2", **limits})
    assert status == 400 and cause in text


def grant(gate, dana, *more):
    limits = ["--to", "local", "--scope", "pay", "--cap", "20", "--currency", "USD", *more]
    dana.approve(gate.json("delegate", *limits, "--", *PAY, expect=3)["url"])


def test_a_currency_is_assumed_only_if_no_argument_gives_another(gate, dana):
    grant(gate, dana, "--assume-currency")
    for more in ({}, {"ccy": "usd"}, {"to": "bob", "scope": "all", "current": 1, "ccy": None}):
        assert runs(gate, {"amount": 20} | more), more
    for more in (
        {"ccy": "KWD"},
        {"Currency": "dinar"},
        {"currencyCode": 414},
        {"PAY_CCY": "KD"},
        {"unit": "kwd"},
        {"in": "TRY"},
        {"lines": [{"price": ["KWD"]}]},
    ):
        assert not runs(gate, {"amount": 20} | more), more


def test_a_second_spelling_of_the_amount_or_the_currency_is_outside_a_grant(gate, dana):
    grant(gate, dana)
    usd = {"amount": 20, "currency": "USD"}
    assert runs(gate, usd | {"target_currency": "EUR", "ccy": "USD"})
    for more in ({"ccy": "KWD"}, {"currency_code": "KWD"}, {"Amount": 9000}):
        assert not runs(gate, usd | more), more
