"""Encodes Python values as exact JSON text. A value with no exact form is an error."""

from __future__ import annotations

import base64
import copy
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from json.encoder import encode_basestring
from pathlib import PurePath
from typing import Any
from uuid import UUID, uuid4

from . import _native
from ._errors import InvalidInput
from ._records import field_names, hidden_attribute

_MAX_DEPTH = 64
# A value that is shared many times over can be far larger as text than in memory.
_MAX_CHARACTERS = 32 << 20
# These enclose the JSON of a secret. They are not valid in JSON, so no other value's text has
# them, and text that still has them is refused wherever it is sent.
_SECRET_START, _SECRET_END = "\x02", "\x03"
_IMMUTABLE = frozenset({type(None), bool, int, float, str, bytes, Decimal, UUID})
_PLAIN = (str, int, float, Decimal, list, tuple, dict, set, frozenset, date, time, timedelta)


class _Unbindable(Exception):
    """A value cannot be encoded. `problem` follows its name in a message, and quotes no value."""

    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[str] = []


def encode(value: object, name: str) -> str:
    """`value` as JSON. An error calls it `name`."""
    try:
        return _native.encode_plain(value) or _encode(value, 0)
    except _Unbindable as fault:
        place = name + "".join(reversed(fault.path[-8:]))
        raise invalid_argument(name, f"{place} {fault.problem}") from None


def encode_members(members: Mapping[str, object]) -> str:
    """The members as a JSON object. An error names the one at fault."""
    if text := _native.encode_plain(members):
        return text
    pairs = (f"{encode(name, 'a name')}:{encode(value, name)}" for name, value in members.items())
    return "{" + ",".join(pairs) + "}"


def encode_given(members: Mapping[str, object]) -> str:
    text = encode_members({name: value for name, value in members.items() if value is not None})
    if _SECRET_START in text:
        raise InvalidInput("a secret can be given only among the arguments of a call or a request")
    return text


def without_secret_marks(text: str) -> str:
    """Encoded text as plain JSON, with each secret's own value."""
    return text.replace(_SECRET_START, "").replace(_SECRET_END, "")


def secret_paths(text: str) -> list[list[str]] | None:
    """The path of each secret in encoded text, or `None` if it has none."""
    if _SECRET_START not in text:
        return None
    mark = uuid4().hex

    def find(value: object, path: list[str]) -> Iterator[list[str]]:
        if isinstance(value, dict) and mark in value:
            yield path
        elif isinstance(value, dict | list):
            for step, part in value.items() if isinstance(value, dict) else enumerate(value):
                yield from find(part, [*path, str(step)])

    marked = text.replace(_SECRET_START, f'{{"{mark}":').replace(_SECRET_END, "}")
    return list(find(json.loads(marked, parse_int=str), []))


def encode_args(args: object) -> str:
    is_named = isinstance(args, Mapping) and all(type(name) is str for name in args)
    return encode_members(args) if is_named and isinstance(args, Mapping) else encode(args, "args")


def snapshot(value: Any, name: str) -> Any:
    """A copy that nobody else can change, of a value that can be bound."""
    if type(value) in _IMMUTABLE:
        return value
    if (copied := _native.copy_plain(value)) is not None:
        return copied
    encode(value, name)
    try:
        return copy.deepcopy(value)
    except Exception as cause:
        raise invalid_argument(
            name, f"{name} cannot be copied, so it could change after it is hashed"
        ) from cause


def checked_text(text: str, name: str) -> str:
    if not isinstance(text, str):
        raise invalid_argument(name, f"{name} must be text")
    if not (type(text) is str and text.isascii()):
        encode(text, name)
    return text


def invalid_argument(argument: str, message: str) -> InvalidInput:
    error = InvalidInput(message)
    error.argument = argument
    return error


