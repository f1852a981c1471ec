/** Calls the WebAssembly module of `bindings/wasm`. It imports nothing, so the auditor's page can include it. */

export type Call = "verify" | "verify_listed" | "to_json" | "why_not" | "describe";
export type Argument = string | Uint8Array | undefined;

/** The output of a call. If it failed, that is an error's message. */
export interface Reply {
  succeeded: boolean;
  text: string;
}

type Exports = Record<Call, (now: number) => number> & {
  memory: { buffer: ArrayBuffer };
  max_bytes(): number;
  push_argument(length: number): number;
  push_absent(): void;
  output_address(): number;
  output_length(): number;
};

// Node's types do not declare it.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

export function compileBase64(base64: string): object {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

/** An instance of the module. If a call throws, its state is unknown: make another. */
export class Instance {
  /** The most bytes in an argument. A longer one is refused. */
  readonly maxBytes: number;
  readonly #exports: Exports;

  constructor(module: object) {
    this.#exports = new WebAssembly.Instance(module).exports;
    this.maxBytes = this.#exports.max_bytes();
  }

  call(name: Call, args: Argument[], now: number): Reply {
    for (const argument of args) this.#push(argument);
    const succeeded = this.#exports[name](now) !== 0;
    const output = this.#memory(this.#exports.output_address(), this.#exports.output_length());
    return { succeeded, text: new TextDecoder().decode(output) };
  }

  #push(argument: Argument): void {
    if (argument === undefined) return this.#exports.push_absent();
    const limit = this.maxBytes + 1;
    const bytes = (typeof argument === "string" ? new TextEncoder().encode(argument.slice(0, limit)) : argument).subarray(0, limit);
    this.#memory(this.#exports.push_argument(bytes.length), bytes.length).set(bytes);
  }

  /** The view is valid until the memory next grows. An address arrives as a signed number. */
  #memory(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, length);
  }
}
