//! `EP-RECEIPT-v1`: an issuer's Ed25519 signature over a JSON payload, and bundles of receipts.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::verdict::require;
use super::{Delegated, FormatVerdict, Pins, Statement, delegated, shape};
use crate::base::json::Object;
use crate::base::keys::{Ed25519Signature, SigningKey, decode_signature};
use crate::ledger::merkle::{self, Path};
use crate::{Digest, InputError, Json, object};

pub(super) const VERSION: &str = "EP-RECEIPT-v1";
pub(super) const BUNDLE_VERSION: &str = "EP-BUNDLE-v1";

/// An authentic receipt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VerifiedReceipt<'a> {
    /// What the issuer signed, as it was verified.
    pub payload: Cow<'a, Json>,
    /// The Merkle root that the receipt's anchor leads to. Anyone can attach an anchor, so this
    /// proves that the receipt was logged only if the caller knows the root from another source.
    pub anchor_root: Option<Digest>,
    /// The delegation that the receipt was issued under.
    pub delegated: Option<Box<Delegated>>,
}

/// An authentic receipt whose payload is kept as the text that was signed. Its statement takes
/// several times the memory, so that is built only if it is read.
#[derive(Debug, Clone)]
pub(super) struct PackedReceipt {
    signed_text: String,
    anchor_root: Option<Digest>,
    delegated: Option<Box<Delegated>>,
    statement: OnceLock<Option<Box<Statement>>>,
}

impl PackedReceipt {
    pub(super) fn new(receipt: VerifiedReceipt<'_>, signed_text: String) -> Self {
        let VerifiedReceipt { anchor_root, delegated, .. } = receipt;
        Self { signed_text, anchor_root, delegated, statement: OnceLock::new() }
    }

    pub(super) fn statement(&self) -> Option<&Statement> {
        let unpack = || {
            let receipt = VerifiedReceipt {
                payload: Cow::Owned(Json::parse(&self.signed_text).ok()?),
                anchor_root: self.anchor_root,
                delegated: self.delegated.clone(),
            };
            Some(Box::new(receipt.into()))
        };
        self.statement.get_or_init(unpack).as_deref()
    }
}

/// Which Merkle constructions to accept in a proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trees {
    /// `EP-MERKLE-v2` only.
    Current,
    /// Also the legacy construction, in which a branch can be passed off as a leaf.
    AlsoLegacy,
}

/// Checks a receipt under the pinned issuer keys.
pub fn verify<'a>(
    document: &'a Json,
    pins: &Pins,
    trees: Trees,
) -> FormatVerdict<VerifiedReceipt<'a>> {
    examine(document, pins, trees, &mut &*pins)
}

/// Checks each receipt of an `EP-BUNDLE-v1`. An empty bundle is not valid.
pub fn verify_bundle<'a>(
    bundle: &'a Json,
    pins: &Pins,
    trees: Trees,
) -> FormatVerdict<Vec<VerifiedReceipt<'a>>> {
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

/// Wraps `payload` with its `version` and the issuer's signature of `message`.
pub(super) fn envelope(version: &str, payload: Json, message: &str, issuer: &SigningKey) -> Object {
    let signature = object! {
        "algorithm": "Ed25519",
        "key_id": issuer.public_key().id(),
        "value": issuer.sign(message.as_bytes()),
    };
    object! { "@version": version, "payload": payload, "signature": signature }
}

/// Checks whether a pinned issuer signed a message. Bulk verification implements it to defer the
/// checks and run them together.
pub(super) trait IssuerCheck {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool;

    fn check(&mut self, message: String, signature: Ed25519Signature) -> Result<(), String> {
        require(self.signed(message, signature), "it is not signed by a pinned issuer key")
    }
}

impl IssuerCheck for &Pins {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool {
        self.issuer_keys().any(|key| key.verifies_strictly(message.as_bytes(), &signature))
    }
}

