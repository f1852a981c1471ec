//! The sessions of people who are signed in to the pages.

use ep_core::gate::CHALLENGE_LIFE;
use ep_core::{Digest, Timestamp};

use super::{Result, Store};

impl Store {
    /// Stores a new session, and removes those whose sign-in can no longer be replayed.
    pub(crate) fn add_session(
        &mut self,
        token_hash: Digest,
        key_id: &str,
        ends_at: Timestamp,
    ) -> Result<()> {
        let long_ago =
            Timestamp::from_millis(self.now.millis() - CHALLENGE_LIFE.as_millis() as i64);
        self.execute("DELETE FROM sessions WHERE ends_at < ?1", &[long_ago.into()])?;
        let row = [token_hash.into(), key_id.into(), ends_at.into()];
        self.execute("INSERT INTO sessions VALUES (?1, ?2, ?3)", &row)
    }

    /// The id of the key that began a session, and when the session ends or ended.
    pub(crate) fn session(&mut self, token_hash: Digest) -> Result<Option<(String, Timestamp)>> {
        let sql = "SELECT key_id, ends_at FROM sessions WHERE token_hash = ?1";
        let Some(row) = self.first(sql, &[token_hash.into()])? else { return Ok(None) };
        Ok(Some(row.text(0)?.to_owned()).zip(row.time(1)))
    }

    /// Ends a session now. Its key is forgotten, so that a clock that steps back cannot revive it.
    pub(crate) fn end_session(&mut self, token_hash: Digest) -> Result<()> {
        let sql = "UPDATE sessions SET key_id = '', ends_at = ?2 WHERE token_hash = ?1";
        self.execute(sql, &[token_hash.into(), self.now.into()])
    }
}
