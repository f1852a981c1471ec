// Makes the Node calls of ep-cli/benches/interfaces.rs, which describes its input.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { Client } from "ep-sdk";

const send = new Client().guard("payments.send", () => {});

for await (const line of createInterface({ input: process.stdin })) {
  const calls = Number.parseInt(line);
  const args = JSON.parse(readFileSync(line.slice(line.indexOf(" ") + 1), "utf8"));
  const started = performance.now();
  for (let call = 0; call < calls; call++) await send(args);
  console.log((performance.now() - started) / 1000);
}
