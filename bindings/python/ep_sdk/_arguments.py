"""A function's arguments as an action's."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from ._errors import InvalidInput
from ._values import encode_members, snapshot


class Binder:
    """Binds positional, keyword and default arguments alike, each under its parameter's name."""

    def __init__(self, function: Callable[..., Any], ignore: Iterable[str]) -> None:
        self._signature = inspect.signature(function)
        parameters = list(self._signature.parameters.values())
        self._rest = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), None)
        self._ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        if not self._rest and (unknown := self._ignored - set(self._signature.parameters)):
            raise InvalidInput(f"ignore: the function has no parameter {min(unknown)}")
        if parameters and parameters[0].name in ("self", "cls") and _is_in_a_class(function):
            self._ignored.add(parameters[0].name)

    def bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[str, inspect.BoundArguments]:
        """The JSON that is hashed, and the function's call, with copies of the same values."""
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        members: dict[str, object] = {}
        # What `**kwargs` holds stands beside the rest, where a policy expects it.
        for group in (call.arguments, call.arguments.get(self._rest or "", {})):
            for name, value in group.items():
                if name in self._ignored or (group is call.arguments and name == self._rest):
                    continue
                if name in members:
                    raise InvalidInput(f"two arguments are called {name}")
                members[name] = group[name] = snapshot(value, name)
        return encode_members(members), call


def _is_in_a_class(function: Callable[..., Any]) -> bool:
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    return bool(owner) and not owner.endswith("<locals>") and not inspect.ismethod(function)
