//! Validates requests for a trust decision, and builds the reply.

use super::{Entity, forbidden, invalid};
use crate::base::Problem;
use crate::base::grant::Amount;
use crate::base::json::Object;
use crate::base::visible::Quoted;
use crate::reputation::registry::messages::{
    Attachment, Evaluate, Preflight, SoftwareChecks, TrustDecision, TrustGate,
};
use crate::reputation::{Advice, Criterion, NamedPolicy, PolicyResult, Profile, SoftwareFacts};
use crate::{AgentName, Json};

const HIGH_VALUE_USD: u32 = 10_000;
const MAX_CONTEXT_VALUES: usize = 32;
/// The context fields that anyone may evaluate by. They describe a kind of transaction without
/// identifying one.
const PUBLIC_CONTEXT: [&str; 6] =
    ["task_type", "category", "geo", "modality", "value_band", "risk_class"];
/// The fields of an install's context. The first three are checked, and the rest are only
/// descriptive.
const INSTALL_CONTEXT: [&str; 6] = [
    "permission_class",
    "install_scope",
    "site_scope",
    "host",
    "data_sensitivity",
    "execution_mode",
];

impl TrustGate {
    /// The policy to apply: the requested one, or `strict` if the action has a high value.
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

impl Evaluate {
    /// The context to evaluate by, or `None` if it is empty. Its size is limited, because every
    /// receipt is searched for each of its values.
    pub fn context_wanted(&self) -> Result<Option<&Json>, Problem> {
        fn count_values(json: &Json) -> usize {
            let members = json.members();
            let parts = json.items().iter().chain(members.map(|(_, member)| member));
            parts.map(|part| 1 + count_values(part)).sum()
        }
        let context = self.context.as_ref().map(Attachment::json);
        match context.map_or(0, count_values) {
            0 => Ok(None),
            1..=MAX_CONTEXT_VALUES => Ok(context),
            _ => Err(invalid("context", format!("it has at most {MAX_CONTEXT_VALUES} values"))),
        }
    }

    /// Refuses a context with a non-public field, which an outsider could use to test guesses about
    /// the contents of receipts.
    pub fn require_public_context(&self) -> Result<(), Problem> {
        let mut members = self.context.iter().flat_map(|context| context.json().members());
        let Some((name, _)) = members.find(|(name, _)| !PUBLIC_CONTEXT.contains(name)) else {
            return Ok(());
        };
        let name = Quoted(name);
        let public = PUBLIC_CONTEXT.join(", ");
        let rule = format!(
            "context: only the entity and the operator can evaluate by {name}; anyone can by {public}"
        );
        Err(forbidden(&rule).with("field", "context"))
    }
}

impl Preflight {
    /// The permissions that the install would grant. An unknown field is an error, so that a
    /// misspelt permission cannot pass unchecked.
    pub fn granted(&self) -> Result<SoftwareFacts, Problem> {
        let members = self.context.iter().filter_map(|context| context.json().as_object());
        let mut names = members.flat_map(Object::iter).map(|(name, _)| name);
        if let Some(name) = names.find(|name| !INSTALL_CONTEXT.contains(name)) {
            let name = Quoted(name);
            let known = INSTALL_CONTEXT.join(", ");
            return Err(invalid("context", format!("{name} is not one of {known}")));
        }
        SoftwareFacts::permissions_in("context", self.context.as_ref())
    }
}

impl SoftwareFacts {
    /// Reads the three permission fields from `given`, and ignores the rest. `field` names the
    /// request's field in an error.
    pub(super) fn permissions_in(
        field: &str,
        given: Option<&Attachment<2048>>,
    ) -> Result<Self, Problem> {
        let given = given.map_or(&Json::Null, Attachment::json);
        let permissions = ["permission_class", "install_scope", "site_scope"]
            .map(|name| (name, given.get(name).clone()));
        Json::Object(permissions.into_iter().collect())
            .to_members()
            .map_err(|error| invalid(field, error))
    }
}

impl TrustDecision {
    /// Builds the reply for the entity `name`. `known` is `None` if it is not registered.
    pub fn new(
        name: &AgentName,
        known: Option<(&Entity, &Profile)>,
        policy: String,
        result: PolicyResult,
        appeal_path: String,
    ) -> Self {
        let reported = result
            .software
            .iter()
            .chain(&result.record)
            .filter(|check| check.passed == (result.advice == Advice::Allow));
        let sentence = |check: &Criterion| {
            format!("{} {}", if check.passed { '✓' } else { '✗' }, check.detail)
        };
        let codes = |passed| {
            result
                .software
                .iter()
                .filter(|check| check.passed == passed)
                .map(|check| check.code.clone())
                .collect()
        };
        let is_software = !result.software.is_empty();
        Self {
            decision: result.advice,
            entity_id: known.map_or(name, |(entity, _)| &entity.name).clone(),
            display_name: known.map(|(entity, _)| entity.display_name.clone()),
            policy_used: policy,
            confidence: known.map_or_else(
                || "unknown".to_owned(),
                |(_, profile)| profile.confidence.to_string(),
            ),
            score: known.map(|(_, profile)| profile.score),
            reasons: reported.map(sentence).collect(),
            software_checks: is_software
                .then(|| SoftwareChecks { passed: codes(true), failed: codes(false) }),
            software_meta: match known {
                Some((entity, _)) if is_software => Some(entity.attested),
                _ => None,
            },
            checks: [result.software, result.record].concat(),
            warnings: result.warnings,
            appeal_path: Some(appeal_path),
            context_used: None,
            action: None,
            delegation_verified: None,
            handshake_verified: None,
            commit_ref: None,
        }
    }

    /// Adds a failed check, and makes the decision at least as strict as `advice`.
    pub fn add_failure(&mut self, advice: Advice, code: &str, detail: &str) {
        if self.decision == Advice::Allow {
            self.reasons.clear();
        }
        self.decision = self.decision.max(advice);
        self.reasons.push(format!("✗ {detail}"));
        self.checks.push(Criterion::new(code, false, detail));
    }
}
