/**
 * Finds and loads the native addon.
 *
 * A bundler must not see this as an import, since it cannot bundle native code. So the addon is looked up
 * when the program runs, in the `node_modules` folders above the file that is running.
 */

import { createRequire, dirname, existsSync, isAbsolute, join } from "./builtins.js";

const { version } = require("../../../package.json") as { version: string };
const PLATFORM = `${process.platform}-${process.arch}`;

/** The addon's exports. An error says what to install. */
export function loadAddon(): unknown {
  const origin = runningFile();
  const load = createRequire(origin);
  // A package that was compiled where it is used has the addon. Otherwise the platform's package has it.
  const places = [
    { name: "ep-sdk", file: `bindings/node/dist/ep.${PLATFORM}.node` },
    { name: `ep-sdk-${PLATFORM}`, file: "ep.node" },
  ];
  for (const { name, file } of places) {
    const manifest = find(load, `${name}/package.json`);
    const addon = manifest && join(dirname(manifest), file);
    if (!addon || !existsSync(addon)) continue;
    const found = (load(manifest) as { version: string }).version;
    if (found !== version) throw unusable(`${dirname(manifest)} has version ${found}`);
    try {
      return load(addon);
    } catch (error) {
      throw unusable(`${addon} does not load on this system (${(error as Error).message})`);
    }
  }
  throw unusable(`there is none for ${PLATFORM} in a node_modules folder above ${origin}`);
}

/** The path or URL of the file that holds this code. In a bundle, `__filename` is missing or made up. */
function runningFile(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  try {
    Error.stackTraceLimit = 20;
    Error.prepareStackTrace = (_, frames) => frames;
    Error.captureStackTrace(holder);
    // A development server evaluates modules under names of its own, so the first frames may have no file.
    const files = holder.stack?.map((frame) => frame.getFileName() ?? "");
    return files?.find((file) => isAbsolute(file) || file.startsWith("file:")) ?? process.execPath;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function find(load: NodeJS.Require, request: string): string | undefined {
  try {
    return load.resolve(request);
  } catch {
    return undefined;
  }
}

function unusable(cause: string): Error {
  return new Error(
    `ep-sdk ${version} needs its native addon, but ${cause}. ` +
      `Install the file ep-sdk-${PLATFORM}-${version}.tgz by its path, or install ep-sdk from its git URL. ` +
      "Neither package is on the npm registry, so do not install them by name.",
  );
}
