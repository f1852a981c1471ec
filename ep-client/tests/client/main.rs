//! Tests of the client: on an embedded gate, against a real server, and against recorded and faulty
//! replies.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod asynchronous;
mod documents;
mod errors;
mod features;
mod guard;
mod mock;
mod offline;
mod recorded;
mod recorded_protocol;
mod remote;
mod spans;
