"""Finds a tool call in the state of the LangGraph graph that is running it."""

from __future__ import annotations

import functools
import itertools
import json
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config

from ._identity import ToolCall

_own_calls: weakref.WeakKeyDictionary[object, set[tuple[int, str]]] = weakref.WeakKeyDictionary()
"""For each run of a node, the attempt and the id of each call that the node has made itself."""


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
    if tool_call_id is None:
        return call
    # A tool gets the state only through a parameter, so this reads it as `ToolNode` does.
    read = (config.get("configurable") or {}).get("__pregel_read")
    if not isinstance(read, functools.partial):
        return replace(call, is_step_shared=True)
    state = read(list(read.args[1]))
    history = _history_in(state, tool_call_id)
    replies = _replies_with(tool_call_id, history)
    before = history[: replies[-1][0]] if replies else history
    prompts = [each.text for each in before if isinstance(each, HumanMessage)]
    said = [(each.type, each.content) if isinstance(each, BaseMessage) else each for each in before]
    call = replace(call, prompt=prompts[-1] if prompts else None, history=said)
    if not replies:
        return _describe_own_call(call, read, [len(history), state.get("__start__")])

    # A replay from a checkpoint has another task and step number, but the same messages.
    index, reply = replies[-1]
    call = replace(call, earlier_uses=len(replies) - 1)
    if call.conversation:
        call = replace(call, step=f"{index}:{reply.id}")
    elif reply.id:
        # A cache repeats the message's id, so with no thread only the task shows whose run this is.
        call = replace(call, place=f"{index}:{reply.id}")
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


def has_checkpoints(config: RunnableConfig) -> bool:
    """Whether `config` is that of a graph's node, in a run that can be resumed and replayed."""
    settings = config.get("configurable") or {}
    return (
        "langgraph_node" in (config.get("metadata") or {})
        and settings.get("thread_id") is not None
        and settings.get("__pregel_checkpointer", True) is not None
    )


def _describe_own_call(call: ToolCall, node_run: object, progress: object) -> ToolCall:
    """For a call that is not in the state: the node made it up, or asked a model itself.

    `progress` tells a later turn from a replay: the number of messages, and an entrypoint's input.
    """
    config: RunnableConfig = call.context
    runtime = config["configurable"].get("__pregel_runtime")
    attempt = getattr(getattr(runtime, "execution_info", None), "node_attempt", 1)
    made = _own_calls.setdefault(node_run, set())
    call = replace(call, is_step_shared=(attempt, call.id) in made)
    made.add((attempt, call.id))
    if not has_checkpoints(config):
        return call
    # A replay from a checkpoint has other task ids and step numbers, and its state may be edited.
    nodes = [task.partition(":")[0] for task in (call.step or "").split("|")]
    path = config["metadata"].get("langgraph_path")
    # An object's `repr` could differ once it has been restored, so only a message's content counts.
    place = json.dumps(
        [nodes, path, progress], skipkeys=True, default=lambda each: getattr(each, "content", None)
    )
    return replace(call, place=place)


def _history_in(state: Mapping[str, Any], tool_call_id: str) -> list[Any]:
    """The state's list of messages. Of several, the first that has the call, or else the first."""
    histories = [
        value
        for name, value in sorted(state.items(), key=lambda field: field[0] != "messages")
        if isinstance(value, list)
        and (name == "messages" or any(isinstance(each, BaseMessage) for each in value))
    ]
    with_call = (each for each in histories if any(_has_call(m, tool_call_id) for m in each))
    return next(itertools.chain(with_call, histories), [])


def _has_call(message: object, tool_call_id: str) -> bool:
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return any(each["id"] == tool_call_id for each in calls)


def _replies_with(tool_call_id: str, history: list[Any]) -> list[tuple[int, AIMessage]]:
    """The model's messages that have a call with this id, each with its index in the history.

    There are none if the last has been answered, since this call is then not one of them.
    """
    replies = [(index, each) for index, each in enumerate(history) if _has_call(each, tool_call_id)]
    later = history[replies[-1][0] :] if replies else []
    answered = [each.tool_call_id for each in later if isinstance(each, ToolMessage)]
    return [] if tool_call_id in answered else replies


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
