// Tests of the AI SDK adapter, with a mock model.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { generateText, stepCountIs, streamText, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { verify } from "ep-sdk";
import { guardTool, guardTools } from "ep-sdk/ai";
import { z } from "zod";

import { ALLOW, Gate } from "./gate.js";

const CONSTANT = "call_abc123XYZ";
const RANDOM = ["call_Zk3VbqT8wYhN2mRx7LcPd0Ja", "toolu_01HqWm4ZtK9sXbE2vNc7RyPd", "D681PevKs", "11112222-3333-4444-8555-666677778888"];

function refunding(gate, ran, settings = {}, options = {}) {
  const inputSchema = z.object({ payment_id: z.string(), amount: z.number() });
  const execute = async (args) => `refund ${ran.push(args)}`;
  return guardTool(gate.client(), "payments.refund", tool({ inputSchema, execute, ...settings }), options);
}

/** A mock model that calls the tool, and then repeats the tool's result. */
function scripted(toolCallId, calls = 1) {
  const call = { type: "tool-call", toolCallId, toolName: "refund", input: '{"payment_id": "p_1", "amount": 40}' };
  const doGenerate = async ({ prompt }) => {
    const told = prompt.at(-1).role === "tool" && prompt.at(-1).content.find(({ output }) => output).output.value;
    const finishReason = { unified: told ? "stop" : "tool-calls" };
    const usage = { inputTokens: {}, outputTokens: {} };
    return { content: told ? [{ type: "text", text: told }] : Array(calls).fill(call), finishReason, usage, warnings: [] };
  };
  return new MockLanguageModelV3({ doGenerate });
}

function converse(refund, callId, messages = [{ role: "user", content: "go" }]) {
  return generateText({ model: scripted(callId), tools: { refund }, messages, stopWhen: stepCountIs(2) });
}

test("the tool is held, signed, and runs once though replayed", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const [refund, approve] = [refunding(gate, ran, {}, { conversation: "monday" }), await gate.approver()];
  const held = (await converse(refund, "call_x1Qz")).text;
  assert.match(held, /^NOT executed.*person/s);
  await approve(held.match(/http:\S+\/signoff\/\w+/)[0]);
  assert.equal((await converse(refund, "call_x2Qz")).text, "refund 1");
  assert.match((await converse(refund, "call_x1Qz")).text, /^Not run again/);
  assert.equal((await converse(refund, "call_x2Qz")).text, "refund 1");
  assert.deepEqual(ran, [{ payment_id: "p_1", amount: 40 }]);
});

test("the program's context is signed, and a verifier compares it", async (t) => {
  const [gate, ran] = [new Gate(t, ALLOW), []];
  const refund = refunding(gate, ran, {}, { context: async (call) => ({ call: call.toolCallId, id: 2n ** 60n }) });
  assert.equal((await converse(refund, "call_x1Qz")).text, "refund 1");

  const [ep, context] = [gate.client(), { call: "call_x1Qz", id: 2n ** 60n }];
  const report = verify(await ep.receipt(gate.lines("log")[0].id), { pins: await ep.pins(), guests: true });
  assert.ok(report.authorizes("payments.refund", ran[0], { context }));
  assert.match(report.whyNot("payments.refund", ran[0]), /context/);

  const { id } = await ep.request("pay", {}, { context });
  await assert.rejects(ep.consume(id, "pay", {}), { code: "action_mismatch" });
  await (await ep.consume(id, "pay", {}, { context })).report("succeeded");
});

test("the model hears why it was refused", async (t) => {
  const gate = new Gate(t, "[[rule]]\nname = 'no refunds'\naction = '*'\ndecision = 'deny'");
  assert.match((await converse(refunding(gate, []), "call_x1Qz")).text, /^NOT executed.*no refunds/s);
});

test("the SDK's own approval is not a signature", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const refund = refunding(gate, ran, { needsApproval: true });
  const paused = await converse(refund, "call_x1Qz");
  const { approvalId } = paused.content.find(({ type }) => type === "tool-approval-request");
  const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
  const resumed = await converse(refund, "call_x1Qz", [{ role: "user", content: "go" }, ...paused.response.messages, approval]);
  assert.match(resumed.text, /^NOT executed/);
  assert.deepEqual([ran, gate.statuses()], [[], ["pending"]]);
});

