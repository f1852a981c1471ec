"""Tests of how an approval link reaches a person, from both `ep proxy` and `ep mcp`."""

import asyncio
import sys
import time

import pytest
from agents.mcp import MCPServerStdio
from harness import EP, eventually, is_served, kill
from wire import DONE, FORM_MODE, NEW, OLD, URL_MODE, Client, Proxied, text_of


class Held:
    """A tool call that needs a person's approval, through `ep proxy` or `ep mcp`."""

    def __init__(self, gate, surface, *options, **details):
        self.proxy = Proxied(gate, *options, **details) if surface == "proxy" else None
        self.client = (
            self.proxy.client if self.proxy else Client(gate, "mcp", *options, **details).greet()
        )

    def start(self, **params):
        tool = ("pay", {}) if self.proxy else ("ep_guard_action", {"action_type": "pay"})
        return self.client.start_call(*tool, **params)

    def pending(self, id):
        """Asserts that the call is pending, and returns its link, which must be in the text too."""
        result = self.client.answer_to(id)["result"]
        url = (result["_meta"]["ep/gate"] if self.proxy else result["structuredContent"])["url"]
        assert text_of(result).startswith("PENDING") and url in text_of(result)
        assert not self.proxy or self.proxy.calls() == []
        return url

    def goes_ahead(self, id):
        if self.proxy:
            self.proxy.server.reply(self.proxy.server.next())
            assert (self.client.answer_to(id)["result"], len(self.proxy.calls())) == (DONE, 1)
        else:
            assert text_of(self.client.answer_to(id)["result"]).startswith("APPROVED")


@pytest.fixture(params=["proxy", "mcp"])
def held(request, gate):
    return lambda *options, **details: Held(gate, request.param, *options, **details)


@pytest.mark.parametrize("revision", [OLD, NEW])
@pytest.mark.parametrize("capabilities", [{}, FORM_MODE, {"elicitation": {}}], ids=str)
def test_a_client_that_cannot_open_links_gets_one_in_the_result(held, capabilities, revision):
    call = held(revision=revision, capabilities=capabilities)
    assert is_served(call.pending(call.start()))
    assert "elicitation/create" not in "".join(call.client.heard)


def test_a_client_that_can_is_asked_to_and_is_told_when_it_is_signed(held, dana):
    call = held(capabilities=URL_MODE)
    id, asked = call.start(), call.client.next()
    assert (asked["method"], asked["params"]["mode"]) == ("elicitation/create", "url")
    call.client.reply(asked, {"action": "accept"})
    dana.approve(asked["params"]["url"])
    notice = call.client.next()
    assert notice["method"] == "notifications/elicitation/complete"
    assert notice["params"]["elicitationId"] == asked["params"]["elicitationId"]
    call.goes_ahead(id)


def test_a_stateless_client_is_asked_by_input_required(held, dana):
    call = held(revision=NEW, capabilities=URL_MODE)
    asked = call.client.answer_to(call.start())["result"]
    ((name, question),) = asked["inputRequests"].items()
    assert (asked["resultType"], question["params"]["mode"]) == ("input_required", "url")
    retry = call.start(
        requestState=asked["requestState"], inputResponses={name: {"action": "accept"}}
    )
    dana.approve(question["params"]["url"])
    call.goes_ahead(retry)
    assert not call.proxy or "requestState" not in call.proxy.server.calls()[0]


@pytest.mark.parametrize("revision", [OLD, NEW])
@pytest.mark.parametrize(("action", "wait"), [("accept", "1"), ("decline", "3600")])
def test_no_answer_to_the_elicitation_is_a_signature(gate, held, revision, action, wait):
    call = held("--wait", wait, revision=revision, capabilities=URL_MODE)
    id, asked = call.start(), call.client.next()
    answer = {"action": action, "content": {"approved": True}}
    if revision == OLD:
        call.client.reply(asked, answer)
    else:
        id = call.start(
            requestState=asked["result"]["requestState"], inputResponses={"signoff": answer}
        )
    assert [request["url"] for request in gate.lines("pending")] == [call.pending(id)]


def test_a_slow_signature_outlives_the_call_and_the_process(gate, held, dana):
    call = held("--wait", "1")
    url = call.pending(call.start(_meta={"progressToken": "t"}))
    assert any('"progressToken":"t"' in line and url in line for line in call.client.heard)
    assert call.pending(call.start()) == url
    kill(call.client.process)
    dana.approve(url)
    later = held()
    later.goes_ahead(later.start())
    assert len(gate.lines("log")) == 1


def test_a_signature_that_cannot_be_used_within_the_wait_is_left_for_the_next_call(gate, dana):
    call = Held(gate, "proxy", "--wait", "2")
    url, server = call.pending(call.start()), call.proxy.server
    id, take = call.start(_meta={"progressToken": 1}), server.take
    call.client.next()
    server.take = lambda line: (time.sleep(3 if "tools/list" in line else 0), take(line))
    server.send(method="notifications/tools/list_changed")
    eventually(lambda: "list_changed" in "".join(call.client.heard))
    dana.approve(url)
    assert call.pending(id) == url
    call.goes_ahead(call.start())


MAIL = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("mail")
@server.tool()
def send(to: str) -> str:
    print(to, file=open("effects", "a"), flush=True)
    return "sent"
server.run()
"""


@pytest.mark.parametrize("surface", ["proxy", "mcp"])
def test_the_openai_agents_sdk_is_answered_before_it_gives_up(gate, dana, surface):
    """By default, the SDK waits five seconds for a call."""
    args, call = ["mcp"], ("ep_guard_action", {"action_type": "mail.send"})
    if surface == "proxy":
        args = ["proxy", "--name", "mail", "--", sys.executable, "-c", MAIL]
        call = ("send", {"to": "a"})

    async def converse():
        command = {"command": EP, "args": args, "env": gate.env, "cwd": gate.folder}
        # Allow a slow start. The SDK's default timeout is applied only to the calls.
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:

            async def said():
                return (await asyncio.wait_for(server.call_tool(*call), 5)).content[0].text

            await server.list_tools()
            assert [(await said())[:7] for _ in range(2)] == ["PENDING"] * 2
            dana.approve(gate.lines("pending")[0]["url"])
            assert gate.effects() == []
            return await said()

    last = asyncio.run(converse())
    assert (last[:8], gate.effects()) == (
        ("sent", ["a"]) if surface == "proxy" else ("APPROVED", [])
    )


def test_by_default_it_answers_within_a_clients_minute_with_progress_that_rises(gate):
    """A longer wait would fail this test, because the test client also times out at a minute."""
    call = Held(gate, "proxy")
    call.pending(call.start())
    id, progress = call.start(_meta={"progressToken": 7}), []
    while "id" not in (message := call.client.next()):
        progress.append(message["params"]["progress"])
        assert len(progress) < 12, "one comes every five seconds"
    assert message["id"] == id and len(progress) > 1 and progress == sorted(set(progress))
