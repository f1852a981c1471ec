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

    /// What to do with an action, ordered from least to most restrictive.
    RuntimeDecision {
        /// The action may run.
        Allow,
        /// The action may run, under a rate limit.
        Throttle,
        /// The agent needs a fresh attestation.
        StepUp,
        /// A person must sign this exact action.
        Escalate,
        /// The action may not run.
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

    /// What a score is based on, ordered from weakest to strongest.
    TrustProvenance {
        /// Nothing supports the score.
        Unproven,
        /// The score is written in a trust file or a map.
        Declared,
        /// A signed attestation that has not expired supports the score.
        Attested,
    }

    /// How fast trust decays.
    #[derive(Default)]
    RiskTier {
        /// At the base rate.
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

    /// How far the agents behind an action can be relied on, ordered from best to worst.
    ChainGrade {
        /// Every check passed.
        TrustAccepted,
        /// The action is allowed, under a rate limit.
        TrustAcceptedWithControls,
        /// Evidence is stale, or trust is below the threshold.
        TrustReviewRecommended,
        /// An agent's trust is unproven, and the action is protected.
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
        /// The chain has no gap, or there are no hand-offs.
        ChainContinuous,
        /// The chain has one gap.
        ChainMissingLink,
        /// The chain has several gaps.
        ChainMultiMissingLink,
        /// A link was revoked.
        ChainSuspended,
        /// The chain relies on a delegation that exists only in the trust file.
        ChainInferred,
        /// The chain has no links to check.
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

    /// The decision for a score in this band, when no rule sets a threshold.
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
    /// The value of `trust` after `seconds` of exponential decay. `constant` is the base rate per
    /// second.
    pub(crate) fn decay(self, trust: f64, constant: f64, seconds: f64) -> f64 {
        let pace = match self {
            Self::Low => 1.0,
            Self::Medium => 1.2,
            Self::High => 1.5,
        };
        trust * (-constant * pace * seconds).exp()
    }
}

/// An action pattern in a trust file or a map: an exact id, `prefix.*` or `*`.
pub type Pattern = ActionPattern<TrustScope>;

crate::base::macros::serde_as_text!(Pattern);

/// The syntax rules of a [`TrustPattern`].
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
    /// Whether the pattern covers `action`, ignoring letter case. Patterns that add a requirement
    /// use this, so that a change of case cannot avoid the requirement.
    pub(crate) fn covers_in_any_case(&self, action: &str) -> bool {
        self.folded(str::to_lowercase).covers(&action.to_lowercase())
    }
}

/// A rate limit: the most runs of one action by one agent within a sliding window.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    /// The number of runs allowed, from 1 to 10,000.
    pub count: u32,
    /// The length of the window, in milliseconds.
    pub millis: u64,
}

impl Rate {
    /// The highest `count` allowed.
    pub const MAX_COUNT: u32 = 10_000;
    /// The limit used when a decision to throttle does not specify one.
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

/// A check that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "FailureReason")]
pub struct Failure {
    /// A stable code for programs to match on.
    pub code: &'static str,
    /// A description for people.
    pub message: String,
}

/// Collects failed checks, so that one result can report all of them.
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
