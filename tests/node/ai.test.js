// Tests of the AI SDK adapter, with a mock model.

import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { guardTool } from "ep-sdk/ai";
import { z } from "zod";

import { ALLOW, Gate } from "./gate.js";

function refunding(gate, ran, settings = {}) {
  const inputSchema = z.object({ payment_id: z.string(), amount: z.number() });
  const execute = async (args) => `refund ${ran.push(args)}`;
  return guardTool(gate.client(), "payments.refund", tool({ inputSchema, execute, ...settings }));
}

/** A mock model that calls the tool, and then repeats the tool's result. */
function scripted(toolCallId) {
  const call = { type: "tool-call", toolCallId, toolName: "refund", input: '{"payment_id": "p_1", "amount": 40}' };
  const doGenerate = async ({ prompt }) => {
    const told = prompt.at(-1).role === "tool" && prompt.at(-1).content.find(({ output }) => output).output.value;
    const finishReason = { unified: told ? "stop" : "tool-calls" };
    const usage = { inputTokens: {}, outputTokens: {} };
    return { content: [told ? { type: "text", text: told } : call], finishReason, usage, warnings: [] };
  };
  return new MockLanguageModelV3({ doGenerate });
}

function converse(refund, callId, messages = [{ role: "user", content: "go" }]) {
  return generateText({ model: scripted(callId), tools: { refund }, messages, stopWhen: stepCountIs(2) });
}

test("the tool is held, signed, and runs once though replayed", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const [refund, approve] = [refunding(gate, ran), await gate.approver()];
  const held = (await converse(refund, "c1")).text;
  assert.match(held, /^NOT executed.*person/s);
  await approve(held.match(/http:\S+\/signoff\/\w+/)[0]);
  assert.equal((await converse(refund, "c2")).text, "refund 1");
  for (const replayed of ["c1", "c2"]) assert.match((await converse(refund, replayed)).text, /^Not run again/);
  assert.deepEqual(ran, [{ payment_id: "p_1", amount: 40 }]);
});

test("the model hears why it was refused", async (t) => {
  const gate = new Gate(t, "[[rule]]\nname = 'no refunds'\naction = '*'\ndecision = 'deny'");
  assert.match((await converse(refunding(gate, []), "c1")).text, /^NOT executed.*no refunds/s);
});

test("the SDK's own approval is not a signature", async (t) => {
  const [gate, ran] = [new Gate(t), []];
  const refund = refunding(gate, ran, { needsApproval: true });
  const paused = await converse(refund, "c1");
  const { approvalId } = paused.content.find(({ type }) => type === "tool-approval-request");
  const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
  const resumed = await converse(refund, "c1", [{ role: "user", content: "go" }, ...paused.response.messages, approval]);
  assert.match(resumed.text, /^NOT executed/);
  assert.deepEqual([ran, gate.statuses()], [[], ["pending"]]);
});

test("a streaming tool is reported when its stream ends", async (t) => {
  const gate = new Gate(t, ALLOW);
  async function* execute() {
    yield "starting";
    yield gate.statuses()[0];
  }
  assert.equal((await converse(refunding(gate, [], { execute }), "c1")).text, "running");
  assert.deepEqual(gate.statuses(), ["succeeded"]);
});
