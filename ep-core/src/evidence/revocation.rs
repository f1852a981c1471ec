//! `EP-REVOCATION-v1`: a signed statement that permanently revokes a receipt, commit or delegation.
//!
//! The absence of a revocation does not prove that the target is still valid.

use super::{FormatVerdict, KeyPin, Pins, Statement, shape};
use crate::base::keys::{SigningKey, decode_signature};
use crate::{DelegationId, Digest, Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-REVOCATION-v1";
const KEY_ID_PREFIX: &str = "ep:revoker-key:sha256:";
const SIGNED: [&str; 7] =
    ["@version", "target_type", "target_id", "action_hash", "revoker_id", "revoked_at", "reason"];
const PROOF: [&str; 4] = ["algorithm", "revoker_key_id", "public_key", "signature_b64u"];
const CHECKS: [&str; 9] = [
    "version",
    "structure",
    "target_bound",
    "revoker_key_pinned",
    "revoker_key_bound",
    "revoked_at_present",
    "effective_at_or_before_T",
    "revoker_signature_valid",
    "signature_binds_statement",
];

/// The receipt, commit or delegation that a revocation names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    kind: &'static str,
    id: String,
    action_hash: Digest,
}

impl Target {
    /// The receipt with this id, for this action.
    pub fn receipt(id: &str, action_hash: Digest) -> Self {
        Self { kind: "receipt", id: id.to_owned(), action_hash }
    }

    /// The commit with this id, whose signed bytes have this digest.
    pub fn commit(id: &str, action_hash: Digest) -> Self {
        Self { kind: "commit", id: id.to_owned(), action_hash }
    }

    /// The delegation with this id, whose grant or link has this digest.
    pub fn delegation(id: &DelegationId, action_hash: Digest) -> Self {
        Self { kind: "delegation", id: id.to_string(), action_hash }
    }

    /// Reads `target_type`, `target_id` and `action_hash`.
    pub fn read(json: &Json) -> Option<Self> {
        Some(Self {
            kind: ["receipt", "commit", "delegation"]
                .into_iter()
                .find(|kind| json.get("target_type").is(kind))?,
            id: shape::name(json.get("target_id"))?.to_owned(),
            action_hash: shape::digest(json.get("action_hash"))?,
        })
    }
}

/// A revocation that is in force.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Revocation {
    /// What is revoked.
    pub target: Target,
    /// Who revoked it.
    pub revoker_id: String,
    /// When the revocation took effect.
    pub revoked_at: Timestamp,
    /// The reason that the revoker gave.
    pub reason: Option<String>,
}

/// Signs the revocation of `target`. Its `revoker_id` is the id of `revoker`'s key.
pub fn issue(target: &Target, at: Timestamp, reason: Option<&str>, revoker: &SigningKey) -> Json {
    let key = revoker.public_key();
    let statement = object! {
        "@version": VERSION,
        "action_hash": &target.action_hash,
        "reason": reason,
        "revoked_at": &at,
        "revoker_id": key.id(),
        "target_id": &target.id,
        "target_type": target.kind,
    };
    let proof = object! {
        "algorithm": "Ed25519",
        "public_key": &key,
        "revoker_key_id": shape::derived_key_id(KEY_ID_PREFIX, &key.to_string()),
        "signature_b64u": revoker.sign(statement.to_string().as_bytes()),
    };
    statement.with("proof", proof).into()
}

