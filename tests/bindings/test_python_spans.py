"""Tests of the Python package's OpenTelemetry spans, with the real SDK."""

import asyncio
import sys

import ep_sdk
import pytest
from harness import BARE_ALLOW
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from packages import run

POLICY = BARE_ALLOW.replace("'*'", "'read'") + "[[rule]]\naction = 'drop'\ndecision = 'deny'\n"
tracer = trace.get_tracer("the program")


@pytest.fixture(scope="module")
def exporter():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    yield exporter
    provider.shutdown()


@pytest.fixture
def spans(gate, exporter):
    """A function that returns the spans that have ended."""
    gate.policy(POLICY)
    exporter.clear()
    return exporter.get_finished_spans


def summary(span):
    found = [span.attributes.get(f"ep.{name}") for name in ("decision", "code", "outcome")]
    return span.name, *found, span.status.status_code.name


def test_a_call_is_a_span_between_the_programs_and_the_tools(gate, spans):
    ep = ep_sdk.Client(home=gate.home)

    def tool(n):
        tracer.start_span("tool").end()

    async def async_tool(n):
        await asyncio.sleep(0)
        tool(n)

    def with_a_permit(n):
        with ep.permit("read", {"n": n}):
            tool(n)

    async def in_a_loop(n):
        await ep.guard("read")(async_tool)(n)
        assert trace.get_current_span().name == "program"

    for call in (ep.guard("read")(tool), lambda n: asyncio.run(in_a_loop(n)), with_a_permit):
        with tracer.start_as_current_span("program") as program:
            call(1)
            assert trace.get_current_span() is program
        inner, guarded, outer = spans()[-3:]
        assert (inner.parent, guarded.parent) == (guarded.context, outer.context)
        assert dict(guarded.attributes) == {
            "ep.action": "read",
            "ep.request_id": gate.lines("log")[-1]["id"],
            "ep.decision": "allowed",
            "ep.outcome": "succeeded",
        }


def test_a_span_has_the_decision_and_outcome_and_nothing_that_the_tool_saw(gate, dana, spans):
    ep = ep_sdk.Client(home=gate.home)

    def broken(text):
        raise RuntimeError(text)

    pay = ep.guard("pay", call_id="c1")(lambda text: text)
    with pytest.raises(ep_sdk.Pending) as held:
        pay("confidential")
    dana.approve(held.value.url)
    pay("confidential")
    for error, call in [
        (ep_sdk.AlreadyDone, pay),
        (ep_sdk.Denied, ep.guard("drop")(broken)),
        (RuntimeError, ep.guard("read")(broken)),
    ]:
        with pytest.raises(error):
            call("confidential")

    assert list(map(summary, spans())) == [
        ("ep.guard pay", "pending", "pending", None, "UNSET"),
        ("ep.guard pay", "signed", None, "succeeded", "UNSET"),
        ("ep.guard pay", "already_done", "already_done", None, "UNSET"),
        ("ep.guard drop", "denied", "policy_denied", None, "UNSET"),
        ("ep.guard read", "allowed", None, "unknown", "ERROR"),
    ]
    assert spans()[0].attributes["ep.request_id"] == held.value.request_id
    assert not any("confidential" in span.to_json() for span in spans())


def test_a_faulty_span_processor_does_not_cost_the_caller_its_result(gate, spans, monkeypatch):
    monkeypatch.setattr(SimpleSpanProcessor, "on_end", lambda *_: 1 / 0)
    assert ep_sdk.Client(home=gate.home).guard("read")(lambda n: n)(7) == 7
    assert (spans(), gate.lines("log")[-1]["status"]) == ((), "succeeded")


def test_a_program_that_does_not_trace_never_imports_opentelemetry(gate):
    gate.policy(POLICY)
    program = """import sys, ep_sdk
print(ep_sdk.Client().guard("read")(lambda n: n)(7), "opentelemetry" in sys.modules)"""
    assert run(sys.executable, "-c", program, env=gate.env) == "7 False\n"
