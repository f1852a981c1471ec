"""Tests of a call's identity, its kept result and pausing, in each real framework."""

import asyncio
import dataclasses
import datetime
import json
import uuid
from typing import Annotated, TypedDict

import agents
import ep_sdk
import pydantic
import pydantic_ai
import pytest
from agents.testing import function_call
from harness import ALLOW, PATIENCE
from langchain_core.messages import AIMessage, RemoveMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from scripted import CONVERSATIONS, LangChain, OpenAiAgents, PydanticAi

ALLOW_MAIL = "[[rule]]\naction = 'mail'\ndecision = 'allow'\nrepeatable = true\n"
CONSTANT = "call_abc123XYZ"
RANDOM = [
    "call_Zk3VbqT8wYhN2mRx7LcPd0Ja",
    "toolu_01HqWm4ZtK9sXbE2vNc7RyPd",
    "D681PevKs",
    "11112222-3333-4444-8555-666677778888",
]
THREAD = {"configurable": {"thread_id": "t"}}
each_framework = pytest.mark.parametrize("kind", CONVERSATIONS)


@pytest.fixture
def ep(gate):
    gate.policy(ALLOW_MAIL)
    with ep_sdk.Client(home=gate.home) as ep:
        yield ep


@pytest.fixture
def ran():
    return []


@pytest.fixture
def functions(ran):
    def mail(to: str) -> str:
        """Sends a mail."""
        ran.append(to)
        return f"mail {len(ran)}"

    def refund(amount: float) -> str:
        """Refunds a payment."""
        ran.append(amount)
        return "refunded"

    return mail, refund


def guarded(kind, ep, *functions, **options):
    return [kind.adapter.guard(ep, f.__name__, **options)(kind.as_tool(f)) for f in functions]


def sign_all(gate, dana):
    (request,) = gate.lines("pending")
    dana.approve(request["url"])
    return request


@each_framework
@pytest.mark.parametrize("call_id", ["call_Xq81LmPz04bT", "call_0"])
def test_a_pending_call_pauses_until_it_is_signed(gate, ep, dana, functions, ran, kind, call_id):
    chat = kind(ep, guarded(kind, ep, *functions))
    assert chat.start(("mail", {"to": "ann"}, "a1"), ("refund", {"amount": 40}, call_id)) is None
    assert chat.resume() is None and ran == ["ann"]
    sign_all(gate, dana)
    assert chat.resume() == ["mail 1", "refunded"]
    if kind is not LangChain:
        assert chat.resume() == ["mail 1", "refunded"]
    assert ran == ["ann", 40]
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 2


@each_framework
def test_a_rejection_ends_the_pause_as_an_error(gate, ep, functions, ran, kind):
    chat = kind(ep, guarded(kind, ep, *functions))
    assert chat.start(("refund", {"amount": 40}, "c1")) is None
    gate.run("reject", gate.json("pending")["id"], "--comment", "wrong payment")
    (heard,) = chat.resume()
    assert heard.startswith("NOT executed") and "wrong payment" in heard and not ran
    if kind is LangChain:
        assert chat.told[0].status == "error"
    if kind is PydanticAi:
        assert chat.told[0].outcome == "failed"
        assert chat.metadata["c1"]["request_id"] == gate.json("log")["id"]


@each_framework
@pytest.mark.parametrize("call_id", ["call_0", "functions.mail:0", "mail"])
def test_a_reused_id_is_a_new_call_later_and_elsewhere(ep, functions, kind, call_id):
    monday, friday = (kind(ep, guarded(kind, ep, *functions)) for _ in range(2))
    heard = [chat.start(("mail", {"to": "ann"}, call_id)) for chat in (monday, friday)]
    assert heard == [["mail 1"], ["mail 2"]]
    if kind is not LangChain:
        # LangChain's own agent takes a used id as answered. The test of `ToolNode` has this case.
        assert monday.start(("mail", {"to": "ann"}, call_id)) == ["mail 3"]


