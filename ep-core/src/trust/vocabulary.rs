use std::fmt::{self, Display};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InputError;
use crate::base::macros::string_enum;
use crate::base::pattern::{ActionPattern, Syntax, has_stray_wildcard};
use crate::base::visible::Quoted;

string_enum! {
    "kebab-case";

    /// From the least restrictive to the most.
    RuntimeDecision {
        /// It may run.
        Allow,
        /// It may run, within a rate.
        Throttle,
        /// It needs a fresh attestation.
        StepUp,
        /// A person must sign this very action.
        Escalate,
        /// It may not run.
        Deny,
    }

    /// A range of scores.
    Band {
        /// Below 0.40.
        Critical,
        /// From 0.40.
        Warning,
        /// From 0.65.
        Degraded,
        /// From 0.85.
        Active,
    }

    /// What a score rests on, from the least.
    TrustProvenance {
        /// Nothing.
        Unproven,
        /// A number in a file.
        Declared,
        /// A signed attestation that is still in force.
        Attested,
    }

    /// How fast trust decays.
    #[derive(Default)]
    RiskTier {
        /// At its own rate.
        #[default]
        Low,
        /// 1.2 times as fast.
        Medium,
        /// 1.5 times as fast.
        High,
    }
}

string_enum! {
    "SCREAMING_SNAKE_CASE";

    /// How far the actors behind an action can be relied on, from the most.
    ChainGrade {
        /// All is in order.
        TrustAccepted,
        /// It passes, within a rate.
        TrustAcceptedWithControls,
        /// Evidence is stale, or trust is below the threshold.
        TrustReviewRecommended,
        /// An actor is unproven, and the action is protected.
        TrustUnknown,
        /// Two issuers disagree.
        TrustContradicted,
        /// No delegation backs a hand-off.
        TrustDefective,
        /// A link is broken, expired, revoked or out of scope.
        TrustRejected,
    }

    /// Whether each hand-off follows from the one before.
    ChainContinuity {
        /// It does, or there are none.
        ChainContinuous,
        /// There is one gap.
        ChainMissingLink,
        /// There are several.
        ChainMultiMissingLink,
        /// A link was revoked.
        ChainSuspended,
        /// Only configuration says so.
        ChainInferred,
        /// There is nothing to go by.
        ChainUnknown,
    }
}

impl Band {
    /// The band of `score`.
    pub fn of(score: f64) -> Self {
        let floors = [(0.85, Self::Active), (0.65, Self::Degraded), (0.40, Self::Warning)];
        floors
            .into_iter()
            .find(|(floor, _)| score >= *floor)
            .map_or(Self::Critical, |(_, band)| band)
    }

    /// What it comes to where no threshold is written.
    pub fn decision(self) -> RuntimeDecision {
        match self {
            Self::Active => RuntimeDecision::Allow,
            Self::Degraded => RuntimeDecision::Throttle,
            Self::Warning => RuntimeDecision::StepUp,
            Self::Critical => RuntimeDecision::Deny,
        }
    }
}

impl RiskTier {
    /// What is left of `trust` after `seconds`, at `constant` a second.
    pub(crate) fn decay(self, trust: f64, constant: f64, seconds: f64) -> f64 {
        let pace = match self {
            Self::Low => 1.0,
            Self::Medium => 1.2,
            Self::High => 1.5,
        };
        trust * (-constant * pace * seconds).exp()
    }
}

/// An exact id, `prefix.*` or `*`.
pub type Pattern = ActionPattern<TrustScope>;

crate::base::macros::serde_as_text!(Pattern);

/// The syntax of a [`Pattern`] in a trust file or a map.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustScope;

impl Syntax for TrustScope {
    const COVERS_BARE_PREFIX: bool = false;

    fn check(text: &str) -> Result<(), InputError> {
        if text.is_empty() || has_stray_wildcard(text) {
            let problem = format!("{} is not an id, \"prefix.*\" or \"*\"", Quoted(text));
            return Err(InputError::new(problem));
        }
        Ok(())
    }
}

impl Pattern {
    /// Whether it covers `action` in any letter case. A pattern that adds a requirement must.
    pub(crate) fn covers_in_any_case(&self, action: &str) -> bool {
        self.folded(str::to_lowercase).covers(&action.to_lowercase())
    }
}

/// At most so many runs of one action by one agent, in any stretch of this length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    /// From 1 to 10,000.
    pub count: u32,
    /// The stretch.
    pub millis: u64,
}

impl Rate {
    /// The highest count.
    pub const MAX_COUNT: u32 = 10_000;
    /// Where a decision to throttle names none.
    pub const DEFAULT: Self = Self { count: 10, millis: 60_000 };

    pub(crate) fn new(count: u32, window: Duration) -> Option<Self> {
        let millis = window.as_millis().try_into().ok().filter(|millis| *millis > 0)?;
        (1..=Self::MAX_COUNT).contains(&count).then_some(Self { count, millis })
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {} s", self.count, self.millis as f64 / 1e3)
    }
}

/// One check that did not hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "FailureReason")]
pub struct Failure {
    /// For programs.
    pub code: &'static str,
    /// For people.
    pub message: String,
}

/// Every check is made, so that one answer says all that is wrong.
#[derive(Debug, Default)]
pub(crate) struct Failures(pub(crate) Vec<Failure>);

impl Failures {
    pub(crate) fn require(&mut self, holds: bool, code: &'static str, otherwise: impl Display) {
        if !holds {
            self.0.push(Failure { code, message: otherwise.to_string() });
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}
