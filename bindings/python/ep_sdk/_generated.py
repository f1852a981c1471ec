"""Values that are generated while a call's arguments are parsed, such as a UUID or a time.

Each parse gives other values, so they play no part in finding a replay's request. A call that is
resumed gets the first ones back, since those were signed.
"""

from __future__ import annotations

import binascii
import dataclasses
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ._decode import decode
from ._records import field_names
from ._values import encode, without_secret_marks

Path = tuple[str | int, ...]


def is_generated(value: object, default: object) -> bool:
    """Whether a value that the model did not give is anything but its constant default."""
    default = getattr(default, "default", default) if _is_field_info(default) else default
    return type(value) is not type(default) or bool(value != default)


def generated_in(value: Any, given: object, path: Path) -> Iterator[Path]:
    """The paths of the generated parts of `value`, which was parsed from the JSON value `given`.

    Where `given` is unknown, only pydantic can tell which fields were left to a default factory.
    """
    if getattr(value, "__pydantic_root_model__", False):
        yield from generated_in(value.root, given, (*path, "root"))
    elif (names := field_names(type(value))) is not None:
        defaults = _defaults_of(value)
        for name in (name for name in names if hasattr(value, name)):
            member, written = getattr(value, name), _name_in(given, name, defaults[name])
            if isinstance(given, Mapping) and written not in given:
                if is_generated(member, defaults[name]):
                    yield (*path, name)
            elif _is_left_to_factory(value, name):
                yield (*path, name)
            else:
                yield from generated_in(member, _part(given, written), (*path, name))
    elif isinstance(value, Mapping):
        for name, member in value.items():
            if isinstance(given, Mapping) and name not in given:
                yield (*path, name)
            else:
                yield from generated_in(member, _part(given, name), (*path, name))
    elif isinstance(value, list | tuple):
        items = given if isinstance(given, list) and len(given) == len(value) else None
        for index, item in enumerate(value):
            yield from generated_in(item, items[index] if items else None, (*path, index))


def origin_of(args: str, paths: list[Path], given: object) -> str:
    """What all replays of a call share: the model's arguments, and all that is not generated."""
    rest = decode(without_secret_marks(args))
    for *steps, last in paths:
        place = rest
        for step in steps:
            place = _enter(place, step)
        place[getattr(last, "value", last)] = None
    return encode([json.dumps(given, sort_keys=True, default=repr), rest], "args")


def restored(value: Any, first: Any, path: Path) -> Any:
    """`value`, a private copy, with the JSON value `first` in place of what it has at `path`."""
    if path:
        step, rest = path[0], path[1:]
        return _replace(value, step, restored(_child(value, step), _enter(first, step), rest))
    if decode(without_secret_marks(encode(value, "args"))) == first:
        return value
    steps: list[Any] | None = field_names(type(value))
    if isinstance(value, Mapping) and isinstance(first, dict) and value.keys() == first.keys():
        steps = list(value)
    elif isinstance(value, list | tuple) and isinstance(first, list) and len(value) == len(first):
        steps = list(range(len(value)))
    if steps is None:
        return _as_type_of(value, first)
    for step in steps:
        value = restored(value, first, (step,))
    return value


def _as_type_of(value: object, first: Any) -> Any:
    if isinstance(value, bytes) and isinstance(first, dict):
        text = first.get("bytes")
        return binascii.a2b_base64(first["base64"]) if text is None else text.encode()
    if value is None or first is None:
        return first
    # Only a program that uses pydantic has values that are generated while parsing.
    return sys.modules["pydantic"].TypeAdapter(type(value)).validate_python(first)


def _enter(document: Any, step: str | int) -> Any:
    """A part of a value's JSON, in which a pydantic `RootModel` has no member for its root."""
    is_root = step == "root" and not (isinstance(document, dict) and step in document)
    return document if is_root else document[getattr(step, "value", step)]


def _child(value: Any, step: str | int) -> Any:
    return value[step] if field_names(type(value)) is None else getattr(value, str(step))


def _replace(value: Any, step: str | int, member: object) -> Any:
    if field_names(type(value)) is not None:
        object.__setattr__(value, str(step), member)
    elif isinstance(value, tuple):
        items = [member if index == step else item for index, item in enumerate(value)]
        return getattr(value, "_make", tuple)(items)
    else:
        value[step] = member
    return value


def _name_in(given: object, name: str, field: object) -> str:
    """The name under which the model wrote a field, which may be its alias."""
    alias = getattr(field, "validation_alias", None) if _is_field_info(field) else None
    return (
        alias if isinstance(alias, str) and isinstance(given, Mapping) and alias in given else name
    )


def _part(given: object, name: str) -> object:
    return given.get(name) if isinstance(given, Mapping) else None


def _defaults_of(record: Any) -> Mapping[str, object]:
    if dataclasses.is_dataclass(record):
        return {field.name: field.default for field in dataclasses.fields(record)}
    return dict(type(record).model_fields)


def _is_left_to_factory(record: Any, name: str) -> bool:
    if dataclasses.is_dataclass(record) or name in record.model_fields_set:
        return False
    value = getattr(record, name)
    if isinstance(value, Mapping | list | set | bytearray) or field_names(type(value)) is not None:
        # The program may have changed it in place, which pydantic does not notice.
        return False
    return type(record).model_fields[name].default_factory is not None


def _is_field_info(value: object) -> bool:
    fields = sys.modules.get("pydantic.fields")
    return fields is not None and isinstance(value, fields.FieldInfo)
