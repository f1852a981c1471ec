// One copy of each class serves both kinds of module, so `instanceof` holds across them.
export * from "./index.js";
