"""The history: who decided what, its filters, its plot, receipts, and freezing."""

import json
from datetime import UTC, datetime, timedelta

from browsing import confirm, press
from playwright.sync_api import expect


def rows(phone):
    return phone.locator("#decisions li")


def test_it_says_who_decided_and_what_came_of_it(team_on_either_store):
    team = team_on_either_store
    dana, bot = team.dana, team.bot
    signed, rejected = bot.run("refund", amount=1), bot.run("refund", amount=2)
    team.open(dana, signed)
    team.sign(dana, then="Approved")
    bot.run("refund", amount=1)
    team.open(dana, rejected)
    press(dana, "Reject")
    expect(dana.locator("#status")).to_have_text("Rejected")
    bot.run("db.drop", table="users")
    for number in range(30):
        bot.run("mail.send", n=number)

    waiting = bot.run("refund", amount=3)
    dana.get_by_role("link", name="History").click()
    expect(dana.locator("#decisions")).to_be_visible()
    expect(dana.locator(f"#{waiting['id']}")).to_have_count(0)
    expect(rows(dana)).to_contain_text(["rejected by dana", "signed by dana"])
    expect(rows(dana).locator(".status")).to_have_text(["Rejected", "Done"])
    expect(dana.locator(".legend li")).to_have_text(["1 went ahead", "1 rejected"])

    dana.get_by_role("link", name="Everything").click()
    expect(dana.locator(".legend li")).to_have_text(["31 went ahead", "1 rejected", "1 denied"])
    heights = dana.locator("#plot rect").evaluate_all(
        "all => all.map(it => it.height.baseVal.value)"
    )
    assert sum(heights) == 33
    expect(rows(dana)).to_have_count(25)
    dana.get_by_role("link", name="Older").click()
    expect(rows(dana)).to_have_count(9)
    expect(rows(dana).nth(6)).to_contain_text("denied by the gate")

    yesterday = (datetime.now(UTC) - timedelta(days=2)).date().isoformat()
    for fields, count in [
        ({"Signed or rejected by": "Dana"}, 2),
        ({"Action": "db.*"}, 1),
        ({"Agent": "nobody"}, 0),
        ({"Last day": yesterday}, 0),
        ({"First day": yesterday, "Action": "refund"}, 3),
    ]:
        dana.goto(team.url + "/history?all=1")
        dana.get_by_text("Filters").click()
        for label, value in fields.items():
            dana.get_by_label(label, exact=True).fill(value)
        press(dana, "Show")
        expect(dana.get_by_role("link", name="Clear the filters")).to_be_visible()
        expect(rows(dana)).to_have_count(count)

    rows(dana).last.get_by_role("link").click()
    steps = ["bot asked.", "dana signed.", "It began to run.", "It succeeded."]
    expect(dana.locator("#timeline .step")).to_have_text(steps)
    with dana.expect_download() as download:
        press(dana, "Download the receipt")
    assert json.loads(download.value.path().read_text())["receipt_id"] == signed["id"]
    pins = team.gate.save("pins.json", "pins")
    question = ["--action", "refund", "--params", '{"amount": 1}']
    team.gate.run("verify", str(download.value.path()), "--pins", pins, *question)


def test_a_bad_filter_is_named_at_its_form(team):
    dana = team.dana
    dana.get_by_role("link", name="History").click()
    dana.get_by_text("Filters").click()
    dana.get_by_label("First day").fill("2030-02-01")
    dana.get_by_label("Last day").fill("2030-01-01")
    press(dana, "Show")
    expect(dana.locator("#filters .error")).to_have_text("the first day is after the last")


def test_a_freeze_is_made_by_name_and_ended_by_a_signature(team):
    dana, request = team.dana, team.bot.run("refund", amount=1)
    dana.get_by_role("link", name="History").click()
    dana.get_by_text("Freeze the gate").click()
    dana.get_by_label("Reason").fill("a leak")
    confirm(dana, "Freeze now")
    expect(dana.locator("#outcome")).to_have_text("You froze the gate. That stopped 1 request.")
    assert (team.status(request), team.bot.run("mail.send")["status"]) == ("denied", "denied")
    entries = [line.get("entry", {}) for line in team.gate.lines("log", "export")]
    (frozen,) = [entry for entry in entries if entry.get("kind") == "frozen"]
    assert (frozen["by_person"], frozen["reason"]) == ("dana", "a leak")

    press(dana, "End the freeze…")
    expect(dana.locator("#frozen")).to_be_visible()
    team.sign(dana, then="Done")
    expect(dana.locator("#standing")).to_have_text("The freeze was ended.")
    expect(dana.locator("#frozen")).to_have_count(0)
    assert team.bot.run("mail.send")["status"] == "running"
    team.gate.audit()
