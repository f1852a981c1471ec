//! `EP-OUTCOME-BINDING-v1`: compares an executor's reported effects with those that were signed.
//!
//! The observations are only the executor's claim. An effect that nobody predicted does not change
//! the verdict, so check [`BoundOutcome::unpredicted`] too.

mod attestation;
mod compare;
mod observed;
mod predicted;

use std::borrow::Cow;

pub(super) use attestation::VERSION;
pub use compare::{EffectsEvaluation, EffectsOutcome, evaluate};

use super::trust_receipt::{self, OptionalChecks};
use super::verdict::Checks;
use super::{FormatVerdict, Pins, Statement, shape};
use crate::base::json::Object;
use crate::{Digest, Json, Timestamp, object};

const MAX_VALUES: usize = 256;

/// The checks that a result's digest covers.
pub const HASHED_CHECKS: [&str; 7] = [
    "receipt_verified",
    "signed_predictions",
    "attestation_verified",
    "receipt_bound",
    "receipt_digest_bound",
    "action_bound",
    "consumption_bound",
];

/// The result of a binding check, whether or not it passed.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use]
pub struct OutcomeBinding {
    /// Valid if every check passed and the effects are in bounds.
    pub verdict: FormatVerdict<BoundOutcome>,
    /// How the effects compare. It is `Incomparable` if an earlier check failed.
    pub outcome: EffectsOutcome,
    /// Why the result is not valid, in the protocol's wording.
    pub reasons: Vec<String>,
    /// Commits to the inputs and the result, so that two verifiers can compare theirs.
    pub result_digest: Digest,
}

/// An outcome attestation that matches its receipt, and whose effects are in bounds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BoundOutcome {
    /// The attestation, as it was verified.
    pub attestation: Json,
    /// The observed effects that no prediction names.
    pub unpredicted: Vec<Json>,
    /// Whether the attested time of execution is before the approval was committed.
    pub executed_before_approval: bool,
}

/// Checks `attestation` against the trust `receipt` that it names. The caller's own
/// `policy_predictions` add limits, and never replace the signed ones.
pub fn verify(
    receipt: &Json,
    attestation: &Json,
    policy_predictions: Option<&Json>,
    pins: &Pins,
    now: Option<Timestamp>,
) -> OutcomeBinding {
    let [receipt, attestation] = [receipt, attestation].map(|json| json.in_profile().ok());
    let unreadable = match (&receipt, &attestation) {
        (None, _) => Some("receipt_not_canonical_json"),
        (_, None) => Some("attestation_not_canonical_json"),
        _ => None,
    };
    let [receipt, attestation] =
        [receipt, attestation].map(|json| json.unwrap_or(Cow::Owned(Object::default().into())));
    let mut check = BindingCheck {
        receipt: &receipt,
        attestation: &attestation,
        policy_predictions,
        reasons: Vec::new(),
        evaluations: Vec::new(),
    };
    let verdict = FormatVerdict::of(
        &[&["number_profile"], &HASHED_CHECKS[..], &["in_bounds"]].concat(),
        |checks| {
            check.step(
                checks,
                "number_profile",
                unreadable.map_or(Ok(()), |code| refusal([], code)),
            )?;
            check.run(checks, pins, now)
        },
    );
    let result_digest = check.result_digest(&verdict);
    OutcomeBinding { verdict, outcome: check.outcome(), reasons: check.reasons, result_digest }
}

/// The inputs of one binding check, and the results so far.
struct BindingCheck<'a> {
    receipt: &'a Json,
    attestation: &'a Json,
    policy_predictions: Option<&'a Json>,
    reasons: Vec<String>,
    evaluations: Vec<(&'static str, EffectsEvaluation)>,
}

/// An error that lists `details` and then `code`.
fn refusal<T>(details: impl IntoIterator<Item = String>, code: &str) -> Result<T, Vec<String>> {
    Err(details.into_iter().chain([code.to_owned()]).collect())
}

