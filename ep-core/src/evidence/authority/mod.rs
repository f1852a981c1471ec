//! `EP-AUTHORITY-DOC-PROOF-JOIN-v1`: checks the issuer of a proof of authority.
//!
//! The proof must be signed by a key that the pinned organization had authorized for that purpose
//! at that time. The verdict covers only the issuer. The grant itself may be revoked, expired or
//! too small.

mod documents;

use serde::Deserialize;

use self::documents::{AuthorityDocument, DocumentChain};
use super::verdict::{Checks, require};
use super::{FormatVerdict, Statement, shape};
use crate::{Digest, Json, Timestamp, object};

const PROOF_TYPE: &str = "EP-AUTHORITY-PROOF-v1";
const KID_PREFIX: &str = "ep:authority-issuer-key:sha256:";
const KEY_ID_PREFIX: &str = "ep:authority-registry-key:sha256:";
/// The checks, in order of priority: the first that fails is reported as the reason.
const CHECKS: &[&str] = &[
    "document_chain",
    "continuity",
    "document_anchor",
    "organization_binding",
    "proof_time_anchor",
    "proof_document_binding",
    "registry_issuer_binding",
    "issuer_key_resolved",
    "issuer_key_usage",
    "proof_signature",
    "registry_head",
    "epoch_fresh",
];

/// Values that the relying party obtained independently of the proof. Each is compared exactly, and
/// a missing one fails verification unless its own description says otherwise.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AuthorityExpectations {
    /// The digest of the newest document.
    pub document_head: Option<String>,
    /// The digest of the first document. It is optional if `document_head` is set.
    pub bootstrap_digest: Option<String>,
    /// Accept `bootstrap_digest` alone. This is weaker: the presenter can then leave out a later
    /// document that revokes the key.
    pub allow_missing_later_documents: bool,
    /// The organization's id.
    pub organization_id: Option<String>,
    /// The organization's domain.
    pub organization_domain: Option<String>,
    /// The registry that issued the proof.
    pub registry_issuer_id: Option<String>,
    /// When the proof was issued. Do not copy it from the proof, or a revoked key could backdate
    /// one.
    pub proof_issued_at: Option<String>,
    /// The registry's head.
    pub registry_head: Option<String>,
    /// The oldest registry epoch to accept.
    pub min_epoch: Option<u64>,
}

/// The result of checking a proof against the authority documents, whether or not it passed.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use]
pub struct AuthorityJoin {
    /// Valid if the issuer is accepted. Otherwise, its first problem is the protocol's reason code.
    pub verdict: FormatVerdict<AcceptedProof>,
    /// The digests of the first and the last document, if the chain is well formed.
    pub ends: Option<(Digest, Digest)>,
    /// The digest of the proof, if its key belongs to an authorized issuer.
    pub proof_digest: Option<Digest>,
}

impl AuthorityJoin {
    /// Whether the signatures on the proof and the documents are valid in themselves. This does not
    /// imply trust: anyone can produce a self-consistent set.
    pub fn is_self_consistent(&self) -> bool {
        ["proof_signature", "document_chain", "continuity"]
            .iter()
            .all(|name| self.verdict.passed(name))
    }
}

/// A proof whose issuer is accepted.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AcceptedProof {
    /// The proof without its signature. What it grants has not been checked.
    pub proof: Json,
}

