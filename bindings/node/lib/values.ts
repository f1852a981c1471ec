/** Encodes JavaScript values as exact JSON text. A value with no exact form is an error. It runs in browsers too. */

import { invalid } from "./errors.js";

const MAX_DEPTH = 64;
/** A value that is shared many times over can be far larger as text than in memory. */
const MAX_VALUES = 2_000_000;
const { Buffer: NodeBuffer }: Partial<typeof globalThis> = globalThis;

/** The JSON of a value, and a copy that holds exactly that and that nobody else can change. */
export interface Bound<T> {
  json: string;
  copy: T;
}

/** Each member is read once. An error names the top-level member at fault, or else `name`. */
export function bind<T>(value: T, name: string, takesBytes = true): Bound<T> {
  const copier = new Copier(name, takesBytes);
  const copy = copier.copy(value) as T;
  // `JSON.stringify` is several times as fast, but would obey a `toJSON` that was added to every object or array.
  return { json: copier.isStandard && !("toJSON" in []) ? JSON.stringify(copy) : write(copy), copy };
}

/** The copy that `bind` makes. */
export function copyOf<T>(value: T, name: string): T {
  return new Copier(name, true).copy(value) as T;
}

/** Copies one value, and checks that it has an exact JSON form. */
class Copier {
  readonly #name: string;
  readonly #takesBytes: boolean;
  readonly #path: (string | number)[] = [];
  #count = 0;
  /** Whether the value has no BigInt and no bytes, for which JSON has no standard form. */
  isStandard = true;

  constructor(name: string, takesBytes: boolean) {
    this.#name = name;
    this.#takesBytes = takesBytes;
  }

  copy(item: unknown): unknown {
    if (typeof item === "string") return this.#text(item);
    if (typeof item === "number") return this.#number(item);
    if (item === null || typeof item === "boolean") return item;
    if (typeof item === "bigint") {
      this.isStandard = false;
      return item;
    }
    if (Array.isArray(item)) return Array.from(item, (each, index) => this.#inside(index, each));
    // An object literal is spared the slower tests below.
    if (typeof item === "object" && Object.getPrototypeOf(item) === Object.prototype) return this.#object(item);
    if (isDate(item)) {
      const copy = new Date(item.getTime());
      return Number.isNaN(copy.getTime()) ? this.#refuse("is an invalid date") : copy;
    }
    if (this.#takesBytes && isBytes(item)) {
      this.isStandard = false;
      return NodeBuffer?.isBuffer(item) ? NodeBuffer.from(item) : new Uint8Array(item);
    }
    return isPlain(item) ? this.#object(item) : this.#refuse(`is of type ${kindOf(item)}, which has no exact JSON form`);
  }

  #object(item: object): object {
    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(item)) {
      const member = (item as Record<string, unknown>)[key];
      if (member === undefined) continue;
      const value = this.#inside(this.#text(key), member);
      // To assign an inherited name, such as `__proto__`, could call a setter.
      if (key in Object.prototype) Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
      else copy[key] = value;
    }
    return copy;
  }

  #inside(step: string | number, item: unknown): unknown {
    if (this.#path.push(step) > MAX_DEPTH) this.#refuse(`holds itself, or is nested more than ${MAX_DEPTH} deep`);
    if (++this.#count > MAX_VALUES) this.#refuse("is too large");
    const copy = this.copy(item);
    this.#path.pop();
    return copy;
  }

  #text(string: string): string {
    return string.isWellFormed() ? string : this.#refuse("holds a lone surrogate");
  }

  #number(double: number): number {
    if (!Number.isFinite(double)) this.#refuse("is not a finite number");
    // From 1e21 on, JavaScript prints an exponent, so the text claims no false precision.
    const isRounded = Number.isInteger(double) && !Number.isSafeInteger(double) && Math.abs(double) < 1e21;
    return isRounded ? this.#refuse("is beyond 2^53, where a Number skips integers; use a BigInt") : double;
  }

  #refuse(problem: string): never {
    const path = this.#path;
    const [argument, rest] = typeof path[0] === "string" ? [path[0], path.slice(1)] : [this.#name, path];
    const steps = rest.slice(0, 8).map((step) => `[${JSON.stringify(step).slice(0, 40)}]`);
    throw invalid(`${argument.toWellFormed()}${steps.join("")} ${problem}`, argument);
  }
}

/** The JSON of a value that a `Copier` made. */
function write(item: unknown): string {
  if (typeof item === "bigint") return String(item);
  if (typeof item !== "object" || item === null) return JSON.stringify(item);
  if (item instanceof Date) return `"${item.toISOString()}"`;
  if (isBytes(item)) return bytesJson(item);
  if (Array.isArray(item)) return `[${item.map(write).join()}]`;
  return `{${Object.entries(item).map(([key, member]) => `${JSON.stringify(key)}:${write(member)}`).join()}}`;
}

export function encode(value: unknown, name: string): string {
  return bind(value, name).json;
}

/** A tool's result as JSON, if it has that form. No result is `null`. */
export function encodeResult(result: unknown): string | undefined {
  try {
    return bind(result ?? null, "result", false).json;
  } catch {
    return undefined;
  }
}

/** Refuses a lone surrogate, which the addon would silently replace with U+FFFD. */
export function checkedText(text: string, name: string): string {
  if (typeof text !== "string" || !text.isWellFormed()) throw invalid(`${name} must be well-formed text`, name);
  return text;
}

/** Refuses unknown options, because a misspelt `callId` would silently allow replays. */
export function refuseUnknown(options: object): void {
  const [name] = Object.keys(options);
  if (name !== undefined) throw invalid(`there is no option ${name}`, name);
}

/** An option that is `undefined` leaves its default, such as a delegation, in place. */
export function withDefaults<T extends object>(defaults: T, given: T | undefined): T {
  return { ...defaults, ...Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== undefined)) };
}

export function milliseconds(time: number | boolean, name: string): number {
  if (typeof time === "boolean") return time ? Number.MAX_SAFE_INTEGER : 0;
  if (!(time >= 0)) throw invalid(`${name} is a number of milliseconds`, name);
  return Math.min(Math.ceil(time), Number.MAX_SAFE_INTEGER);
}

/** Whether it is a plain object, from any realm. */
export function isPlain(item: unknown): item is object {
  const prototype = typeof item === "object" && Object.getPrototypeOf(item);
  return prototype === null || (Boolean(prototype) && Object.getPrototypeOf(prototype) === null);
}

/** Whether it is a date, from any realm. Only a real one has a time that `getTime` can read. */
function isDate(item: unknown): item is Date {
  if (Object.prototype.toString.call(item) !== "[object Date]" && !(item instanceof Date)) return false;
  try {
    Date.prototype.getTime.call(item);
    return true;
  } catch {
    return false;
  }
}

function isBytes(item: unknown): item is Uint8Array {
  return ArrayBuffer.isView(item) && (item as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

/** An object, so that it differs from text. UTF-8 stays readable for the approver. */
function bytesJson(bytes: Uint8Array): string {
  try {
    return JSON.stringify({ bytes: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) });
  } catch {
    const base64 = NodeBuffer?.from(bytes).toString("base64");
    return JSON.stringify({ base64: base64 ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) });
  }
}

function kindOf(item: unknown): string {
  return typeof item === "object" ? (item?.constructor?.name ?? "object") : typeof item;
}
