"""The decorator behind `Client.guard`."""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from ._arguments import Binder, BoundCall, Selection
from ._current import running
from ._errors import EpError, InvalidInput, NotExecuted
from ._gate import Gate
from ._permit import AsyncPermit, Options, Permit, checked_options
from ._threads import awaited, in_background
from .types import RequestView

if TYPE_CHECKING:
    from typing_extensions import Unpack

_options: ContextVar[Options | None] = ContextVar("ep_sdk.call", default=None)

_FUTURES = (asyncio.Future, concurrent.futures.Future)
_GENERATORS = (GeneratorType, AsyncGeneratorType)
_IS_GENERATOR_FUNCTION = (inspect.isgeneratorfunction, inspect.isasyncgenfunction)
_NO_GENERATOR = "a generator cannot be guarded: it would act after its run had been reported"
_CHANGED = "the instance or the context changed while the call waited, so it did not run. Ask again"
_NOT_RESTORED = (
    "a value that was generated for the first call cannot be restored, so it did not run"
)

ASK_AGAIN = object()
P = TypeVar("P", Permit, AsyncPermit)


@contextmanager
def call(**options: Unpack[Options]) -> Iterator[None]:
    """Gives options to the guarded calls in this block, as in `with call(call_id="c1"): ...`."""
    token = _options.set({**(_options.get() or {}), **checked_options(options)})
    try:
        yield
    finally:
        _options.reset(token)


def has_call_id(defaults: Options) -> bool:
    """Whether the program has set a call id, in `defaults` or with `call`."""
    return "call_id" in {**defaults, **(_options.get() or {})}


class _InsideTool:
    """Makes a permit's run and span current, and clears the options, except the delegation.

    It is a class because that is several times as fast as `contextmanager`.
    """

    def __init__(self, permit: Permit | AsyncPermit, outer: Options) -> None:
        self._permit = permit
        self._inner: Options = {"delegation": outer["delegation"]} if "delegation" in outer else {}

    def __enter__(self) -> None:
        self._run_token = running.set(self._permit.run)
        self._options_token = _options.set(self._inner)
        self._permit._span.enter()

    def __exit__(self, *_: object) -> None:
        self._permit._span.exit()
        _options.reset(self._options_token)
        running.reset(self._run_token)


def _raise(error: EpError) -> NoReturn:
    raise error


@dataclass(frozen=True)
class Invocation:
    """What a framework's adapter adds to one call."""

    call_id: str | None = None
    """The id to use if the program sets none."""
    given: Mapping[str, object] | None = None
    """The arguments as the model wrote them."""
    on_refusal: Callable[[EpError], object] = _raise
    """Gives what to return in place of a result, or `ASK_AGAIN`."""
    has_failed: Callable[[], bool] = lambda: False
    """Whether the tool has reported an error without raising it."""
    may_keep_result: bool = True
    """False if no replay could show that the result is its own."""
    to_keep: Callable[[object], object] = lambda result: result
    """Gives what the gate keeps of a result."""
    context: Mapping[str, object] | None = None
    """The context that the program's function found for this call. It replaces any other."""


_PLAIN = Invocation()


def guarded(gate: Gate, action: str, function: Any, selection: Selection, defaults: Options) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(guarded(gate, action, function.__func__, selection, defaults))
    guard = Guard(gate, action, function, selection, defaults)

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        return guard.run(args, kwargs, _PLAIN)

    @functools.wraps(function)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        return await guard.run_async(args, kwargs, _PLAIN)

    return run_async if inspect.iscoroutinefunction(function) else run


