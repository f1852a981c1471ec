#!/usr/bin/env node
/** The `ep` command. */

// Adding and removing a handler restores the system's default. Node's own handlers would end
// this process before a guarded command's outcome was recorded, or open its debugger.
const ignore = (): void => {};
for (const signal of ["SIGINT", "SIGTERM", "SIGUSR1"] as const) process.on(signal, ignore).off(signal, ignore);

import("./native.js").then(
  ({ addon }) => (process.exitCode = addon.main(process.argv.slice(2))),
  (error: Error) => {
    console.error(`ep: ${error.message}`);
    process.exitCode = 1;
  },
);
