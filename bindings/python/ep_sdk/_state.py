"""The state of an instance or a class, which may decide what its methods do."""

from __future__ import annotations

import functools
import sys
from types import MemberDescriptorType, MethodDescriptorType, WrapperDescriptorType

# What `abc` and `typing` keep for themselves.
_BOOKKEEPING = frozenset({"_abc_impl", "_is_protocol", "_is_runtime_protocol", "__orig_class__"})
# What `functools.update_wrapper` sets.
_COPIED = frozenset({*functools.WRAPPER_ASSIGNMENTS, "__wrapped__"})
# A base class from one of these modules does not count as the program's own.
_LIBRARIES = sys.stdlib_module_names | {"pydantic", "typing_extensions"}


def class_of(receiver: object) -> type:
    return receiver if isinstance(receiver, type) else type(receiver)


def subclass_name(value: object, owner: str | None = None) -> str | None:
    """The name of its class, if that has a base of the program's or is not the method's `owner`.

    A subclass may override whatever the method uses. Subclasses in two modules can share a name.
    """
    kind = class_of(value)
    bases = [each for each in kind.__mro__[1:] if each.__module__.split(".")[0] not in _LIBRARIES]
    if any(base.__module__ != kind.__module__ for base in bases):
        return f"{kind.__module__}.{kind.__qualname__}"
    return kind.__qualname__ if bases or owner not in (None, kind.__qualname__) else None


def state_of(receiver: object) -> list[str]:
    """The names of its attributes that hold data, its class's too. `""` is the value itself."""
    names = [] if isinstance(receiver, type) else _own_data(receiver)
    for kind in class_of(receiver).__mro__:
        if _is_native(kind):
            names.append("")
        else:
            names.extend(name for name, value in vars(kind).items() if _is_data(name, value))
    return [name for name in names if name not in _BOOKKEEPING]


def _own_data(instance: object) -> list[str]:
    """The instance's attributes, except a wrapped function and what was copied from it."""
    members = getattr(instance, "__dict__", {})
    if "__wrapped__" not in members:
        return list(members)
    wrapped = members["__wrapped__"]
    copied = getattr(wrapped, "__dict__", {})
    return [
        name
        for name, value in members.items()
        if name not in _COPIED
        and value is not wrapped
        and not (name in copied and copied[name] is value)
    ]


def _is_data(name: str, value: object) -> bool:
    if name.startswith("__") and name.endswith("__"):
        return False
    is_code = hasattr(type(value), "__get__") and not isinstance(value, MemberDescriptorType)
    return not is_code


def _is_native(kind: type) -> bool:
    """Whether it keeps data where no attribute shows it, as `dict` or a socket does."""
    return kind.__basicsize__ > object.__basicsize__ and any(
        isinstance(value, MethodDescriptorType | WrapperDescriptorType)
        and value.__objclass__ is kind
        for value in vars(kind).values()
    )
