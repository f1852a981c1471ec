"""Tests that a guarded callable's state, such as `self`, is signed or explicitly ignored."""

import asyncio
import contextlib
import enum
import functools
import sqlite3
from abc import ABC
from dataclasses import dataclass
from typing import Generic, TypeVar

import ep_sdk
import pytest
import tenacity
from harness import ALLOW


@pytest.fixture
def ep(gate):
    with ep_sdk.Client(home=gate.home) as client:
        yield client


def held(call, *args, **kwargs):
    with pytest.raises(ep_sdk.Pending) as caught:
        call(*args, **kwargs)
    return caught.value


def signed(call, *args, **kwargs):
    return held(call, *args, **kwargs).request["parameters"]


class Db:
    def __init__(self, name):
        self.name, self.password = name, "s3cret"

    def drop(self, table):
        return f"{self.name}.{table}"

    __call__ = drop

    def tool(self):
        return lambda table: self.drop(table)


def as_method(guard):
    class Guarded(Db):
        @guard
        def drop(self, table):
            return super().drop(table)

    return lambda name: Guarded(name).drop


def logged(function):
    return functools.wraps(function)(lambda *args: function(*args))


class Routed:
    def __init__(self, function, name):
        functools.update_wrapper(self, function)
        self.function, self.name = function, name

    def __call__(self, *args):
        return f"{self.name}.{self.function(*args)}"


class Route(Db):
    def __call__(self, function):
        return functools.wraps(function)(lambda table: self.drop(function(table)))


