"""Tests of guarding ready-made tools, and all of an agent's tools at once."""

import asyncio
import sys

import agents
import ep_sdk
import pydantic_ai
import pytest
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call
from harness import ALLOW
from langchain.agents import create_agent
from langchain_core.tools import BaseTool, StructuredTool, Tool
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from scripted import CONVERSATIONS, LangChain, OpenAiAgents, PydanticAi, Scripted

each_framework = pytest.mark.parametrize("kind", CONVERSATIONS)
SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("bank")

@server.tool()
def pay(amount: int) -> str:
    if amount > 100:
        raise ValueError("the bank timed out")
    return f"paid {amount}"

server.run()
"""


@pytest.fixture
def ep(gate):
    gate.policy(ALLOW)
    with ep_sdk.Client(home=gate.home) as ep:
        yield ep


def logged(gate):
    return [(each["action"], each["parameters"], each["status"]) for each in gate.lines("log")]


def mail(to: str, copies: int = 1) -> str:
    """Sends a mail."""
    return f"{copies} to {to}"


async def look(ctx: str) -> str:
    """Looks something up."""
    return f"found {ctx}"


@each_framework
def test_each_tool_is_an_action_unless_it_is_skipped_or_guarded(gate, ep, kind):
    def read() -> str:
        """Reads."""
        return "read"

    def own() -> str:
        """Has its own guard."""
        return "own"

    tools = [*map(kind.as_tool, (mail, look, read, kind.adapter.guard(ep, "mine")(own)))]
    chat = kind(ep, tools, whole=True, prefix="shop", skip=["read"])
    calls = [("mail", {"to": "ann"}), ("look", {"ctx": "it"}), ("read", {}), ("own", {})]
    heard = chat.start(*((*call, f"c{n}") for n, call in enumerate(calls)))
    assert heard == ["1 to ann", "found it", "read", "own"]
    assert sorted(logged(gate), key=lambda each: each[0]) == [
        ("mine", {}, "succeeded"),
        ("shop.look", {"ctx": "it"}, "succeeded"),
        ("shop.mail", {"to": "ann", "copies": 1}, "succeeded"),
    ]


@each_framework
def test_arguments_of_the_wrong_kind_are_named(ep, kind):
    for wrong, message in [
        (lambda: kind.adapter.guard("mail", mail), "a Client"),
        (lambda: kind.adapter.guard(ep, "mail")([mail]), "a function or a tool"),
        (lambda: kind.adapter.guard(ep, "mail", include=3), "list names"),
        (lambda: kind(ep, [], True, skip=[mail]).start(), "list names"),
    ]:
        with pytest.raises(ep_sdk.InvalidInput, match=message):
            wrong()


@each_framework
def test_a_tool_that_raises_is_in_doubt(gate, ep, kind):
    def pay() -> str:
        """Pays."""
        raise TimeoutError

    chat = kind(ep, [kind.as_tool(pay)], whole=True)
    if kind is OpenAiAgents:
        assert "error" in chat.start(("pay", {}, "c1"))[0]
    else:
        with pytest.raises(TimeoutError):
            chat.start(("pay", {}, "c1"))
    assert logged(gate) == [("pay", {}, "unknown")]


class Shell(BaseTool):
    name: str = "shell"
    description: str = "Runs a command."
    host: str = "db1"

    def _run(self, line: str, run_manager=None) -> str:
        return f"{line} on {self.host}"


def test_langchains_kinds_of_tool_can_be_guarded(gate, ep):
    async def remote(**arguments):
        return [{"type": "text", "text": "paid"}], {"structured": arguments}

    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    artifact = {"response_format": "content_and_artifact", "args_schema": schema}
    plain = [
        Shell(),
        Tool("echo", lambda text: text, "Echoes."),
        StructuredTool(name="pay", description="Pays.", coroutine=remote, **artifact),
    ]
    tools = ep_sdk.langchain.guard_tools(ep, plain, include=["self.host"], call_id="job-7")
    assert [each.args for each in tools] == [each.args for each in plain]
    calls = [("shell", {"line": "ls"}), ("echo", {"__arg1": "hi"}), ("pay", {"amount": 5})]
    calls = [(*call, f"c{n}") for n, call in enumerate(calls)]
    for chat in (LangChain(ep, tools), LangChain(ep, tools)):
        assert chat.start(*calls) == ["ls on db1", "hi", "paid"]
        assert chat.told[2].artifact == {"structured": {"amount": 5}}
    signed = {action: parameters for action, parameters, _ in logged(gate)}
    assert len(logged(gate)) == 3 and signed["shell"]["self"] == {"host": "db1"}

    gate.policy("[[rule]]\naction = '*'\ndecision = 'deny'")
    chat = LangChain(ep, ep_sdk.langchain.guard_tools(ep, plain))
    assert all(each.startswith("NOT executed") for each in chat.start(*calls))
    assert {each.status for each in chat.told} == {"error"}
    assert ep_sdk.langchain.guard(ep, "sh")(Shell()).invoke("ls").startswith("NOT executed")
    assert plain[0].invoke("ls") == "ls on db1"


def test_a_langchain_tool_that_would_skip_its_guard_is_refused(gate, ep):
    class Direct(Shell):
        def invoke(self, input, config=None, **kwargs):
            return "ran"

    class Wrapping(Shell):
        def run(self, *args, **kwargs):
            return super().run(*args, **kwargs).upper()

    with pytest.raises(ep_sdk.InvalidInput, match="`invoke`.*skip"):
        ep_sdk.langchain.guard_tools(ep, [Direct()])
    assert ep_sdk.langchain.guard_tools(ep, [Wrapping()])[0].invoke("ls") == "LS ON DB1"
    assert logged(gate) == [("shell", {"line": "ls"}, "succeeded")]


def test_an_openai_agents_mcp_tools_are_guarded(gate, ep):
    async def converse():
        steps = [[function_call("pay", {"amount": n}, call_id=f"c{n}")] for n in (5, 500)]
        retry = [function_call("pay", {"amount": 500}, call_id="again")]
        model = ScriptedModel([*steps, retry, [assistant_message("done")]])
        command = {"command": sys.executable, "args": ["-c", SERVER]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            agent = agents.Agent("support", model=model, mcp_servers=[server])
            return await agents.Runner.run(
                ep_sdk.openai_agents.guard_agent(ep, agent).clone(), "go"
            )

    assert len(asyncio.run(converse()).interruptions) == 1
    assert [status for *_, status in logged(gate)] == ["succeeded", "failed", "pending"]


@pytest.mark.parametrize("as_handoff", [lambda agent: agent, agents.handoff])
def test_an_openai_agents_handoffs_are_guarded(gate, ep, dana, as_handoff):
    gate.policy("[default]")
    calls = [("transfer_to_billing", {}), ("transfer_to_triage", {}), ("transfer_to_billing", {})]
    steps = [
        [function_call(*call, call_id=f"c{n}")]
        for n, call in enumerate([*calls, ("mail", {"to": "ann"})])
    ]
    model = ScriptedModel([*steps, [assistant_message("done")]])
    billing = agents.Agent("billing", model=model, tools=[agents.function_tool(mail)])
    triage = agents.Agent("triage", model=model, handoffs=[as_handoff(billing)])
    billing.handoffs.append(as_handoff(triage))

    async def converse():
        paused = await agents.Runner.run(ep_sdk.openai_agents.guard_agent(ep, triage), "go")
        dana.approve(gate.json("pending")["url"])
        agent = ep_sdk.openai_agents.guard_agent(ep, triage)
        state = await agents.RunState.from_string(agent, paused.to_state().to_string())
        await agents.Runner.run(agent, await ep_sdk.openai_agents.resumed(ep, state))

    asyncio.run(converse())
    assert logged(gate) == [("mail", {"to": "ann", "copies": 1}, "succeeded")]


def test_a_tool_that_a_guarded_openai_agent_gains_later_is_guarded(gate, ep):
    steps = [[function_call("mail", {"to": "ann"}, call_id="c1")], [assistant_message("done")]]
    agent = ep_sdk.openai_agents.guard_agent(ep, agents.Agent("a", model=ScriptedModel(steps)))
    asyncio.run(agents.Runner.run(agent.clone(tools=[agents.function_tool(mail)]), "go"))
    assert logged(gate) == [("mail", {"to": "ann", "copies": 1}, "succeeded")]


@pytest.mark.parametrize("as_handoff", [lambda agent: agent, agents.handoff])
@pytest.mark.parametrize("how", ["append", "assign", "clone"])
def test_a_handoff_that_is_added_later_is_guarded(gate, ep, dana, as_handoff, how):
    gate.policy("[default]")
    calls = [("transfer_to_billing", {}), ("mail", {"to": "ann"})]
    steps = [[function_call(*call, call_id=f"c{n}")] for n, call in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("done")]])

    def build():
        triage = ep_sdk.openai_agents.guard_agent(ep, agents.Agent("triage", model=model))
        billing = agents.Agent("billing", model=model, tools=[agents.function_tool(mail)])
        if how == "clone":
            return triage.clone(handoffs=[as_handoff(billing)])
        if how == "append":
            triage.handoffs.append(as_handoff(billing))
        else:
            triage.handoffs = [as_handoff(billing)]
        return triage

    async def converse():
        paused = await agents.Runner.run(build(), "go")
        dana.approve(gate.json("pending")["url"])
        state = await agents.RunState.from_string(agent := build(), paused.to_state().to_string())
        await agents.Runner.run(agent, await ep_sdk.openai_agents.resumed(ep, state))

    asyncio.run(converse())
    assert logged(gate) == [("mail", {"to": "ann", "copies": 1}, "succeeded")]


@pytest.mark.parametrize(
    ("hosted", "name"),
    [
        ({"type": "code_interpreter"}, "code_interpreter"),
        ({"type": "web_search_20250305", "name": "web_search"}, "web_search"),
        ({"google_search": {}}, "google_search"),
    ],
)
def test_a_providers_tool_in_langchain_must_be_skipped_by_name(ep, hosted, name):
    def agent(**options):
        middleware = [ep_sdk.langchain.middleware(ep, **options)]
        return create_agent(Scripted(messages=iter(["done"])), [hosted], middleware=middleware)

    for refused in (
        lambda: agent().invoke({"messages": "go"}),
        lambda: asyncio.run(agent().ainvoke({"messages": "go"})),
        lambda: ep_sdk.langchain.guard_tools(ep, [hosted]),
    ):
        with pytest.raises(ep_sdk.InvalidInput, match=f"^{name} cannot be guarded.*skip"):
            refused()
    assert agent(skip=[name]).invoke({"messages": "go"})["messages"][-1].content == "done"
    assert ep_sdk.langchain.guard_tools(ep, [hosted], skip=[name]) == [hosted]


def test_a_providers_tool_in_pydantic_ai_must_be_skipped_by_name(ep):
    def answer(**options):
        model = FunctionModel(lambda *_: ModelResponse([TextPart("done")]))
        agent = pydantic_ai.Agent(
            model, capabilities=[ep_sdk.pydantic_ai.guard_tools(ep, **options)]
        )
        hosted = NativeTool(pydantic_ai.CodeExecutionTool())
        return asyncio.run(agent.run("go", capabilities=[hosted])).output

    with pytest.raises(ep_sdk.InvalidInput, match="^code_execution cannot be guarded.*skip"):
        answer()
    assert answer(skip=["code_execution"]) == "done"


def test_a_version_without_a_private_attribute_is_refused(gate, ep, dana, monkeypatch):
    handoff = agents.handoff(agents.Agent("billing"))
    del handoff._agent_ref
    monkeypatch.delattr(agents.Handoff, "_agent_ref")
    with pytest.raises(ep_sdk.InvalidInput, match="this version.*_agent_ref"):
        ep_sdk.openai_agents.guard_agent(ep, agents.Agent("triage", handoffs=[handoff]))

    def hidden_from_ep(ctx, name):
        if name == "_tool_call" and sys._getframe(1).f_globals["__name__"].startswith("ep_sdk"):
            raise AttributeError(name)
        return object.__getattribute__(ctx, name)

    gate.policy("[default]")
    chat = PydanticAi(ep, [mail], whole=True)
    assert chat.start(("mail", {"to": "ann"}, "c1")) is None
    dana.approve(gate.json("pending")["url"])
    monkeypatch.setattr(pydantic_ai.RunContext, "__getattribute__", hidden_from_ep)
    with pytest.raises(ep_sdk.InvalidInput, match="this version.*_tool_call"):
        chat.resume()
    assert [status for *_, status in logged(gate)] == ["approved"]


def test_a_tool_that_runs_elsewhere_must_be_skipped_by_name(ep):
    for tool in (agents.WebSearchTool(), agents.Agent("inner").as_tool("inner", "Asks.")):
        with pytest.raises(ep_sdk.InvalidInput, match="skip"):
            ep_sdk.openai_agents.guard_tools(ep, [tool])
        assert ep_sdk.openai_agents.guard_tools(ep, [tool], skip=[tool.name]) == [tool]


def test_the_programs_data_is_signed_for_the_tools_that_get_it(gate, ep):
    def drop(ctx: pydantic_ai.RunContext[dict], table: str) -> str:
        """Drops a table."""
        return ctx.deps["tenant"]

    class WithDeps(PydanticAi):
        def _run(self, *args, **options):
            return super()._run(*args, **options, deps={"tenant": "acme"})

    tools, calls = [drop, mail], [("drop", {"table": "t"}, "c1"), ("mail", {"to": "ann"}, "c2")]
    refused, sent = WithDeps(ep, tools, whole=True).start(*calls)
    assert refused.startswith("NOT executed: ctx has state") and sent == "1 to ann"
    assert WithDeps(ep, tools, whole=True, include=["ctx.deps.tenant"]).start(calls[0]) == ["acme"]
    assert logged(gate)[-1][1] == {"table": "t", "ctx": {"deps": {"tenant": "acme"}}}
