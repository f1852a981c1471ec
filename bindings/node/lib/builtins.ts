/**
 * What the package uses of Node's own modules. Import them from here, because an import compiles to
 * `require`, which a bundle that is an ES module lacks. Node has `getBuiltinModule` from 20.16.
 */

const get = process.getBuiltinModule;

export const { AsyncLocalStorage } = get ? get("node:async_hooks") : (require("node:async_hooks") as never);
export const { createHash } = get ? get("node:crypto") : (require("node:crypto") as never);
export const { existsSync } = get ? get("node:fs") : (require("node:fs") as never);
export const { createRequire } = get ? get("node:module") : (require("node:module") as never);
export const { dirname, isAbsolute, join } = get ? get("node:path") : (require("node:path") as never);
export const { isDeepStrictEqual, types } = get ? get("node:util") : (require("node:util") as never);
