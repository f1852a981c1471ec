"""The options of an adapter, and what they make of each tool and each call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from ._arguments import Selection, StateOf, names
from ._client import BaseClient
from ._errors import AlreadyDone, EpError, InvalidInput
from ._guard import Guard, Invocation, has_call_id
from ._identity import ToolCall, call_id_of, marks_of
from ._permit import CommonOptions, Options, checked_options
from ._values import checked_text

_MAY_BE_A_REPLAY = (
    "a call with the same id and arguments has already run, perhaps in another conversation. "
    "This may be a replay of it or a new call, and it was NOT executed. Ask a person whether it "
    "should run. The program can tell such calls apart by naming the conversation, or by "
    "setting `call_id`"
)


class ToolOptions(CommonOptions, total=False):
    """The options of an adapter's `guard` and `guard_tools`."""

    ignore: Iterable[str]
    include: Iterable[str]
    call_id: str | Callable[[ToolCall], str | None] | None
    """Replaces the id that the adapter derives. A function may return `None` to keep that one."""
    context: Mapping[str, object] | Callable[[ToolCall], Mapping[str, object] | None] | None
    """Facts that the program knows, or a function that finds them for a call."""


@dataclass(frozen=True)
class Settings:
    """How to guard a tool, or each of a list of tools."""

    ep: BaseClient
    action: str
    ignore: list[str]
    include: list[str]
    options: Options
    name_call: Callable[[ToolCall], str | None]
    find_context: Callable[[ToolCall], Mapping[str, object] | None]
    skipped: list[str]
    """The names of the tools in a list that stay unguarded."""
    optional: frozenset[str] = frozenset()
    """The names in `ignore` and `include` that the tool need not have."""

    @classmethod
    def of(
        cls, ep: BaseClient, action: str, given: ToolOptions, skip: Iterable[str] = ()
    ) -> Settings:
        if not isinstance(ep, BaseClient):
            raise InvalidInput(f"the first argument is a Client, and not {type(ep).__name__}")
        rest: dict[str, Any] = {**given}
        ignore, include = names(rest.pop("ignore", ())), names(rest.pop("include", ()))
        name_call = rest.pop("call_id") if callable(rest.get("call_id")) else lambda _: None
        find_context = rest.pop("context") if callable(rest.get("context")) else lambda _: None
        options = checked_options(cast(Options, rest))
        action = checked_text(action, "action")
        return cls(ep, action, ignore, include, options, name_call, find_context, names(skip))

    def require_skipped(self, name: str, *other_names: object) -> None:
        """Refuses a tool that would never reach the gate, unless the program has accepted that."""
        if not any(each in self.skipped for each in (name, *other_names)):
            raise InvalidInput(
                f"{name} cannot be guarded, because it does not run as a function or an MCP tool "
                "in this program. Name it in `skip` to leave it unguarded, and if it is an agent, "
                "guard that agent's own tools"
            )

    def for_member(self, name: str) -> Settings:
        """The settings of the tool `name` in a list, whose `action` is a prefix."""
        roots = frozenset(path.split(".")[0] for path in (*self.ignore, *self.include))
        action = f"{self.action}.{name}" if self.action else name
        return replace(self, action=action, optional=roots)

    def also_ignoring(self, *ignored: str) -> Settings:
        """Leaves these out too, if the tool has them and they are not included whole."""
        more = [name for name in ignored if name not in self.include]
        return replace(self, ignore=[*self.ignore, *more], optional=self.optional | {*more})

    def guard(
        self, function: Any, contexts: Mapping[str, StateOf], spread: str | None = None
    ) -> Guard:
        selection = Selection(self.ignore, self.include, contexts, self.optional, spread)
        return Guard(self.ep._gate, self.action, function, selection, self.options)

    def invocation(
        self, call: ToolCall, refuse: Callable[[EpError, ToolCall], object]
    ) -> Invocation:
        """A replay gets its kept result. `refuse` answers for any other call that does not run.

        No id from a provider is sure to be unique, so a result is kept with the marks of its
        call. A call that finds it and has none of them is refused: to run could repeat an effect,
        and the result could be another conversation's.
        """
        named = self.name_call(call)
        is_named = bool(named) or has_call_id(self.options)
        marks = marks_of(call)

        def on_refusal(error: EpError) -> object:
            if not isinstance(error, AlreadyDone):
                return refuse(error, call)
            if is_named and error.has_result:
                return error.result
            kept = error.result if isinstance(error.result, dict) else {}
            if not is_named and any(mark in kept.get("marks", ()) for mark in marks):
                return kept["result"]
            if not is_named and (error.has_result or not marks):
                error.args = (_MAY_BE_A_REPLAY,)
            return refuse(error, call)

        return Invocation(
            named or call_id_of(call),
            call.arguments,
            on_refusal,
            may_keep_result=is_named or bool(marks),
            to_keep=lambda result: result if is_named else {"marks": marks, "result": result},
            context=self.find_context(call),
        )
