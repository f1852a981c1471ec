/** Permits: getting one from the gate, and reporting the outcome of its run. */

import { types } from "./builtins.js";
import { type Run as Running, running } from "./current.js";
import { decode } from "./decode.js";
import { EpError, NestedRefusal, NotExecuted, invalid, native, promised, unlessAborted } from "./errors.js";
import { GENERATED, type Generated } from "./generated.js";
import { addon, type Call, type Gate, type Started } from "./native.js";
import { CallSpan } from "./spans.js";
import type { Command, Outcome, RequestView } from "./types.js";
import { bind, checkedText, copyOf, encode, encodeResult, milliseconds, refuseUnknown } from "./values.js";

/** The options of one call. */
export interface CallOptions {
  /** With the same arguments, this always finds the same request, so a replay never runs again. */
  callId?: string;
  /** `false` keeps the gate from storing the result of a call that has an id. */
  keepResult?: boolean;
  /** The delegation to act under. Its limits apply to the call. */
  delegation?: string;
  /** The accepted handshake to spend. */
  handshake?: string;
  /** Facts that the program knows, such as who is signed in. They are shown and signed too. */
  context?: object;
  /** The command that performs the action, if there is one. */
  command?: Command;
  /** Milliseconds to wait for people before `Pending` is thrown. `true` waits until they decide. */
  wait?: number | boolean;
  /** Sees the request when a wait begins, after each change, and just before the tool runs. */
  onChange?: (request: RequestView) => unknown;
  /** Gives up before the tool starts. After that, the tool must handle the signal itself. */
  signal?: AbortSignal;
  /** @internal */
  [GENERATED]?: Generated;
}

/** Each `NotExecuted` that has ended a run, and so says nothing about another. */
const spent = new WeakSet<NotExecuted>();

/** Permission to run one action, once. Its lease is renewed until the outcome is reported. */
export class Permit<Args = unknown> {
  readonly #call: Call;
  readonly #args: Args;
  readonly #started: Started;
  #request: RequestView | undefined;
  readonly #keepsResult: boolean;
  readonly #span: CallSpan | undefined;
  /** The run, which has the idempotency key and tells whether the lease was lost. */
  readonly current: Running;
  #state: "new" | "running" | "reported" = "new";

  private constructor(call: Call, args: Args, started: Started, keepsResult: boolean, span?: CallSpan) {
    this.#span = span;
    this.#keepsResult = keepsResult;
    this.#call = call;
    this.current = started;
    this.#args = args;
    this.#started = started;
  }

  /** Exactly what may be done: a new copy of the arguments as they were hashed. */
  get args(): Args {
    return copyOf(this.#args, "args");
  }

  /** The request that was consumed, with its id and its approvers' comments. */
  get request(): RequestView {
    return (this.#request ??= decode<RequestView>(native(() => this.#started.request())));
  }

  /** @internal The arguments themselves, for a caller that uses this permit through `perform` alone. */
  takeArgs(): Args {
    return this.#args;
  }

  /** @internal */
  static async acquire<Args>(gate: Gate, action: string, args: Args, options: CallOptions, request?: string): Promise<Permit<Args>> {
    const { callId, keepResult = true, delegation, handshake, context, command, wait = 0, onChange, signal, ...unknown } = options;
    refuseUnknown(unknown);
    if (typeof keepResult !== "boolean") throw invalid("keepResult is true or false", "keepResult");
    const { json, copy } = bind(args, "args");
    const generated = callId === undefined ? undefined : options[GENERATED];
    const origin = generated?.origin(json);
    const tags = { call_id: callId, delegation, handshake, context, command, request, origin, wait_ms: milliseconds(wait, "wait") };
    const name = checkedText(action, "action");
    const encoded = encode(tags, "options");
    signal?.throwIfAborted();
    const call = native(() => gate.prepare(name, json, encoded));
    const span = CallSpan.start(name);
    try {
      for (;;) {
        const isGranted = await promised(() => call.step(), signal);
        const update = isGranted && !onChange ? null : native(() => call.takeUpdate());
        if (update && onChange) await unlessAborted(() => onChange(decode(update.request)), signal);
        else if (update?.waitingFor) console.error(update.waitingFor);
        if (!isGranted) continue;
        signal?.throwIfAborted();
        const started = native(() => call.start());
        span?.grant(started);
        const permit = new Permit(call, copy, started, keepResult && callId !== undefined, span);
        if (origin === undefined || generated?.restore(copy, native(() => call.args()))) return permit;
        await permit.report("not_executed");
        throw invalid("a value that was generated for the first call cannot be restored, so it did not run");
      }
    } catch (error) {
      span?.endUnrun(error);
      await call.abandon();
      throw error;
    }
  }

  /** Gives the gate `result` with the report of a success, for a replay of this call. `run` does that itself. */
  keepResult(result: unknown): void {
    const json = this.#keepsResult && this.#state !== "reported" ? encodeResult(result) : undefined;
    if (json !== undefined) native(() => this.#call.keepResult(json));
  }

  /** Reports how the run ended. Approvers see `note`, and the ledger keeps it. */
  async report(outcome: Outcome, note?: string): Promise<void> {
    const text = note === undefined ? undefined : checkedText(note, "note");
    if (this.current.lost) process.emitWarning(`ep: ${this.current.lost}`);
    await promised(() => this.#call.report(outcome, text));
    this.#state = "reported";
    this.#span?.endRun(outcome);
  }

  /** Runs `tool`, and reports how it ended. If it throws anything but `NotExecuted`, the outcome is unknown. */
  run<Result>(tool: (args: Args) => Result): Promise<Awaited<Result>> {
    return this.perform(() => tool(this.args));
  }

  /** @internal `run`, for a tool that already has its arguments. */
  async perform<Result>(tool: () => Result): Promise<Awaited<Result>> {
    if (this.#state !== "new") throw invalid("this permit has already been used");
    this.#state = "running";
    let outcome: Outcome = "unknown";
    try {
      const start = () => running.run(this.current, tool);
      const result = await (this.#span ? this.#span.within(start) : start());
      if (types.isGeneratorObject(result)) throw new TypeError(NO_GENERATOR);
      outcome = addon.outcomeOf(false);
      this.keepResult(result);
      return result;
    } catch (error) {
      outcome = addon.outcomeOf(true, error instanceof NotExecuted ? spent.has(error) : undefined);
      if (error instanceof NotExecuted) spent.add(error);
      throw error instanceof EpError ? new NestedRefusal(error) : error;
    } finally {
      // A report that fails must not take the tool's result from the caller.
      if (this.#state === "running") await this.report(outcome).catch(warn);
      this.#span?.endRun(outcome);
    }
  }
}

/** @internal */
export const NO_GENERATOR = "a generator cannot be guarded: it would act after its run had been reported";

function warn(failure: unknown): void {
  process.emitWarning(`ep: the outcome was not recorded, and will count as unknown: ${failure}`);
}
