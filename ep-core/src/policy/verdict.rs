//! A policy's verdict on one action, and the finding of each rule.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::LimitClaim;
use crate::Digest;
use crate::base::Requirement;
use crate::base::visible::Quoted;
use crate::policy::assessment::Assessment;
use crate::trust::RuntimeDecision;

/// A policy's verdict on one action, before earlier runs are taken into account.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The hash of the policy.
    pub policy_hash: Digest,
    /// Whether the policy is enforced.
    pub mode: Mode,
    /// The strictest decision among the rules that match.
    pub decision: Decision,
    /// The result of each rule that names the action.
    pub findings: Vec<Finding>,
    /// For a signoff, who must sign. All must be met.
    pub requirements: Vec<Requirement>,
    /// The approvers of `[default]`. They sign when an action needs a person and no rule names one,
    /// as when an earlier run is in doubt.
    pub default_approvers: Requirement,
    /// How long there is for signing and consuming.
    pub expires: Duration,
    /// Whether the action may run whatever became of its earlier runs.
    pub repeatable: bool,
    /// The `once` values, each of which may take effect only once, ever.
    pub once: Vec<String>,
    /// What the action would take from each limit that applies to it.
    pub limits: Vec<LimitClaim>,
    /// Whether approvers must sign this very request, so that no delegation can replace them.
    pub is_personal: bool,
    /// The handshake policies under which the action needs an accepted handshake.
    pub handshakes: Vec<String>,
    /// The assessment of trust and consequence, if the gate has a `.ttp` file or a map.
    pub assessment: Option<Assessment>,
}

impl Verdict {
    /// How long there is for signing and consuming, unless the policy says otherwise.
    pub(crate) const DEFAULT_EXPIRY: Duration = Duration::from_hours(4);
    /// The rule that is named in the finding of an assessment.
    pub(crate) const ASSESSMENT: &str = "trust and consequence";

    /// Adds the denial or the signoff that `assessment` calls for. It never loosens the verdict.
    pub fn add(&mut self, assessment: Assessment) {
        if let problem @ Some(_) = assessment.reasons_for(RuntimeDecision::Deny) {
            self.deny(Finding {
                rule: Self::ASSESSMENT.to_owned(),
                decision: Decision::Deny,
                matches: true,
                problem,
            });
        } else if let problem @ Some(_) = assessment.reasons_for(RuntimeDecision::Escalate) {
            self.require_signoff(self.default_approvers.for_rule(Self::ASSESSMENT), problem);
        }
        self.assessment = Some(assessment);
    }

    /// Denies the action, for the reason in `finding`.
    pub(super) fn deny(&mut self, finding: Finding) {
        self.findings.push(finding);
        self.decision = Decision::Deny;
        self.requirements = Vec::new();
    }

    /// Applies `[default]`, whose decision is `decision`, when no rule certainly matched.
    #[cfg(feature = "gate")]
    pub(super) fn apply_default(&mut self, decision: Decision) {
        let rule = self.default_approvers.rule.clone();
        let finding = Finding { rule, decision, matches: true, problem: None };
        if decision == Decision::Deny {
            return self.deny(finding);
        }
        self.findings.push(finding);
        if self.decision == Decision::Signoff {
            self.requirements.push(self.default_approvers.clone());
        }
    }

    /// Requires a signoff, unless a rule denies. `requirement` is used if no rule names staff.
    pub(super) fn require_signoff(&mut self, requirement: Requirement, problem: Option<String>) {
        if self.findings.iter().any(Finding::denies) {
            return;
        }
        self.decision = Decision::Signoff;
        self.is_personal = true;
        let rule = requirement.rule.clone();
        self.findings.push(Finding { rule, decision: Decision::Signoff, matches: true, problem });
        if Requirement::need_no_staff(&self.requirements) {
            self.requirements.push(requirement);
        }
    }
}

crate::base::macros::string_enum! {
    /// Whether a policy's decisions take effect.
    #[derive(Default)]
    Mode {
        /// They do.
        #[default]
        Enforce,
        /// They are only recorded, and actions run whatever they are.
        Observe,
    }

    /// A rule's decision, from the most lenient to the strictest.
    Decision {
        /// It may run.
        Allow,
        /// It may run once people have signed it.
        Signoff,
        /// It may not run.
        Deny,
    }
}

impl Mode {
    /// What commands and pages say while the gate is in this mode.
    pub fn warning(self) -> Option<&'static str> {
        (self == Self::Observe).then_some(
            "The gate only observes: actions run whatever the policy says, and nobody is asked.",
        )
    }
}

/// The result of evaluating one rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// The rule's name, or else its action and line.
    pub rule: String,
    /// The rule's decision, if it matches.
    pub decision: Decision,
    /// Whether the rule matches.
    pub matches: bool,
    /// Why it could not be evaluated or, if it reads a reputation, what it found.
    pub problem: Option<String>,
}

impl Finding {
    /// Whether this is a deny rule that matches.
    pub fn denies(&self) -> bool {
        self.matches && self.decision == Decision::Deny
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = match (self.matches, self.decision) {
            (false, _) => "does not match",
            (true, Decision::Allow) => "allows it",
            (true, Decision::Signoff) => "asks for a signoff",
            (true, Decision::Deny) => "denies it",
        };
        write!(f, "rule {} {effect}", Quoted(&self.rule))?;
        self.problem.iter().try_for_each(|problem| write!(f, ", because {problem}"))
    }
}
