"""For LangChain and LangGraph. In a graph, a pending signoff is an `interrupt`.

@tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...

agent = create_agent(model, tools, middleware=[middleware(ep)])
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, Tool
from langchain_core.tools import tool as as_tool
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import interrupt

from ._arguments import StateOf
from ._client import BaseClient
from ._errors import EpError, InvalidInput, Pending
from ._frameworks import (
    Framework,
    is_a,
    is_guarded,
    mark_guarded,
    message_for_model,
    pause_details,
    state_in_attribute,
)
from ._guard import ASK_AGAIN, Invocation
from ._identity import ToolCall
from ._langgraph import describe_call, has_checkpoints
from ._settings import Settings, ToolOptions

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from typing_extensions import Unpack

__all__ = ["guard", "guard_tools", "middleware"]

_BUILT_IN_STATE = (
    "messages",
    "remaining_steps",
    "is_last_step",
    "jump_to",
    "structured_response",
)
_BUILT_IN_CONFIG = ("__", "checkpoint_", "thread_id")

_started: ContextVar[tuple[str | None, object] | None] = ContextVar("ep_sdk.tool", default=None)
"""The id and the input that the guarded tool object in this context was started with."""


def guard_tools(
    ep: BaseClient,
    tools: Iterable[BaseTool | Callable[..., Any] | dict[str, Any]],
    *,
    prefix: str = "",
    skip: Iterable[str] = (),
    **options: Unpack[ToolOptions],
) -> list[Any]:
    """Copies of `tools` behind the gate. A tool's action is its name, after any `prefix`."""
    settings = Settings.of(ep, prefix, options, skip)
    if isinstance(tools, BaseTool | Mapping):
        raise InvalidInput("guard_tools takes a list of tools. For one tool, use `guard`")
    return [_guard_member(tool, settings) for tool in tools]


def middleware(
    ep: BaseClient, *, prefix: str = "", skip: Iterable[str] = (), **options: Unpack[ToolOptions]
) -> AgentMiddleware:
    """`guard_tools` for every tool that an agent runs. Put it last in the list of middleware."""
    from langchain.agents.middleware import AgentMiddleware

    settings = Settings.of(ep, prefix, options, skip)

    def guarded(request: Any) -> Any:
        if request.tool is None:
            return request
        return request.override(tool=_guard_member(request.tool, settings))

    def checked(request: Any) -> Any:
        for tool in request.tools:
            if isinstance(tool, Mapping):
                settings.require_skipped(*_names_of(tool))
        return request

    class EpMiddleware(AgentMiddleware):
        def wrap_model_call(self, request: Any, handler: Any) -> Any:
            return handler(checked(request))

        async def awrap_model_call(self, request: Any, handler: Any) -> Any:
            return await handler(checked(request))

        def wrap_tool_call(self, request: Any, handler: Any) -> Any:
            return handler(guarded(request))

        async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
            return await handler(guarded(request))

    return EpMiddleware()


def _names_of(tool: Mapping[str, Any]) -> list[str]:
    """The names of a tool that is only described to the provider, as each provider writes them."""
    function = tool.get("function")
    found = [function.get("name")] if isinstance(function, Mapping) else []
    found += [tool.get("name"), tool.get("type")]
    return [name for name in found if name] or [next(iter(tool), "an empty tool")]


def _guard_member(given: object, settings: Settings) -> object:
    if isinstance(given, Mapping):
        settings.require_skipped(*_names_of(given))
        return given
    if not isinstance(given, BaseTool) and not callable(given):
        raise InvalidInput(f"a list of tools cannot hold {type(given).__name__}")
    tool = given if isinstance(given, BaseTool) else as_tool(given)
    unguarded = [name for name, each in _functions_of(tool).items() if not is_guarded(each)]
    if tool.name in settings.skipped or not unguarded:
        return tool
    return _guard_tool(tool, settings.for_member(tool.name), unguarded)


def _functions_of(tool: BaseTool) -> dict[str, Any]:
    """The functions that get a tool's parsed arguments, by the attribute that holds each."""
    kind = type(tool)
    if (kind._run, kind._arun) in [(each._run, each._arun) for each in (StructuredTool, Tool)]:
        attributes = ["func", "coroutine"]
    else:
        attributes = ["_run"] if kind._arun is BaseTool._arun else ["_run", "_arun"]
    return {name: getattr(tool, name) for name in attributes if getattr(tool, name)}


