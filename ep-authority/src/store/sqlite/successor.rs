//! A write transaction whose jobs run while the one before it is still committing.
//!
//! The jobs read rows that the earlier transaction fetched for them, and their writes are queued. The first
//! statement takes the lock, and checks that the store is still as that transaction left it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Sqlite, SqliteTransaction};
use crate::Unavailable;
use crate::store::cache::RowCache;
use crate::store::changes::Shards;
use crate::store::transaction::{Answer, Failure, Remedy, Transaction, Write};
use crate::store::{Result, Row, TxnMode, Value};

/// The jobs read the time before they have the lock. They run again if it comes later than this, so that
/// waiting for it cannot extend a deadline.
const MAX_DELAY: Duration = Duration::from_millis(250);

pub(super) struct Successor {
    database: Sqlite,
    predecessor: Arc<()>,
    made_at: Instant,
    started: Option<SqliteTransaction>,
}

impl Successor {
    pub(super) fn of(predecessor: &SqliteTransaction) -> Self {
        Self {
            database: predecessor.database.clone(),
            predecessor: Arc::clone(&predecessor.id),
            made_at: Instant::now(),
            started: None,
        }
    }

    fn started(&mut self) -> Answer<&mut SqliteTransaction> {
        let transaction = match self.started.take() {
            Some(transaction) => transaction,
            None => self.start()?,
        };
        Ok(self.started.insert(transaction))
    }

    fn start(&self) -> Answer<SqliteTransaction> {
        let (transaction, last_commit) = self.database.start(TxnMode::Write)?;
        let is_next = last_commit.is_some_and(|commit| Arc::ptr_eq(&commit.id, &self.predecessor));
        if is_next && self.made_at.elapsed() < MAX_DELAY {
            return Ok(transaction);
        }
        let error = Unavailable::failed("write to the store", "it changed during the transaction");
        Err(Failure { error, remedy: Remedy::Repeat })
    }
}

impl Transaction for Successor {
    fn run(&mut self, writes: Vec<Write>, queries: &[(&str, &[Value])]) -> Answer<Vec<Vec<Row>>> {
        self.started()?.run(writes, queries)
    }

    fn commit(&mut self, writes: Vec<Write>, changed: Shards, cache: RowCache) -> Answer<()> {
        self.started()?.commit(writes, changed, cache)
    }

    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.started()?.scan(table, visit)
    }

    fn migrate(&mut self, script: &str, version: usize) -> Result<()> {
        self.started()?.migrate(script, version)
    }

    fn successor(&self) -> Option<Box<dyn Transaction>> {
        self.started.as_ref()?.successor()
    }

    fn is_remote(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use crate::Authority;
    use crate::store::transaction::Remedy;
    use crate::store::{Key, Store, TxnMode};

    /// Whether a successor must repeat its jobs, after `end` has ended the transaction before it.
    fn must_repeat(end: impl FnOnce(Store, &Authority)) -> bool {
        let home = tempfile::tempdir().unwrap();
        let authority = Authority::open(home.path()).unwrap();
        let mut first = authority.shared.database.begin(TxnMode::Write).unwrap();
        let next = first.successor(vec![Key::roster()]).unwrap().unwrap();
        end(first, &authority);
        next.try_commit().is_err_and(|failure| failure.remedy == Remedy::Repeat)
    }

    #[test]
    fn it_commits_only_directly_after_its_predecessor() {
        let freeze =
            |authority: &Authority| authority.operator().call(ep_core::api::Freeze::new()).unwrap();
        assert!((0..20).any(|_| !must_repeat(|first, _| first.commit().unwrap())));
        assert!(must_repeat(|first, _| drop(first)));
        assert!(must_repeat(|first, authority| {
            first.commit().unwrap();
            freeze(authority);
        }));
        assert!(must_repeat(|first, authority| {
            first.commit().unwrap();
            freeze(&Authority::open(authority.home()).unwrap());
        }));
    }
}
