// Tests of the Node client: the guard, outcomes, cancellation, argument values and errors.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { once } from "node:events";

import * as sdk from "ep-sdk";
import { AlreadyDone, ApiError, Denied, InvalidInput, NotExecuted, Pending, verify } from "ep-sdk";

import { ALLOW, Gate, refusal } from "./gate.js";

const quiet = { wait: true, onChange() {} };

for (const place of ["client", "remoteClient"]) {
  test(`${place}: a call is held, signed and run once`, async (t) => {
    const gate = new Gate(t);
    const [ep, approve, ran] = [await gate[place](), await gate.approver(), []];
    const pay = ep.guard("pay", (args) => ran.push(args));

    const pending = await refusal(Pending, pay({ cents: 2n ** 60n }, { callId: "c" }));
    assert.deepEqual(pending.request.parameters, { cents: 2n ** 60n });
    await approve(pending.url);
    await pay({ cents: 2n ** 60n }, { callId: "c" });
    assert.equal((await refusal(AlreadyDone, pay({ cents: 2n ** 60n }, { callId: "c" }))).code, "already_done");
    assert.deepEqual(ran, [{ cents: 2n ** 60n }]);

    const report = verify(await ep.receipt(pending.requestId), { pins: await ep.pins() });
    assert.ok(report.authorizes("pay", { cents: 2n ** 60n }, { approvals: 1, passkeyOnly: true }));
    assert.ok(!report.authorizes("pay", { cents: 2n ** 60n + 1n }));
    assert.equal((await refusal(ApiError, ep.api.applyPolicy({ text: ALLOW }))).status, 403);
  });

  test(`${place}: a tool reads a key that its retry shares`, async (t) => {
    const gate = new Gate(t, ALLOW);
    const [ep, approve, seen] = [await gate[place](), await gate.approver(), []];
    const pay = ep.guard("pay", async () => {
      await sleep(1);
      const { requestId, idempotencyKey, lost } = sdk.current();
      if (seen.push([requestId, idempotencyKey, lost]) === 1) throw new RangeError();
    });
    await assert.rejects(pay({}), RangeError);
    await approve((await refusal(Pending, pay({}))).url);
    await pay({});
    const [first, retry] = gate.lines("log").map(({ id }) => id);
    assert.deepEqual(seen, [[first, first, null], [retry, first, null]]);
    assert.equal(sdk.current(), undefined);
  });

  test(`${place}: the steps`, async (t) => {
    const gate = new Gate(t);
    const [ep, approve] = [await gate[place](), await gate.approver()];
    const { id, url } = await ep.request("pay", { n: 1 });
    assert.equal((await ep.wait(id, { timeout: 200 })).status, "pending");
    const [decided] = await Promise.all([ep.wait(id), approve(url)]);
    assert.equal(decided.status, "approved");
    assert.equal((await refusal(Denied, ep.consume(id, "pay", { n: 2 }))).code, "action_mismatch");
    const permit = await ep.consume(id, "pay", { n: 1 });
    await permit.report("failed", "the bank said no");
    await refusal(InvalidInput, permit.run(() => {}));
    assert.equal((await ep.get(id)).status, "failed");
  });

  test(`${place}: an abort ends the wait, and a later signature is not spent`, async (t) => {
    const gate = new Gate(t);
    const [ep, approve] = [await gate[place](), await gate.approver()];
    const pay = ep.guard("pay", () => "paid", quiet);
    await assert.rejects(pay({}, { signal: AbortSignal.timeout(700) }), { name: "TimeoutError" });
    await approve(gate.lines("pending")[0].url);
    await sleep(500);
    assert.deepEqual(gate.statuses(), ["approved"]);
    assert.equal(await pay({}), "paid");
  });
}

test("require and import give the same classes", () => {
  const required = createRequire(import.meta.url)("ep-sdk");
  for (const name of Object.keys(required)) assert.equal(sdk[name], required[name]);
  assert.equal(required.Pending, Pending);
});

test("an error reaches the caller, and leaves its outcome", async (t) => {
  const gate = new Gate(t, ALLOW);
  const fail = (error) => gate.client().guard("pay", () => Promise.reject(error))({});
  await refusal(NotExecuted, fail(new NotExecuted()));
  await refusal(RangeError, fail(new RangeError()));
  await refusal(Pending, fail(new RangeError()));
  assert.deepEqual(gate.statuses(), ["not_executed", "unknown", "pending"]);
});

