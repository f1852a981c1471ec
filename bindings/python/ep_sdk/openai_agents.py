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
from uuid import uuid4

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    ModelBehaviorError,
    RunContextWrapper,
    RunState,
    Tool,
    ToolApprovalItem,
    function_tool,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.tracing import SpanError, get_current_span
from openai.types.responses import ResponseFunctionToolCall

from ._arguments import names
from ._client import BaseClient
from ._errors import EpError, InvalidInput
from ._frameworks import (
    Framework,
    Settings,
    ToolOptions,
    is_a,
    is_guarded,
    mark_guarded,
    message_for_model,
    state_in_attribute,
)
from ._guard import Guard
from ._identity import ToolCall, is_counter
from ._values import encode_members

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["guard", "guard_agent", "guard_tools", "request_id_of", "resumed"]

A = TypeVar("A", bound=Agent[Any])
S = TypeVar("S", bound=RunState[Any, Any])

_NOTES = "ep_notes"
_RUN_ID = "ep_run_id"
_ONLY_ASKS = "_ep_only_asks"
_mcp_errors: ContextVar[list[bool] | None] = ContextVar("ep_sdk.mcp_errors", default=None)
"""For each MCP call of the guarded tool in this context, whether its result was an error."""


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
    return _guard_all(tools, Settings.of(ep, prefix, options), names(skip))


def guard_agent(
    ep: BaseClient,
    agent: A,
    *,
    prefix: str = "",
    skip: Iterable[str] = (),
    **options: Unpack[ToolOptions],
) -> A:
    """A copy of `agent` with all its tools guarded: its own, its MCP servers' and its handoffs'."""
    return _guard_agent(agent, Settings.of(ep, prefix, options), names(skip), {})


def request_id_of(state: RunState[Any, Any], interruption: ToolApprovalItem) -> str | None:
    """The request that `interruption` waits for. `None` if the gate did not cause it."""
    key = f"ep_request_{interruption.call_id}"
    return state._context.get_rejection_message(_NOTES, key) if state._context else None


async def resumed(ep: BaseClient, state: S) -> S:
    """`state`, ready for `Runner.run`. The calls that are no longer pending will go on.

    They run if they were signed, and are refused if not. The run pauses again for the others.
    """
    for interruption in state.get_interruptions():
        if request_id := request_id_of(state, interruption):
            request = await ep._gate.call_async("Get", {"id": request_id})
            if request["status"] != "pending":
                state.approve(interruption)
    return state


def _guard_agent(agent: A, settings: Settings, skipped: list[str], copies: dict[int, Any]) -> A:
    """`copies` has each agent's copy by the original's `id`, since handoffs can form a cycle."""
    if id(agent) in copies:
        return cast(A, copies[id(agent)])
    kind = type(agent)

    async def get_all_tools(guarded: A, run_context: RunContextWrapper[Any]) -> list[Tool]:
        return _guard_all(await kind.get_all_tools(guarded, run_context), settings, skipped)

    def guard_target(target: Any, known: dict[int, Any]) -> Any:
        is_left = target.name in skipped or is_guarded(target.get_all_tools)
        return target if is_left else _guard_agent(target, settings, skipped, known)

    def guard_handoff(handoff: Any) -> Any:
        if not isinstance(handoff, Handoff):
            return guard_target(handoff, copies)

        async def on_invoke(context: RunContextWrapper[Any], text: str) -> Any:
            return guard_target(await handoff.on_invoke_handoff(context, text), {**copies})

        guarded = copy.copy(handoff)
        guarded.on_invoke_handoff = on_invoke
        # A saved run finds its agent through this reference.
        if target := handoff._agent_ref and handoff._agent_ref():
            guarded._agent_ref = weakref.ref(guard_target(target, copies))
        return guarded

    guarded = copies[id(agent)] = copy.copy(agent)
    # The method is on a subclass, and not on the instance, so that `clone` keeps it. The original
    # is kept alive, so that no other agent gets its `id`.
    members = {"get_all_tools": mark_guarded(get_all_tools), "_ep_original": agent}
    guarded.__class__ = type(kind.__name__, (kind,), members)
    guarded.tools = _guard_all(agent.tools, settings, skipped)
    guarded.handoffs = [guard_handoff(each) for each in agent.handoffs]
    return guarded


def _guard_all(tools: Iterable[Tool], settings: Settings, skipped: list[str]) -> list[Tool]:
    def guard_one(tool: Tool) -> Tool:
        functions = [getattr(tool, name, None) for name in ("__wrapped__", "on_invoke_tool")]
        if tool.name in skipped or any(map(is_guarded, functions)):
            return tool
        return _guard_tool(tool, settings.for_member(getattr(tool, "qualified_name", tool.name)))

    return [guard_one(tool) for tool in tools]


