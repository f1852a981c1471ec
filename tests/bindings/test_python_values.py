"""Tests of how Python values become an action's signed arguments."""

import dataclasses
import enum
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Literal
from zoneinfo import ZoneInfo

import ep_sdk
import numpy
import pydantic
import pytest
from harness import ALLOW


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Line:
    sku: str
    tags: list


class Order(pydantic.BaseModel):
    total: Decimal
    lines: list[Line]
    payee: str = pydantic.Field("shop", exclude=True)


def digest(value):
    return ep_sdk.offline.digest_action(action={"name": "a", "args": value})


def cycle():
    itself = []
    itself.append(itself)
    return itself


def doubling():
    value = ["x" * 100]
    for _ in range(40):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Decimal("40.00"), 40),
        (Decimal("0.1"), 0.1),
        (1e22, 10**22),
        ((1, {"b", "a"}), [1, ["a", "b"]]),
        (date(2026, 1, 2), "2026-01-02"),
        (datetime(2026, 1, 2, 3, 4, 5, 6, UTC), "2026-01-02T03:04:05.000006+00:00"),
        (timedelta(minutes=-1, microseconds=500), "-PT59.9995S"),
        (timedelta(seconds=100), "PT100S"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (PurePosixPath("/a/b"), "/a/b"),
        ({Colour.RED: Colour.RED}, {"red": "red"}),
        (
            Order(total="1.50", lines=[Line("a", [])]),
            {"total": 1.5, "lines": [{"sku": "a", "tags": []}], "payee": "shop"},
        ),
    ],
)
def test_a_value_is_bound_as_its_plain_form(value, plain):
    assert digest(value) == digest(plain)


def test_nothing_is_rounded_or_confused():
    values = [
        2**60,
        2**60 + 1,
        2**64 + 1,
        12.5,
        "12.5",
        Decimal("12.500000000000000000001"),
        1,
        True,
    ]
    assert len(set(map(digest, values))) == len(values)


@pytest.mark.parametrize(
    "make",
    [
        lambda: float("nan"),
        lambda: [{"a": float("inf")}],
        lambda: Decimal("sNaN"),
        lambda: "s3cret\ud800",
        lambda: {"\udfff": 1},
        lambda: {1: "s3cret"},
        lambda: memoryview(b"s3cret"),
        lambda: Line("a", [object()]),
        object,
        cycle,
        doubling,
    ],
)
def test_a_value_with_no_exact_form_is_refused_by_name(gate, make):
    gate.policy(ALLOW)
    tool = ep_sdk.Client(home=gate.home).guard("pay")(lambda fine, order: pytest.fail("it ran"))
    with pytest.raises(ep_sdk.InvalidInput, match="^order") as caught:
        tool(1, make())
    assert (caught.value.argument, caught.value.code) == ("order", "invalid_input")
    assert "s3cret" not in str(caught.value)
    assert gate.lines("log") == []


def test_a_change_after_hashing_does_not_reach_the_tool(gate, dana):
    order = Order(total=1, lines=[Line("a", ["x"])])

    def sign_and_meddle(request):
        order.lines[0].tags.append("y")
        order.total = Decimal(999)
        if request["status"] == "pending":
            dana.approve(request["url"])

    guard = ep_sdk.Client(home=gate.home).guard("pay", wait=True, on_change=sign_and_meddle)
    assert guard(lambda order: order)(order) == Order(total=1, lines=[Line("a", ["x"])])
    assert order.total == 999


class Private(pydantic.BaseModel):
    _payee: str = "s3cret"


class Money(Decimal):
    pass


def with_attribute(value):
    value.payee = "s3cret"
    return value


@pytest.mark.parametrize(
    "value",
    [
        Private(),
        with_attribute(Line("a", [])),
        with_attribute(Money(5)),
        time(9, tzinfo=ZoneInfo("Asia/Tokyo")),
    ],
)
def test_what_the_tool_would_see_and_nobody_would_sign_is_refused(value):
    with pytest.raises(ep_sdk.InvalidInput, match="payee|time zone") as caught:
        digest(value)
    assert "s3cret" not in str(caught.value)


