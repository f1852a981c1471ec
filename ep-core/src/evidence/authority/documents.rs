//! `EP-AUTHORITY-DOC-v1`: an organization's issuer keys, as a chain of signed versions.

use std::collections::{HashMap, HashSet};

use super::{KID_PREFIX, stable_id};
use crate::evidence::shape::{self, optional};
use crate::{Digest, Json, Timestamp};

const VERSION: &str = "EP-AUTHORITY-DOC-v1";

/// A well-formed chain of one or more documents. Each is self-signed, and holds the digest of the
/// previous one.
pub(super) struct DocumentChain<'a> {
    pub(super) list: Vec<AuthorityDocument<'a>>,
    /// The earliest revocation time of each key id, across all the documents.
    revoked: HashMap<&'a str, Timestamp>,
}

/// One version of the organization's key list.
pub(super) struct AuthorityDocument<'a> {
    pub(super) json: &'a Json,
    /// The digest of the document without its signatures and endorsements.
    pub(super) digest: Digest,
    root_key: &'a str,
    issued_at: Timestamp,
    entries: Vec<IssuerKey<'a>>,
}

/// One entry of a document's `issuer_keys`.
pub(super) struct IssuerKey<'a> {
    kid: &'a str,
    pub(super) key: &'a str,
    pub(super) usages: HashSet<&'a str>,
    pub(super) registry_issuer_id: Option<&'a str>,
    valid: std::ops::RangeInclusive<Timestamp>,
    revoked_at: Option<Timestamp>,
}

impl<'a> DocumentChain<'a> {
    pub(super) fn read(documents: &'a Json) -> Option<Self> {
        let list = documents
            .items()
            .iter()
            .zip(0..)
            .map(|(json, seq)| AuthorityDocument::read(json, seq))
            .collect::<Option<Vec<_>>>()?;
        if !list.first()?.json.member("prev_doc_digest")?.is_null() {
            return None;
        }
        let follows = |[previous, next]: &[AuthorityDocument<'_>; 2]| {
            let same =
                |name| previous.json.get("org").member(name) == next.json.get("org").member(name);
            shape::strict_digest(next.json.get("prev_doc_digest")) == Some(previous.digest)
                && previous.issued_at < next.issued_at
                && same("id")
                && same("domain")
        };
        if !list.array_windows().all(follows) {
            return None;
        }

        let mut revoked = HashMap::new();
        let mut issuers = HashMap::new();
        for entry in list.iter().flat_map(|document| &document.entries) {
            // A key id must name the same registry issuer in every document.
            let first_issuer = *issuers.entry(entry.kid).or_insert(entry.registry_issuer_id);
            if first_issuer != entry.registry_issuer_id {
                return None;
            }
            if let Some(at) = entry.revoked_at {
                revoked
                    .entry(entry.kid)
                    .and_modify(|earliest| *earliest = at.min(*earliest))
                    .or_insert(at);
            }
        }
        Some(Self { list, revoked })
    }

    /// Whether each later document is countersigned by the root key or a rotation key of the
    /// previous one.
    pub(super) fn are_continuous(&self) -> bool {
        self.list.array_windows().all(|[previous, next]| {
            let may_rotate = |entry: &&IssuerKey<'_>| {
                entry.usages.contains("authority_doc_rotation")
                    && self.is_in_force(entry, next.issued_at)
            };
            let rotation_keys = previous.entries.iter().filter(may_rotate).map(|entry| entry.key);
            let mut keys = [previous.root_key].into_iter().chain(rotation_keys);
            keys.any(|key| {
                shape::is_signed_by(key, next.digest.to_string(), next.json.get("continuity_sig"))
            })
        })
    }

    /// Finds the key `kid` in the document that was the newest at `time`, if the key was valid
    /// then. Also returns that document's digest.
    pub(super) fn resolve(&self, kid: &Json, time: Timestamp) -> Option<(&IssuerKey<'a>, Digest)> {
        let document = self.list.iter().rfind(|document| document.issued_at <= time)?;
        document
            .entry(kid)
            .filter(|entry| self.is_in_force(entry, time))
            .map(|entry| (entry, document.digest))
    }

    fn is_in_force(&self, entry: &IssuerKey<'_>, time: Timestamp) -> bool {
        entry.valid.contains(&time)
            && self.revoked.get(entry.kid).is_none_or(|revoked_at| time < *revoked_at)
    }
}

impl<'a> AuthorityDocument<'a> {
    fn read(json: &'a Json, seq: u64) -> Option<Self> {
        json.in_profile().ok()?;
        let org = json.get("org");
        let root_key = json.get("root_key").as_str()?;
        let core = json.without(&["sig", "continuity_sig", "endorsements"]).signed_text()?;
        let entries = json
            .get("issuer_keys")
            .as_array()?
            .iter()
            .map(IssuerKey::read)
            .collect::<Option<Vec<_>>>()?;
        stable_id(org.get("domain"))?;
        optional(org, "id", stable_id)?;
        optional(org, "name", Json::as_str)?;
        let distinct_kids = HashSet::<_>::from_iter(entries.iter().map(|entry| entry.kid));
        let well_formed = json.get("@version").is(VERSION)
            && json.get("seq").as_u64() == Some(seq)
            && distinct_kids.len() == entries.len()
            && shape::is_signed_by(root_key, &core, json.get("sig"));
        let issued_at = shape::instant(json.get("issued_at"))?;
        if !well_formed {
            return None;
        }
        Some(Self { json, digest: Digest::of(core), root_key, issued_at, entries })
    }

    pub(super) fn entry(&self, kid: &Json) -> Option<&IssuerKey<'a>> {
        self.entries.iter().find(|entry| kid.is(entry.kid))
    }
}

impl<'a> IssuerKey<'a> {
    fn read(json: &'a Json) -> Option<Self> {
        let key = json.get("key").as_str().filter(|key| shape::is_ed25519(key))?;
        let kid = json
            .get("kid")
            .as_str()
            .filter(|kid| shape::derived_key_id(KID_PREFIX, key).as_deref() == Some(kid))?;
        let valid = shape::instant(json.get("valid_from"))?..=shape::instant(json.get("valid_to"))?;
        let distinct = |list: &'a Json| {
            let usages = list.as_array()?.iter().map(stable_id).collect::<Option<HashSet<_>>>()?;
            (usages.len() == list.items().len()).then_some(usages)
        };
        Some(Self {
            kid,
            key,
            usages: optional(json, "usages", distinct)?.unwrap_or_default(),
            registry_issuer_id: optional(json, "registry_issuer_id", stable_id)?,
            valid: Some(valid).filter(|valid| !valid.is_empty())?,
            revoked_at: optional(json, "revoked_at", shape::instant)?,
        })
    }
}