@each_framework
def test_a_constant_id_that_looks_unique_never_gets_another_conversations_result(
    ep, functions, kind
):
    def hears(prompt):
        chat = kind(ep, guarded(kind, ep, *functions))
        chat.prompt = prompt
        chats.append(chat)
        return chat.start(("mail", {"to": "ann"}, CONSTANT))[0]

    chats = []
    assert [hears("remind Ann"), hears("thank Ann")] == ["mail 1", "mail 2"]
    alike = hears("thank Ann")
    if kind is LangChain:
        assert alike == "mail 3", "each conversation has a thread"
    else:
        assert "another conversation" in alike and "NOT executed" in alike


@pytest.mark.parametrize("kind", [OpenAiAgents, PydanticAi])
def test_a_random_id_in_a_new_run_gets_neither_a_run_nor_a_result(ep, functions, ran, kind):
    def hears(call_id, prompt):
        chat = kind(ep, guarded(kind, ep, *functions))
        chat.prompt = prompt
        return chat.start(("mail", {"to": "ann"}, call_id))[0]

    for call_id in RANDOM:
        ran.clear()
        assert hears(call_id, "go") == "mail 1"
        assert all("NOT executed" in hears(call_id, prompt) for prompt in ("go", "a summary"))
        assert ran == ["ann"]


@pytest.mark.parametrize("call_id", ["call_0", RANDOM[0]])
def test_a_cached_langchain_reply_gets_no_other_users_result(ep, functions, call_id):
    node = ToolNode(guarded(LangChain, ep, *functions))
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    call = {"name": "mail", "args": {"to": "ann"}, "id": call_id}
    cached = {"messages": ["go", AIMessage("", id="lc_run-1", tool_calls=[call])]}
    first, second = (graph.invoke(cached)["messages"][-1].content for _ in range(2))
    assert first == "mail 1" and "NOT executed" in second


@pytest.mark.parametrize("call_id", ["call_0", RANDOM[0]])
def test_a_cached_pydantic_ai_reply_gets_no_other_users_result(ep, functions, call_id):
    cached = ModelResponse([ToolCallPart("mail", {"to": "ann"}, call_id)], run_id="first")

    def answer(messages, _):
        told = messages[-1].parts[0].content
        return cached if len(messages) == 1 else ModelResponse([TextPart(told)])

    agent = pydantic_ai.Agent(FunctionModel(answer), tools=guarded(PydanticAi, ep, *functions))
    first, second = (asyncio.run(agent.run("go")).output for _ in range(2))
    assert first == "mail 1" and "mail 1" not in second


@pytest.mark.parametrize("kind", [OpenAiAgents, PydanticAi])
def test_a_random_id_that_the_history_shows_to_be_reused_gets_no_other_runs_result(
    ep, functions, kind
):
    chat, call = kind(ep, guarded(kind, ep, *functions)), ("mail", {"to": "ann"}, RANDOM[0])
    chat.start(call)
    history = chat.history
    assert chat.start(call) == ["mail 2"]
    chat.history = history
    assert "NOT executed" in chat.start(call)[0]


def test_outside_a_graph_a_random_id_gets_its_result_only_in_a_thread(ep, functions, ran):
    guard = ep_sdk.langchain.guard(ep, "mail")
    for call_id in RANDOM:
        ran.clear()
        call = {"type": "tool_call", "name": "mail", "args": {"to": "ann"}, "id": call_id}
        for form in (guard(tool(functions[0])), tool(guard(functions[0]))):
            assert form.invoke(call, THREAD).content == "mail 1"
        assert form.invoke(call).content == "mail 2"
        assert "NOT executed" in form.invoke(call).content


def test_time_travel_gives_a_nodes_own_call_its_result_if_its_id_is_random(ep, functions, ran):
    graph = own_calls(ep, functions, [("mail", {"to": "ann"}, RANDOM[0])])
    graph.invoke({"messages": "go"}, THREAD)
    before = next(each for each in graph.get_state_history(THREAD) if each.next == ("act",))
    assert graph.invoke(None, before.config)["messages"][-1].content == "mail 1"


@each_framework
def test_identical_calls_in_one_reply_each_run_if_their_ids_differ(ep, functions, ran, kind):
    chat = kind(ep, guarded(kind, ep, *functions))
    for ids in (RANDOM[:2], ["call_0", "call_1"]):
        heard = chat.start(*(("mail", {"to": "ann"}, each) for each in ids))
        assert all(each.startswith("mail ") for each in heard)
    assert len(ran) == 4


