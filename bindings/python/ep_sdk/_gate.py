"""A wrapper for the native gate, which opens it again after a fork."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import _fork, _native
from ._decode import decode
from ._errors import InvalidInput
from ._threads import awaited, in_thread
from ._values import encode_given

T = TypeVar("T")


class Gate:
    def __init__(self, settings: Mapping[str, object], home: str | os.PathLike[str] | None) -> None:
        text = encode_given(settings)
        self._native: _native.Gate | None = _fork.open_gate(lambda: _native.Gate(text, home))
        self._home, self._process = self._native.home, os.getpid()

    def native(self) -> _native.Gate:
        if self._native is None:
            raise InvalidInput("this client is closed")
        if self._process != os.getpid():
            self._native = _fork.open_gate(self._native.reopen)
            self._process = os.getpid()
        if self._home:
            _fork.mark_store_used()
        return self._native

    def blocking(self, work: Callable[[], T], *, must_finish: bool = False) -> T:
        """Runs `work`. A remote call leaves the main thread, so that Ctrl-C is still handled."""
        if self._home or threading.current_thread() is not threading.main_thread():
            return work()
        return in_thread(work, must_finish=must_finish)

    def call(self, name: str, members: Mapping[str, object]) -> Any:
        native, text = self._pinned(), encode_given(members)
        return decode(self.blocking(lambda: native.call(name, text)))

    async def call_async(self, name: str, members: Mapping[str, object]) -> Any:
        native, text = self._pinned(), encode_given(members)
        return decode(await awaited(lambda: native.call(name, text)))

    def _pinned(self) -> _native.Gate:
        """The gate for a call that begins now. A test gate may close before its thread runs."""
        native = self.native()
        return native.at_test_gate() or native

    def close(self) -> None:
        self._native = None


def call_offline(name: str, members: Mapping[str, object]) -> Any:
    return decode(_native.offline(name, encode_given(members)))
