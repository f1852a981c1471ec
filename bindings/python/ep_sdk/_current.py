"""The current run, which a guarded tool can read."""

from __future__ import annotations

from contextvars import ContextVar

from . import _native


class Run:
    """One run of a guarded action."""

    def __init__(self, native: _native.Running) -> None:
        self._native = native

    @property
    def request_id(self) -> str:
        """The id of the request that was consumed for this run. A retry has a different one."""
        return self._native.request_id

    @property
    def idempotency_key(self) -> str:
        """A key for the service that the tool calls. A failed or unknown run's retries keep it."""
        return self._native.idempotency_key

    @property
    def lost(self) -> str | None:
        """Why the lease was lost, if it expired and the run was then resolved or retried."""
        return self._native.lost


running: ContextVar[Run | None] = ContextVar("ep_sdk.current", default=None)


def current() -> Run | None:
    """The run of the guarded tool, or the permit's block, that calls this. `None` outside one."""
    return running.get()
