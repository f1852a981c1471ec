// For bindings/python/benches/peers.py. At each line of input, it verifies the file argv[2] under the key argv[3], and
// prints the CPU seconds that all threads took.

import assert from "node:assert";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { verifyMany } from "ep-sdk";

const [file, key] = process.argv.slice(2);
const receipts = readFileSync(file, "utf8").split("\n");

for await (const _ of createInterface(process.stdin)) {
  const start = process.cpuUsage();
  assert((await verifyMany(receipts, { key })).every(({ valid }) => valid));
  const { user, system } = process.cpuUsage(start);
  console.log((user + system) / 1e6);
}
