"""The blocking client and the asyncio client."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _native
from ._api import Api, AsyncApi
from ._arguments import Selection, names
from ._decode import decode
from ._gate import Gate
from ._guard import guarded
from ._permit import AsyncPermit, Options, Permit, checked_options, milliseconds
from ._threads import awaited
from ._values import checked_text, encode_args, secret_paths, without_secret_marks
from .types import Action, Pins, RequestView, UnverifiedAttestation, UnverifiedReceipt

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

F = TypeVar("F", bound=Callable[..., Any])
Context = Mapping[str, object] | None


def _action(name: str, args: object, context: Context) -> Action:
    text = encode_args(args)
    action: Action = {"name": name, "args": args}
    if secrets := secret_paths(text):
        action = {"name": name, "args": decode(without_secret_marks(text)), "secrets": secrets}
    if context is not None:
        action["context"] = context
    return action


class BaseClient:
    def __init__(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        agent: str | None = None,
        approver: str | None = None,
        delegation: str | None = None,
    ) -> None:
        """The gate in the folder `home`, or behind `base_url` with `api_key`.

        Settings that are not given come from the environment. The default is an embedded gate.
        """
        remote = {"base_url": base_url, "api_key": api_key}
        self._gate = Gate(
            {**remote, "agent": agent, "approver": approver, "delegation": delegation}, home
        )

    def guard(
        self,
        action: str,
        *,
        ignore: Iterable[str] = (),
        include: Iterable[str] = (),
        **options: Unpack[Options],
    ) -> Callable[[F], F]:
        """Lets a function or a method, sync or async, run only when the gate lets `action` run.

        Every argument is bound, except those named in `ignore`. The function gets copies of them.
        An instance that has state needs `include=["self.name"]` or `ignore=["self"]`.
        Unless it runs, the call raises `Pending`, `Denied` or another `EpError`.
        """
        checked_text(action, "action")
        selection = Selection(names(ignore), names(include))
        return lambda function: guarded(self._gate, action, function, selection, options)

    def close(self) -> None:
        """Closes the store and the approval pages, once its permits are done."""
        self._gate.close()

    def _wait_step(self, request_id: str, timeout: float | None) -> Callable[[], str | None]:
        """A function that waits for up to a second, and returns the request if the wait is over."""
        timeout_ms = milliseconds(True if timeout is None else timeout, "timeout")
        native = self._gate.native()
        waiter = _native.Waiter(native, checked_text(request_id, "request_id"), timeout_ms)
        return partial(native.step_wait, waiter)


class Client(BaseClient):
    """One agent's client for a gate. It can be shared between threads, and used after a fork."""

    @property
    def api(self) -> Api:
        """Every operation, such as those on delegations, commits and handshakes."""
        return Api(self._gate)

    def permit(self, action: str, args: object, **options: Unpack[Options]) -> Permit:
        """Requests, waits if `wait` is set, and consumes. Use the result in a `with` block."""
        return Permit(self._gate, action, encode_args(args), checked_options(options))._acquire()

    def request(
        self, action: str, args: object, *, call_id: str | None = None, context: Context = None
    ) -> RequestView:
        """Requests an action without running it. It may be approved, pending or refused."""
        return self.api.ask(action=_action(action, args, context), call_id=call_id)

    def wait(self, request_id: str, timeout: float | None = None) -> RequestView:
        """The request once it is no longer pending, or as it is after `timeout` seconds."""
        step = self._wait_step(request_id, timeout)
        while (request := self._gate.blocking(step)) is None:
            pass
        return cast(RequestView, decode(request))

    def consume(
        self, request_id: str, action: str, args: object, *, context: Context = None
    ) -> Permit:
        """Consumes an approved request. If several callers try, exactly one gets the permit."""
        return Permit(
            self._gate,
            action,
            encode_args(args),
            checked_options({"context": context}),
            checked_text(request_id, "request_id"),
        )._acquire()

    def get(self, request_id: str) -> RequestView:
        """The current state of one of this agent's requests."""
        return self.api.get(id=request_id)

    def cancel(self, request_id: str) -> RequestView:
        """Withdraws one of this agent's open requests."""
        return self.api.cancel(id=request_id)

    def receipt(self, request_id: str) -> UnverifiedReceipt:
        """The receipt of a consumed request, or the signed refusal of a refused one."""
        return self.api.get_receipt(id=request_id)

    def attestation(self, request_id: str) -> UnverifiedAttestation:
        """The signed record of how a run ended."""
        return self.api.get_attestation(id=request_id)

    def pins(self) -> Pins:
        """The public keys that verify this gate's evidence."""
        return self.api.get_pins()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """`Client`, for asyncio. None of its methods blocks the loop, and each can be cancelled."""

    @property
    def api(self) -> AsyncApi:
        return AsyncApi(self._gate)

    async def permit(self, action: str, args: object, **options: Unpack[Options]) -> AsyncPermit:
        return await AsyncPermit(
            self._gate, action, encode_args(args), checked_options(options)
        )._acquire()

    async def request(
        self, action: str, args: object, *, call_id: str | None = None, context: Context = None
    ) -> RequestView:
        return await self.api.ask(action=_action(action, args, context), call_id=call_id)

    async def wait(self, request_id: str, timeout: float | None = None) -> RequestView:
        step = self._wait_step(request_id, timeout)
        while (request := await awaited(step)) is None:
            pass
        return cast(RequestView, decode(request))

    async def consume(
        self, request_id: str, action: str, args: object, *, context: Context = None
    ) -> AsyncPermit:
        return await AsyncPermit(
            self._gate,
            action,
            encode_args(args),
            checked_options({"context": context}),
            checked_text(request_id, "request_id"),
        )._acquire()

    async def get(self, request_id: str) -> RequestView:
        return await self.api.get(id=request_id)

    async def cancel(self, request_id: str) -> RequestView:
        return await self.api.cancel(id=request_id)

    async def receipt(self, request_id: str) -> UnverifiedReceipt:
        return await self.api.get_receipt(id=request_id)

    async def attestation(self, request_id: str) -> UnverifiedAttestation:
        return await self.api.get_attestation(id=request_id)

    async def pins(self) -> Pins:
        return await self.api.get_pins()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
