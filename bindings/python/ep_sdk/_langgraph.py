"""Finds a tool call in the state of the LangGraph graph that is running it."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config

from ._identity import ToolCall


def describe_call(tool_call_id: str | None, parsed: Mapping[str, object]) -> ToolCall:
    """What is known of the call `tool_call_id`, whose tool got the arguments `parsed`."""
    config = ensure_config()
    thread = (config.get("configurable") or {}).get("thread_id")
    metadata = config.get("metadata") or {}
    call = ToolCall(
        tool_call_id or "",
        conversation=None if thread is None else str(thread),
        step=None if tool_call_id is None else metadata.get("langgraph_checkpoint_ns"),
        context=config,
    )
    replies = [] if tool_call_id is None else _replies_with(tool_call_id, config)
    if not replies:
        # The node got the reply itself, and may get several.
        return replace(call, is_step_shared=True)

    # A replay from a checkpoint has another task and step number, but the same messages.
    index, reply = replies[-1]
    # With no thread and no id for the message, only the task tells one run from another.
    step = f"{index}:{reply.id}" if reply.id or call.conversation else call.step
    call = replace(call, step=step, earlier_uses=len(replies) - 1)
    found = [each for each in reply.tool_calls if each["id"] == tool_call_id]
    if len(found) > 1:
        found = [each for each in found if _may_be_parsed_from(parsed, each["args"])]
    if not found or any(each["args"] != found[0]["args"] for each in found):
        return call
    call = replace(call, name=found[0]["name"], arguments=found[0]["args"])
    if len(found) == 1 or any(each["name"] != call.name for each in found):
        return call
    kind, number, *_ = metadata["langgraph_path"]
    if kind == "__pregel_push":
        return replace(call, position=number)
    # One node runs these identical calls. Any order serves, if each gets a position of its own.
    key = json.dumps(
        [call.conversation, call.step, call.id, call.name, found[0]["args"]], default=repr
    )
    return replace(call, position=next(_counter(key)) % len(found))


@functools.lru_cache(maxsize=1024)
def _counter(_key: str) -> Iterator[int]:
    return itertools.count()


def _replies_with(tool_call_id: str, config: RunnableConfig) -> list[tuple[int, AIMessage]]:
    """The model's messages that have a call with this id, each with its index in the history.

    There are none if the last has been answered, since this call is then not one of them.
    """
    # A tool gets the state only through a parameter, so this reads it as `ToolNode` does.
    read = (config.get("configurable") or {}).get("__pregel_read")
    state = read(list(read.args[1])) if isinstance(read, functools.partial) else {}
    values = (state.get("messages"), *state.values())
    for history in (value for value in values if isinstance(value, list)):
        replies = [
            (index, message)
            for index, message in enumerate(history)
            if isinstance(message, AIMessage)
            and any(each["id"] == tool_call_id for each in message.tool_calls)
        ]
        if replies:
            later = [each for each in history[replies[-1][0] :] if isinstance(each, ToolMessage)]
            return [] if any(each.tool_call_id == tool_call_id for each in later) else replies
    return []


def _may_be_parsed_from(value: Any, given: object) -> bool:
    """False if a name or a plain value shows that `value` came from other JSON than `given`."""
    if isinstance(given, dict):
        members = value if isinstance(value, Mapping) else getattr(value, "__dict__", given)
        return all(
            name in members and _may_be_parsed_from(members[name], given[name]) for name in given
        )
    if isinstance(given, list) and isinstance(value, list | tuple):
        return len(value) == len(given) and all(map(_may_be_parsed_from, value, given))
    are_alike = any(
        isinstance(value, kind) and isinstance(given, kind) for kind in (str, int | float)
    )
    return not are_alike or bool(value == given)