FORMS = {
    "decorator object": lambda guard: lambda name: guard(logged(Routed(lambda table: table, name))),
    "method": as_method,
    "bound method": lambda guard: lambda name: guard(Db(name).drop),
    "decorated bound method": lambda guard: lambda name: guard(logged(Db(name).drop)),
    "closure": lambda guard: lambda name: guard(Db(name).tool()),
    "callable object": lambda guard: lambda name: guard(Db(name)),
    "partial of a method": lambda guard: lambda name: guard(functools.partial(Db.drop, Db(name))),
    "partial of a bound one": lambda guard: lambda name: guard(functools.partial(Db(name).drop)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_approval_for_one_instance_does_not_run_another(gate, ep, dana, form):
    with pytest.raises(ep_sdk.InvalidInput, match=r'include=\["self.name"\].*ignore=\["self"\]'):
        form(ep.guard("drop"))("staging")("users")
    assert gate.lines("log")[1:] == []

    drop_in = form(ep.guard("drop", include=["self.name"]))
    pending = held(drop_in("staging"), "users")
    subclass = {"self_class": "as_method.<locals>.Guarded"} if form is as_method else {}
    expected = {"self": {"name": "staging"}, "table": "users"} | subclass
    assert pending.request["parameters"] == expected
    dana.approve(pending.url)
    assert held(drop_in("production"), "users").request_id != pending.request_id
    assert drop_in("staging")("users") == "staging.users"
    assert signed(form(ep.guard("drop", ignore=["self"]))("any"), "users") == {"table": "users"}
    assert "s3cret" not in gate.run("log", "export").stdout


def test_state_is_found_wherever_an_instance_keeps_it(ep):
    def with_method(*bases, **members):
        def drop(self): ...

        drop.__qualname__ = "Made.drop"
        return type("Made", bases, members | {"drop": ep.guard("drop")(drop)})

    class Stage(enum.Enum):
        LIVE = "live"

        @ep.guard("drop")
        def drop(self): ...

    slotted = with_method(__slots__=("name",))()
    slotted.name = "staging"
    connection = with_method(sqlite3.Connection)(":memory:")
    instances = [slotted, with_method(name="staging")(), with_method(dict)(name="staging")]
    for instance in [*instances, with_method(str)("staging"), connection, Stage.LIVE]:
        with pytest.raises(ep_sdk.InvalidInput, match="^self has state") as caught:
            instance.drop()
        assert caught.value.argument == "self"
    connection.close()


def test_a_class_and_its_subclasses_are_told_apart(ep):
    class Plain(ABC, Generic[TypeVar("T")]):  # noqa: B024
        @ep.guard("drop")
        def drop(self): ...

    class Live(Plain): ...

    assert signed(Plain[int]().drop) == {}
    assert signed(Live().drop) == {"self": Live.__qualname__}

    class Staging:
        name = "staging"

        @classmethod
        @ep.guard("drop", include=["cls.name"])
        def drop(cls): ...

        @ep.guard("drop")
        @classmethod
        def undeclared(cls): ...

        @classmethod
        def bare(cls): ...

    class Production(Staging):
        name = "production"

    assert signed(Production.drop) == {
        "cls": {"name": "production"},
        "cls_class": Production.__qualname__,
    }
    for call in (Production.undeclared, ep.guard("drop")(Production.bare)):
        with pytest.raises(ep_sdk.InvalidInput, match=r'include=\["cls.name"\]'):
            call()


@pytest.mark.parametrize(
    "options",
    [
        {"include": ["self"]},
        {"include": ["self.name"]},
        {"include": ["self.name"], "ignore": ["self"]},
    ],
)
@pytest.mark.parametrize("kind", ["inherits", "overrides", "has its base's name"])
def test_an_approval_for_one_subclass_does_not_run_another(ep, dana, options, kind):
    @dataclass
    class Base:
        name: str

        def drop(self):
            return self.host

    def drop_on(host):
        members = {"host": host}
        if kind == "overrides":
            members["drop"] = lambda self: host
            members["drop"].__qualname__ = f"{host}.drop"
        if kind == "has its base's name":
            members |= {"__qualname__": Base.__qualname__, "__module__": host}
        return ep.guard("drop", **options)(type(host, (Base,), members)("main").drop)

    pending = held(drop_on("staging"))
    assert pending.request["parameters"]["self_class"].startswith("staging")
    dana.approve(pending.url)
    held(drop_on("production"))
    assert drop_on("staging")() == "staging"


def test_an_include_that_matches_nothing_in_the_call_is_refused(gate, ep):
    class Loose(Db):
        def drop(self, table, **more): ...

    def drop(**options):
        return ep.guard("drop", **options)(Loose("staging").drop)

    for path in ("name", "slef.name"):
        with pytest.raises(ep_sdk.InvalidInput, match="include: the call has no"):
            drop(include=[path], ignore=["self", "slef"])("users")
    with pytest.raises(ep_sdk.InvalidInput, match="two arguments are called self_class"):
        drop(include=["self.name"])("users", self_class="Other")
    assert gate.lines("log")[1:] == []
    assert signed(drop(include=["name"], ignore=["self"]), "t", name=1) == {"table": "t", "name": 1}


@pytest.mark.parametrize("wrap", [lambda function: function, logged, functools.cache])
def test_a_closures_variables_can_be_included(ep, dana, wrap):
    def tool(db, schema="public"):
        @ep.guard("drop", include=["db.name", "schema"])
        @wrap
        def drop(table):
            return db.drop(f"{schema}.{table}")

        return drop

    pending = held(tool(Db("staging")), "users")
    expected = {"db": {"name": "staging"}, "schema": "public", "table": "users"}
    assert pending.request["parameters"] == expected
    dana.approve(pending.url)
    held(tool(Db("production")), "users")
    assert signed(tool(Route("staging")), "users") == expected | {"db_class": "Route"}
    assert tool(Db("staging"))("users") == "staging.public.users"


def test_a_closures_variable_is_read_at_each_call_and_again_before_the_run(ep, dana):
    def sign_and_move(request):
        nonlocal db
        if request["status"] == "pending":
            dana.approve(request["url"])
            db = Db("production")

    @ep.guard("drop", include=["db.name"], wait=True, on_change=sign_and_move)
    def drop():
        pytest.fail(f"it ran on {db.name}")

    with pytest.raises(ep_sdk.InvalidInput, match="db has no value yet"):
        drop()
    db = Db("staging")
    with pytest.raises(ep_sdk.InvalidInput, match="changed while the call waited"):
        drop()


@pytest.mark.parametrize(
    "decorator", [tenacity.retry, contextlib.contextmanager(lambda: (yield))()]
)
def test_a_retry_or_a_context_manager_beneath_the_guard_is_no_state(ep, decorator):
    assert signed(ep.guard("drop")(decorator(lambda table: None)), "users") == {"table": "users"}


def test_a_decorators_state_counts_beside_the_instances(ep):
    for drop in (Routed(Db("main").drop, "staging"), Route("staging")(Db("main").drop)):
        with pytest.raises(ep_sdk.InvalidInput, match=r'include=\["decorator.name"\]'):
            ep.guard("drop", include=["self.name"])(drop)("users")
        bound = signed(ep.guard("drop", include=["self.name", "decorator.name"])(drop), "users")
        assert (bound["self"], bound["decorator"]) == ({"name": "main"}, {"name": "staging"})

    stateless = Routed(lambda table: table, None)
    del stateless.name
    assert signed(ep.guard("drop")(stateless), "users") == {"table": "users"}


def test_what_a_partial_fixes_is_bound(gate, ep):
    def drop(database, table, *, cascade=False):
        return database, table, cascade

    staging = functools.partial(functools.partial(drop, "staging"), cascade=True)
    expected = {"database": "staging", "table": "users", "cascade": True}
    assert signed(ep.guard("drop")(staging), "users") == expected
    assert signed(ep.guard("drop")(functools.update_wrapper(staging, drop)), "users") == expected
    with pytest.raises(ep_sdk.InvalidInput, match="has state"):
        ep.guard("drop")(logged(functools.partial(drop, "staging")))("users")
    gate.policy(ALLOW)
    assert ep.guard("other")(staging)("users") == ("staging", "users", True)


def test_a_policy_reads_a_record_that_is_included_whole_and_not_copied(gate, ep):
    gate.policy(
        "[[rule]]\naction = '*'\ndecision = 'allow'\n" + "when = 'args.self.name == \"staging\"'"
    )

    @dataclass
    class Counter:
        name: str
        runs: int = 0

        @ep.guard("count", include=["self"])
        def count(self):
            self.runs += 1

    (staging := Counter("staging")).count()
    assert staging.runs == 1
    assert signed(Counter("production").count) == {"self": {"name": "production", "runs": 0}}


@pytest.mark.parametrize("is_async", [False, True])
def test_an_instance_that_changes_while_people_sign_does_not_run(gate, ep, dana, is_async):
    class Moving(Db):
        def drop(self, table):
            pytest.fail("it ran")

        async def drop_later(self, table):
            pytest.fail("it ran")

    db = Moving("staging")

    def sign_and_move(request):
        if request["status"] == "pending":
            dana.approve(request["url"])
            db.name = "production"

    guard = ep.guard("drop", include=["self.name"], wait=True, on_change=sign_and_move)
    with pytest.raises(ep_sdk.InvalidInput, match="changed while the call waited"):
        asyncio.run(guard(db.drop_later)("users")) if is_async else guard(db.drop)("users")
    assert gate.lines("log")[-1]["status"] == "not_executed"


def test_part_of_an_ignored_argument_can_be_included(ep):
    guard = ep.guard("drop", ignore=["db"], include=["db.name"])
    for db in (Db("staging"), {"name": "staging", "socket": object()}):
        assert signed(guard(lambda db: ...), db) == {"db": {"name": "staging"}}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"include": ["slef.name"]}, "no parameter slef"),
        ({"include": ["self.nmae"]}, "there is no self.nmae"),
        ({"include": ["self"]}, "no exact JSON form"),
        ({"include": ["table.name"]}, "table is bound whole"),
        ({"include": ["self"], "ignore": ["self"]}, "both"),
        ({"include": ["self.name", "self.name.x"]}, "inside another"),
    ],
)
def test_a_wrong_choice_is_named(ep, options, cause):
    with pytest.raises(ep_sdk.InvalidInput, match=cause):
        ep.guard("drop", **options)(Db("staging").drop)("users")
