// Checks offline that a receipt is authentic and authorizes one action, now.
//
// After `npm install` in this repository, or in a project that has the `ep-sdk` package:
//
//     node examples/verify.mjs receipt.json pins.json payments.refund '{"payment_id": "p_1", "amount": 40}'

import { readFileSync } from "node:fs";

import { verify } from "ep-sdk";

const [receipt, pins, action, args] = process.argv.slice(2);
if (!receipt || !pins || !action || !args) {
  console.error("usage: verify.mjs RECEIPT PINS ACTION ARGUMENTS");
  process.exit(2);
}

const report = verify(readFileSync(receipt), { pins: readFileSync(pins, "utf8") });
for (const check of report.checks) {
  console.log(check.name.padEnd(24) + (check.passed ? "passed" : "FAILED"));
}

// JSON.parse rounds a number that a double cannot hold. To check a large integer, pass a BigInt.
const problem = report.whyNot(action, JSON.parse(args));
if (problem === undefined) {
  console.log(`This ${report.format} authorizes that action now.`);
} else {
  console.error(problem);
  process.exitCode = 1;
}
