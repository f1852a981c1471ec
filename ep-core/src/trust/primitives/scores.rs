//! The `decay`, `band`, `threshold`, `composite` and `canonical` primitives.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Failures, Output, WrittenTime, is_a_score, merge, reasons, with_verdict};
use crate::base::Score;
use crate::trust::{Band, RiskTier, canonical};
use crate::{Digest, InputError};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DecayInput {
    initial_trust: Score,
    decay_constant: f64,
    elapsed_seconds: f64,
    #[serde(default)]
    risk_tier: RiskTier,
    #[serde(default)]
    activity_signals: Vec<Value>,
    floor: Option<Score>,
    ceiling: Option<Score>,
    calculated_at: Option<WrittenTime>,
}

pub(super) fn decay(input: DecayInput) -> Output {
    if input.elapsed_seconds < 0.0 || input.decay_constant < 0.0 {
        return Err(InputError::new("elapsedSeconds and decayConstant cannot be negative"));
    }
    let decayed = input.risk_tier.decay(
        input.initial_trust.get(),
        input.decay_constant,
        input.elapsed_seconds,
    );
    let mut applied = Vec::new();
    let mut gain = 0.0;
    for signal in input
        .activity_signals
        .into_iter()
        .filter(|signal| signal.get("verified") == Some(&json!(true)))
    {
        let factors = signal
            .get("weight")
            .and_then(Value::as_f64)
            .zip(signal.get("recencyFactor").map_or(Some(1.0), Value::as_f64));
        let (weight, recency) = factors
            .ok_or_else(|| InputError::new("a signal's weight and recencyFactor are numbers"))?;
        gain += weight * recency;
        applied.push(merge(signal, json!({ "delta": weight * recency })));
    }
    let capped = (decayed + gain).clamp(0.0, 1.0).min(input.ceiling.map_or(1.0, Score::get));
    Ok(json!({
        "initialTrust": input.initial_trust,
        "decayedTrust": decayed,
        "finalTrust": capped.max(input.floor.map_or(0.0, Score::get)),
        "elapsedSeconds": input.elapsed_seconds,
        "decayConstant": input.decay_constant,
        "riskTier": input.risk_tier,
        "appliedSignals": applied,
        "calculatedAt": input.calculated_at,
    }))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct BandInput {
    score: Score,
}

pub(super) fn band(input: BandInput) -> Output {
    Ok(json!({ "band": Band::of(input.score.get()) }))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ThresholdInput {
    subject: String,
    dimension: String,
    required_threshold: f64,
    trust_score: f64,
    evaluated_at: WrittenTime,
    #[serde(default = "default_proof_mode")]
    proof_mode: String,
    #[serde(default)]
    evidence_refs: Vec<String>,
}

fn default_proof_mode() -> String {
    "plain".to_owned()
}

pub(super) fn threshold(input: ThresholdInput) -> Output {
    let mut checks = Failures::default();
    checks.require(
        is_a_score(input.trust_score),
        "INVALID_TRUST_SCORE",
        "trustScore is from 0 to 1",
    );
    checks.require(
        is_a_score(input.required_threshold),
        "INVALID_THRESHOLD",
        "requiredThreshold is from 0 to 1",
    );
    let satisfied = checks.0.is_empty() && input.trust_score >= input.required_threshold;
    let proof =
        merge(json!(input), json!({ "type": "TrustThresholdProof", "satisfied": satisfied }));
    let more = json!({ "proofHash": canonical::hash(&proof)?, "failureReasons": reasons(checks) });
    Ok(merge(proof, more))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompositeInput {
    subject: String,
    action: String,
    resource: String,
    #[serde(default = "default_proof_mode")]
    proof_mode: String,
    generated_at: WrittenTime,
    trust_threshold_proof: Value,
    #[serde(default)]
    attestation_results: Vec<Value>,
    #[serde(default)]
    delegation_results: Vec<Value>,
    route_result: Value,
    #[serde(default)]
    decay_result: Value,
}

pub(super) fn composite(input: CompositeInput) -> Output {
    let is_true = |result: &Value, member| result.get(member) == Some(&json!(true));
    let mut parts = input
        .attestation_results
        .iter()
        .chain(&input.delegation_results)
        .chain([&input.route_result]);
    let valid = is_true(&input.trust_threshold_proof, "satisfied")
        && parts.all(|part| is_true(part, "valid"));
    let delegations = input.delegation_results.iter().enumerate().map(|(index, result)| {
        result
            .get("delegationRef")
            .or(result.get("ref"))
            .cloned()
            .unwrap_or(json!(format!("del-{index}")))
    });
    let proof = json!({
        "type": "CompositeTrustProof",
        "subject": input.subject,
        "action": input.action,
        "resource": input.resource,
        "valid": valid,
        "proofMode": input.proof_mode,
        "evidence": {
            "thresholdProof": input.trust_threshold_proof.get("proofHash"),
            "attestations": Vec::from_iter(input.attestation_results.iter().map(|result| result.get("attestationRef"))),
            "delegations": Vec::from_iter(delegations),
            "route": input.route_result.get("routeId"),
            "decay": input.decay_result.get("calculatedAt"),
        },
        "generatedAt": input.generated_at,
    });
    let mut checks = Failures::default();
    checks.require(valid, "INVALID_INPUT", "one of its parts does not hold");
    let hash = json!({ "proofHash": canonical::hash(&proof)? });
    Ok(with_verdict(merge(proof, hash), checks))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CanonicalInput {
    /// JSON text.
    json: String,
}

pub(super) fn canonical(input: CanonicalInput) -> Output {
    let text = canonical::text(&crate::Json::parse(&input.json)?)?;
    Ok(json!({ "hash": Digest::of(&text), "text": text }))
}
