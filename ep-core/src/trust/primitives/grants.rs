//! The `delegation`, `transfer` and `attestation` primitives.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Failures, Output, WrittenTime, is_a_score, with_verdict};
use crate::trust::sealed::parse_public_key;
use crate::trust::{ExpectedAttestation, TrustAttestation, TrustPattern};
use crate::{InputError, Json};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DelegationInput {
    delegator: String,
    delegatee: String,
    scope: Vec<TrustPattern>,
    amount: f64,
    expires_at: WrittenTime,
    current_time: WrittenTime,
    requested_action: String,
    #[serde(default)]
    proof_refs: Vec<String>,
    #[serde(default)]
    transferable: bool,
    #[serde(default)]
    transitive_request: bool,
    #[serde(default)]
    allow_self: bool,
}

pub(super) fn delegation(input: DelegationInput) -> Output {
    let mut checks = Failures::default();
    checks.require(
        input.allow_self || input.delegator != input.delegatee,
        "INVALID_INPUT",
        "it is to its own giver",
    );
    checks.require(
        input.current_time.at <= input.expires_at.at,
        "DELEGATION_EXPIRED",
        "it has expired",
    );
    checks.require(
        input.scope.iter().any(|each| each.covers(&input.requested_action)),
        "DELEGATION_SCOPE_VIOLATION",
        "the action is outside its scope",
    );
    checks.require(is_a_score(input.amount), "TRANSFER_INVALID", "amount is from 0 to 1");
    checks.require(
        !input.proof_refs.iter().any(String::is_empty),
        "INVALID_INPUT",
        "a proof's reference is empty",
    );
    checks.require(
        input.transferable || !input.transitive_request,
        "DELEGATION_SCOPE_VIOLATION",
        "it cannot be passed on",
    );
    let echoed = json!({
        "delegator": input.delegator,
        "delegatee": input.delegatee,
        "scope": input.scope,
        "amount": input.amount,
        "transferable": input.transferable,
        "expiresAt": input.expires_at,
    });
    Ok(with_verdict(echoed, checks))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TransferInput {
    from: String,
    to: String,
    amount: f64,
    dimension: Option<String>,
    expires_at: WrittenTime,
    current_time: WrittenTime,
    revocable: Option<bool>,
    transferable: Option<bool>,
    current_trust_of_sender: f64,
    #[serde(default)]
    receiver_trust: f64,
    #[serde(default)]
    minimum_receiver_trust: f64,
    #[serde(default)]
    conditions: Vec<Value>,
}

pub(super) fn transfer(input: TransferInput) -> Output {
    let mut checks = Failures::default();
    let amount = input.amount;
    checks.require(
        amount > 0.0 && amount <= 1.0,
        "TRANSFER_INVALID",
        "amount is above 0, and at most 1",
    );
    checks.require(
        input.current_trust_of_sender >= amount,
        "INSUFFICIENT_SENDER_TRUST",
        "the sender has less than that",
    );
    checks.require(
        input.receiver_trust >= input.minimum_receiver_trust,
        "TRANSFER_INVALID",
        "the receiver's trust is too low",
    );
    checks.require(
        input.current_time.at <= input.expires_at.at,
        "TRANSFER_INVALID",
        "it has expired",
    );
    checks.require(
        input.conditions.iter().all(|each| each.get("satisfied") == Some(&json!(true))),
        "TRANSFER_INVALID",
        "a condition is not satisfied",
    );
    let echoed = json!({
        "from": input.from,
        "to": input.to,
        "amount": amount,
        "dimension": input.dimension,
        "expiresAt": input.expires_at,
        "revocable": input.revocable,
        "transferable": input.transferable,
        "senderDelta": 0.0 - amount,
        "receiverDelta": amount,
    });
    Ok(with_verdict(echoed, checks))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AttestationInput {
    attestation: Value,
    current_time: WrittenTime,
    /// Each issuer's public key.
    #[serde(default)]
    issuer_keys: BTreeMap<String, String>,
    subject: Option<String>,
    required_issuer: Option<String>,
    required_type: Option<String>,
    #[serde(default)]
    required_claims: Vec<String>,
    /// The maximum age of the attestation, in seconds.
    max_age: Option<u64>,
}

pub(super) fn attestation(input: AttestationInput) -> Output {
    let keys = input
        .issuer_keys
        .iter()
        .map(|(issuer, key)| Some((issuer.as_str(), parse_public_key(key)?)));
    let keys = keys
        .collect::<Option<BTreeMap<_, _>>>()
        .ok_or_else(|| InputError::new("issuerKeys: one is not a public key"))?;
    let expected = ExpectedAttestation {
        subject: input.subject.as_deref(),
        issuer: input.required_issuer.as_deref(),
        kind: input.required_type.as_deref(),
        claims: &input.required_claims,
        max_age: input.max_age.map(Duration::from_secs),
    };
    let document = Json::from_serialize(&input.attestation)?;
    let verified = TrustAttestation::verify(
        &document,
        &expected,
        |issuer| keys.get(issuer),
        input.current_time.at,
    );
    Ok(with_verdict(
        json!({ "attestationRef": input.attestation.get("ref") }),
        Failures(verified.err().unwrap_or_default()),
    ))
}
