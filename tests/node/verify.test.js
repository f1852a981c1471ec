// `verify` and `verifyMany`, by the addon and by WebAssembly.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as addon from "ep-sdk";
import * as portable from "ep-sdk/verify";

const { InvalidInput, offline } = addon;
const issuer = offline.generateKey();
const options = { key: issuer.public_key };
const issue = (order) => offline.issueReceipt({ payload: { order }, secret_key: issuer.secret_key });

for (const [name, { verify, verifyMany }] of Object.entries({ addon, portable })) {
  test(`${name}: a report for each document, in order, whatever the others are`, async () => {
    const [good, text] = [issue(1), JSON.stringify(issue(2))];
    const forged = { ...good, payload: { order: 3 } };
    const unreadable = ["{", "\ud800", { at: NaN }, undefined, new Uint8Array((32 << 20) + 1)];
    const reports = await verifyMany([good, forged, ...unreadable, text, Buffer.from(`\ufeff${text}`, "utf16le")], options);

    assert.deepEqual(reports.map(({ statement }) => statement?.payload.order), [1, ...Array(6), 2, 2]);
    assert.deepEqual(reports[1].toJSON(), verify(forged, options).toJSON());
    const causes = [undefined, undefined, /line 1, column 2/, /well-formed/, /finite/, /undefined/, /limit of 33554432/];
    causes.forEach((cause, index) => (cause ? assert.match(reports[index].error, cause) : assert.equal(reports[index].error, cause)));
    assert.match(reports[2].whyNot("pay", {}), /cannot be read/);
    assert.ok(reports.every((report) => report instanceof addon.Report));
  });

  test(`${name}: documents may share a buffer, and pins are not bytes`, async () => {
    const buffer = Buffer.alloc(4096);
    function* documents() {
      for (const text of ["{}", JSON.stringify(issue(1))]) yield buffer.fill(" ").fill(text, 0, text.length);
    }
    assert.deepEqual((await verifyMany(documents(), options)).map(({ valid }) => valid), [false, true]);
    assert.throws(() => verify(issue(1), { pins: buffer }), /pins must be text or an object/);
  });

  test(`${name}: a long list takes the bulk path, and lets the event loop run`, async () => {
    const texts = [issue(0), issue(1), { ...issue(2), payload: { order: 9 } }].map((each) => JSON.stringify(each));
    const alone = texts.map((text) => verify(text, options).toJSON());
    const turns = new Set();
    let turn = 0;
    const timer = setInterval(() => turn++, 0);
    function* documents() {
      for (let index = 0; index < 800; index++) {
        turns.add(turn);
        yield texts[index % 3];
      }
    }
    const reports = await verifyMany(documents(), options).finally(() => clearInterval(timer));
    assert.ok(turns.size > 1);
    assert.deepEqual(reports.map(({ valid }) => valid), Array.from({ length: 800 }, (_, index) => index % 3 < 2));
    assert.deepEqual(reports.slice(-5, -2).map((report) => report.toJSON()), alone);
  });

  test(`${name}: bad options and lists are refused`, async () => {
    assert.deepEqual(await verifyMany([], options), []);
    const refused = (message) => (error) => error instanceof InvalidInput && message.test(error.message);
    await assert.rejects(verifyMany([], { pins: "{" }), refused(/^pins: /));
    await assert.rejects(verifyMany([issue(1)], {}), refused(/own keys count for nothing/));
    await assert.rejects(verifyMany(Array(1_000_001), options), refused(/limit is 1000000/));
    for (const one of ["{}", issue(1), Buffer.from("{}"), null]) await assert.rejects(verifyMany(one, options), refused(/use verify/));
    assert.throws(() => verify(new Uint8Array(), options), refused(/it is empty/));
    assert.throws(() => verify(issue(1), { key: 7 }), refused(/^key /));
  });

  test(`${name}: a report does not change with the bytes that it was made from`, () => {
    const bytes = Buffer.from(JSON.stringify(issue(1)));
    const report = verify(bytes, options);
    bytes.write(JSON.stringify(issue(2)));
    assert.equal(verify(new Uint8Array(bytes).buffer, options).statement.payload.order, 2);
    assert.equal(report.statement.payload.order, 1);
  });
}
