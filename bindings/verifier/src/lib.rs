//! Verification of documents and pins that are given as text. It is not a public API.
//!
//! The facade and the WebAssembly module share it, so it has no I/O or clock: callers pass the time.

mod options;
mod pins;
mod verification;

pub use options::{DemandOptions, VerifyOptions, parse_action};
pub use verification::{Verification, verify, verify_many};
