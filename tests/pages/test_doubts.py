"""Runs in doubt: finding them, settling them, and what their pages say afterwards."""

from browsing import press
from harness import eventually, http, kill, protect
from playwright.sync_api import expect

HANG = ["sh", "-c", "echo begun >> effects; sleep 600"]


def failed(team, action="mail.send", **args):
    return team.bot.run(action, outcome="failed", **args)


def test_a_crashed_payment_reaches_the_inbox_and_is_settled_there(team):
    dana, agent = team.dana, team.server.user("billing")
    process, run = agent.wait_for_person({"amount": 900}, command=HANG)
    team.open(dana, run)
    team.sign(dana, then="Running")
    eventually(agent.effects)
    kill(process)

    dana.get_by_role("link", name="Inbox").click()
    dana.locator("#doubts").get_by_role("link", name="pay").click(timeout=60_000)
    listed = team.gate.json("pending")
    assert (listed["id"], listed["is_in_doubt"]) == (run["id"], True)
    assert "ep resolve" in team.gate.run("pending").stderr

    dana.get_by_label("What you found").fill("not at the bank")
    press(dana, "It did not run")
    expect(dana.locator("h1")).to_have_text("Record that a run did not happen")
    assert team.status(run) == "unknown"
    team.sign(dana, then="Recorded")
    expect(dana.locator("#standing")).to_have_text("It did not run.")
    assert (team.status(run), team.gate.lines("pending")) == ("not_executed", [])

    stranger = team.person()
    stranger.goto(run["url"])
    for words in ("crashed or went silent", "dana settled it: it did not run", "not at the bank"):
        expect(stranger.locator("#timeline")).to_contain_text(words)
    assert "ep resolve" not in stranger.locator("main").inner_text()


def test_the_opposite_finding_is_gone_once_one_is_signed(team):
    run = failed(team, to="a")
    ran, did_not = (
        team.gate.json("resolve", run["id"], it, expect=3) for it in ("succeeded", "not-executed")
    )
    other_tab = team.person()
    other_tab.goto(did_not["url"])
    team.open(team.dana, run)
    team.dana.get_by_role("link", name="Record that a run took effect").click()
    team.sign(team.dana, then="Recorded")
    assert team.status(ran) == "succeeded"

    expect(other_tab.locator("#standing")).to_contain_text("no longer in doubt: it took effect")
    expect(other_tab.locator("main").get_by_role("button")).to_have_count(0)
    assert "ask again" not in other_tab.locator("main").inner_text()
    assert team.gate.lines("pending") == []


def test_a_run_that_was_retried_says_so_and_leaves_the_inbox(team):
    dana, run = team.dana, failed(team, to="a")
    expect(dana.locator("#doubts li")).to_have_count(1)
    retry = team.bot.run("mail.send", to="a")
    team.open(dana, retry)
    team.sign(dana, then="Approved")
    team.bot.run("mail.send", to="a")

    team.open(dana, run)
    expect(dana.locator("#status")).to_have_text("Retried")
    expect(dana.locator("#timeline")).to_contain_text("it failed")
    expect(dana.locator("#timeline")).to_contain_text(f"A retry succeeded, as {retry['id']}")
    expect(dana.locator("#settle")).to_have_count(0)
    assert "ep resolve" not in team.gate.run("explain", run["id"]).stdout
    assert team.gate.lines("pending") == []


def test_the_inboxs_link_settles_nothing_without_a_signature(gate):
    gate.policy("[[rule]]\naction = 'pay'\ndecision = 'allow'\nwhen = 'command != null'")
    inbox = gate.serve()[1]
    gate.run(*protect(command=["false"]), expect=4)
    run = gate.json("pending")
    assert run["id"] in http(inbox)[1]
    site, token = inbox.split("/inbox/")
    status, text, _ = http(
        f"{site}/requests/{run['id']}/settle?inbox={token}", {"took_effect": False}
    )
    assert (status, "Too few approvers" in text, gate.status(run)) == (200, True, "failed")
