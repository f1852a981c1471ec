/** For the Vercel AI SDK. */

import { types } from "./builtins.js";
import type { Client } from "./client.js";
import { AlreadyDone, EpError, invalid } from "./errors.js";
import { GENERATED, Generated } from "./generated.js";
import { digest, identityOf, type ToolCall } from "./identity.js";
import type { CallOptions, Permit } from "./permit.js";
import { receiverOf, type Selection, Selector } from "./selection.js";
import { checkedText, isPlain } from "./values.js";

interface Tool {
  inputSchema?: unknown;
  execute?: (input: any, call: any) => unknown;
  onInputAvailable?: (call: any) => unknown;
}

export type { ToolCall };

/** Text, or a function that finds it for a call. */
type Name = string | ((call: ToolCall) => string | undefined | Promise<string | undefined>);

export interface ToolOptions extends Omit<CallOptions, "callId" | "context">, Selection {
  /** Replaces the id that the adapter derives. A function may return `undefined` to keep that one. */
  callId?: Name;
  /** The conversation's id, which the SDK does not know. Set it so that a replay gets its result. */
  conversation?: Name;
  /** Facts that the program knows, or a function that finds them for a call. They are shown and signed too. */
  context?: Record<string, unknown> | ((call: ToolCall) => object | undefined | Promise<object | undefined>);
}

/** A result, as the gate keeps it. No id from a provider is sure to be unique, so only the same step may have it. */
interface Kept {
  step?: string;
  result: unknown;
}

const MAY_BE_A_REPLAY =
  "a call with the same id and arguments has already run, perhaps in another conversation. " +
  "This may be a replay of it or a new call, and it was NOT executed. Ask a person whether it " +
  "should run. The program can tell such calls apart by setting `conversation` or `callId`";

const guarded = new WeakSet<object>();
/** For each input that the SDK has parsed, the JSON value that the model wrote. */
const written = new WeakMap<object, unknown>();
/** For each input, how many calls before it in the same step had the same id and arguments. */
const positions = new WeakMap<object, number>();

/**
 * The same tool, which runs only when the gate lets `action` run. A replay in a named conversation gets the first
 * run's result. A refusal is a tool error, whose message the model receives. In `include` and `ignore`,
 * `context` is the `experimental_context` of the call.
 */
export function guardTool<T extends Tool>(ep: Client, action: string, tool: T, settings: ToolOptions = {}): T {
  const { include, ignore, callId, conversation, context: facts, ...options } = settings;
  if (typeof ep?.permit !== "function") throw invalid("the first argument is a Client", "ep");
  checkedText(action, "action");
  const original = tool?.execute;
  if (typeof original !== "function") throw invalid("the tool has no execute function");
  const selector = new Selector({ include, ignore }, ["this", "context"]);
  const receiver = receiverOf(original);
  const takesContext = original.length > 1 || /experimental_context|^[^)]*\.\.\.\w+\)/.test(String(original));

  const execute = async (input: any, call: ToolCall = { toolCallId: "" }) => {
    const [named, conversationId] = [await valueFor(call, callId, "callId"), await valueFor(call, conversation, "conversation")];
    const { callId: derived, step } = identityOf(call, action, conversationId, positions.get(input));
    const asked: CallOptions = {
      ...options,
      ...(!named && !step && { keepResult: false }),
      context: typeof facts === "function" ? await facts(call) : facts,
      callId: named || derived,
      signal: AbortSignal.any([call.abortSignal, options.signal].filter((each) => each !== undefined)),
      [GENERATED]: new Generated(input, written.get(input)),
    };
    const context = { value: call.experimental_context, hasState: takesContext && call.experimental_context !== undefined };
    let permit: Permit, args: unknown;
    try {
      [permit, args] = await selector.acquire(input, { this: receiver(tool), context }, (signed) => ep.permit(action, signed, asked));
    } catch (error) {
      if (error instanceof AlreadyDone) {
        if (named && error.result !== undefined) return error.result;
        const kept = error.result as Kept | undefined;
        if (step && kept?.step === step) return kept.result;
        // To run could repeat an effect, and the first result could be another user's, so it gets neither.
        if (!named && (kept || !step)) error.message = MAY_BE_A_REPLAY;
      }
      if (error instanceof EpError) error.message = `${error instanceof AlreadyDone ? "Not run again" : "NOT executed"}: ${error.message}`;
      throw error;
    }
    let result: unknown;
    await permit.perform(async () => {
      result = await lastOf(await original.call(tool, args, call));
      // An MCP tool returns its error, and does not throw it.
      if (isPlain(result) && "isError" in result && result.isError === true) await permit.report("failed");
      return named || types.isGeneratorObject(result) ? result : ({ step, result: result ?? null } satisfies Kept);
    });
    return result;
  };
  guarded.add(execute);

  const seen = new WeakMap<object, Map<string, number>>();
  const onInputAvailable = (call: ToolCall & { input: unknown }) => {
    if (call.messages && isPlain(call.input)) {
      const counts = seen.get(call.messages) ?? new Map<string, number>();
      const key = digest([call.toolCallId, written.get(call.input) ?? call.input]);
      const position = counts.get(key) ?? 0;
      positions.set(call.input, position);
      seen.set(call.messages, counts.set(key, position + 1));
    }
    return tool.onInputAvailable?.(call);
  };
  return { ...tool, inputSchema: recording(tool.inputSchema), execute, onInputAvailable };
}

