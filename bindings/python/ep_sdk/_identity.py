"""Derives a call id from what a framework knows of a tool call."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# An id that is empty or only counts calls, such as `c1`, `call_0` or `functions.refund:1`.
_COUNTER = re.compile(r"(^[a-z]{0,2}|[^0-9a-z]|call|tool)[0-9]{0,4}$", re.IGNORECASE)
_MAX_PLAIN_ID = 128


@dataclass(frozen=True)
class ToolCall:
    """One call that a model made. An adapter's `call_id` function gets it."""

    id: str
    """The provider's id, which may be empty or used again."""
    name: str | None = None
    arguments: Mapping[str, Any] | None = None
    """The arguments as the model wrote them, if they are known."""
    conversation: str | None = None
    """The conversation's id, if the program gave it one."""
    step: str | None = None
    """Names the model's reply that has this call. It is the same when the reply is replayed."""
    position: int = 0
    """Tells apart the calls of one reply that have the same id and arguments."""
    earlier_uses: int = 0
    """How many earlier replies in the conversation had a call with this id."""
    context: Any = None
    """The framework's own context for the call."""
    is_step_shared: bool = False
    """Whether another call may have had the same id and `step`."""
    place: str | None = None
    """Where the call is in its conversation, if a replay may have another `step`."""
    prompt: str | None = None
    """What the user last said before the call."""


def is_counter(tool_call_id: str, name: str | None) -> bool:
    """Whether an id is of a kind that providers give to many calls."""
    return tool_call_id == name or bool(_COUNTER.search(tool_call_id))


def call_id_of(call: ToolCall) -> str | None:
    """The id to give the gate, which adds the action to it. `None` if nothing names the call.

    An id that may be unique is not tied to its step, so it still finds its request after the
    history has been trimmed or rebuilt. Some providers always send the same such id, so the prompt,
    which survives both, stands in for a conversation that has no name.
    """
    step = (call.place or call.step) if is_counter(call.id, call.name) else None
    conversation = call.conversation or (None if step else call.prompt)
    scope = [conversation, step or call.earlier_uses, call.position]
    if not call.id and not step:
        return None
    if not any(scope) and len(call.id) <= _MAX_PLAIN_ID:
        return call.id
    return hashlib.sha256(json.dumps([call.id, *scope]).encode()).hexdigest()
