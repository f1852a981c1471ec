"""Keeps embedded gates safe across a fork.

A child would inherit SQLite's record of its locks but not the locks, and the approval pages' port
but not their thread. So every gate closes both just before a fork, and the child opens its own.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable

from . import _native
from ._errors import Unavailable


class _Process:
    def __init__(self) -> None:
        self.id = os.getpid()
        self.gates: weakref.WeakSet[_native.Gate] = weakref.WeakSet()
        self.suspended: list[_native.Gate] | None = None
        self.has_used_a_store = False
        self.lock = threading.RLock()


_process = _Process()


def open_gate(opener: Callable[[], _native.Gate]) -> _native.Gate:
    """Opens a gate and registers it for forks. It keeps no file open until its first use."""
    global _process
    is_unprepared = _process.id != os.getpid() and _process.has_used_a_store
    if _process.id != os.getpid() and not is_unprepared:
        _process = _Process()
    with _process.lock:
        gate = opener()
        gate.suspend()
        gate.resume()
        _process.gates.add(gate)
    if is_unprepared and gate.home:
        error = Unavailable(
            "this process was forked behind Python's back while a store was open. "
            "Have a person make the first call to ep come after the fork"
        )
        error.code = "other_process"
        raise error
    return gate


def mark_store_used() -> None:
    _process.has_used_a_store = True


def _before() -> None:
    _process.lock.acquire()
    _process.suspended = list(_process.gates)
    for gate in _process.suspended:
        gate.suspend()


def _in_parent() -> None:
    for gate in _process.suspended or []:
        gate.resume()
    _process.suspended = None
    _process.lock.release()


def _in_child() -> None:
    global _process
    if _process.suspended is not None:
        _process = _Process()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
