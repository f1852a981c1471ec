//! The ep protocol as pure functions and types.
//!
//! Nothing here reads a file, a clock or a random source: the caller passes those in.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use ep_core::evidence::{Demands, Evidence, Pins};
//! use ep_core::{Action, InputError};
//!
//! fn may_refund(receipt: &str, pins: &str) -> Result<bool, InputError> {
//!     let refund = Action::parse("payments.refund", r#"{"payment_id": "p_1", "amount": 40}"#)?;
//!     let report = Evidence::parse(receipt)?.verify(&Pins::parse(pins)?);
//!     Ok(report.authorizes(&refund, &Demands::at(SystemTime::now())).is_ok())
//! }
//! ```
//!
//! # Layers
//!
//! Each module uses only those above it in this table. `tests/test_layers.py` checks that.
//!
//! | Module | Holds | Feature |
//! |---|---|---|
//! | `base` | JSON, digests, keys, time, ids, actions, the limits of a grant, errors | |
//! | `ledger` | Events, the Merkle tree, checkpoints, the audit | |
//! | `evidence` | Every format that can be verified offline, and WebAuthn | |
//! | `trust` | The `.ttp` language, attestations, and trust scores that decay | `trust` |
//! | `consequence` | The map of what agents' actions can cause | `trust` |
//! | `reputation` | The scorer and, with `api`, the registry's records | `reputation` |
//! | `expression` | CEL conditions over an action | `gate` |
//! | `delegation` | Delegations, their chains and their use | `api` |
//! | `handshake` | Claims that parties present about one action | `api` |
//! | `policy` | Verdicts and, with `gate`, the TOML rules that give them | `api` |
//! | `gate` | The state machine of a request | `api` |
//! | `commit` | Short-lived signed decisions | `api` |
//! | `api` | The table of operations, with their request and reply types | `api` |
//!
//! With no features, the crate verifies and issues evidence. `api` is all that a remote client
//! needs, and `gate` adds the policy engine (CEL and TOML). `rfc3161` and `tool-call` add the two
//! evidence formats that need libraries of their own.

#[cfg(feature = "api")]
pub mod api;
pub mod base;
#[cfg(feature = "api")]
pub mod commit;
#[cfg(feature = "trust")]
pub mod consequence;
#[cfg(feature = "api")]
pub mod delegation;
pub mod evidence;
#[cfg(feature = "gate")]
pub mod expression;
#[cfg(feature = "api")]
pub mod gate;
#[cfg(feature = "api")]
pub mod handshake;
pub mod ledger;
#[cfg(feature = "api")]
pub mod policy;
#[cfg(feature = "reputation")]
pub mod reputation;
#[cfg(feature = "trust")]
pub mod trust;

pub use base::action::Action;
pub use base::digest::{Digest, Sha2Digest};
pub use base::error::cause::Cause;
pub use base::error::input::{InputError, InputKind};
#[cfg(feature = "api")]
pub use base::error::refusal::{Code, Refusal};
pub use base::json::Json;
pub use base::names::{
    ActionName, AgentName, ApproverId, BindingId, CommitId, ContinuityId, DelegationId, DisputeId,
    GuestId, HandshakeId, ProofId, ReceiptId, ReportId, RequestId, SignoffId,
};
#[cfg(feature = "api")]
pub use base::remark::Remark;
pub use base::time::Timestamp;
