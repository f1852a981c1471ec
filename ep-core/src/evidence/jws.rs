//! `EP-RECEIPT-JWS-PROFILE-v1`: a receipt's payload as a compact JWS, for JOSE tooling.

use std::borrow::Cow;

use super::receipt::{IssuerCheck, VerifiedReceipt};
use super::verdict::require;
use super::{FormatVerdict, Pins, shape};
use crate::base::base64url;
use crate::base::keys::{Ed25519Signature, decode_signature};
use crate::{InputError, Json};

const MAX_CHARACTERS: usize = 12 << 20;
const MAX_HEADER_BYTES: usize = 4096;
const MAX_PAYLOAD_BYTES: usize = 8 << 20;

/// Checks a compact JWS under the pinned issuer keys. Its `kid` is not used to choose a key.
pub fn verify(compact: &str, pins: &Pins) -> FormatVerdict<VerifiedReceipt<'static>> {
    examine(compact, &mut &*pins)
}

pub(super) fn examine(
    compact: &str,
    issuers: &mut impl IssuerCheck,
) -> FormatVerdict<VerifiedReceipt<'static>> {
    FormatVerdict::of(&["structure", "header", "signature", "roundtrip"], |checks| {
        let parts = checks.record("structure", Parts::read(compact))?;
        checks.record("header", check_header(&parts.header))?;
        checks.record("signature", issuers.check(parts.signed.to_owned(), parts.signature))?;
        let payload = checks.record("roundtrip", canonical_object(&parts.payload))?;
        if payload.get("claim").member("ep_delegation").is_some() {
            checks.require(
                "delegation_chain",
                false,
                "a JWS cannot carry the grant that its claim names",
            )?;
        }
        Some(VerifiedReceipt { payload: Cow::Owned(payload), anchor_root: None, delegated: None })
    })
}

struct Parts<'a> {
    signed: &'a str,
    header: Json,
    payload: Vec<u8>,
    signature: Ed25519Signature,
}

impl<'a> Parts<'a> {
    fn read(compact: &'a str) -> Result<Self, String> {
        const SEGMENTS: &str = "a JWS is three segments of unpadded base64url, joined by dots";
        require(compact.len() <= MAX_CHARACTERS, "a JWS is at most 12 MiB")?;
        let (signed, signature) = compact.rsplit_once('.').ok_or(SEGMENTS)?;
        let (header, payload) = signed.split_once('.').ok_or(SEGMENTS)?;
        let (header, payload) =
            base64url::decode(header).zip(base64url::decode(payload)).ok_or(SEGMENTS)?;
        require(header.len() <= MAX_HEADER_BYTES, "the header is over 4096 bytes")?;
        require(payload.len() <= MAX_PAYLOAD_BYTES, "the payload is over 8 MiB")?;
        let signature = decode_signature(signature)
            .ok_or("the signature is not 64 bytes in unpadded base64url")?;
        Ok(Self { signed, header: object_in(&header, "header")?, payload, signature })
    }
}

fn check_header(header: &Json) -> Result<(), String> {
    require(
        shape::is_closed(header, &["alg", "typ"], &["kid"]),
        "the header holds `alg`, `typ` and at most `kid`",
    )?;
    require(header.get("alg").is("EdDSA"), "`alg` is not EdDSA")?;
    require(
        header.get("typ").is("application/ep-receipt+jws"),
        "`typ` is not application/ep-receipt+jws",
    )?;
    let fits = |kid: &Json| shape::name(kid).is_some_and(|kid| kid.encode_utf16().count() <= 256);
    require(header.member("kid").is_none_or(fits), "`kid` is not a string of 1 to 256 characters")
}

fn canonical_object(bytes: &[u8]) -> Result<Json, String> {
    let payload = object_in(bytes, "payload")?;
    let canonical = payload.signed_text().is_some_and(|text| text.as_bytes() == bytes);
    require(canonical, "the payload is not in canonical form")?;
    Ok(payload)
}

fn object_in(bytes: &[u8], part: &str) -> Result<Json, String> {
    let json = str::from_utf8(bytes).map_err(InputError::caused_by).and_then(Json::parse);
    let json = json.map_err(|error| format!("the {part}: {error}"))?;
    require(json.as_object().is_some(), format_args!("the {part} is not an object"))?;
    Ok(json)
}
