/** Offline verification: whether evidence is authentic, and whether it authorizes an action. */

import { decode } from "./decode.js";
import { invalid, native } from "./errors.js";
import { addon, type Verification } from "./native.js";
import type { Command, Json } from "./types.js";
import { checkedText, encode, milliseconds, refuseUnknown } from "./values.js";

export interface VerifyOptions {
  /** What `ep pins` printed. */
  pins?: string | object;
  /** In place of pins, one issuer's public key. */
  key?: string;
  /** The time at which the evidence must be valid. The default is now. */
  at?: Date | string;
  /** Further expectations, such as known revocations. */
  expect?: string | object;
  /** Counts guests' signatures. The pins must have their keys. */
  guests?: boolean;
}

/** What a relying party asks beyond the action itself. */
export interface Demands {
  /** For an audit: accept an authorization that has since expired. */
  anyTime?: boolean;
  /** The maximum age of the authorization, in milliseconds. */
  maxAge?: number;
  /** How many distinct people must have signed. */
  approvals?: number;
  passkeyOnly?: boolean;
  agent?: string;
  audience?: string;
  policyHash?: string;
  /** The request's key for its secret arguments. */
  secretKey?: string;
  /** The action's context, which must be given if it has one. */
  context?: object;
  command?: Command;
}

export interface Check {
  name: string;
  passed: boolean;
  problem?: string;
  /** The check is recorded, but does not affect validity. */
  advisory?: boolean;
}

interface Details {
  valid: boolean;
  format: string;
  checks: Check[];
  statement: Record<string, Json> | null;
}

/** The result of verifying one document. Like any object it is truthy: use `valid` or `authorizes`. */
export class Report {
  /** Whether the document is authentic. That is also true of a refusal, or a receipt for another action. */
  readonly valid: boolean;
  readonly #native: Verification;
  #details?: Details;

  /** @internal */
  constructor(report: Verification) {
    this.#native = report;
    this.valid = report.valid;
  }

  /** Whether it is authentic and authorizes exactly this, now. It does not prevent reuse. */
  authorizes(action: string, args: unknown, demands?: Demands): boolean {
    return this.whyNot(action, args, demands) === undefined;
  }

  /** Why it does not authorize this, if it does not. */
  whyNot(action: string, args: unknown, demands: Demands = {}): string | undefined {
    const { anyTime, maxAge, passkeyOnly, policyHash, secretKey, ...others } = demands;
    const nativeDemands = {
      any_time: anyTime,
      max_age_ms: maxAge === undefined ? undefined : milliseconds(maxAge, "maxAge"),
      passkey_only: passkeyOnly,
      policy_hash: policyHash,
      secret_key: secretKey,
      ...others,
    };
    const asked = [checkedText(action, "action"), encode(args, "args"), encode(nativeDemands, "demands")] as const;
    return native(() => this.#native.whyNot(...asked)) ?? undefined;
  }

  /** The kind of document, such as `trust_receipt`. */
  get format(): string {
    return this.toJSON().format;
  }

  /** Every check of the format. */
  get checks(): Check[] {
    return this.toJSON().checks;
  }

  /** What the document says, if it is authentic. */
  get statement(): Details["statement"] {
    return this.toJSON().statement;
  }

  toJSON(): Details {
    return (this.#details ??= decode<Details>(native(() => this.#native.toJson())));
  }
}

/** Checks any evidence offline. It does no I/O, and so is not a promise. */
export function verify(evidence: string | Uint8Array | object, options: VerifyOptions): Report {
  const { pins, key, at, expect, guests = false, ...unknown } = options ?? {};
  refuseUnknown(unknown);
  if (typeof guests !== "boolean") throw invalid("guests is true or false", "guests");
  const text = (value: string | object, name: string) =>
    typeof value === "string" ? checkedText(value, name) : encode(value, name);
  const bytes = ArrayBuffer.isView(evidence) ? (evidence as Uint8Array) : Buffer.from(text(evidence, "evidence"));
  const time = at === undefined || typeof at === "string" ? at : JSON.parse(encode(at, "at"));
  const pinned = pins && text(pins, "pins");
  const expected = expect && text(expect, "expect");
  return new Report(native(() => new addon.Verification(bytes, pinned, key, time, expected, guests)));
}