/// Like [`verify`], with the issuer's signature checked by `issuers`.
pub(super) fn examine<'a>(
    document: &'a Json,
    pins: &Pins,
    trees: Trees,
    issuers: &mut impl IssuerCheck,
) -> FormatVerdict<VerifiedReceipt<'a>> {
    FormatVerdict::of(&["number_profile", "version", "signature"], |checks| {
        let document = checks.record("number_profile", document.in_profile())?;
        checks.record("version", shape::version(&document, VERSION))?;
        let signature = checks.record("signature", signature_of(&document))?;
        let text = document.get("payload").canonical();
        let anchor = shape::given(document.get("anchor"));
        let anchor_root =
            anchor.and_then(|anchor| checks.record("anchor", root_of(anchor, &text, trees)));
        checks.record("signature", issuers.check(text, signature))?;
        let delegated = match document.get("payload").get("claim").member("ep_delegation") {
            Some(_) => Some(Box::new(delegated::examine(&document, pins, checks)?)),
            None => None,
        };
        let payload = match document {
            Cow::Borrowed(document) => Cow::Borrowed(document.get("payload")),
            Cow::Owned(rounded) => Cow::Owned(rounded.get("payload").clone()),
        };
        Some(VerifiedReceipt { payload, anchor_root, delegated })
    })
}

pub(super) fn examine_bundle<'a>(
    bundle: &'a Json,
    pins: &Pins,
    trees: Trees,
    issuers: &mut impl IssuerCheck,
) -> FormatVerdict<Vec<VerifiedReceipt<'a>>> {
    const MAX_PROBLEMS_LISTED: usize = 20;
    FormatVerdict::of(&["version", "documents"], |checks| {
        checks.record("version", shape::version(bundle, BUNDLE_VERSION))?;
        let documents = bundle.get("documents").items();
        checks.require("documents", !documents.is_empty(), "`documents` holds no receipts")?;
        let mut receipts = Vec::new();
        let mut named = Vec::new();
        for (index, document) in documents.iter().enumerate() {
            match examine(document, pins, trees, issuers).into_result() {
                Ok(receipt) => receipts.push(receipt),
                Err(problem) if named.len() < MAX_PROBLEMS_LISTED => {
                    named.push(format!("[{index}] {problem}"))
                }
                Err(_) => {}
            }
        }
        let verified = receipts.len();
        let total = documents.len();
        let named = named.join("; ");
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

/// Checks a receipt's anchor, and returns the Merkle root that it leads to.
fn root_of(anchor: &Json, payload: &str, trees: Trees) -> Result<Digest, String> {
    let bare = |name| {
        let hash = anchor.get(name).as_str().and_then(Digest::from_bare);
        hash.ok_or_else(|| format!("`anchor.{name}` is not 64 lowercase hexadecimal digits"))
    };
    let leaf = bare("leaf_hash")?;
    let root = bare("merkle_root")?;
    let path = Path::from_json(anchor.get("merkle_proof"))
        .ok_or("`anchor.merkle_proof` is not a path of at most 20 steps")?;
    let reached = if anchor.get("alg").is(merkle::ALGORITHM) {
        require(leaf == merkle::leaf(payload), "`anchor.leaf_hash` is not the payload's leaf")?;
        path.fold(leaf)
    } else {
        require(trees == Trees::AlsoLegacy, "`anchor.alg` is not EP-MERKLE-v2")?;
        path.fold_legacy(leaf)
    };
    require(reached == root, "the path does not lead to `anchor.merkle_root`")?;
    Ok(root)
}

/// A receipt authorizes an action only if it records an enforced `allow` that was consumed.
/// Approvers that the payload merely names are left out, because their signatures were not
/// verified.
impl From<VerifiedReceipt<'_>> for Statement {
    fn from(VerifiedReceipt { payload, anchor_root, delegated }: VerifiedReceipt<'_>) -> Self {
        let claim = payload.get("claim");
        let authorization = payload.get("authorization");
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

impl From<Vec<VerifiedReceipt<'_>>> for Statement {
    fn from(receipts: Vec<VerifiedReceipt<'_>>) -> Self {
        Self {
            facts: object! { "receipts": receipts.len() as u64 },
            depends_on: receipts
                .into_iter()
                .flat_map(|receipt| Self::from(receipt).depends_on)
                .collect(),
            ..Self::default()
        }
    }
}