def test_openai_runs_that_make_the_same_repeatable_call_at_once_each_run_it(ep, functions, ran):
    chats = [OpenAiAgents(ep, guarded(OpenAiAgents, ep, *functions)) for _ in range(4)]
    call = function_call("mail", {"to": "ann"}, call_id="call_0")

    async def run_all():
        return await asyncio.gather(*(agents.Runner.run(c._agent([[call]]), "go") for c in chats))

    heard = [result.to_input_list()[2]["output"] for result in asyncio.run(run_all())]
    assert all(each.startswith("mail ") for each in heard) and len(ran) == 4


@each_framework
def test_identical_calls_that_share_a_signature_run_once(gate, ep, dana, functions, ran, kind):
    chat = kind(ep, guarded(kind, ep, *functions))
    assert chat.start(*(("refund", {"amount": 40}, each) for each in RANDOM[:2])) is None
    sign_all(gate, dana)
    assert chat.resume().count("refunded") == 1 and ran == [40]


def test_identical_openai_calls_that_are_not_repeatable_do_not_run_together(gate, ep, ran):
    async def mail(to: str) -> str:
        """Sends a mail, and ends once the other call has been refused."""
        ran.append(to)
        await refused.wait()
        return "sent"

    class Hooks(agents.RunHooks):
        async def on_tool_end(self, *_):
            refused.set()

    gate.policy(ALLOW)
    refused = asyncio.Event()
    calls = [function_call("mail", {"to": "ann"}, call_id=each) for each in RANDOM[:2]]
    agent = OpenAiAgents(ep, guarded(OpenAiAgents, ep, mail))._agent([calls])
    asyncio.run(asyncio.wait_for(agents.Runner.run(agent, "go", hooks=Hooks()), PATIENCE))
    assert ran == ["ann"]


def test_the_openai_sdk_itself_merges_identical_calls_that_share_an_id(ep, functions, ran):
    for tools in ([agents.function_tool(functions[0])], guarded(OpenAiAgents, ep, *functions)):
        ran.clear()
        OpenAiAgents(ep, tools).start(*[("mail", {"to": "ann"}, "call_0")] * 2)
        assert ran == ["ann"]


def test_a_constant_id_in_a_trimmed_thread_does_not_get_the_earlier_result(ep, functions, ran):
    graph, call = tool_node(ep, *functions), ("mail", {"to": "ann"}, CONSTANT)
    assert graph.invoke(reply(call), THREAD)["messages"][-1].content == "mail 1"
    assert graph.invoke(reply(call), THREAD)["messages"][-1].content == "mail 2"
    trimmed = [RemoveMessage(REMOVE_ALL_MESSAGES), *reply(call)["messages"]]
    assert "NOT executed" in graph.invoke({"messages": trimmed}, THREAD)["messages"][-1].content
    assert len(ran) == 2


@pytest.mark.parametrize("config", [None, THREAD])
@pytest.mark.parametrize("stem", ["call_", CONSTANT, "call_sendMailToAnn_v"])
def test_outside_a_graph_a_reused_id_gets_neither_a_run_nor_a_result(
    ep, functions, ran, config, stem
):
    mail = functions[0]
    call = {"type": "tool_call", "name": "mail", "args": {"to": "ann"}}
    guard = ep_sdk.langchain.guard(ep, "mail")
    for number, form in enumerate([guard(tool(mail)), tool(guard(mail))]):
        ran.clear()
        call["id"] = f"{stem}{number}"
        assert form.invoke(call, config).content == "mail 1"
        second = form.invoke(call, config)
        assert second.status == "error" and "another conversation" in second.content
        assert "NOT executed" in second.content and ran == ["ann"]
        with ep_sdk.call(call_id=f"job-{number}"):
            assert [form.invoke(call, config).content for _ in range(2)] == ["mail 2"] * 2


