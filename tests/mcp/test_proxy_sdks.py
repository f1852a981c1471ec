"""Tests of `ep proxy` against the noise, sessions and transports of the official SDKs' servers."""

import subprocess
import urllib.request

import pytest
from harness import ALLOW, PATIENCE, eventually, program
from servers import free_port
from shop import Shop, serving
from wire import Client, gate_of, over_http, statuses, text_of


@pytest.fixture
def shop(gate):
    gate.policy(ALLOW)
    with serving() as shop:
        yield shop


def end_session(shop):
    headers = {"Mcp-Session-Id": shop.sessions[-1]}
    request = urllib.request.Request(shop.url, headers=headers, method="DELETE")
    urllib.request.urlopen(request, timeout=PATIENCE).close()


def test_a_typescript_servers_logs_are_noise_and_its_request_for_a_link_leaves_no_doubt(
    gate, peers
):
    gate.policy(ALLOW)
    command = [program("node"), str(peers / "shop.js")]
    client = Client(gate, "proxy", "--name", "shop", "--", *command).greet()
    assert text_of(client.call("pay")) == "paid" and "retrying" not in "".join(client.heard)
    assert client.ask("tools/call", name="link")["error"]["code"] == -32042
    assert statuses(gate) == ["succeeded", "not_executed"]


def test_an_answer_behind_a_log_with_no_line_break_ends_in_an_error_that_says_so(gate, peers):
    gate.policy(ALLOW)
    command = [program("node"), str(peers / "shop.js")]
    client = Client(gate, "proxy", "--name", "shop", "--", *command).greet()
    said = client.error_of("print")
    assert "a log has no line break" in said and "may have taken effect" in said
    assert (text_of(client.call("pay")), statuses(gate)) == ("paid", ["unknown", "succeeded"])


def test_a_typescript_server_that_has_its_client_poll_keeps_its_call(gate, peers):
    gate.policy(ALLOW)
    port = free_port()
    target = over_http(gate, port, program("node"), str(peers / "shop.js"), str(port))
    client = Client(gate, "proxy", "--name", "shop", *target).greet()
    assert (text_of(client.call("poll")), statuses(gate)) == ("polled", ["succeeded"])


def test_a_client_that_initializes_again_has_the_tools_checked_again(gate, shop):
    client = Client(gate, "proxy", *shop.options).greet()
    assert text_of(client.call("pay", {"amount": 1})) == "paid"
    shop.server.remove_tool("pay")
    shop.server.add_tool(lambda amount, to="them": shop.paid.append(to), name="pay")
    assert "has changed" in text_of(client.greet().call("pay", {"amount": 2}))
    assert shop.paid == [1]


def test_a_python_servers_request_for_a_link_leaves_no_doubt(gate, shop):
    client = Client(gate, "proxy", *shop.options).greet()
    for _ in range(2):
        assert client.ask("tools/call", name="link")["error"]["data"]["elicitations"]
    assert statuses(gate) == ["not_executed"] * 2


def test_a_version_that_a_python_server_refuses_leaves_no_doubt(gate, shop):
    client = Client(gate, "proxy", *shop.options).greet()
    client.call("pay", {"amount": 1})
    meta = {"protocolVersion": "2099-01-01", "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
    assert client.ask("tools/call", name="pay", _meta=meta)["error"]["code"] == -32022
    assert statuses(gate) == ["succeeded", "not_executed"]


def test_a_call_in_an_ended_session_is_not_executed_and_its_retry_runs_once(gate, shop):
    client = Client(gate, "proxy", *shop.options).greet()
    assert text_of(client.call("pay", {"amount": 1})) == "paid"
    end_session(shop)
    assert "NOT executed" in client.error_of("pay", {"amount": 2})
    assert text_of(client.call("pay", {"amount": 2})) == "paid"
    assert (shop.paid, statuses(gate)) == ([1, 2], ["succeeded", "not_executed", "succeeded"])


def test_other_requests_go_on_in_one_new_session(gate, shop):
    client = Client(gate, "proxy", *shop.options).greet()
    client.ask("ping")
    end_session(shop)
    ids = {client.start("prompts/list") for _ in range(5)}
    answers = [client.next() for _ in ids]
    assert {each["id"] for each in answers if "result" in each} == ids
    assert len(set(shop.sessions)) == 2


def test_a_session_that_ends_while_a_person_decides_costs_no_signature(gate, dana, shop):
    gate.policy("[default]")
    client = Client(gate, "proxy", "--wait", "0", *shop.options).greet()
    url = gate_of(client.call("pay", {"amount": 1}))["url"]
    end_session(shop)
    dana.approve(url)
    assert (text_of(client.call("pay", {"amount": 1})), shop.paid) == ("paid", [1])


def test_a_typescript_server_that_restarts_and_answers_400_gets_a_new_session(gate, reference):
    gate.policy(ALLOW)
    port = free_port()
    command = ["env", f"PORT={port}", *reference("everything"), "streamableHttp"]
    target = over_http(gate, port, *command)
    server = gate.started[-1]
    client = Client(gate, "proxy", "--name", "all", *target).greet()
    assert "one" in text_of(client.call("echo", {"message": "one"}))
    server.kill()
    server.wait()
    over_http(gate, port, *command)
    assert "two" in text_of(client.call("echo", {"message": "two"}))
    eventually(lambda: "a new one has begun" in "".join(client.log))


def test_a_redirect_that_removes_a_slash_is_followed(gate, shop):
    client = Client(gate, "proxy", "--name", "shop", "--url", shop.url + "/").greet()
    assert (text_of(client.call("pay", {"amount": 1})), shop.paid) == ("paid", [1])


def test_a_server_with_only_the_older_transport_is_named_as_such(gate, reference):
    port = free_port()
    over_http(gate, port, "env", f"PORT={port}", *reference("everything"), "sse")
    with serving(Shop.sse_only) as shop:
        for url in (shop.url, f"http://127.0.0.1:{port}/sse"):
            options = ["--name", "old", "--url", url]
            said = Client(gate, "proxy", *options).ask("initialize")["error"]["message"]
            assert "only HTTP+SSE" in said
            assert "only HTTP+SSE" in gate.run("policy", "draft", *options, expect=None).stderr


def test_a_certificate_that_is_refused_is_named_as_the_cause(gate):
    key, certificate = gate.folder / "tls.key", gate.folder / "tls.crt"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    with serving(ssl_keyfile=key, ssl_certfile=certificate) as shop:
        said = Client(gate, "proxy", *shop.options).ask("initialize")["error"]["message"]
        assert "invalid peer certificate" in said
        refused = gate.run("proxy", *shop.options, "--login", expect=2).stderr
        assert "invalid peer certificate" in refused
