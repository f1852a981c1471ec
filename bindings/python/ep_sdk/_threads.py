"""Runs each blocking call on a thread of its own, because waiting calls would fill a pool."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_thread(work: Callable[[], T], *, must_finish: bool = False) -> Future[T]:
    """Starts `work`. With `must_finish`, the interpreter waits for it before exiting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="ep", daemon=not must_finish).start()
    return future


async def awaited(work: Callable[[], T], *, must_finish: bool = False) -> T:
    return await asyncio.wrap_future(in_thread(work, must_finish=must_finish))
