//! The state machine of a request.
//!
//! ```text
//! open ─▶ pending ─▶ approved ─▶ running ─▶ succeeded, failed, unknown or not_executed
//!   └───────┴───────────┴─▶ denied, rejected, expired or cancelled
//! ```
//!
//! The caller loads a [`Request`], gathers the inputs of the decision in a [`DecisionContext`] and
//! calls one transition. Whether that succeeds or refuses, the caller then stores the request
//! together with the events from [`Request::log`], in one transaction.
//!
//! To follow one allowed call, read two files:
//!
//! 1. `decide.rs`: [`Request::open`] decides on the request.
//! 2. `run.rs`: [`Request::consume`] spends it, and [`Request::report`] records the outcome.
//!
//! A request that needs approval also passes through `sign.rs`. The stored record is in
//! `request.rs`.

mod awaited;
#[cfg(feature = "gate")]
mod backtest;
mod backup;
#[cfg(feature = "gate")]
mod bind;
mod correction;
mod decide;
mod delegation;
mod doubt;
mod escalation;
mod events;
mod export;
mod handshake;
mod key;
mod lease;
mod limits;
mod measurements;
mod observe;
mod options;
mod proof;
mod rejection;
mod related;
pub mod replay;
mod request;
mod retry;
mod roster;
mod run;
mod sign;
mod terms;
#[cfg(feature = "gate")]
mod upgrade;
mod view;

pub use awaited::Awaited;
#[cfg(feature = "gate")]
pub use backtest::{Backtest, BacktestHost, Replayed, Unjudged};
pub use backup::Backup;
pub use correction::{Correction, Field};
pub use decide::DecisionContext;
pub use doubt::{Doubt, RecentSuccess};
pub use events::RequestEvent;
pub use key::{ActionKeys, GateKey};
pub use lease::LEASE;
pub use limits::{Booking, TallyId};
pub use measurements::Measurement;
pub use observe::Observation;
pub use options::RequestOptions;
pub use proof::Proof;
pub use rejection::Rejecter;
pub use related::RelatedRequest;
pub use request::{Request, Status};
pub use roster::{ApproverKey, Roster};
pub use run::{OnceChange, Outcome};
pub use sign::{CHALLENGE_LIFE, Challenge, Draft};
pub use view::{ApprovalView, RequestView};
