/** For the Vercel AI SDK. */

import { type Client, refuseGenerator } from "./client.js";
import { AlreadyDone, EpError } from "./errors.js";
import type { CallOptions } from "./permit.js";

interface Tool {
  execute?: (input: any, call: any) => unknown;
}

/**
 * The same tool, which runs only when the gate lets `action` run. The call's id is the SDK's. A
 * refusal is a tool error, whose words the model is given.
 */
export function guardTool<T extends Tool>(ep: Client, action: string, tool: T, options: CallOptions = {}): T {
  refuseGenerator(tool.execute);
  const execute = async (input: unknown, call: { toolCallId: string; abortSignal?: AbortSignal }) => {
    const asked = { ...options, callId: call.toolCallId || undefined, signal: call.abortSignal ?? options.signal };
    const permit = await ep.permit(action, input, asked).catch(tellTheModel);
    return permit.run((args) => tool.execute?.(args, call));
  };
  return { ...tool, execute };
}

function tellTheModel(error: unknown): never {
  if (error instanceof EpError) {
    error.message = `${error instanceof AlreadyDone ? "Not run again" : "NOT executed"}: ${error.message}`;
  }
  throw error;
}
