//! The state behind the gate: one store, one ledger, and the operations as transactions.
//!
//! The rules are in `ep-core`; this crate loads what they need and stores what they decide. An
//! [`Authority`] hands out [`Caller`]s, and a caller performs the operations of [`ep_core::api`]
//! that its permissions allow:
//!
//! | Caller | Is | Can |
//! |---|---|---|
//! | [`Authority::agent`] | a program that wants to act | ask, consume, report, read its own requests, and delegate what it holds |
//! | [`Authority::anyone`] | whoever has a page's link | read that request, sign it with a key, reject it |
//! | [`Authority::operator`] | the `ep` command | read everything, stop things, and propose other changes |
//! | [`Authority::authenticate`] | the holder of an API key | what the key's permissions say |
//!
//! The feature `server` adds the HTTP API, and `postgres` the store that several servers can share.
//! Most programs want `ep-client` instead.
//!
//! # Layers
//!
//! Each module uses only those above it in this table. `tests/test_layers.py` checks that. From
//! `policy` down, a module holds one feature's operations, and functions that take a transaction.
//!
//! | Module | Holds |
//! |---|---|
//! | `base` | The home's files, the site, signing keys, the clock, randomness |
//! | `store` | SQLite and PostgreSQL, every query, the migrations, group commit |
//! | `cache` | API keys, parsed conditions, trust files and maps |
//! | `offload` | Doing slow work outside the write lock, within each agent's share |
//! | `notifications` | The messages that tell receivers of a request's events |
//! | `authority` | [`Authority`], the handle to one gate |
//! | `txn` | One transaction: the store, the time and the ledger |
//! | `series` | Numbered lists of the requests that were proposed from another |
//! | `limits` | The totals of the policy's limits |
//! | `entities` | Finding a registry entity by name |
//! | `caller` | Who is calling, what they may do, and how they read and write |
//! | `policy` | The policy in force, and the version that waits |
//! | `pins` | The gate's public keys, and checkpoints |
//! | `api_keys` | API keys |
//! | `registry` | Entities, receipts, scores and disputes |
//! | `delegation` | Finding, using, making and revoking delegations |
//! | `handshake` | Handshakes |
//! | `trust` | Attestations, the trust file and the map of consequences |
//! | `gate` | Deciding on a request, running it, and its evidence |
//! | `erasure` | Removing a record's content |
//! | `admin` | Changes that loosen the gate, new policies, grants, reconciling, receivers |
//! | `approvers` | Enrolment, approvers' keys, and signing |
//! | `tools` | Pinned definitions of tools |
//! | `commit` | Commits |
//! | `replay` | Frameworks' events, and runs read back from the ledger |
//! | `upstream` | The reference implementation's routes, translated to the same gate |
//! | `http` | The listener, the pages and the API |
//! | `setup` | Opening, upgrading, moving, inspecting and backing up a gate |

mod admin;
mod api_keys;
mod approvers;
mod authority;
mod base;
mod cache;
mod caller;
mod commit;
mod delegation;
mod entities;
mod erasure;
mod gate;
mod handshake;
mod http;
mod limits;
mod notifications;
mod offload;
mod pins;
mod policy;
mod registry;
mod replay;
mod series;
mod setup;
mod store;
mod tools;
mod trust;
mod txn;
mod upstream;

pub use authority::Authority;
pub use base::clock::Clock;
pub use base::files;
pub use base::random::secret as random_secret;
pub use base::site::Site;
pub use caller::{Caller, Perform};
pub use ep_core::api::{Error, Unavailable};
pub use http::pages;
#[cfg(feature = "server")]
pub use http::server;
pub use offload::time_limit;
pub use replay::framework_events;
pub use setup::inspect::{GateState, Inspection};
pub use trust::probe::run_probe;
