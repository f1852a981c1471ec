// Builds `ep-sdk/verify` and the auditor's page, into the Node package's dist folder.
//
//   node bindings/wasm/build.mjs [--optional] [DIST]
//
// It needs `npm install`, and Rust with the target wasm32-unknown-unknown: the one that scripts/wasm-tools has installed,
// or else the one on the PATH. With --optional, a missing target is no error. Node then verifies with the addon, and
// other runtimes get a module that says what is missing.

import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import ts from "typescript";

const TARGET = "wasm32-unknown-unknown";
/** The modules of bindings/node/lib that portable.ts needs. */
const SHARED = ["abi", "decode", "errors", "report", "values", "wasm"];
/** Edge runtimes compile no WebAssembly from bytes. Each takes it from an import, which it spells in its own way. */
const EDGE_IMPORTS = { workerd: "./ep.wasm", "edge-light": "./ep.wasm?module" };
const ADVICE = `Run \`rustup target add ${TARGET}\``;

const root = fileURLToPath(new URL("../..", import.meta.url));
const { values, positionals } = parseArgs({ options: { optional: { type: "boolean" } }, allowPositionals: true });
const dist = resolve(positionals[0] ?? join(root, "bindings/node/dist"));

const env = toolchain();
if (!env && !values.optional) {
  console.error(`Rust's target ${TARGET} is not installed. ${ADVICE}, or scripts/wasm-tools.`);
  process.exit(1);
}
const wasm = env && compile(env);

rmSync(join(dist, "web"), { recursive: true, force: true });
mkdirSync(join(dist, "web"), { recursive: true });
write("web/package.json", '{ "type": "module" }\n');
for (const name of SHARED) write(`web/${name}.js`, transpile(`bindings/node/lib/${name}.ts`));
if (wasm) writeWithModule(wasm);
else writeWithoutModule();

/** The environment in which `cargo` can build for the target, if there is one. */
function toolchain() {
  const tools = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "wasm-tools/bin");
  const found = existsSync(tools) ? { ...process.env, PATH: tools + delimiter + process.env.PATH } : process.env;
  const asked = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { cwd: root, env: found, encoding: "utf8" });
  return asked.status === 0 && existsSync(asked.stdout.trim()) ? found : undefined;
}

/** @param {NodeJS.ProcessEnv} environment */
function compile(environment) {
  const build = ["build", "--locked", "--package", "ep-wasm", "--profile", "wasm", "--target", TARGET];
  const messages = execFileSync("cargo", [...build, "--message-format", "json-render-diagnostics"], {
    cwd: root,
    env: environment,
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "inherit"],
  });
  /** @type {string[]} */
  const files = messages.trim().split("\n").flatMap((line) => JSON.parse(line).filenames ?? []);
  const [file] = files.filter((name) => name.endsWith("ep_wasm.wasm"));
  return readFileSync(file);
}

/** @param {Buffer} module */
function writeWithModule(module) {
  const base64 = module.toString("base64");
  const fromBytes = `wasmEngine(() => compileBase64("${base64}"));\n`;
  const required = 'const { compileBase64 } = require("./abi.js");\nconst { wasmEngine } = require("./wasm.js");\n';
  write("engine.js", `${required}exports.engine = ${fromBytes}`);

  const engine = 'import { wasmEngine } from "./wasm.js";\nexport const engine = ';
  writeEntry("browser", `import { compileBase64 } from "./abi.js";\n${engine}${fromBytes}`);
  for (const [runtime, path] of Object.entries(EDGE_IMPORTS)) {
    writeEntry(runtime, `import compiled from "${path}";\n${engine}wasmEngine(() => compiled);\n`);
  }
  write("web/ep.wasm", module);
  write("web/verify.html", page(base64));
}

function writeWithoutModule() {
  const missing = `This copy of ep-sdk was built without Rust's target ${TARGET}, so ep-sdk/verify works only in Node.`;
  const message = `${missing} ${ADVICE}, and install ep-sdk again.`;
  console.error(message);
  write("engine.js", 'exports.engine = require("./verify.js").engine;\n');
  for (const runtime of ["browser", ...Object.keys(EDGE_IMPORTS)]) {
    writeEntry(runtime, `export const engine = undefined;\nthrow new Error(${JSON.stringify(message)});\n`);
  }
}

/**
 * Writes portable.ts for one runtime, with the source of that runtime's engine.
 * @param {string} runtime
 * @param {string} engine
 */
function writeEntry(runtime, engine) {
  write(`web/engine.${runtime}.js`, engine);
  write(`web/${runtime}.js`, fill(transpile("bindings/node/lib/portable.ts"), { "./engine.js": `./engine.${runtime}.js` }));
}

/**
 * The auditor's page, as one file. Its policy allows only its own script and style, and no request.
 * @param {string} base64
 */
function page(base64) {
  const assets = "ep-authority/src/http/pages/assets";
  const style = read(`${assets}/ep.css`) + read("bindings/wasm/page/page.css");
  const own = read("bindings/wasm/page/page.js").replace(/^import .*\n/m, "");
  const script = transpile("bindings/node/lib/abi.ts") + own;
  /** @param {string} text */
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return fill(read("bindings/wasm/page/page.html"), {
    SCRIPT_HASH: hash(script),
    STYLE_HASH: hash(style),
    ICON: btoa(read(`${assets}/ep.svg`)),
    "<style></style>": `<style>${style}</style>`,
    '<script type="module"></script>': `<script type="module">${script}</script>`,
    MODULE_BASE64: base64,
  });
}

/**
 * @param {string} template
 * @param {Record<string, string>} parts
 */
function fill(template, parts) {
  return Object.entries(parts).reduce((text, [mark, part]) => {
    if (!text.includes(mark)) throw new Error(`the template has no ${mark}`);
    return text.replace(mark, () => part);
  }, template);
}

/** @param {string} path */
function transpile(path) {
  const compilerOptions = { module: ts.ModuleKind.ES2022, target: ts.ScriptTarget.ES2022, newLine: ts.NewLineKind.LineFeed };
  return ts.transpileModule(read(path), { compilerOptions }).outputText;
}

/**
 * Line endings are made LF, as a browser makes them before it hashes a script.
 * @param {string} path
 */
function read(path) {
  return readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n");
}

/**
 * @param {string} name
 * @param {string | Buffer} content
 */
function write(name, content) {
  writeFileSync(join(dist, name), content);
}
