"""Enrolling and signing in Firefox, and behind TLS on a host name."""

import pytest
from accessibility import assert_accessible
from browsing import approve, enrol, sign_in
from harness import origin_of, upstream_accepts
from playwright.sync_api import expect


def test_firefox_enrols_and_signs(gate, firefox):
    gate.serve()
    firefox.goto(gate.json("approver", "invite", "dana")["url"])
    firefox.click("Make a passkey")
    firefox.wait_for("", "#key-id")
    waiter, request = gate.wait_for_person({"amount": 40})
    firefox.goto(request["url"])
    firefox.click("Approve with passkey")
    firefox.wait_for("Done", "#status")
    assert (waiter.wait(), gate.effects()) == (0, ['{"amount":40}'])
    assert upstream_accepts(gate, gate.json("receipt", request["id"]))

    waiter, _ = gate.wait_for_person({"amount": 41})
    firefox.goto(origin_of(request["url"]))
    firefox.click("Sign in with passkey")
    firefox.wait_for("41", "#pending")
    firefox.driver.find_element("css selector", "#pending a").click()
    firefox.click("Approve with passkey")
    assert waiter.wait() == 0


def test_chromium_enrols_and_signs_behind_tls_on_a_host_name(gate, tls_server, person):
    dana, agent = person(), tls_server.user("billing")
    enrol(dana, gate.json("approver", "invite", "dana")["url"])
    waiter, request = agent.wait_for_person({"amount": 40})
    assert request["url"].startswith("https://gate.test:")
    assert dana.goto(request["url"]).headers["server"].startswith("nginx")
    approve(dana, "dana")
    expect(dana.locator("#status")).to_have_text("Done")
    assert (waiter.wait(), agent.effects()) == (0, ['{"amount":40}'])
    sign_in(dana, tls_server.public_url)
    dana.get_by_role("link", name="History").click()
    expect(dana.locator("#decisions")).to_contain_text("signed by dana")
    pins = gate.json("pins")
    assert (pins["rp_id"], pins["allowed_origins"]) == ("gate.test", [tls_server.public_url])
    assert upstream_accepts(gate, gate.json("receipt", request["id"]))


def test_the_accessibility_check_finds_a_button_with_no_name(gate, person):
    page = person()
    page.goto(gate.serve()[1])
    assert_accessible(page)
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    with pytest.raises(AssertionError, match="button-name"):
        assert_accessible(page)
