/** Offline verification by the addon. */

import { addon } from "./native.js";
import { type Engine, type Verifier, verifier } from "./report.js";

/** @internal */
export const engine: Engine = {
  verify: (evidence, settings) => addon.verify(evidence, settings),
  verifyBatch: (documents, settings) => addon.verifyBatch(documents, settings),
};

export const { verify, verifyMany }: Verifier = verifier(engine);
