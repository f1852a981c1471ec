import { types } from "./builtins.js";
import { decode } from "./decode.js";
import { invalid, native, promised } from "./errors.js";
import { addon, type Gate, methods } from "./native.js";
import { type CallOptions, NO_GENERATOR, Permit } from "./permit.js";
import { receiverOf, type Selection, Selector } from "./selection.js";
import type { Api, Pins, RequestView, UnverifiedAttestation, UnverifiedReceipt } from "./types.js";
import { checkedText, copyOf, encode, milliseconds, refuseUnknown, withDefaults } from "./values.js";

/** Settings that are not given come from the environment. The default is an embedded gate. */
export interface ClientOptions {
  /** The folder of an embedded gate. */
  home?: string;
  /** The address of a server, with `apiKey`. */
  baseUrl?: string;
  apiKey?: string;
  /** The name that policies and approvers see. A server uses the key's name instead. */
  agent?: string;
  /** The approver who must sign. Only upstream's API needs this. */
  approver?: string;
  /** The delegation that every call is made under. */
  delegation?: string;
}

/** A tool behind the gate. Unless it runs, the promise rejects with `Pending`, `Denied` or another `EpError`. */
export type Guarded<Args, Result> = (args: Args, options?: CallOptions) => Promise<Awaited<Result>>;

interface Abortable {
  signal?: AbortSignal;
}

/** One agent's client for a gate. Only its constructor blocks, while it opens the store. */
export class Client {
  /** Every operation, such as those on delegations, commits and handshakes. */
  readonly api: Api;
  readonly #gate: Gate;

  constructor({ home, baseUrl, apiKey, agent, approver, delegation, ...unknown }: ClientOptions = {}) {
    refuseUnknown(unknown);
    const settings = encode({ home, base_url: baseUrl, api_key: apiKey, agent, approver, delegation }, "options");
    const gate = native(() => new addon.Gate(settings));
    this.#gate = gate;
    this.api = methods(addon.operations(), (name) => async (members = {}, { signal }: Abortable = {}) => {
      const text = encode(members, "members");
      return decode(await promised(() => gate.call(name, text), signal));
    });
  }

  /**
   * Lets `tool` run only when the gate lets `action` run. It gets a copy of the arguments, as they were hashed.
   * A tool that uses `this` needs `include: ["this.name"]` or `ignore: ["this"]`.
   */
  guard<Args, Result>(
    action: string,
    tool: (args: Args, context: Abortable & { request: RequestView }) => Result,
    { include, ignore, ...defaults }: CallOptions & Selection = {},
  ): Guarded<Args, Result> {
    if (typeof tool !== "function") throw invalid("the tool must be a function");
    if (types.isGeneratorFunction(tool)) throw invalid(NO_GENERATOR);
    const gate = this.#gate;
    const selector = new Selector({ include, ignore }, ["this"]);
    const receiver = receiverOf(tool);
    return async function (this: unknown, args = {} as Args, given): Promise<Awaited<Result>> {
      const options = withDefaults(defaults, given);
      const acquire = (signed: unknown) => Permit.acquire(gate, action, signed, options);
      const [permit, hashed] = await selector.acquire(args, { this: receiver(this) }, acquire);
      const context = {
        get request() {
          return permit.request;
        },
        signal: options.signal,
      };
      return permit.perform(() => tool.call(this, hashed, context));
    };
  }

  /** Requests, waits if `wait` is set, and consumes. Then use the permit's `run`, or `report`. */
  permit<Args>(action: string, args: Args, options: CallOptions = {}): Promise<Permit<Args>> {
    return Permit.acquire(this.#gate, action, args, options);
  }

  /** Requests an action without running it. The request may be approved, pending or refused. */
  async request(action: string, args: unknown, options: Abortable & Pick<CallOptions, "callId" | "context"> = {}): Promise<RequestView> {
    const { callId, context, signal, ...unknown } = options;
    refuseUnknown(unknown);
    return this.api.ask({ action: { name: action, args: copyOf(args, "args"), context }, call_id: callId }, { signal });
  }

  /** The request once it is no longer pending, or as it is after `timeout` milliseconds. */
  async wait(id: string, options: Abortable & { timeout?: number } = {}): Promise<RequestView> {
    const { timeout = Infinity, signal, ...unknown } = options;
    refuseUnknown(unknown);
    const timeoutMs = milliseconds(timeout, "timeout");
    const requestId = checkedText(id, "id");
    const waiter = native(() => new addon.Waiter(this.#gate, requestId, timeoutMs));
    for (;;) {
      const request = await promised(() => this.#gate.stepWait(waiter), signal);
      if (request !== null) return decode(request);
    }
  }

  /** Consumes an approved request. If several callers try, exactly one gets the permit. */
  async consume<Args>(id: string, action: string, args: Args, options: Pick<CallOptions, "context" | "signal"> = {}): Promise<Permit<Args>> {
    const { context, signal, ...unknown } = options;
    refuseUnknown(unknown);
    return Permit.acquire(this.#gate, action, args, { context, signal }, checkedText(id, "id"));
  }

  /** The current state of one of this agent's requests. */
  get(id: string, options?: Abortable): Promise<RequestView> {
    return this.api.get({ id }, options);
  }

  /** Withdraws one of this agent's open requests. */
  cancel(id: string, options?: Abortable): Promise<RequestView> {
    return this.api.cancel({ id }, options);
  }

  /** The receipt of a consumed request, or the signed refusal of a refused one. */
  receipt(id: string, options?: Abortable): Promise<UnverifiedReceipt> {
    return this.api.getReceipt({ id }, options);
  }

  /** The signed record of how a run ended. */
  attestation(id: string, options?: Abortable): Promise<UnverifiedAttestation> {
    return this.api.getAttestation({ id }, options);
  }

  /** The public keys that verify this gate's evidence. */
  pins(options?: Abortable): Promise<Pins> {
    return this.api.getPins({}, options);
  }

  /** Closes the store and the approval pages, once its permits and waits are done. */
  close(): Promise<void> {
    return this.#gate.close();
  }
}