def _guard_tool(tool: Tool, settings: Settings) -> FunctionTool:
    """A copy of `tool` behind the gate, which needs approval if its request is pending."""
    if not isinstance(tool, FunctionTool) or tool._is_agent_tool:
        raise InvalidInput(
            f"{tool.name} cannot be guarded, because it is not a function or an MCP tool. "
            "Name it in `skip`, and if it is an agent, guard that agent's own tools"
        )
    function = getattr(tool, "__wrapped__", None)
    if inspect.isfunction(function) or inspect.ismethod(function):
        run = _function_invoker(tool, function, settings)
    else:
        run = _json_invoker(tool, settings)

    async def invoke(ctx: ToolContext[Any], text: str) -> Any:
        try:
            return await run(ctx, text)
        except Exception as error:
            # The SDK turns an error into a result only here, after the gate has seen it.
            answer = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=ctx, error=error
            )
            if answer is None:
                raise
            _mark_span("Error running tool (non-fatal)")
            return answer

    async def is_pending(context: RunContextWrapper[Any], given: Any, call_id: str) -> bool:
        text = json.dumps(given)
        call = ResponseFunctionToolCall(
            type="function_call", call_id=call_id, name=tool.name, arguments=text
        )
        ctx = ToolContext.from_agent_context(context, call_id, tool_call=call)
        setattr(ctx, _ONLY_ASKS, True)
        try:
            request_id = await run(ctx, text)
        except (EpError, ModelBehaviorError):
            # The call itself meets the same error, and tells the model.
            return False
        if request_id:
            _note(context, f"ep_request_{call_id}", request_id)
        return bool(request_id)

    guarded = copy.copy(tool)
    guarded.on_invoke_tool = mark_guarded(invoke)
    if tool.needs_approval is False:
        guarded.needs_approval = is_pending
    return guarded


def _function_invoker(tool: FunctionTool, function: Any, settings: Settings) -> Any:
    """For a tool that was made from a function. The parsed arguments are bound."""

    async def step(guard: Guard, call: ToolCall, *parts: Any) -> Any:
        if hasattr(call.context, _ONLY_ASKS):
            return await guard.pending_request(*parts)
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
    if tool._mcp_server_ref is not None:
        _watch_for_errors(tool._mcp_server_ref())
        settings = settings.also_ignoring("ctx")

    async def function(ctx: ToolContext[Any], arguments: dict[str, Any]) -> Any:
        return await raising.on_invoke_tool(ctx, encode_members(arguments))

    guard = settings.guard(function, {"ctx": state_in_attribute("context")}, spread="arguments")

    async def run(ctx: ToolContext[Any], text: str) -> Any:
        if (arguments := _arguments_in(text)) is None:
            raise ModelBehaviorError(f"Invalid JSON input for tool {tool.name}")
        errors: list[bool] = []
        invocation = settings.invocation(_describe_call(ctx), _refuse)
        if hasattr(ctx, _ONLY_ASKS):
            return await guard.pending_request((ctx, arguments), {}, invocation)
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


def _arguments_in(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _describe_call(ctx: ToolContext[Any], _parsed: object = None) -> ToolCall:
    call_id, name = ctx.tool_call_id, ctx.tool_name
    earlier = [item for item in ctx.turn_input if item.get("type") == "function_call_output"]
    step = f"{_run_id(ctx)}:{ctx.usage.requests}" if is_counter(call_id, name) else None
    return ToolCall(
        call_id,
        name,
        _arguments_in(ctx.tool_arguments),
        step=step,
        earlier_uses=sum(item.get("call_id") == call_id for item in earlier),
        context=ctx,
    )


def _run_id(ctx: ToolContext[Any]) -> str:
    """A random id that stays with the run when its state is saved and restored."""
    if not (run_id := ctx.get_rejection_message(_NOTES, _RUN_ID)):
        _note(ctx, _RUN_ID, run_id := uuid4().hex)
    return run_id


def _note(ctx: RunContextWrapper[Any], key: str, text: str) -> None:
    """Keeps `text` in the run's state, where `get_rejection_message(_NOTES, key)` finds it.

    Approval decisions are all that a tool can add to a saved state. So a note is the message of a
    rejection, of a call that no model makes.
    """
    # A decision on a function call is saved only if its agent is known, and here it is not.
    call = {"type": "custom_tool_call", "call_id": key, "name": _NOTES, "input": ""}
    ctx.reject_tool(ToolApprovalItem(Agent(_NOTES), call), rejection_message=text)


def _refuse(error: EpError, call: ToolCall) -> object:
    message, ctx = message_for_model(error), call.context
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
    tool_call=_describe_call,
    context=lambda hint: state_in_attribute("context") if is_a(hint, RunContextWrapper) else None,
    refuse=_refuse,
    is_tool=lambda tool: isinstance(tool, FunctionTool) or not callable(tool),
    guard_tool=_guard_tool,
)
guard = _FRAMEWORK.guard
