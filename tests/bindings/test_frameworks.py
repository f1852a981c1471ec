"""Runs each adapter's example from the manual in its real framework, with a scripted model."""

import asyncio
import json
import re
from typing import Annotated

import agents
import ep_sdk.langchain
import ep_sdk.openai_agents
import ep_sdk.pydantic_ai
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from harness import ALLOW
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from langgraph.types import Command
from packages import examples
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from scripted import Scripted

ARGS = {"payment_id": "p_1", "amount": 40}
DONE = "refunded 40.0 on p_1"
THREAD = {"configurable": {"thread_id": "t"}}


@pytest.fixture
def from_manual(gate, monkeypatch):
    def refund(adapter):
        monkeypatch.setenv("EP_HOME", str(gate.home))
        (source,) = [each for each in examples("docs/frameworks.md", "python") if adapter in each]
        exec(source, names := {})
        return names["refund"]

    return refund


def statuses(gate):
    return [request["status"] for request in gate.lines("log")]


def link_in(text):
    return re.search(r"http://\S+/signoff/\w+", text)[0]


def graph(refund, call_id="call_x1Qz", **options):
    call = AIMessage("", tool_calls=[{"name": "refund", "args": ARGS, "id": call_id}])
    return create_agent(Scripted(messages=iter([call, "done", "done"])), [refund], **options)


def through_langchain(refund, call_id):
    return asyncio.run(graph(refund, call_id).ainvoke({"messages": "go"}))["messages"][-2].content


def openai_agent(refund, call_id):
    steps = [[function_call("refund", ARGS, call_id=call_id)], [assistant_message("done")]]
    return agents.Agent("support", model=ScriptedModel(steps), tools=[refund])


def through_openai_agents(refund, call_id):
    agent = openai_agent(refund, call_id)
    asyncio.run(agents.Runner.run(agent, "go"))
    return agent.model.last_call.input[-1]["output"]


def pydantic_agent(refund, call_id, output=str):
    def echo_the_tool(messages, _):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("refund", ARGS, call_id)])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    return pydantic_ai.Agent(FunctionModel(echo_the_tool), tools=[refund], output_type=output)


def through_pydantic_ai(refund, call_id):
    return asyncio.run(pydantic_agent(refund, call_id).run("go")).output


FRAMEWORKS = {
    "langchain": (through_langchain, tool),
    "openai_agents": (through_openai_agents, agents.function_tool),
    "pydantic_ai": (through_pydantic_ai, pydantic_ai.Tool),
}


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_the_tool_is_held_signed_and_runs_once_though_replayed(gate, dana, from_manual, name):
    refund, (model_hears, _) = from_manual(f"ep_sdk.{name}"), FRAMEWORKS[name]
    if name == "openai_agents":
        # A guard below the SDK's decorator does not pause the run.
        @agents.function_tool
        @ep_sdk.openai_agents.guard(ep_sdk.Client(home=gate.home), "payments.refund")
        def refund(payment_id: str, amount: float) -> str:
            """Refunds a payment."""
            return f"refunded {amount} on {payment_id}"

    held = model_hears(refund, "call_x1Qz")
    assert held.startswith("NOT executed") and "person" in held
    assert gate.json("pending")["parameters"] == ARGS
    dana.approve(link_in(held))
    assert model_hears(refund, "call_x2Qz") == DONE
    assert model_hears(refund, "call_x1Qz").startswith("Not run again")
    assert "perhaps in another conversation" in model_hears(refund, "call_x2Qz")
    assert statuses(gate) == ["succeeded"]


@pytest.mark.parametrize("name", ["langchain", "pydantic_ai"])
def test_an_adapter_that_was_made_earlier_uses_a_test_gate(gate, from_manual, name):
    refund, (model_hears, _) = from_manual(f"ep_sdk.{name}"), FRAMEWORKS[name]
    with ep_sdk.testing.Gate() as kit:
        assert model_hears(refund, "call_x1Qz").startswith("NOT executed")
        kit.approve(*kit.pending())
        assert model_hears(refund, "call_x2Qz") == DONE
    assert statuses(gate) == []


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_the_model_hears_why_it_was_refused(gate, from_manual, name):
    gate.policy("[[rule]]\nname = 'no refunds'\naction = '*'\ndecision = 'deny'")
    heard = FRAMEWORKS[name][0](from_manual(f"ep_sdk.{name}"), "call_x1Qz")
    assert heard.startswith("NOT executed") and "no refunds" in heard


