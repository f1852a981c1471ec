"""Tests of an entity's page and the report form, in real Chromium."""

import json
from datetime import date

import pytest
from harness import faketime
from playwright.sync_api import expect
from registry import HOSTILE, Registry

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def registry(gate):
    """A registry that has the entity `shop`."""
    registry = Registry(gate)
    registry.register("shop")
    return registry


@pytest.fixture
def page(person):
    return person(viewport=PHONE)


def after_days(gate, days):
    gate.prefix = faketime("-f", f"+{days}d")


def open_profile(registry, page):
    registry.gate.serve()
    page.goto(registry.json("profile", "shop")["url"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def plotted_score(page, share):
    """The height of the drawn line, as a score, at this share of the plot's width."""
    corners = page.locator("polyline").evaluate("line => [...line.points].map(p => [p.x, p.y])")
    x = 600 * share
    (x0, y0), (x1, y1) = next(p for p in zip(corners, corners[1:], strict=False) if p[1][0] > x)
    return 100 - (y0 + (y1 - y0) * (x - x0) / (x1 - x0)) / 2


@pytest.mark.parametrize("ended_by", [None, "a search", "a receipt"])
def test_a_quiet_entity_declines_gradually(gate, registry, page, ended_by):
    registry.establish("shop")
    lived = {}
    for days in (0, 50, 100, 150, 200, 250, 300):
        after_days(gate, days)
        lived[days] = registry.score("shop")
    if ended_by == "a search":
        registry.run("search", "shop")
    elif ended_by == "a receipt":
        registry.submit("anchor-0", "shop", "late", "--behavior", "completed")
    open_profile(registry, page)

    assert lived[0] > lived[150] + 10 > lived[300] + 20
    for days in (50, 100, 150, 200, 250):
        assert plotted_score(page, days / 300) == pytest.approx(lived[days], abs=0.3)
    rows = page.get_by_role("table", name="The score over time").locator("tbody tr")
    cells = [row.split() for row in rows.all_inner_texts()]
    dates = [date.fromisoformat(day) for day, _, _ in cells]
    table = {(day - dates[0]).days: float(row[1]) for day, row in zip(dates, cells, strict=True)}
    assert table == pytest.approx(lived | {300: registry.score("shop")}, abs=0.11)
    expect(page.get_by_role("img", name=f"from {dates[0]} to {dates[-1]}")).to_be_visible()
    expect(page.locator(".score-dates span")).to_have_text([str(day) for day in dates[::3]])


def test_scores_that_cannot_be_computed_are_not_made_up(gate, registry, page):
    registry.establish("shop")
    after_days(gate, 300)
    registry.run("suspend", "anchor-0", "Sold its key")
    open_profile(registry, page)
    expect(page.locator("figcaption")).to_contain_text("dashed line is not known")
    expect(page.locator("#score-history tbody tr")).to_have_count(2)
    expect(page.locator("#receipts")).to_contain_text("14 of 21")


def test_a_suspension_is_shown_with_its_reason_and_leaves_a_trace(gate, registry, page):
    registry.establish("shop")
    registry.run("anchor", "shop")
    registry.run("reinstate", "shop", "It never was suspended")
    assert registry.json("profile", "shop").get("status_changes", []) == []
    registry.run("suspend", "shop", "Forged slips " + HOSTILE)
    open_profile(registry, page)
    expect(page.locator("#suspension")).to_contain_text("Forged slips")
    expect(page.locator("#score .status")).to_have_text("Suspended")
    expect(page.locator("main")).not_to_contain_text("count in full")
    assert page.locator("main img").count() == 0
    for policy in page.locator("#policies li").all():
        expect(policy.locator("p").nth(1)).to_contain_text("has suspended it")
    refused = json.loads(gate.run("--json", "registry", "evaluate", "shop", expect=1).stdout)
    assert "suspended" in refused["reasons"][0]

    registry.run("reinstate", "shop", "The slips were real")
    page.reload()
    expect(page.locator("#suspension")).to_contain_text("was suspended, and was reinstated")
    expect(page.locator("#suspensions li")).to_contain_text(["slips were real", "Forged slips"])
    said = registry.run("profile", "shop").stdout
    assert "Suspended: " in said and "Forged slips" in said and "\x1b" not in said

    entries = [json.loads(line) for line in gate.run("log", "export").stdout.splitlines()]
    (entry,) = [entry for entry in entries if "Forged slips" in str(entry)]
    gate.run("log", "erase", str(entry["seq"]), "--reason", "asked")
    page.reload()
    expect(page.locator("#suspensions li")).to_contain_text(["Reinstated", "Suspended"])
    expect(page.locator("main")).not_to_contain_text("Forged slips")


def test_too_few_established_submitters_is_the_reason_given(gate, registry, page):
    registry.establish("shop")
    registry.run("anchor", "anchor-2", "--remove")
    for stranger in range(6):
        registry.enter(name := f"stranger-{stranger}")
        registry.run("--agent", name, "batch", "history.jsonl")
    assert registry.json("profile", "shop")["effective_evidence_current"] >= 5
    open_profile(registry, page)
    reason = "receipts from 3 submitters that are anchors or established (it has 2)"
    expect(page.locator("#score")).to_contain_text(f"To be established, it needs {reason}.")
    expect(page.locator("#score")).not_to_contain_text("drawn towards")
    expect(page.locator("#policies li", has_text="standard")).to_contain_text(reason)
    assert reason in registry.run("profile", "shop").stdout
    assert reason in registry.run("evaluate", "shop", expect=1).stdout


def test_disputed_dealings_and_contested_receipts_have_different_words(registry, page):
    registry.establish("shop")
    receipt = registry.submit("anchor-0", "shop", "bad", "--behavior", "disputed")
    rate = registry.json("profile", "shop")["trust_profile"]["behavioral"]["dispute_rate"]
    open_profile(registry, page)
    expect(page.locator("#disputes")).not_to_contain_text("ispute")
    expect(page.get_by_role("row", name="Ended in a dispute")).to_contain_text(f"{rate:g}%")
    expect(page.locator("#policies")).to_contain_text(f"ended in a dispute: {rate:g}%")
    expect(page.locator("#disputes")).to_contain_text("Nobody has objected")
    assert "not disputes filed against receipts" in registry.run("profile", "shop").stdout

    registry.run("--agent", "shop", "dispute", "file", receipt, "other", "Not so")
    page.reload()
    expect(page.locator("#disputes")).to_contain_text("Objections to receipts about it: 1.")


def test_a_review_is_not_shown_as_a_refusal(registry, page):
    registry.register("npm:pad", "--type", "npm_package")
    registry.gate.serve()
    page.goto(registry.json("profile", "npm:pad")["url"])
    expect(page.locator("#policies .status")).to_have_text(["Needs review", "No", "No", "No"])
    expect(page.locator("#score")).to_contain_text("Nobody has rated it yet")


def fill_report(page, url, text):
    page.goto(f"{url}/report?entity=shop")
    page.get_by_label("Something else").check()
    page.get_by_label("What happened").focus()
    # As with a paste, the browser applies any `maxlength`.
    page.keyboard.insert_text(text)


def test_the_queue_counts_every_report_and_reaches_the_newest(either_server, page):
    server, operator = either_server, either_server.user("operator", "--admin")
    for number in range(110):
        report = {"entity_id": "shop", "report_type": "other", "description": f"Case {number}."}
        assert server.call("/api/disputes/report", report, operator.key)[0] == 201
    fill_report(page, server.url, "The newest.")
    page.get_by_role("button", name="Send the report").click()
    expect(page.locator("h1")).to_have_text("Your report was received")

    def queue(*options):
        return operator.run("registry", "queue", *options).stdout

    first, rest, newest = queue(), queue("--skip", "100"), queue("--newest")
    assert all(text.startswith("Waiting: 111\n") for text in (first, rest, newest))
    assert "Reports (100 of 111)" in first and "queue --skip 100" in first
    assert "Reports (11 of 111)" in rest and "The newest." in rest and "--skip" not in rest
    assert "The newest." in newest.splitlines()[3] and "--newest --skip 100" in newest
    assert "Reports: 111, all skipped" in queue("--skip", "200")


@pytest.mark.parametrize("length", [5001, 6000, 100_000])
def test_a_long_report_is_refused_with_its_limit_and_stays_in_the_box(server, page, length):
    text = ("é word " * length)[: length - 1] + "."
    fill_report(page, server.url, text)
    box = page.get_by_label("What happened")
    expect(box).to_have_value(text)
    expect(box).to_have_accessible_description("At most 5000 characters.")
    page.get_by_role("button", name="Send the report").click()
    expect(page.locator("form [role=alert]")).to_contain_text("5000")
    expect(page.locator("form [role=alert]")).to_contain_text("What happened")
    expect(box).to_have_value(text)
    assert Registry(server.gate).json("queue")["reports"] == []

    box.fill(longest := "😀" * 5000)
    page.get_by_role("button", name="Send the report").click()
    expect(page.locator("h1")).to_have_text("Your report was received")
    (report,) = Registry(server.gate).json("queue")["reports"]
    assert report["description"] == longest


def test_the_command_states_a_reports_limit(registry):
    refused = registry.run("report", "shop", "other", "x" * 6000, expect=2)
    assert "1 to 5000 characters, and has 6000" in refused.stderr
