//! The gate on a real store, with a clock that the tests own.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod administration;
mod callers;
mod erasure;
mod keys;
mod ledger;
mod lifecycle;
mod promises;
mod scenarios;
mod signing;
mod stage;
mod storage;
mod upstream;
mod world;
