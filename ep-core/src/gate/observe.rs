//! Observing: a request goes ahead, and records what would have been decided.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Request;
use super::terms::RequestTerms;
use crate::base::json::Object;
use crate::policy::{Decision, Mode, Verdict};
use crate::{Code, Refusal, object};

/// The actions of protected text. What they reveal cannot be taken back, so they are always enforced.
const PROTECTED_TEXT: [&str; 8] = [
    "text.cap_check",
    "text.decrypt",
    "text.encrypt",
    "text.inspect",
    "text.pin",
    "text.snapshot",
    "text.verify",
    "text.verify_chain",
];

/// What the gate would have decided, had it been enforcing the policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Observation {
    /// The decision.
    pub would: Decision,
    /// What the agent would have been told, unless the request would have been allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}

impl Request {
    /// What would have been decided, if the request was only observed.
    pub fn observation(&self) -> Option<&Observation> {
        self.terms.observed.as_deref()
    }

    /// Whether the request goes ahead under `verdict` whatever the checks find.
    pub(super) fn is_only_observed(&self, verdict: &Verdict) -> bool {
        verdict.mode == Mode::Observe
            && !self.options.is_enforced
            && !self.action.name.is_administration()
            && !PROTECTED_TEXT.contains(&self.action.name.as_str())
    }

    /// Turns the result of the checks into a record: `terms` then need nobody.
    pub(super) fn observe(&self, terms: &mut RequestTerms, obstacle: Option<Refusal>) {
        let refusal = obstacle.or_else(|| terms.waiting_for(&self.action.name, &[]));
        let would = match &refusal {
            None => Decision::Allow,
            Some(refusal) if refusal.code == Code::Pending => Decision::Signoff,
            Some(_) => Decision::Deny,
        };
        terms.requirements.clear();
        terms.observed = Some(Box::new(Observation { would, refusal }));
    }

    /// Refuses a run that was only observed, since nothing authorized it.
    pub(super) fn require_enforced(&self) -> Result<(), Refusal> {
        match self.observation() {
            Some(_) => Err(Code::WrongStatus
                .because(format!("{} was only observed, so nothing authorized it", self.id()))),
            None => Ok(()),
        }
    }
}

impl Observation {
    /// The members that it adds to ledger entries and receipts.
    pub(super) fn to_json(&self) -> Object {
        let code = self.refusal.as_ref().map(|refusal| refusal.code.to_string());
        object! { "mode": "observe", "would": self.would.to_string() }.with_some("would_code", code)
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.would {
            Decision::Allow => "it would have been allowed",
            Decision::Signoff => "it would have waited",
            Decision::Deny => "it would have been refused",
        })?;
        self.refusal.iter().try_for_each(|refusal| write!(f, ": {}", refusal.reason))
    }
}
