"""The code that the adapters for agent frameworks share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast, get_origin, get_type_hints

from ._arguments import StateOf
from ._client import BaseClient
from ._errors import AlreadyDone, EpError, InvalidInput, Pending
from ._identity import ToolCall
from ._settings import Settings, ToolOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

Tool = Callable[..., Any]


def mark_guarded(function: Any) -> Any:
    """Marks a function, so that `guard_tools` does not put a second guard around it."""
    function.__ep_guarded__ = True
    return function


def is_guarded(function: object) -> bool:
    return hasattr(function, "__ep_guarded__")


def message_for_model(error: EpError) -> str:
    return f"{'Not run again' if isinstance(error, AlreadyDone) else 'NOT executed'}: {error}"


def pause_details(error: Pending) -> dict[str, str | None]:
    """What a paused run tells the program."""
    return {"request_id": error.request_id, "url": error.url, "message": str(error)}


def private(owner: object, name: str) -> Any:
    """An attribute for which the framework has no public API, so that any version may drop it."""
    try:
        return getattr(owner, name)
    except AttributeError:
        raise unsupported(f"{type(owner).__name__} has no `{name}`") from None


def unsupported(cause: str) -> InvalidInput:
    return InvalidInput(
        f"ep-sdk does not support this version of the framework, in which {cause}. "
        "Upgrade ep-sdk, or install a version that its manual lists"
    )


def is_a(hint: Any, kind: type) -> bool:
    origin = get_origin(hint) or hint
    return isinstance(origin, type) and issubclass(origin, kind)


def state_in_attribute(attribute: str) -> StateOf:
    """For a context that holds the program's data in one attribute, which is `None` if unset."""
    return lambda context: [] if getattr(context, attribute, None) is None else [attribute]


@dataclass(frozen=True)
class Framework:
    """How a framework hands a function its call, and takes a refusal."""

    id_annotation: Any
    """The annotation of the parameter with the call id, which the model is not shown."""
    is_id_parameter: Callable[[Any], bool]
    tool_call: Callable[[Any, Mapping[str, object]], ToolCall]
    """Describes the call, from that parameter's value and the other keyword arguments."""
    context: Callable[[Any], StateOf | None]
    """For a framework's context parameter, a function that finds the program's data in it."""
    refuse: Callable[[EpError, ToolCall], object]
    is_tool: Callable[[Any], bool]
    """Whether something is one of the framework's tool objects, and not a function."""
    guard_tool: Callable[[Any, Settings], Any]
    is_injected: Callable[[Any], bool] = lambda _: False
    """Whether the program supplies a parameter. It might be a secret, or decide the effect."""

    def guard(
        self, ep: BaseClient, action: str, **options: Unpack[ToolOptions]
    ) -> Callable[[Any], Any]:
        """`Client.guard`, for a function or a tool. The model is told of a refusal."""
        settings = Settings.of(ep, action, options)
        return lambda tool: (self.guard_tool if self.is_tool(tool) else self.adapt)(tool, settings)

    def contexts(self, hints: Mapping[str, Any], settings: Settings) -> dict[str, StateOf]:
        contexts: dict[str, StateOf] = {}
        for name, hint in hints.items():
            if name in ("return", *settings.ignore, *settings.include):
                continue
            if state_of := self.context(hint):
                contexts[name] = state_of
            elif self.is_injected(hint):
                raise InvalidInput(
                    f"{name} is injected: name it in `include` to have people see and sign it, "
                    "or in `ignore` to leave it out"
                )
        return contexts

    def adapt(
        self, function: Tool, settings: Settings, step: Callable[..., Awaitable[Any]] | None = None
    ) -> Tool:
        """`function` behind the gate, with a parameter that carries the call's id.

        With `step`, the result is an async function that awaits that in place of running the guard.
        """
        if not callable(function):
            raise InvalidInput(
                f"guard takes a function or a tool, and not {type(function).__name__}"
            )
        hints = get_type_hints(function, include_extras=True)
        guard = settings.guard(function, self.contexts(hints, settings))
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
        ) -> tuple[ToolCall, tuple[Any, ...], dict[str, Any]]:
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
            return self.tool_call(bound.arguments[id_parameter], kwargs), tuple(given), named

        def tool(*args: Any, **kwargs: Any) -> Any:
            call, given, named = split(args, kwargs)
            return guard.run(given, named, settings.invocation(call, self.refuse))

        async def async_tool(*args: Any, **kwargs: Any) -> Any:
            call, given, named = split(args, kwargs)
            invocation = settings.invocation(call, self.refuse)
            if step:
                return await step(guard, call, given, named, invocation)
            return await guard.run_async(given, named, invocation)

        adapted: Any = functools.wraps(function)(
            async_tool if step or inspect.iscoroutinefunction(function) else tool
        )
        del adapted.__wrapped__
        adapted.__signature__, adapted.__annotations__ = signature, hints
        return cast(Tool, mark_guarded(adapted))