test("a streaming tool is reported when its stream ends", async (t) => {
  const gate = new Gate(t, ALLOW);
  async function* execute() {
    yield "starting";
    yield gate.statuses()[0];
  }
  assert.equal((await converse(refunding(gate, [], { execute }), "call_x1Qz")).text, "running");
  assert.deepEqual(gate.statuses(), ["succeeded"]);
});

test("an empty or reused id names one step of one conversation", async (t) => {
  const gate = new Gate(t, ALLOW);
  for (const id of ["", "call_0", CONSTANT]) {
    const ran = [];
    const [monday, friday] = ["monday", "friday"].map((conversation) => refunding(gate, ran, {}, { conversation }));
    const first = await converse(monday, id);
    const later = [{ role: "user", content: "go" }, ...first.response.messages, { role: "user", content: "again" }];
    const heard = [first, await converse(monday, id), await converse(monday, id, later), await converse(friday, id)];
    assert.deepEqual(heard.map(({ text }) => text), ["refund 1", "refund 1", "refund 2", "refund 3"]);
  }
});

test("a reused id in an unknown conversation gets neither a second run nor the first result", async (t) => {
  const gate = new Gate(t, ALLOW);
  for (const id of ["", "call_0", "refund", "c1", CONSTANT, "call_getPaymentByIdAndRefund"]) {
    const ran = [];
    const refund = refunding(gate, ran);
    assert.equal((await converse(refund, id)).text, "refund 1");
    assert.match((await converse(refund, id)).text, /^Not run again.*another conversation.*NOT executed.*`conversation`/s);
    assert.equal((await converse(refund, id, [{ role: "user", content: "other" }])).text, "refund 2");
  }
});

test("a random id never runs twice, and gets its result after the same messages of a named conversation", async (t) => {
  const gate = new Gate(t, ALLOW);
  for (const id of RANDOM) {
    const ran = [];
    const hears = async (conversation, messages) => (await converse(refunding(gate, ran, {}, { conversation }), id, messages)).text;
    for (let i = 0; i < 2; i++) assert.equal(await hears("monday"), "refund 1");
    assert.match(await hears("monday", [{ role: "user", content: "other" }]), /^Not run again.*NOT executed/s);
    assert.equal(await hears("friday"), "refund 2");
    // With no name, the second could be another user, whose reply came from a cache.
    assert.equal(await hears(), "refund 3");
    assert.match(await hears(), /^Not run again.*NOT executed/s);
  }
});

test("a random id that the messages show to be reused is treated as a constant one", async (t) => {
  const [refund, id] = [refunding(new Gate(t, ALLOW), []), RANDOM[0]];
  const later = [{ role: "user", content: "go" }, ...(await converse(refund, id)).response.messages, { role: "user", content: "again" }];
  assert.equal((await converse(refund, id, later)).text, "refund 2");
  assert.match((await converse(refund, id, later)).text, /^Not run again.*NOT executed/s);
});

test("a constant id in a trimmed conversation does not get the earlier result", async (t) => {
  const refund = refunding(new Gate(t, ALLOW), [], {}, { conversation: "monday" });
  assert.equal((await converse(refund, CONSTANT)).text, "refund 1");
  assert.match((await converse(refund, CONSTANT, [{ role: "user", content: "again" }])).text, /^Not run again.*NOT executed/s);
});

test("a call that the SDK approved is a replay however its messages change", async (t) => {
  const gate = new Gate(t, ALLOW);
  for (const id of ["call_0", CONSTANT]) {
    const refund = refunding(gate, [], { needsApproval: true });
    for (const expected of ["refund 1", "refund 2"]) {
      const paused = await converse(refund, id);
      const { approvalId } = paused.content.find(({ type }) => type === "tool-approval-request");
      const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
      for (const content of ["go", "a summary"]) {
        assert.equal((await converse(refund, id, [{ role: "user", content }, ...paused.response.messages, approval])).text, expected);
      }
    }
  }
});

