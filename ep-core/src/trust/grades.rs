//! The scales on which trust is graded: decisions, bands, provenance, risk tiers and chain grades.

use crate::base::macros::string_enum;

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
        match score {
            0.85.. => Self::Active,
            0.65.. => Self::Degraded,
            0.40.. => Self::Warning,
            _ => Self::Critical,
        }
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
        let multiplier = match self {
            Self::Low => 1.0,
            Self::Medium => 1.2,
            Self::High => 1.5,
        };
        trust * (-constant * multiplier * seconds).exp()
    }
}