class Guard:
    """One function behind the gate."""

    def __init__(
        self, gate: Gate, action: str, function: Any, selection: Selection, defaults: Options
    ) -> None:
        if any(test(inspect.unwrap(function)) for test in _IS_GENERATOR_FUNCTION):
            raise InvalidInput(_NO_GENERATOR)
        self._gate, self._action = gate, action
        self._binder = Binder(function, selection)
        self._defaults = checked_options(defaults)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any], invocation: Invocation) -> Any:
        options = self._options(invocation)
        while True:
            try:
                bound, permit = self._prepare(Permit, args, kwargs, options, invocation)
                permit._acquire()
                if problem := _why_not_run(bound, permit):
                    permit.__exit__(NotExecuted, NotExecuted(), None)
                    raise InvalidInput(problem)
                break
            except EpError as error:
                if (answer := invocation.on_refusal(error)) is not ASK_AGAIN:
                    return answer
        try:
            with _InsideTool(permit, options):
                result = _no_generator(bound.run())
        except BaseException as error:
            permit.__exit__(type(error), error, None)
            raise
        if isinstance(result, _FUTURES):
            result.add_done_callback(lambda done: _reporter_of(permit, done)())
        elif inspect.isawaitable(result):
            return _finish(permit, result, options)
        else:
            permit.keep_result(result)
            permit.__exit__(None, None, None)
        return result

    async def run_async(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], invocation: Invocation
    ) -> Any:
        options = self._options(invocation)
        while True:
            try:
                bound, permit = self._prepare(AsyncPermit, args, kwargs, options, invocation)
                await permit._acquire()
                if problem := _why_not_run(bound, permit):
                    await permit.__aexit__(NotExecuted, NotExecuted(), None)
                    raise InvalidInput(problem)
                break
            except EpError as error:
                if (answer := invocation.on_refusal(error)) is not ASK_AGAIN:
                    return answer
        try:
            with _InsideTool(permit, options):
                result = _no_generator(await bound.run())
        except BaseException as error:
            await permit.__aexit__(type(error), error, None)
            raise
        if isinstance(result, _FUTURES):
            result.add_done_callback(lambda done: in_background(_reporter_of(permit, done)))
        elif inspect.isawaitable(result):
            return _finish_async(permit, result, options)
        elif invocation.has_failed():
            await awaited(permit._reporter_once("failed"), must_finish=True)
        else:
            permit.keep_result(result)
            await permit.__aexit__(None, None, None)
        return result

    async def ask(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], invocation: Invocation
    ) -> RequestView | None:
        """Makes the request and runs nothing. If `wait` is set, it leaves that to the run."""
        options = self._options(invocation)
        if options.get("wait"):
            return None
        _, permit = self._prepare(AsyncPermit, args, kwargs, options, invocation)
        return await permit._ask()

    def _options(self, invocation: Invocation) -> Options:
        options: Options = {**self._defaults, **(_options.get() or {})}
        if invocation.call_id:
            options.setdefault("call_id", invocation.call_id)
        if invocation.context is not None:
            options["context"] = invocation.context
        if not invocation.may_keep_result:
            options["keep_result"] = False
        return options

    def _prepare(
        self,
        kind: type[P],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: Options,
        invocation: Invocation,
    ) -> tuple[BoundCall, P]:
        bound = self._binder.bind(args, kwargs, "call_id" in options, invocation.given)
        permit = kind(self._gate, self._action, bound.json, options, origin=bound.origin)
        permit._to_keep = invocation.to_keep
        return bound, permit


def _why_not_run(bound: BoundCall, permit: Permit | AsyncPermit) -> str | None:
    """Makes the call exactly the one that `permit` is for, or says why it is not."""
    if bound.origin and not bound.restore(permit._call.args()):
        return _NOT_RESTORED
    return None if bound.is_current() else _CHANGED


async def _finish(permit: Permit, result: Awaitable[Any], options: Options) -> Any:
    """Awaits what a plain function returned, since its work is done only then, and reports."""
    try:
        with _InsideTool(permit, options):
            permit.keep_result(value := await result)
    except BaseException as error:
        permit.__exit__(type(error), error, None)
        raise
    permit.__exit__(None, None, None)
    return value


async def _finish_async(permit: AsyncPermit, result: Awaitable[Any], options: Options) -> Any:
    try:
        with _InsideTool(permit, options):
            permit.keep_result(value := await result)
    except BaseException as error:
        await permit.__aexit__(type(error), error, None)
        raise
    await permit.__aexit__(None, None, None)
    return value


def _reporter_of(
    permit: Permit | AsyncPermit, done: asyncio.Future[Any] | concurrent.futures.Future[Any]
) -> Callable[[], None]:
    failure = asyncio.CancelledError() if done.cancelled() else done.exception()
    if failure is None:
        permit.keep_result(done.result())
    return permit._final_reporter(failure)


def _no_generator(result: Any) -> Any:
    if isinstance(result, _GENERATORS):
        raise TypeError(_NO_GENERATOR)
    return result
