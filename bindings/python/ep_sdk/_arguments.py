"""Turns a call's arguments, and chosen parts of its instance and context, into an action's."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._callables import bound_receiver, cells_of, is_neutral, layers_of, open_partial, owner_of
from ._decode import decode
from ._errors import InvalidInput
from ._generated import Path, generated_in, is_generated, origin_of, restored
from ._records import ambiguous_records, field_names, hints_of
from ._state import class_of, state_of, subclass_name
from ._values import encode_members, invalid_argument, snapshot, without_secret_marks

_RECEIVERS = ("self", "cls")

StateOf = Callable[[Any], list[str]]
"""Gives the paths, within a value, of the program's own data."""


@dataclass(frozen=True)
class Selection:
    """Exceptions to the default, which is to bind every argument and nothing else."""

    ignore: list[str]
    include: list[str]
    contexts: Mapping[str, StateOf] = field(default_factory=dict)
    """The parameters that a framework fills in. Each is left out if it has no state."""
    optional: frozenset[str] = frozenset()
    """The names in `ignore` and `include` that the function need not have."""
    spread: str | None = None
    """The function's only bound parameter, if that is a mapping of the action's arguments."""


def names(given: Iterable[str]) -> list[str]:
    found = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for each in found:
        if not isinstance(each, str):
            raise InvalidInput(
                f"include, ignore and skip list names, and not {type(each).__name__}"
            )
    return found


@dataclass(slots=True)
class BoundCall:
    json: str
    """What is hashed."""
    run: Callable[[], Any]
    """Calls the function, with copies of the arguments that were hashed."""
    is_current: Callable[[], bool]
    """Whether the instance and the contexts, which are not copied, are still as hashed."""
    origin: str | None
    """If some arguments were generated, what identifies the call without them."""
    restore: Callable[[str], bool]
    """Puts the first call's generated values in place. Returns whether all is then as given."""


