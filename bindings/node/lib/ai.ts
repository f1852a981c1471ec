/** For the Vercel AI SDK. */

import type { Client } from "./client.js";
import { AlreadyDone, EpError, invalid } from "./errors.js";
import type { CallOptions } from "./permit.js";

interface Tool {
  execute?: (input: any, call: any) => unknown;
}

/**
 * The same tool, which runs only when the gate lets `action` run. The call's id is the SDK's. A
 * refusal is a tool error, whose words the model is given.
 */
export function guardTool<T extends Tool>(ep: Client, action: string, tool: T, options: CallOptions = {}): T {
  if (typeof tool.execute !== "function") throw invalid("the tool has no execute function");
  const execute = async (input: unknown, call: { toolCallId: string; abortSignal?: AbortSignal }) => {
    const signal = AbortSignal.any([call.abortSignal, options.signal].filter((each) => each !== undefined));
    const asked = { ...options, callId: call.toolCallId || options.callId, signal };
    const permit = await ep.permit(action, input, asked).catch(tellTheModel);
    return permit.run((args) => lastOf(tool.execute?.(args, call)));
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

function tellTheModel(error: unknown): never {
  if (error instanceof EpError) {
    error.message = `${error instanceof AlreadyDone ? "Not run again" : "NOT executed"}: ${error.message}`;
  }
  throw error;
}
