"""Dataclasses and pydantic models, which are bound as their fields and nothing more."""

from __future__ import annotations

import dataclasses
import functools
import sys
from collections.abc import Iterator
from itertools import combinations
from types import UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints


def field_names(kind: object) -> list[str] | None:
    """The fields of a dataclass or a pydantic model. `None` for any other class."""
    pydantic = sys.modules.get("pydantic")
    if not isinstance(kind, type) or get_origin(kind):
        return None
    if pydantic and issubclass(kind, pydantic.BaseModel):
        return list(cast(Any, kind).model_fields)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return None


def hidden_attribute(value: object, fields: list[str]) -> str | None:
    """An attribute that is not a field, and so would reach the tool without being signed."""
    held = [*getattr(value, "__dict__", ()), *(getattr(value, "__pydantic_private__", None) or ())]
    for name in held:
        is_derived = isinstance(getattr(type(value), name, None), functools.cached_property)
        if name not in fields and not is_derived and not name.startswith("__"):
            return str(name)
    return None


def hints_of(thing: Any) -> dict[str, Any]:
    """Its type hints, or none if they use a name that exists only for a type checker."""
    try:
        return get_type_hints(thing)
    except (NameError, TypeError):
        return {}


def ambiguous_records(
    hint: Any, seen: frozenset[type] = frozenset()
) -> Iterator[tuple[type, type]]:
    """The pairs of records in a union, anywhere in `hint`, that would have the same JSON."""
    parts = get_args(hint)
    if get_origin(hint) in (Union, UnionType):
        records = [part for part in parts if field_names(part) is not None]
        yield from (pair for pair in combinations(records, 2) if _shape(pair[0]) == _shape(pair[1]))
    if field_names(hint) is not None and hint not in seen:
        parts, seen = tuple(_field_hints(hint).values()), seen | {hint}
    for part in parts:
        yield from ambiguous_records(part, seen)


def _field_hints(record: type) -> dict[str, Any]:
    hints = hints_of(record)
    return {name: hints.get(name) for name in field_names(record) or ()}


def _shape(record: type) -> dict[str, object]:
    hints = _field_hints(record).items()
    return {name: get_args(hint) if get_origin(hint) is Literal else None for name, hint in hints}
