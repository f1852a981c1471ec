"""What the frameworks' adapters share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_origin, get_type_hints

from ._client import BaseClient
from ._errors import AlreadyDone, EpError
from ._guard import OnRefusal, call, guarded
from ._permit import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Tool = Callable[..., Any]


def tell_the_model(error: EpError) -> str:
    return f"{'Not run again' if isinstance(error, AlreadyDone) else 'NOT executed'}: {error}"


def is_a(hint: Any, kind: type) -> bool:
    origin = get_origin(hint) or hint
    return isinstance(origin, type) and issubclass(origin, kind)


@dataclass(frozen=True)
class Framework:
    """How a framework hands a tool the id of its call."""

    carrier: Any
    """The annotation of a parameter that it fills in, and does not show to the model."""
    is_carrier: Callable[[Any], bool]
    call_id: Callable[[Any], str | None]
    is_context: Callable[[Any], bool] = lambda _: False
    """Whether a parameter is another of the framework's own, and so no part of the action."""
    on_refusal: OnRefusal = tell_the_model

    def guard(
        self, ep: BaseClient, action: str, *, ignore: Iterable[str] = (), **options: Unpack[Options]
    ) -> Callable[[Tool], Tool]:
        """`Client.guard`, with the framework's call id. The model hears any refusal."""
        return lambda function: self._adapt(ep, action, function, ignore, options)

    def _adapt(
        self, ep: BaseClient, action: str, function: Tool, ignore: Iterable[str], options: Options
    ) -> Tool:
        hints = get_type_hints(function, include_extras=True)
        hints.pop("return", None)
        own = next((name for name, hint in hints.items() if self.is_carrier(hint)), None)
        ignored = [name for name, hint in hints.items() if name == own or self.is_context(hint)]
        ignored += [ignore] if isinstance(ignore, str) else ignore
        inner = guarded(ep._gate, action, function, ignored, options, self.on_refusal)

        carrier = own or "ep_call"
        hints[carrier] = self.carrier
        parameters = list(inspect.signature(function).parameters.values())
        if not own:
            parameters.insert(
                0, inspect.Parameter(carrier, inspect.Parameter.POSITIONAL_OR_KEYWORD)
            )
        signature = inspect.Signature(
            [each.replace(annotation=hints.get(each.name, each.empty)) for each in parameters]
        )

        def split(
            args: tuple[Any, ...], kwargs: dict[str, Any]
        ) -> tuple[str | None, Callable[[], Any]]:
            bound = signature.bind(*args, **kwargs)
            return self.call_id(bound.arguments[carrier]), lambda: inner(
                *bound.args[not own :], **bound.kwargs
            )

        def tool(*args: Any, **kwargs: Any) -> Any:
            call_id, run = split(args, kwargs)
            with call(call_id=call_id or None):
                return run()

        async def async_tool(*args: Any, **kwargs: Any) -> Any:
            call_id, run = split(args, kwargs)
            with call(call_id=call_id or None):
                return await run()

        adapted: Any = functools.wraps(function)(
            async_tool if inspect.iscoroutinefunction(function) else tool
        )
        del adapted.__wrapped__
        adapted.__signature__, adapted.__annotations__ = signature, hints
        return adapted  # type: ignore[no-any-return]
