"""Tests in Chromium that pressing "Make a passkey" again never replaces the enrolled passkey."""

import pytest
from browsing import approve, enrol
from harness import Passkey, http, page_at, protect
from playwright.sync_api import expect


def press(page):
    page.get_by_role("button", name="Make a passkey").click()


def assert_can_sign(gate, page):
    assert len(gate.lines("approver", "list")) == 1
    page.goto(gate.json(*protect(), expect=3)["url"])
    approve(page, "dana")
    expect(page.locator("#status")).to_have_text("Approved")


@pytest.mark.parametrize("fault", ["lost reply", "bad gateway", "lost request"])
def test_pressing_again_after_no_answer_enrols_one_passkey_that_signs(gate, person, fault):
    gate.serve()
    page, url = person(), gate.json("approver", "invite", "dana")["url"]

    def break_the_post(route):
        if route.request.method != "POST":
            return route.continue_()
        if fault != "lost request":
            page_at(url, route.request.post_data_json)
        return route.fulfill(status=502, body="502") if fault == "bad gateway" else route.abort()

    page.goto(url)
    page.route(url, break_the_post)
    press(page)
    expect(page.get_by_role("alert")).not_to_be_empty()
    page.unroute(url)
    press(page)
    expect(page.locator("h1")).to_have_text("You are enrolled")
    assert_can_sign(gate, page)


def test_a_page_that_was_open_before_the_link_was_used_replaces_nothing(gate, person):
    gate.serve()
    page, url = person(), gate.json("approver", "invite", "dana")["url"]
    _, stale, headers = http(url)
    enrol(page, url)
    page.route(url, lambda route: route.fulfill(body=stale, headers=dict(headers)), times=1)
    page.goto(url)
    press(page)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    assert_can_sign(gate, page)


def test_no_user_handle_is_given_twice_and_a_used_link_takes_no_other_key(gate):
    gate.serve()
    url = gate.json("approver", "invite", "dana")["url"]

    def attribute(name):
        return page_at(url).split(f'data-{name}="')[1].split('"')[0]

    assert attribute("user-handle") != attribute("user-handle")
    own, other = (Passkey("dana").create(attribute("challenge"), url) for _ in range(2))
    assert [http(url, body)[0] for body in (own, own, other)] == [200, 200, 410]
    assert len(gate.lines("approver", "list")) == 1
