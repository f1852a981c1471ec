"""The inbox: its order, its groups, searching, and clearing it with few taps."""

from concurrent.futures import ThreadPoolExecutor

from browsing import press
from playwright.sync_api import expect
from servers import Bot


def rows(phone):
    return phone.locator("#pending .requests li")


def test_a_thousand_requests_of_one_agent_hide_nobodys(team_on_either_store):
    team = team_on_either_store
    dana, flood = team.dana, Bot(team.server, "flood")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: flood.run("tweet", text=f"tweet-{n}-end"), range(999)))
    team.bot.run("refund", payment_id="p_9", amount=82000.5, currency="EUR")
    Bot(team.server, "ops").run("urgent.restart", host="db1")

    expect(dana.locator(".agent strong")).to_have_text(["ops", "flood", "bot"])
    expect(rows(dana).last).to_contain_text("82000.5 EUR")
    assert "{" not in rows(dana).last.inner_text()
    dana.get_by_role("link", name="All 100+ from flood").click()
    expect(dana.locator("#agent")).to_have_text("flood 999")
    first_page = set(rows(dana).evaluate_all("rows => rows.map(row => row.id)"))
    dana.get_by_role("link", name="Next page").click()
    expect(dana.get_by_role("link", name="First page")).to_be_visible()
    second_page = set(rows(dana).evaluate_all("rows => rows.map(row => row.id)"))
    assert (len(first_page), len(first_page | second_page)) == (30, 60)

    dana.get_by_role("link", name="Inbox").click()
    expect(dana.locator("#agent")).to_have_count(0)
    dana.get_by_role("searchbox").fill("FLOOD tweet-998-")
    dana.keyboard.press("Enter")
    expect(rows(dana)).to_have_count(1)
    expect(rows(dana)).to_contain_text("tweet-998-end")

    dana.goto(team.url + "/inbox?agent=flood")
    press(dana, "Reject all 999")
    flood.run("tweet", text="after the page was read")
    dana.get_by_role("dialog").get_by_role("button", name="Reject all").click()
    expect(dana.locator("#outcome")).to_have_text("You rejected 999 requests.")
    assert len(team.gate.lines("pending")) == 3


def test_a_search_finds_long_texts_unspaced_scripts_and_runs_in_doubt(team_on_either_store):
    team = team_on_either_store
    team.bot.run("refund", memo="Invoice for Müller", amount=12.5)
    team.bot.run("post", text=" ".join(f"w{number}" for number in range(100)))
    team.bot.run("post", text="東京都の請求書")
    team.bot.run("mail.send", outcome="failed", to="ann@example.com")
    for words, found in [
        ("MÜLLER 12.5", 1),
        ("w99", 1),
        ("請求", 1),
        ("ann@example.com", 1),
        ("post", 2),
        ("müller w99", 0),
    ]:
        team.dana.goto(f"{team.url}/inbox?search={words}")
        expect(team.dana.get_by_role("searchbox")).to_have_value(words)
        expect(team.dana.locator(".requests li")).to_have_count(found)


def test_many_agents_are_paged(team):
    for number in range(12):
        Bot(team.server, f"agent-{number:02}").run("refund", amount=number)
    expect(team.dana.locator(".agent strong")).to_have_count(10)
    team.dana.get_by_role("link", name="Next page").click()
    expect(team.dana.locator(".agent strong")).to_have_text(["agent-10", "agent-11"])


def test_a_person_sees_what_they_can_sign_also_after_the_policy_changes(team):
    dana, lee = team.dana, team.staff("lee")
    wire, _ = team.bot.run("wire", amount=5), team.bot.run("hire", name="sam")
    team.open(dana, wire)
    press(dana, "Approve with passkey")
    expect(dana.locator("#you-signed")).to_be_visible()
    expect(rows(lee)).to_have_count(2)
    expect(rows(lee).first).to_contain_text("1 of 2 signed")

    dana.get_by_role("link", name="Inbox").click()
    expect(dana.locator("#nothing")).to_be_visible()
    policy = team.gate.json("policy", "show")["text"]
    team.gate.policy(policy.replace("['lee']", "['dana']"))
    expect(rows(dana)).to_contain_text(["hire"])
    expect(rows(lee)).to_have_count(1)
    dana.get_by_role("link", name="Everyone's").click()
    expect(rows(dana)).to_have_count(2)


