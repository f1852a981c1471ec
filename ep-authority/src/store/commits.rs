//! Queries on issued commits.

use ep_core::commit::Commit;
use ep_core::{CommitId, Timestamp};

use super::{Result, Store, Value};

impl Store {
    pub(crate) fn issued_commit(&mut self, id: &CommitId) -> Result<Option<Commit>> {
        Ok(self.records("SELECT record FROM commits WHERE id = ?1", &[id.as_str().into()])?.pop())
    }

    /// Whether `receipt` has already fulfilled a commit.
    pub(crate) fn fulfils_a_commit(&mut self, receipt: &str) -> Result<bool> {
        Ok(self.first("SELECT id FROM commits WHERE receipt = ?1", &[receipt.into()])?.is_some())
    }

    /// The commits that have not expired. It scans the whole table.
    pub(crate) fn unexpired_commits(&mut self, now: Timestamp) -> Result<Vec<Commit>> {
        self.search("commits", |commit: &Commit| now < commit.expires_at)
    }

    pub(crate) fn put_commit(&mut self, commit: &Commit) -> Result<()> {
        self.execute(
            "INSERT INTO commits VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET receipt = ?2, record = ?3",
            &[commit.commit_id.as_str().into(), commit.receipt_id.as_deref().into(), Value::record(commit)?],
        )
    }
}
