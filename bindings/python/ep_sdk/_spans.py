"""The OpenTelemetry span of one call.

It holds no argument, result or exception, since any of those could be a secret.
"""

from __future__ import annotations

import functools
import logging
import sys
from typing import TYPE_CHECKING

from . import _native
from ._errors import AlreadyDone, Denied, EpError, Pending
from .types import Outcome

if TYPE_CHECKING:
    from opentelemetry import context, trace

_log = logging.getLogger("ep_sdk")
_DECISIONS = {Pending: "pending", Denied: "denied", AlreadyDone: "already_done"}


@functools.cache
def _tracer() -> trace.Tracer:
    """The API's tracer. If the program sets its provider later, this one then uses that."""
    from opentelemetry import trace

    return trace.get_tracer("ep-sdk")


class CallSpan:
    """A span from a call's request to its outcome. It does nothing unless the program traces."""

    _span: trace.Span | None = None
    _outer: context.Context | None = None

    def start(self, action: str) -> None:
        # A program that has not imported the API cannot have set it up.
        if "opentelemetry.trace" in sys.modules:
            span = _tracer().start_span(f"ep.guard {action}", attributes={"ep.action": action})
            self._span = span if span.get_span_context().is_valid else None

    def grant(self, run: _native.Running) -> None:
        if self._span:
            self._span.set_attributes(
                {"ep.request_id": run.request_id, "ep.decision": run.decision}
            )

    def enter(self) -> None:
        """Makes this the current span, so that the tool's own spans are its children."""
        if self._span:
            from opentelemetry import context, trace

            self._outer = context.get_current()
            context.attach(trace.set_span_in_context(self._span))

    def exit(self) -> None:
        if self._outer is not None:
            from opentelemetry import context

            # `detach` would fail if a permit's block ends in another task than it began in.
            context.attach(self._outer)
            self._outer = None

    def end_unrun(self, error: BaseException) -> None:
        """Ends the span of a call that got no permit. A refusal is an answer, and not an error."""
        if isinstance(error, EpError):
            decision = _DECISIONS.get(type(error))
            found = {"ep.request_id": error.request_id, "ep.decision": decision}
            self._end({**found, "ep.code": error.code}, is_error=decision is None)
        else:
            self._end({}, is_error=False)

    def end_run(self, outcome: Outcome) -> None:
        if self._span:
            self._end({"ep.outcome": outcome}, is_error=outcome in ("failed", "unknown"))

    def _end(self, attributes: dict[str, str | None], *, is_error: bool) -> None:
        span, self._span = self._span, None
        if span:
            from opentelemetry.trace import StatusCode

            span.set_attributes({name: value for name, value in attributes.items() if value})
            if is_error:
                span.set_status(StatusCode.ERROR)
            try:
                span.end()
            except Exception:
                # A faulty span processor must not take the tool's result from the caller.
                _log.exception("the span of a call could not be ended")
