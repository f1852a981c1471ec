//! ep for Kotlin and Swift.
//!
//! `scripts/generate` writes `types.rs` and `api.rs` from the table of operations, as it does the
//! Python and TypeScript types, and uniffi makes the Kotlin and the Swift from them. They reach the
//! gate as JSON text, through the facade that the other bindings use.

mod api;
mod approval;
mod client;
mod error;
mod members;
mod offline;
mod pool;
mod types;
mod values;

uniffi::setup_scaffolding!("ep");
