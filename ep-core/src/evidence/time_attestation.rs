//! `EP-TIME-ATTESTATION-v1`: a time authority's signed claim that a digest existed at a given time.

use super::{FormatVerdict, Pins, Statement, shape};
use crate::{Digest, Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-TIME-ATTESTATION-v1";
const CHECKS: &[&str] = &[
    "version",
    "tsa_key_pinned",
    "time_present",
    "signature_valid",
    "hash_bound",
    "within_bounds",
];

/// What the caller expects of a time attestation. A field that is `None` is not checked.
#[derive(Debug, Clone, Copy, Default)]
pub struct TimeExpectations {
    /// The digest that the attestation must cover.
    pub hash: Option<Digest>,
    /// The earliest acceptable time.
    pub not_before: Option<Timestamp>,
    /// The latest acceptable time.
    pub not_after: Option<Timestamp>,
}

/// An authentic attestation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TimeAttestation {
    /// The id of the time authority.
    pub authority: String,
    /// The digest that is covered, exactly as it was written.
    pub hashed: Json,
    /// The attested time.
    pub time: Timestamp,
}

/// Checks an attestation under the pinned `tsa_keys`.
pub fn verify(
    attestation: &Json,
    pins: &Pins,
    expected: &TimeExpectations,
) -> FormatVerdict<TimeAttestation> {
    FormatVerdict::of(CHECKS, |checks| {
        if attestation.as_object().is_none() {
            return checks.fail_only(&["signature_valid"], "it is not an object");
        }
        let proof = attestation.get("proof");
        let authority = attestation.get("ts_authority_id");
        checks.record("version", shape::version(attestation, VERSION));
        let pin = pins.tsa_keys.named(authority);
        let presented = shape::given(proof.get("public_key")).filter(|key| !key.is(""));
        let pinned = pin.is_some_and(|pin| presented.is_none_or(|key| key.is(&pin.public_key)));
        checks.require(
            "tsa_key_pinned",
            pinned,
            "its key is not the one pinned for `ts_authority_id`",
        );
        let time = shape::instant(attestation.get("time"));
        checks.require("time_present", time.is_some(), "`time` is not a time");

        let signed = shape::pick(attestation, &["hashed", "time", "ts_authority_id"])
            .with("@version", VERSION);
        let signed = pin.zip(Json::from(signed).signed_text());
        let signed = signed.is_some_and(|(pin, message)| {
            shape::is_signed_by(&pin.public_key, message, proof.get("signature_b64u"))
        });
        let labelled = proof.member("algorithm").is_none_or(|algorithm| algorithm.is("Ed25519"));
        checks.require(
            "signature_valid",
            signed && labelled,
            "the Ed25519 signature does not verify",
        );

        let hashed = attestation.get("hashed");
        checks.require(
            "hash_bound",
            expected.hash.is_none() || shape::digest(hashed) == expected.hash,
            "it covers another digest",
        );
        let inside = |time| {
            expected.not_before.is_none_or(|from| from <= time)
                && expected.not_after.is_none_or(|to| time <= to)
        };
        checks.require(
            "within_bounds",
            time.is_none_or(inside),
            "its time is outside the bounds given",
        );
        Some(TimeAttestation {
            authority: authority.as_parsed()?,
            hashed: hashed.clone(),
            time: time?,
        })
    })
}

impl From<TimeAttestation> for Statement {
    fn from(TimeAttestation { authority, hashed, time }: TimeAttestation) -> Self {
        Self {
            signed_by: vec![authority],
            at: Some(time),
            facts: object! { "covers": hashed },
            ..Self::default()
        }
    }
}