def test_the_model_sees_only_the_tools_own_parameters(from_manual):
    schemas = [
        from_manual("ep_sdk.langchain").tool_call_schema.model_json_schema(),
        from_manual("ep_sdk.openai_agents").params_json_schema,
        from_manual("ep_sdk.pydantic_ai").tool_def.parameters_json_schema,
    ]
    assert [list(schema["properties"]) for schema in schemas] == [list(ARGS)] * 3


@pytest.mark.parametrize(
    ("name", "context"),
    [
        ("langchain", ToolRuntime),
        ("langchain", RunnableConfig),
        ("langchain", Annotated[dict, InjectedState]),
        ("openai_agents", agents.RunContextWrapper[None]),
        ("pydantic_ai", pydantic_ai.RunContext[None]),
    ],
)
def test_an_async_tool_gets_its_context_which_is_not_bound(gate, name, context):
    gate.policy(ALLOW)
    model_hears, as_tool = FRAMEWORKS[name]

    @as_tool
    @getattr(ep_sdk, name).guard(ep_sdk.Client(home=gate.home), "payments.refund")
    async def refund(given: context, payment_id: str, amount: float) -> str:
        """Refunds a payment."""
        return "with a context" if given else "without"

    assert model_hears(refund, "call_x1Qz") == "with a context"
    assert model_hears(refund, "call_x1Qz").startswith("Not run again")
    assert gate.json("log")["parameters"] == ARGS


def test_a_graph_is_interrupted_until_a_person_signs(gate, dana, from_manual):
    agent = graph(from_manual("ep_sdk.langchain"), checkpointer=InMemorySaver())
    (first,) = agent.invoke({"messages": "go"}, THREAD)["__interrupt__"]
    before_the_tool = agent.get_state(THREAD).config

    (again,) = agent.invoke(Command(resume={"approved": True}), THREAD)["__interrupt__"]
    assert again.value["url"] == first.value["url"] and statuses(gate) == ["pending"]

    dana.approve(first.value["url"])
    assert agent.invoke(Command(resume=True), THREAD)["messages"][-2].content == DONE
    assert agent.invoke(None, before_the_tool)["messages"][-2].content == DONE
    assert statuses(gate) == ["succeeded"]


def test_a_rejection_resumes_a_graph_with_its_reason(gate, dana, from_manual):
    agent = graph(from_manual("ep_sdk.langchain"), checkpointer=InMemorySaver())
    (held,) = agent.invoke({"messages": "go"}, THREAD)["__interrupt__"]
    gate.run("reject", held.value["request_id"], "--comment", "wrong payment")
    assert "wrong payment" in agent.invoke(Command(resume=True), THREAD)["messages"][-2].content


def test_the_openai_sdks_own_approval_is_not_a_signature(gate, from_manual):
    refund = from_manual("ep_sdk.openai_agents")
    refund.needs_approval = True
    agent = openai_agent(refund, "call_x1Qz")
    paused = asyncio.run(agents.Runner.run(agent, "go"))
    state = paused.to_state()
    state.approve(*paused.interruptions)
    asyncio.run(agents.Runner.run(agent, state))
    assert "NOT executed" in json.dumps(agent.model.last_call.input)
    assert statuses(gate) == ["pending"]


