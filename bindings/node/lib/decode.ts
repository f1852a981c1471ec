/** Decodes the addon's JSON without rounding any integer. */

import { randomUUID } from "./builtins.js";

/** Matches a number, or a string so that the digits inside it are skipped. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /[:,[]-?\d{16}/;

/** An integer beyond 2^53 becomes a BigInt, as it was given. */
export function decode<T>(text: string): T {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  // JSON.parse shows a reviver only the rounded number, so the digits go through it as marked text.
  const mark = randomUUID();
  const isLong = (token: string) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const marked = text.replace(TOKEN, (token) => (isLong(token) ? `"${mark}${token}"` : token));
  return JSON.parse(marked, (_, value) => (typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value));
}
