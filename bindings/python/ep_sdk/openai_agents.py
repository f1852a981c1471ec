"""For the OpenAI Agents SDK. A pending signoff is one of the run's `interruptions`.

@guard(ep, "payments.refund")
@function_tool
def refund(payment_id: str, amount: float) -> str: ...

agent = guard_agent(ep, Agent(name="support", tools=tools, mcp_servers=servers))
"""

from __future__ import annotations

import asyncio
import copy
import functools
import inspect
import json
import weakref
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    ModelBehaviorError,
    RunContextWrapper,
    RunState,
    Tool,
    ToolApprovalItem,
    ToolOriginType,
    function_tool,
)
from agents.tool import (
    get_function_tool_origin,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.tracing import SpanError, get_current_span
from openai.types.responses import ResponseFunctionToolCall

from ._client import BaseClient
from ._errors import EpError, InvalidInput
from ._frameworks import (
    Framework,
    is_a,
    is_guarded,
    mark_guarded,
    message_for_model,
    private,
    state_in_attribute,
)
from ._guard import Guard
from ._identity import ToolCall
from ._openai_runs import (
    NEEDS_OWN_REQUEST,
    arguments_in,
    describe_call,
    read_note,
    run_id,
    write_note,
)
from ._settings import Settings, ToolOptions
from ._values import encode_members

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["guard", "guard_agent", "guard_tools", "request_id_of", "resumed"]

A = TypeVar("A", bound=Agent[Any])
S = TypeVar("S", bound=RunState[Any, Any])

_ONLY_ASKS = "_ep_only_asks"
_mcp_errors: ContextVar[list[bool] | None] = ContextVar("ep_sdk.mcp_errors", default=None)
"""For each MCP call of the guarded tool in this context, whether its result was an error."""
_approved_call: ContextVar[object] = ContextVar("ep_sdk.approved_call", default=None)
"""The step and id of this task's call, if the gate has just said that it may run."""


class _RequestTaken(Exception):
    """Has the id of a request that identical calls were given, and that another has consumed."""


class _Refusal(Exception):
    """Carries a refusal past a tool's output type, to the SDK's handling of errors."""


def guard_tools(
    ep: BaseClient,
    tools: Iterable[Tool],
    *,
    prefix: str = "",
    skip: Iterable[str] = (),
    **options: Unpack[ToolOptions],
) -> list[Tool]:
    """Copies of `tools` behind the gate. A tool's action is its name, after any `prefix`."""
    return _guard_all(tools, Settings.of(ep, prefix, options, skip))


def guard_agent(
    ep: BaseClient,
    agent: A,
    *,
    prefix: str = "",
    skip: Iterable[str] = (),
    **options: Unpack[ToolOptions],
) -> A:
    """A copy of `agent` with all its tools guarded: its own, its MCP servers' and its handoffs'."""
    if not isinstance(agent, Agent):
        raise InvalidInput(f"guard_agent takes an Agent, and not {type(agent).__name__}")
    return _guard_agent(agent, Settings.of(ep, prefix, options, skip), {})


def request_id_of(state: RunState[Any, Any], interruption: ToolApprovalItem) -> str | None:
    """The request that `interruption` waits for. `None` if the gate did not cause it."""
    context = private(state, "_context")
    return read_note(context, f"ep_request_{interruption.call_id}") if context else None


async def resumed(ep: BaseClient, state: S) -> S:
    """`state`, ready for `Runner.run`. The calls that are no longer pending will go on.

    They run if they were signed, and are refused if not. The run pauses again for the others.
    """
    for interruption in state.get_interruptions():
        if request_id := request_id_of(state, interruption):
            request = await ep._gate.call_async("Get", {"id": request_id})
            if request["status"] != "pending":
                state.approve(interruption)
        elif _asks_only_the_gate(interruption):
            # The SDK pauses without asking if the arguments are blank, or are not a JSON object.
            state.approve(interruption)
    return state


def _asks_only_the_gate(interruption: ToolApprovalItem) -> bool:
    """Whether the call's tool is guarded, and has no approval of its own."""
    tools = [tool for tool in interruption.agent.tools if tool.name == interruption.name]
    return bool(tools) and all(is_guarded(getattr(tool, "needs_approval", None)) for tool in tools)


def _guard_agent(agent: A, settings: Settings, copies: dict[int, Any]) -> A:
    """`copies` has each agent's copy by the original's `id`, since handoffs can form a cycle."""
    if id(agent) in copies:
        return cast(A, copies[id(agent)])
    kind = type(agent)

    async def get_all_tools(guarded: A, run_context: RunContextWrapper[Any]) -> list[Tool]:
        return _guard_all(await kind.get_all_tools(guarded, run_context), settings)

    def get_handoffs(guarded: A) -> list[Any]:
        """The list may have grown since it was last read, so each read guards what is new."""
        handoffs, known = vars(guarded)["handoffs"], {**copies}
        handoffs[:] = [_guard_handoff(each, settings, known) for each in handoffs]
        return cast(list[Any], handoffs)

    def set_handoffs(guarded: A, handoffs: Iterable[Any]) -> None:
        vars(guarded)["handoffs"] = list(handoffs)

    guarded = copies[id(agent)] = copy.copy(agent)
    # These are on a subclass, and not on the instance, so that `clone` keeps them. The original is
    # kept alive, so that no other agent gets its `id`.
    members = {
        "get_all_tools": mark_guarded(get_all_tools),
        "handoffs": property(get_handoffs, set_handoffs),
        "_ep_original": agent,
    }
    guarded.__class__ = type(kind.__name__, (kind,), members)
    guarded.tools = _guard_all(agent.tools, settings)
    guarded.handoffs = [_guard_handoff(each, settings, copies) for each in agent.handoffs]
    return guarded


def _guard_handoff(handoff: Any, settings: Settings, copies: dict[int, Any]) -> Any:
    """For an entry of `handoffs`, which is an agent or a `Handoff` to one."""
    if not isinstance(handoff, Handoff):
        is_left = handoff.name in settings.skipped or is_guarded(handoff.get_all_tools)
        return handoff if is_left else _guard_agent(handoff, settings, copies)
    if is_guarded(handoff.on_invoke_handoff):
        return handoff

    async def on_invoke(context: RunContextWrapper[Any], text: str) -> Any:
        return _guard_handoff(await handoff.on_invoke_handoff(context, text), settings, {**copies})

    guarded = copy.copy(handoff)
    guarded.on_invoke_handoff = mark_guarded(on_invoke)
    # A saved run finds its agent through this reference.
    if (reference := private(handoff, "_agent_ref")) and (target := reference()):
        guarded._agent_ref = weakref.ref(_guard_handoff(target, settings, copies))
    return guarded


def _guard_all(tools: Iterable[Tool], settings: Settings) -> list[Tool]:
    def guard_one(tool: Tool) -> Tool:
        functions = [getattr(tool, name, None) for name in ("__wrapped__", "on_invoke_tool")]
        if not isinstance(name := getattr(tool, "name", None), str):
            raise InvalidInput(f"a list of tools cannot hold {type(tool).__name__}")
        if name in settings.skipped or any(map(is_guarded, functions)):
            return tool
        return _guard_tool(tool, settings.for_member(getattr(tool, "qualified_name", name)))

    return [guard_one(tool) for tool in tools]


def _origin_of(tool: FunctionTool) -> ToolOriginType | None:
    origin = get_function_tool_origin(tool)
    return origin.type if origin else None


def _guard_tool(tool: Tool, settings: Settings) -> Tool:
    """A copy of `tool` behind the gate, which needs approval if its request is pending."""
    if not isinstance(tool, FunctionTool) or _origin_of(tool) is ToolOriginType.AGENT_AS_TOOL:
        settings.require_skipped(tool.name)
        return tool
    function = getattr(tool, "__wrapped__", None)
    if inspect.isfunction(function) or inspect.ismethod(function):
        run = _function_invoker(tool, function, settings)
    else:
        run = _json_invoker(tool, settings)

    async def run_or_repeat(ctx: ToolContext[Any], text: str) -> Any:
        try:
            return await run(ctx, text)
        except _RequestTaken as taken:
            request = await settings.ep._gate.call_async("Get", {"id": str(taken)})
        _approved_call.set(None)
        if request.get("is_repeatable"):
            setattr(ctx, NEEDS_OWN_REQUEST, True)
        return await run(ctx, text)

    async def invoke(ctx: ToolContext[Any], text: str) -> Any:
        try:
            return await run_or_repeat(ctx, text)
        except Exception as error:
            # The SDK turns an error into a result only here, after the gate has seen it.
            answer = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=ctx, error=error
            )
            if answer is None:
                raise
            _mark_span("Error running tool (non-fatal)")
            return answer

    @mark_guarded
    async def is_pending(context: RunContextWrapper[Any], given: Any, call_id: str) -> bool:
        text = json.dumps(given)
        call = ResponseFunctionToolCall(
            type="function_call", call_id=call_id, name=tool.name, arguments=text
        )
        ctx = ToolContext.from_agent_context(context, call_id, tool_call=call)
        setattr(ctx, _ONLY_ASKS, True)
        _approved_call.set(None)
        try:
            request = await run(ctx, text)
        except (EpError, ModelBehaviorError):
            # The call itself meets the same error, and tells the model.
            return False
        if request and request["status"] == "approved":
            _approved_call.set((describe_call(ctx).step, call_id))
        if not request or request["status"] != "pending":
            return False
        write_note(context, f"ep_request_{call_id}", request["id"])
        return True

    async def needs_own_approval(context: RunContextWrapper[Any], given: Any, call_id: str) -> bool:
        # The state may now be saved. Without the run's id in it, each resume would be a new run.
        run_id(context)
        own = tool.needs_approval
        answer = own(context, given, call_id) if callable(own) else own
        return bool(await answer if inspect.isawaitable(answer) else answer)

    guarded = copy.copy(tool)
    guarded.on_invoke_tool = mark_guarded(invoke)
    guarded.needs_approval = is_pending if tool.needs_approval is False else needs_own_approval
    return guarded


