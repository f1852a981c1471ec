//! The encrypted results of runs, which are kept for a day so that a replayed call can get its own.

use ep_core::api::CallResult;
use ep_core::{RequestId, Timestamp};

use super::transaction::WriteKind;
use super::{Result, Store, Value};

/// The table's name. A backup leaves it out.
pub(crate) const RESULTS_TABLE: &str = "results";

impl Store {
    /// Stores the result of `request`, unless it has one.
    pub(crate) fn put_result(&mut self, request: &RequestId, sealed: Vec<u8>) -> Result<()> {
        // Once for each transaction, so that the inserts of a batch still merge into one statement.
        if !std::mem::replace(&mut self.has_removed_results, true) {
            self.remove_expired_results()?;
        }
        let expires_at: Timestamp = self.now + CallResult::LIFE;
        let columns = vec![request.as_str().into(), expires_at.into(), Value::Bytes(sealed)];
        let sql = "INSERT INTO results VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        self.write(WriteKind::Insert, sql, columns)
    }

    /// The result of `request`, unless it has expired.
    pub(crate) fn result(&mut self, request: &RequestId) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT sealed FROM results WHERE request = ?1 AND expires_at > ?2";
        let row = self.first(sql, &[request.as_str().into(), self.now.into()])?;
        row.map(|row| row.bytes(0).map(<[u8]>::to_vec)).transpose()
    }

    pub(crate) fn has_expired_results(&mut self) -> Result<bool> {
        let sql = "SELECT expires_at FROM results WHERE expires_at <= ?1 LIMIT 1";
        Ok(self.first(sql, &[self.now.into()])?.is_some())
    }

    /// Deletes the oldest expired results. The limit keeps the write short after a long pause.
    pub(crate) fn remove_expired_results(&mut self) -> Result<()> {
        let sql = "DELETE FROM results WHERE request IN
                   (SELECT request FROM results WHERE expires_at <= ?1 ORDER BY expires_at LIMIT 1024)";
        self.execute(sql, &[self.now.into()])
    }

    pub(super) fn remove_result(&mut self, request: &RequestId) -> Result<()> {
        self.execute("DELETE FROM results WHERE request = ?1", &[request.as_str().into()])
    }
}
