//! A commit: a gate's signed decision on one intended action, valid for ten minutes.
//!
//! Its signature has no domain separation tag, so a key is accepted only if it is pinned in
//! `commit_keys`.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::revocation::{Dependency, Target};
use super::{FormatVerdict, Pins, Statement, shape};
use crate::base::action::Parameters;
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::{PublicKey, SigningKey};
use crate::{Digest, InputError, Json, Timestamp, object};

/// The member of `context` that holds the hash of the policy that made the decision.
pub(crate) const POLICY_HASH: &str = "ep_policy_hash";
/// The member of `context` that names the commit that this one was exchanged for.
pub(crate) const GATE_REF: &str = "gate_ref";

const SIGNED: [&str; 14] = [
    "action_type",
    "commit_id",
    "context",
    "counterparty_entity_id",
    "created_at",
    "decision",
    "delegation_id",
    "entity_id",
    "expires_at",
    "kid",
    "max_value_usd",
    "nonce",
    "principal_id",
    "scope",
];

/// An authentic commit. It may be a denial.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SignedCommit {
    /// The members that the signature covers, as they were signed.
    pub members: Json,
    /// The hash of the signed bytes. A revocation identifies the commit by it.
    pub digest: Digest,
    /// Whether the record's unsigned fields say that the commit is spent, revoked or expired.
    is_closed: bool,
}

/// Checks a commit, or a reply that holds one, under the key that is pinned for its `kid`.
pub fn verify(document: &Json, pins: &Pins) -> FormatVerdict<SignedCommit> {
    let commit = match document.member("commit") {
        Some(commit) if document.member("commit_id").is_none() => commit,
        _ => document,
    };
    FormatVerdict::of(&["structure", "kid_pinned", "signature"], |checks| {
        let text = checks.record("structure", signed_text(commit))?;
        let pin = pins.commit_keys.named(commit.get("kid"));
        let pin =
            checks.record("kid_pinned", pin.ok_or("`commit_keys` has no key for its `kid`"))?;
        let is_signed = pin.public_key.parse().is_ok_and(|key| is_signed_by(commit, &key));
        checks.require("signature", is_signed, "the Ed25519 signature does not verify")?;
        let is_closed = shape::given(commit.get("status"))
            .is_some_and(|status| !status.is("active"))
            || !commit.get("spent_at").is_null();
        Some(SignedCommit {
            members: Json::parse(&text).ok()?,
            digest: Digest::of(text),
            is_closed,
        })
    })
}

/// The bytes that a commit's signature covers.
pub fn signed_text(commit: &Json) -> Result<String, InputError> {
    let mut members = shape::pick(commit, &SIGNED);
    for name in ["created_at", "expires_at"] {
        let time = commit.get(name).as_str().unwrap_or_default().parse::<Timestamp>();
        members = members.with(name, &time.map_err(|error| error.within(name))?);
    }
    Json::from(members).normal_text()
}

/// The `signature` of `commit`, in padded base64.
pub fn sign(commit: &Json, key: &SigningKey) -> Result<String, InputError> {
    let signature = base64url::decode(&key.sign(signed_text(commit)?.as_bytes()));
    Ok(BASE64_STANDARD.encode(signature.unwrap_or_default()))
}

/// Whether `key` made the commit's `signature`. The commit's own `public_key` is ignored.
pub fn is_signed_by(commit: &Json, key: &PublicKey) -> bool {
    let signature =
        commit.get("signature").as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    signed_text(commit).ok().zip(signature).is_some_and(|(text, signature)| {
        key.verifies_ed25519(text.as_bytes(), &base64url::encode(signature))
    })
}

/// The action arguments that a commit, or a request for one, describes.
///
/// Absent members are omitted. `max_value_usd` becomes `amount` and `currency`, which is what a
/// delegation's cap reads.
pub fn arguments(commit: &Json) -> Json {
    let given = |name| shape::given(commit.get(name)).cloned();
    let context = commit.get("context").without(&[GATE_REF, POLICY_HASH]);
    let names = ["counterparty_entity_id", "entity_id", "principal_id", "scope"];
    Object::from_iter(names.into_iter().filter_map(|name| Some((name, given(name)?))))
        .with_some("context", Some(context).filter(shape::has_members))
        .with_some("amount", given("max_value_usd"))
        .with_some("currency", given("max_value_usd").map(|_| "USD"))
        .into()
}

impl From<SignedCommit> for Statement {
    fn from(SignedCommit { members, digest, is_closed }: SignedCommit) -> Self {
        let id = members.get("commit_id").as_str().unwrap_or_default();
        let delegation = members.get("delegation_id").as_parsed().map(Dependency::Delegation);
        Self {
            id: Some(id.to_owned()),
            grants: members.get("decision").is("allow") && !is_closed,
            action: members.get("action_type").as_parsed(),
            parameters: Some(Parameters::plain(&arguments(&members))),
            action_hash: Some(digest),
            agent: members.get("entity_id").as_parsed(),
            signed_by: Vec::from_iter(members.get("kid").as_parsed()),
            at: members.get("created_at").as_parsed(),
            expires_at: members.get("expires_at").as_parsed(),
            policy_hash: members.get("context").get(POLICY_HASH).as_parsed(),
            facts: object! {
                "decision": members.get("decision").clone(),
                "delegation_id": members.get("delegation_id").clone(),
            },
            depends_on: [Dependency::Target(Target::commit(id, digest))]
                .into_iter()
                .chain(delegation)
                .collect(),
            ..Self::default()
        }
    }
}
