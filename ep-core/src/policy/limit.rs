//! What an action would take from a limit, and whether that passes it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Decision, Finding, Tally, Verdict};
use crate::Timestamp;
use crate::base::Requirement;
use crate::base::grant::Amount;
use crate::base::visible::Quoted;

/// Names what a limit counts: its action, condition, `per`, `sum` and window. Limits that differ
/// only in their names, maximums or decisions have the same id, and share their totals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LimitId([u8; 8]);

impl LimitId {
    #[cfg(feature = "gate")]
    pub(super) fn of(definition: &str) -> Self {
        Self(crate::Digest::of(definition).0.first_chunk().copied().unwrap_or_default())
    }
}

impl fmt::Display for LimitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode(self.0))
    }
}

/// A limit, without its expressions.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LimitTerms {
    /// What it counts.
    pub id: LimitId,
    /// Its name, or else its action and line.
    pub label: String,
    /// The highest total that needs nobody.
    pub max: Amount,
    /// How long a run counts.
    pub window: Duration,
    /// Whether it has a total for each value of a `per`.
    pub is_per_value: bool,
    /// Who must sign a run that would pass it. Without that, such a run is denied.
    pub requirement: Option<Requirement>,
}

/// What one action would take from one limit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LimitClaim {
    /// The limit.
    pub limit: Arc<LimitTerms>,
    /// The folded value of its `per`, which is empty if it has none, or why that cannot be read.
    pub per: Result<String, String>,
    /// The amount, which is 1 if the limit counts runs, or why that cannot be read.
    pub amount: Result<Amount, String>,
}

/// The state of a claim's total when a decision is made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoadedTally {
    /// The claim's tally, which is a new one if nothing has been booked.
    Found(Tally),
    /// Nothing has been booked, and the limit has as many totals as it may have.
    NoRoom,
    /// The claim's `per` cannot be read.
    Unidentified,
}

/// How a request stands against one limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct LimitUse {
    /// The limit's name, or else its action and line.
    pub limit: String,
    /// The highest total that needs nobody.
    pub max: Amount,
    /// The length of the window.
    pub window_seconds: u64,
    /// The total so far, without this request. Absent if it cannot be found.
    pub total: Option<Amount>,
    /// What this request adds. Absent if it cannot be read.
    pub amount: Option<Amount>,
    /// Why the request is past the limit, if it is.
    pub problem: Option<String>,
}

impl LimitClaim {
    /// The most values of `per` for which one limit has a total at a time.
    pub const MAX_VALUES: u64 = 1_000_000;

    fn check(&self, tally: Option<&LoadedTally>, now: Timestamp) -> LimitUse {
        let LimitTerms { label, max, window, .. } = &*self.limit;
        let total = match (&self.per, tally) {
            (Err(problem), _) => Err(format!("its `per` {problem}")),
            (Ok(_), Some(LoadedTally::Found(tally))) => Ok(tally.total(now)),
            (Ok(_), Some(LoadedTally::NoRoom)) => {
                Err(format!("it already has totals for {} values", Self::MAX_VALUES))
            }
            (Ok(_), _) => Err("its total is not known".to_owned()),
        };
        let problem = match (&total, &self.amount) {
            (Err(problem), _) => Some(problem.clone()),
            (_, Err(problem)) => Some(format!("its `sum` {problem}")),
            (Ok(total), Ok(amount)) => (total.plus(*amount) > *max).then(|| {
                format!("this run would pass its limit of {max} in {}", format_duration(*window))
            }),
        };
        LimitUse {
            limit: label.clone(),
            max: *max,
            window_seconds: window.as_secs(),
            total: total.ok(),
            amount: self.amount.clone().ok(),
            problem,
        }
    }
}

impl Verdict {
    /// How the action stands against each of its limits. `tallies` has one item for each of them.
    pub fn check_limits(&self, tallies: &[LoadedTally], now: Timestamp) -> Vec<LimitUse> {
        let claims = self.limits.iter().enumerate();
        claims.map(|(index, claim)| claim.check(tallies.get(index), now)).collect()
    }

    /// This verdict, with the denial or the signoff of each limit that `uses` show to be passed.
    /// `None` if there is no such limit.
    pub fn past_limits(&self, uses: &[LimitUse]) -> Option<Self> {
        let mut passed =
            self.limits.iter().zip(uses).filter(|(_, each)| each.is_passed()).peekable();
        passed.peek()?;
        let mut verdict = Self { is_personal: true, ..self.clone() };
        for (claim, each) in passed {
            let requirement = claim.limit.requirement.clone();
            let decision = if requirement.is_some() { Decision::Signoff } else { Decision::Deny };
            let (rule, problem) = (each.limit.clone(), each.problem.clone());
            verdict.findings.push(Finding { rule, decision, matches: true, problem });
            verdict.decision = verdict.decision.max(decision);
            verdict.requirements.extend(requirement);
        }
        if verdict.decision == Decision::Deny {
            verdict.requirements.clear();
        }
        Some(verdict)
    }
}

impl LimitUse {
    /// Whether the request is past the limit.
    pub fn is_passed(&self) -> bool {
        self.problem.is_some()
    }
}

impl fmt::Display for LimitUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let window = format_duration(Duration::from_secs(self.window_seconds));
        write!(f, "{}, at most {} in {window}: ", Quoted(&self.limit), self.max)?;
        match (self.total, self.amount) {
            (Some(total), Some(amount)) => {
                write!(f, "{total} so far, and {} with this", total.plus(amount))
            }
            (Some(total), None) => write!(f, "{total} so far, and this cannot be counted"),
            (None, _) => f.write_str("this cannot be counted"),
        }
    }
}

/// Formats a duration as `1h 30m`, or as `7d` if it is several whole days.
pub fn format_duration(time: Duration) -> String {
    const DAY: u64 = 86_400;
    match time.as_secs() {
        seconds if seconds > DAY && seconds % DAY == 0 => format!("{}d", seconds / DAY),
        _ => format!("{:#}", jiff::SignedDuration::try_from(time).unwrap_or_default()),
    }
}
