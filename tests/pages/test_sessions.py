"""Signing in with a passkey, and what a session does and does not reach."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from browsing import enrol, press, sign_in
from harness import faketime, http, kill
from playwright.sync_api import expect
from servers import Server


def session_of(phone):
    return {"ep-session": phone.evaluate("localStorage['ep-session']")}


def test_a_signed_in_person_is_not_asked_who_they_are_and_rejects_by_name(team):
    team.staff("lee")
    first, second = team.bot.run("refund", amount=1), team.bot.run("refund", amount=2)
    team.dana.goto(first["url"])
    expect(team.dana.get_by_role("button", name="Approve with passkey")).to_be_visible()
    expect(team.dana.get_by_role("radio")).to_have_count(0)
    team.sign(team.dana, then="Approved")

    team.dana.goto(second["url"])
    press(team.dana, "Reject")
    expect(team.dana.locator("#standing")).to_contain_text("Rejected by dana")
    assert team.bot.run("refund", amount=2)["refusal"]["reason"] == "refund was rejected by dana"
    assert "rejected by dana" in team.gate.json("receipt", second["id"])["payload"]["reason"]


def test_a_link_reaches_only_its_own_request(team):
    request, other = team.bot.run("refund", to="first"), team.bot.run("refund", to="confidential")
    done = team.bot.run("mail.send", to="confidential")
    inbox = team.gate.serve()[1]
    token = "?inbox=" + inbox.rsplit("/", 1)[1]
    paths = ["/", "/inbox", "/history", "/delegations", f"/requests/{other['id']}"]
    paths += ["/history" + token, f"/requests/{done['id']}{token}", "/requests/tr_" + "0" * 32]
    for path in paths:
        _, text, _ = http(team.url + path)
        assert ("Sign in with passkey" in text, "confidential" in text) == (True, False), path
    for url, body in [
        (request["url"] + "/receipt", None),
        (request["url"] + "/correct", {"to": "me"}),
        (request["url"] + "/settle", {"took_effect": True}),
        (f"{team.url}/requests/{other['id']}/reject", {"comment": None}),
        (f"{team.url}/inbox", {"id": [other["id"]]}),
        (f"{team.url}/history/freeze{token}", {"reason": None}),
    ]:
        assert http(url, body)[0] == 401, url
    assert [team.status(each) for each in (request, other)] == ["pending", "pending"]


def test_a_guest_sees_only_their_own(team_on_either_store):
    team = team_on_either_store
    ann = team.guest("ann")
    own, anothers = (
        team.bot.run("shop.buy", context={"customer": who}, sku=f"{who}-sku")
        for who in ("ann", "bob")
    )
    staffs = team.bot.run("refund", to="staff-only")
    doubt = team.bot.run("mail.send", outcome="failed", to="staff-only")
    for path in [
        "/inbox",
        "/inbox?view=everyone",
        "/inbox?view=doubts",
        "/history?all=1&person=dana",
    ]:
        ann.goto(team.url + path)
        expect(ann.locator(".requests li")).to_have_count(1)
        expect(ann.locator(".requests li")).to_contain_text("ann-sku")

    session = session_of(ann)
    for path in [*(f"/requests/{it['id']}" for it in (anothers, staffs, doubt)), "/delegations"]:
        assert http(team.url + path, headers=session)[0] == 404, path
    assert http(f"{team.url}/history/freeze", {"reason": None}, session)[0] == 401
    assert http(f"{team.url}/requests/{own['id']}/correct", {"sku": "gold"}, session)[0] == 409
    http(f"{team.url}/inbox", {"id": [anothers["id"], staffs["id"]]}, session)
    http(f"{team.url}/inbox?view=everyone", {"all_from": "nobody"}, session)
    assert [team.status(each) for each in (anothers, staffs)] == ["pending", "pending"]

    team.open(ann, own)
    expect(ann.get_by_role("link", name="Correct an argument")).to_have_count(0)
    team.sign(ann, then="Approved")


def test_a_session_ends_with_its_key_and_the_open_page_empties(team):
    request = team.bot.run("refund", to="confidential")
    expect(team.dana.locator("main")).to_contain_text("confidential")
    session = session_of(team.dana)
    team.gate.run("approver", "revoke", "dana")
    expect(team.dana.locator("h1")).to_have_text("Sign in")
    assert http(request["url"] + "/reject", {"comment": None}, session)[0] == 401
    assert team.status(request) == "pending"
    press(team.dana, "Sign in with passkey")
    expect(team.dana.get_by_role("alert")).to_contain_text("revoked")


def test_a_session_expires_and_signing_out_ends_it(team):
    first = session_of(team.dana)
    press(team.dana, "Sign out")
    expect(team.dana.locator("h1")).to_have_text("Sign in")
    assert http(team.url + "/inbox", headers=first)[0] == 401

    sign_in(team.dana, team.url)
    second = session_of(team.dana)
    server = team.server
    for hours, status in [(11, 200), (13, 401)]:
        kill(server.process)
        team.gate.prefix = faketime("-f", f"+{hours}h")
        server = Server(team.gate, port=server.port)
        assert http(team.url + "/inbox", headers=second)[0] == status


def test_a_sign_in_cannot_be_replayed_or_approve_anything(team):
    phone = team.dana
    press(phone, "Sign out")
    with phone.expect_request("**/sign-in") as sent:
        press(phone, "Sign in with passkey")
    expect(phone.locator("h1")).to_have_text("Inbox")
    answer = json.loads(sent.value.post_data)
    assert http(team.url + "/sign-in", answer)[0] == 409

    request = team.bot.run("refund", amount=1)
    team.open(phone, request)
    draft = {"approver": "dana", "shown": phone.locator("#decide").get_attribute("data-shown")}
    offer = json.loads(http(request["url"] + "/challenge", draft)[1])
    signed = {"draft": draft, "issued_at": offer["issued_at"], "key_id": offer["keys"][0]["key_id"]}
    signed["signature"] = {"passkey": answer["passkey"]}
    assert http(request["url"] + "/approve", signed, session_of(phone))[0] == 409
    assert team.status(request) == "pending"


def test_another_port_of_localhost_is_sent_nothing(team):
    seen = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_response(200)
            self.end_headers()

    token = session_of(team.dana)["ep-session"]
    with HTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        team.dana.goto(f"http://localhost:{neighbour.server_port}/inbox")
        assert team.dana.evaluate("localStorage.length + document.cookie") == "0"
        neighbour.shutdown()
    assert seen and not any(token in headers for headers in seen)


def test_a_security_key_that_lists_no_passkeys_signs_in_by_name(gate, server, person):
    key = person(discoverable=False)
    enrol(key, gate.json("approver", "invite", "dana")["url"])
    key.goto(server.url)
    key.get_by_text("My passkey is not offered").click()
    for name, place, text in [("nobody", ".error", "No passkey was used"), ("Dana", "h1", "Inbox")]:
        key.get_by_label("Your id").fill(name)
        press(key, "Sign in with passkey")
        expect(key.locator("main").locator(place).first).to_contain_text(text)
