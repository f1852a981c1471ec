// Runs the module argv[2] in Vercel's edge runtime, and prints what its `main` returns.

import { readFileSync } from "node:fs";

import { EdgeVM } from "@edge-runtime/vm";
import { build } from "esbuild";

// As the platform does, this compiles each `?module` import ahead of time, and binds it to a global.
let compiled;
const modules = {
  name: "modules",
  setup(bundler) {
    bundler.onLoad({ filter: /\.wasm$/ }, ({ path, suffix }) => {
      if (suffix !== "?module") return undefined;
      compiled = new WebAssembly.Module(readFileSync(path));
      return { contents: "export default globalThis.compiled" };
    });
  },
};
const options = { bundle: true, write: false, globalName: "program", conditions: ["edge-light"], plugins: [modules] };
const { outputFiles } = await build({ entryPoints: [process.argv[2]], ...options });

const runtime = new EdgeVM({ codeGeneration: { strings: false, wasm: false }, extend: (context) => Object.assign(context, { compiled }) });
const compiles = "try { new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])); true } catch { false }";
if (runtime.evaluate(compiles)) throw new Error("the runtime must refuse to compile bytes");
runtime.evaluate(outputFiles[0].text);
console.log(await runtime.evaluate("program.main().then(JSON.stringify)"));
