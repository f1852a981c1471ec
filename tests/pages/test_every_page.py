"""Every kind of page, at two widths: it fits, is accessible, and works by keyboard."""

import os
from pathlib import Path

import pytest
from accessibility import assert_accessible
from browsing import confirm, enrol, press
from playwright.sync_api import expect
from servers import Bot

# Set this to a folder, to get a picture of each page.
PICTURES = os.environ.get("EP_PAGE_PICTURES")
WIDTHS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1200, "height": 800}}
UNREACHED = """() => [...document.querySelectorAll("a[href],button,input,select,textarea,summary")]
    .filter(it => it.checkVisibility({ visibilityProperty: true }))
    .filter(it => !it.dataset.reached && it.type != "radio")
    .map(it => it.outerHTML)"""


def check(page, name):
    for width, size in WIDTHS.items():
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        for scheme in ("dark", "light") if PICTURES else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(PICTURES) / f"{name}-{width}-{scheme}.png", full_page=True)
    page.set_viewport_size(WIDTHS["phone"])
    assert_accessible(page)


def check_keyboard(page):
    page.evaluate("addEventListener('focusin', ({ target }) => target.dataset.reached = true)")
    # A date takes a press of Tab for each of its parts.
    for _ in range(len(page.evaluate(UNREACHED)) + 12):
        page.keyboard.press("Tab")
    assert page.evaluate(UNREACHED) == []


@pytest.fixture
def filled(team):
    """Requests of each kind, from several agents."""
    ops, bot = Bot(team.server, "ops-agent"), team.bot
    for number in range(12):
        bot.run("payments.refund", payment_id=f"p_{number}", amount=19.5 + number, currency="EUR")
    bot.run("db.drop", table="users")
    bot.run("mail.send", to="ann@example.com")
    sql = "UPDATE orders\n   SET state = 'void'\n WHERE created < now() - interval '1 year';"
    return {
        "doubt": ops.run("mail.send", outcome="failed", to="bob@example.com", subject="Invoice"),
        "sql": ops.run("urgent.migrate", database="prod", sql=sql),
        "wire": ops.run("wire", amount=82000.5, currency="USD", payee="P\u0430yco Ltd"),
    }


def test_the_lists(team, filled):
    dana = team.dana
    team.open(dana, filled["sql"])
    press(dana, "Reject")
    expect(dana.locator("#status")).to_have_text("Rejected")
    for name, path in {
        "inbox": "/inbox",
        "agent": "/inbox?agent=bot",
        "search": "/inbox?search=nothing",
        "history": "/history?all=1",
        "filters": "/history?status=rejected",
        "delegations": "/delegations",
    }.items():
        dana.goto(team.url + path)
        expect(dana.locator("#sections")).to_be_visible()
        check(dana, name)
        check_keyboard(dana)

    with team.busy():
        dana.goto(team.url + "/inbox")
        dana.get_by_role("checkbox").first.focus()
        dana.keyboard.press("Space")
        check(dana, "selected")
    dana.get_by_role("link", name="History").click()
    dana.get_by_text("Freeze the gate").click()
    press(dana, "Freeze now")
    expect(dana.get_by_role("dialog").get_by_role("button", name="Freeze now")).to_be_enabled()
    check(dana, "dialog")
    dana.keyboard.press("Escape")
    confirm(dana, "Freeze now")
    expect(dana.locator("#frozen")).to_be_visible()
    check(dana, "frozen")


def test_the_pages_of_a_request(team, filled):
    dana = team.dana

    def step(name, sign):
        expect(dana.locator(sign)).to_be_visible()
        check(dana, name)
        check_keyboard(dana)

    team.open(dana, filled["wire"])
    step("request", "#warnings")
    dana.get_by_role("link", name="Correct an argument").click()
    step("correct", "#correct")
    dana.get_by_label("payee").fill("Payco Ltd")
    press(dana, "Review the correction")
    step("correction", "#correction")
    press(dana, "Approve with passkey")
    step("signed", "#you-signed")

    team.open(dana, filled["doubt"])
    step("doubt", "#settle")
    press(dana, "It did not run")
    step("finding", "#decide")
    team.sign(dana, then="Recorded")
    team.open(dana, filled["doubt"])
    step("settled", "#receipt")

    dana.goto(team.url + "/inbox?agent=bot")
    dana.locator("#pending a").first.click()
    press(dana, "Approve with passkey")
    expect(dana.get_by_role("button", name="Reject")).to_be_enabled()
    step("next", "#outcome p")
    dana.get_by_role("link", name="Approve this and others like it").click()
    step("similar", "#similar")
    press(dana, "Review the limits")
    step("draft", "#origin")
    team.sign(dana, then="Granted")
    step("grant", ".delegation")


def test_the_pages_of_a_stranger(team, filled):
    page = team.person()
    for name, url in {
        "sign-in": team.url,
        "link": filled["sql"]["url"],
        "missing": team.url + "/signoff/wrong",
        "invitation": (invitation := team.gate.json("approver", "invite", "lee")["url"]),
    }.items():
        page.goto(url)
        expect(page.locator("html")).to_have_attribute("data-ready", "")
        check(page, name)
        check_keyboard(page)
    enrol(page, invitation)
    check(page, "enrolling")
