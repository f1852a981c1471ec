/**
 * Values that are generated while a call's arguments are parsed, such as a UUID or a time.
 *
 * Each parse gives other values, so they play no part in finding a replay's request. A call that is
 * resumed gets the first ones back, since those were signed.
 */

import { isDeepStrictEqual, types } from "./builtins.js";
import { decode } from "./decode.js";
import { encode, isPlain } from "./values.js";

type Path = readonly string[];

/** The option by which an adapter gives a call's `Generated`. */
export const GENERATED = Symbol("generated");

export class Generated {
  readonly #given: unknown;
  readonly #paths: Path[];

  /** `parsed` is what a schema made of the model's JSON value `given`. */
  constructor(parsed: unknown, given: unknown) {
    this.#given = given;
    this.#paths = [...addedTo(given, parsed, [])];
  }

  /** What all replays of a call share: the model's own arguments, and all of `json` that is not generated. */
  origin(json: string): string | undefined {
    if (this.#paths.length === 0) return undefined;
    const rest = decode(json);
    for (const path of this.#paths) replaceAt(rest, path, () => null);
    const withBigInts = (_: string, value: unknown) => (typeof value === "bigint" ? `${value}n` : value);
    return JSON.stringify([this.#given, rest], withBigInts);
  }

  /** Puts the generated values of the JSON text `first` into `args`. Returns whether the two are then equal. */
  restore(args: unknown, first: string): boolean {
    const wanted = decode(first);
    try {
      for (const path of this.#paths) replaceAt(args, path, (value) => asTypeOf(value, partAt(wanted, path)));
      return isDeepStrictEqual(decode(encode(args, "args")), wanted);
    } catch {
      return false;
    }
  }
}

function* addedTo(given: any, parsed: any, path: Path): Iterable<Path> {
  const areLists = Array.isArray(given) && Array.isArray(parsed) && given.length === parsed.length;
  if (!areLists && !(isPlain(given) && isPlain(parsed))) return;
  for (const [name, member] of Object.entries(parsed)) {
    if (member === undefined) continue;
    if (Object.hasOwn(given, name)) yield* addedTo(partAt(given, [name]), member, [...path, name]);
    else yield [...path, name];
  }
}

function partAt(value: any, path: Path): any {
  return path.reduce((here, step) => here[step], value);
}

function replaceAt(value: unknown, path: Path, change: (old: unknown) => unknown): void {
  const [holder, name] = [partAt(value, path.slice(0, -1)), path.at(-1) ?? ""];
  holder[name] = change(holder[name]);
}

/** The JSON value `first`, with the types that `value` has. */
function asTypeOf(value: any, first: any): unknown {
  if (types.isDate(value)) return new Date(first);
  if (typeof value === "bigint") return BigInt(first);
  if (types.isUint8Array(value)) {
    const bytes = first.bytes === undefined ? Buffer.from(first.base64, "base64") : Buffer.from(first.bytes);
    return Buffer.isBuffer(value) ? bytes : new Uint8Array(bytes);
  }
  if (Array.isArray(first)) return first.map((item, index) => asTypeOf(value?.[index], item));
  if (!isPlain(first)) return first;
  return Object.fromEntries(Object.entries(first).map(([name, member]) => [name, asTypeOf(value?.[name], member)]));
}
