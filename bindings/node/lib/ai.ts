/** For the Vercel AI SDK. */

import { createHash } from "node:crypto";

import type { Client } from "./client.js";
import { AlreadyDone, EpError, invalid } from "./errors.js";
import { GENERATED, Generated } from "./generated.js";
import type { CallOptions, Permit } from "./permit.js";
import { receiverOf, type Selection, Selector } from "./selection.js";
import { isPlain } from "./values.js";

interface Tool {
  inputSchema?: unknown;
  execute?: (input: any, call: any) => unknown;
  onInputAvailable?: (call: any) => unknown;
}

/** The second argument of a tool's `execute`. */
export interface ToolCall {
  toolCallId: string;
  messages?: readonly { content: unknown }[];
  abortSignal?: AbortSignal;
  experimental_context?: unknown;
}

export interface ToolOptions extends Omit<CallOptions, "callId">, Selection {
  /** Replaces the id that the adapter derives. A function may return `undefined` to keep that one. */
  callId?: string | ((call: ToolCall) => string | undefined);
  /** The conversation's id, which the SDK does not know. Set it if the provider's call ids are empty or numbered. */
  conversation?: string | ((call: ToolCall) => string | undefined);
}

/** Matches an id that is empty or only counts calls, such as `c1`, `call_0` or `functions.refund:1`. */
const COUNTER = /(^[a-z]{0,2}|[^0-9a-z]|call|tool)[0-9]{0,4}$/i;
const MAX_PLAIN_ID = 128;
const MAY_BE_A_REPLAY =
  "a call with the same id and arguments was already made, perhaps in another conversation. " +
  "The provider reuses its ids, so this may be a new call, and it was NOT executed. Ask a person whether it " +
  "should run. The program can tell such calls apart by setting `conversation` or `callId`";

const guarded = new WeakSet<object>();
/** For each input that the SDK has parsed, the JSON value that the model wrote. */
const written = new WeakMap<object, unknown>();
/** For each input, how many calls before it in the same step had the same id and arguments. */
const positions = new WeakMap<object, number>();

/**
 * The same tool, which runs only when the gate lets `action` run. A replay gets the first run's result. A
 * refusal is a tool error, whose message the model receives. In `include` and `ignore`, `context` is
 * the `experimental_context` of the call.
 */
export function guardTool<T extends Tool>(ep: Client, action: string, tool: T, settings: ToolOptions = {}): T {
  const { include, ignore, callId, conversation, ...options } = settings;
  const original = tool.execute;
  if (typeof original !== "function") throw invalid("the tool has no execute function");
  const selector = new Selector({ include, ignore }, ["this", "context"]);
  const receiver = receiverOf(original);
  const takesContext = original.length > 1 || /experimental_context|^[^)]*\.\.\.\w+\)/.test(String(original));

  const execute = async (input: any, call: ToolCall) => {
    const [named, conversationId] = [valueFor(call, callId), valueFor(call, conversation)];
    const isReused = isCounter(call.toolCallId ?? "", action);
    // Two conversations can begin alike. To run the second call could then repeat an effect, and the first
    // result could be another user's, so it gets neither.
    const isAmbiguous = !named && isReused && !(conversationId && call.messages?.length);
    const asked: CallOptions = {
      ...options,
      ...(isAmbiguous && { keepResult: false }),
      callId: named || callIdOf(call, isReused, conversationId, positions.get(input)),
      signal: AbortSignal.any([call.abortSignal, options.signal].filter((each) => each !== undefined)),
      [GENERATED]: new Generated(input, written.get(input)),
    };
    const context = { value: call.experimental_context, hasState: takesContext && call.experimental_context !== undefined };
    let permit: Permit, args: unknown;
    try {
      [permit, args] = await selector.acquire(input, { this: receiver(tool), context }, (signed) => ep.permit(action, signed, asked));
    } catch (error) {
      if (error instanceof AlreadyDone && isAmbiguous) error.message = MAY_BE_A_REPLAY;
      else if (error instanceof AlreadyDone && error.result !== undefined) return error.result;
      if (error instanceof EpError) error.message = `${error instanceof AlreadyDone ? "Not run again" : "NOT executed"}: ${error.message}`;
      throw error;
    }
    return permit.run(async () => {
      const result = await lastOf(await original.call(tool, args, call));
      // An MCP tool returns its error, and does not throw it.
      if (isPlain(result) && "isError" in result && result.isError === true) await permit.report("failed");
      return result;
    });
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
  if (!Array.isArray(skip)) throw invalid("skip is a list of names", "skip");
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (skip.includes(name) || (tool.execute && guarded.has(tool.execute))) return [name, tool];
    if (!tool.execute) throw invalid(`${name} has no execute function, so it cannot be guarded. Name it in skip`, name);
    return [name, guardTool(ep, prefix ? `${prefix}.${name}` : name, tool, settings)];
  });
  return Object.fromEntries(entries);
}

function valueFor(call: ToolCall, option: ToolOptions["callId"]): string | undefined {
  return typeof option === "function" ? option(call) : option;
}

/** Whether an id is of a kind that providers give to many calls. Some use the tool's name. */
function isCounter(id: string, action: string): boolean {
  return COUNTER.test(id) || `.${action}`.endsWith(`.${id}`);
}

/**
 * The id to give the gate, which adds the action to it. An id that may be unique is not tied to the
 * messages before it, so it still finds its request after they have been trimmed.
 */
function callIdOf(call: ToolCall, isReused: boolean, conversation?: string, position = 0): string | undefined {
  const { toolCallId: id = "", messages = [] } = call;
  const parts = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  const earlierUses = parts.filter((part) => part.type === "tool-result" && part.toolCallId === id).length;
  const step = isReused && messages.length > 0 ? digest(messages) : undefined;
  if (!id && !step) return undefined;
  const scope = [conversation, step ?? earlierUses, position];
  return scope.some(Boolean) || id.length > MAX_PLAIN_ID ? digest([id, ...scope]) : id;
}

function digest(value: unknown): string {
  const text = JSON.stringify(value, (_, part) => (typeof part === "bigint" ? `${part}n` : part));
  return createHash("sha256").update(text).digest("hex");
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
