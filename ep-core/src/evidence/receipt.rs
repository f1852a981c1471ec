//! `EP-RECEIPT-v1`: one issuer's Ed25519 signature over a JSON payload. Also bundles of them.

use std::borrow::Cow;

use super::verdict::require;
use super::{Delegated, Pins, Statement, Verdict, delegated, shape};
use crate::base::json::Object;
use crate::base::keys::{Ed25519Signature, SigningKey, decode_signature};
use crate::ledger::merkle::{self, Path};
use crate::{Digest, InputError, Json, object};

pub(super) const VERSION: &str = "EP-RECEIPT-v1";
pub(super) const BUNDLE_VERSION: &str = "EP-BUNDLE-v1";

/// An authentic receipt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Receipt<'a> {
    /// What the issuer signed, as it was verified.
    pub payload: Cow<'a, Json>,
    /// The root that its anchor leads to. Anyone can attach an anchor, so this shows that the
    /// receipt was logged only to a caller who knows the root from elsewhere.
    pub anchor_root: Option<Digest>,
    /// The delegation that it was issued under.
    pub delegated: Option<Box<Delegated>>,
}

/// Which Merkle trees a proof may be in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trees {
    /// `EP-MERKLE-v2` only.
    Current,
    /// Also the first construction, in which a branch can pass for a leaf.
    AlsoLegacy,
}

/// Checks a receipt under the pinned issuer keys.
pub fn verify<'a>(document: &'a Json, pins: &Pins, trees: Trees) -> Verdict<Receipt<'a>> {
    examine(document, pins, trees, &mut &*pins)
}

/// Checks each receipt of an `EP-BUNDLE-v1`. An empty bundle is not valid.
pub fn verify_bundle<'a>(bundle: &'a Json, pins: &Pins, trees: Trees) -> Verdict<Vec<Receipt<'a>>> {
    examine_bundle(bundle, pins, trees, &mut &*pins)
}

/// Signs `payload`, a non-empty object in the number profile. With a path from the payload's
/// leaf, the receipt is anchored to the root that the path leads to.
pub fn issue(payload: Json, path: Option<&Path>, issuer: &SigningKey) -> Result<Json, InputError> {
    let payload = payload.in_profile()?.into_owned();
    if !shape::has_members(&payload) {
        return Err(InputError::new("a receipt's payload is a non-empty object"));
    }
    let text = payload.canonical();
    let anchor = path.map(|path| {
        let leaf = merkle::leaf(&text);
        object! {
            "alg": merkle::ALGORITHM,
            "leaf_hash": leaf.bare(),
            "merkle_proof": path.to_json(),
            "merkle_root": path.fold(leaf).bare(),
        }
    });
    Ok(envelope(VERSION, payload, &text, issuer).with_some("anchor", anchor).into())
}

pub(super) fn envelope(version: &str, payload: Json, message: &str, issuer: &SigningKey) -> Object {
    let signature = object! {
        "algorithm": "Ed25519",
        "key_id": issuer.public_key().id(),
        "value": issuer.sign(message.as_bytes()),
    };
    object! { "@version": version, "payload": payload, "signature": signature }
}

/// Says whether a pinned issuer signed a message. Bulk work answers for many at once.
pub(super) trait Issuers {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool;

    fn check(&mut self, message: String, signature: Ed25519Signature) -> Result<(), String> {
        require(self.signed(message, signature), "it is not signed by a pinned issuer key")
    }
}

impl Issuers for &Pins {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool {
        self.issuer_keys().any(|key| key.verifies_strictly(message.as_bytes(), &signature))
    }
}

pub(super) fn examine<'a>(
    document: &'a Json,
    pins: &Pins,
    trees: Trees,
    issuers: &mut impl Issuers,
) -> Verdict<Receipt<'a>> {
    Verdict::of(&["number_profile", "version", "signature"], |checks| {
        let document = checks.note("number_profile", document.in_profile())?;
        checks.note("version", shape::version(&document, VERSION))?;
        let signature = checks.note("signature", signature_of(&document))?;
        let text = document.get("payload").canonical();
        let anchor = shape::given(document.get("anchor"));
        let anchor_root =
            anchor.and_then(|anchor| checks.note("anchor", root_of(anchor, &text, trees)));
        checks.note("signature", issuers.check(text, signature))?;
        let delegated = match document.get("payload").get("claim").member("ep_delegation") {
            Some(_) => Some(Box::new(delegated::examine(&document, pins, checks)?)),
            None => None,
        };
        let payload = match document {
            Cow::Borrowed(document) => Cow::Borrowed(document.get("payload")),
            Cow::Owned(rounded) => Cow::Owned(rounded.get("payload").clone()),
        };
        Some(Receipt { payload, anchor_root, delegated })
    })
}

