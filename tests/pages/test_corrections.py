"""Correcting an argument, and signing that as a new action."""

from browsing import press
from harness import protect
from playwright.sync_api import expect


def draft(team, phone, request, **changes):
    team.open(phone, request)
    phone.get_by_role("link", name="Correct an argument").click()
    for label, text in changes.items():
        phone.get_by_label(label, exact=True).fill(text)
    press(phone, "Review the correction")


def test_the_agent_is_told_the_new_values_and_only_those_run(team):
    dana, agent = team.dana, team.server.user("billing")
    args = {"amount": 900, "memo": "line 1\r\nline 2", "to": {"name": "Acme"}, "action": "x"}
    waiter, request = agent.wait_for_person(args)
    draft(team, dana, request, amount="35,50")
    expect(dana.locator("#correct .error")).to_contain_text("amount: it must be a number")
    dana.get_by_label("amount").fill("35.50")
    dana.get_by_label("to.name").fill('Acme "Ltd"')
    press(dana, "Review the correction")
    expect(dana.locator("#correction dt")).to_have_text(["amount", "to.name"])
    expect(dana.locator("#correction ins").first).to_have_text("35.5")
    assert team.status(request) == "pending"
    team.sign(dana, then="Approved")

    assert waiter.wait() == 1
    told = waiter.stdout.read()
    assert r"again with amount = 35.5 and to.name = \"Acme \\\"Ltd\\\"\"" in told
    agent.run(*protect(args), expect=1)
    corrected = args | {"amount": 35.5, "to": {"name": 'Acme "Ltd"'}}
    agent.run(*protect(corrected))
    agent.run(*protect(corrected), expect=3)
    assert "".join(agent.effects()).count("amount") == 1

    team.open(dana, request)
    expect(dana.locator("#status")).to_have_text("Corrected")
    team.gate.audit()


def test_a_correction_is_void_once_the_request_has_run(team):
    dana, lee = team.dana, team.staff("lee")
    request = team.bot.run("refund", amount=900)
    draft(team, dana, request, amount="50")
    expect(dana.locator("#correction")).to_be_visible()
    team.open(lee, request)
    team.sign(lee, then="Approved")
    assert team.bot.run("refund", amount=900)["status"] == "running"

    press(dana, "Approve with passkey")
    expect(dana.locator("#status")).to_have_text("Cancelled")
    expect(dana.locator("#standing")).to_contain_text("the request that this corrects is over")
    assert team.bot.run("refund", amount=50)["status"] == "pending"


def test_a_correction_meets_the_policy_and_its_quorum(team):
    dana, lee = team.dana, team.staff("lee")
    rule = "[[rule]]\naction = 'wire'\ndecision = 'deny'\nwhen = 'args.amount > 1000'"
    team.gate.run("policy", "add", "-", input=rule)
    request = team.bot.run("wire", amount=900)
    draft(team, dana, request, amount="5000")
    expect(dana.locator("#correct .error")).to_contain_text("may not run")

    assert [each["status"] for each in team.gate.lines("log", "--action", "wire")] == ["pending"]

    draft(team, dana, request, amount="60")
    expect(dana.locator("#correction")).to_be_visible()
    dana.go_back()
    expect(dana.get_by_label("amount")).to_have_value("60")
    dana.get_by_label("amount").fill("50")
    press(dana, "Review the correction")
    press(dana, "Approve with passkey")
    expect(dana.locator("#you-signed")).to_be_visible()
    assert team.bot.run("wire", amount=50)["status"] == "pending"
    (waiting,) = team.gate.lines("pending")
    team.open(lee, waiting)
    team.sign(lee, then="Approved")
    assert team.bot.run("wire", amount=50)["status"] == "running"


def test_erasing_a_request_erases_its_correction(team):
    request = team.bot.run("refund", to="private-name", amount=900)
    draft(team, team.dana, request, amount="50")
    team.sign(team.dana, then="Approved")
    team.bot.run("refund", to="private-name", amount=50)
    team.server.user("ops", "--admin").run("log", "erase", request["id"])
    assert "private-name" not in team.gate.run("log", "export").stdout


def test_an_action_with_a_secret_is_not_offered_for_correction(team):
    rule = "[[rule]]\naction = 'login'\ndecision = 'signoff'\nsecret = ['password']"
    team.gate.run("policy", "add", "-", input=rule)
    team.open(team.dana, team.bot.run("login", user="a", password="hunter22"))
    expect(team.dana.get_by_role("button", name="Reject")).to_be_visible()
    expect(team.dana.get_by_role("link", name="Correct an argument")).to_have_count(0)


def test_a_retry_of_a_run_in_doubt_cannot_be_corrected(team):
    team.bot.run("mail.send", outcome="failed", to="a")
    retry = team.bot.run("mail.send", to="a")
    team.open(team.dana, retry)
    expect(team.dana.get_by_role("link", name="Correct an argument")).to_have_count(0)
    team.dana.goto(f"{team.url}/requests/{retry['id']}/correct")
    expect(team.dana.locator("#problem")).to_contain_text("a run in doubt")


def test_a_value_that_is_written_in_the_command_cannot_be_corrected(team):
    request = team.gate.json(*protect({"amount": 900}, command=["pay", "--amount=900"]), expect=3)
    draft(team, team.dana, request, amount="5")
    expect(team.dana.locator("#correct .error")).to_contain_text("also written in the command")


def test_an_unsigned_correction_is_shown_and_leaves_no_trace_when_it_is_dropped(team):
    dana, link = team.dana, team.person()
    request = team.bot.run("refund", amount=900)
    link.goto(request["url"])
    draft(team, dana, request, amount="50")
    expect(link.locator("#being-corrected")).to_contain_text("dana is correcting")
    press(dana, "Discard")
    expect(dana.locator("#standing")).to_contain_text("This correction was not used")

    draft(team, dana, request, amount="50")
    expect(dana.locator("#correction")).to_be_visible()
    press(link, "Reject")
    expect(dana.locator("#status")).to_have_text("Cancelled")
    assert team.gate.lines("pending") == []
    assert team.bot.run("refund", amount=50)["status"] == "pending"
