/** Encodes JavaScript values as exact JSON text. A value with no exact form is an error. */

import { isUtf8, types } from "./builtins.js";
import { invalid } from "./errors.js";

const MAX_DEPTH = 64;
/** A value that is shared many times over can be far larger as text than in memory. */
const MAX_VALUES = 2_000_000;

/** The JSON of a value, and a copy that holds exactly that and that nobody else can change. */
export interface Bound<T> {
  json: string;
  copy: T;
}

/** Each member is read once. An error names the top-level member at fault, or else `name`. */
export function bind<T>(value: T, name: string, takesBytes = true): Bound<T> {
  const path: (string | number)[] = [];
  let count = 0;

  function refuse(problem: string): never {
    const [argument, rest] = typeof path[0] === "string" ? [path[0], path.slice(1)] : [name, path];
    const steps = rest.slice(0, 8).map((step) => `[${JSON.stringify(step).slice(0, 40)}]`);
    throw invalid(`${argument.toWellFormed()}${steps.join("")} ${problem}`, argument);
  }

  function text(string: string): string {
    return string.isWellFormed() ? JSON.stringify(string) : refuse("holds a lone surrogate");
  }

  function number(double: number): string {
    if (!Number.isFinite(double)) refuse("is not a finite number");
    // From 1e21 on, JavaScript prints an exponent, so the text claims no false precision.
    const isRounded = Number.isInteger(double) && !Number.isSafeInteger(double) && Math.abs(double) < 1e21;
    return isRounded ? refuse("is beyond 2^53, where a Number skips integers; use a BigInt") : String(double);
  }

  function inside(step: string | number, item: unknown): Bound<unknown> {
    if (path.push(step) > MAX_DEPTH) refuse(`holds itself, or is nested more than ${MAX_DEPTH} deep`);
    if (++count > MAX_VALUES) refuse("is too large");
    const bound = visit(item);
    path.pop();
    return bound;
  }

  function visit(item: unknown): Bound<unknown> {
    if (item === null || typeof item === "boolean" || typeof item === "bigint") return { json: String(item), copy: item };
    if (typeof item === "string") return { json: text(item), copy: item };
    if (typeof item === "number") return { json: number(item), copy: item };
    if (types.isDate(item)) {
      const copy = new Date(item.getTime());
      return Number.isNaN(copy.getTime()) ? refuse("is an invalid date") : { json: JSON.stringify(copy), copy };
    }
    if (takesBytes && types.isUint8Array(item)) {
      // An object, so that it differs from text. UTF-8 stays readable for the approver.
      const bytes = Buffer.from(item);
      const json = JSON.stringify(isUtf8(bytes) ? { bytes: bytes.toString() } : { base64: bytes.toString("base64") });
      return { json, copy: Buffer.isBuffer(item) ? bytes : new Uint8Array(bytes) };
    }
    if (Array.isArray(item)) {
      const items = Array.from(item, (each, index) => inside(index, each));
      return { json: `[${items.map(({ json }) => json).join()}]`, copy: items.map(({ copy }) => copy) };
    }
    if (!isPlain(item)) refuse(`is of type ${kindOf(item)}, which has no exact JSON form`);
    const given = Object.entries(item).filter(([, member]) => member !== undefined);
    const members = given.map(([key, member]) => ({ key, ...inside(key, member) }));
    return {
      json: `{${members.map(({ key, json }) => `${text(key)}:${json}`).join()}}`,
      copy: Object.fromEntries(members.map(({ key, copy }) => [key, copy])),
    };
  }

  return visit(value) as Bound<T>;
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

function kindOf(item: unknown): string {
  return typeof item === "object" ? (item?.constructor?.name ?? "object") : typeof item;
}
