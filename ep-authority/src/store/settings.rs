use ep_core::{Digest, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Result, Store, Value};

/// What there is one of in a gate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// The fingerprint of the keys that this store was made with.
    pub(crate) keys: Digest,
    /// How many entries a segment of the ledger holds.
    pub(crate) segment_entries: std::num::NonZeroU64,
    /// Where the pages are.
    pub(crate) port: u16,
    /// Where they were, which older receipts still name.
    pub(crate) earlier_ports: Vec<u16>,
    pub(crate) policy: Option<PolicyVersion>,
    pub(crate) frozen_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PolicyVersion {
    pub(crate) hash: Digest,
    /// The ledger entry that holds its text.
    pub(crate) entry: u64,
}

impl Store<'_> {
    pub(crate) fn settings(&mut self) -> Result<Option<Settings>> {
        Ok(self.records("SELECT record FROM settings", &[])?.pop())
    }

    pub(crate) fn put_settings(&mut self, settings: &Settings) -> Result<()> {
        self.execute(
            "INSERT INTO settings VALUES (1, ?1) ON CONFLICT (only_row) DO UPDATE SET record = ?1",
            &[Value::record(settings)?],
        )
    }
}
