/** What a tool can reach besides its arguments, such as `this`, and which parts of that are signed. */

import { invalid } from "./errors.js";
import type { Permit } from "./permit.js";
import { bind, copyOf, encode, isPlain } from "./values.js";

/** For a tool that uses `this`, whose state may decide what it does. */
export interface Selection {
  /** The parts that are signed, such as `"this.name"`. Policies see that one as `args.this.name`. */
  include?: readonly string[];
  /** What is left out on purpose, such as `"this"`. */
  ignore?: readonly string[];
}

/** A value that the tool gets as it is, and not as a copy. */
interface Shared {
  value: unknown;
  /** Whether it may hold state that the tool reads. */
  hasState: boolean;
}

type Acquire = (args: unknown) => Promise<Permit>;

/** Matches `this` or `super` in code. It skips prose, where a space and a word, or a full stop, come next. */
const USES_THIS = /(?<![\w$])(_?this\d*|super)(?![\w$]| +[a-z]|\.[ "'`])|\[native code\]/;
const COMMENT_LINE = /^\s*\/\/.*$/gm;
const ARROW = /^(async\s*)?(\(|[\w$]+\s*=>)/;

/** @internal Checks a selection once, and applies it to each call. */
export class Selector {
  readonly #paths: string[][];
  readonly #declared: Set<string>;

  constructor({ include = [], ignore = [] }: Selection, roots: string[]) {
    const choices = roots.join(" or ");
    if (!Array.isArray(ignore) || !ignore.every((name) => roots.includes(name))) {
      throw invalid(`ignore is a list that may hold ${choices}`, "ignore");
    }
    const isPath = (path: unknown) => typeof path === "string" && roots.includes(path.split(".", 1).join());
    if (!Array.isArray(include) || !include.every(isPath)) {
      throw invalid(`include is a list of paths that begin with ${choices}, such as "this.name"`, "include");
    }
    const nested = include.find((path: string) => include.some((other) => path.startsWith(`${other}.`)));
    if (nested) throw invalid(`include: ${nested} is inside another of its entries`, "include");
    this.#paths = include.map((path: string) => path.split("."));
    this.#declared = new Set([...ignore, ...this.#paths.flatMap((path) => path.slice(0, 1))]);
  }

  /** A permit for `args` and the included parts of `shared`, and a copy of `args` alone for the tool. */
  async acquire<Args>(args: Args, shared: Record<string, Shared>, acquire: Acquire): Promise<[Permit, Args]> {
    for (const [name, { hasState }] of Object.entries(shared)) {
      if (hasState && !this.#declared.has(name)) throw unsignedState(name);
    }
    if (this.#paths.length === 0) {
      const permit = await acquire(args);
      return [permit, permit.takeArgs() as Args];
    }
    const copy = copyOf(args, "args");
    const parts = bind(this.#partsOf(shared), "include");
    if (!isPlain(copy) || Object.keys(parts.copy).some((name) => Object.hasOwn(copy, name))) {
      throw invalid(`with include, the arguments are an object that has no member ${Object.keys(parts.copy).join(" or ")}`, "args");
    }
    const permit = await acquire({ ...copy, ...parts.copy });
    try {
      if (encode(this.#partsOf(shared), "include") !== parts.json) throw invalid(CHANGED, "include");
    } catch (error) {
      await permit.report("not_executed");
      throw error;
    }
    const own = Object.entries(permit.takeArgs() as object).filter(([name]) => !Object.hasOwn(parts.copy, name));
    return [permit, Object.fromEntries(own) as Args];
  }

  #partsOf(shared: Record<string, Shared>): object {
    const parts = Object.create(null);
    for (const path of this.#paths) {
      const [root = "", ...steps] = path;
      const value = steps.reduce((here: any, step) => here?.[step], shared[root]?.value);
      if (value === undefined) throw invalid(`include: there is no ${path.join(".")}`, root);
      const place = path.slice(0, -1).reduce((here, step) => (here[step] ??= Object.create(null)), parts);
      place[path.at(-1) ?? root] = value;
      const subclass = subclassName(shared[root]?.value);
      if (subclass !== undefined) parts[`${root}_class`] = subclass;
    }
    return parts;
  }
}

/**
 * @internal Returns a function that tells whether `tool` may read state through a given `this`.
 *
 * Private fields cannot be listed, and the `this` of an arrow or a bound function cannot be seen at
 * all. So this inspects the tool's source, and assumes that any instance of a class has state.
 */
export function receiverOf(tool: Function): (receiver: unknown) => Shared {
  const source = Function.prototype.toString.call(tool);
  const usesThis = USES_THIS.test(source.replace(COMMENT_LINE, ""));
  const hasOwnThis = ARROW.test(source) || String(tool.name).startsWith("bound ");
  return (value) => ({ value, hasState: usesThis && (hasOwnThis || holdsData(value)) });
}

/** The name of the value's class (or of the value, if it is a class) if that is a subclass, which may override what the tool uses. */
function subclassName(value: unknown): string | undefined {
  const kind: unknown = typeof value === "function" ? value : Object.getPrototypeOf(Object(value))?.constructor;
  if (typeof kind !== "function") return undefined;
  const extendsAnother = kind.prototype && Object.getPrototypeOf(Object.getPrototypeOf(kind.prototype) ?? Object.prototype) !== null;
  return extendsAnother ? String(kind.name) : undefined;
}

function holdsData(receiver: unknown): boolean {
  if (receiver === undefined || receiver === null) return false;
  if (!isPlain(receiver)) return true;
  const members = Object.values(Object.getOwnPropertyDescriptors(receiver));
  return members.some(({ value }) => typeof value !== "function");
}

const CHANGED = "what is included changed while the call waited, so the tool did not run. Ask again";

function unsignedState(name: string): Error {
  return invalid(
    `the tool may use ${name}, whose state nobody would sign. Say what decides the effect, as in ` +
      `include: ["${name}.name"], or that none of it does, with ignore: ["${name}"]`,
    name,
  );
}
