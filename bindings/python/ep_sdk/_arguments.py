"""A function's arguments as an action's."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from ._errors import InvalidInput
from ._records import hints_of, lookalikes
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
        self._first = parameters[0].name if parameters else None
        self._owner = getattr(function, "__qualname__", "").rpartition(".")[0]
        for name, hint in hints_of(function).items():
            if name in {*self._signature.parameters} - self._ignored:
                _refuse_lookalikes(name, hint)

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
                is_rest = group is call.arguments and name == self._rest
                if is_rest or name in self._ignored or self._is_receiver(name, value):
                    continue
                if name in members:
                    raise InvalidInput(f"two arguments are called {name}")
                members[name] = group[name] = snapshot(value, name)
        return encode_members(members), call

    def _is_receiver(self, name: str, value: object) -> bool:
        """The name is not enough: a static method's `cls` may be a class of travel."""
        if name != self._first or name not in ("self", "cls"):
            return False
        kinds = type(value).__mro__ + (value.__mro__ if isinstance(value, type) else ())
        return any(kind.__qualname__ == self._owner for kind in kinds)


def _refuse_lookalikes(name: str, hint: object) -> None:
    for one, other in lookalikes(hint):
        raise InvalidInput(
            f"{name}: a signature for {one.__name__} would also serve for {other.__name__}, "
            "which has the same fields. Give each a Literal field that names it"
        )
