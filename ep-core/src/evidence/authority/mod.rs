//! `EP-AUTHORITY-DOC-PROOF-JOIN-v1`: was this proof of someone's authority signed by a key that the
//! anchored organization had authorized for that, at that time?
//!
//! The verdict is about the issuer only. The grant itself may be revoked, expired or too small.

mod documents;

use serde::Deserialize;

use self::documents::{Document, Documents};
use super::verdict::{Checks, require};
use super::{Statement, Verdict, shape};
use crate::{Digest, Json, Timestamp, object};

const PROOF_TYPE: &str = "EP-AUTHORITY-PROOF-v1";
const KID_PREFIX: &str = "ep:authority-issuer-key:sha256:";
const KEY_ID_PREFIX: &str = "ep:authority-registry-key:sha256:";
/// In the order in which their failures become the reason.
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

/// What the relying party knows from elsewhere. Each is compared letter for letter, and the join
/// fails without it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Expected {
    /// The digest of the newest document.
    pub document_head: Option<String>,
    /// The digest of the first. It is optional beside `document_head`.
    pub bootstrap_digest: Option<String>,
    /// Accept `bootstrap_digest` alone. This is weaker: the presenter can then leave out a later
    /// document that revokes the key.
    pub allow_missing_later_documents: bool,
    /// The organization's id.
    pub organization_id: Option<String>,
    /// Its domain.
    pub organization_domain: Option<String>,
    /// The registry that issued the proof.
    pub registry_issuer_id: Option<String>,
    /// When the proof was issued. Copied from the proof, it would let a revoked key backdate.
    pub proof_issued_at: Option<String>,
    /// The registry's head.
    pub registry_head: Option<String>,
    /// The oldest epoch of the registry that will do.
    pub min_epoch: Option<u64>,
}

/// The result of a join, whether or not it passed.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use]
pub struct Join {
    /// Valid if the issuer is accepted. Its first problem is the protocol's reason.
    pub verdict: Verdict<Issued>,
    /// The digests of the first and the last document, if the chain is well formed.
    pub ends: Option<(Digest, Digest)>,
    /// The digest of the proof, if its key was found to be an issuer's.
    pub proof_digest: Option<Digest>,
}

impl Join {
    /// Whether the proof and the documents each hold together. A stranger's do too.
    pub fn is_self_consistent(&self) -> bool {
        ["proof_signature", "document_chain", "continuity"]
            .iter()
            .all(|name| self.verdict.passed(name))
    }
}

/// A proof whose issuer is accepted.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Issued {
    /// The proof, less its signature. Nothing has judged what it grants.
    pub proof: Json,
}

