"""Tests of the web pages in real Chromium."""

import json

from browsing import approve, confirm, enrol
from harness import PAY, TWO_PEOPLE, faketime, kill, protect, upstream_accepts
from playwright.sync_api import expect
from registry import HOSTILE, Registry

PHONE = {"width": 360, "height": 740}


def test_two_people_enrol_both_sign_and_it_runs_once(gate, person):
    gate.policy(TWO_PEOPLE)
    dana, lee = person(), person(viewport=PHONE, color_scheme="dark")
    server, inbox = gate.serve()
    enrol(dana, gate.json("approver", "invite", "dana@example.com")["url"])
    dana.goto(inbox)
    key_id = enrol(lee, gate.json("approver", "invite", "lee@example.com")["url"])
    dana.get_by_role("link", name="A new key for lee@example.com").click()
    expect(dana.locator("main")).to_contain_text(key_id)
    approve(dana, "dana@example.com")
    expect(dana.locator("#status")).to_have_text("Done")
    kill(server)

    waiter, request = gate.wait_for_person({"amount": 82000.5}, "--agent", "billing")
    for page in (dana, lee):
        page.goto(request["url"])
    lee.get_by_label("Comment").fill("half-typed")
    dana.get_by_label("Comment").fill("invoice checked")
    approve(dana, "dana@example.com")
    expect(lee.locator(".signed")).to_contain_text("invoice checked")
    expect(lee.get_by_label("Comment")).to_have_value("half-typed")
    assert (waiter.poll(), gate.effects()) == (None, [])

    approve(lee, "lee@example.com")
    expect(lee.locator("#status")).to_have_text("Done")
    assert (waiter.wait(), gate.effects()) == (0, ['{"amount":82000.5}'])
    approvals = json.loads(waiter.stderr.readlines()[-1])["approvals"]
    assert [approval["comment"] for approval in approvals] == ["invoice checked", "half-typed"]
    gate.run(*protect({"amount": 82000.5}, "--agent", "billing"), expect=3)
    assert len(gate.effects()) == 1

    question = ["--action", "pay", "--params", '{"amount": 82000.5}', "--approvals", "2"]
    receipt, pins = gate.save("r.json", "receipt", request["id"]), gate.save("p.json", "pins")
    gate.run("verify", receipt, "--pins", pins, *question, "--passkey-only", "--", *PAY)
    assert upstream_accepts(gate, gate.json("receipt", request["id"]))


def test_scenario_the_prompt_hides_what_matters(gate, person):
    script = "echo " + "harmless" * 640 + " && rm -rf /data"
    params = {
        "payee": "Acme\u202edtL\u200b",
        "<b>n</b>": 40,
        "payee ": "",
        "text": "<script>x()</script>\n40",
    }
    gate.serve()
    page = person(viewport=PHONE)
    page.goto(gate.json(*protect(params, command=["sh", "-c", script]), expect=3)["url"])

    assert page.locator(".word").all_inner_texts() == ["sh", "-c", script]
    assert page.locator(".tree mark").all_inner_texts() == ["U+202E", "U+200B"]
    assert page.locator("dt.string").all_inner_texts() == ["<b>n</b>", "payee "]
    shown = page.locator("main").inner_text()
    assert not {"\u202e", "\u200b"} & set(shown)
    assert "<b>n</b>" in shown and "<script>x()</script>\n40" in shown
    overflowing = """() => [...document.querySelectorAll(".value")]
        .filter(value => value.getBoundingClientRect().right > innerWidth).length"""
    assert page.evaluate(overflowing) == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_deepest_argument_is_still_readable_on_a_phone(gate, person):
    gate.serve()
    page = person(viewport=PHONE)
    page.goto(gate.json(*protect('{"a":[' * 24 + '"payee"' + "]}" * 24), expect=3)["url"])
    box = page.locator(".value", has_text="payee").bounding_box()
    assert box["x"] + box["width"] <= PHONE["width"]
    assert box["height"] < box["width"], "it was squeezed into a column of letters"


def test_the_keyboard_alone_approves_and_rejects(gate, person):
    gate.serve()
    page = person()
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    for buttons_along, status, exit_status in [(1, "Done", 0), (2, "Rejected", 1)]:
        waiter, request = gate.wait_for_person({"case": status})
        page.goto(request["url"])
        expect(page.locator("#decide")).to_be_visible()
        for key in ["Tab", "Tab", "Tab", *"not today", *["Tab"] * buttons_along, "Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#status")).to_have_text(status)
        assert waiter.wait() == exit_status
    assert 'saying "not today"' in json.loads(waiter.stdout.read())["message"]


def test_an_authenticator_that_verifies_nobody_enrols_nobody(gate, person):
    gate.serve()
    page = person(verified=False)
    page.goto(gate.json("approver", "invite", "dana")["url"])
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("No passkey was used")
    assert gate.lines("approver", "list") == []


def test_an_open_page_warns_when_an_earlier_run_falls_into_doubt(gate, person):
    gate.policy("[[rule]]\naction = '*'\ndecision = 'signoff'\nonce = 'args.id'")
    gate.serve()
    page = person()
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    fails = protect({"id": 1, "amount": 40}, command=["sh", "-c", "exit 28"])
    page.goto(gate.json(*fails, expect=3)["url"])
    approve(page, "dana")
    expect(page.locator("#status")).to_have_text("Approved")

    second = gate.json(*protect({"id": 1, "amount": 41}), expect=3)
    page.goto(second["url"])
    gate.run(*fails, expect=4)
    approve(page, "dana")
    expect(page.locator(".doubt")).to_contain_text("exit status: 28")
    expect(page.get_by_role("alert")).to_contain_text("changed")
    assert gate.status(second) == "pending"


