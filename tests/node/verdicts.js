// Prints a verdict for each case on stdin, and the digest of an action with edge-case arguments.

import { json } from "node:stream/consumers";

import { InvalidInput, offline, verify } from "ep-sdk";

function row({ evidence, pins, at, expect, question }) {
  try {
    const report = verify(evidence, { pins, at, expect });
    const failed = report.checks.filter(({ problem, advisory }) => problem && !advisory).map(({ name }) => name);
    const { action, args, ...demands } = question ?? {};
    return { valid: report.valid, failed, authorizes: question && report.authorizes(action, JSON.parse(args), demands) };
  } catch (error) {
    if (error instanceof InvalidInput) return { valid: false, error: true };
    throw error;
  }
}

const args = { "\u{10000}": 1e-7, "\uffff": 2n ** 60n, "\u{1f600}": [] };
const digest = offline.digestAction({ action: { name: "pay", args } });
console.log(JSON.stringify({ rows: (await json(process.stdin)).map(row), digest }));
