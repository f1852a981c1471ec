// bindings/wasm/build.mjs writes this module for each runtime, since each loads WebAssembly in its own way.

export const engine: import("./report.js").Engine;
