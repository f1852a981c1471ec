//! Findings that make a graph conflicted even if its rule is met: a hasty review or a wrong effect.

use super::policy::GraphPolicy;
use super::{Facts, GraphApproval, Resolver};
use crate::Json;
use crate::evidence::outcome::{self, EffectsOutcome};
use crate::evidence::shape::plain_hash;

const MISSING: &str = "effect_commitment_missing";
const INCOMPARABLE: &str = "effect_incomparable";
const DIVERGENT: &str = "effect_divergence";

/// A finding if the approver spent less time reviewing than the policy requires, or if that time is
/// unknown.
pub(super) fn of_ceremony(facts: &Facts, policy: &GraphPolicy<'_>) -> Option<String> {
    let minimum = policy.min_review_seconds?;
    match facts.viewed_at.zip(facts.approved_at).filter(|(viewed, approved)| viewed <= approved) {
        None => Some(
            "ceremony_telemetry_missing: the times of viewing and approving are not usable"
                .to_owned(),
        ),
        Some((viewed, approved)) => {
            let seconds = approved.since(viewed).as_secs();
            if (seconds as f64) < minimum {
                Some(format!("rubber_stamped_ceremony: approved after {seconds} s"))
            } else {
                None
            }
        }
    }
}

/// The findings from comparing an effect attestation with what was predicted. Predictions come from
/// the approval or the policy, never from the attestation itself.
pub(super) fn of_effect(
    facts: &Facts,
    action: Option<&str>,
    policy: &GraphPolicy<'_>,
    resolver: Option<Resolver<'_>>,
) -> Vec<String> {
    let answer = resolver.zip(facts.receipt_id.as_deref()).and_then(|(resolve, id)| resolve(id));
    let approval = answer.filter(|approval| approval.is_linked_to(facts, action));
    let observed = facts.observed_effects.as_ref().filter(|list| list.as_array().is_some());
    let signed = approval
        .as_ref()
        .and_then(|approval| approval.predicted_effects.as_ref())
        .filter(|list| list.as_array().is_some());
    let own = policy.predictions().filter(|list| outcome::are_predictions(list));
    let committed =
        approval.as_ref().and_then(|approval| approval.committed_effect_digest.as_deref());
    let expected = policy.expected_effect.map(|digest| digest.bare()).or(committed.map(plain_hash));
    let seen = facts.observed_effect_digest.as_deref().map(plain_hash);

    let stated = approval
        .as_ref()
        .and_then(|approval| approval.predicted_effects_digest.as_deref())
        .map(plain_hash);
    let sound = signed
        .filter(|list| stated.is_some() && stated == list.digest().map(|digest| digest.bare()));
    let predicted = signed.is_some() || own.is_some();
    let has_seen = seen.is_some();
    let has_expected = expected.is_some();
    // Each row is whether the finding applies, its code, and its message.
    let rows = [
        (resolver.is_some() && approval.is_none(), MISSING, "no approval is linked to this effect"),
        (
            observed.is_some() && signed.is_none(),
            MISSING,
            "effects were observed, but none was signed for",
        ),
        (
            policy.predictions().is_some() && own.is_none(),
            INCOMPARABLE,
            "the policy's predictions are malformed",
        ),
        (
            signed.is_some() && sound.is_none(),
            INCOMPARABLE,
            "the signed predictions do not match their digest",
        ),
        (
            has_seen && has_expected && seen != expected,
            DIVERGENT,
            "the observed digest is not the expected one",
        ),
        (
            predicted && policy.expected_effect.is_some() && !has_seen,
            INCOMPARABLE,
            "a digest is expected, but none was observed",
        ),
        (
            !predicted && !has_seen && (observed.is_none() || has_expected),
            DIVERGENT,
            "no digest of the effect was observed",
        ),
        (
            !predicted && observed.is_none() && has_seen && !has_expected,
            MISSING,
            "no digest of the effect was committed to",
        ),
    ];
    let compared = sound.into_iter().chain(own).filter_map(|predictions| {
        let evaluation = outcome::evaluate(predictions, observed.unwrap_or(&Json::Null));
        let code = match evaluation.outcome {
            EffectsOutcome::InBounds => return None,
            EffectsOutcome::Divergent => DIVERGENT,
            EffectsOutcome::Incomparable => INCOMPARABLE,
        };
        Some(format!("{code}: {}", evaluation.reasons.join("; ")))
    });
    rows.into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, code, words)| format!("{code}: {words}"))
        .chain(compared)
        .collect()
}

impl GraphApproval {
    fn is_linked_to(&self, facts: &Facts, action: Option<&str>) -> bool {
        let plain = |digest: &Option<String>| digest.as_deref().map(plain_hash);
        self.receipt_id == facts.receipt_id
            && action.is_some()
            && plain(&self.action_digest).as_deref() == action
            && (facts.receipt_digest.is_none()
                || plain(&facts.receipt_digest) == plain(&self.receipt_digest))
            && (facts.consumption_nonce.is_none()
                || facts.consumption_nonce == self.consumption_nonce)
    }
}