test("a streamed run is held, signed and replayed", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const [refund, approve] = [refunding(gate, ran, {}, { conversation: "monday" }), await gate.approver()];
  const doStream = async (options) => {
    const { content, finishReason, usage } = await scripted("call_0").doGenerate(options);
    return { stream: convertArrayToReadableStream([...content, { type: "finish", finishReason, usage }]) };
  };
  const stream = () => streamText({ model: new MockLanguageModelV3({ doStream }), tools: { refund }, prompt: "go" }).content;
  await approve((await stream()).at(-1).error.url);
  for (let i = 0; i < 2; i++) assert.equal((await stream()).at(-1).output, "refund 1");
});

test("a conversation is text, which a function may find later", async (t) => {
  const [gate, ran] = [new Gate(t, ALLOW), []];
  const hears = async (conversation) => (await converse(refunding(gate, ran, {}, { conversation }), "call_0")).text;
  assert.deepEqual([await hears(async () => "monday"), await hears(async () => "friday")], ["refund 1", "refund 2"]);
  assert.match(await hears(new Map()), /conversation must be .*text/);
  assert.equal(ran.length, 2);
});

test("arguments of the wrong kind are named", (t) => {
  const [ep, plain] = [new Gate(t).client(), tool({ inputSchema: z.object({}), execute: async () => "done" })];
  assert.throws(() => guardTool("pay", plain), /a Client/);
  assert.throws(() => guardTool(ep, plain), /action must be/);
  for (const tools of [[plain], Promise.resolve({ plain }), undefined]) assert.throws(() => guardTools(ep, tools), /under its name/);
});

test("identical calls in one reply each run once", async (t) => {
  const [gate, ran] = [new Gate(t, "[[rule]]\naction = '*'\ndecision = 'allow'\nrepeatable = true"), []];
  const tools = { refund: refunding(gate, ran) };
  for (let i = 0; i < 2; i++) await generateText({ model: scripted("call_0", 2), tools, prompt: "go" });
  assert.equal(ran.length, 2);
});

test("the program can name calls, and keep no result", async (t) => {
  const refund = refunding(new Gate(t, ALLOW), [], {}, { callId: () => "job-7", keepResult: false });
  assert.equal((await converse(refund, "call_x1Qz")).text, "refund 1");
  assert.match((await converse(refund, "call_x2Qz")).text, /^Not run again/);
});

test("the tool gets the generated values that were signed", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const extra = z.object({ key: z.string().default(randomUUID), at: z.any().default(() => new Date()) });
  const inputSchema = z.object({ payment_id: z.string(), amount: z.number(), extra: extra.prefault({}) });
  const [refund, approve] = [refunding(gate, ran, { inputSchema }, { conversation: "monday" }), await gate.approver()];
  const url = (await converse(refund, "call_x1Qz")).text.match(/http:\S+\/signoff\/\w+/)[0];
  assert.ok((await converse(refund, "call_x1Qz")).text.includes(url));
  await approve(url);
  for (let i = 0; i < 2; i++) assert.equal((await converse(refund, "call_x1Qz")).text, "refund 1");
  assert.ok(ran[0].extra.at instanceof Date);
  assert.deepEqual(JSON.parse(JSON.stringify(ran)), gate.lines("log").map(({ parameters }) => parameters));
  assert.equal(refund.inputSchema.parse({ payment_id: "p", amount: 1 }).amount, 1);
});

test("a whole set of tools is guarded at once", async (t) => {
  const [gate, ran] = [new Gate(t, ALLOW), []];
  const plain = tool({ inputSchema: z.object({}), execute: async () => "done" });
  const given = { refund: plain, read: plain, own: refunding(gate, ran) };
  const tools = guardTools(gate.client(), given, { prefix: "shop", skip: ["read"] });
  assert.ok(tools.read === given.read && tools.own === given.own);
  assert.equal((await converse(tools.refund, "call_x1Qz")).text, "done");
  assert.deepEqual(gate.lines("log").map(({ action }) => action), ["shop.refund"]);
  assert.throws(() => guardTools(gate.client(), { ask: tool({ inputSchema: z.object({}) }) }), /ask has no execute/);
});

test("an MCP tool's error result is a failure", async (t) => {
  const gate = new Gate(t, ALLOW);
  const refund = refunding(gate, [], { execute: async () => ({ isError: true, content: [] }) });
  await generateText({ model: scripted("call_x1Qz"), tools: { refund }, prompt: "go" });
  assert.deepEqual(gate.statuses(), ["failed"]);
});
