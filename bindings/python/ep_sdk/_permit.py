"""Getting leave to act, and saying what came of it."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from types import TracebackType
from typing import Any, TypedDict, cast

from ._errors import EpError, InvalidInput, NotExecuted
from ._gate import Gate
from ._threads import awaited
from ._values import checked_text, encode_given
from .types import Command, Outcome, RequestView

_log = logging.getLogger("ep_sdk")
_FOREVER = 2**53 - 1


class Options(TypedDict, total=False):
    """What a call says besides its action."""

    call_id: str | None
    """With the same arguments, this always finds the same request, so a replay never runs again."""
    delegation: str | None
    """The delegation that it acts under, and is held to."""
    handshake: str | None
    """The accepted handshake that it spends."""
    command: Command | None
    """The command that carries the action out, if it is one."""
    wait: float | bool
    """Seconds to wait for people before `Pending` is raised. `True` waits until they decide."""
    on_change: Callable[[RequestView], object] | None
    """Sees the request when a wait begins, after each change, and just before the tool runs."""


def milliseconds(seconds: float | bool, name: str) -> int:
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise InvalidInput(f"{name} is a number of seconds")
    return _FOREVER if seconds is True else int(min(seconds * 1000, _FOREVER))


class _Leave:
    def __init__(
        self, gate: Gate, action: str, args: str, options: Options, request: str | None = None
    ) -> None:
        given: dict[str, Any] = {**options, "request": request}
        self._on_change = given.pop("on_change", None)
        given["wait_ms"] = milliseconds(given.pop("wait", 0), "wait") or None
        # The native gate is kept, so that a fork finds it even if the client is closed.
        self._gate, self._native = gate, gate.native()
        self._run = self._native.run(checked_text(action, "action"), args, encode_given(given))
        self._request: str | None = None
        self._is_reported = False

    @property
    def request(self) -> RequestView:
        """The request that was spent, with its id and its approvers' comments."""
        return cast(RequestView, json.loads(self._request or "null"))

    def _tell(self) -> None:
        if news := self._run.news():
            self._request, waiting_for = news
            if self._on_change:
                self._on_change(self.request)
            elif waiting_for:
                _log.warning("%s", waiting_for)

    def _reporter(self, outcome: Outcome, note: str | None) -> Callable[[], None]:
        note = None if note is None else checked_text(note, "note")

        def report() -> None:
            self._run.report(outcome, note)
            self._is_reported = True

        return report

    def _concluder(self, error: BaseException | None) -> Callable[[], None]:
        """The error's message is not stored, since it could hold a secret."""
        ended: Outcome = "not_executed" if isinstance(error, NotExecuted) else "unknown"
        report = self._reporter("succeeded" if error is None else ended, None)

        def conclude() -> None:
            try:
                if not self._is_reported:
                    report()
            except EpError as failure:
                _log.error("the outcome was not recorded, and will count as unknown: %s", failure)

        return conclude


class Permit(_Leave):
    """Leave to perform one action once. As a context manager, it reports how the block ended."""

    def _acquire(self) -> Permit:
        try:
            while not self._gate.blocking(self._run.step):
                self._tell()
            self._tell()
            self._run.start()
        except BaseException:
            self._run.abandon()
            raise
        return self

    def report(self, outcome: Outcome, note: str | None = None) -> None:
        """Says how the run ended. Approvers see `note`, and the ledger keeps it."""
        self._gate.blocking(self._reporter(outcome, note), must_finish=True)

    def __enter__(self) -> Permit:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._gate.blocking(self._concluder(error), must_finish=True)


class AsyncPermit(_Leave):
    """`Permit`, for asyncio."""

    async def _acquire(self) -> AsyncPermit:
        try:
            while not await awaited(self._run.step):
                self._tell()
            self._tell()
            self._run.start()
        except BaseException:
            self._run.abandon()
            raise
        return self

    async def report(self, outcome: Outcome, note: str | None = None) -> None:
        """Says how the run ended. Approvers see `note`, and the ledger keeps it."""
        await awaited(self._reporter(outcome, note), must_finish=True)

    async def __aenter__(self) -> AsyncPermit:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        await awaited(self._concluder(error), must_finish=True)