def test_pydantic_ais_own_approval_is_not_a_signature(gate, from_manual):
    refund = from_manual("ep_sdk.pydantic_ai")
    output = [str, pydantic_ai.DeferredToolRequests]
    agent = pydantic_agent(
        pydantic_ai.Tool(refund.function, requires_approval=True), "call_x1Qz", output
    )
    paused = asyncio.run(agent.run("go"))
    approval = pydantic_ai.DeferredToolResults(approvals={"call_x1Qz": True})
    resumed = agent.run(message_history=paused.all_messages(), deferred_tool_results=approval)
    assert asyncio.run(resumed).output.metadata["call_x1Qz"]["url"] == gate.json("pending")["url"]
    assert statuses(gate) == ["pending"]


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_method_can_be_a_tool(gate, name):
    gate.policy(ALLOW)
    model_hears, as_tool = FRAMEWORKS[name]

    class Shop:
        @getattr(ep_sdk, name).guard(ep_sdk.Client(home=gate.home), "payments.refund")
        def refund(self, payment_id: str, amount: float) -> str:
            """Refunds a payment."""
            return type(self).__name__

    assert model_hears(as_tool(Shop().refund), "call_x1Qz") == "Shop"
    assert gate.json("log")["parameters"] == ARGS


@pytest.mark.parametrize(("choice", "bound"), [("include", {"account": "a"}), ("ignore", {})])
def test_an_injected_argument_is_signed_or_left_out_by_choice(gate, choice, bound):
    def refund(account: Annotated[str, InjectedToolArg]) -> str:
        """Refunds a payment."""

    ep = ep_sdk.Client(home=gate.home)
    with pytest.raises(ep_sdk.InvalidInput, match="^account"):
        ep_sdk.langchain.guard(ep, "pay")(refund)
    guarded = tool(ep_sdk.langchain.guard(ep, "pay", **{choice: ["account"]})(refund))
    guarded.invoke({"type": "tool_call", "name": "refund", "args": {"account": "a"}, "id": "c"})
    assert gate.json("log")["parameters"] == bound


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_methods_instance_is_signed_or_the_tool_does_not_run(gate, name):
    gate.policy(ALLOW)
    model_hears, as_tool = FRAMEWORKS[name]

    def shop(**choice):
        class Shop:
            def __init__(self):
                self.account = "acct_1"

            @getattr(ep_sdk, name).guard(ep_sdk.Client(home=gate.home), "payments.refund", **choice)
            def refund(self, payment_id: str, amount: float) -> str:
                """Refunds a payment."""
                return self.account

        return as_tool(Shop().refund)

    assert model_hears(shop(), "call_x1Qz").startswith("NOT executed: self has state")
    assert model_hears(shop(include=["self.account"]), "call_x1Qz") == "acct_1"
    assert gate.json("log")["parameters"] == ARGS | {"self": {"account": "acct_1"}}


def langchain_hears(refund, **options):
    return graph(refund).invoke({"messages": "go"}, **options)["messages"][-2].content


def openai_agents_hears(refund, **options):
    agent = openai_agent(refund, "call_x1Qz")
    asyncio.run(agents.Runner.run(agent, "go", **options))
    return agent.model.last_call.input[-1]["output"]


def pydantic_ai_hears(refund, **options):
    return asyncio.run(pydantic_agent(refund, "call_x1Qz").run("go", **options)).output


@pytest.mark.parametrize(
    ("name", "context", "option", "path"),
    [
        ("langchain", ToolRuntime[dict], "context", "context"),
        ("langchain", RunnableConfig, "config", "configurable"),
        ("openai_agents", agents.RunContextWrapper[dict], "context", "context"),
        ("pydantic_ai", pydantic_ai.RunContext[dict], "deps", "deps"),
    ],
)
def test_the_programs_data_in_a_context_is_signed_or_left_out(gate, name, context, option, path):
    gate.policy(ALLOW)
    data = {"tenant": "acme"}

    def hears(**choice):
        @FRAMEWORKS[name][1]
        @getattr(ep_sdk, name).guard(ep_sdk.Client(home=gate.home), "payments.refund", **choice)
        def refund(given: context, payment_id: str, amount: float) -> str:
            """Refunds a payment."""
            return "done"

        value = {"configurable": data} if option == "config" else data
        return globals()[f"{name}_hears"](refund, **{option: value})

    refused = hears()
    assert refused.startswith("NOT executed: given has state") and f"given.{path}" in refused
    assert hears(include=[f"given.{path}.tenant"]) == hears(ignore=["given"]) == "done"
    signed = [request["parameters"] for request in gate.lines("log")]
    assert signed == [ARGS | {"given": {path: data}}, ARGS]