def _function_invoker(tool: FunctionTool, function: Any, settings: Settings) -> Any:
    """For a tool that was made from a function. The parsed arguments are bound."""

    async def step(guard: Guard, call: ToolCall, *parts: Any) -> Any:
        if hasattr(call.context, _ONLY_ASKS):
            return await guard.ask(*parts)
        if inspect.iscoroutinefunction(function):
            return await guard.run_async(*parts)
        return await asyncio.to_thread(guard.run, *parts)

    return function_tool(
        _FRAMEWORK.adapt(function, settings.also_ignoring("self"), step),
        name_override=tool.name,
        strict_mode=tool.strict_json_schema,
        use_docstring_info=False,
        failure_error_function=None,
    ).on_invoke_tool


def _json_invoker(tool: FunctionTool, settings: Settings) -> Any:
    """For any other tool, such as an MCP server's. The model's JSON is bound."""
    raising = set_function_tool_failure_error_function(copy.copy(tool), None)
    if _origin_of(tool) is ToolOriginType.MCP:
        _watch_for_errors((reference := private(tool, "_mcp_server_ref")) and reference())
        settings = settings.also_ignoring("ctx")

    async def function(ctx: ToolContext[Any], arguments: dict[str, Any]) -> Any:
        return await raising.on_invoke_tool(ctx, encode_members(arguments))

    guard = settings.guard(function, {"ctx": state_in_attribute("context")}, spread="arguments")

    async def run(ctx: ToolContext[Any], text: str) -> Any:
        if (arguments := arguments_in(text)) is None:
            raise ModelBehaviorError(f"Invalid JSON input for tool {tool.name}")
        errors: list[bool] = []
        invocation = settings.invocation(describe_call(ctx), _refuse)
        if hasattr(ctx, _ONLY_ASKS):
            return await guard.ask((ctx, arguments), {}, invocation)
        token = _mcp_errors.set(errors)
        try:
            invocation = replace(invocation, has_failed=lambda: any(errors))
            return await guard.run_async((ctx, arguments), {}, invocation)
        finally:
            _mcp_errors.reset(token)

    return run


