//! `EP-OUTCOME-ATTESTATION-v1`: an executor's signed list of the effects that an action had.

use super::observed::{self, Wording};
use crate::evidence::shape::{self, is_closed};
use crate::evidence::{FormatVerdict, Pins};
use crate::{Json, Timestamp};

pub(in crate::evidence) const VERSION: &str = "EP-OUTCOME-ATTESTATION-v1";
const KEY_ID_PREFIX: &str = "ep:executor-key:sha256:";
const CHECKS: &[&str] =
    &["observation_digest", "executor_key_pinned", "signature", "execution_time"];

/// Checks the attestation without its receipt, and returns the time of execution.
///
/// `attestation` must be in the number profile. The errors are the protocol's own messages.
pub(super) fn verify(
    attestation: &Json,
    pins: &Pins,
    now: Option<Timestamp>,
) -> Result<Timestamp, Vec<String>> {
    if !is_well_formed(attestation) {
        return Err(vec!["malformed_outcome_attestation".to_owned()]);
    }
    let observed = attestation.get("observed_effects");
    let faults = observed::faults(observed, Wording::Attestation);
    if !faults.is_empty() {
        return Err(faults);
    }
    let verdict = FormatVerdict::of(CHECKS, |checks| {
        let same =
            shape::strict_digest(attestation.get("observed_effects_digest")) == observed.digest();
        checks.require("observation_digest", same, "observed_effects_digest_mismatch");

        let proof = attestation.get("proof");
        let pin = pins.executor_keys.named(attestation.get("executor_id")).filter(|pin| {
            let derived = shape::derived_key_id(KEY_ID_PREFIX, &pin.public_key);
            proof.get("public_key").is(&pin.public_key)
                && derived.is_some_and(|id| proof.get("key_id").is(&id))
                && pin.admits_key_id(proof.get("key_id"))
        });
        checks.require("executor_key_pinned", pin.is_some(), "executor_key_not_pinned");
        let message = format!("{VERSION}\0{}", attestation.without(&["proof"]));
        let signed = pin.is_some_and(|pin| {
            shape::is_signed_by(&pin.public_key, message, proof.get("signature_b64u"))
        });
        checks.require("signature", signed, "executor_signature_invalid");
        let executed_at = shape::instant(attestation.get("executed_at"))
            .filter(|at| now.is_some_and(|now| *at <= now));
        checks.record("execution_time", executed_at.ok_or("execution_time_invalid_or_future"))
    });
    verdict.finding().copied().ok_or_else(|| verdict.problems().map(str::to_owned).collect())
}

fn is_well_formed(attestation: &Json) -> bool {
    const NAMES: [&str; 4] = ["receipt_id", "consumption_nonce", "execution_id", "executor_id"];
    const DIGESTS: [&str; 2] = ["receipt_digest", "action_hash"];
    let members =
        [&NAMES[..], &DIGESTS, &["@version", "observed_effects_digest", "proof"]].concat();
    let proof = attestation.get("proof");
    is_closed(attestation, &members, &["executed_at", "observed_effects"])
        && attestation.get("@version").is(VERSION)
        && NAMES.iter().all(|name| shape::name(attestation.get(name)).is_some())
        && DIGESTS.iter().all(|name| shape::prefixed_digest(attestation.get(name)).is_some())
        && shape::strict_digest(attestation.get("observed_effects_digest")).is_some()
        && is_closed(proof, &["algorithm", "key_id", "public_key", "signature_b64u"], &[])
        && proof.get("algorithm").is("Ed25519")
        && shape::is_key_id(proof.get("key_id"), KEY_ID_PREFIX)
        && ["public_key", "signature_b64u"].iter().all(|name| proof.get(name).as_str().is_some())
}
