//! The life of a request, as a state machine.
//!
//! ```text
//! open ─▶ pending ─▶ approved ─▶ running ─▶ succeeded, failed, unknown or not_executed
//!   └───────┴───────────┴─▶ denied, rejected, expired or cancelled
//! ```
//!
//! The caller loads a [`Request`], describes the present in a [`DecisionContext`] and calls one
//! transition. Whether that succeeds or refuses, the caller then stores the request together with
//! the events from [`Request::log`], in one transaction.

mod backup;
#[cfg(feature = "gate")]
mod bind;
mod doubt;
mod export;
mod key;
mod lease;
mod mandate;
mod options;
mod proof;
mod rejection;
pub mod replay;
mod request;
mod review;
mod roster;
mod run;
mod signing;
mod terms;
#[cfg(feature = "gate")]
mod upgrade;
mod view;

pub use backup::Backup;
pub use doubt::{Doubt, RecentSuccess};
pub use key::{ActionKeys, GateKey};
pub use lease::LEASE;
pub use options::RequestOptions;
pub use proof::Proof;
pub use rejection::Rejecter;
pub use request::{Request, Status};
pub use review::DecisionContext;
pub use roster::{ApproverKey, Roster};
pub use run::Outcome;
pub use signing::{CHALLENGE_LIFE, Challenge, Draft};
pub use view::{ApprovalView, RequestView};