class Binder:
    """Binds positional, keyword and default arguments alike, each under its parameter's name."""

    def __init__(self, function: Callable[..., Any], selection: Selection) -> None:
        self._function, self._complete = open_partial(function)
        self._signature = inspect.signature(self._function)
        parameters = list(self._signature.parameters.values())
        self._rest = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), None)
        is_simple = all(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
        self._simple_names = [each.name for each in parameters] if is_simple else None
        self._ignored, self._contexts = set(selection.ignore), selection.contexts
        self._included = [path.split(".") for path in sorted(set(selection.include))]
        self._spread = selection.spread

        # A bound method holds its receiver. An unbound one gets it as its first argument.
        self._bound: dict[str, object] = {}
        self._receiver: str | None = None
        *wrappers, innermost = layers_of(self._function)
        method = self._function
        if found := bound_receiver(innermost):
            receiver, method = found
            self._receiver = "cls" if isinstance(receiver, type) else "self"
            self._bound[self._receiver] = receiver
        elif parameters and parameters[0].name in _RECEIVERS:
            self._receiver = parameters[0].name
        self._owner = owner_of(method)
        self._add_decorators(wrappers)

        # A closure's variable is bound only if it is selected. The innermost of each name is used.
        layers = (*wrappers, *layers_of(getattr(innermost, "__func__", innermost)))
        cells = {name: cell for each in layers for name, cell in cells_of(each).items()}
        chosen = {*self._ignored, *(path[0] for path in self._included)}
        taken = {*self._signature.parameters, *self._bound}
        self._cells = {name: cell for name, cell in cells.items() if name in chosen - taken}

        missing = selection.optional - taken - self._cells.keys()
        self._ignored -= missing
        self._included = [path for path in self._included if path[0] not in missing]
        self._check_selection()
        for name, hint in hints_of(method).items():
            if name in {*self._signature.parameters} - self._ignored - {*self._contexts}:
                _refuse_ambiguous_records(name, hint)

    def _add_decorators(self, wrappers: list[Any]) -> None:
        """Adds decorators that are instances, which have state too. The first free name is used."""
        spare = ["self", "decorator", *(f"decorator{n}" for n in range(2, len(wrappers) + 2))]
        for instance, _ in filter(None, map(bound_receiver, reversed(wrappers))):
            is_new = all(instance is not known for known in self._bound.values())
            if is_new and not is_neutral(instance):
                taken = {*self._signature.parameters, *self._bound}
                self._bound[next(name for name in spare if name not in taken)] = instance

    def _check_selection(self) -> None:
        known = {*self._signature.parameters, *self._bound, *self._cells}
        roots = {path[0] for path in self._included}
        for option, given in [("ignore", self._ignored), ("include", roots)]:
            if not self._rest and (unknown := given - known):
                raise InvalidInput(
                    f"{option}: the function has no parameter {min(unknown)}, "
                    "and uses no such variable of an enclosing function"
                )
        has_parts = {self._receiver, *self._bound, *self._cells, *self._ignored, *self._contexts}
        for root, *steps in self._included:
            if not steps and root in self._ignored:
                raise InvalidInput(f"{root} is in both include and ignore")
            if steps and root not in has_parts:
                raise InvalidInput(
                    f"include: {root} is bound whole. To bind only a part, name it in ignore too"
                )
        for path in self._included:
            if any(path[:length] in self._included for length in range(1, len(path))):
                raise InvalidInput(f"include: {'.'.join(path)} is inside another of its entries")

    def bind(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        has_id: bool,
        given: Mapping[str, object] | None,
    ) -> BoundCall:
        """`given` is what a model wrote for the arguments, if that is known."""
        call = self._match(*self._complete(*args, **kwargs))
        members: dict[str, Any] = {}
        shared = self._held()
        # The items of `**kwargs` become top-level members, where a policy expects them.
        for group in (call.arguments, call.arguments.get(self._rest or "", {})):
            for name, value in group.items():
                if group is call.arguments and name == self._rest:
                    continue
                if name in members or name in shared:
                    raise InvalidInput(f"two arguments are called {name}")
                if self._is_shared(name, value):
                    shared[name] = value
                elif name == self._spread:
                    members = group[name] = {key: snapshot(value[key], key) for key in value}
                else:
                    members[name] = group[name] = snapshot(value, name)
        for root, *_ in self._included:
            if root not in (*call.arguments, *members, *shared):
                raise InvalidInput(
                    f"include: the call has no {root}. A part of the instance is self.{root}"
                )
        parts = self._parts_of(shared) if shared else {}
        if twice := members.keys() & parts.keys():
            raise InvalidInput(f"two arguments are called {min(twice)}")
        hashed = encode_members(parts)

        def is_current() -> bool:
            if not shared:
                return True
            try:
                return encode_members(self._parts_of(shared | self._held())) == hashed
            except Exception:
                # A permit is already held, and a property that raises must not leave it unreported.
                return False

        text = encode_members(members | parts)
        if given is not None and not self._spread:
            given = {name: value for name, value in given.items() if name not in shared}
        generated = list(self._generated(members, given)) if has_id else []

        def restore(first_text: str) -> bool:
            first = decode(first_text)
            try:
                for path in generated:
                    restored(members, first, path)
                for name, value in () if self._spread else members.items():
                    is_named = name in call.arguments and name != self._rest
                    (call.arguments if is_named else call.arguments[self._rest or ""])[name] = value
                return bool(decode(without_secret_marks(encode_members(members | parts))) == first)
            except Exception:
                # A permit is already held, and must not be left unreported.
                return False

        return BoundCall(
            json=text,
            run=lambda: self._call(call),
            is_current=is_current,
            origin=origin_of(text, generated, given) if generated else None,
            restore=restore,
        )

    def _match(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        """`Signature.bind`, with defaults. That is slow, so a call that gives all skips it."""
        names = self._simple_names
        if names is not None and len(args) + len(kwargs) == len(names):
            arguments: Any = dict(zip(names, args, strict=False))
            arguments.update((name, kwargs[name]) for name in names[len(args) :] if name in kwargs)
            if len(arguments) == len(names):
                return inspect.BoundArguments(self._signature, arguments)
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        return call

    def _call(self, call: inspect.BoundArguments) -> Any:
        if self._simple_names is not None:
            return self._function(*call.arguments.values())
        return self._function(*call.args, **call.kwargs)

    def _generated(
        self, members: Mapping[str, object], given: Mapping[str, object] | None
    ) -> Iterator[Path]:
        parameters = {} if self._spread else self._signature.parameters
        # A parameter that is included is the program's own, whether or not the model knows of it.
        from_program = {path[0] for path in self._included}
        for name, value in members.items():
            if given is None or name in given or name in from_program:
                yield from generated_in(value, (given or {}).get(name), (name,))
            elif len(members) == 1 and given and field_names(type(value)) is not None:
                # Pydantic AI shows the model the fields of a tool's only argument.
                yield from generated_in(value, given, (name,))
            elif name not in parameters or is_generated(value, parameters[name].default):
                yield (name,)

    def _held(self) -> dict[str, object]:
        """The current values of the function's receiver, decorators and closure variables."""
        held = dict(self._bound)
        for name in self._cells.keys() & {path[0] for path in self._included}:
            try:
                held[name] = self._cells[name].cell_contents
            except ValueError:
                raise InvalidInput(f"include: {name} has no value yet") from None
        return held

    def _is_shared(self, name: str, value: object) -> bool:
        """Whether the function gets this very object, and not a copy."""
        if name in self._ignored or name in self._contexts:
            return True
        if name != self._receiver:
            return False
        # The name is not enough: a static method may have an ordinary parameter called `cls`.
        kinds = type(value).__mro__ + class_of(value).__mro__
        is_owned = any(kind.__qualname__ == self._owner for kind in kinds)
        return is_owned or any(path[0] == name for path in self._included)

    def _parts_of(self, shared: Mapping[str, object]) -> dict[str, Any]:
        """The parts to sign of the values that are shared with the function, and not copied."""
        parts: dict[str, Any] = {}
        for path in self._included:
            if path[0] in shared:
                place = parts
                for step in path[:-1]:
                    place = place.setdefault(step, {})
                place[path[-1]] = snapshot(_follow(shared, path), ".".join(path))
        for name, value in shared.items():
            is_included = name in parts
            if not is_included and name in self._ignored:
                continue
            if not is_included and (state := self._contexts.get(name, state_of)(value)):
                raise _unsigned_state(name, state[0])
            owner = self._owner if name == self._receiver else None
            if name not in self._contexts and (subclass := subclass_name(value, owner)):
                parts[f"{name}_class" if is_included else name] = subclass
        return parts


def _follow(value: Any, path: list[str]) -> object:
    for step in path:
        try:
            is_key = isinstance(value, Mapping) and step in value
            value = value[step] if is_key else getattr(value, step)
        except AttributeError:
            raise invalid_argument(path[0], f"include: there is no {'.'.join(path)}") from None
    return value


def _unsigned_state(name: str, example: str) -> InvalidInput:
    path = f"{name}.{example or 'ATTRIBUTE'}"
    return invalid_argument(
        name,
        f"{name} has state, which nobody would sign. Tell `guard` what decides the effect, as in "
        f'include=["{path}"], or that none of it does, with ignore=["{name}"]',
    )


def _refuse_ambiguous_records(name: str, hint: object) -> None:
    for one, other in ambiguous_records(hint):
        raise InvalidInput(
            f"{name}: a signature for {one.__name__} would also serve for {other.__name__}, "
            "which has the same fields. Give each a Literal field that names it"
        )