/**
 * `guardTool` for each of `tools`, such as those of an MCP client. Each action is the tool's name, after
 * `prefix` and a dot. The tools named in `skip`, and those that are already guarded, stay as they are.
 */
export function guardTools<T extends Record<string, Tool>>(
  ep: Client,
  tools: T,
  { prefix, skip = [], ...settings }: ToolOptions & { prefix?: string; skip?: readonly string[] } = {},
): T {
  if (Object.prototype.toString.call(tools) !== "[object Object]" && !types.isModuleNamespaceObject(tools)) {
    throw invalid("tools is an object that has each tool under its name. If it is a promise, await it", "tools");
  }
  if (!Array.isArray(skip)) throw invalid("skip is a list of names", "skip");
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (skip.includes(name) || (tool?.execute && guarded.has(tool.execute))) return [name, tool];
    if (!tool?.execute) throw invalid(`${name} has no execute function, so it cannot be guarded. Name it in skip`, name);
    return [name, guardTool(ep, prefix ? `${prefix}.${name}` : name, tool, settings)];
  });
  return Object.fromEntries(entries);
}

/** Anything but text is refused, since two objects could look alike as JSON and so share their results. */
async function valueFor(call: ToolCall, option: Name | undefined, name: string): Promise<string | undefined> {
  const value = typeof option === "function" ? await option(call) : option;
  return value === undefined || value === null ? undefined : checkedText(value, name);
}

/** `schema`, which also notes what each input was parsed from. The SDK gives a tool only the parsed one. */
function recording(schema: unknown): unknown {
  if (!schema) return schema;
  const parser = parserOf(schema);
  const parse = parser?.validate;
  if (!parse) return schema;
  const validate = async (given: unknown) => {
    const copy = structuredClone(given);
    const result = await parse(given);
    if (result.success && isPlain(result.value)) written.set(result.value, copy);
    return result;
  };
  // The SDK sees one of its own schemas, and the program still finds its schema's methods.
  const members = { ...Object.getOwnPropertyDescriptors(parser), validate: { value: validate } };
  return Object.create(typeof schema === "object" ? schema : null, members);
}

function parserOf(schema: unknown): { validate?: (given: unknown) => any } | undefined {
  try {
    return require("ai").asSchema(schema);
  } catch (error) {
    process.emitWarning(`ep: a default that this tool's schema generates will make each replay a new action: ${error}`);
    return undefined;
  }
}

/** A tool that streams has not ended until its last result, which is the one that the model gets. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const each of result as AsyncIterable<unknown>) last = each;
  return last;
}
