//! Policies, and their verdicts on actions.
//!
//! A [`Verdict`] is plain data, which clients read too. The engine that produces one, `Policy`,
//! needs the feature `gate`.

pub mod assessment;
mod changes;
mod once;
#[cfg(feature = "gate")]
mod rules;
mod verdict;

pub use changes::PolicyChanges;
pub(crate) use once::fold;
#[cfg(feature = "gate")]
pub use rules::{MAX_BYTES, PastOnceRules, Policy, Standings};
pub use verdict::{Decision, Finding, Verdict};
