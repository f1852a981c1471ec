//! WebAuthn ceremonies on upstream's routes, whose second step does not bring back the first's state.

use ep_core::{Digest, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, Value};

impl Store {
    /// Replaces any ceremony of that name, and forgets those that expired before `now`.
    pub(crate) fn begin_ceremony(
        &mut self,
        name: Digest,
        state: &impl Serialize,
        now: Timestamp,
    ) -> Result<()> {
        self.execute("DELETE FROM ceremonies WHERE expires_at < ?1", &[now.into()])?;
        self.execute(
            "INSERT INTO ceremonies VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET expires_at = ?2, record = ?3",
            &[name.into(), (now + ep_core::gate::CHALLENGE_LIFE).into(), Value::record(state)?],
        )
    }

    pub(crate) fn ceremony<T: DeserializeOwned>(
        &mut self,
        name: Digest,
        now: Timestamp,
    ) -> Result<Option<T>> {
        Ok(self
            .records(
                "SELECT record FROM ceremonies WHERE name = ?1 AND expires_at >= ?2",
                &[name.into(), now.into()],
            )?
            .pop())
    }
}
