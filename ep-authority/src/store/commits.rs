use ep_core::CommitId;
use ep_core::commit::Commit;

use super::{Result, Store, Value};

impl Store {
    pub(crate) fn issued_commit(&mut self, id: &CommitId) -> Result<Option<Commit>> {
        Ok(self.records("SELECT record FROM commits WHERE id = ?1", &[id.as_str().into()])?.pop())
    }

    pub(crate) fn fulfils_a_commit(&mut self, receipt: &str) -> Result<bool> {
        Ok(self.first("SELECT id FROM commits WHERE receipt = ?1", &[receipt.into()])?.is_some())
    }

    pub(crate) fn put_commit(&mut self, commit: &Commit) -> Result<()> {
        self.execute(
            "INSERT INTO commits VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET receipt = ?2, record = ?3",
            &[commit.commit_id.as_str().into(), commit.receipt_id.as_deref().into(), Value::record(commit)?],
        )
    }
}
