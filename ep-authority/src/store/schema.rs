//! The store's format, and the migrations that upgrade it.

use ep_core::Digest;
use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;

use super::cache::{Query, RowCache};
use super::{Key, Result, Store};
use crate::Unavailable;

#[path = "migrations/count_disputes.rs"]
mod count_disputes;
#[path = "migrations/date_revocations.rs"]
mod date_revocations;
#[path = "migrations/fold_once.rs"]
mod fold_once;
#[path = "migrations/index_requests.rs"]
mod index_requests;

/// Migration `n` takes a store from format `n` to `n + 1`. A released one is never edited.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

static SQLITE_FORMAT: Query = Query::new("PRAGMA user_version");
static POSTGRES_FORMAT: Query = Query::new("SELECT COALESCE(MAX(version), 0) FROM format");

impl Store {
    pub(super) fn format_key(&self) -> Key {
        if self.transaction.is_remote() { POSTGRES_FORMAT.key([]) } else { SQLITE_FORMAT.key([]) }
    }

    /// The store's format: 0 if it is new. One from a later version of ep is refused.
    pub(crate) fn format(&mut self) -> Result<usize> {
        let version = self.rows(self.format_key())?.first().map_or(Ok(0), |row| row.count(0))?;
        match version.try_into().unwrap_or(usize::MAX) {
            found if found > MIGRATIONS.len() => {
                Err(Unavailable::Newer { found, supported: MIGRATIONS.len() })
            }
            found => Ok(found),
        }
    }

    /// Whether the store is in the newest format.
    pub(crate) fn is_current(&mut self) -> Result<bool> {
        Ok(self.format()? == MIGRATIONS.len())
    }

    /// Brings the store to the newest format, atomically with this transaction. `root` is the
    /// gate's secret, if the store does not hold it.
    pub(crate) fn upgrade(&mut self, root: Option<&Secret>) -> Result<()> {
        let found = self.format()?;
        for (script, version) in MIGRATIONS.iter().zip(1..).skip(found) {
            self.transaction.migrate(script, version)?;
            self.cache = RowCache::default();
        }
        if found == 1
            && let Some(settings) = self.settings()?
        {
            // With the wrong secret, every `once` value would be indexed wrongly and permanently.
            let root = settings.root.as_ref().or(root);
            let root = root.filter(|root| fingerprint(root) == settings.gate).ok_or_else(|| {
                Unavailable::corrupt("keys.json is missing, or belongs to another store")
            })?;
            fold_once::run(self, &GateKey::new(root.clone()))?;
            index_requests::run(self)?;
            count_disputes::run(self)?;
            date_revocations::run(self)?;
        }
        Ok(())
    }
}

/// The fingerprint of a root secret. The store keeps it to detect a wrong secret, under which no
/// `once` value or earlier request for an action would be found.
pub(crate) fn fingerprint(root: &Secret) -> Digest {
    GateKey::new(root.clone()).token(&["gate"])
}
