"""Finds a tool call in a run of the OpenAI Agents SDK, and keeps notes in the run's state."""

from __future__ import annotations

import json
from typing import Any
from uuid import uuid4

from agents import Agent, RunContextWrapper, ToolApprovalItem
from agents.tool_context import ToolContext

from ._frameworks import unsupported
from ._identity import ToolCall

NEEDS_OWN_REQUEST = "_ep_needs_own_request"
"""Set on the context of a call whose request an identical call has used."""
_NOTES = "ep_notes"
_RUN_ID = "ep_run_id"


def describe_call(ctx: ToolContext[Any], _parsed: object = None) -> ToolCall:
    items: list[Any] = ctx.turn_input
    answered = [item.get("call_id") for item in items if item.get("type") == "function_call_output"]
    prompts = [item.get("content") for item in items if item.get("role") == "user"]
    return ToolCall(
        ctx.tool_call_id,
        ctx.tool_name,
        arguments_in(ctx.tool_arguments),
        step=f"{run_id(ctx)}:{ctx.usage.requests}",
        earlier_uses=answered.count(ctx.tool_call_id),
        context=ctx,
        prompt=_text_in(prompts[-1]) if prompts else None,
        position=int(hasattr(ctx, NEEDS_OWN_REQUEST)),
    )


def arguments_in(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _text_in(content: Any) -> str:
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def run_id(ctx: RunContextWrapper[Any]) -> str:
    """A random id that stays with the run when its state is saved and restored."""
    if not (found := read_note(ctx, _RUN_ID)):
        write_note(ctx, _RUN_ID, found := uuid4().hex)
    return found


def read_note(ctx: RunContextWrapper[Any], key: str) -> str | None:
    return ctx.get_rejection_message(_NOTES, key)


def write_note(ctx: RunContextWrapper[Any], key: str, text: str) -> None:
    """Keeps `text` in the run's state.

    Approval decisions are all that a tool can add to a saved state. So a note is the message of a
    rejection, of a call that no model makes.
    """
    # A decision on a function call is saved only if its agent is known, and here it is not.
    call = {"type": "custom_tool_call", "call_id": key, "name": _NOTES, "input": ""}
    ctx.reject_tool(ToolApprovalItem(Agent(_NOTES), call), rejection_message=text)
    if read_note(ctx, key) != text:
        raise unsupported("a run does not keep the message of a rejection")
