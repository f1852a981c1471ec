"""Finds what a callable holds besides its arguments: receivers, wrappers and closures."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import CellType, ModuleType
from typing import Any

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

# These wrappers hold nothing that decides what the function does.
_PLAIN_WRAPPERS = (staticmethod, type(functools.cache(len)))
# Their decorators retry, cache or trace the function, and do not choose what it acts on.
_NEUTRAL_LIBRARIES = frozenset(
    {"backoff", "cachetools", "contextlib", "opentelemetry", "stamina", "tenacity"}
)


def open_partial(function: Any) -> tuple[Any, Callable[..., Arguments]]:
    """The function inside any `functools.partial`, and a function that adds its arguments."""
    if not isinstance(function, functools.partial):
        return function, lambda *args, **kwargs: (args, kwargs)
    inner, complete = open_partial(function.func)
    return inner, functools.partial(complete, *function.args, **function.keywords)


def layers_of(function: Any) -> list[Any]:
    """`function` and its chain of `__wrapped__` functions, down to a method or a partial."""
    outer: list[Any] = []

    def is_last(layer: Any) -> bool:
        if inspect.ismethod(layer) or isinstance(layer, functools.partial):
            return True
        outer.append(layer)
        return False

    innermost = inspect.unwrap(function, stop=is_last)
    return [*outer, innermost]


def cells_of(function: Any) -> dict[str, CellType]:
    """The variables of enclosing functions that it uses."""
    if not inspect.isfunction(function):
        return {}
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def bound_receiver(function: Any) -> tuple[object, Any] | None:
    """The instance or class that one layer holds, if any, and the code that runs on it.

    That is a bound method's receiver, a callable object itself, or the `self` that a closure holds.
    """
    if inspect.isclass(function) or isinstance(function, _PLAIN_WRAPPERS):
        return None
    if inspect.isfunction(function):
        cells = cells_of(function)
        return (cells["self"].cell_contents, function) if "self" in cells else None
    if not hasattr(function, "__self__"):
        return function, type(function).__call__
    receiver = function.__self__
    return None if receiver is None or isinstance(receiver, ModuleType) else (receiver, function)


def is_neutral(decorator: object) -> bool:
    return type(decorator).__module__.split(".")[0] in _NEUTRAL_LIBRARIES


def owner_of(method: Any) -> str:
    """The qualified name of the class that defines it, or the method that it is nested in."""
    owner = str(getattr(method, "__qualname__", "")).rpartition(".")[0]
    while owner.endswith(".<locals>"):
        owner = owner.removesuffix(".<locals>").rpartition(".")[0]
    return owner
