"""The decorator behind `Client.guard`."""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from ._arguments import Binder, Selection
from ._current import inside
from ._errors import EpError, InvalidInput, NotExecuted
from ._gate import Gate
from ._permit import AsyncPermit, Options, Permit, checked_options
from ._threads import in_thread

if TYPE_CHECKING:
    from typing_extensions import Unpack

_options: ContextVar[Options | None] = ContextVar("ep_sdk.call", default=None)

_FUTURES = (asyncio.Future, concurrent.futures.Future)
_IS_GENERATOR_FUNCTION = (inspect.isgeneratorfunction, inspect.isasyncgenfunction)
_NO_GENERATOR = "a generator cannot be guarded: it would act after its run had been reported"
_CHANGED = "the instance or the context changed while the call waited, so it did not run. Ask again"

OnRefusal = Callable[[EpError], str | None]
"""Gives the text to return in place of a result, or `None` to ask again."""


@contextmanager
def call(**options: Unpack[Options]) -> Iterator[None]:
    """Gives options to the guarded calls in this block, as in `with call(call_id="c1"): ...`."""
    token = _options.set({**(_options.get() or {}), **checked_options(options)})
    try:
        yield
    finally:
        _options.reset(token)


@contextmanager
def _inside_the_tool(outer: Options) -> Iterator[None]:
    """Clears the options, except the delegation, for guarded calls that the tool makes."""
    token = _options.set({"delegation": outer["delegation"]} if "delegation" in outer else None)
    try:
        yield
    finally:
        _options.reset(token)


def _raise(error: EpError) -> NoReturn:
    raise error


def guarded(
    gate: Gate,
    action: str,
    function: Any,
    selection: Selection,
    defaults: Options,
    on_refusal: OnRefusal = _raise,
) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(
            guarded(gate, action, function.__func__, selection, defaults, on_refusal)
        )
    if any(test(inspect.unwrap(function)) for test in _IS_GENERATOR_FUNCTION):
        raise InvalidInput(_NO_GENERATOR)
    binder = Binder(function, selection)
    defaults = checked_options(defaults)

    def options() -> Options:
        return {**defaults, **(_options.get() or {})}

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        while True:
            try:
                bound = binder.bind(args, kwargs)
                permit = Permit(gate, action, bound.json, options())._acquire()
                if not bound.is_current():
                    permit.__exit__(NotExecuted, NotExecuted(), None)
                    raise InvalidInput(_CHANGED)
                break
            except EpError as error:
                if (answer := on_refusal(error)) is not None:
                    return answer
        try:
            with inside(permit.run), _inside_the_tool(options()):
                result = _no_generator(bound.run())
        except BaseException as error:
            permit.__exit__(type(error), error, None)
            raise
        if isinstance(result, _FUTURES):
            result.add_done_callback(lambda done: permit._final_reporter(_failure_of(done))())
        elif inspect.isawaitable(result):
            return _finish(permit, result, options())
        else:
            permit.__exit__(None, None, None)
        return result

    @functools.wraps(function)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        while True:
            try:
                bound = binder.bind(args, kwargs)
                permit = await AsyncPermit(gate, action, bound.json, options())._acquire()
                if not bound.is_current():
                    await permit.__aexit__(NotExecuted, NotExecuted(), None)
                    raise InvalidInput(_CHANGED)
                break
            except EpError as error:
                if (answer := on_refusal(error)) is not None:
                    return answer
        try:
            with inside(permit.run), _inside_the_tool(options()):
                result = _no_generator(await bound.run())
        except BaseException as error:
            await permit.__aexit__(type(error), error, None)
            raise
        if isinstance(result, _FUTURES):
            result.add_done_callback(
                lambda done: in_thread(permit._final_reporter(_failure_of(done)), must_finish=True)
            )
        elif inspect.isawaitable(result):
            return _finish_async(permit, result, options())
        else:
            await permit.__aexit__(None, None, None)
        return result

    return run_async if inspect.iscoroutinefunction(function) else run


async def _finish(permit: Permit, result: Awaitable[Any], options: Options) -> Any:
    """Awaits what a plain function returned, since its work is done only then, and reports."""
    with permit, _inside_the_tool(options):
        return await result


async def _finish_async(permit: AsyncPermit, result: Awaitable[Any], options: Options) -> Any:
    async with permit:
        with _inside_the_tool(options):
            return await result


def _failure_of(done: asyncio.Future[Any] | concurrent.futures.Future[Any]) -> BaseException | None:
    return asyncio.CancelledError() if done.cancelled() else done.exception()


def _no_generator(result: Any) -> Any:
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(_NO_GENERATOR)
    return result
