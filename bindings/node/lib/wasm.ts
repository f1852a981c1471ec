/**
 * Offline verification by the WebAssembly module.
 *
 * The module keeps only its last result, because not every runtime can free one when its report is collected. An earlier
 * report verifies its document again, as of the same time, when it is asked for more than `valid`.
 */

import { type Argument, type Call, Instance, type Reply } from "./abi.js";
import type { Engine, Listed, Results, Settings } from "./report.js";

/** A call that verifies one document. */
interface Job {
  call: Call;
  args: Argument[];
  now: number;
}

/** The most milliseconds that a batch runs before it lets the event loop run. */
const TIME_SLICE = 20;

/** `load` returns the compiled module. It is first called when a document is verified. */
export function wasmEngine(load: () => object): Engine {
  let module: object | undefined;
  let instance: Instance | undefined;
  let last: Job | undefined;

  function call(name: Call, args: Argument[], now: number): string {
    let reply: Reply;
    try {
      instance ??= new Instance((module ??= load()));
      reply = instance.call(name, args, now);
    } catch (cause) {
      instance = last = undefined;
      throw fault("unavailable", "internal_error", `ep's WebAssembly module could not run: ${cause}`);
    }
    if (!reply.succeeded) throw fault("invalid", "invalid_input", reply.text);
    return reply.text;
  }

  function run(job: Job): boolean {
    const valid = call(job.call, job.args, job.now) === "true";
    last = job;
    return valid;
  }

  function results(jobs: Job[], valid: boolean[]): Results {
    function ask(index: number, name: Call, args: Argument[]): string {
      if (last !== jobs[index]) run(jobs[index]);
      return call(name, args, Date.now());
    }
    return {
      valid,
      toJson: (index) => ask(index, "to_json", []),
      whyNot: (index, ...question) => JSON.parse(ask(index, "why_not", question)),
    };
  }

  return {
    verify(evidence, settings) {
      const job = jobOf("verify", settings, evidence);
      return results([job], [run(job)]);
    },

    async verifyBatch(documents, settings) {
      if (documents.length === 0) run(jobOf("verify_listed", settings));
      const jobs = documents.map((document) => jobOf("verify_listed", settings, document));
      const valid: boolean[] = [];
      let pauseAt = 0;
      for (const job of jobs) {
        if (Date.now() >= pauseAt) {
          await new Promise((resolve) => setTimeout(resolve));
          pauseAt = Date.now() + TIME_SLICE;
        }
        valid.push(run(job));
      }
      return results(jobs, valid);
    },
  };
}

function jobOf(call: Call, { pins, key, at, expect, guests }: Settings, document?: Listed): Job {
  const args: Argument[] = [pins, key, at, expect, guests ? "" : undefined];
  if (typeof document !== "object") args.push(document);
  else if ("problem" in document) args.push(undefined, document.problem);
  // Bytes are copied, so that verifying them again cannot find another document.
  else args.push(document.slice());
  return { call, args, now: Date.now() };
}

/** An error as the addon throws it. */
function fault(kind: string, code: string, message: string): Error {
  return new Error(JSON.stringify({ kind, code, message }));
}
