"""Tests of who can access the approval pages, and of which process serves them."""

import signal
import socket
from urllib.parse import urlsplit

import pytest
from harness import (
    eventually,
    http,
    is_served,
    kill,
    last_receipt,
    origin_of,
    page_at,
    protect,
    upstream_accepts,
)


def test_only_the_secret_links_show_anything(gate):
    _, inbox = gate.serve()
    request = gate.json(*protect({"to": "confidential"}), expect=3)
    site = origin_of(inbox)
    guesses = ["/inbox/" + "0" * 32, "/signoff/sig_" + "0" * 32]
    for path in [*guesses, f"/signoff/{request['id']}", f"/signoff/sig_{request['id'][3:]}"]:
        status, text, _ = http(site + path)
        assert (status, "confidential" in text) == (404, False), path
    assert "confidential" in page_at(inbox)
    assert "/inbox/" not in page_at(request["url"] + "?inbox=guess")
    assert urlsplit(request["url"]).path[9:] not in gate.run("log", "export").stdout


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://evil.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Host": "evil.example"},
        {"Content-Type": "text/plain"},
    ],
    ids=str,
)
def test_another_website_cannot_act_even_with_the_link(gate, headers):
    gate.serve()
    request = gate.json(*protect(), expect=3)
    assert http(request["url"] + "/reject", {"comment": "forged"}, headers)[0] in (403, 415)
    assert gate.status(request) == "pending"


def test_another_website_cannot_read_or_frame(gate):
    _, inbox = gate.serve()
    assert http(inbox, headers={"Host": f"evil.example:{urlsplit(inbox).port}"})[0] == 403
    _, _, headers = http(inbox, headers={"Origin": "http://evil.example"})
    assert "Access-Control-Allow-Origin" not in headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_a_malformed_answer_is_named_and_approves_nothing(gate):
    gate.serve()
    dana = gate.enrol("dana")
    request = gate.json(*protect(), expect=3)
    url = request["url"]
    good = dana.answer(url)
    garbled = {"passkey": good["signature"]["passkey"] | {"client_data_json": "e30="}}
    for body, words in [
        (b"{", "line 1 column 1"),
        ({"approved": True}, "unknown field <code>approved</code>"),
        (good | {"signature": garbled}, "client_data_json: not unpadded base64url"),
        (dana.answer(url, flags=0x01), "did not verify the person"),
        (good | {"key_id": "x" * 70_000}, "length limit exceeded"),
    ]:
        status, text, _ = http(url + "/approve", body)
        assert (status // 100, words in text) == (4, True), text
    assert gate.status(request) == "pending"


def test_scenario_a_restart_leaves_dead_links(gate):
    server, _ = gate.serve()
    dana = gate.enrol("dana")
    kill(server)
    first, request = gate.wait_for_person({"n": 1})
    second, _ = gate.wait_for_person({"n": 2})
    assert is_served(request["url"])

    kill(first)
    eventually(lambda: is_served(request["url"]))
    kill(second)
    assert not is_served(request["url"])

    server = gate.start("approve", request["id"])
    eventually(lambda: is_served(request["url"]))
    dana.approve(request["url"])
    assert server.wait() == 0
    gate.run(*protect({"n": 1}))

    gate.policy("[default]\nexpires = '1s'")
    expired = gate.json(*protect({"n": 3}, "--wait"), expect=1)
    gate.serve()
    page = page_at(expired["url"])
    assert ("Expired" in page, "have the agent ask again" in page) == (True, True)


def test_a_link_never_leads_to_a_stranger_who_took_the_port(gate):
    server, old_inbox = gate.serve()
    dana = gate.enrol("dana")
    dana.approve(gate.json(*protect({"n": 1}), expect=3)["url"])
    gate.run(*protect({"n": 1}))
    old_receipt = last_receipt(gate)
    kill(server)

    with socket.create_server(("127.0.0.1", urlsplit(old_inbox).port)):
        waiter, request = gate.wait_for_person({"n": 2})
        assert origin_of(request["url"]) != origin_of(old_inbox)
        assert http(origin_of(request["url"]) + urlsplit(old_inbox).path)[0] == 404
        dana.approve(request["url"])
        assert waiter.wait() == 0
    assert upstream_accepts(gate, old_receipt)
    assert upstream_accepts(gate, last_receipt(gate))


def test_a_suspended_server_is_pointed_out(gate):
    waiter, _ = gate.wait_for_person()
    waiter.send_signal(signal.SIGSTOP)
    server, _ = gate.serve()
    assert "does not answer" in server.stderr.readline()
