"""Offline verification: whether evidence is authentic, and whether it authorizes an action."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from datetime import datetime
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NoReturn, TypedDict, cast

from . import _native
from ._decode import decode
from ._errors import InvalidInput
from ._permit import milliseconds
from ._values import checked_text, encode, encode_args, encode_given, without_secret_marks
from .types import Command

if TYPE_CHECKING:
    from typing_extensions import Unpack

Document = str | Mapping[str, Any]
_Settings = tuple[str | None, str | None, str | None, str | None, bool]

_MAX_DOCUMENTS = 1_000_000
# One native call takes at most this much, so that signals are heard and little text is copied.
_BATCH_DOCUMENTS, _BATCH_BYTES = 1024, 4 << 20


class Demands(TypedDict, total=False):
    """What a relying party asks beyond the action itself."""

    any_time: bool
    """For an audit: accept an authorization that has since expired."""
    max_age: float
    """The maximum age of the authorization, in seconds."""
    approvals: int
    """How many distinct people must have signed."""
    passkey_only: bool
    agent: str
    audience: str
    policy_hash: str
    secret_key: str
    """The request's key for its secret arguments."""
    context: Mapping[str, object]
    """The action's context, which must be given if it has one."""
    command: Command


class Report:
    """The result of verifying one document. It has no truth value: use `valid` or `authorizes`."""

    def __init__(self, native: _native.Verification) -> None:
        self._native = native

    @property
    def valid(self) -> bool:
        """Whether it is authentic. That is also true of a refusal, or another action's receipt."""
        return self._native.valid

    def authorizes(self, action: str, args: object, **demands: Unpack[Demands]) -> bool:
        """Whether it is authentic and authorizes exactly this, now. It does not prevent reuse."""
        return self.why_not(action, args, **demands) is None

    def why_not(self, action: str, args: object, **demands: Unpack[Demands]) -> str | None:
        """Why it does not authorize this. `None` if it does."""
        given: dict[str, Any] = {**demands}
        if (age := given.pop("max_age", None)) is not None:
            given["max_age_ms"] = milliseconds(age, "max_age")
        return self._native.why_not(
            checked_text(action, "action"),
            without_secret_marks(encode_args(args)),
            encode_given(given),
        )

    @property
    def format(self) -> str:
        """The kind of document, such as `trust_receipt`."""
        return cast(str, self._details["format"])

    @property
    def checks(self) -> list[dict[str, Any]]:
        """Every check, with its `name`, whether it `passed`, and any `problem`."""
        return cast("list[dict[str, Any]]", self._details["checks"])

    @property
    def statement(self) -> dict[str, Any] | None:
        """What the document says, if it is authentic."""
        return cast("dict[str, Any] | None", self._details["statement"])

    @property
    def error(self) -> str | None:
        """Why `verify_many` could not read the document, if it could not."""
        return None if self.valid else cast("str | None", self._details.get("error"))

    @cached_property
    def _details(self) -> Any:
        return decode(self._native.to_json())

    def __bool__(self) -> NoReturn:
        raise TypeError("a report has no truth value: use report.valid, or report.authorizes(...)")

    def __repr__(self) -> str:
        return f"Report(format={self.format!r}, valid={self.valid})"


def verify(
    evidence: Document | bytes,
    *,
    pins: Document | None = None,
    key: str | None = None,
    at: datetime | str | None = None,
    expect: Document | None = None,
    guests: bool = False,
) -> Report:
    """Checks any evidence offline, under `pins` or one issuer's `key`, as of `at` or else now.

    A guest's signature counts only with `guests`, and pins that have that guest's key.
    """
    settings = _settings(pins, key, at, expect, guests)
    return Report(_native.Verification(_bytes(evidence), *settings))


def verify_many(
    documents: Iterable[Document | bytes],
    *,
    pins: Document | None = None,
    key: str | None = None,
    at: datetime | str | None = None,
    expect: Document | None = None,
    guests: bool = False,
) -> list[Report]:
    """Like `verify`, for up to 1,000,000 documents. Returns a report for each, in order.

    A document that cannot be read raises nothing: its report is not `valid`, and has an `error`.
    """
    is_one = isinstance(documents, str | bytes | bytearray | Mapping)
    if is_one or not isinstance(documents, Iterable):
        raise InvalidInput("documents is a list of documents; for a single one, use verify")
    if isinstance(documents, Sized):
        _check_count(len(documents))
    settings = _settings(pins, key, at, expect, guests)
    reports: list[Report] = []
    for batch in _batches(documents):
        _check_count(len(reports) + len(batch))
        reports += map(Report, _native.Verification.many(batch, *settings))
    return reports


def _batches(documents: Iterable[Document | bytes]) -> Iterator[list[bytes | str]]:
    """Each item is a document's bytes, or the reason why it has none.

    There is always a batch, so that bad settings are refused even with no documents.
    """
    batch: list[bytes | str] = []
    size = 0
    for document in documents:
        try:
            item: bytes | str = _bytes(document)
        except InvalidInput as error:
            item = str(error)
        batch.append(item)
        size += len(item)
        if len(batch) == _BATCH_DOCUMENTS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _check_count(documents: int) -> None:
    if documents > _MAX_DOCUMENTS:
        raise InvalidInput(f"the limit is {_MAX_DOCUMENTS} documents in one call")


def _settings(
    pins: Document | None,
    key: str | None,
    at: datetime | str | None,
    expect: Document | None,
    guests: bool,
) -> _Settings:
    if not isinstance(guests, bool):
        raise InvalidInput("guests is True or False")
    time = at.isoformat() if isinstance(at, datetime) else at
    return (
        None if pins is None else _text(pins, "pins"),
        None if key is None else checked_text(key, "key"),
        None if time is None else checked_text(time, "at"),
        None if expect is None else _text(expect, "expect"),
        guests,
    )


def _bytes(evidence: Document | bytes) -> bytes:
    if isinstance(evidence, bytes | bytearray | memoryview):
        return bytes(evidence)
    if isinstance(evidence, PathLike):
        raise InvalidInput("the evidence is a path: read the file, and pass its bytes")
    try:
        return (evidence if isinstance(evidence, str) else encode(evidence, "evidence")).encode()
    except UnicodeEncodeError:
        raise InvalidInput("the evidence holds a lone surrogate") from None


def _text(document: Document, name: str) -> str:
    if isinstance(document, str):
        return checked_text(document, name)
    if not isinstance(document, Mapping):
        raise InvalidInput(f"{name} is text or a mapping, and not {type(document).__name__}")
    return encode(document, name)