def test_two_taps_approve_the_first_and_one_each_further(team):
    requests = [team.bot.run("refund", amount=number) for number in range(3)]
    dana = team.dana
    expect(rows(dana)).to_have_count(3)
    rows(dana).first.get_by_role("link").click()
    for request in requests:
        expect(dana.locator("#record")).to_contain_text(request["id"])
        expect(dana.get_by_role("button", name="Approve with passkey")).to_be_in_viewport()
        press(dana, "Approve with passkey")
    expect(dana.locator("#outcome")).to_have_text("That was the last one.")
    assert [team.status(each) for each in requests] == ["approved"] * 3


def test_the_inboxs_link_also_goes_on_to_the_next_and_remembers_who_signs(team):
    team.staff("lee")
    requests = [team.bot.run("refund", amount=number) for number in range(2)]
    dana = team.dana
    press(dana, "Sign out")
    dana.goto(team.gate.serve()[1])
    rows(dana).first.get_by_role("link").click()
    dana.get_by_label("dana").check()
    press(dana, "Approve with passkey")
    expect(dana.locator("#outcome")).to_contain_text("You approved refund")
    team.sign(dana, then="Approved")
    assert [team.status(each) for each in requests] == ["approved"] * 2


def test_a_double_click_on_reject_spares_the_next_request(team):
    first, second = (team.bot.run("refund", amount=number) for number in range(2))
    dana = team.person(viewport={"width": 1200, "height": 1400})
    dana.goto(team.gate.serve()[1])
    rows(dana).first.get_by_role("link").click()
    dana.get_by_label("Comment").fill("only the first")
    dana.get_by_role("button", name="Reject").dblclick(delay=60)
    expect(dana.locator("#outcome")).to_contain_text("You rejected")
    expect(dana.get_by_label("Comment")).to_have_value("")
    assert [team.status(each) for each in (first, second)] == ["rejected", "pending"]


def test_several_are_rejected_at_once_while_an_agent_is_busy(team):
    requests = [team.bot.run("refund", amount=number) for number in range(3)]
    dana = team.dana
    with team.busy():
        dana.get_by_role("searchbox").fill("half-typed")
        expect(dana.locator(".agent strong")).to_have_text(["bot", "busy"])
        expect(rows(dana)).not_to_have_count(rows(dana).count())
        expect(dana.get_by_role("searchbox")).to_be_focused()
        expect(dana.get_by_role("searchbox")).to_have_value("half-typed")
        for request in requests[:2]:
            dana.locator(f"#{request['id']}").get_by_role("checkbox").check()
        dana.get_by_placeholder("Comment").fill("duplicates")
        press(dana, "Reject selected")
        expect(dana.locator("#outcome")).to_have_text("You rejected 2 requests.")
    assert [team.status(each) for each in requests] == ["rejected", "rejected", "pending"]
    reason = team.bot.run("refund", amount=0)["refusal"]["reason"]
    assert reason == 'refund was rejected by dana, saying "duplicates"'


def test_strangers_text_stays_text_in_every_list(team):
    hostile = "<img/src=x>"
    Bot(team.server, hostile).run(hostile, **{hostile: hostile})
    for path in [
        "/inbox",
        "/inbox?search=<img/src=x>",
        "/inbox?agent=<img/src=x>",
        "/history?all=1",
    ]:
        team.dana.goto(team.url + path)
        expect(team.dana.locator(".requests")).to_contain_text(hostile)
        assert team.dana.locator("img").count() == 0


def test_requests_come_back_when_the_grant_that_covered_them_is_revoked(team):
    dana = team.dana
    team.bot.run("refund", amount=1)
    limits = ["--to", "bot", "--scope", "refund", "--for", "1h", "--uses", "5"]
    team.open(dana, team.gate.json("delegate", *limits, expect=3))
    team.sign(dana, then="Granted")
    dana.get_by_role("link", name="Inbox").click()
    expect(dana.locator("#nothing")).to_be_visible()
    team.gate.run("delegate", "revoke", team.gate.json("delegate", "list")["id"])
    expect(rows(dana)).to_contain_text(["refund"])
