"""The code that the adapters for agent frameworks share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_origin, get_type_hints

from ._arguments import Selection, StateOf, names
from ._client import BaseClient
from ._errors import AlreadyDone, EpError, InvalidInput
from ._guard import OnRefusal, call, guarded
from ._permit import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Tool = Callable[..., Any]


def message_for_model(error: EpError) -> str:
    return f"{'Not run again' if isinstance(error, AlreadyDone) else 'NOT executed'}: {error}"


def is_a(hint: Any, kind: type) -> bool:
    origin = get_origin(hint) or hint
    return isinstance(origin, type) and issubclass(origin, kind)


def state_in_attribute(attribute: str) -> StateOf:
    """For a context that holds the program's data in one attribute, which is `None` if unset."""
    return lambda context: [] if getattr(context, attribute, None) is None else [attribute]


@dataclass(frozen=True)
class Framework:
    """How a framework hands a tool the id of its call."""

    id_annotation: Any
    """The annotation of the parameter with the call id, which the model is not shown."""
    is_id_parameter: Callable[[Any], bool]
    call_id: Callable[[Any], str | None]
    context: Callable[[Any], StateOf | None]
    """For a framework's context parameter, a function that finds the program's data in it."""
    is_injected: Callable[[Any], bool] = lambda _: False
    """Whether the program supplies a parameter. It might be a secret, or decide the effect."""
    on_refusal: OnRefusal = message_for_model

    def guard(
        self,
        ep: BaseClient,
        action: str,
        *,
        ignore: Iterable[str] = (),
        include: Iterable[str] = (),
        **options: Unpack[Options],
    ) -> Callable[[Tool], Tool]:
        """`Client.guard`, with the framework's call id. A refusal is returned to the model."""

        def decorate(function: Tool) -> Tool:
            hints = get_type_hints(function, include_extras=True)
            selection = self._select(hints, names(ignore), names(include))
            inner = guarded(ep._gate, action, function, selection, options, self.on_refusal)
            return self._adapt(function, hints, inner)

        return decorate

    def _select(self, hints: dict[str, Any], ignore: list[str], include: list[str]) -> Selection:
        contexts: dict[str, StateOf] = {}
        for name, hint in hints.items():
            if name in ("return", *ignore, *include):
                continue
            if state_of := self.context(hint):
                contexts[name] = state_of
            elif self.is_injected(hint):
                raise InvalidInput(
                    f"{name} is injected: name it in `include` to have people see and sign it, "
                    "or in `ignore` to leave it out"
                )
        return Selection(ignore, include, contexts)

    def _adapt(self, function: Tool, hints: dict[str, Any], inner: Tool) -> Tool:
        """`inner`, with the signature of `function` and a parameter that carries the call's id."""
        parameters = list(inspect.signature(function).parameters.values())
        own = next(
            (each.name for each in parameters if self.is_id_parameter(hints.get(each.name))), None
        )
        id_parameter = own or "ep_call"
        hints[id_parameter] = self.id_annotation
        if not own:
            place = bool(parameters) and parameters[0].name in ("self", "cls")
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
            parameters.insert(place, inspect.Parameter(id_parameter, kind))
        signature = inspect.Signature(
            [each.replace(annotation=hints.get(each.name, each.empty)) for each in parameters],
            return_annotation=hints.get("return", inspect.Signature.empty),
        )

        def split(
            args: tuple[Any, ...], kwargs: dict[str, Any]
        ) -> tuple[str | None, Callable[[], Any]]:
            if id_parameter not in signature.bind_partial(*args, **kwargs).arguments:
                raise InvalidInput(
                    "the framework gave no call id. "
                    f"An args_schema must declare it, as {id_parameter}"
                )
            bound = signature.bind(*args, **kwargs)
            given = [value for index, value in enumerate(bound.args) if own or index != place]
            named = {
                name: value for name, value in bound.kwargs.items() if own or name != id_parameter
            }
            return self.call_id(bound.arguments[id_parameter]), lambda: inner(*given, **named)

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
