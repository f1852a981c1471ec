use ep_core::Digest;
use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;

use super::{Result, Store};
use crate::Unavailable;

#[path = "migrations/fold_once.rs"]
mod fold_once;

/// Migration `n` takes a store from format `n` to `n + 1`. A released one is never edited.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

impl Store {
    /// The store's format: 0 if it is new. One from a later version of ep is refused.
    pub(crate) fn format(&mut self) -> Result<usize> {
        match self.transaction.schema_version()?.try_into().unwrap_or(usize::MAX) {
            found if found > MIGRATIONS.len() => {
                Err(Unavailable::Newer { found, supported: MIGRATIONS.len() })
            }
            found => Ok(found),
        }
    }

    pub(crate) fn is_current(&mut self) -> Result<bool> {
        Ok(self.format()? == MIGRATIONS.len())
    }

    /// Brings the store to the newest format: wholly, with this transaction, or not at all.
    /// `root` is the gate's secret, for a store that does not hold it.
    pub(crate) fn upgrade(&mut self, root: Option<&Secret>) -> Result<()> {
        let found = self.format()?;
        for (script, version) in MIGRATIONS.iter().zip(1..).skip(found) {
            self.transaction.migrate(script, version)?;
        }
        if found == 1
            && let Some(settings) = self.settings()?
        {
            // Under another secret, every value would be indexed wrongly, and for good.
            let root = settings.root.as_ref().or(root);
            let root = root.filter(|root| fingerprint(root) == settings.gate).ok_or_else(|| {
                Unavailable::corrupt("keys.json is missing, or belongs to another store")
            })?;
            fold_once::run(self, &GateKey::new(root.clone()))?;
        }
        Ok(())
    }
}

/// Kept in the store. Under another secret, every `once` value and hold would be forgotten.
pub(crate) fn fingerprint(root: &Secret) -> Digest {
    GateKey::new(root.clone()).token(&["gate"])
}
