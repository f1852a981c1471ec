/** The current run, which a guarded tool can read. */

import { AsyncLocalStorage } from "./builtins.js";

/** One run of a guarded action. */
export interface Run {
  /** The id of the request that was consumed for this run. A retry has a different one. */
  readonly requestId: string;
  /** A key for the service that the tool calls. Retries of a failed or unknown run share it. */
  readonly idempotencyKey: string;
  /** Why the lease was lost, if it expired and the run was then resolved or retried. */
  readonly lost: string | null;
}

/** @internal */
export const running = new AsyncLocalStorage<Run>();

/** The run of the guarded tool that calls this. `undefined` outside one. */
export function current(): Run | undefined {
  return running.getStore();
}
