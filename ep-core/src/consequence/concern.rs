//! Concerns: the reasons to refuse, hold or throttle an action, and what would clear each.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::trust::RuntimeDecision;

/// A reason to refuse, hold or throttle an action.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Concern {
    /// A stable code for programs to match on, such as `STALE_EVIDENCE`.
    pub code: String,
    /// The decision that this concern calls for.
    pub decision: RuntimeDecision,
    /// A description for people.
    pub message: String,
    /// Whether the claim, or a cap on it, is below the threshold, so that no attestation can clear
    /// the concern.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_out_of_reach: bool,
}

impl Concern {
    /// The code for an expired claim, which no attestation can renew.
    pub(crate) const EXPIRED: &str = "CLAIM_EXPIRED";
    pub(crate) const UNPROVEN: &str = "TRUST_UNPROVEN";

    pub(crate) fn new(
        code: impl Display,
        decision: RuntimeDecision,
        message: impl Display,
    ) -> Self {
        Self {
            code: code.to_string(),
            decision,
            message: message.to_string(),
            is_out_of_reach: false,
        }
    }

    pub(crate) fn unproven(name: &str) -> Self {
        Self::new(
            Self::UNPROVEN,
            RuntimeDecision::Escalate,
            format_args!("nothing vouches for {name}"),
        )
    }

    /// What would clear this concern, as a phrase.
    pub fn remedy(&self) -> &'static str {
        match (self.code.as_str(), self.decision) {
            (Self::EXPIRED, _) => "a new claim, applied by the operator",
            (_, RuntimeDecision::Allow | RuntimeDecision::Throttle) => "time",
            (_, RuntimeDecision::Escalate) => "a person's signature on this very action",
            _ if self.is_out_of_reach => {
                "a higher claim or cap, or a lower threshold, from the operator"
            }
            (_, RuntimeDecision::StepUp)
            | ("TRUST_BELOW_THRESHOLD" | "TRUST_PROOF_INSUFFICIENT", _) => "a fresh attestation",
            (code, _) if code.starts_with("ISNAD") => {
                "a delegation that is in force and covers it, from transferable ones"
            }
            _ => "a change to the map or the trust file, by the operator",
        }
    }
}

impl Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}: {})", self.message, self.code, self.decision)
    }
}
