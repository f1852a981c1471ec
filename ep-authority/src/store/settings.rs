//! The gate's settings, and the hash of each home's policy file.

use std::sync::Arc;

use ep_core::api::Backup;
use ep_core::base::keys::Secret;
use ep_core::{Digest, Timestamp};
use serde::{Deserialize, Serialize};

use super::cache::Query;
use super::{Key, Result, Row, Store, Value};
use crate::base::signing_keys::SigningKeys;
use crate::store::Subscription;
use crate::{Site, Unavailable};

/// The gate-wide state, which is stored as one row.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// The fingerprint of the secret that this store was made with.
    pub(crate) gate: Digest,
    /// The root secret, in a shared store. With a local store it is in `keys.json` instead.
    pub(crate) root: Option<Secret>,
    pub(crate) signing: SigningKeys,
    /// How many entries a segment of the ledger holds.
    pub(crate) segment_entries: std::num::NonZeroU64,
    /// The origin of the pages.
    pub(crate) site: Site,
    /// The earlier origins, which older receipts still name.
    pub(crate) earlier_sites: Vec<Site>,
    /// The newest policy in the ledger.
    pub(crate) policy: Option<PolicyVersion>,
    /// The `.ttp` file in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trust: Option<AppliedFile>,
    /// The map of consequences in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) map: Option<AppliedFile>,
    pub(crate) frozen_at: Option<Timestamp>,
    /// The backup that the gate was restored from, until it is unfrozen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) restored: Option<Backup>,
    pub(crate) receivers: Vec<Subscription>,
    /// The identity of the database that the gate has moved to. If it is set, this store refuses
    /// all use.
    pub(crate) moved_to: Option<String>,
}

impl Settings {
    /// Whether a new version of the policy must be signed.
    pub(crate) fn requires_signed_policy(&self) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.requires_signed_changes)
    }
}

/// A policy that is recorded in the ledger.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PolicyVersion {
    pub(crate) hash: Digest,
    /// The ledger entry that holds its text.
    pub(crate) entry: u64,
    /// The release of ep that has checked every rule of it. That release need not do so again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) checked_by: Option<String>,
    /// Whether it names `ep.admin.policy`. That is kept here so that it holds even if a later release
    /// cannot read the text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) requires_signed_changes: bool,
}

/// A trust file or a map that is in force.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AppliedFile {
    pub(crate) hash: Digest,
    /// The ledger entry that holds its text.
    pub(crate) entry: u64,
    /// When this text was applied.
    pub(crate) at: Timestamp,
    /// The folder in which a map's probes run, if it has any.
    pub(crate) folder: Option<String>,
}

static SETTINGS: Query = Query::new("SELECT record FROM settings WHERE only_row = 1");
static POLICY_FILE: Query = Query::new("SELECT record FROM policy_files WHERE home = ?1");

impl Key {
    pub(crate) fn policy_file(home_id: &str) -> Self {
        POLICY_FILE.key([home_id.into()])
    }
}

impl Store {
    /// [`Store::prefetch`] of `keys`, and of what [`Store::usable_settings`] reads.
    pub(crate) fn prefetch_with_settings(
        &mut self,
        keys: impl IntoIterator<Item = Key>,
    ) -> Result<()> {
        self.prefetch(keys.into_iter().chain([self.format_key(), SETTINGS.key([])]))
    }

    /// The hash that a home's `policy.toml` had when the gate last saw it.
    pub(crate) fn policy_file_hash(&mut self, home_id: &str) -> Result<Option<Digest>> {
        Ok(self.cached_records(Key::policy_file(home_id))?.pop())
    }

    pub(crate) fn put_policy_file_hash(&mut self, home_id: &str, hash: Digest) -> Result<()> {
        self.cache.forget(&Key::policy_file(home_id));
        self.execute(
            "INSERT INTO policy_files VALUES (?1, ?2) ON CONFLICT (home) DO UPDATE SET record = ?2",
            &[home_id.into(), Value::record(&hash)?],
        )
    }

    /// The time by the database's own clock, if it has one apart from this machine's.
    pub(crate) fn database_time(&mut self) -> Result<Option<Timestamp>> {
        if !self.transaction.is_remote() {
            return Ok(None);
        }
        let sql = "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";
        Ok(self.first(sql, &[])?.and_then(|row| row.time(0)))
    }

    /// The settings, or `None` if the store has no gate yet.
    pub(crate) fn settings(&mut self) -> Result<Option<Settings>> {
        Ok(self.cached_records(SETTINGS.key([]))?.pop())
    }

    /// The settings, from the cache if possible. It fails if the store is in a later format, or the
    /// gate has moved.
    pub(crate) fn usable_settings(&mut self) -> Result<Arc<Settings>> {
        if let Some(settings) = &self.cache.settings {
            return Ok(Arc::clone(settings));
        }
        self.format()?;
        match self.settings()? {
            None => Err(Unavailable::corrupt("its settings are missing")),
            Some(Settings { moved_to: Some(_), .. }) => Err(Unavailable::Moved),
            Some(settings) => Ok(Arc::clone(self.cache.settings.insert(Arc::new(settings)))),
        }
    }

    pub(crate) fn put_settings(&mut self, settings: &Settings) -> Result<()> {
        self.cache.settings = None;
        self.cache.set(SETTINGS.key([]), vec![Row(vec![Value::record(settings)?])]);
        self.execute(
            "INSERT INTO settings VALUES (1, ?1) ON CONFLICT (only_row) DO UPDATE SET record = ?1",
            &[Value::record(settings)?],
        )
    }
}
