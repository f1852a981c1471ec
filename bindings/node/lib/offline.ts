import { native } from "./errors.js";
import { addon, methods } from "./native.js";
import type { Offline } from "./types.js";
import { encode } from "./values.js";

/** Functions that need no gate, such as issuing evidence, hashing an action, and auditing a ledger. */
export const offline: Offline = methods(addon.functions(), (name) => (members = {}) => {
  const text = encode(members, "members");
  return JSON.parse(native(() => addon.offline(name, text)));
});