/// Checks `proof` against the array of authority `documents`.
pub fn verify(proof: &Json, documents: &Json, expected: &AuthorityExpectations) -> AuthorityJoin {
    let mut ends = None;
    let mut proof_digest = None;
    let verdict = FormatVerdict::of(CHECKS, |checks| {
        let message = checks.record("proof_signature", signed_message(proof));
        let signed = message
            .as_ref()
            .and_then(|message| checks.record("proof_signature", check_signature(proof, message)));

        let documents = checks.record(
            "document_chain",
            DocumentChain::read(documents).ok_or("authority_document_chain_invalid"),
        )?;
        let (first, last) = documents.list.first().zip(documents.list.last())?;
        ends = Some((first.digest, last.digest));
        checks.require(
            "continuity",
            documents.are_continuous(),
            "authority_document_continuity_break",
        )?;
        checks.record("document_anchor", expected.check_anchors(first, last))?;
        checks.require(
            "organization_binding",
            expected.matches_organization(first, proof),
            "authority_document_organization_mismatch",
        )?;
        expected.check_issuer(proof, &documents, checks)?;
        proof_digest = message.map(Digest::of);
        signed?;

        let pinned = expected
            .registry_head
            .as_deref()
            .filter(|head| Digest::from_strict(head).is_some())
            .zip(expected.min_epoch);
        let (head, epoch) =
            checks.record("registry_head", pinned.ok_or("registry_snapshot_pins_required"))?;
        checks.require(
            "registry_head",
            proof.get("registry_head").is(head),
            "registry_head_mismatch",
        )?;
        checks.require(
            "epoch_fresh",
            proof.get("registry_epoch").as_u64() >= Some(epoch),
            "stale_registry",
        )?;
        Some(AcceptedProof { proof: proof.without(&["signature"]).in_profile().ok()?.into_owned() })
    });
    AuthorityJoin { verdict, ends, proof_digest }
}

fn signed_message(proof: &Json) -> Result<String, String> {
    require(proof.get("@type").is(PROOF_TYPE), "unsupported_version")?;
    let signature = proof.get("signature");
    let well_formed = signature.get("algorithm").is("Ed25519")
        && ["public_key", "signature_b64u"]
            .iter()
            .all(|name| signature.get(name).as_str().is_some())
        && shape::prefixed_digest(signature.get("proof_digest")).is_some()
        && shape::is_key_id(signature.get("key_id"), KEY_ID_PREFIX);
    require(well_formed, "signature_missing_or_malformed")?;
    Ok(format!(
        "{PROOF_TYPE}\0{}",
        proof.without(&["signature"]).signed_text().ok_or("proof_uncanonicalizable")?
    ))
}

fn check_signature(proof: &Json, message: &str) -> Result<(), String> {
    let signature = proof.get("signature");
    let key = signature.get("public_key").as_str().unwrap_or_default();
    require(
        shape::strict_digest(signature.get("proof_digest")) == Some(Digest::of(message)),
        "proof_digest_mismatch",
    )?;
    require(
        shape::derived_key_id(KEY_ID_PREFIX, key).is_some_and(|id| signature.get("key_id").is(&id)),
        "key_id_mismatch",
    )?;
    require(shape::is_signed_by(key, message, signature.get("signature_b64u")), "signature_invalid")
}

