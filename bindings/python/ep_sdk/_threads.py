"""Runs blocking calls on other threads, which are used again.

`ThreadPoolExecutor` does not fit: waiting calls would fill it, it holds up the interpreter's exit
for every call, and a forked child inherits it without its threads.
"""

from __future__ import annotations

import asyncio
import atexit
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

Deliver = Callable[[Any, BaseException | None], object]
"""Takes a job's result, or else its exception."""
_Job = tuple[Callable[[], object], Deliver, bool]

_IDLE_SECONDS = 10


class _Pool:
    """One process's threads. A job never waits for a thread: if none is idle, another starts."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self._lock = threading.RLock()
        self._idle: list[SimpleQueue[_Job]] = []
        """The inbox of each idle thread. The last is used first, so that spare threads end."""
        self._unfinished = 0
        self._finished = threading.Condition(self._lock)
        self._is_exiting = False

    def submit(self, work: Callable[[], object], deliver: Deliver, must_finish: bool) -> None:
        with self._lock:
            is_too_late = must_finish and self._is_exiting
            inbox = self._idle.pop() if self._idle and not is_too_late else None
        if is_too_late:
            # Nothing would wait for another thread any more, so the caller's does the work.
            deliver(*_attempt(work))
            return
        if inbox is None:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], name="ep", daemon=True).start()
        with self._lock:
            # No signal is handled between these two statements, so the count cannot be left wrong.
            self._unfinished += must_finish
            inbox.put((work, deliver, must_finish))

    def prepare_for_exit(self) -> None:
        with self._lock:
            self._finished.wait_for(lambda: not self._unfinished)
            self._is_exiting = True

    def _serve(self, inbox: SimpleQueue[_Job]) -> None:
        while True:
            try:
                self._run(inbox)
            except Empty:
                with self._lock:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        return

    def _run(self, inbox: SimpleQueue[_Job]) -> None:
        work, deliver, must_finish = inbox.get(timeout=_IDLE_SECONDS)
        result, failure = _attempt(work)
        # The caller may close its client next, so nothing here may still hold the gate.
        del work
        with self._lock:
            self._idle.append(inbox)
            self._unfinished -= must_finish
            if must_finish and not self._unfinished:
                self._finished.notify_all()
        deliver(result, failure)


def _attempt(work: Callable[[], object]) -> tuple[object, BaseException | None]:
    try:
        return work(), None
    except BaseException as error:
        return None, error


_pool = _Pool()


def _own_pool() -> _Pool:
    global _pool
    if _pool.process != os.getpid():
        _pool = _Pool()
    return _pool


def in_background(work: Callable[[], object]) -> None:
    """Starts `work`. The interpreter waits for it before exiting."""
    _own_pool().submit(work, lambda *_: None, True)


def in_thread(work: Callable[[], T], *, must_finish: bool = False) -> T:
    """Waits for `work`, unless Ctrl-C interrupts. With `must_finish`, the exit waits for it too."""
    answers: SimpleQueue[tuple[T, BaseException | None]] = SimpleQueue()
    _own_pool().submit(work, lambda *answer: answers.put(answer), must_finish)
    return _unwrap(*answers.get())


async def awaited(work: Callable[[], T], *, must_finish: bool = False) -> T:
    """`in_thread`, for asyncio. A cancellation does not stop `work`."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[tuple[T, BaseException | None]] = loop.create_future()

    def deliver(result: T, failure: BaseException | None) -> None:
        # The loop may have been closed after a cancellation.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(_resolve, future, (result, failure))

    _own_pool().submit(work, deliver, must_finish)
    return _unwrap(*await future)


def _resolve(future: asyncio.Future[T], answer: T) -> None:
    if not future.cancelled():
        future.set_result(answer)


def _unwrap(result: T, failure: BaseException | None) -> T:
    if failure is not None:
        raise failure
    return result


def _before_exit() -> None:
    _own_pool().prepare_for_exit()


atexit.register(_before_exit)
# A child of `multiprocessing` runs only this hook, which `concurrent.futures` relies on too.
with suppress(AttributeError, RuntimeError):
    threading._register_atexit(_before_exit)  # type: ignore[attr-defined]
