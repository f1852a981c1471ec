//! The state behind the gate: one store, one ledger, and the operations as transactions.
//!
//! The rules are `ep-core`'s; this crate loads what they need and stores what they decide. An
//! [`Authority`] hands out [`Caller`]s, and a caller performs the operations of [`ep_core::api`]
//! that its rights allow:
//!
//! | Caller | Is | Can |
//! |---|---|---|
//! | [`Authority::agent`] | a program that wants to act | ask, consume, report, read its own requests, and pass on what it holds |
//! | [`Authority::anyone`] | whoever has a page's link | read that request, sign it with a key, reject it |
//! | [`Authority::operator`] | the `ep` command | read everything, stop things, and propose the rest |
//! | [`Authority::authenticate`] | the holder of an API key | what the key's permissions say |
//!
//! The feature `server` adds the HTTP API, and `postgres` the store that several servers can share.
//! Most programs want `ep-client` instead.

mod administration;
mod assessing;
mod authority;
mod backup;
mod caller;
mod connections;
mod covering;
mod deciding;
mod erasure;
mod evidence;
pub mod files;
pub mod framework_events;
mod granting;
mod home;
mod naming;
mod opening;
mod operations;
pub mod pages;
mod policy_source;
mod probing;
mod random;
mod scoring;
#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "postgres")]
mod sharing;
mod site;
mod store;
mod waiting;
mod work;

pub use authority::{Authority, Clock};
pub use caller::{Caller, Perform};
pub use deciding::time_limit;
pub use ep_core::api::{Error, Unavailable};
pub use probing::run_probe;
pub use random::secret as random_secret;
pub use site::Site;
