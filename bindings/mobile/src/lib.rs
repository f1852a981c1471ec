//! ep for Kotlin and Swift. Arguments, operations and evidence are JSON text. Whatever reaches a gate
//! blocks, so call it off the main thread.

mod approval;
mod client;
mod error;
mod offline;

uniffi::setup_scaffolding!("ep");
