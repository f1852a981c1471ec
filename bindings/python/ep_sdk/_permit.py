"""Permits: getting one from the gate, and reporting the outcome of its run."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import TracebackType
from typing import Any, TypedDict, cast

from . import _native
from ._current import Run, running
from ._decode import decode
from ._errors import EpError, InvalidInput, NestedRefusal, NotExecuted
from ._gate import Gate
from ._results import encode_result
from ._spans import CallSpan
from ._threads import awaited, in_background
from ._values import checked_text, encode_given, secret_paths, without_secret_marks
from .types import Command, Outcome, RequestView

_log = logging.getLogger("ep_sdk")
_FOREVER = 2**53 - 1


class CommonOptions(TypedDict, total=False):
    """The options of one call, other than its id and its context."""

    keep_result: bool
    """`False` keeps the gate from storing the result of a call that has an id."""
    delegation: str | None
    """The delegation to act under. Its limits apply to the call."""
    handshake: str | None
    """The accepted handshake to spend."""
    command: Command | None
    """The command that performs the action, if there is one."""
    wait: float | bool
    """Seconds to wait for people before `Pending` is raised. `True` waits until they decide."""
    on_change: Callable[[RequestView], object] | None
    """Sees the request when a wait begins, after each change, and just before the tool runs."""


class Options(CommonOptions, total=False):
    """The options of one call."""

    call_id: str | None
    """With the same arguments, this always finds the same request, so a replay never runs again."""
    context: Mapping[str, object] | None
    """Facts that the program knows, such as who is signed in. They are shown and signed too."""


def checked_options(options: Options) -> Options:
    """The options that are set. Unknown names fail, or a misspelt `call_id` would allow replays."""
    if not options:
        return {}
    if unknown := options.keys() - Options.__annotations__.keys():
        raise InvalidInput(f"there is no option {min(unknown)}")
    kept = cast(Options, {name: value for name, value in options.items() if value is not None})
    milliseconds(kept.get("wait", 0), "wait")
    if not isinstance(kept.get("keep_result", True), bool):
        raise InvalidInput("keep_result is True or False")
    if not callable(kept.get("on_change", print)):
        raise InvalidInput("on_change must be a function")
    return kept


def milliseconds(seconds: float | bool, name: str) -> int:
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise InvalidInput(f"{name} is a number of seconds")
    return _FOREVER if seconds is True else int(min(seconds * 1000, _FOREVER))


class _BasePermit:
    run: Run
    """The run, which has the idempotency key and tells whether the lease was lost."""

    def __init__(
        self,
        gate: Gate,
        action: str,
        args: str,
        options: Options,
        request: str | None = None,
        origin: str | None = None,
    ) -> None:
        """`options` must be the result of `checked_options`."""
        tags: dict[str, Any] = {**options, "request": request, "origin": origin}
        self._keeps_result = tags.pop("keep_result", True) and "call_id" in tags
        if secrets := secret_paths(args):
            tags["secrets"], args = secrets, without_secret_marks(args)
        self._on_change = tags.pop("on_change", None)
        if wait := tags.pop("wait", 0):
            tags["wait_ms"] = milliseconds(wait, "wait")
        # The native gate is kept, so that a fork finds it even if the client is closed.
        self._gate, self._native = gate, gate.native()
        self._call = self._native.prepare(checked_text(action, "action"), args, encode_given(tags))
        self._is_reported = False
        self._to_keep: Callable[[object], object] = lambda result: result
        self._outer: Run | None = None
        self._action, self._span = action, CallSpan()

    @property
    def request(self) -> RequestView:
        """The request that was consumed, with its id and its approvers' comments."""
        return cast(RequestView, decode(self.run._native.request()))

    def keep_result(self, result: object) -> None:
        """Gives the gate `result` with the report of a success, for a replay of this call."""
        if self._keeps_result and (text := encode_result(self._to_keep(result))):
            # A permit that has been reported, or inherited in a fork, has nowhere to keep it.
            with suppress(EpError):
                self._call.keep_result(text)

    def _start(self) -> None:
        started = self._call.start()
        self.run = Run(started)
        self._span.grant(started)

    def _enter(self) -> None:
        self._outer = running.get()
        running.set(self.run)
        self._span.enter()

    def _exit(self) -> None:
        if running.get() is self.run:
            running.set(self._outer)
            self._span.exit()

    def _show_update(self) -> object:
        """Shows a changed request to `on_change`, and returns what that returns."""
        update = self._call.take_update()
        return self._show(*update) if update else None

    def _show(self, request: str, waiting_for: str | None) -> object:
        if self._on_change:
            return self._on_change(decode(request))
        if waiting_for:
            _log.warning("%s", waiting_for)
        return None

    def _reporter(self, outcome: Outcome, note: str | None) -> Callable[[], None]:
        note = None if note is None else checked_text(note, "note")

        def report() -> None:
            if lost := self.run.lost:
                _log.warning("%s", lost)
            self._call.report(outcome, note)
            self._is_reported = True
            self._span.end_run(outcome)

        return report

    def _final_reporter(self, error: BaseException | None) -> Callable[[], None]:
        """A function that reports how the tool ended, unless the tool has reported already.

        The error's message is not reported, because it could hold a secret.
        """
        is_spent = None
        if isinstance(error, NotExecuted):
            is_spent, error._is_spent = error._is_spent, True
        return self._reporter_once(_native.outcome_of(error is not None, is_spent))

    def _reporter_once(self, outcome: Outcome) -> Callable[[], None]:
        """A function that reports `outcome` unless one was reported. It only logs a failure."""
        report = self._reporter(outcome, None)

        def conclude() -> None:
            try:
                if not self._is_reported:
                    report()
            except EpError as failure:
                _log.error("the outcome was not recorded, and will count as unknown: %s", failure)
                self._span.end_run(outcome)

        return conclude


