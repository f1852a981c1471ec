/** `ep-sdk/verify`: offline verification for browsers, edge runtimes and Node. */

import { engine } from "./engine.js";
import { type Verifier, verifier } from "./report.js";

export { EpError, InvalidInput, Unavailable } from "./errors.js";
export { type Check, type Demands, type Evidence, Report, type VerifyOptions } from "./report.js";

export const { verify, verifyMany }: Verifier = verifier(engine);
