/** Offline verification, over the addon or the WebAssembly module. This file and its imports use nothing of Node's. */

import { decode } from "./decode.js";
import { invalid, InvalidInput, native, promised } from "./errors.js";
import type { Command, Json } from "./types.js";
import { checkedText, encode, milliseconds, refuseUnknown } from "./values.js";

const MAX_DOCUMENTS = 1_000_000;
/** The event loop runs between batches, each of at most this much. */
const [BATCH_DOCUMENTS, BATCH_LENGTH] = [256, 1 << 20];

/** A document: its text, the bytes of its file, or its parsed form. */
export type Evidence = string | Uint8Array | ArrayBuffer | object;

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
  error?: string;
}

/** What verifies: the addon, or the WebAssembly module. */
export interface Engine {
  verify(evidence: string | Uint8Array, settings: Settings): Results;
  verifyBatch(documents: Listed[], settings: Settings): Promise<Results>;
}

export interface Settings {
  pins?: string;
  key?: string;
  at?: string;
  expect?: string;
  guests: boolean;
}

/** A document in a batch, or the reason why it could not be encoded. */
export type Listed = string | Uint8Array | { problem: string };

/** The results of one call of an engine, by the document's index. */
export interface Results {
  readonly valid: boolean[];
  toJson(index: number): string;
  whyNot(index: number, name: string, args: string, demands: string): string | null;
}

/** The result of verifying one document. Like any object it is truthy: use `valid` or `authorizes`. */
export class Report {
  /** Whether the document is authentic. That is also true of a refusal, or a receipt for another action. */
  readonly valid: boolean;
  readonly #results: Results;
  readonly #index: number;
  #details?: Details;

  /** @internal */
  constructor(results: Results, index: number, valid: boolean) {
    this.#results = results;
    this.#index = index;
    this.valid = valid;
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
    return native(() => this.#results.whyNot(this.#index, ...asked)) ?? undefined;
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

  /** Why `verifyMany` could not read the document, if it could not. */
  get error(): string | undefined {
    return this.valid ? undefined : this.toJSON().error;
  }

  toJSON(): Details {
    return (this.#details ??= decode<Details>(native(() => this.#results.toJson(this.#index))));
  }
}

export interface Verifier {
  /** Checks any evidence offline. It does no I/O, and so is not a promise. */
  verify(this: void, evidence: Evidence, options: VerifyOptions): Report;
  /**
   * Like `verify`, for up to 1,000,000 documents, and without blocking the event loop. Gives a report for each, in order.
   * A document that cannot be read throws nothing: its report is not `valid`, and has an `error`.
   */
  verifyMany(this: void, documents: Iterable<Evidence>, options: VerifyOptions): Promise<Report[]>;
}

/** @internal */
export function verifier(engine: Engine): Verifier {
  return {
    verify(evidence, options) {
      const [settings, document] = [settingsOf(options), encoded(evidence)];
      const results = native(() => engine.verify(document, settings));
      return new Report(results, 0, results.valid[0]);
    },

    async verifyMany(documents, options) {
      const isList = typeof documents === "object" && !ArrayBuffer.isView(documents) && documents?.[Symbol.iterator];
      if (!isList) throw invalid("documents is a list of documents; for a single one, use verify", "documents");
      if (Array.isArray(documents)) checkCount(documents.length);
      // An array is copied, so that the reports keep its order even if the program changes it meanwhile.
      const list = Array.isArray(documents) ? [...documents] : documents;
      const settings = settingsOf(options);
      const reports: Report[] = [];
      for (const batch of batches(list)) {
        checkCount(reports.length + batch.length);
        const results = await promised(() => engine.verifyBatch(batch, settings));
        results.valid.forEach((valid, index) => reports.push(new Report(results, index, valid)));
      }
      return reports;
    },
  };
}

/** There is always a batch, so that bad options are refused even with no documents. */
function* batches(documents: Iterable<Evidence>): Generator<Listed[]> {
  let [batch, length]: [Listed[], number] = [[], 0];
  for (const document of documents) {
    try {
      const item = encoded(document);
      // Bytes are copied, since the program may reuse its buffer for the next document.
      batch.push(typeof item === "string" ? item : item.slice());
      length += item.length;
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      batch.push({ problem: error.message });
    }
    if (batch.length === BATCH_DOCUMENTS || length >= BATCH_LENGTH) {
      yield batch;
      [batch, length] = [[], 0];
    }
  }
  yield batch;
}

function checkCount(documents: number): void {
  if (documents > MAX_DOCUMENTS) throw invalid(`the limit is ${MAX_DOCUMENTS} documents in one call`, "documents");
}

function settingsOf(options: VerifyOptions): Settings {
  const { pins, key, at, expect, guests = false, ...unknown } = options ?? {};
  refuseUnknown(unknown);
  if (typeof guests !== "boolean") throw invalid("guests is true or false", "guests");
  const time = at === undefined || typeof at === "string" ? at : JSON.parse(encode(at, "at"));
  return {
    pins: pins == null ? undefined : text(pins, "pins"),
    key: key == null ? undefined : checkedText(key, "key"),
    at: time == null ? undefined : checkedText(time, "at"),
    expect: expect == null ? undefined : text(expect, "expect"),
    guests,
  };
}

function encoded(evidence: Evidence): string | Uint8Array {
  if (evidence instanceof ArrayBuffer) return new Uint8Array(evidence);
  if (!ArrayBuffer.isView(evidence)) return text(evidence, "evidence");
  return new Uint8Array(evidence.buffer, evidence.byteOffset, evidence.byteLength);
}

function text(value: string | object, name: string): string {
  if (ArrayBuffer.isView(value)) throw invalid(`${name} must be text or an object. Decode the bytes first`, name);
  return typeof value === "string" ? checkedText(value, name) : encode(value, name);
}
