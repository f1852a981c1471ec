/** The native addon's interface. Values are passed as JSON text. */

import { loadAddon } from "./addon.js";
import type { Run as Running } from "./current.js";
import type { Engine } from "./report.js";
import type { Outcome } from "./types.js";

export interface Gate {
  call(name: string, members: string): Promise<string>;
  stepWait(waiter: object): Promise<string | null>;
  prepare(name: string, args: string, options: string): Call;
  close(): Promise<void>;
}

export interface Started extends Running {
  readonly decision: string;
  request(): string;
}

export interface Call {
  step(): Promise<boolean>;
  takeUpdate(): { request: string; waitingFor?: string } | null;
  start(): Started;
  args(): string;
  keepResult(json: string): void;
  report(outcome: string, note?: string): Promise<void>;
  abandon(): Promise<void>;
}

interface Addon extends Engine {
  Gate: new (settings: string) => Gate;
  TestGate: new (settings: string) => { call(command: string): string; close(): void };
  Waiter: new (gate: Gate, id: string, timeoutMs: number) => object;
  outcomeOf(threw: boolean, isSpent?: boolean): Outcome;
  offline(name: string, members: string): string;
  operations(): string[];
  functions(): string[];
  main(args: string[]): number;
}

export const addon = loadAddon() as Addon;

/** An object with a method for each of `names`, so that `IssueCommit` is `issueCommit`. */
export function methods<T>(names: string[], method: (name: string) => unknown): T {
  const entries = names.map((name) => [name.replace(/^./, (first) => first.toLowerCase()), method(name)]);
  return Object.freeze(Object.fromEntries(entries));
}
