"""Encodes a tool's result, for the gate to keep."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any

from ._values import encode, secret_paths

# Their objects, such as a graph's `Command`, are instructions. As JSON they would be mere data.
_FRAMEWORKS = frozenset({"agents", "langchain", "langchain_core", "langgraph", "pydantic_ai"})


def encode_result(result: object) -> str | None:
    """`result` as JSON, or `None` if it has no JSON form or holds a secret."""
    try:
        text = encode(_as_data(result), "result")
    except Exception:
        # The tool has run, and its caller must get the result whatever a serializer makes of it.
        return None
    return None if secret_paths(text) else text


def _as_data(value: Any) -> object:
    """Unlike an argument, a model is serialized by its own rules, so what it hides stays hidden."""
    if type(value).__module__.split(".")[0] in _FRAMEWORKS or isinstance(value, bytes | bytearray):
        raise TypeError
    if isinstance(value, Mapping):
        return {name: _as_data(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    pydantic = sys.modules.get("pydantic")
    if pydantic and isinstance(value, pydantic.BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value):
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        return {name: _as_data(getattr(value, name)) for name in shown}
    return value
