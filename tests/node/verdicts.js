// Prints a verdict for each case on stdin, and the digest of an action with edge-case arguments.

import { json } from "node:stream/consumers";

import * as sdk from "ep-sdk";

import { rows } from "./rows.js";

const args = { "\u{10000}": 1e-7, "\uffff": 2n ** 60n, "\u{1f600}": [] };
const digest = sdk.offline.digestAction({ action: { name: "pay", args } });
console.log(JSON.stringify({ ...(await rows(sdk, await json(process.stdin))), digest }));