@pytest.mark.parametrize("call_id", ["call_0", CONSTANT])
def test_a_nodes_own_calls_are_not_taken_for_an_earlier_one(ep, functions, ran, call_id):
    mail = tool(ep_sdk.langchain.guard(ep, "mail")(functions[0]))

    def node(_):
        call = {"type": "tool_call", "name": "mail", "id": call_id}
        return {"messages": [mail.invoke(call | {"args": {"to": to}}) for to in ("al", "bo", "al")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    earlier = reply(("search", {"text": "x"}, "call_0"))["messages"]
    state = graph.invoke({"messages": [*earlier, ToolMessage("found", tool_call_id="call_0")]})
    *sent, repeated = [each.content for each in state["messages"][2:]]
    assert sent == ["mail 1", "mail 2"] and "NOT executed" in repeated
    assert ran == ["al", "bo"]


def own_calls(ep, functions, calls, nested=False):
    """A graph whose second node makes `calls` itself, and so has them in no message."""
    tools = {each.name: each for each in guarded(LangChain, ep, *functions)}

    def act(_):
        made = [{"type": "tool_call", "name": n, "args": a, "id": i} for n, a, i in calls]
        return {"messages": [tools[call["name"]].invoke(call) for call in made]}

    if nested:
        act = StateGraph(MessagesState).add_node(act).add_edge(START, "act").compile()
    nodes = [("plan", lambda _: {"messages": [AIMessage(uuid.uuid4().hex)]}), ("act", act)]
    builder = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "plan")
    return builder.compile(checkpointer=InMemorySaver())


@pytest.mark.parametrize("call_id", ["", "call_0"])
@pytest.mark.parametrize("nested", [False, True])
def test_time_travel_does_not_repeat_a_nodes_own_call(ep, functions, ran, call_id, nested):
    graph = own_calls(ep, functions, [("mail", {"to": "ann"}, call_id)], nested)
    graph.invoke({"messages": "go"}, THREAD)
    earlier = [each for each in graph.get_state_history(THREAD) if each.next]
    edit = {"messages": [AIMessage("edited", id=earlier[0].values["messages"][-1].id)]}
    fork = graph.update_state(earlier[0].config, edit)
    for config in [*(each.config for each in earlier), fork]:
        assert graph.invoke(None, config)["messages"][-1].content.startswith("Not run again")
    assert ran == ["ann"]
    assert graph.invoke({"messages": "again"}, THREAD)["messages"][-1].content == "mail 2"


@pytest.mark.parametrize("ids", [("call_0", "call_1"), (CONSTANT, "call_Xq81LmPz04bT")])
def test_a_nodes_own_call_keeps_its_result_over_a_pause(gate, ep, dana, functions, ran, ids):
    calls = [("mail", {"to": "ann"}, ids[0]), ("refund", {"amount": 5}, ids[1])]
    graph = own_calls(ep, functions, calls)
    graph.invoke({"messages": "go"}, THREAD)
    sign_all(gate, dana)
    told = graph.invoke(Command(resume=True), THREAD)["messages"][-2:]
    assert [each.content for each in told] == ["mail 1", "refunded"] and ran == ["ann", 5]


@pytest.mark.parametrize("call_id", ["call_0", CONSTANT])
def test_a_state_that_the_sdks_own_approval_saved_can_be_resumed_twice(ep, functions, ran, call_id):
    mail = agents.function_tool(functions[0], needs_approval=True)
    chat = OpenAiAgents(ep, [ep_sdk.openai_agents.guard(ep, "mail")(mail)])
    assert chat.start(("mail", {"to": "ann"}, call_id)) is None
    assert chat.resume() is None and not ran
    state = asyncio.run(agents.RunState.from_string(chat._agent([]), chat.saved))
    state.approve(*state.get_interruptions())
    chat.saved = state.to_string()
    assert chat.resume() == chat.resume() == ["mail 1"]


@pytest.mark.parametrize(("text", "heard"), [("", "pong"), ("{broken", "error")])
def test_an_openai_call_with_unreadable_arguments_does_not_pause_for_good(gate, ep, text, heard):
    def ping() -> str:
        """Pings."""
        return "pong"

    gate.policy(ALLOW)
    chat = OpenAiAgents(ep, guarded(OpenAiAgents, ep, ping))
    assert heard in (chat.start(("ping", text, "c1")) or chat.resume())[0]


def test_an_entrypoints_own_call_is_new_for_each_input(ep, functions, ran):
    mail, _ = guarded(LangChain, ep, *functions)
    call = {"type": "tool_call", "name": "mail", "args": {"to": "ann"}, "id": "call_0"}

    @task
    def send():
        return mail.invoke(call).content

    @entrypoint(checkpointer=InMemorySaver())
    def flow(day):
        return send().result()

    assert [flow.invoke(day, THREAD) for day in ("monday", "friday")] == ["mail 1", "mail 2"]
    for each in [each for each in flow.get_state_history(THREAD) if each.next]:
        flow.invoke(None, each.config)
    assert len(ran) == 2


def test_a_graph_that_cannot_resume_tells_the_model_to_wait(ep, functions):
    node = ToolNode(guarded(LangChain, ep, *functions))
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    state = graph.invoke(reply(("refund", {"amount": 5}, "c1")), THREAD)
    assert "__interrupt__" not in state and "must be signed" in state["messages"][-1].content


@each_framework
def test_a_request_that_expires_in_a_pause_is_made_again(gate, ep, dana, functions, ran, kind):
    gate.policy(ALLOW_MAIL + "[default]\nexpires = '1s'")
    chat = kind(ep, guarded(kind, ep, *functions))
    assert chat.start(("refund", {"amount": 40}, "c1")) is None
    assert ep.wait(gate.json("log")["id"])["status"] == "expired"
    gate.policy(ALLOW_MAIL)
    heard, url = chat.resume(), sign_all(gate, dana)["url"]
    # The OpenAI Agents SDK pauses only once for a call, so its model is given the new link.
    assert url in heard[0] if kind is OpenAiAgents else heard is None
    assert chat.resume() == ["refunded"] and ran == [40]


def test_what_the_user_says_on_resuming_does_not_make_a_new_call(gate, ep, dana, functions, ran):
    chat = PydanticAi(ep, guarded(PydanticAi, ep, *functions))
    assert chat.start(("refund", {"amount": 40}, CONSTANT)) is None
    sign_all(gate, dana)
    assert [chat.resume(prompt=each) for each in ("go on", "well?")] == [["refunded"]] * 2
    assert ran == [40]


def test_a_pydantic_ai_output_function_takes_the_plain_guard(gate, ep, functions, ran):
    agent = pydantic_ai.Agent("test", output_type=ep.guard("refund")(functions[1]))
    with pytest.raises(ep_sdk.Pending):
        asyncio.run(agent.run("go"))
    assert not ran


def test_runs_with_no_thread_and_no_message_ids_are_not_replays(ep, functions):
    class State(TypedDict):
        messages: list

    node = ToolNode(guarded(LangChain, ep, *functions))
    graph = StateGraph(State).add_node("tools", node).add_edge(START, "tools").compile()
    states = [graph.invoke(reply(("mail", {"to": "ann"}, "call_0"))) for _ in range(2)]
    assert [state["messages"][-1].content for state in states] == ["mail 1", "mail 2"]


@each_framework
def test_the_program_can_name_calls_itself(ep, functions, ran, kind):
    tools = guarded(kind, ep, *functions, call_id=lambda call: f"job-7:{call.arguments['to']}")
    assert [kind(ep, tools).start(("mail", {"to": "ann"}, f"c{n}")) for n in (1, 2)] == [
        ["mail 1"]
    ] * 2
    with ep_sdk.call(call_id="job-8"):
        assert kind(ep, tools).start(("mail", {"to": "ann"}, "c1")) == ["mail 2"]


@each_framework
def test_a_replay_is_told_if_no_result_was_kept(ep, functions, ran, kind):
    tools = guarded(kind, ep, *functions, call_id="job-7", keep_result=False)
    kind(ep, tools).start(("mail", {"to": "ann"}, "c1"))
    assert kind(ep, tools).start(("mail", {"to": "ann"}, "c2"))[0].startswith("Not run again")
    assert ran == ["ann"]


@dataclasses.dataclass
class Line:
    sku: str
    key: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4)