impl BindingCheck<'_> {
    /// Records one check, and adds its errors to `reasons`.
    fn step<T>(
        &mut self,
        checks: &mut Checks,
        name: &'static str,
        result: Result<T, Vec<String>>,
    ) -> Option<T> {
        self.reasons.extend(result.as_ref().err().into_iter().flatten().cloned());
        checks.record(name, result.map_err(|reasons| reasons.join("; ")))
    }

    fn run(
        &mut self,
        checks: &mut Checks,
        pins: &Pins,
        now: Option<Timestamp>,
    ) -> Option<BoundOutcome> {
        let verified = trust_receipt::verify(self.receipt, pins, &OptionalChecks::default(), None)
            .into_result();
        let verified = self.step(
            checks,
            "receipt_verified",
            verified.or_else(|_| refusal([], "receipt_verification_failed")),
        )?;
        let action = self.receipt.get("action");
        if action.get("predicted_effects").items().len() > predicted::MAX_PREDICTIONS {
            // Name the cause in the report. The protocol's code below does not, and is hashed, so
            // it cannot change.
            checks.require(
                "signed_predictions",
                false,
                "predicted_effects exceeds the 64-entry limit",
            );
        }
        let signed = signed_predictions(action);
        let signed = self.step(
            checks,
            "signed_predictions",
            signed.map_or_else(|| refusal([], "signed_predictions_missing_or_mismatched"), Ok),
        )?;
        if let Some(policy) = self.policy_predictions {
            self.step(checks, "policy_predictions", check_policy_predictions(policy))?;
        }
        let attested = attestation::verify(self.attestation, pins, now);
        let attested =
            attested.or_else(|errors| refusal(errors, "outcome_attestation_verification_failed"));
        let executed_at = self.step(checks, "attestation_verified", attested)?;

        let commitments = Json::from(self.commitments());
        for (check, member) in [
            ("receipt_bound", "receipt_id"),
            ("receipt_digest_bound", "receipt_digest"),
            ("action_bound", "action_hash"),
            ("consumption_bound", "consumption_nonce"),
        ] {
            let same = commitments.get(member) == commitments.get(&format!("attested_{member}"));
            self.step(
                checks,
                check,
                if same { Ok(()) } else { refusal([], &format!("{member}_mismatch")) },
            );
        }
        if !self.reasons.is_empty() {
            self.reasons.push("attestation_not_bound_to_verified_receipt".to_owned());
            return None;
        }

        let observed = self.attestation.get("observed_effects");
        let sources = [("signed_receipt", signed)]
            .into_iter()
            .chain(self.policy_predictions.map(|list| ("relying_party_policy", list)));
        for (source, predicted) in sources.clone() {
            let evaluation = EffectsEvaluation::of(predicted, observed, |prediction| {
                !prediction.needs_other_source
            });
            self.reasons
                .extend(evaluation.reasons.iter().map(|reason| format!("{source}: {reason}")));
            self.evaluations.push((source, evaluation));
        }
        checks.require(
            "in_bounds",
            self.outcome() == EffectsOutcome::InBounds,
            self.reasons.join("; "),
        );
        let names = |predicted: &Json, seen: &Json| {
            ["effect_type", "target"].iter().all(|member| predicted.get(member) == seen.get(member))
        };
        let is_unpredicted = |seen: &&Json| {
            !sources
                .clone()
                .flat_map(|(_, list)| list.items())
                .any(|predicted| names(predicted, seen))
        };
        Some(BoundOutcome {
            attestation: self.attestation.clone(),
            unpredicted: observed.items().iter().filter(is_unpredicted).cloned().collect(),
            executed_before_approval: Some(executed_at) < verified.committed_at(),
        })
    }

    fn outcome(&self) -> EffectsOutcome {
        self.evaluations
            .iter()
            .map(|(_, evaluation)| evaluation.outcome)
            .max()
            .unwrap_or(EffectsOutcome::Incomparable)
    }

    /// The values that link the attestation to the receipt, as each of the two gives them.
    fn commitments(&self) -> Object {
        let receipt = self.receipt;
        let attested = self.attestation;
        let text = |json: &Json| json.as_parsed::<String>();
        object! {
            "receipt_id": text(receipt.get("receipt_id")),
            "attested_receipt_id": text(attested.get("receipt_id")),
            "receipt_digest": receipt.digest().as_ref(),
            "attested_receipt_digest": lowercased(attested.get("receipt_digest")),
            "action_hash": lowercased(receipt.get("action_hash")),
            "attested_action_hash": lowercased(attested.get("action_hash")),
            "consumption_nonce": text(receipt.get("consumption").get("nonce")),
            "attested_consumption_nonce": text(attested.get("consumption_nonce")),
            "execution_id": text(attested.get("execution_id")),
            "executor_id": text(attested.get("executor_id")),
            "executor_key_id": text(attested.get("proof").get("key_id")),
            "observed_effects_digest": lowercased(attested.get("observed_effects_digest")),
        }
    }

    fn result_digest(&self, verdict: &FormatVerdict<BoundOutcome>) -> Digest {
        let action = self.receipt.get("action");
        let reasons = Json::from_iter(&self.reasons);
        let outcome = self.outcome().name();
        let evaluations = self
            .evaluations
            .iter()
            .map(|(source, evaluation)| evaluation.to_json().with("source", *source));
        let result = object! {
            "@version": "EP-OUTCOME-BINDING-RESULT-v1",
            "input_commitments": object! {
                "receipt_digest": self.receipt.digest().as_ref(),
                "attestation_digest": self.attestation.digest().as_ref(),
                "signed_predictions_digest": action.member("predicted_effects").and_then(Json::digest).as_ref(),
                "signed_predictions_commitment": lowercased(action.get("predicted_effects_digest")),
                "policy_predictions_present": self.policy_predictions.is_some(),
                "policy_predictions_digest": self.policy_predictions.and_then(Json::digest).as_ref(),
            },
            "exact_commitments": self.commitments(),
            "valid": verdict.valid(),
            "verdict": outcome,
            "checks": Object::from_iter(HASHED_CHECKS.map(|name| (name, verdict.passed(name).into()))),
            "errors": reasons.clone(),
            "outcome_binding": object! {
                "@version": "EP-OUTCOME-BINDING-v1",
                "outcome": outcome,
                "evaluations": Json::from_iter(evaluations),
                "reasons": reasons,
            },
        };
        Digest::of(result.to_string())
    }
}

