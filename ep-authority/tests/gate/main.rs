//! Tests of the gate on a real store, with a clock that the tests control.
//!
//! Start from [`world::World`] to write a test. "Upstream" is the EMILIA Protocol's reference
//! implementation.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod administration;
mod callers;
mod commits;
mod context;
mod delegated_proof;
mod delegation_trees;
mod delegations;
mod drafts;
mod erasure;
mod escalation;
mod grant_obstacles;
mod grants;
mod group_commit;
mod guests;
mod handshakes;
mod keys;
mod ledger;
mod lifecycle;
mod limits;
mod log;
mod observing;
mod policy_changes;
mod promises;
mod reconciling;
mod registry;
mod replays;
mod scenarios;
mod signers;
mod signoff;
mod slow_work;
mod stage;
mod storage;
mod tools;
mod trust;
mod upstream;
mod world;