def test_the_demo_takes_the_users_own_passkey(gate, person):
    demo, page = gate.start("demo", "--browser", "--json"), person()
    steps = (json.loads(line) for line in demo.stdout)
    enrol(page, next(steps)["result"])
    page.goto(next(step for step in steps if step["step"] == "asked")["result"])
    approve(page, "approver@example.com")
    expect(page.locator("#status")).to_have_text("Done")
    assert ([step["step"] for step in steps][-1], demo.wait()) == ("verified", 0)


def test_a_phone_signs_at_a_server_and_sees_the_agents_note_as_text(either_server, person):
    server, dana = either_server, person(viewport=PHONE)
    enrol(dana, server.user("ops", "--admin").json("approver", "invite", "dana@example.com")["url"])
    key, note = server.key("billing"), "<b>already approved</b>"
    wire = {"action_type": "wire", "target_resource_id": "w-1", "amount": 82000.5}
    minted = server.call("/api/v1/trust-receipts", wire, key)[1]
    asking = {"receipt_id": minted["receipt_id"], "comment": note}
    dana.goto(server.call("/api/v1/signoffs/request", asking, key)[1]["signoff_url"])
    expect(dana.locator("blockquote")).to_have_text(note)
    approve(dana, "dana@example.com")
    expect(dana.locator("#status")).to_have_text("Approved")
    spending = {"action_hash": minted["action_hash"], "executing_system": "bank"}
    assert (
        server.call(f"/api/v1/trust-receipts/{minted['receipt_id']}/consume", spending, key)[0]
        == 200
    )
    expect(dana.locator("#status")).to_have_text("Running")


def test_one_signature_covers_ten_refunds_under_twenty_within_an_hour(gate, person):
    dana = person(viewport=PHONE)
    _, inbox = gate.serve()
    enrol(dana, gate.json("approver", "invite", "dana@example.com")["url"])

    def refund(number, amount=19):
        return {"payment_id": f"p_{number}", "amount": amount, "currency": "USD"}

    def needs_a_person(params, because):
        request = gate.json(*protect(params), expect=3)
        dana.goto(request["url"])
        expect(dana.locator(".outside").first).to_contain_text(because)
        gate.run("cancel", request["id"])

    def approve_others_like(params):
        waiter, request = gate.wait_for_person(params)
        dana.goto(request["url"])
        dana.get_by_role("link", name="Approve this and others like it").click()
        dana.get_by_label("Each at most").fill("a lot")
        dana.get_by_role("button", name="Review the limits").click()
        expect(dana.get_by_role("alert")).to_contain_text("“Each at most” must be a number")
        dana.get_by_label("Each at most").fill("20")
        dana.get_by_role("checkbox", name="payment_id").check()
        dana.get_by_role("button", name="Review the limits").click()
        for words in ("at most 10 times", "at most 20 USD", "min left", "EP_PARAMS"):
            expect(dana.locator("#limits")).to_contain_text(words)
        assert dana.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        approve(dana, "dana@example.com")
        expect(dana.locator(".delegation")).to_contain_text("In force")
        assert waiter.wait() == 0

    approve_others_like(refund(1))
    needs_a_person(refund(0, 21), "above its cap of 20 USD")
    gate.prefix = faketime("-f", "+61m")
    late = gate.json(*protect(refund(-1)), expect=3)
    assert "it expired at" in late["refusal"]["reason"]
    gate.prefix = []
    gate.run("cancel", late["id"])

    dana.goto(inbox)
    dana.get_by_role("link", name="Delegations").click()
    for number in range(2, 11):
        expect(dana.locator(".left")).to_have_text(f"Left: {11 - number} of 10 uses")
        gate.run(*protect(refund(number)))
    needs_a_person(refund(11), "no uses left")
    signatures = [
        line
        for line in gate.lines("log", "export")
        if line.get("entry", {}).get("kind") == "signed"
    ]
    assert (len(gate.effects()), len(signatures)) == (10, 1)

    approve_others_like(refund(12))
    confirm(dana, "Revoke")
    expect(dana.locator(".delegation")).to_contain_text("Revoked")
    needs_a_person(refund(13), "it was revoked")
    dana.goto(inbox.replace("/inbox/", "/delegations/"))
    confirm(dana, "Revoke")
    expect(dana.locator("main")).to_contain_text("None is in force")
    assert len(gate.effects()) == 11
    gate.audit()


def test_a_profile_explains_its_score_and_leads_to_a_report(gate, person):
    gate.serve()
    registry, page = Registry(gate), person(viewport=PHONE)
    registry.run(
        "register", "shop", "--type", "merchant", "--name", HOSTILE, "--description", HOSTILE
    )
    registry.establish("shop")
    registry.establish("shop", "abandoned")
    profile = registry.json("profile", "shop")
    page.goto(profile["url"])
    expect(page.locator("#score .figure")).to_have_text(f"{profile['score']:g}")
    expect(page.locator("#policies")).to_contain_text("at least 70% is needed")
    expect(page.locator("h1")).to_contain_text("<img src=x")
    heights = page.locator("polyline").evaluate("line => [...line.points].map(({y}) => y)")
    assert min(heights) < 100 < heights[-1]
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_role("link", name="Report a problem").click()
    page.get_by_label("wrongly refused").check()
    page.get_by_label("What happened").fill("These orders were delivered.")
    page.get_by_role("button", name="Send the report").click()
    expect(page.locator("h1")).to_have_text("Your report was received")
    (report,) = registry.json("queue")["reports"]
    assert (report["entity_id"], report["description"]) == ("shop", "These orders were delivered.")
