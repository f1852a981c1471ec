//! The gate on a real SQLite home, with a clock that the tests own.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod administration;
mod ledger;
mod lifecycle;
mod promises;
mod scenarios;
mod signing;
mod storage;
mod world;