class Order(pydantic.BaseModel):
    lines: list[Line]
    currency: str = "EUR"
    placed_at: datetime.datetime = pydantic.Field(default_factory=datetime.datetime.now)
    trace: str | None = None

    @pydantic.model_validator(mode="after")
    def _trace(self):
        self.trace = uuid.uuid4().hex
        return self


Reference = Annotated[str, pydantic.Field(default_factory=lambda: uuid.uuid4().hex)]


@each_framework
@pytest.mark.parametrize("whole", [False, True])
def test_the_tool_gets_the_generated_values_that_were_signed(gate, ep, dana, ran, kind, whole):
    def place(order: Order, reference: Reference) -> str:
        """Places an order."""
        assert isinstance(order.lines[0].key, uuid.UUID)
        assert isinstance(order.placed_at, datetime.datetime)
        ran.append({"order": order.model_dump(mode="json"), "reference": reference})
        return "placed"

    chat = kind(ep, [kind.as_tool(place)] if whole else guarded(kind, ep, place), whole)
    assert chat.start(("place", {"order": {"lines": [{"sku": "pen"}]}}, "call_0")) is None
    assert chat.resume() is None
    signed = sign_all(gate, dana)["parameters"]
    assert chat.resume() == ["placed"] and ran == [signed]


@pytest.mark.parametrize("amount", [40, 10])
def test_arguments_that_the_program_edits_on_resuming_are_another_action(
    gate, ep, dana, ran, amount
):
    class Refund(pydantic.BaseModel):
        amount: int = pydantic.Field(alias="amountDue")
        reference: Reference

    def refund(details: Refund) -> str:
        """Refunds a payment."""
        ran.append(details.model_dump())
        return "refunded"

    chat = PydanticAi(ep, guarded(PydanticAi, ep, refund))
    assert chat.start(("refund", {"amountDue": 40}, "c1")) is None
    signed = sign_all(gate, dana)["parameters"]["details"]
    chat.resume(pydantic_ai.ToolApproved(override_args={"amountDue": amount}))
    assert ran == ([signed] if amount == 40 else [])


