"""A temporary gate for a program's own tests. The pytest fixture `ep_gate` opens one.

It replaces the gate, and not the tool: an action that is allowed or approved really runs.
"""

from __future__ import annotations

import atexit
import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from . import _native
from ._decode import decode
from ._errors import EpError, InvalidInput
from ._values import checked_text, encode_given
from .types import Pins, RequestView, UnverifiedReceipt

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Gate"]

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MAX_MILLISECONDS = 2**53


class Gate:
    """A real gate in a temporary folder, with approvers who sign on request and a movable clock.

    Until it is closed, every client of the process uses it in place of its own gate, in any thread
    or task. A process has one at a time.
    """

    def __init__(self, policy: str = "", *, approvers: Sequence[str] = ()) -> None:
        """Opens the gate, with the TOML text `policy`. With none, every action needs one approver.

        It enrols `approvers`, everyone whom the policy names, and any more that a quorum needs.
        """
        settings = {"policy": checked_text(policy, "policy"), "approvers": approvers}
        self._native = _native.TestGate(encode_given(settings))
        # This also keeps the gate alive, so that garbage collection cannot end it in mid-test.
        atexit.register(self.close)

    def __enter__(self) -> Self:
        self._call("now")  # Fails if the gate is closed, since clients would use their own.
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes the gate. Clients then use their own gates again."""
        self._native.close()
        atexit.unregister(self.close)

    def set_policy(self, policy: str) -> None:
        """Replaces the policy, without any signature, and enrols the people whom it needs."""
        self._call({"set_policy": checked_text(policy, "policy")})

    def approve(
        self,
        request: EpError | RequestView | str,
        *,
        by: str | None = None,
        comment: str | None = None,
    ) -> RequestView:
        """Has as many people sign a pending request as it needs, or only the person `by`."""
        return cast("RequestView", self._call({"approve": _answer(request, by, comment)}))

    def reject(
        self,
        request: EpError | RequestView | str,
        *,
        by: str | None = None,
        comment: str | None = None,
    ) -> RequestView:
        """Has one of an open request's approvers reject it, or the person `by`."""
        return cast("RequestView", self._call({"reject": _answer(request, by, comment)}))

    def now(self) -> datetime:
        """The gate's time. It starts as the system's, and runs on between moves."""
        return _EPOCH + timedelta(milliseconds=self._call("now"))

    def advance(self, time: timedelta | float) -> None:
        """Moves the gate's clock forward, by a `timedelta` or a number of seconds."""
        seconds = time.total_seconds() if isinstance(time, timedelta) else time
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0:
            raise InvalidInput("time is a timedelta or a number of seconds, and is not negative")
        self._call({"advance_ms": round(min(seconds * 1000, _MAX_MILLISECONDS))})

    def advance_to(self, time: datetime) -> None:
        """Moves the gate's clock forward to `time`."""
        if not isinstance(time, datetime) or time.utcoffset() is None:
            raise InvalidInput("time is a datetime that has a time zone")
        self._call({"advance_to": time.isoformat()})

    def requests(self) -> list[RequestView]:
        """Every agent's requests, oldest first."""
        return cast("list[RequestView]", self._call("requests"))

    def pending(self) -> list[RequestView]:
        """The requests that wait for a signature, oldest first."""
        return cast("list[RequestView]", self._call("pending"))

    def get(self, request: EpError | RequestView | str) -> RequestView:
        """The current state of a request."""
        return cast("RequestView", self._call({"get": _id_of(request)}))

    def receipt(self, request: EpError | RequestView | str) -> UnverifiedReceipt:
        """The receipt of a consumed request, or the signed refusal of a refused one."""
        return cast("UnverifiedReceipt", self._call({"receipt": _id_of(request)}))

    def pins(self) -> Pins:
        """The public keys that verify this gate's receipts."""
        return cast("Pins", self._call("pins"))

    def approvers(self) -> list[str]:
        """The people who are enrolled, in the order in which they are asked to sign."""
        return cast("list[str]", self._call("approvers"))

    def home(self) -> Path:
        """The temporary folder. Another process can use the gate with that as its `EP_HOME`."""
        return Path(self._call("home"))

    def _call(self, command: object) -> Any:
        return decode(self._native.call(json.dumps(command)))


def _answer(request: object, by: str | None, comment: str | None) -> dict[str, str]:
    options = {"by": by, "comment": comment}
    given = {name: checked_text(text, name) for name, text in options.items() if text is not None}
    return {"request": _id_of(request), **given}


def _id_of(request: object) -> str:
    found = request
    if isinstance(request, EpError):
        found = request.request_id
    elif isinstance(request, Mapping):
        found = request.get("id")
    if not isinstance(found, str):
        kind = type(request).__name__
        hint = ". Give its `value`" if kind == "ExceptionInfo" else ""
        raise InvalidInput(
            f"request is a Pending, a request or its id, and this {kind} names no request{hint}"
        )
    return checked_text(found, "request")
