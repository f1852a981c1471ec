import { decode } from "./decode.js";
import type { Json, RequestView } from "./types.js";

interface Fault {
  kind?: keyof typeof KINDS;
  code: string;
  message: string;
  request_id?: string | null;
  request?: RequestView;
  status?: number;
  result?: string | null;
}

/** The tool did not run. The message says what to do next, and can be handed to a model. */
export class EpError extends Error {
  /** The stable name for the cause. */
  readonly code: string;
  readonly requestId: string | undefined;

  /** @internal */
  constructor(fault: Fault) {
    super(fault.message);
    this.name = new.target.name;
    this.code = fault.code;
    this.requestId = fault.request_id ?? undefined;
  }
}

/** People must sign first. Give them `url`, and ask again later. */
export class Pending extends EpError {
  readonly url: string | undefined;
  /** It is not enumerable, so that logging the error does not log the request's secret key. */
  declare readonly request: RequestView;

  /** @internal */
  constructor(fault: Fault) {
    super(fault);
    this.url = fault.request?.url ?? undefined;
    Object.defineProperty(this, "request", { value: fault.request });
  }
}

/** The gate or a person refused the action. */
export class Denied extends EpError {}

/** This call already ran. */
export class AlreadyDone extends EpError {
  /** What the first run returned, or `undefined` if the gate has not kept it. It is not enumerable, so that it is not logged. */
  declare readonly result: Json | undefined;

  /** @internal */
  constructor(fault: Fault) {
    super(fault);
    Object.defineProperty(this, "result", { value: fault.result ? decode<Json[]>(`[${fault.result}]`)[0] : undefined });
  }
}

/** An argument or a setting could not be understood. */
export class InvalidInput extends EpError {
  /** The argument that cannot be bound exactly, if that is the cause. */
  argument?: string;
}

/** The gate's store or server could not be used. */
export class Unavailable extends EpError {}

/** The call was rejected before it reached the gate, for example for a wrong key. */
export class ApiError extends EpError {
  readonly status: number;

  /** @internal */
  constructor(fault: Fault) {
    super(fault);
    this.status = fault.status ?? 0;
  }
}

/** A tool throws this when it is certain that it had no effect, so a retry needs no signature. */
export class NotExecuted extends Error {
  override name = "NotExecuted";
}

/** The tool started, and may have had an effect, but then threw an `EpError`: the `cause`. */
export class NestedRefusal extends Error {
  override name = "NestedRefusal";

  /** @internal */
  constructor(cause: EpError) {
    super(`the tool started, and may have had an effect. A call that it made failed: ${cause.message}`, { cause });
  }
}

const KINDS = {
  pending: Pending,
  denied: Denied,
  already_done: AlreadyDone,
  invalid: InvalidInput,
  unavailable: Unavailable,
  api: ApiError,
};

/** @internal */
export function invalid(message: string, argument?: string): InvalidInput {
  return Object.assign(new InvalidInput({ code: "invalid_input", message }), { argument });
}

/** Makes the typed error. The addon's message is a fault as JSON, or plain text if the addon was misused. */
function typed(error: unknown): EpError {
  const { message } = error as Error;
  if (!message.startsWith("{")) return invalid(message);
  const fault: Required<Fault> = decode(message);
  return new KINDS[fault.kind](fault);
}

/** @internal */
export function native<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw typed(error);
  }
}

/**
 * Awaits a call of the addon, with typed errors. It rejects early if `signal` aborts, and may also throw.
 * @internal
 */
export function promised<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const start = () => native(call).catch((error) => Promise.reject(typed(error)));
  return signal ? unlessAborted(start, signal) : start();
}

/**
 * Rejects as soon as `signal` aborts. The work continues, and its result is ignored.
 * @internal
 */
export function unlessAborted<T>(start: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    (async () => start())().then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
