use std::sync::Arc;

use ep_core::api::Backup;
use ep_core::base::keys::Secret;
use ep_core::{Digest, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Result, Store, Value};
use crate::base::signing_keys::Signing;
use crate::store::Subscription;
use crate::{Site, Unavailable};

/// What there is one of in a gate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// The fingerprint of the secret that this store was made with.
    pub(crate) gate: Digest,
    /// The secret itself, where servers share it. A home keeps it in a file.
    pub(crate) root: Option<Secret>,
    pub(crate) signing: Signing,
    /// How many entries a segment of the ledger holds.
    pub(crate) segment_entries: std::num::NonZeroU64,
    /// Where the pages are.
    pub(crate) site: Site,
    /// Where they were, which older receipts still name.
    pub(crate) earlier_sites: Vec<Site>,
    pub(crate) policy: Option<PolicyVersion>,
    /// The `.ttp` file in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trust: Option<Applied>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) map: Option<Applied>,
    pub(crate) frozen_at: Option<Timestamp>,
    /// The backup that it comes from, until it is unfrozen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) restored: Option<Backup>,
    pub(crate) receivers: Vec<Subscription>,
    /// The identity of the database that the gate has left this store for. It never answers again.
    pub(crate) moved_to: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PolicyVersion {
    pub(crate) hash: Digest,
    /// The ledger entry that holds its text.
    pub(crate) entry: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Applied {
    pub(crate) hash: Digest,
    /// The ledger entry that holds its text.
    pub(crate) entry: u64,
    pub(crate) at: Timestamp,
    /// Where its probes run, if it has any.
    pub(crate) folder: Option<String>,
}

impl Store {
    /// The hash of a home's `policy.toml` when a shared gate last took note of it.
    pub(crate) fn policy_file(&mut self, home: &str) -> Result<Option<Digest>> {
        Ok(self.records("SELECT record FROM policy_files WHERE home = ?1", &[home.into()])?.pop())
    }

    pub(crate) fn put_policy_file(&mut self, home: &str, hash: Digest) -> Result<()> {
        self.execute(
            "INSERT INTO policy_files VALUES (?1, ?2) ON CONFLICT (home) DO UPDATE SET record = ?2",
            &[home.into(), Value::record(&hash)?],
        )
    }

    pub(crate) fn settings(&mut self) -> Result<Option<Settings>> {
        Ok(self.records("SELECT record FROM settings WHERE only_row = 1", &[])?.pop())
    }

    /// The settings of a gate that this program may use: not of a later format, and not moved.
    pub(crate) fn usable_settings(&mut self) -> Result<Arc<Settings>> {
        if let Some(settings) = &self.known.settings {
            return Ok(Arc::clone(settings));
        }
        self.format()?;
        match self.settings()? {
            None => Err(Unavailable::corrupt("its settings are missing")),
            Some(Settings { moved_to: Some(_), .. }) => Err(Unavailable::Moved),
            Some(settings) => Ok(Arc::clone(self.known.settings.insert(Arc::new(settings)))),
        }
    }

    pub(crate) fn put_settings(&mut self, settings: &Settings) -> Result<()> {
        self.known.settings = None;
        self.execute(
            "INSERT INTO settings VALUES (1, ?1) ON CONFLICT (only_row) DO UPDATE SET record = ?1",
            &[Value::record(settings)?],
        )
    }
}
