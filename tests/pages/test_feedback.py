"""What a page tells the reader when things are slow, busy, broken or gone."""

from browsing import approve, confirm, enrol, press
from harness import http, kill, protect
from playwright.sync_api import expect
from servers import Server


def grant(team, agent):
    asked = team.gate.json(
        "delegate", "--to", agent, "--scope", "refund", "--for", "30d", "--uses", "10", expect=3
    )
    team.open(team.dana, asked)
    team.sign(team.dana, then="Granted")
    return asked


def in_force(team):
    return sorted(each["agent"] for each in team.gate.lines("delegate", "list"))


def test_revoke_works_while_agents_are_busy_and_a_double_click_revokes_one(team):
    dana = team.dana
    for agent in ("a", "b", "bot"):
        grant(team, agent)
    dana.get_by_role("link", name="Delegations").click()
    expect(dana.locator("[data-deadline]").first).to_have_text("30 days left")
    card = dana.locator(".delegation", has_text="Whoa,")
    with team.busy():
        card.get_by_role("button").focus()
        team.bot.run("refund", amount=1)
        expect(dana.locator(".delegation", has_text="Whobot,")).to_contain_text("9 of 10")
        expect(card.get_by_role("button")).to_be_focused()

        card.get_by_role("button").dblclick(delay=100)
        expect(dana.get_by_role("dialog")).to_contain_text("for a?")
        assert in_force(team) == ["a", "b", "bot"]
        dana.get_by_role("dialog").get_by_role("button", name="Revoke").dblclick(delay=100)
        expect(card).to_contain_text("Revoked")
    assert in_force(team) == ["b", "bot"]


def test_an_open_grant_follows_its_uses_and_a_freeze(team):
    grant(team, "bot")
    card = team.dana.locator(".delegation")
    team.bot.run("refund", amount=1)
    expect(card).to_contain_text("9 of 10")
    team.gate.run("freeze")
    expect(card.locator(".status")).to_have_text("Frozen")


def test_an_error_is_shown_where_it_was_pressed_and_stays(team):
    dana = team.dana
    request = team.bot.run("wire", text="a long argument " * 200)
    lee = team.staff("lee")
    team.open(dana, request)
    dana.context.set_offline(True)
    press(dana, "Approve with passkey")
    error = dana.locator("#decide .error")
    expect(error).to_have_text("The gate did not answer. Check your connection, then try again.")
    expect(error).to_be_in_viewport()
    expect(dana.locator("#offline")).to_be_in_viewport()
    assert "ep approve" not in dana.locator("main").inner_text()

    team.open(lee, request)
    press(lee, "Approve with passkey")
    dana.context.set_offline(False)
    expect(dana.locator(".signed")).to_contain_text("lee")
    expect(error).not_to_be_empty()
    expect(dana.locator("#offline")).to_be_empty()

    dana.get_by_label("Comment").fill("x" * 2001)
    press(dana, "Reject")
    expect(error).to_contain_text("a comment is at most 2000 characters")
    assert "column" not in error.inner_text()
    assert len(dana.get_by_label("Comment").input_value()) == 2001


def test_the_first_of_two_is_told_whom_it_waits_for(team):
    team.staff("lee")
    request = team.bot.run("wire", text="a long argument " * 200)
    dana = team.dana
    press(dana, "Sign out")
    dana.goto(request["url"])
    approve(dana, "dana")
    for _ in ("after signing", "after a reload"):
        expect(dana.locator("#you-signed")).to_have_text(
            "You signed; waiting for one more approver."
        )
        expect(dana.locator("#you-signed")).to_be_in_viewport()
        dana.reload()
        dana.locator("#decide").scroll_into_view_if_needed()


def test_nothing_is_offered_once_the_serving_process_has_gone(gate, person):
    server, _ = gate.serve()
    dana = person()
    enrol(dana, gate.json("approver", "invite", "dana")["url"])
    kill(server)
    request = gate.json(*protect(), expect=3)
    delegate = gate.json(
        "delegate", "--to", "a", "--scope", "refund", "--for", "1h", "--uses", "1", expect=3
    )
    for asked, button, status in [(request, "Reject", "Rejected"), (delegate, "Revoke", "Revoked")]:
        process = gate.start("--json", "approve", asked["id"])
        process.stdout.readline()
        dana.goto(asked["url"])
        approve(dana, "dana")
        assert process.wait() == 0
        expect(dana.locator("#offline")).to_contain_text("has ended")
        expect(dana.get_by_role("button", name=button)).to_be_hidden()

        server, _ = gate.serve()
        (confirm if button == "Revoke" else press)(dana, button)
        expect(dana.locator(".status", has_text=status)).to_be_visible()
        kill(server)


def test_a_newcomer_is_told_when_they_are_enrolled(team):
    lee, url = team.person(), team.gate.json("approver", "invite", "lee")["url"]
    enrol(lee, url)
    lee.reload()
    expect(lee.locator("h1")).to_have_text("Your passkey needs a signature")
    team.dana.get_by_role("link", name="A new key for lee").click()
    team.sign(team.dana, then="Done")
    expect(team.dana.locator("#standing")).to_have_text("The key was enrolled.")
    expect(lee.locator("h1")).to_have_text("You are enrolled")
    lee.reload()
    expect(lee.locator("h1")).to_have_text("You are enrolled")
    assert http(url)[0] == 410


def test_the_rate_limit_is_explained_in_words(gate, person):
    server = Server(gate, "--rate-limit", "5")
    page = person()
    page.goto(gate.json(*protect(), expect=3)["url"])
    expect(page.locator("#decide")).to_be_visible()
    page.evaluate("""async () => {
        while ((await fetch("/assets/ep.svg", { cache: "no-store" })).ok);
        document.querySelector("[value=reject]").click();
    }""")
    expect(page.locator("#decide .error")).to_contain_text("Try again in a few seconds.")
    answers = [server.call("/openapi.json") for _ in range(20)]
    assert {body["code"] for status, body, _ in answers if status == 429} == {"rate_limited"}


def test_a_signature_whose_reply_is_lost_is_not_called_a_failure(team):
    dana = team.dana
    team.open(dana, team.bot.run("refund", amount=1))
    dana.route("**/approve", lambda route: (route.fetch(), route.abort()))
    team.sign(dana, then="Approved")
    expect(dana.locator("#decide .error")).to_be_empty()


def test_leaving_a_page_ends_a_press_that_has_stalled(team):
    dana, held = team.dana, []
    request = team.bot.run("refund", amount=1)
    team.open(dana, request)
    dana.route("**/challenge", held.append)
    press(dana, "Approve with passkey")
    with dana.expect_event("requestfailed", lambda sent: sent.url.endswith("/challenge")):
        dana.get_by_role("link", name="History").click()
    expect(dana.locator("h1")).to_have_text("History")
    assert team.status(request) == "pending"
