// Tests of the OpenTelemetry spans, with the real SDK.

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { AlreadyDone, Denied, Pending } from "ep-sdk";

import { Gate, refusal } from "./gate.js";

const POLICY = "[[rule]]\naction = 'read'\ndecision = 'allow'\n[[rule]]\naction = 'drop'\ndecision = 'deny'\n";
const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const tracer = trace.getTracer("the program");
beforeEach(() => exporter.reset());

test("a call is a span between the program's and the tool's", async (t) => {
  const gate = new Gate(t, POLICY);
  const read = gate.client().guard("read", async () => {
    await new Promise(setImmediate);
    tracer.startSpan("tool").end();
  });
  await tracer.startActiveSpan("program", async (program) => {
    await read({});
    assert.equal(trace.getActiveSpan(), program);
    program.end();
  });

  const [inner, guarded, outer] = exporter.getFinishedSpans();
  assert.equal(inner.parentSpanContext.spanId, guarded.spanContext().spanId);
  assert.equal(guarded.parentSpanContext.spanId, outer.spanContext().spanId);
  const [{ id }] = gate.lines("log");
  assert.deepEqual(guarded.attributes, { "ep.action": "read", "ep.request_id": id, "ep.decision": "allowed", "ep.outcome": "succeeded" });
});

test("a span has the decision and outcome, and nothing that the tool saw", async (t) => {
  const gate = new Gate(t, POLICY);
  const [ep, approve, args] = [gate.client(), await gate.approver(), { text: "confidential" }];
  const broken = ({ text }) => assert.fail(text);
  const pay = ep.guard("pay", ({ text }) => text, { callId: "c1" });
  const held = await refusal(Pending, pay(args));
  await approve(held.url);
  await pay(args);
  await refusal(AlreadyDone, pay(args));
  await refusal(Denied, ep.guard("drop", broken)(args));
  await refusal(assert.AssertionError, ep.guard("read", broken)(args));

  const spans = exporter.getFinishedSpans();
  const summary = ({ name, attributes, status }) => [name, ...["decision", "code", "outcome"].map((key) => attributes[`ep.${key}`]), status.code];
  assert.deepEqual(spans.map(summary), [
    ["ep.guard pay", "pending", "pending", undefined, 0],
    ["ep.guard pay", "signed", undefined, "succeeded", 0],
    ["ep.guard pay", "already_done", "already_done", undefined, 0],
    ["ep.guard drop", "denied", "policy_denied", undefined, 0],
    ["ep.guard read", "allowed", undefined, "unknown", 2],
  ]);
  assert.equal(spans[0].attributes["ep.request_id"], held.requestId);
  assert.doesNotMatch(JSON.stringify(spans.map(({ attributes, events, status }) => [attributes, events, status])), /confidential/);
});

test("a faulty span processor does not cost the caller its result", async (t) => {
  const gate = new Gate(t, POLICY);
  const onEnd = t.mock.method(SimpleSpanProcessor.prototype, "onEnd", () => assert.fail("a bug"));
  assert.equal(await gate.client().guard("read", () => 7)({}), 7);
  assert.deepEqual([onEnd.mock.callCount(), gate.statuses()], [1, ["succeeded"]]);
});