def test_records_that_would_be_bound_alike_cannot_share_a_parameter(gate):
    def tool_for(*kinds):
        one, other = (dataclasses.make_dataclass("Step", [("kind", kind)]) for kind in kinds)

        def tool(steps: list[one | other]): ...

        return tool

    guard = ep_sdk.Client(home=gate.home).guard("pay")
    guard(tool_for(Literal["refund"], Literal["charge"]))
    with pytest.raises(ep_sdk.InvalidInput, match="^steps.*Literal"):
        guard(tool_for(str, str))


def test_bytes_and_numpy_scalars_are_bound_exactly(gate):
    gate.policy(ALLOW)
    given = ["h\u00e9".encode(), bytearray(b"\xff\x01"), numpy.int64(2**60 + 1), numpy.bool_(True)]
    given += [numpy.float32(0.5), numpy.float64(0.1), numpy.datetime64("2030-01-02")]
    echo = ep_sdk.Client(home=gate.home).guard("write")(lambda values: values)
    got = echo(given)
    assert got == given and list(map(type, got)) == list(map(type, given))
    signed = [{"bytes": "h\u00e9"}, {"base64": "/wE="}, 2**60 + 1, True, 0.5, 0.1, "2030-01-02"]
    assert gate.json("log")["parameters"] == {"values": signed}
    for refused in (numpy.float32("nan"), numpy.timedelta64(1, "s"), numpy.complex64(1)):
        with pytest.raises(ep_sdk.InvalidInput):
            echo(refused)


def test_a_secret_type_is_signed_but_never_stored(gate, dana):
    ep = ep_sdk.Client(home=gate.home)

    @ep.guard("login", call_id="c1")
    def login(user, keys):
        return keys["@pin"][1].get_secret_value()

    keys = {"@pin": ["first", pydantic.SecretStr("8642-1357")], "b": pydantic.SecretBytes(b"hush")}
    with pytest.raises(ep_sdk.Pending) as held:
        login("ann", keys)
    assert ep.request("login", {"user": "ann", "keys": keys})["id"] == held.value.request_id
    dana.approve(held.value.url)
    with pytest.raises(ep_sdk.Pending):
        login("ann", keys | {"b": pydantic.SecretBytes(b"other")})
    assert login("ann", keys) == "8642-1357"
    with pytest.raises(ep_sdk.AlreadyDone) as done:
        login("ann", keys)
    ledger = gate.run("log", "export").stdout
    assert "first" in ledger and "8642-1357" not in ledger and "hush" not in ledger
    assert not done.value.has_result
    with pytest.raises(ep_sdk.InvalidInput, match="secret"):
        ep.api.ask(action={"name": "login", "args": keys})


@pytest.mark.parametrize("value", [b"root", pydantic.SecretStr("root")])
def test_a_value_of_another_type_does_not_slip_past_a_rule(gate, value):
    gate.policy(ALLOW + "[[rule]]\naction = '*'\nwhen = 'args.user == \"root\"'\ndecision = 'deny'")
    with pytest.raises(ep_sdk.Denied):
        ep_sdk.Client(home=gate.home).guard("login")(lambda user: None)(value)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, False, 0, -(2**63), 2**63 - 1, 2**63, 2**200],
        [0.1 + 0.2, -0.0, 1e16, 1e-7, 5e-324, 1.7976931348623157e308, 2.0**-25],
        {"": (), 'q"\\': {"\x00\x02\x1f\x7f": "é\u2028😀\n"}, "t": (1, [2, ("3",)])},
    ],
)
def test_plain_values_are_signed_and_copied_as_others_are(gate, value):
    """A `Decimal` beside them takes them off the native fast path."""
    assert digest([value, 1]) == digest([value, Decimal(1)])
    gate.policy(ALLOW)
    echo = ep_sdk.Client(home=gate.home).guard("pay")(lambda given: given)
    given = {"inner": [value]}
    copied = echo(given)
    assert repr(copied) == repr(given) and copied["inner"][0] is not value
