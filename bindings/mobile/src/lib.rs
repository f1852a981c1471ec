//! ep for Kotlin and Swift. Arguments, operations and evidence are JSON text. Every call that reaches
//! a gate blocks, so make it off the main thread.

mod approval;
mod client;
mod error;
mod offline;

uniffi::setup_scaffolding!("ep");
