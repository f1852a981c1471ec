"""For Pydantic AI. If the agent can return `DeferredToolRequests`, a pending signoff pauses it.

@agent.tool
@guard(ep, "payments.refund")
def refund(payment_id: str, amount: float) -> str: ...

agent = Agent(model, tools=tools, capabilities=[guard_tools(ep)])
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from pydantic_ai import ApprovalRequired, DeferredToolRequests, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelMessage, ModelResponse, UserPromptPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from ._client import BaseClient
from ._errors import EpError, Pending
from ._frameworks import (
    Framework,
    is_a,
    is_guarded,
    mark_guarded,
    message_for_model,
    pause_details,
    private,
    state_in_attribute,
)
from ._identity import ToolCall
from ._settings import Settings, ToolOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["guard", "guard_tools"]

# The form of the id that Pydantic AI makes up for a conversation that the program does not name.
_UUID_7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
# The provider only defines these, or finds tools with them. What they do is done by a toolset.
_GUARDED_NATIVE_TOOLS = ("tool_search", "memory", "computer")


def guard_tools(
    ep: BaseClient,
    *,
    prefix: str = "",
    skip: Iterable[str] = (),
    pause: bool | None = None,
    **options: Unpack[ToolOptions],
) -> AbstractCapability[Any]:
    """A capability that puts every tool of an agent behind the gate, those of toolsets included.

    Each action is the tool's name, after `prefix` and a dot. `pause` says whether a pending call
    pauses the run. By default it does if the agent's `output_type` has `DeferredToolRequests`.
    """
    return _GuardTools(Settings.of(ep, prefix, options, skip), pause)


@dataclass
class _GuardTools(AbstractCapability[Any]):
    settings: Settings
    pause: bool | None

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        for tool in request_context.model_request_parameters.native_tools:
            if tool.kind not in _GUARDED_NATIVE_TOOLS:
                self.settings.require_skipped(tool.unique_id, tool.kind)
        return request_context


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    capability: _GuardTools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        run = partial(self.wrapped.call_tool, name, tool=tool)
        source = tool
        while hasattr(source, "source_tool"):
            source = source.source_tool
        schema = getattr(getattr(source, "call_func", None), "__self__", None)
        if name in self.capability.settings.skipped or is_guarded(
            getattr(schema, "function", None)
        ):
            return await run(tool_args, ctx)
        is_mcp = type(source.toolset).__module__ == "pydantic_ai.mcp"
        settings = self.capability.settings.for_member(name)
        if not getattr(schema, "takes_ctx", not is_mcp):
            settings = settings.also_ignoring("ctx")
        return await _call(run, tool_args, ctx, settings, self.capability.pause)


def _guard_tool(tool: Tool[Any], settings: Settings) -> Tool[Any]:
    """A copy of `tool` whose function is behind the gate."""
    schema = tool.function_schema
    if not schema.takes_ctx:
        settings = settings.also_ignoring("ctx")

    async def function(ctx: RunContext[Any], /, **arguments: Any) -> Any:
        return await _call(schema.call, arguments, ctx, settings, None)

    guarded = copy.copy(tool)
    guarded.function, guarded.takes_ctx = mark_guarded(function), True
    guarded.function_schema = replace(
        schema,
        function=function,
        takes_ctx=True,
        is_async=True,
        single_arg_name=None,
        positional_fields=[],
        var_positional_field=None,
    )
    return guarded


async def _call(
    run: Any,
    given: dict[str, Any],
    context: RunContext[Any],
    settings: Settings,
    pause: bool | None,
) -> Any:
    """Awaits `run(given, context)` if the gate allows it."""

    async def tool(ctx: RunContext[Any], arguments: dict[str, Any]) -> Any:
        return await run(arguments, ctx)

    guard = settings.guard(tool, {"ctx": state_in_attribute("deps")}, spread="arguments")
    invocation = settings.invocation(_describe_call(context), partial(_refuse, pause=pause))
    return await guard.run_async((context, given), {}, invocation)


def _describe_call(ctx: RunContext[Any], _parsed: object = None) -> ToolCall:
    is_named = not _UUID_7.fullmatch(ctx.conversation_id or "")
    conversation = ctx.conversation_id if is_named else None
    call = ToolCall(ctx.tool_call_id or "", ctx.tool_name, conversation=conversation, context=ctx)
    uses = [
        (reply, part)
        for reply in ctx.messages
        if isinstance(reply, ModelResponse)
        for part in reply.tool_calls
        if part.tool_call_id == call.id
    ]
    if not uses:
        return _after(ctx.messages, replace(call, step=f"{ctx.run_id}:{ctx.run_step}"))
    # A resumed run has a new id and counts its steps afresh, but its history has the same reply.
    reply, part = uses[-1]
    before = list(takewhile(lambda each: each is not reply, ctx.messages))
    # A cached reply has the first run's id and time, but the request before it is this run's own.
    step = f"{before[-1].run_id if before else None}:{reply.run_id}:{reply.timestamp.timestamp()}"
    call = _after(before, call)
    if ctx.tool_call_approved:
        # The history lacks an approval's `override_args`, which would pass for generated values.
        part = private(ctx, "_tool_call")
    return replace(call, arguments=part.args_as_dict(), step=step, earlier_uses=len(uses) - 1)


def _after(messages: Iterable[ModelMessage], call: ToolCall) -> ToolCall:
    """`call`, with what the `messages` before it say."""
    parts = [part for message in messages for part in message.parts]
    prompts = [part.content for part in parts if isinstance(part, UserPromptPart)]
    prompt = "".join(each for each in prompts[-1] if isinstance(each, str)) if prompts else None
    said = [(part.part_kind, getattr(part, "content", None)) for part in parts]
    return replace(call, prompt=prompt, history=said)


def _refuse(error: EpError, call: ToolCall, pause: bool | None = None) -> object:
    """Pauses the run, or fails the call. On resuming, the gate is asked again."""
    if pause is None:
        pause = _has_deferred_requests(getattr(call.context.agent, "output_type", None))
    if isinstance(error, Pending) and pause:
        raise ApprovalRequired(pause_details(error)) from None
    raise ToolFailed(message_for_model(error)) from None


def _has_deferred_requests(output_type: object) -> bool:
    choices = getattr(output_type, "__args__", output_type)
    if isinstance(choices, list | tuple):
        return any(map(_has_deferred_requests, choices))
    return output_type is DeferredToolRequests


guard = Framework(
    id_annotation=RunContext[Any],
    is_id_parameter=lambda hint: is_a(hint, RunContext),
    tool_call=_describe_call,
    context=lambda hint: state_in_attribute("deps") if is_a(hint, RunContext) else None,
    refuse=_refuse,
    is_tool=lambda tool: isinstance(tool, Tool),
    guard_tool=_guard_tool,
).guard