test("an abort between consumption and the tool is not_executed", async (t) => {
  const [gate, controller] = [new Gate(t, ALLOW), new AbortController()];
  const pay = gate.client().guard("pay", () => assert.fail("it ran"));
  await assert.rejects(pay({}, { signal: controller.signal, onChange: () => controller.abort() }), { name: "AbortError" });
  assert.deepEqual(gate.statuses(), ["not_executed"]);
});

test("many waiters block neither the loop nor its pool", async (t) => {
  const gate = new Gate(t);
  const [pay, approve] = [gate.client().guard("pay", (n) => n), await gate.approver()];
  const [numbers, links] = [Array.from({ length: 12 }, (_, n) => n), []];
  const onChange = ({ status, url }) => status === "pending" && links.push(url);
  const results = Promise.all(numbers.map((n) => pay(n, { wait: true, onChange })));
  while (links.length < numbers.length) await sleep(20);
  await readFile(import.meta.filename);
  for (const link of links) await approve(link);
  assert.deepEqual(await results, numbers);
});

test("a change after hashing does not reach the tool", async (t) => {
  const pay = new Gate(t, ALLOW).client().guard("pay", (args) => args);
  let reads = 0;
  const args = { lines: [{ n: 1 }], at: new Date(0), left: undefined, get shifty() { return ++reads; } };
  const result = pay(args);
  args.lines[0].n = 999;
  args.at.setTime(999);
  assert.deepEqual(await result, { lines: [{ n: 1 }], at: new Date(0), shifty: 1 });
});

test("a value with no exact form is refused by name", async (t) => {
  const gate = new Gate(t, ALLOW);
  const [pay, cycle] = [gate.client().guard("pay", () => assert.fail("it ran")), []];
  cycle.push(cycle);
  const doubling = Array.from({ length: 40 }).reduce((half) => [half, half], []);
  const values = [NaN, [{ a: Infinity }], 2 ** 60, "s3cret\ud800", { "\udfff": 1 }, [undefined], new Date(NaN)];
  for (const order of [...values, new Map(), new Float32Array(1), new URL("a:b"), Symbol(), () => {}, cycle, doubling]) {
    const error = await refusal(InvalidInput, pay({ fine: 1, order }));
    assert.deepEqual([error.argument, error.code], ["order", "invalid_input"]);
    assert.doesNotMatch(error.message, /s3cret/);
  }
  assert.deepEqual(gate.statuses(), []);
});

test("a member called __proto__ is an argument like any other", async (t) => {
  const gate = new Gate(t, ALLOW);
  const args = JSON.parse('{"__proto__": {"admin": true}}');
  const got = await gate.client().guard("pay", (hashed) => hashed)(args);
  assert.deepEqual([got.admin, Object.keys(got), gate.lines("log")[0].parameters], [undefined, ["__proto__"], args]);
});

test("a toJSON on every array does not change what is signed", async (t) => {
  const gate = new Gate(t, ALLOW);
  const pay = gate.client().guard("pay", (args, { request }) => [args, request.parameters]);
  const args = { to: ["ann"] };
  Object.assign(Array.prototype, { toJSON: () => "bob" });
  const seen = await pay(args).finally(() => delete Array.prototype.toJSON);
  assert.deepEqual(seen, [args, args]);
});

test("misuse is named", async (t) => {
  const gate = new Gate(t, ALLOW);
  const ep = gate.client();
  assert.match((await refusal(InvalidInput, ep.guard("pay", () => {})({}, { callID: "c" }))).message, /callID/);
  assert.throws(() => ep.guard("pay", async function* () { yield 1; }), InvalidInput);
  assert.throws(() => new sdk.Client({ hom: gate.home }), /hom/);
  await ep.close();
  assert.match((await refusal(InvalidInput, ep.pins())).message, /closed/);
});

test("logging a pending error shows no secret", async (t) => {
  const gate = new Gate(t, "[[rule]]\naction = '*'\ndecision = 'signoff'\nsecret = ['card']");
  const pending = await refusal(Pending, gate.client().guard("pay", () => {})({ card: "4242424242" }));
  assert.ok(pending.request.secret_key);
  assert.doesNotMatch(inspect(pending), new RegExp(`4242424242|${pending.request.secret_key}`));
});

