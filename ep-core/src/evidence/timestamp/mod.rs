//! RFC 3161 tokens: an outside time-stamping authority's word that it saw a digest by a given time.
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

use super::{Pins, Statement, Verdict};
use crate::{Digest, Sha2Digest, Timestamp, object};

/// An authentic token.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stamp {
    /// The hash of the SPKI of the key that signed it.
    pub tsa_key_id: Digest,
    /// What it covers.
    pub digest: Sha2Digest,
    /// By when the authority saw that.
    pub time: Timestamp,
    /// The same in RFC 3339, with every digit that the authority gave.
    pub gen_time: String,
}

/// Checks a token in base64, of either alphabet, under the pinned `rfc3161_keys`.
pub fn verify(token: &str, expected: &Sha2Digest, pins: &Pins) -> Verdict<Stamp> {
    match any_base64(token) {
        Some(der) if der.is_empty() => Verdict::refused("structure", "missing_token"),
        Some(der) => verify_der(&der, expected, pins),
        None => Verdict::refused("structure", "unparseable_token"),
    }
}

/// As [`verify`], for the token's own bytes.
#[cfg(feature = "rfc3161")]
pub fn verify_der(der: &[u8], expected: &Sha2Digest, pins: &Pins) -> Verdict<Stamp> {
    Verdict::of(
        &["tsa_pinned", "structure", "imprint", "signed_attributes", "signature"],
        |checks| {
            let keys = Vec::from_iter(
                pins.rfc3161_keys.iter().filter_map(|text| keys::TsaKey::load(text)),
            );
            checks.require("tsa_pinned", !keys.is_empty(), "unpinned_tsa")?;
            let token = checks.note("structure", token::Token::read(der))?;
            let digest = checks.note("imprint", token.imprint())?;
            checks.require("imprint", digest == *expected, "digest_mismatch")?;
            let (time, gen_time) = checks.note("structure", token.time())?;
            let signed = checks.note("signed_attributes", token.signed())?;
            let key = checks.note(
                "signature",
                keys.iter().find(|key| key.verifies(&signed)).ok_or("bad_signature"),
            )?;
            Some(Stamp { tsa_key_id: key.id, digest, time, gen_time })
        },
    )
}

/// As [`verify`], for the token's own bytes.
#[cfg(not(feature = "rfc3161"))]
pub fn verify_der(_: &[u8], _: &Sha2Digest, _: &Pins) -> Verdict<Stamp> {
    Verdict::refused("implemented", "this build of ep-core lacks the `rfc3161` feature")
}

/// Whether `text` is a key that can be pinned. Without the feature, none is ever read.
pub(super) fn is_key(text: &str) -> bool {
    cfg_select! {
        feature = "rfc3161" => keys::TsaKey::load(text).is_some(),
        _ => !text.is_empty(),
    }
}

/// Either alphabet, with or without padding and whitespace, as other people's tools write it.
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
