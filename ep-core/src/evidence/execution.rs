//! `EP-EXECUTION-INTEGRITY-v1`: an executor's signed claim that it ran the approved action.
//!
//! The signature shows who made the claim. It does not prove that the call ran.

use super::verdict::require;
use super::{FormatVerdict, Pins, Statement, shape};
use crate::base::base64url;
use crate::base::keys::{SigningKey, decode_signature};
use crate::{Digest, Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-EXECUTION-INTEGRITY-v1";
const CHECKS: &[&str] = &[
    "attestation_present",
    "version",
    "executed_hash_self_consistent",
    "executed_hash_matches_approved",
    "executor_key_pinned",
    "executor_signature_valid",
    "signature_binds_attestation",
];

/// An authentic claim that the approved action ran.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Execution {
    /// The id of the executor that makes the claim.
    pub executor: String,
    /// The action's digest.
    pub action_hash: Digest,
    /// The action, if the attestation holds it.
    pub action: Option<Json>,
    /// The executor's id for the run.
    pub execution_id: Option<String>,
    /// When the action ran.
    pub executed_at: Option<Timestamp>,
}

/// Checks that a pinned executor attests to having run exactly the `approved` action.
///
/// An action that the caller knows to be reversible needs no attestation, so the caller can skip
/// this.
pub fn verify(attestation: &Json, approved: Digest, pins: &Pins) -> FormatVerdict<Execution> {
    FormatVerdict::of(CHECKS, |checks| {
        checks.require(
            "attestation_present",
            attestation.as_object().is_some(),
            "there is no attestation",
        )?;
        checks.record("version", shape::version(attestation, VERSION))?;

        let action = shape::given(attestation.get("executed_action"));
        let declared = shape::digest(attestation.get("executed_action_hash"));
        let executed = action.map_or(declared, Json::digest);
        let consistent = action.is_none() || executed.is_some() && executed == declared;
        checks.require(
            "executed_hash_self_consistent",
            consistent,
            "`executed_action_hash` is not the digest of `executed_action`",
        );
        checks.record(
            "executed_hash_matches_approved",
            matches_approved(attestation, executed, approved),
        );

        let proof = shape::given(attestation.get("proof"));
        // The key may be given inside `proof`, or at the top level under other names.
        let either = |in_proof, flat| {
            proof
                .and_then(|proof| shape::given(proof.get(in_proof)))
                .unwrap_or(attestation.get(flat))
        };
        let key_id = either("executor_key_id", "executor_id");
        let presented = either("public_key", "executor_public_key");
        let executor = shape::given(attestation.get("executor_id")).unwrap_or(key_id);
        let pin = pins.executor_keys.named(key_id);
        let pinned = executor == key_id
            && pin.is_some_and(|pin| presented.is_null() || presented.is(&pin.public_key));
        checks.require(
            "executor_key_pinned",
            pinned,
            "its key is not the one pinned for this executor",
        );

        let key = pin.map(|pin| pin.public_key.as_str()).or(shape::name(presented));
        let signature = proof.unwrap_or(attestation).get("signature_b64u");
        let signed = key
            .zip(signed_text(attestation, executor))
            .is_some_and(|(key, text)| shape::is_signed_by(key, text, signature));

        checks.require("executor_signature_valid", signed, "the Ed25519 signature does not verify");
        let tampered =
            !signed && key.is_some() && signature.as_str().and_then(decode_signature).is_some();
        checks.require(
            "signature_binds_attestation",
            !tampered,
            "the signature is not over this attestation",
        );
        Some(Execution {
            executor: executor.as_parsed()?,
            action_hash: approved,
            action: action.and_then(|action| Some(action.in_profile().ok()?.into_owned())),
            execution_id: attestation.get("execution_id").as_parsed(),
            executed_at: shape::instant(attestation.get("executed_at")),
        })
    })
}

/// Attests that `action`, which is in the number profile, ran as it was approved. The executor's id
/// is that of its key.
pub fn issue(
    action: Json,
    execution_id: &str,
    executed_at: Timestamp,
    executor: &SigningKey,
) -> Json {
    let action_hash = Digest::of_json(&action);
    let key = executor.public_key();
    let claim = object! {
        "@version": VERSION,
        "approved_action_hash": &action_hash,
        "binding_status": "match",
        "executed_action": action,
        "executed_action_hash": &action_hash,
        "executed_at": &executed_at,
        "execution_id": execution_id,
        "executor_id": key.id(),
    };
    let text = claim.to_string();
    let proof = object! {
        "algorithm": "Ed25519",
        "executor_key_id": key.id(),
        "public_key": &key,
        "signature_b64u": executor.sign(text.as_bytes()),
        "signed_payload_b64u": base64url::encode(text),
    };
    claim.with("proof", proof).into()
}

fn matches_approved(
    attestation: &Json,
    executed: Option<Digest>,
    approved: Digest,
) -> Result<(), String> {
    require(executed == Some(approved), "what ran is not the approved action")?;
    require(
        shape::digest(attestation.get("approved_action_hash")) == Some(approved),
        "`approved_action_hash` names another action",
    )?;
    let status = shape::given(attestation.get("binding_status"));
    require(status.is_none_or(|status| status.is("match")), "`binding_status` is not `match`")
}

fn signed_text(attestation: &Json, executor: &Json) -> Option<String> {
    shape::given(attestation.get("executed_action_hash"))?;
    let members = [
        "approved_action_hash",
        "executed_action",
        "executed_action_hash",
        "executed_at",
        "execution_id",
    ];
    let status = shape::given(attestation.get("binding_status")).cloned().unwrap_or("match".into());
    let signed =
        shape::pick(attestation, &members).with("@version", VERSION).with("binding_status", status);
    Json::from(signed.with("executor_id", executor.clone())).signed_text()
}

impl From<Execution> for Statement {
    fn from(execution: Execution) -> Self {
        let statement = Self {
            id: execution.execution_id,
            action_hash: Some(execution.action_hash),
            signed_by: vec![execution.executor],
            at: execution.executed_at,
            ..Self::default()
        };
        statement.about(&execution.action.into())
    }
}
