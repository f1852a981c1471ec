//! Parses a document of evidence and detects its format.

use std::borrow::Cow;

use super::{Format, Pins, VerificationReport, Verifier, timestamp};
use crate::{InputError, InputKind, Json};

/// A document whose format has been detected, but which has not been verified.
#[derive(Debug, Clone)]
pub struct Evidence {
    pub(super) format: Format,
    /// The parsed document. A JWS or an RFC 3161 token is held as a string.
    pub(super) document: Json,
}

impl Evidence {
    /// The most bytes in one document.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Reads the bytes of a file: text as for [`Evidence::parse`], in UTF-8 or, with a byte-order
    /// mark, UTF-16; or an RFC 3161 token or reply in DER.
    pub fn read(bytes: &[u8]) -> Result<Self, InputError> {
        within_limit(bytes.len())?;
        if is_der_sequence(bytes) {
            return Ok(Self {
                format: Format::Timestamp,
                document: crate::base::base64url::encode(bytes).into(),
            });
        }
        Self::parse(&decode_text(bytes).map_err(|error| error.with_kind(InputKind::Evidence))?)
    }

    /// Reads JSON, a compact JWS or an RFC 3161 token in base64, and finds the format.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        within_limit(text.len())?;
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        match text.trim_start().as_bytes() {
            [] => Err(bad_evidence("it is empty")),
            [b'e' | b'M', ..] if let Ok(evidence) = Self::from_json(text.trim()) => Ok(evidence),
            _ => Self::from_json(
                Json::parse(text).map_err(|error| error.with_kind(InputKind::Evidence))?,
            ),
        }
    }

    /// Detects the format of an already parsed value, such as a receipt that a client fetched.
    pub fn from_json(document: impl Into<Json>) -> Result<Self, InputError> {
        let document: Json = document.into();
        let format = match document.as_str() {
            Some(text) if text.starts_with('e') && text.contains('.') && !text.contains(' ') => {
                Format::Jws
            }
            Some(text) if timestamp::any_base64(text).is_some_and(|der| is_der_sequence(&der)) => {
                Format::Timestamp
            }
            _ => Format::of(&document).map_err(|error| error.with_kind(InputKind::Evidence))?,
        };
        Ok(Self { format, document })
    }

    /// The format that the document claims to have.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Runs every check of the format under `pins`. Keys inside the document are never trusted.
    ///
    /// Use a [`Verifier`] for a format that needs the current time or other input from the caller.
    pub fn verify(&self, pins: &Pins) -> VerificationReport {
        Verifier::new(pins).verify(self)
    }
}

impl From<Evidence> for Json {
    fn from(evidence: Evidence) -> Self {
        evidence.document
    }
}

/// The text of a file in UTF-8 or, with a byte-order mark, UTF-16. It has the size limit of evidence.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, InputError> {
    within_limit(bytes.len())?;
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => {
            Err(InputError::new(format!("it is not valid {}; save it as UTF-8", encoding.name())))
        }
    }
}

fn within_limit(bytes: usize) -> Result<(), InputError> {
    match bytes {
        ..=Evidence::MAX_BYTES => Ok(()),
        _ => Err(bad_evidence(format!(
            "it is longer than the limit of {} bytes",
            Evidence::MAX_BYTES
        ))),
    }
}

/// Whether `bytes` begin a DER sequence. No text in a supported encoding begins this way.
fn is_der_sequence(bytes: &[u8]) -> bool {
    matches!(bytes, [0x30, 0x80..=0x84, ..])
}

fn bad_evidence(problem: impl std::fmt::Display) -> InputError {
    InputError::new(problem).with_kind(InputKind::Evidence)
}
