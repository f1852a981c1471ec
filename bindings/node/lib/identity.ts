/** Derives a call id from what the AI SDK knows of a tool call. */

import { createHash } from "./builtins.js";

/** The second argument of a tool's `execute`. */
export interface ToolCall {
  toolCallId: string;
  messages?: readonly { content: unknown }[];
  abortSignal?: AbortSignal;
  experimental_context?: unknown;
}

export interface Identity {
  /** The id to give the gate, which adds the action to it. There is none if nothing names the call. */
  callId?: string;
  /** Names the model's reply that has the call. There is none if another conversation could have the same. */
  step?: string;
}

/** The members of a message's part that say which call it belongs to. */
interface Part {
  type: string;
  toolCallId?: string;
  approvalId?: string;
}

/** Matches an id that is empty or only counts calls, such as `c1`, `call_0` or `functions.refund:1`. */
const COUNTER = /(^[a-z]{0,2}|[^0-9a-z]|call|tool)[0-9]{0,4}$/i;
const CAMEL_CASE = /^[a-z]*([A-Z][a-z]+)+$/;
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
const WORD_OR_NUMBER = /[A-Z]?[a-z]+|[A-Z]+|[0-9]+/g;
const MAX_PLAIN_ID = 128;

/** `position` tells apart the calls of one reply that have the same id and arguments. */
export function identityOf(call: ToolCall, action: string, conversation?: string, position = 0): Identity {
  const [id, messages] = [call.toolCallId ?? "", call.messages ?? []];
  const own = messages.flatMap(partsOf).filter((part) => part.toolCallId === id);

  // The SDK makes a random id for each approval, so that names a call whatever the provider sends.
  const approval = own.findLast(({ type }) => type === "tool-approval-request")?.approvalId;
  const isAnswered = own.at(-1)?.type === "tool-result";
  if (approval && !isAnswered && partsOf(messages.at(-1)).some((part) => part.approvalId === approval)) {
    return { callId: digest([id, conversation, approval]), step: approval };
  }

  // An id that is not a counter is not tied to the messages if it is unique, if the conversation is named, or if the
  // program runs the call from a stored history. It then still finds its request after the messages have been trimmed.
  const earlierUses = own.filter(({ type }) => type === "tool-result").length;
  const isUnique = !isCounter(id, action) && earlierUses === 0 && (UUID.test(id) || id.split(/[^0-9a-z]/i).some(isRandom));
  const history = messages.length > 0 ? digest(messages) : undefined;
  const isStored = own.length > 0 && !isAnswered;
  const tie = isCounter(id, action) || !(isUnique || conversation || isStored) ? history : undefined;
  if (!id && !tie) return {};
  const scope = [conversation, tie ?? earlierUses, position];
  const callId = scope.some(Boolean) || id.length > MAX_PLAIN_ID ? digest([id, ...scope]) : id;
  // A cache of the model's replies gives two users the same id after the same messages.
  if (!conversation) return { callId };
  return { callId, step: isUnique ? (history ?? id) : history };
}

export function digest(value: unknown): string {
  const text = JSON.stringify(value, (_, part) => (typeof part === "bigint" ? `${part}n` : part));
  return createHash("sha256").update(text).digest("hex");
}

function partsOf(message?: { content: unknown }): Part[] {
  return Array.isArray(message?.content) ? message.content : [];
}

/**
 * Whether `text` is long, or keeps changing between digits, capitals and small letters. An id that a provider always
 * sends is made of words and numbers, as `call_abc123` is.
 */
function isRandom(text: string): boolean {
  const pieces: string[] = text.match(WORD_OR_NUMBER) ?? [];
  const isMixed = pieces.length >= 3 && pieces.filter((piece) => piece.length <= 2).length >= 2;
  return (text.length >= 20 || isMixed) && !CAMEL_CASE.test(text);
}

/** Whether an id is of a kind that providers give to many calls. Some use the tool's name. */
function isCounter(id: string, action: string): boolean {
  return COUNTER.test(id) || `.${action}`.endsWith(`.${id}`);
}
