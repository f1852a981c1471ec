//! `EP-RECEIPT-v1`: one issuer's Ed25519 signature over a JSON payload.

use super::{Check, Format, Pins, Report, Statement, require};
use crate::json::Object;
use crate::keys::SigningKey;
use crate::merkle::{self, Path};
use crate::{Digest, InputError, Json, object};

const VERSION: &str = "EP-RECEIPT-v1";

/// Signs `payload`, a non-empty object in the number profile. With a path from the payload's
/// leaf, the receipt is anchored to the root that the path leads to.
pub fn issue(payload: Json, path: Option<&Path>, issuer: &SigningKey) -> Result<Json, InputError> {
    let payload = payload.into_profile()?;
    if payload.as_object().is_none_or(Object::is_empty) {
        return Err(InputError::new("a receipt's payload is a non-empty object"));
    }
    let text = payload.to_string();
    let anchor = path.map(|path| {
        let leaf = merkle::leaf(&text);
        object! {
            "alg": merkle::ALGORITHM,
            "leaf_hash": leaf.bare(),
            "merkle_proof": path.to_json(),
            "merkle_root": path.fold(leaf).bare(),
        }
    });
    Ok(envelope(VERSION, payload, text.as_bytes(), issuer).with_some("anchor", anchor).into())
}

pub(super) fn envelope(
    version: &str,
    payload: Json,
    message: &[u8],
    issuer: &SigningKey,
) -> Object {
    let signature = object! {
        "algorithm": "Ed25519",
        "key_id": issuer.public_key().id(),
        "value": issuer.sign(message),
    };
    object! { "@version": version, "payload": payload, "signature": signature }
}

pub(super) fn verify(document: &Json, pins: &Pins) -> Report {
    let text = document.get("payload").to_string();
    let version = require(
        document.get("@version").as_str() == Some(VERSION),
        "`@version` is not EP-RECEIPT-v1",
    );
    let mut checks = vec![Check::new("version", version.clone())];
    if version.is_ok() {
        checks.push(Check::new("signature", check_signature(document, text.as_bytes(), pins)));
        let anchor = document.member("anchor").filter(|anchor| !anchor.is_null());
        checks.extend(anchor.map(|anchor| Check::new("anchor", check_anchor(anchor, &text))));
    }
    Report::new(Format::Receipt, checks, Some(statement(document.get("payload"))))
}

pub(super) fn check_signature(document: &Json, message: &[u8], pins: &Pins) -> Result<(), String> {
    let payload = document.get("payload").as_object();
    require(
        payload.is_some_and(|payload| !payload.is_empty()),
        "`payload` is not a non-empty object",
    )?;
    let signature = document.get("signature");
    let algorithm = signature.get("algorithm").as_str().unwrap_or_default();
    require(algorithm.eq_ignore_ascii_case("Ed25519"), "`signature.algorithm` is not Ed25519")?;
    let value = signature.get("value").as_str().ok_or("`signature.value` is not a string")?;
    let signed = pins.issuer_keys().any(|key| key.verifies_ed25519(message, value));
    require(signed, "the payload is not signed by a pinned issuer key")
}

/// An anchor is unsigned, so it proves logging only to someone who knows the root.
fn check_anchor(anchor: &Json, payload: &str) -> Result<(), String> {
    let bare = |name| anchor.get(name).as_str().and_then(Digest::from_bare);
    require(
        anchor.get("alg").as_str() == Some(merkle::ALGORITHM),
        "`anchor.alg` is not EP-MERKLE-v2",
    )?;
    let leaf = merkle::leaf(payload);
    require(bare("leaf_hash") == Some(leaf), "`anchor.leaf_hash` is not the payload's leaf")?;
    let path =
        Path::from_json(anchor.get("merkle_proof")).ok_or("`anchor.merkle_proof` is not a path")?;
    require(
        bare("merkle_root") == Some(path.fold(leaf)),
        "the path does not lead to `anchor.merkle_root`",
    )
}

/// Only an enforced `allow` that was consumed is leave to act. Approvers that the payload merely
/// names are the issuer's word, and are left out.
fn statement(payload: &Json) -> Statement {
    let (claim, authorization) = (payload.get("claim"), payload.get("authorization"));
    let action = claim.get("canonical_action");
    let grants = claim.get("outcome").as_str() == Some("allow")
        && claim.get("enforcement_mode").as_str() == Some("enforce")
        && claim.get("action_type") == action.get("action_type")
        && claim.get("action_hash").as_parsed() == Some(Digest::of_json(action))
        && authorization.get("status").as_str() == Some("consumed");
    Statement {
        at: authorization.get("consumed_at").as_parsed(),
        ..Statement::about(action, payload.get("receipt_id"), grants)
    }
}