def _wrap_refusal(error: BaseException | None) -> None:
    """Wraps an `EpError` from inside the tool, which would wrongly say that it had not run."""
    if isinstance(error, EpError):
        message = (
            f"the tool started, and may have had an effect. A call that it made failed: {error}"
        )
        raise NestedRefusal(message) from error


class Permit(_BasePermit):
    """Permission to run one action, once. As a context manager, it reports how the block ended."""

    def _acquire(self) -> Permit:
        self._span.start(self._action)
        try:
            while not self._gate.blocking(self._call.step):
                self._notify()
            if self._on_change:
                self._notify()
            self._start()
        except BaseException as error:
            self._span.end_unrun(error)
            self._call.abandon()
            raise
        return self

    def _notify(self) -> None:
        if inspect.iscoroutine(answer := self._show_update()):
            answer.close()
            raise InvalidInput("an async on_change needs an async tool")

    def report(self, outcome: Outcome, note: str | None = None) -> None:
        """Reports how the run ended. Approvers see `note`, and the ledger keeps it."""
        self._gate.blocking(self._reporter(outcome, note), must_finish=True)

    def __enter__(self) -> Permit:
        self._enter()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._exit()
        self._gate.blocking(self._final_reporter(error), must_finish=True)
        _wrap_refusal(error)


class AsyncPermit(_BasePermit):
    """`Permit`, for asyncio."""

    async def _acquire(self) -> AsyncPermit:
        self._span.start(self._action)
        try:
            while not await awaited(self._call.step):
                await self._notify()
            if self._on_change:
                await self._notify()
            self._start()
        except BaseException as error:
            self._span.end_unrun(error)
            # Releasing a granted permit may wait for a server, so it must not run on the loop.
            self._call.cancel()
            in_background(self._call.abandon)
            raise
        return self

    async def _ask(self) -> RequestView:
        """Makes the request without consuming it, and shows it if it is pending."""
        text, waiting_for = await awaited(self._call.ask)
        request: RequestView = decode(text)
        if request["status"] == "pending" and inspect.isawaitable(
            answer := self._show(text, waiting_for)
        ):
            await answer
        return request

    async def _notify(self) -> None:
        if inspect.isawaitable(answer := self._show_update()):
            await answer

    async def report(self, outcome: Outcome, note: str | None = None) -> None:
        """Reports how the run ended. Approvers see `note`, and the ledger keeps it."""
        await awaited(self._reporter(outcome, note), must_finish=True)

    async def __aenter__(self) -> AsyncPermit:
        self._enter()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._exit()
        await awaited(self._final_reporter(error), must_finish=True)
        _wrap_refusal(error)
