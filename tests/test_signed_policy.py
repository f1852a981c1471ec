"""Tests of a policy whose changes must be signed, through the command, the page and servers."""

import json

from browsing import approve, enrol
from harness import ALLOW, PATIENCE, Passkey, b64, protect
from playwright.sync_api import expect
from servers import Server, another_home
from test_notifications import receiver  # noqa: F401
from test_terminal import PASSPHRASE, add

SIGNED = "[[rule]]\naction = 'ep.admin.policy'\ndecision = 'signoff'\n"
LOOSER = SIGNED + ALLOW


def test_the_page_shows_the_difference_and_signing_applies_it(gate, person):
    gate.serve()
    dana = person(viewport={"width": 360, "height": 740})
    enrol(dana, gate.json("approver", "invite", "dana")["url"])
    gate.policy(SIGNED + "[[rule]]\naction = 'db.drop'\ndecision = 'deny'\n")
    new = LOOSER + "# <b>harmless</b> \u202e" + "x" * 200

    gate.run("policy", "apply", "-", input=new, expect=1)
    said = gate.run("policy", "apply", "-", "--replace", input=new, expect=3).stdout
    request = gate.json("pending")
    assert "NOT in force" in said and request["url"] in said
    shown = gate.run("policy", "show")
    assert "db.drop" in shown.stdout and request["url"] in shown.stderr

    dana.goto(request["url"])
    expect(dana.locator("del")).to_have_text(["action = 'db.drop'", "decision = 'deny'"])
    expect(dana.locator("ins").last).to_contain_text("<b>harmless</b> U+202Exxx")
    expect(dana.locator(".loosens")).to_contain_text("db.drop loses its last deny rule")
    assert dana.evaluate("document.documentElement.scrollWidth") <= 360
    approve(dana, "dana")
    expect(dana.locator("#status")).to_have_text("Done")
    assert (gate.home / "policy.toml").read_text() == new
    gate.run(*protect())
    gate.audit()


def test_a_terminal_shows_the_difference_and_can_recover(gate):
    add(gate, "dana")
    gate.policy(SIGNED)
    (gate.home / "policy.toml").write_text(LOOSER)
    terminal = gate.terminal("approve", gate.json("pending")["id"])
    terminal.expect_exact("|+ decision = 'allow'")
    terminal.expect("to approve")
    terminal.sendline(PASSPHRASE)
    terminal.expect("succeeded")
    gate.run(*protect())

    (gate.folder / "strict").write_text(SIGNED)
    gate.run("policy", "apply", "strict", "--recover", input="recover\n", expect=2)
    terminal = gate.terminal("policy", "apply", "strict", "--recover")
    terminal.expect("go on:")
    terminal.sendline("recover")
    terminal.expect("In force")
    gate.run(*protect(), expect=3)


def test_an_agents_call_announces_an_edit(gate, server, receiver):  # noqa: F811
    gate.policy(LOOSER)
    gate.run("notify", "add", "webhook", receiver.url)
    agent = server.user("billing")
    (gate.home / "policy.toml").write_text(SIGNED)
    agent.run(*protect())
    event = json.loads(receiver.heard.get(timeout=PATIENCE)[2])
    assert (event["type"], event["data"]["action"]) == ("request.pending", "ep.admin.policy")

    (gate.home / "policy.toml").write_text("[[rule")
    assert "is not in force: line 1" in gate.run("policy", "check").stderr


def test_one_edit_on_two_servers_is_one_request(gate, postgres):
    database, other = postgres.new_database(), another_home(gate, "other")
    first = Server(gate, "--database", database)
    Server(other, "--database", database, "--public-url", first.url)
    dana = gate.enrol("dana")
    gate.policy(SIGNED)

    def edit(home, text):
        (home.home / "policy.toml").write_text(text)
        return home.json("policy", "show").get("pending")

    gate.run("reject", edit(gate, LOOSER + "# first\n")["id"])
    assert edit(other, LOOSER + "# first\n") is None

    request = edit(gate, LOOSER)
    assert edit(other, LOOSER)["id"] == request["id"]
    dana.approve(request["url"])
    other.run(*protect())

    (gate.folder / "rule").write_text("[[rule]]\naction = 'db.drop'\ndecision = 'deny'\n")
    dana.approve(gate.json("policy", "add", "rule", expect=3)["url"])
    for home in (gate, other):
        shown = home.json("policy", "show")
        assert "db.drop" in shown["text"] and set(shown) == {"text"}


def test_upstreams_enrolment_needs_a_signature_too(gate, server):
    gate.enrol("dana")
    gate.policy(SIGNED)
    key, route = server.key("ops", "--admin"), "/api/v1/approvers/webauthn/register-"
    options = server.call(route + "options", {"approver_id": "mallory"}, key)[1]["options"]
    passkey = Passkey("mallory")
    made = passkey.create(options["challenge"], server.url)
    response = {
        "attestationObject": made["attestation_object"],
        "clientDataJSON": made["client_data_json"],
    }
    body = {"approver_id": "mallory", "attestation": {"id": b64(passkey.id), "response": response}}
    reply = server.call(route + "verify", body, key)[1]
    assert (reply["enrolled"], reply["signoff_url"]) == (False, gate.json("pending")["url"])
    assert [each["approver"] for each in gate.lines("approver", "list")] == ["dana"]
