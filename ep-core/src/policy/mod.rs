//! Policies, and their verdicts on actions.
//!
//! A [`Verdict`] is plain data, which clients read too. The engine that produces one, `Policy`,
//! needs the feature `gate`.

pub mod assessment;
mod changes;
mod limit;
mod once;
#[cfg(feature = "gate")]
mod rules;
mod tally;
mod verdict;

pub use changes::PolicyChanges;
pub use limit::{LimitClaim, LimitId, LimitTerms, LimitUse, LoadedTally, format_duration};
pub(crate) use once::fold;
#[cfg(feature = "gate")]
pub use rules::{Coverage, MAX_BYTES, PastOnceRules, Policy, Standings, UnseenArgument};
pub use tally::Tally;
pub use verdict::{Decision, Finding, Mode, Verdict};