/// Checks that `statement` revokes `target` as of `now`.
///
/// If `target` or `now` is `None`, the check that needs it fails. Every check runs, even after one
/// has failed.
pub fn verify(
    statement: &Json,
    target: Option<&Target>,
    pins: &Pins,
    now: Option<Timestamp>,
) -> FormatVerdict<Revocation> {
    FormatVerdict::of(&CHECKS, |checks| {
        if statement.as_object().is_none() {
            return checks.fail_only(
                &["revoker_signature_valid", "signature_binds_statement"],
                "it is not an object",
            );
        }
        let proof = statement.get("proof");
        checks.record("version", shape::version(statement, VERSION));
        let closed = shape::is_closed(statement, &SIGNED, &["proof"])
            && shape::is_closed(proof, &PROOF, &[]);
        checks.require("structure", closed, "a member is missing, or is not one of the format's");
        let named = Target::read(statement).filter(|named| Some(named) == target);
        let target = checks.record("target_bound", named.ok_or("it does not name this target"));

        let pin = pins.revoker_keys.named(statement.get("revoker_id"));
        let presents_pin = pin.is_some_and(|pin| proof.get("public_key").is(&pin.public_key));
        checks.require(
            "revoker_key_pinned",
            presents_pin,
            "its key is not the one pinned for `revoker_id`",
        );
        checks.require(
            "revoker_key_bound",
            key_id_matches(proof, pin, presents_pin),
            "`revoker_key_id` does not name its key",
        );

        let revoked_at = shape::instant(statement.get("revoked_at"));
        checks.require("revoked_at_present", revoked_at.is_some(), "`revoked_at` is not a time");
        let in_force = revoked_at.zip(now).is_some_and(|(revoked_at, now)| revoked_at <= now);
        checks.require(
            "effective_at_or_before_T",
            in_force,
            "it is not in force at the time given",
        );

        // If no key is pinned, use the presented one. The report then distinguishes a valid
        // signature by an unknown revoker from a forgery.
        let key = pin.map(|pin| pin.public_key.as_str()).or(shape::name(proof.get("public_key")));
        let message =
            Json::from(shape::pick(statement, &SIGNED).with("@version", VERSION)).signed_text();
        let signature = proof.get("signature_b64u");
        let signed = key
            .zip(message)
            .is_some_and(|(key, message)| shape::is_signed_by(key, message, signature));
        checks.require(
            "revoker_signature_valid",
            signed && proof.get("algorithm").is("Ed25519"),
            "the Ed25519 signature does not verify",
        );
        let reason = statement.get("reason");
        let tampered =
            !signed && key.is_some() && signature.as_str().and_then(decode_signature).is_some();
        let binds = !tampered && (reason.is_null() || reason.as_str().is_some());
        checks.require(
            "signature_binds_statement",
            binds,
            "the signature is not over this statement",
        );

        let revoker_id = statement.get("revoker_id").as_parsed()?;
        Some(Revocation {
            target: target?,
            revoker_id,
            revoked_at: revoked_at?,
            reason: reason.as_parsed(),
        })
    })
}

/// Something that a document depends on. If it is revoked, the document is rejected.
#[derive(Debug, Clone)]
pub(super) enum Dependency {
    /// A receipt or a commit.
    Target(Target),
    /// The delegation with this id.
    Delegation(String),
    /// Approvals of this action that carry no receipt id. They could have been copied from any
    /// receipt for the action, so revoking any such receipt revokes them.
    Approvals(Digest),
}

impl Dependency {
    /// Succeeds if none of `statements` names this dependency. A revocation that names it but does
    /// not verify is an error too, because the status is then unknown.
    pub(super) fn check_not_revoked(
        &self,
        statements: &[Json],
        pins: &Pins,
        now: Option<Timestamp>,
    ) -> Result<(), String> {
        let naming = statements.iter().filter_map(|statement| {
            Some((statement, Target::read(statement).filter(|target| self.is_named_by(target))?))
        });
        let verdicts =
            naming.map(|(statement, target)| verify(statement, Some(&target), pins, now));
        match verdicts.max_by_key(FormatVerdict::valid).map(FormatVerdict::into_result) {
            None => Ok(()),
            Some(Ok(revocation)) => Err(format!("revoked at {}", revocation.revoked_at)),
            Some(Err(problem)) => {
                Err(format!("indeterminate: a revocation names it, but {problem}"))
            }
        }
    }

    fn is_named_by(&self, target: &Target) -> bool {
        match self {
            Self::Target(own) => own == target,
            Self::Delegation(id) => target.kind == "delegation" && target.id == *id,
            Self::Approvals(action_hash) => {
                target.kind == "receipt" && target.action_hash == *action_hash
            }
        }
    }
}

/// Whether the proof's `revoker_key_id` identifies its key. The id must be derived from the key. A
/// legacy free-form label is accepted only for the pinned key itself.
fn key_id_matches(proof: &Json, pin: Option<&KeyPin>, presents_pin: bool) -> bool {
    let (Some(key), Some(id)) =
        (proof.get("public_key").as_str(), proof.get("revoker_key_id").as_str())
    else {
        return false;
    };
    let is_label = (1..=128).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._:#-".contains(&byte))
        && !id.starts_with(KEY_ID_PREFIX);
    shape::is_ed25519(key)
        && pin.is_none_or(|pin| pin.admits_key_id(proof.get("revoker_key_id")))
        && (shape::derived_key_id(KEY_ID_PREFIX, key).as_deref() == Some(id)
            || is_label && presents_pin)
}

impl From<Revocation> for Statement {
    fn from(Revocation { target, revoker_id, revoked_at, reason }: Revocation) -> Self {
        Self {
            id: Some(target.id),
            action_hash: Some(target.action_hash),
            signed_by: vec![revoker_id],
            at: Some(revoked_at),
            reason,
            facts: object! { "revokes": target.kind },
            ..Self::default()
        }
    }
}