def _watch_for_errors(server: Any) -> None:
    """Makes an MCP server note its error results, which the SDK passes on as if they were not."""
    if server is None or is_guarded(server.call_tool):
        return
    call_tool = server.call_tool

    @functools.wraps(call_tool)
    async def watched(*args: Any, **kwargs: Any) -> Any:
        result = await call_tool(*args, **kwargs)
        if (errors := _mcp_errors.get()) is not None:
            errors.append(any(getattr(result, name, False) for name in ("is_error", "isError")))
        return result

    server.call_tool = mark_guarded(watched)


def _refuse(error: EpError, call: ToolCall) -> object:
    message, ctx = message_for_model(error), call.context
    is_consumed = error.request_id and error.code in ("in_progress", "already_done")
    if is_consumed and _approved_call.get() == (call.step, call.id):
        raise _RequestTaken(error.request_id) from None
    _mark_span(f"Tool call refused: {error.code}")
    tools = getattr(ctx.agent, "tools", ())
    if not any(
        getattr(tool, "output_json_schema", None) for tool in tools if tool.name == call.name
    ):
        return message
    # Only an error's text is exempt from the output type. This context is for this call alone.
    ctx.run_config = copy.copy(ctx.run_config)
    ctx.run_config.tool_error_formatter = lambda _: message
    raise _Refusal(message) from None


def _mark_span(message: str) -> None:
    if (span := get_current_span()) and not span.error:
        span.set_error(SpanError(message=message, data=None))


_FRAMEWORK = Framework(
    id_annotation=ToolContext[Any],
    is_id_parameter=lambda hint: is_a(hint, RunContextWrapper),
    tool_call=describe_call,
    context=lambda hint: state_in_attribute("context") if is_a(hint, RunContextWrapper) else None,
    refuse=_refuse,
    is_tool=lambda tool: (
        isinstance(tool, FunctionTool) or (hasattr(tool, "name") and not callable(tool))
    ),
    guard_tool=_guard_tool,
)
guard = _FRAMEWORK.guard
