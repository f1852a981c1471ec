/** For the Vercel AI SDK. */

import type { Client } from "./client.js";
import { AlreadyDone, EpError, invalid } from "./errors.js";
import type { CallOptions } from "./permit.js";
import { receiverOf, type Selection, Selector } from "./selection.js";

interface Tool {
  execute?: (input: any, call: any) => unknown;
}

interface Call {
  toolCallId: string;
  abortSignal?: AbortSignal;
  experimental_context?: unknown;
}

/**
 * The same tool, which runs only when the gate lets `action` run. The call's id is the SDK's. A
 * refusal is a tool error, whose message the model receives. In `include` and `ignore`, `context` is
 * the `experimental_context` of the call.
 */
export function guardTool<T extends Tool>(ep: Client, action: string, tool: T, settings: CallOptions & Selection = {}): T {
  const { include, ignore, ...options } = settings;
  const original = tool.execute;
  if (typeof original !== "function") throw invalid("the tool has no execute function");
  const selector = new Selector({ include, ignore }, ["this", "context"]);
  const receiver = receiverOf(original);
  const takesContext = original.length > 1 || /experimental_context|^[^)]*\.\.\.\w+\)/.test(String(original));
  const execute = async (input: unknown, call: Call) => {
    const signal = AbortSignal.any([call.abortSignal, options.signal].filter((each) => each !== undefined));
    const asked = { ...options, callId: call.toolCallId || options.callId, signal };
    const context = { value: call.experimental_context, hasState: takesContext && call.experimental_context !== undefined };
    const [permit, args] = await selector
      .acquire(input, { this: receiver(tool), context }, (signed) => ep.permit(action, signed, asked))
      .catch(rethrowForModel);
    return permit.run(() => lastOf(original.call(tool, args, call)));
  };
  return { ...tool, execute };
}

/** A tool that streams has not ended until its last result, which is the one that the model gets. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const each of result as AsyncIterable<unknown>) last = each;
  return last;
}

function rethrowForModel(error: unknown): never {
  if (error instanceof EpError) {
    error.message = `${error instanceof AlreadyDone ? "Not run again" : "NOT executed"}: ${error.message}`;
  }
  throw error;
}