impl AuthorityExpectations {
    /// Checks that the chain begins and ends at the pinned digests.
    fn check_anchors(
        &self,
        first: &AuthorityDocument<'_>,
        last: &AuthorityDocument<'_>,
    ) -> Result<(), String> {
        let anchored = self.document_head.is_some()
            || self.allow_missing_later_documents && self.bootstrap_digest.is_some();
        require(anchored, "authority_document_anchor_required")?;
        let names = |pin: &Option<String>, document: &AuthorityDocument<'_>| {
            pin.as_ref().is_none_or(|pin| *pin == document.digest.to_string())
        };
        require(
            names(&self.document_head, last) && names(&self.bootstrap_digest, first),
            "authority_document_anchor_mismatch",
        )
    }

    /// Whether the documents and the proof belong to the expected organization. Checking the first
    /// document is enough, because all of them have the same `org`.
    fn matches_organization(&self, first: &AuthorityDocument<'_>, proof: &Json) -> bool {
        let org = first.json.get("org");
        is_expected(org.get("id"), &self.organization_id)
            && is_expected(org.get("domain"), &self.organization_domain)
            && is_expected(proof.get("organization_id"), &self.organization_id)
    }

    fn proof_time(&self, proof: &Json) -> Result<Timestamp, String> {
        let text = self.proof_issued_at.as_deref().ok_or("authority_proof_time_anchor_required")?;
        let has_time = shape::instant(proof.get("issued_at")).is_some();
        let time = match text.parse() {
            Ok(time) if has_time => time,
            _ => return Err("authority_proof_time_anchor_invalid".to_owned()),
        };
        require(proof.get("issued_at").is(text), "authority_proof_time_anchor_mismatch")?;
        Ok(time)
    }

    fn check_issuer(
        &self,
        proof: &Json,
        documents: &DocumentChain<'_>,
        checks: &mut Checks,
    ) -> Option<()> {
        let time = checks.record("proof_time_anchor", self.proof_time(proof))?;
        let binding = proof.get("authority_document");
        let document =
            checks.record("proof_document_binding", bound_document(binding, documents))?;
        let kid = binding.get("issuer_kid");

        let issuer = &self.registry_issuer_id;
        let same_issuer = is_expected(proof.get("registry_issuer_id"), issuer)
            && document
                .entry(kid)
                .is_some_and(|entry| entry.registry_issuer_id == issuer.as_deref());
        checks.require(
            "registry_issuer_binding",
            same_issuer,
            "authority_registry_issuer_mismatch",
        )?;
        let presented = proof.get("signature").get("public_key");
        let resolved = documents
            .resolve(kid, time)
            .filter(|(entry, from)| *from == document.digest && presented.is(entry.key));
        let (entry, _) = checks
            .record("issuer_key_resolved", resolved.ok_or("authority_proof_key_unresolvable"))?;
        checks.require(
            "issuer_key_usage",
            entry.usages.contains("authority_proof_issuer"),
            "authority_proof_key_wrong_usage",
        )
    }
}

/// The document that a proof's `authority_document` member refers to.
fn bound_document<'a>(
    binding: &Json,
    documents: &'a DocumentChain<'_>,
) -> Result<&'a AuthorityDocument<'a>, String> {
    let well_formed = shape::is_closed(binding, &["head_digest", "head_seq", "issuer_kid"], &[])
        && shape::is_key_id(binding.get("issuer_kid"), KID_PREFIX);
    let document = binding
        .get("head_seq")
        .as_u64()
        .and_then(|seq| documents.list.get(usize::try_from(seq).ok()?));
    let digest = shape::strict_digest(binding.get("head_digest"));
    let (document, digest) = match (document, digest) {
        (Some(document), Some(digest)) if well_formed => (document, digest),
        _ => return Err("authority_proof_document_binding_missing_or_malformed".to_owned()),
    };
    require(digest == document.digest, "authority_proof_document_head_mismatch")?;
    Ok(document)
}

fn is_expected(id: &Json, expected: &Option<String>) -> bool {
    stable_id(id).is_some_and(|id| Some(id) == expected.as_deref())
}

/// Reads an id of 1 to 512 code points, with no whitespace or ASCII control characters.
fn stable_id(json: &Json) -> Option<&str> {
    let blank =
        |c: char| c.is_ascii_control() || c == '\u{FEFF}' || c.is_whitespace() && c != '\u{85}';
    shape::name(json).filter(|id| id.chars().nth(512).is_none() && !id.contains(blank))
}

impl From<AcceptedProof> for Statement {
    fn from(AcceptedProof { proof }: AcceptedProof) -> Self {
        Self {
            id: proof.get("authority_id").as_parsed(),
            signed_by: Vec::from_iter(proof.get("registry_issuer_id").as_parsed()),
            at: shape::instant(proof.get("issued_at")),
            facts: object! { "unjudged_grant": shape::pick(&proof, &["subject", "role", "scope", "limits", "validity", "revocation"]) },
            ..Self::default()
        }
    }
}
