/** The OpenTelemetry span of one call. It holds no argument, result or exception, since any of those could be a secret. */

import { AlreadyDone, Denied, EpError, Pending } from "./errors.js";
import type { Started } from "./native.js";
import type { Outcome } from "./types.js";

type Attributes = Record<string, string | undefined>;

interface Span {
  setAttributes(attributes: Attributes): unknown;
  setStatus(status: { code: number }): unknown;
  end(): void;
}

/** What a program has registered with `@opentelemetry/api`, as far as it is used here. */
interface Registered {
  trace?: {
    getTracer(name: string): { startActiveSpan<T>(name: string, options: { attributes: Attributes }, work: (span: Span) => T): T };
  };
  context?: { active(): unknown; with<T>(context: unknown, work: () => T): T };
}

/** Where every copy of version 1 of the API keeps that. Reading it here spares depending on the package. */
const REGISTERED = Symbol.for("opentelemetry.js.api.1");
const STATUS_ERROR = 2;

/**
 * A span from a call's request to its outcome.
 * @internal
 */
export class CallSpan {
  #span: Span | undefined;
  /** Calls `tool` with this as the active span, so that the tool's own spans are its children. */
  readonly within: <T>(tool: () => T) => T;

  private constructor(span: Span, contexts: Registered["context"]) {
    const context = contexts?.active();
    this.#span = span;
    this.within = (tool) => (contexts ? contexts.with(context, tool) : tool());
  }

  /** Starts the span, if the program traces. */
  static start(action: string): CallSpan | undefined {
    const api = (globalThis as { [REGISTERED]?: Registered })[REGISTERED];
    const tracer = api?.trace?.getTracer("ep-sdk");
    return tracer?.startActiveSpan(`ep.guard ${action}`, { attributes: { "ep.action": action } }, (span) => new CallSpan(span, api?.context));
  }

  grant({ requestId, decision }: Started): void {
    this.#span?.setAttributes({ "ep.request_id": requestId, "ep.decision": decision });
  }

  /** Ends the span of a call that got no permit. A refusal is an answer, and not an error. */
  endUnrun(error: unknown): void {
    if (!(error instanceof EpError)) return this.#end({}, false);
    const decision = error instanceof Pending ? "pending" : error instanceof Denied ? "denied" : error instanceof AlreadyDone ? "already_done" : undefined;
    this.#end({ "ep.request_id": error.requestId, "ep.decision": decision, "ep.code": error.code }, decision === undefined);
  }

  endRun(outcome: Outcome): void {
    this.#end({ "ep.outcome": outcome }, outcome === "failed" || outcome === "unknown");
  }

  #end(attributes: Attributes, isError: boolean): void {
    this.#span?.setAttributes(attributes);
    if (isError) this.#span?.setStatus({ code: STATUS_ERROR });
    try {
      this.#span?.end();
    } catch (failure) {
      // A faulty span processor must not take the tool's result from the caller.
      process.emitWarning(`ep: the span of a call could not be ended: ${failure}`);
    }
    this.#span = undefined;
  }
}
