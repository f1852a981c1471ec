"""Tests of `ep proxy --login`, against the official Python package's authorization server."""

import urllib.error
import urllib.request
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import ALLOW, PATIENCE
from mcp.shared.auth import OAuthClientInformationFull
from servers import free_port
from shop import Accounts, serving
from wire import NEW, OLD, Client, statuses, text_of


@pytest.fixture
def shop(gate):
    gate.policy(ALLOW)
    with serving(accounts=Accounts()) as shop:
        yield shop


def start_login(gate, shop, *options):
    """Returns the process, and the link that it prints."""
    process = gate.start("proxy", *shop.options, "--login", *options)
    assert "open this link" in (said := process.stderr.readline()), said
    return process, process.stderr.readline().strip()


def finish_login(process, link):
    """Follows the link as a browser would. Returns the exit status, and all that is printed."""
    urllib.request.urlopen(link, timeout=PATIENCE).close()
    said = "".join(process.communicate(timeout=PATIENCE))
    return process.returncode, said


def login(gate, shop, *options):
    status, said = finish_login(*start_login(gate, shop, *options))
    assert status == 0, said
    return said


def pay(client, amount=1):
    return text_of(client.call("pay", {"amount": amount}))


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_a_person_signs_in_once_and_no_token_is_shown(gate, shop, revision):
    client = Client(gate, "proxy", *shop.options, revision=revision)
    assert "--login" in client.ask("tools/list")["error"]["message"]
    shown = login(gate, shop)
    assert pay(client.greet()) == "paid"
    assert text_of(client.call("whoami")) == "Bearer [redacted]"
    shown += gate.run("policy", "draft", *shop.options).stdout + gate.run("log", "export").stdout
    shown += "".join(client.heard + client.log)
    assert not any(token in shown for token in shop.accounts.issued)

    folder = gate.home / "oauth"
    assert {each.stat().st_mode & 0o077 for each in [folder, *folder.iterdir()]} == {0}
    gate.run("backup", "kept")
    assert not (gate.folder / "kept/oauth").exists()


def test_a_refused_token_is_refreshed_once_for_every_process(gate, shop):
    login(gate, shop)
    clients = [Client(gate, "proxy", *shop.options).greet() for _ in range(3)]
    assert [pay(client) for client in clients] == ["paid"] * 3
    shop.accounts.access.clear()
    ids = [client.start_call("pay", {"amount": 2 + n}) for n, client in enumerate(clients)]
    for client, id in zip(clients, ids, strict=True):
        assert text_of(client.answer_to(id)["result"]) == "paid"
    assert (sorted(shop.paid), len(shop.accounts.issued)) == ([1, 1, 1, 2, 3, 4], 4)


def test_an_expired_token_is_refreshed_before_it_is_sent(gate, shop):
    shop.accounts.life = 0
    login(gate, shop)
    shop.accounts.life = 3600
    client = Client(gate, "proxy", *shop.options).greet()
    assert (pay(client), len(shop.accounts.issued)) == ("paid", 4)


def test_a_revoked_sign_in_leaves_no_doubt_and_a_new_one_needs_no_restart(gate, shop):
    login(gate, shop)
    client = Client(gate, "proxy", *shop.options).greet()
    assert pay(client) == "paid"
    shop.accounts.access.clear()
    shop.accounts.refresh.clear()
    said = client.error_of("pay", {"amount": 2})
    assert "--login" in said and "NOT executed" in said
    login(gate, shop)
    # The server ties a session to the client that began it, so the ping also renews the session.
    assert (client.ask("ping")["result"], pay(client, 2), shop.paid) == ({}, "paid", [1, 2])
    assert statuses(gate) == ["succeeded", "not_executed", "succeeded"]


def test_a_missing_scope_is_named(gate, shop):
    login(gate, shop, "--scope", "read")
    said = Client(gate, "proxy", *shop.options).ask("initialize")["error"]["message"]
    assert "--login --scope pay,read" in said


def test_a_registered_client_signs_in_and_refreshes_with_its_secret(gate, shop):
    port, gate.env["SHOP_SECRET"] = free_port(), "s3cret"
    shop.accounts.clients["ours"] = OAuthClientInformationFull(
        client_id="ours",
        client_secret="s3cret",
        token_endpoint_auth_method="client_secret_basic",
        redirect_uris=[f"http://127.0.0.1:{port}/callback"],
        scope="pay",
    )
    secret = ["--client-secret-env", "SHOP_SECRET"]
    login(gate, shop, "--client-id", "ours", *secret, "--callback-port", str(port))
    shop.accounts.access.clear()
    assert pay(Client(gate, "proxy", *shop.options).greet()) == "paid"


def test_a_token_goes_only_to_its_own_url_and_is_gone_after_signing_out(gate, shop):
    def is_refused(url):
        answer = Client(gate, "proxy", "--name", "shop", "--url", url).ask("initialize")
        return "401" in answer["error"]["message"]

    login(gate, shop)
    assert is_refused(shop.url + "?other")
    assert "Signed out" in gate.run("proxy", *shop.options, "--logout").stdout
    assert is_refused(shop.url)


def test_a_callback_with_another_state_is_ignored_and_a_refusal_is_told(gate, shop):
    shop.accounts.consents = False
    process, link = start_login(gate, shop)
    (callback,) = parse_qs(urlsplit(link).query)["redirect_uri"]
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(f"{callback}?code=1&state=other", timeout=PATIENCE)
    status, said = finish_login(process, link)
    assert (status, "access_denied" in said, list(gate.home.glob("oauth/*"))) == (2, True, [])


def test_a_server_without_oauth_is_named_as_such(gate):
    with serving() as shop:
        said = gate.run("proxy", *shop.options, "--login", expect=2).stderr
    assert "does not offer OAuth" in said