/// Joins `proof` to the array of authority `documents`.
pub fn verify(proof: &Json, documents: &Json, expected: &Expected) -> Join {
    let (mut ends, mut proof_digest) = (None, None);
    let verdict = Verdict::of(CHECKS, |checks| {
        let message = checks.note("proof_signature", signed_message(proof));
        let signed = message
            .as_ref()
            .and_then(|message| checks.note("proof_signature", check_signature(proof, message)));

        let documents = checks.note(
            "document_chain",
            Documents::read(documents).ok_or("authority_document_chain_invalid"),
        )?;
        let (first, last) = documents.list.first().zip(documents.list.last())?;
        ends = Some((first.digest, last.digest));
        checks.require(
            "continuity",
            documents.are_continuous(),
            "authority_document_continuity_break",
        )?;
        checks.note("document_anchor", expected.anchors(first, last))?;
        checks.require(
            "organization_binding",
            expected.owns(first, proof),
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
            checks.note("registry_head", pinned.ok_or("registry_snapshot_pins_required"))?;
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
        Some(Issued { proof: proof.without(&["signature"]).in_profile().ok()?.into_owned() })
    });
    Join { verdict, ends, proof_digest }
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
    require(shape::signs(key, message, signature.get("signature_b64u")), "signature_invalid")
}

impl Expected {
    fn anchors(&self, first: &Document<'_>, last: &Document<'_>) -> Result<(), String> {
        let anchored = self.document_head.is_some()
            || self.allow_missing_later_documents && self.bootstrap_digest.is_some();
        require(anchored, "authority_document_anchor_required")?;
        let names = |pin: &Option<String>, document: &Document<'_>| {
            pin.as_ref().is_none_or(|pin| *pin == document.digest.to_string())
        };
        require(
            names(&self.document_head, last) && names(&self.bootstrap_digest, first),
            "authority_document_anchor_mismatch",
        )
    }

    /// Every document has the same `org` as the first.
    fn owns(&self, first: &Document<'_>, proof: &Json) -> bool {
        let org = first.json.get("org");
        is_expected(org.get("id"), &self.organization_id)
            && is_expected(org.get("domain"), &self.organization_domain)
            && is_expected(proof.get("organization_id"), &self.organization_id)
    }

    fn proof_time(&self, proof: &Json) -> Result<Timestamp, String> {
        let text = self.proof_issued_at.as_deref().ok_or("authority_proof_time_anchor_required")?;
        let time = text.parse().ok().filter(|_| shape::instant(proof.get("issued_at")).is_some());
        let time = time.ok_or("authority_proof_time_anchor_invalid")?;
        require(proof.get("issued_at").is(text), "authority_proof_time_anchor_mismatch")
            .map(|()| time)
    }

    fn check_issuer(
        &self,
        proof: &Json,
        documents: &Documents<'_>,
        checks: &mut Checks,
    ) -> Option<()> {
        let time = checks.note("proof_time_anchor", self.proof_time(proof))?;
        let binding = proof.get("authority_document");
        let (document, kid) = (
            checks.note("proof_document_binding", bound_document(binding, documents))?,
            binding.get("issuer_kid"),
        );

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
            .note("issuer_key_resolved", resolved.ok_or("authority_proof_key_unresolvable"))?;
        checks.require(
            "issuer_key_usage",
            entry.usages.contains("authority_proof_issuer"),
            "authority_proof_key_wrong_usage",
        )
    }
}

fn bound_document<'a>(
    binding: &Json,
    documents: &'a Documents<'_>,
) -> Result<&'a Document<'a>, String> {
    let well_formed = shape::is_closed(binding, &["head_digest", "head_seq", "issuer_kid"], &[])
        && shape::is_key_id(binding.get("issuer_kid"), KID_PREFIX);
    let document = binding
        .get("head_seq")
        .as_u64()
        .and_then(|seq| documents.list.get(usize::try_from(seq).ok()?));
    let named =
        document.zip(shape::strict_digest(binding.get("head_digest"))).filter(|_| well_formed);
    let (document, digest) =
        named.ok_or("authority_proof_document_binding_missing_or_malformed")?;
    require(digest == document.digest, "authority_proof_document_head_mismatch").map(|()| document)
}

fn is_expected(id: &Json, expected: &Option<String>) -> bool {
    stable_id(id).is_some_and(|id| Some(id) == expected.as_deref())
}

/// From 1 to 512 code points, none of them a space or an ASCII control.
fn stable_id(json: &Json) -> Option<&str> {
    let blank =
        |c: char| c.is_ascii_control() || c == '\u{FEFF}' || c.is_whitespace() && c != '\u{85}';
    shape::name(json).filter(|id| id.chars().nth(512).is_none() && !id.contains(blank))
}

impl From<Issued> for Statement {
    fn from(Issued { proof }: Issued) -> Self {
        Self {
            id: proof.get("authority_id").as_parsed(),
            signed_by: Vec::from_iter(proof.get("registry_issuer_id").as_parsed()),
            at: shape::instant(proof.get("issued_at")),
            facts: object! { "unjudged_grant": shape::pick(&proof, &["subject", "role", "scope", "limits", "validity", "revocation"]) },
            ..Self::default()
        }
    }
}