test("a worker that is ended while it waits takes nothing with it", async (t) => {
  const gate = new Gate(t);
  const program = `
    const { parentPort, workerData: { sdk, home } } = require("node:worker_threads");
    new (require(sdk).Client)({ home }).permit("pay", {}, { wait: true, onChange: () => parentPort.postMessage(0) });`;
  const workerData = { sdk: createRequire(import.meta.url).resolve("ep-sdk"), home: gate.home };
  const worker = new Worker(program, { eval: true, workerData });
  await once(worker, "message");
  await worker.terminate();
  await sleep(500);
  assert.equal((await gate.client().request("pay", {})).id, gate.lines("log")[0].id);
});

test("what an inner tool throws does not speak for the outer one", async (t) => {
  const gate = new Gate(t, `${ALLOW}\n[[rule]]\naction = 'held'\ndecision = 'signoff'`);
  const ep = gate.client();
  const inner = ep.guard("inner", () => Promise.reject(new NotExecuted()));
  await refusal(NotExecuted, ep.guard("outer", () => inner())());
  const nested = await refusal(sdk.NestedRefusal, ep.guard("other", () => ep.guard("held", () => {})())());
  assert.ok(nested.cause instanceof Pending);
  await refusal(TypeError, ep.guard("steps", () => (function* () {})())());
  assert.deepEqual(gate.statuses().toSorted(), ["not_executed", "pending", "unknown", "unknown", "unknown"]);
});

test("a NotExecuted that was kept from an earlier run does not count again", async (t) => {
  const [gate, kept] = [new Gate(t, ALLOW), new NotExecuted()];
  for (const name of ["first", "second"]) await refusal(NotExecuted, gate.client().guard(name, () => Promise.reject(kept))());
  assert.deepEqual(gate.statuses(), ["not_executed", "unknown"]);
});

test("no option is lost, and a permit gives nothing away", async (t) => {
  const ep = new Gate(t, ALLOW).client();
  assert.throws(() => new sdk.Client({ base_url: "http://localhost:1" }), InvalidInput);
  await refusal(InvalidInput, ep.wait("id", { timeOut: 1 }));
  const shop = { name: "shop", pay: ep.guard("pay", function () { return this.name; }, { callId: "c", ignore: ["this"] }) };
  assert.equal(await shop.pay(), "shop");
  await refusal(AlreadyDone, shop.pay({}, { callId: undefined }));

  const permit = await ep.permit("send", { token: "s3cret" });
  assert.doesNotMatch(inspect(permit), /s3cret/);
  permit.args.token = "other";
  await refusal(InvalidInput, permit.report("finished"));
  assert.equal(await permit.run(({ token }) => token), "s3cret");

  const stuck = { onChange: () => sleep(60_000, null, { ref: false }), signal: AbortSignal.timeout(200) };
  const [gaveUp] = await Promise.all([ep.permit("other", {}, stuck).catch((error) => error), sleep(300)]);
  assert.equal(gaveUp.name, "TimeoutError");
});

test("a replay's error carries the result, if it is JSON", async (t) => {
  const ep = new Gate(t, ALLOW).client();
  const replayed = async (callId, result) => {
    const open = ep.guard("open", () => result, { callId });
    assert.equal(await open({}), result);
    return open({}).then(assert.fail, (error) => error.result);
  };
  assert.deepEqual(await replayed("c1", { ticket: "T-77" }), { ticket: "T-77" });
  assert.equal(await replayed("c2", 2n ** 70n), 2n ** 70n);
  assert.equal(await replayed("c3", undefined), null);
  assert.equal(await replayed("c4", new Map()), undefined);
  assert.equal(await replayed("c5", Buffer.from("x")), undefined);
});

test("bytes are bound as in Python, and the tool gets a copy", async (t) => {
  const gate = new Gate(t, ALLOW);
  const args = { text: Buffer.from("h\u00e9"), binary: new Uint8Array([0, 255, 1]).subarray(1) };
  const got = await gate.client().guard("write", (copy) => copy)(args);
  assert.deepEqual(got, args);
  assert.notEqual(got.text, args.text);
  assert.deepEqual(gate.lines("log")[0].parameters, { text: { bytes: "h\u00e9" }, binary: { base64: "/wE=" } });
});
