//! What a caller asks of the scorer, and the answer as it is sent.

use super::{Entity, invalid};
use crate::api::{Attachment, Problem, SoftwareChecks, TrustDecision, TrustGate};
use crate::delegation::Amount;
use crate::reputation::{Advice, Assessment, Criterion, NamedPolicy, Profile, SoftwareFacts};
use crate::{AgentName, Json};

const HIGH_VALUE_USD: u32 = 10_000;

impl TrustGate {
    /// The policy that it is judged by: above a high value, all of `strict`.
    pub fn policy_used(&self) -> Result<NamedPolicy, Problem> {
        match self.policy.unwrap_or_default() {
            policy if policy > NamedPolicy::Permissive => {
                Err(invalid("policy", "it is strict, standard or permissive"))
            }
            _ if self.value_usd > Some(Amount::from(HIGH_VALUE_USD)) => Ok(NamedPolicy::Strict),
            policy => Ok(policy),
        }
    }
}

impl SoftwareFacts {
    /// The rights that the member `field` speaks of, among whatever else it holds.
    pub fn rights_in(field: &str, given: Option<&Attachment<2048>>) -> Result<Self, Problem> {
        let given = given.map_or(&Json::Null, Attachment::json);
        let rights = ["permission_class", "install_scope", "site_scope"]
            .map(|name| (name, given.get(name).clone()));
        Json::Object(rights.into_iter().collect())
            .to_members()
            .map_err(|error| invalid(field, error))
    }
}

impl TrustDecision {
    /// The answer for `name`, which is registered if `known` is given.
    pub fn new(
        name: &AgentName,
        known: Option<(&Entity, &Profile)>,
        policy: String,
        found: Assessment,
        appeal_path: String,
    ) -> Self {
        let told = found
            .software
            .iter()
            .chain(&found.record)
            .filter(|check| check.passed == (found.advice == Advice::Allow));
        let sentence = |check: &Criterion| {
            format!("{} {}", if check.passed { '✓' } else { '✗' }, check.detail)
        };
        let codes = |passed| {
            found
                .software
                .iter()
                .filter(|check| check.passed == passed)
                .map(|check| check.code.clone())
                .collect()
        };
        let is_software = !found.software.is_empty();
        Self {
            decision: found.advice,
            entity_id: known.map_or(name, |(entity, _)| &entity.name).clone(),
            display_name: known.map(|(entity, _)| entity.display_name.clone()),
            policy_used: policy,
            confidence: known.map_or_else(
                || "unknown".to_owned(),
                |(_, profile)| profile.confidence.to_string(),
            ),
            score: known.map(|(_, profile)| profile.score),
            reasons: told.map(sentence).collect(),
            software_checks: is_software
                .then(|| SoftwareChecks { passed: codes(true), failed: codes(false) }),
            software_meta: known.filter(|_| is_software).map(|(entity, _)| entity.attested),
            checks: [found.software, found.record].concat(),
            warnings: found.warnings,
            appeal_path: Some(appeal_path),
            context_used: None,
            action: None,
            delegation_verified: None,
            handshake_verified: None,
            commit_ref: None,
        }
    }

    /// Adds a failure, which makes the decision at least `advice`.
    pub fn object(&mut self, advice: Advice, code: &str, detail: &str) {
        if self.decision == Advice::Allow {
            self.reasons.clear();
        }
        self.decision = self.decision.max(advice);
        self.reasons.push(format!("✗ {detail}"));
        self.checks.push(Criterion::new(code, false, detail));
    }
}
