/**
 * A temporary gate for a program's own tests. It replaces the gate, and not the tool: an action that is allowed
 * or approved really runs.
 */

import { types } from "./builtins.js";
import { decode } from "./decode.js";
import { type EpError, invalid, native } from "./errors.js";
import { addon } from "./native.js";
import type { Pins, RequestView, UnverifiedReceipt } from "./types.js";
import { checkedText, encode, isPlain, refuseUnknown } from "./values.js";

export interface GateOptions {
  /** The policy's TOML text. With none, every action needs one approver. */
  policy?: string;
  /** People to enrol, besides those whom the policy names. They are the first to be asked to sign. */
  approvers?: readonly string[];
}

export interface ReviewOptions {
  /** The one person who acts. */
  by?: string;
  /** A comment for the agent. */
  comment?: string;
}

/** An error such as `Pending`, a request, or its id. */
export type RequestLike = EpError | RequestView | string;

/**
 * A real gate in a temporary folder, with approvers who sign on request and a clock that can be moved.
 *
 * Until it is closed, every client of the process uses it in place of its own gate. A process has one at a time.
 * Its methods are synchronous.
 */
export class Gate {
  readonly #native: InstanceType<typeof addon.TestGate>;
  readonly #closeAtExit = () => this.close();

  constructor(options: GateOptions = {}) {
    if (!isPlain(options as unknown)) throw invalid("the options are an object, such as { policy }");
    const { policy = "", approvers, ...unknown } = options;
    refuseUnknown(unknown);
    const settings = encode({ policy: checkedText(policy, "policy"), approvers }, "options");
    this.#native = native(() => new addon.TestGate(settings));
    // This also keeps the gate alive, so that garbage collection cannot end it in mid-test.
    process.once("exit", this.#closeAtExit);
  }

  /** Removes the gate. Clients then use their own gates again. */
  close(): void {
    this.#native.close();
    process.off("exit", this.#closeAtExit);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Replaces the policy, without any signature, and enrols the people whom it needs. */
  setPolicy(policy: string): void {
    this.#call({ set_policy: checkedText(policy, "policy") });
  }

  /** Has as many people sign a pending request as it needs, or only the person `by`. */
  approve(request: RequestLike, options: ReviewOptions = {}): RequestView {
    return this.#call({ approve: answer(request, options) });
  }

  /** Has one of an open request's approvers reject it, or the person `by`. */
  reject(request: RequestLike, options: ReviewOptions = {}): RequestView {
    return this.#call({ reject: answer(request, options) });
  }

  /** The gate's time. It starts as the system's, and runs on between moves. */
  now(): Date {
    return new Date(this.#call<number>("now"));
  }

  /** Moves the gate's clock forward by `time` milliseconds. */
  advance(time: number): void {
    if (typeof time !== "number" || !(time >= 0)) throw invalid("time is a number of milliseconds, and is not negative");
    this.#call({ advance_ms: Math.min(Math.round(time), Number.MAX_SAFE_INTEGER) });
  }

  /** Moves the gate's clock forward to `time`. */
  advanceTo(time: Date): void {
    if (!types.isDate(time) || Number.isNaN(time.getTime())) throw invalid("time is a valid Date");
    this.#call({ advance_to: time.toISOString() });
  }

  /** Every agent's requests, oldest first. */
  requests(): RequestView[] {
    return this.#call("requests");
  }

  /** The requests that wait for a signature, oldest first. */
  pending(): RequestView[] {
    return this.#call("pending");
  }

  /** The current state of a request. */
  get(request: RequestLike): RequestView {
    return this.#call({ get: idOf(request) });
  }

  /** The receipt of a consumed request, or the signed refusal of a refused one. */
  receipt(request: RequestLike): UnverifiedReceipt {
    return this.#call({ receipt: idOf(request) });
  }

  /** The public keys that verify this gate's receipts. */
  pins(): Pins {
    return this.#call("pins");
  }

  /** The people who are enrolled, in the order in which they are asked to sign. */
  approvers(): string[] {
    return this.#call("approvers");
  }

  /** The temporary folder. Another process can use the gate with that as its `EP_HOME`. */
  home(): string {
    return this.#call("home");
  }

  #call<T>(command: string | object): T {
    return decode(native(() => this.#native.call(JSON.stringify(command))));
  }
}

function answer(request: RequestLike, options: ReviewOptions): object {
  if (!isPlain(options as unknown)) throw invalid("the options are an object, such as { by }");
  const { by, comment, ...unknown } = options;
  refuseUnknown(unknown);
  const text = (value: string | undefined, name: string) => (value === undefined ? value : checkedText(value, name));
  return { request: idOf(request), by: text(by, "by"), comment: text(comment, "comment") };
}

function idOf(request: RequestLike): string {
  const given = request as Partial<EpError & RequestView> | null | undefined;
  const id = typeof request === "string" ? request : (given?.requestId ?? given?.id);
  if (typeof id !== "string") throw invalid("request is a Pending, a request or its id, and this names no request", "request");
  return checkedText(id, "request");
}
