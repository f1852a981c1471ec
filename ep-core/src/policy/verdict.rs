use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::base::Requirement;
use crate::base::visible::Quoted;
use crate::policy::assessment::Assessment;
use crate::trust::RuntimeDecision;

/// What a policy says of one action, before its history is taken into account.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The version of the policy that spoke.
    pub policy_hash: Digest,
    /// The strictest decision among the rules that match.
    pub decision: Decision,
    /// How each rule that names the action fared.
    pub findings: Vec<Finding>,
    /// For a signoff, who must sign. All must be met.
    pub requirements: Vec<Requirement>,
    /// Who must sign an allowed action if an earlier run of it is in doubt.
    pub default_approvers: Requirement,
    /// How long there is for signing and consuming.
    pub expires: Duration,
    /// Whether earlier runs of the same action have no bearing on this one.
    pub repeatable: bool,
    /// The values that may each have one effect, ever.
    pub once: Vec<String>,
    /// Whether people must sign this very action, so that no delegation can stand in.
    pub is_personal: bool,
    /// The policies under which it needs an accepted handshake.
    pub handshakes: Vec<String>,
    /// What trust, the chain and the consequence say, if the gate has a `.ttp` file or a map.
    pub assessment: Option<Assessment>,
}

impl Verdict {
    /// How long there is for signing and consuming, unless the policy says otherwise.
    pub(crate) const DEFAULT_EXPIRY: Duration = Duration::from_hours(4);

    /// Adds what `assessment` asks for. It takes nothing away.
    pub fn add(&mut self, assessment: Assessment) {
        const RULE: &str = "trust and consequence";
        if let problem @ Some(_) = assessment.reasons_for(RuntimeDecision::Deny) {
            self.findings.push(Finding {
                rule: RULE.to_owned(),
                decision: Decision::Deny,
                matches: true,
                problem,
            });
            self.decision = Decision::Deny;
            self.requirements = Vec::new();
        } else if let problem @ Some(_) = assessment.reasons_for(RuntimeDecision::Escalate) {
            self.require_signoff(self.default_approvers.for_rule(RULE), problem);
        }
        self.assessment = Some(assessment);
    }

    /// No rule matched, so `[default]` decides.
    #[cfg(feature = "gate")]
    pub(super) fn apply_default(&mut self) {
        let rule = self.default_approvers.rule.clone();
        self.findings.push(Finding { rule, decision: self.decision, matches: true, problem: None });
        if self.decision == Decision::Signoff {
            self.requirements.push(self.default_approvers.clone());
        }
    }

    /// Makes sure of a signoff, unless a rule denies. `requirement` serves if no rule names people.
    pub(super) fn require_signoff(&mut self, requirement: Requirement, problem: Option<String>) {
        if self.findings.iter().any(Finding::denies) {
            return;
        }
        self.decision = Decision::Signoff;
        self.is_personal = true;
        let rule = requirement.rule.clone();
        self.findings.push(Finding { rule, decision: Decision::Signoff, matches: true, problem });
        if self.requirements.is_empty() {
            self.requirements.push(requirement);
        }
    }
}

crate::base::macros::string_enum! {
    /// From the most lenient to the strictest.
    Decision {
        /// It may run.
        Allow,
        /// It may run once people have signed it.
        Signoff,
        /// It may not run.
        Deny,
    }
}

/// How one rule fared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// The rule's name, or else its action and line.
    pub rule: String,
    /// What it decides when it matches.
    pub decision: Decision,
    /// Whether it does.
    pub matches: bool,
    /// Why it could not be evaluated or, if it reads a reputation, what it found.
    pub problem: Option<String>,
}

impl Finding {
    /// Whether this is a deny rule that matches.
    pub(crate) fn denies(&self) -> bool {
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
