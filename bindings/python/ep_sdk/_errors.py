"""The exceptions."""

from __future__ import annotations

from ._decode import decode
from .types import Json, RequestView


class EpError(Exception):
    """The tool did not run. The message says what to do next, and can be handed to a model."""

    code: str
    """The stable name for the cause."""
    request_id: str | None = None


class Pending(EpError):
    """People must sign first. Give them `url`, and ask again later."""

    url: str | None
    request: RequestView


class Denied(EpError):
    """The gate or a person refused the action."""


class AlreadyDone(EpError):
    """This call already ran."""

    has_result = False
    """Whether the gate has kept what the first run returned."""
    result: Json = None
    """That result, as JSON."""


class InvalidInput(EpError, ValueError):
    """An argument or a setting could not be understood."""

    code = "invalid_input"
    argument: str | None = None
    """The argument that cannot be bound exactly, if that is the cause."""


class Unavailable(EpError):
    """The gate's store or server could not be used."""


class ApiError(EpError):
    """The call was rejected before it reached the gate, for example for a wrong key."""

    status: int


class NotExecuted(Exception):
    """A tool raises this if it certainly had no effect, so a retry needs no signature."""

    _is_spent = False
    """Whether this has ended a run, and so says nothing about another."""


class NestedRefusal(Exception):
    """The tool started, and may have had an effect, but then threw an `EpError`: the cause."""


_KINDS = {
    "pending": Pending,
    "denied": Denied,
    "already_done": AlreadyDone,
    "invalid": InvalidInput,
    "unavailable": Unavailable,
    "api": ApiError,
}


def from_fault(text: str) -> EpError:
    """Makes the exception for a fault. The native module calls this."""
    fault = decode(text)
    error: EpError = _KINDS[fault["kind"]](fault["message"])
    error.code, error.request_id = fault["code"], fault["request_id"]
    if isinstance(error, Pending):
        error.request, error.url = fault["request"], fault["request"]["url"]
    if isinstance(error, AlreadyDone) and fault["result"] is not None:
        error.has_result, error.result = True, decode(fault["result"])
    if isinstance(error, ApiError):
        error.status = fault["status"]
    return error
