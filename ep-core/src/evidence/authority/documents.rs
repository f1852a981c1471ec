//! `EP-AUTHORITY-DOC-v1`: an organization's issuer keys, as a chain of signed versions.

use std::collections::{HashMap, HashSet};

use super::{KID_PREFIX, stable_id};
use crate::evidence::shape::{self, optional};
use crate::{Digest, Json, Timestamp};

const VERSION: &str = "EP-AUTHORITY-DOC-v1";

/// A well-formed chain: one or more documents, each self-signed and naming the one before.
pub(super) struct Documents<'a> {
    pub(super) list: Vec<Document<'a>>,
    /// The earliest revocation of each key, from any document, later ones included.
    revoked: HashMap<&'a str, Timestamp>,
}

pub(super) struct Document<'a> {
    pub(super) json: &'a Json,
    /// Of all but its signatures and endorsements.
    pub(super) digest: Digest,
    root_key: &'a str,
    issued_at: Timestamp,
    entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    kid: &'a str,
    pub(super) key: &'a str,
    pub(super) usages: HashSet<&'a str>,
    pub(super) registry_issuer_id: Option<&'a str>,
    valid: std::ops::RangeInclusive<Timestamp>,
    revoked_at: Option<Timestamp>,
}

impl<'a> Documents<'a> {
    pub(super) fn read(documents: &'a Json) -> Option<Self> {
        let list = documents
            .items()
            .iter()
            .zip(0..)
            .map(|(json, seq)| Document::read(json, seq))
            .collect::<Option<Vec<_>>>()?;
        list.first()?.json.member("prev_doc_digest").filter(|digest| digest.is_null())?;
        let follows = |[previous, next]: &[Document<'_>; 2]| {
            let same =
                |name| previous.json.get("org").member(name) == next.json.get("org").member(name);
            shape::strict_digest(next.json.get("prev_doc_digest")) == Some(previous.digest)
                && previous.issued_at < next.issued_at
                && same("id")
                && same("domain")
        };
        list.array_windows().all(follows).then_some(())?;

        let (mut revoked, mut issuers) = (HashMap::new(), HashMap::new());
        for entry in list.iter().flat_map(|document| &document.entries) {
            (*issuers.entry(entry.kid).or_insert(entry.registry_issuer_id)
                == entry.registry_issuer_id)
                .then_some(())?;
            if let Some(at) = entry.revoked_at {
                revoked
                    .entry(entry.kid)
                    .and_modify(|earliest| *earliest = at.min(*earliest))
                    .or_insert(at);
            }
        }
        Some(Self { list, revoked })
    }

    /// Whether each later document is vouched for by the root or a rotation key of the one before.
    pub(super) fn are_continuous(&self) -> bool {
        self.list.array_windows().all(|[previous, next]| {
            let may_rotate = |entry: &&Entry<'_>| {
                entry.usages.contains("authority_doc_rotation")
                    && self.is_in_force(entry, next.issued_at)
            };
            let rotation_keys = previous.entries.iter().filter(may_rotate).map(|entry| entry.key);
            let mut keys = [previous.root_key].into_iter().chain(rotation_keys);
            keys.any(|key| {
                shape::signs(key, next.digest.to_string(), next.json.get("continuity_sig"))
            })
        })
    }

    /// The entry for `kid` in the document that was the newest at `time`, and that document's digest.
    pub(super) fn resolve(&self, kid: &Json, time: Timestamp) -> Option<(&Entry<'a>, Digest)> {
        let document = self.list.iter().rfind(|document| document.issued_at <= time)?;
        document
            .entry(kid)
            .filter(|entry| self.is_in_force(entry, time))
            .map(|entry| (entry, document.digest))
    }

    fn is_in_force(&self, entry: &Entry<'_>, time: Timestamp) -> bool {
        entry.valid.contains(&time)
            && self.revoked.get(entry.kid).is_none_or(|revoked_at| time < *revoked_at)
    }
}

impl<'a> Document<'a> {
    fn read(json: &'a Json, seq: u64) -> Option<Self> {
        json.in_profile().ok()?;
        let (org, root_key) = (json.get("org"), json.get("root_key").as_str()?);
        let core = json.without(&["sig", "continuity_sig", "endorsements"]).signed_text()?;
        let entries = json
            .get("issuer_keys")
            .as_array()?
            .iter()
            .map(Entry::read)
            .collect::<Option<Vec<_>>>()?;
        stable_id(org.get("domain"))?;
        optional(org, "id", stable_id)?;
        optional(org, "name", Json::as_str)?;
        let well_formed = json.get("@version").is(VERSION)
            && json.get("seq").as_u64() == Some(seq)
            && HashSet::<_>::from_iter(entries.iter().map(|entry| entry.kid)).len()
                == entries.len()
            && shape::signs(root_key, &core, json.get("sig"));
        let issued_at = shape::instant(json.get("issued_at"))?;
        well_formed.then(|| Self { json, digest: Digest::of(core), root_key, issued_at, entries })
    }

    pub(super) fn entry(&self, kid: &Json) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| kid.is(entry.kid))
    }
}

impl<'a> Entry<'a> {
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
