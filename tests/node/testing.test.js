import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";

import { Client, Denied, InvalidInput, Pending, verify } from "ep-sdk";
import { Gate } from "ep-sdk/testing";

import { ALLOW, Gate as RealGate, refusal } from "./gate.js";

const HOUR = 3_600_000;

function open(t, options) {
  const gate = new Gate(options);
  t.after(() => gate.close());
  return gate;
}

test("a client that was made earlier uses the test gate, and then its own again", async (t) => {
  const real = new RealGate(t, ALLOW);
  const pay = real.client().guard("pay", ({ n }) => n);
  const gate = open(t, { policy: "[default]\nquorum = 2", approvers: ["dana"] });
  const held = await refusal(Pending, pay({ n: 1 }));
  const { approvals } = gate.approve(held);
  assert.deepEqual(approvals.map(({ approver }) => approver), ["dana", "approver1@example.com"]);
  assert.equal(await pay({ n: 1 }), 1);
  assert.ok(verify(gate.receipt(held), { pins: gate.pins() }).valid);
  assert.deepEqual(real.statuses(), []);

  const home = gate.home();
  gate[Symbol.dispose]();
  assert.equal(existsSync(home), false);
  assert.equal(await pay({ n: 2 }), 2);
  assert.deepEqual(real.statuses(), ["succeeded"]);
});

test("a production key reaches no server, even from a worker thread", async (t) => {
  let connections = 0;
  const server = createServer((socket) => socket.destroy(void connections++)).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const workerData = { baseUrl: `http://127.0.0.1:${server.address().port}`, apiKey: "ep_live_own_production", agent: "worker" };
  const ep = new Client({ ...workerData, agent: "main" });

  const gate = open(t);
  const waiting = ep.guard("pay", () => "ran", { wait: true })();
  while (gate.pending().length === 0) await setTimeout(10);
  gate.approve(gate.pending()[0].id);
  assert.equal(await waiting, "ran");

  const source = `new (require("ep-sdk").Client)(require("node:worker_threads").workerData).request("pay", {})`;
  await once(new Worker(source, { eval: true, workerData, execArgv: ["--input-type=commonjs"] }), "exit");
  assert.deepEqual(gate.requests().map(({ agent }) => agent), ["main", "worker"]);
  assert.equal(connections, 0);
});

test("the clock expires a request, and ends a wait for it", async (t) => {
  const gate = open(t);
  const ep = new RealGate(t).client();
  const request = await ep.request("pay", {});
  const waiting = ep.wait(request.id);
  gate.advance(3 * HOUR);
  assert.equal(gate.get(request).status, "pending");
  gate.advanceTo(new Date(gate.now().getTime() + HOUR));
  assert.equal((await waiting).status, "expired");
  assert.throws(() => gate.approve(request), Denied);
});

test("calls that nobody awaited stay with the test gate when it closes", async (t) => {
  const real = new RealGate(t, ALLOW);
  const ep = real.client();
  const gate = open(t);
  const calls = Array.from({ length: 20 }, (_, n) => [ep.guard("pay", () => n)({ n }), ep.request("ship", { n })]);
  gate.close();
  await Promise.allSettled(calls.flat());
  assert.deepEqual(real.statuses(), []);
});

test("misuse gets a clear error", (t) => {
  const refuses = (call, pattern) => assert.throws(call, (error) => error instanceof InvalidInput && pattern.test(error.message));
  refuses(() => new Gate(ALLOW), /options are an object/);
  refuses(() => new Gate({ home: "." }), /no option home/);
  refuses(() => new Gate({ policy: Buffer.from(ALLOW) }), /policy must be/);
  refuses(() => new Gate({ policy: "[[rule]]\naction =" }), /line 2/);
  const gate = open(t);
  refuses(() => new Gate(), /already open/);
  for (const wrong of [undefined, null, 7, {}, Promise.resolve()]) refuses(() => gate.approve(wrong), /names no request/);
  refuses(() => gate.approve(`tr_${"0".repeat(32)}`), /not a request of this test gate/);
  refuses(() => gate.reject("tr_0", "dana"), /options are an object/);
  for (const wrong of [-1, NaN, "5", true]) refuses(() => gate.advance(wrong), /milliseconds/);
  refuses(() => gate.advanceTo(new Date(0)), /only moves forward/);
  gate.close();
  refuses(() => gate.requests(), /closed/);
});

test("CommonJS gets the same class", () => {
  assert.equal(createRequire(import.meta.url)("ep-sdk/testing").Gate, Gate);
});