/// The action's predictions, if they are well formed and match their digest.
fn signed_predictions(action: &Json) -> Option<&Json> {
    let predicted = action.get("predicted_effects");
    let committed = shape::prefixed_digest(action.get("predicted_effects_digest"));
    (are_predictions(predicted) && committed == predicted.digest()).then_some(predicted)
}

pub(super) fn are_predictions(list: &Json) -> bool {
    predicted::read(list).is_ok()
}

fn check_policy_predictions(list: &Json) -> Result<(), Vec<String>> {
    match predicted::read(list) {
        Ok(_) => Ok(()),
        Err(_) if list.as_array().is_none() => {
            refusal([], "policy_predictions_present_but_not_array")
        }
        Err(faults) => refusal(
            faults.iter().map(|fault| format!("relying_party_policy: {fault}")),
            "policy_predictions_malformed",
        ),
    }
}

fn lowercased(digest: &Json) -> Json {
    shape::prefixed_digest(digest).as_ref().into()
}

/// Reads a string of at most 512 code points.
fn bounded(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| text.chars().nth(512).is_none())
}

fn name(json: &Json) -> Option<&str> {
    bounded(json).filter(|text| !text.is_empty())
}

/// The names in `object` that are not `known`, in JavaScript's order: array indexes first, then the
/// rest as written.
fn unknown_members<'a>(object: &'a Object, known: &[&str]) -> Vec<&'a str> {
    let index = |name: &str| name.parse::<u32>().ok().filter(|index| index.to_string() == name);
    let mut names = object.names_as_written();
    names.retain(|name| !known.contains(name));
    names.sort_by_key(|name| index(name).unwrap_or(u32::MAX));
    names
}

impl From<BoundOutcome> for Statement {
    fn from(
        BoundOutcome { attestation, unpredicted, executed_before_approval }: BoundOutcome,
    ) -> Self {
        Self {
            id: attestation.get("receipt_id").as_parsed(),
            action_hash: shape::prefixed_digest(attestation.get("action_hash")),
            signed_by: Vec::from_iter(attestation.get("executor_id").as_parsed()),
            at: shape::instant(attestation.get("executed_at")),
            facts: object! {
                "observed_effects": attestation.get("observed_effects").clone(),
                "unpredicted_effects": Json::from_iter(unpredicted),
                "executed_before_approval": executed_before_approval,
            },
            ..Self::default()
        }
    }
}
