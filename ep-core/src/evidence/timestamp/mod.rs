//! RFC 3161 tokens: a time-stamping authority's signed claim that it saw a digest by a given time.
//!
//! The authority's key is pinned. No certificate is read, and no chain is built. Without the
//! `rfc3161` feature, every token is refused.

#[cfg(feature = "rfc3161")]
mod keys;
#[cfg(feature = "rfc3161")]
mod token;

use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
#[cfg(feature = "rfc3161")]
pub use token::request;
#[cfg(feature = "rfc3161")]
pub use token::token_in_reply;

use super::{FormatVerdict, Pins, Statement};
use crate::{Digest, Sha2Digest, Timestamp, object};

/// An authentic token.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stamp {
    /// The hash of the SPKI of the key that signed the token.
    pub tsa_key_id: Digest,
    /// The digest that the token covers.
    pub digest: Sha2Digest,
    /// The time by which the authority saw the digest.
    pub time: Timestamp,
    /// The same time in RFC 3339, at the full precision that the authority gave.
    pub gen_time: String,
}

/// Checks a token in base64, of either alphabet, under the pinned `rfc3161_keys`.
pub fn verify(token: &str, expected: &Sha2Digest, pins: &Pins) -> FormatVerdict<Stamp> {
    match any_base64(token) {
        Some(der) if der.is_empty() => FormatVerdict::refused("structure", "missing_token"),
        Some(der) => verify_der(&der, expected, pins),
        None => FormatVerdict::refused("structure", "unparseable_token"),
    }
}

/// Like [`verify`], for a token in DER.
#[cfg(feature = "rfc3161")]
pub fn verify_der(der: &[u8], expected: &Sha2Digest, pins: &Pins) -> FormatVerdict<Stamp> {
    FormatVerdict::of(
        &["tsa_pinned", "structure", "imprint", "signed_attributes", "signature"],
        |checks| {
            let keys = Vec::from_iter(
                pins.rfc3161_keys.iter().filter_map(|text| keys::TsaKey::load(text)),
            );
            checks.require("tsa_pinned", !keys.is_empty(), "unpinned_tsa")?;
            let token = checks.record("structure", token::Token::read(der))?;
            let digest = checks.record("imprint", token.imprint())?;
            checks.require("imprint", digest == *expected, "digest_mismatch")?;
            let (time, gen_time) = checks.record("structure", token.time())?;
            let signed = checks.record("signed_attributes", token.signed())?;
            let key = checks.record(
                "signature",
                keys.iter().find(|key| key.verifies(&signed)).ok_or("bad_signature"),
            )?;
            Some(Stamp { tsa_key_id: key.id, digest, time, gen_time })
        },
    )
}

/// Like [`verify`], for a token in DER.
#[cfg(not(feature = "rfc3161"))]
pub fn verify_der(_: &[u8], _: &Sha2Digest, _: &Pins) -> FormatVerdict<Stamp> {
    FormatVerdict::refused("implemented", "this build of ep-core lacks the `rfc3161` feature")
}

/// Whether `text` is a key that can be pinned. Without the `rfc3161` feature, keys are never used,
/// so any non-empty text passes.
pub(super) fn is_key(text: &str) -> bool {
    cfg_select! {
        feature = "rfc3161" => keys::TsaKey::load(text).is_some(),
        _ => !text.is_empty(),
    }
}

/// Decodes base64 in either alphabet, with or without padding and whitespace, because tools differ.
pub(super) fn any_base64(text: &str) -> Option<Vec<u8>> {
    let config =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let text = String::from_iter(text.split_whitespace()).replace('-', "+").replace('_', "/");
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text).ok()
}

impl From<Stamp> for Statement {
    fn from(stamp: Stamp) -> Self {
        Self {
            signed_by: vec![stamp.tsa_key_id.to_string()],
            at: Some(stamp.time),
            facts: object! { "covers": &stamp.digest, "gen_time": stamp.gen_time },
            ..Self::default()
        }
    }
}