def _encode(value: object, depth: int) -> str:
    if depth > _MAX_DEPTH:
        raise _Unbindable(f"holds itself, or is nested more than {_MAX_DEPTH} deep")
    if type(value) not in _PLAIN and isinstance(value, _PLAIN) and not isinstance(value, Enum):
        _refuse_hidden(value, [])
    match value:
        case None:
            return "null"
        case Enum():
            return _encode(value.value, depth + 1)
        case bool():
            return "true" if value else "false"
        case str():
            return _text(value)
        case int():
            return str(Decimal(value))
        case float() if math.isfinite(value):
            return float.__repr__(value)
        case Decimal() if value.is_finite():
            return Decimal.__str__(value)
        case float() | Decimal():
            raise _Unbindable("is not a finite number")
        case Mapping():
            return _object(value.items(), depth)
        case list() | tuple():
            return "[" + ",".join(_each(enumerate(value), depth)) + "]"
        case Set():
            return "[" + ",".join(sorted(_each(enumerate(value), depth))) + "]"
        case time() if value.tzinfo and value.utcoffset() is None:
            raise _Unbindable("has a time zone but no date, and so no offset")
        case date() | time():
            return _text(value.isoformat())
        case timedelta():
            seconds = Decimal(f"{value // timedelta(microseconds=1)}e-6")
            return _text(
                f"{'-' * (seconds < 0)}PT{seconds.copy_abs():f}".rstrip("0").rstrip(".") + "S"
            )
        case UUID() | PurePath():
            return _text(str(value))
        case bytes() | bytearray():
            return _bytes(value)
    return _structure(value, depth)


def _bytes(value: bytes | bytearray) -> str:
    """An object, so that it differs from text. UTF-8 stays readable for the approver."""
    try:
        return f'{{"bytes":{_text(value.decode())}}}'
    except UnicodeDecodeError:
        return f'{{"base64":"{base64.b64encode(value).decode()}"}}'


def _structure(value: Any, depth: int) -> str:
    """A model's fields are read as they are: its own serializers may leave out or mask some."""
    pydantic = sys.modules.get("pydantic")
    if pydantic and isinstance(value, pydantic.AnyUrl):
        return _text(str(value))
    if pydantic and isinstance(value, _secret_types(pydantic)):
        return _SECRET_START + _encode(value.get_secret_value(), depth + 1) + _SECRET_END
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        if value.dtype.kind == "M" and not numpy.isnat(value):
            return _text(str(value))
        # A long double has no Python type, and its `item` is itself.
        if value.dtype.kind in "biuf" and not isinstance(value.item(), numpy.generic):
            return _encode(value.item(), depth + 1)
    if (names := field_names(type(value))) is None:
        raise _Unbindable(f"is of type {type(value).__name__}, which has no exact JSON form")
    _refuse_hidden(value, names)
    if pydantic and isinstance(value, pydantic.RootModel):
        return _encode(value.root, depth + 1)
    fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return _object({**(getattr(value, "__pydantic_extra__", None) or {}), **fields}.items(), depth)


def _secret_types(pydantic: Any) -> tuple[Any, ...]:
    return pydantic.SecretStr, pydantic.SecretBytes, getattr(pydantic, "Secret", ())


def _refuse_hidden(value: object, fields: list[str]) -> None:
    if name := hidden_attribute(value, fields):
        raise _Unbindable(f"has the attribute {name}, which is no field and so cannot be signed")


def _object(members: Iterable[tuple[object, object]], depth: int) -> str:
    members = list(members)
    names = [name.value if isinstance(name, Enum) else name for name, _ in members]
    texts = [_text(name) for name in names if isinstance(name, str)]
    if len(texts) < len(names):
        raise _Unbindable("has a key that is not text")
    values = _each(zip(names, (value for _, value in members), strict=True), depth)
    return (
        "{" + ",".join(f"{name}:{value}" for name, value in zip(texts, values, strict=True)) + "}"
    )


def _each(items: Iterable[tuple[object, object]], depth: int) -> list[str]:
    texts, size = [], 0
    for place, item in items:
        try:
            texts.append(_encode(item, depth + 1))
        except _Unbindable as fault:
            fault.path.append(f"[{place!r:.40}]")
            raise
        size += len(texts[-1])
        if size > _MAX_CHARACTERS:
            raise _Unbindable("is too large")
    return texts


def _text(text: str) -> str:
    try:
        str.encode(text)
    except UnicodeEncodeError:
        raise _Unbindable("holds a lone surrogate") from None
    return encode_basestring(text)