@pytest.mark.parametrize("whole", [False, True])
def test_an_argument_that_the_program_adds_on_resuming_is_not_undone(gate, ep, dana, ran, whole):
    def refund(payment: str, reference: Reference, amount: int | None = None) -> str:
        """Refunds a payment, by default in full."""
        ran.append(amount)
        return "refunded"

    chat = PydanticAi(ep, [refund] if whole else guarded(PydanticAi, ep, refund), whole)
    assert chat.start(("refund", {"payment": "p"}, "c1")) is None
    sign_all(gate, dana)
    edit = pydantic_ai.ToolApproved(override_args={"payment": "p", "amount": 10})
    assert chat.resume(edit) is None and not ran
    sign_all(gate, dana)
    assert chat.resume(edit) == ["refunded"] and ran == [10]


def test_without_a_framework_only_a_factorys_plain_values_count_as_generated(ep):
    class Mail(pydantic.BaseModel):
        reference: Reference
        to: list[str] = pydantic.Field(default_factory=list)

    send = ep.guard("mail", call_id="c1")(lambda mail: mail.reference)
    first, edited = Mail(), Mail()
    assert send(first) == first.reference
    for replay in (Mail(), Mail(**first.model_dump())):
        with pytest.raises(ep_sdk.AlreadyDone) as done:
            send(replay)
        assert done.value.result == first.reference
    edited.to.append("ann")
    assert send(edited) == edited.reference


def test_a_refusal_and_a_replay_survive_an_output_type(gate, ep):
    class Receipt(pydantic.BaseModel):
        number: int = pydantic.Field(alias="receiptNumber")

    def mail(to: str) -> Receipt:
        """Sends a mail."""
        return Receipt(receiptNumber=7)

    guard = ep_sdk.openai_agents.guard(ep, "mail", call_id="job-7")
    as_tool = agents.function_tool(output_type=Receipt)
    forms = [[guard(as_tool(mail))], [as_tool(guard(mail))]]
    for tools in forms:
        (heard,) = OpenAiAgents(ep, tools).start(("mail", {"to": "ann"}, "c1"))
        assert json.loads(heard) == {"receiptNumber": 7}
    gate.policy("[[rule]]\nname = 'no mail'\naction = '*'\ndecision = 'deny'")
    for tools in forms:
        (heard,) = OpenAiAgents(ep, tools).start(("mail", {"to": "bo"}, "c1"))
        assert "NOT executed" in heard and "no mail" in heard