def _guard_tool(tool: BaseTool, settings: Settings, only: list[str] | None = None) -> BaseTool:
    """A copy of `tool` whose functions, or `only` those, are behind the gate."""
    _refuse_own_entry_point(tool)
    settings = settings.also_ignoring("self", "run_manager", "callbacks")
    copy = tool.model_copy()

    def run(tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        token = _started.set((kwargs.get("tool_call_id"), _copy_of(tool_input)))
        try:
            return type(tool).run(copy, tool_input, *args, **kwargs)
        finally:
            _started.reset(token)

    async def arun(tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        token = _started.set((kwargs.get("tool_call_id"), _copy_of(tool_input)))
        try:
            return await type(tool).arun(copy, tool_input, *args, **kwargs)
        finally:
            _started.reset(token)

    for name in only or _functions_of(tool):
        vars(copy)[name] = _guard_function(getattr(tool, name), tool, settings)
    vars(copy).update(run=run, arun=arun)
    return copy


def _refuse_own_entry_point(tool: BaseTool) -> None:
    """Refuses a tool that replaces a method on the way to its functions, and so skips the guard."""
    for name in ("invoke", "ainvoke", "run", "arun"):
        method = inspect.unwrap(getattr(type(tool), name))
        used = getattr(getattr(method, "__code__", None), "co_names", ())
        is_langchains = method.__module__.startswith("langchain_core.")
        passes_on = {"super", "_run", "_arun"} & {*used} or (name[0] == "a" and name[1:] in used)
        if not is_langchains and not passes_on:
            raise InvalidInput(
                f"{tool.name} cannot be guarded, because its own `{name}` never reaches `_run`. "
                "Call it from a function and guard that, or name it in `skip`"
            )


def _copy_of(tool_input: object) -> object:
    return dict(tool_input) if isinstance(tool_input, Mapping) else None


def _guard_function(function: Any, tool: BaseTool, settings: Settings) -> Any:
    try:
        hints = get_type_hints(function, include_extras=True)
    except (NameError, TypeError):
        hints = {}
    if _is_marked(hints.get("runtime"), InjectedToolArg):
        # LangGraph fills in a parameter of this name. MCP tools declare it without its type.
        hints["runtime"] = ToolRuntime
    guard = settings.guard(function, _FRAMEWORK.contexts(hints, settings))

    def invocation() -> Invocation:
        tool_call_id, given = _started.get() or (None, None)
        call = describe_call(tool_call_id, given if isinstance(given, dict) else {})
        call = replace(call, name=tool.name, arguments=given if isinstance(given, dict) else None)
        plain = settings.invocation(call, _refuse)

        def on_refusal(error: EpError) -> object:
            answer = plain.on_refusal(error)
            if isinstance(answer, ToolMessage) and tool_call_id is None:
                answer = answer.content
            if tool.response_format != "content_and_artifact" or answer is ASK_AGAIN:
                return answer
            return tuple(answer) if isinstance(answer, list) else (answer, None)

        return replace(plain, on_refusal=on_refusal)

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        return guard.run(args, kwargs, invocation())

    @functools.wraps(function)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        return await guard.run_async(args, kwargs, invocation())

    return mark_guarded(run_async if inspect.iscoroutinefunction(function) else run)


def _refuse(error: EpError, call: ToolCall) -> object:
    """Interrupts a resumable graph. The resume value is ignored, and the gate is asked again."""
    if isinstance(error, Pending) and has_checkpoints(call.context):
        interrupt(pause_details(error))
        return ASK_AGAIN
    message = message_for_model(error)
    return ToolMessage(message, tool_call_id=call.id, name=call.name, status="error")


def _is_marked(hint: Any, kind: type) -> bool:
    return any(is_a(mark, kind) or isinstance(mark, kind) for mark in get_args(hint)[1:])


def _context(hint: Any) -> StateOf | None:
    is_one_field = any(isinstance(mark, InjectedState) and mark.field for mark in get_args(hint))
    if _is_marked(hint, InjectedState) and not is_one_field:
        return _data_in_state
    if _is_marked(hint, InjectedStore) or _is_marked(hint, InjectedToolCallId):
        return lambda _: []
    if hint is RunnableConfig:
        return _data_in_config
    return _data_in_runtime if is_a(hint, ToolRuntime) else None


def _data_in_state(state: Any) -> list[str]:
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {})
    return [name for name in fields if name not in _BUILT_IN_STATE]


def _data_in_config(config: RunnableConfig | None) -> list[str]:
    keys = (config or {}).get("configurable") or {}
    return [f"configurable.{key}" for key in keys if not key.startswith(_BUILT_IN_CONFIG)]


def _data_in_runtime(runtime: Any) -> list[str]:
    return [
        *state_in_attribute("context")(runtime),
        *(f"config.{path}" for path in _data_in_config(getattr(runtime, "config", None))),
        *(f"state.{path}" for path in _data_in_state(getattr(runtime, "state", None))),
    ]


_FRAMEWORK = Framework(
    id_annotation=Annotated[str, InjectedToolCallId],
    is_id_parameter=lambda hint: _is_marked(hint, InjectedToolCallId),
    tool_call=describe_call,
    context=_context,
    refuse=_refuse,
    is_tool=lambda tool: isinstance(tool, BaseTool),
    guard_tool=_guard_tool,
    is_injected=lambda hint: _is_marked(hint, InjectedToolArg),
)
guard = _FRAMEWORK.guard
