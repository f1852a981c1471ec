/**
 * Guard an action that cannot be undone. A policy decides, a person signs, and it runs once.
 *
 *     const refund = new Client().guard("payments.refund", async (args: Refund) => { … });
 */

export { Client, type ClientOptions, type Guarded } from "./client.js";
export { current, type Run } from "./current.js";
export { AlreadyDone, ApiError, Denied, EpError, InvalidInput, NestedRefusal, NotExecuted, Pending, Unavailable } from "./errors.js";
export { offline } from "./offline.js";
export { type CallOptions, Permit } from "./permit.js";
export { type Check, type Demands, type Evidence, Report, type VerifyOptions } from "./report.js";
export type { Selection } from "./selection.js";
export type * as types from "./types.js";
export type { RequestView } from "./types.js";
export { verify, verifyMany } from "./verify.js";