def test_the_openai_adapter_shows_the_link_of_a_paused_call(gate, ep, functions):
    seen = []
    chat = OpenAiAgents(ep, guarded(OpenAiAgents, ep, *functions, on_change=seen.append))
    assert chat.start(("refund", {"amount": 40}, "c1")) is None
    assert [request["url"] for request in seen] == [gate.json("pending")["url"]]
    state = asyncio.run(agents.RunState.from_string(chat._agent([]), chat.saved))
    assert ep_sdk.openai_agents.request_id_of(state, *state.get_interruptions()) == seen[0]["id"]


def tool_node(ep, *functions):
    """A graph whose one node runs all the calls of a reply, and runs them again on resuming."""
    tools = [tool(ep_sdk.langchain.guard(ep, each.__name__)(each)) for each in functions]
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(tools)).add_edge(START, "tools")
    return builder.compile(checkpointer=InMemorySaver())


def reply(*calls):
    tool_calls = [{"name": name, "args": args, "id": id} for name, args, id in calls]
    return {"messages": [AIMessage("", tool_calls=tool_calls)]}


@pytest.mark.parametrize("ids", [["a1", "b1", "c1", "d1"], [""] * 4, ["call_0"] * 4])
def test_siblings_of_a_paused_call_run_once_and_keep_their_results(gate, ep, functions, ran, ids):
    graph = tool_node(ep, *functions)
    calls = [*(("mail", {"to": to}) for to in ("ann", "ann", "bo")), ("refund", {"amount": 5})]
    graph.invoke(reply(*((*call, id) for call, id in zip(calls, ids, strict=True))), THREAD)
    graph.invoke(Command(resume=True), THREAD)
    gate.run("reject", gate.json("pending")["id"])
    *mails, refused = graph.invoke(Command(resume=True), THREAD)["messages"][1:]
    assert sorted(ran) == ["ann", "ann", "bo"] and refused.status == "error"
    assert all(each.content.startswith("mail ") for each in mails)


@pytest.mark.parametrize("call_id", ["", "call_0", "c1"])
def test_a_checkpoint_is_a_replay_and_a_later_turn_is_not(ep, ran, call_id):
    def mail(to: Line) -> str:
        """Sends a mail."""
        ran.append(to)
        return f"mail {len(ran)}"

    graph, call = tool_node(ep, mail), ("mail", {"to": {"sku": "ann"}}, call_id)
    graph.invoke(reply(call), THREAD)
    before = next(each for each in graph.get_state_history(THREAD) if each.next == ("tools",))
    assert graph.invoke(None, before.config)["messages"][-1].content == "mail 1"
    assert graph.invoke(reply(call), THREAD)["messages"][-1].content == "mail 2"


@pytest.mark.parametrize("is_async", [False, True])
def test_already_done_carries_the_result_from_a_server(gate, either_server, is_async):
    gate.policy(ALLOW)
    ep = ep_sdk.Client(base_url=either_server.url, api_key=either_server.key("bot"))

    def replayed(call_id, result):
        async def later():
            return result

        guard = ep.guard("open", call_id=call_id)
        run = (lambda: asyncio.run(guard(later)())) if is_async else guard(lambda: result)
        assert run() is result
        with pytest.raises(ep_sdk.AlreadyDone) as done:
            run()
        return done.value.result if done.value.has_result else "nothing"

    class Account(pydantic.BaseModel):
        name: str
        token: str = pydantic.Field(exclude=True)

    assert replayed("c1", {"z": 2**70, "a": [1.5]}) == {"z": 2**70, "a": [1.5]}
    assert replayed("c2", None) is None
    assert replayed("c3", Account(name="ann", token="t")) == {"name": "ann"}
    unkept = [object(), b"x", "x" * 300_000, [pydantic.SecretStr("t")], Command(goto="end")]
    assert {replayed(f"d{n}", result) for n, result in enumerate(unkept)} == {"nothing"}
    large = ep.guard("open", call_id="c4")(lambda text: len(text))
    large("x" * 100_000)
    with pytest.raises(ep_sdk.AlreadyDone) as done:
        large("x" * 100_000)
    assert done.value.result == 100_000
    assert {request["status"] for request in gate.lines("log")} == {"succeeded"}
