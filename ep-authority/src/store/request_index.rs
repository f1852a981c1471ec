//! Writes the indexes that `request_search.rs` reads.
//!
//! An index with a row for each request would add a page to each commit of a guarded call. So actions,
//! agents, times and successes are indexed by *block*, a fixed number of ledger entries, and only once
//! the block is *sealed*, a whole block after its end. A search reads the newer requests directly.
//!
//! People and other endings are indexed for each request, since an allowed call that succeeds has neither.

use ep_core::gate::{Request, Status};
use ep_core::{ActionName, Digest};

use super::transaction::WriteKind;
use super::{Result, Store, Value};

/// The ledger entries in a block. It is part of the stored format.
pub(super) const BLOCK: u64 = 256;
/// In `request_blocks`, the tag that stands for every action.
pub(super) const ANY_ACTION: Value = Value::Integer(0);
/// In `request_blocks`, the tag of the blocks in which a request succeeded.
pub(super) const SUCCEEDED: Value = Value::Integer(-1);
/// In `request_blocks`, the name that stands for every agent.
pub(super) const ANY_AGENT: &str = "";

/// Each takes a block's first and last entry. `|| ''` keeps the planner from using the index on `id`.
const SEAL: [&str; 4] = [
    "WITH members AS (
         SELECT action_tag, agent, ended_as, due_at FROM requests
         WHERE seq >= ?1 AND seq <= ?2 AND action_tag IS NOT NULL
     )
     INSERT INTO request_blocks
     SELECT action_tag, agent, ?1 FROM members
     UNION SELECT action_tag, '', ?1 FROM members
     UNION SELECT 0, agent, ?1 FROM members
     UNION SELECT -1, '', ?1 FROM members WHERE ended_as IS NULL AND due_at IS NULL
     ON CONFLICT DO NOTHING",
    "DELETE FROM earliest_requests
     WHERE id > (SELECT MIN(id || '') FROM requests WHERE seq >= ?1 AND seq <= ?2)",
    "INSERT INTO earliest_requests SELECT MIN(id || ''), ?1 FROM requests WHERE seq >= ?1 AND seq <= ?2
     HAVING COUNT(*) > 0 ON CONFLICT DO NOTHING",
    "INSERT INTO latest_requests SELECT MAX(id || ''), ?1 FROM requests WHERE seq >= ?1 AND seq <= ?2
     HAVING MAX(id || '') > (SELECT COALESCE(MAX(id), '') FROM latest_requests)",
];

/// The first entry of the block that holds entry `seq`. It names the block.
pub(super) fn block_of(seq: u64) -> u64 {
    seq - seq % BLOCK
}

/// The first entry that is in no sealed block, when `newest` is the ledger's last.
pub(super) fn first_unsealed(newest: u64) -> u64 {
    block_of(newest).saturating_sub(BLOCK)
}

/// The column `action_tag`.
pub(super) fn action_tag(name: &ActionName) -> Value {
    short_hash(name.as_str())
}

/// A positive 31-bit hash. Two texts may share one.
pub(super) fn short_hash(text: &str) -> Value {
    let hash = Digest::of(text).0.first_chunk().copied().unwrap_or_default();
    Value::Integer((u32::from_be_bytes(hash) >> 1).max(1).into())
}

/// The column `ended_as`: the status, unless it is one that an allowed call passes through.
pub(super) fn ended_as(status: Status) -> Option<Value> {
    let is_indexed = !matches!(status, Status::Approved | Status::Running | Status::Succeeded);
    is_indexed.then(|| Value::Text(status.to_string()))
}

impl Store {
    /// Seals a block, if appending the ledger's entry `seq` makes that due.
    pub(super) fn seal_block_if_due(&mut self, seq: u64) -> Result<()> {
        match seq.checked_sub(2 * BLOCK) {
            Some(block) if block == block_of(block) => self.seal_block(block),
            _ => Ok(()),
        }
    }

    /// Indexes the requests of `block`. Blocks must be sealed in order.
    pub(super) fn seal_block(&mut self, block: u64) -> Result<()> {
        let entries = [block.into(), (block + BLOCK - 1).into()];
        SEAL.into_iter().try_for_each(|sql| self.execute(sql, &entries))
    }

    /// Indexes the people of `request`, and a success that comes after its block was sealed.
    pub(super) fn index_request(&mut self, request: &Request, first_entry: u64) -> Result<()> {
        for person in request.people() {
            let sql = "INSERT INTO request_people VALUES (?1, ?2) ON CONFLICT DO NOTHING";
            self.write(WriteKind::Insert, sql, vec![person.as_str().into(), first_entry.into()])?;
        }
        if request.is_erased() && request.link().is_some() {
            self.execute("DELETE FROM request_people WHERE seq + 0 = ?1", &[first_entry.into()])?;
        }
        let is_sealed = request.revision().is_some_and(|last| first_entry < first_unsealed(last));
        if is_sealed && request.status() == Status::Succeeded {
            let sql = "INSERT INTO request_blocks VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
            let row = vec![SUCCEEDED, ANY_AGENT.into(), block_of(first_entry).into()];
            self.write(WriteKind::Insert, sql, row)?;
        }
        Ok(())
    }
}
