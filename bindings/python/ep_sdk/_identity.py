"""Derives a call id from what a framework knows of a tool call."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

# An id that is empty or only counts calls, such as `c1`, `call_0` or `functions.refund:1`.
_COUNTER = re.compile(r"(^[a-z]{0,2}|[^0-9a-z]|call|tool)[0-9]{0,4}$", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CAMEL_CASE = re.compile(r"[a-z]*([A-Z][a-z]+)+")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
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
    """Names the model's reply that has this call. It is the same when the run is resumed."""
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
    history: Sequence[object] = field(default=(), repr=False)
    """What the messages before the call say, without the ids and times that each run makes up."""


def is_counter(tool_call_id: str, name: str | None) -> bool:
    """Whether an id is of a kind that providers give to many calls."""
    return tool_call_id == name or bool(_COUNTER.search(tool_call_id))


def is_unique(call: ToolCall) -> bool:
    """Whether the provider's id alone names the call: it looks random, and is not used earlier."""
    if is_counter(call.id, call.name) or call.earlier_uses:
        return False
    return bool(_UUID.search(call.id)) or any(map(_is_random, re.split("[^0-9A-Za-z]", call.id)))


def _is_random(text: str) -> bool:
    """Whether `text` is long, or keeps changing between digits, capitals and small letters.

    An id that a provider always sends is made of words and numbers, as `call_abc123` is.
    """
    pieces = _WORD_OR_NUMBER.findall(text)
    is_mixed = len(pieces) >= 3 and sum(len(piece) <= 2 for piece in pieces) >= 2
    return (len(text) >= 20 or is_mixed) and not _CAMEL_CASE.fullmatch(text)


def marks_of(call: ToolCall) -> list[str]:
    """What a result is kept with. A later call is a replay if it has one of the same marks.

    A cache of the model's replies gives two users the same id after the same messages. So those
    are a mark only in a conversation that has a name.
    """
    marks = [call.step] if call.step and not call.is_step_shared else []
    if call.conversation and is_unique(call):
        # A history that has no JSON form, such as one with a cycle, shows nothing.
        with suppress(TypeError, ValueError):
            marks.append(_digest(call.history))
    return marks


def call_id_of(call: ToolCall) -> str | None:
    """The id to give the gate, which adds the action to it. `None` if nothing names the call.

    An id that may be unique is not tied to its step, so it still finds its request after the
    history has been trimmed or rebuilt. Some providers always send the same such id, so the prompt,
    which survives both, stands in for a conversation that has no name, unless the id is random.
    """
    step = (call.place or call.step) if is_counter(call.id, call.name) else None
    conversation = call.conversation or (None if step or is_unique(call) else call.prompt)
    scope = [conversation, step or call.earlier_uses, call.position]
    if not call.id and not step:
        return None
    if not any(scope) and len(call.id) <= _MAX_PLAIN_ID:
        return call.id
    return _digest([call.id, *scope])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()
