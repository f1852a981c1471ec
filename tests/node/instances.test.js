// Tests that the instance of a guarded method is signed, or explicitly ignored.

import assert from "node:assert/strict";
import { test } from "node:test";

import { InvalidInput, Pending } from "ep-sdk";
import { guardTool } from "ep-sdk/ai";

import { ALLOW, Gate, refusal } from "./gate.js";

/** Returns a database factory for each way to guard a method. Each takes the database's name. */
function databases(guard) {
  class Base {
    #name;
    constructor(name) { this.#name = name; }
    get name() { return this.#name; }
    run({ table, ...rest }) { return `${this.#name}.${table}${Object.keys(rest)}`; }
  }
  class OnPrototype extends Base {}
  OnPrototype.prototype.drop = guard(Base.prototype.run);
  class Arrow extends Base { drop = guard((args) => this.run(args)); }
  class Bound extends Base { drop = guard(this.run.bind(this)); }
  const literal = (name) => ({ name, drop: guard(function ({ table }) { return `${this.name}.${table}`; }) });
  return [...[OnPrototype, Arrow, Bound].map((Kind) => (name) => new Kind(name)), literal];
}

test("an approval for one instance does not run another", async (t) => {
  const gate = new Gate(t);
  const [ep, approve] = [gate.client(), await gate.approver()];
  for (const db of databases((tool) => ep.guard("drop", tool))) {
    const { message } = await refusal(InvalidInput, db("staging").drop({ table: "users" }));
    assert.match(message, /include: \["this.name"\].*ignore: \["this"\]/);
  }
  for (const db of databases((tool) => ep.guard("drop", tool, { include: ["this.name"] }))) {
    const held = await refusal(Pending, db("staging").drop({ table: "users" }));
    const kind = db("staging").constructor;
    const subclass = kind === Object ? {} : { this_class: kind.name };
    assert.deepEqual(held.request.parameters, { table: "users", this: { name: "staging" }, ...subclass });
    await approve(held.url);
    await refusal(Pending, db("production").drop({ table: "users" }));
    assert.equal(await db("staging").drop({ table: "users" }), "staging.users");
  }
});

test("an approval for one subclass does not run another", async (t) => {
  const gate = new Gate(t);
  const [ep, approve] = [gate.client(), await gate.approver()];
  const drop = ep.guard("drop", function () { return this.host; }, { include: ["this.schema"] });
  class Db { schema = "main"; static schema = "main"; }
  class Staging extends Db { host = "staging"; static host = "staging"; }
  class Production extends Db { host = "production"; static host = "production"; }
  assert.deepEqual((await refusal(Pending, drop.call(new Db()))).request.parameters, { this: { schema: "main" } });
  await approve((await refusal(Pending, drop.call(new Staging()))).url);
  await refusal(Pending, drop.call(new Production()));
  assert.equal((await refusal(Pending, drop.call(Production))).request.parameters.this_class, "Production");
  await refusal(InvalidInput, drop.call(new Production(), { this_class: "Staging" }));
  assert.equal(await drop.call(new Staging()), "staging");
});

test("only a tool that can read an instance has to say anything", async (t) => {
  const ep = new Gate(t, ALLOW).client();
  const quiet = () => {
    // Nobody signs this.
    return "this one";
  };
  assert.equal(await { name: "tools", run: ep.guard("a", quiet) }.run(), "this one");
  const traced = ep.guard("a", function (...args) { return quiet.apply(this, args); });
  assert.deepEqual([await traced(), await { traced }.traced()], ["this one", "this one"]);
  await refusal(InvalidInput, ep.guard("a", ((database) => database).bind(null, "staging"))());
  for (const db of databases((tool) => ep.guard("drop", tool, { ignore: ["this"] }))) {
    assert.equal(await db("any").drop({ table: "users" }), "any.users");
  }
});

test("a wrong choice is named, and an instance that changed does not run", async (t) => {
  const gate = new Gate(t, ALLOW);
  const [ep, db, tool] = [gate.client(), { name: "staging" }, () => assert.fail("it ran")];
  for (const choice of [{ include: "this.name" }, { include: ["self.name"] }, { ignore: ["self"] }]) {
    assert.throws(() => ep.guard("drop", tool, choice), InvalidInput);
  }
  const drop = ep.guard("drop", tool, { include: ["this.name"] });
  assert.match((await refusal(InvalidInput, drop({}))).message, /there is no this.name/);
  await refusal(InvalidInput, drop.call(db, { this: { name: "other" } }));
  await refusal(InvalidInput, drop.call(db, "users"));
  const onChange = () => void (db.name = "production");
  assert.match((await refusal(InvalidInput, drop.call(db, {}, { onChange }))).message, /changed/);
  assert.deepEqual(gate.statuses(), ["not_executed"]);
});

test("an AI SDK tool's instance and context are signed, or it does not run", async (t) => {
  const gate = new Gate(t, ALLOW);
  const call = { toolCallId: "c1", experimental_context: { tenant: "acme" } };
  const tool = {
    name: "staging",
    execute(_, { experimental_context }) { return `${this.name} ${experimental_context.tenant}`; },
  };
  const run = (choice) => guardTool(gate.client(), "drop", tool, choice).execute({}, call);
  assert.match((await refusal(InvalidInput, run())).message, /^NOT executed.*use this/);
  assert.match((await refusal(InvalidInput, run({ ignore: ["this"] }))).message, /use context/);
  assert.equal(await run({ include: ["this.name", "context.tenant"] }), "staging acme");
  assert.deepEqual(gate.lines("log")[0].parameters, { context: { tenant: "acme" }, this: { name: "staging" } });
});