pub(super) fn examine_bundle<'a>(
    bundle: &'a Json,
    pins: &Pins,
    trees: Trees,
    issuers: &mut impl Issuers,
) -> Verdict<Vec<Receipt<'a>>> {
    const MOST_NAMED: usize = 20;
    Verdict::of(&["version", "documents"], |checks| {
        checks.note("version", shape::version(bundle, BUNDLE_VERSION))?;
        let documents = bundle.get("documents").items();
        checks.require("documents", !documents.is_empty(), "`documents` holds no receipts")?;
        let (mut receipts, mut named) = (Vec::new(), Vec::new());
        for (index, document) in documents.iter().enumerate() {
            match examine(document, pins, trees, issuers).into_result() {
                Ok(receipt) => receipts.push(receipt),
                Err(problem) if named.len() < MOST_NAMED => {
                    named.push(format!("[{index}] {problem}"))
                }
                Err(_) => {}
            }
        }
        let (verified, total, named) = (receipts.len(), documents.len(), named.join("; "));
        checks.require(
            "documents",
            verified == total,
            format_args!("{verified} of {total} verify: {named}"),
        );
        Some(receipts)
    })
}

pub(super) fn signature_of(envelope: &Json) -> Result<Ed25519Signature, String> {
    require(shape::has_members(envelope.get("payload")), "`payload` is not a non-empty object")?;
    let signature = envelope.get("signature");
    let algorithm = signature.get("algorithm").as_str().unwrap_or_default();
    require(algorithm.eq_ignore_ascii_case("Ed25519"), "`signature.algorithm` is not Ed25519")?;
    let value = signature.get("value").as_str().and_then(decode_signature);
    Ok(value.ok_or("`signature.value` is not 64 bytes in unpadded base64url")?)
}

fn root_of(anchor: &Json, payload: &str, trees: Trees) -> Result<Digest, String> {
    let bare = |name| {
        let hash = anchor.get(name).as_str().and_then(Digest::from_bare);
        hash.ok_or_else(|| format!("`anchor.{name}` is not 64 lowercase hexadecimal digits"))
    };
    let (leaf, root) = (bare("leaf_hash")?, bare("merkle_root")?);
    let path = Path::from_json(anchor.get("merkle_proof"))
        .ok_or("`anchor.merkle_proof` is not a path of at most 20 steps")?;
    let reached = if anchor.get("alg").is(merkle::ALGORITHM) {
        require(leaf == merkle::leaf(payload), "`anchor.leaf_hash` is not the payload's leaf")?;
        path.fold(leaf)
    } else {
        require(trees == Trees::AlsoLegacy, "`anchor.alg` is not EP-MERKLE-v2")?;
        path.fold_legacy(leaf)
    };
    require(reached == root, "the path does not lead to `anchor.merkle_root`").map(|()| root)
}

/// Only an enforced `allow` that was consumed is leave to act. Approvers that the payload merely
/// names are the issuer's word, and are left out.
impl From<Receipt<'_>> for Statement {
    fn from(Receipt { payload, anchor_root, delegated }: Receipt<'_>) -> Self {
        let (claim, authorization) = (payload.get("claim"), payload.get("authorization"));
        let action = claim.get("canonical_action");
        let statement = Self {
            id: payload.get("receipt_id").as_parsed(),
            grants: claim.get("outcome").is("allow")
                && claim.get("enforcement_mode").is("enforce")
                && claim.get("action_type") == action.get("action_type")
                && authorization.get("status").is("consumed"),
            at: authorization.get("consumed_at").as_parsed(),
            policy_hash: claim.get("policy_hash").as_parsed(),
            facts: Object::default().with_some("anchor_root", anchor_root.map(|root| root.bare())),
            ..Self::default()
        };
        let statement = statement.about(action).within([&*payload]);
        let claimed = shape::digest(claim.get("action_hash"));
        Self {
            grants: statement.grants && claimed.is_some() && claimed == statement.action_hash,
            action_hash: statement.action_hash.or(claimed),
            payload: Some(payload.into_owned()),
            ..statement
        }
        .revocable()
        .under(delegated)
    }
}

impl From<Vec<Receipt<'_>>> for Statement {
    fn from(receipts: Vec<Receipt<'_>>) -> Self {
        Self {
            facts: object! { "receipts": receipts.len() as u64 },
            rests_on: receipts
                .into_iter()
                .flat_map(|receipt| Self::from(receipt).rests_on)
                .collect(),
            ..Self::default()
        }
    }
}
