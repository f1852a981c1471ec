//! The state of WebAuthn ceremonies on the reference implementation's routes.
//!
//! It is stored because the second request of such a ceremony does not send it back.

use ep_core::{Digest, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, Value};

impl Store {
    /// Stores `state`, replacing any ceremony of that name, and removes the expired ceremonies.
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

    /// The state of the ceremony `name`, unless it has expired.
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
