//! The store: every query, in SQL that both SQLite and PostgreSQL accept.
//!
//! A backend only supplies transactions and runs statements. The queries and the rules are shared.

mod api_keys;
mod approvers;
mod backup;
mod ceremonies;
mod commits;
mod delegations;
mod erasure;
mod group_commit;
mod handshakes;
mod ledger;
mod observations;
mod outbox;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod registry;
mod requests;
mod schema;
mod settings;
mod sqlite;
mod tools;
mod trust;
mod values;

use std::sync::Arc;

pub(crate) use approvers::Invitation;
pub(crate) use group_commit::WriteQueue;
pub(crate) use ledger::Ledger;
pub(crate) use outbox::{Notification, Subscription};
#[cfg(feature = "postgres")]
pub(crate) use postgres::Postgres;
pub(crate) use record::{CaseKind, Record};
pub(crate) use registry::{AttributeKey, Candidate, Case, PairHistory, Role};
pub(crate) use requests::{Lookup, RequestFilter};
pub(crate) use schema::fingerprint;
use serde::de::DeserializeOwned;
pub(crate) use settings::{AppliedFile, PolicyVersion, Settings};
pub(crate) use sqlite::Sqlite;
use values::{Row, Value};

use crate::Unavailable;

type Result<T> = std::result::Result<T, Unavailable>;

/// A backend: SQLite or PostgreSQL.
pub(crate) trait Database: Send + Sync {
    /// Starts a transaction. A reader sees one snapshot. A writer holds the one write lock, which
    /// excludes the writers of all processes, until it ends.
    fn begin(&self, mode: TxnMode) -> Result<Store>;

    /// Overwrites the copies of erased rows in the database's files. If some may remain, it returns
    /// a notice for the operator.
    fn scrub(&self) -> Option<&'static str>;

    /// Closes what a forked child must not inherit, and holds back transactions until [`Database::resume`].
    fn suspend(&self) {}

    /// Ends one [`Database::suspend`].
    fn resume(&self) {}
}

/// Whether a transaction only reads, or takes the write lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TxnMode {
    Read,
    Write,
}

/// A backend's open transaction. Dropping it rolls it back.
trait Transaction: Send {
    /// Runs one statement whose parameters are `?1`, `?2` and so on.
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>>;

    /// Runs a statement whose rows are not needed. An error may be deferred to the next query or
    /// the commit.
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.query(sql, parameters).map(drop)
    }

    /// Calls `visit` on every row of `table`, in constant memory.
    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// Runs a migration, and sets the schema version. In `script`, `BYTES` is the type of binary
    /// data, `ROW_NUMBER` is that of an integer primary key, and `CLUSTERED` marks a table of small
    /// rows that are looked up only by their key.
    fn migrate(&mut self, script: &str, version: usize) -> Result<()>;

    /// The number of the last migration, or 0 for a new database.
    fn schema_version(&mut self) -> Result<u64>;

    /// Runs a `ROLLBACK TO`, which must work after an error too.
    fn recover(&mut self, sql: &str) -> Result<()> {
        self.query(sql, &[]).map(drop)
    }

    /// Commits, and returns once the changes are on disk. The backend may pass `cache` to its next
    /// transaction, if it can tell that nobody else has written in between.
    fn commit(self: Box<Self>, cache: RowCache) -> Result<()>;
}

/// The store, inside one transaction. The other files of this module add its queries.
pub(crate) struct Store {
    transaction: Box<dyn Transaction>,
    cache: RowCache,
    /// Whether content was erased, so that the files should be scrubbed after the commit.
    pub(crate) has_erased: bool,
}

/// The rows that nearly every operation needs, cached so that they are not read again.
#[derive(Default)]
struct RowCache {
    settings: Option<Arc<Settings>>,
    ledger: ledger::Frontier,
}

impl Store {
    fn new(transaction: impl Transaction + 'static, cache: RowCache) -> Self {
        Self { transaction: Box::new(transaction), cache, has_erased: false }
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.transaction.commit(self.cache)
    }

    /// Starts a savepoint. This and the release use `query`, not `execute`, so that a deferred
    /// error reaches the job that caused it.
    fn savepoint(&mut self) -> Result<()> {
        self.query("SAVEPOINT job", &[]).map(drop)
    }

    fn release_savepoint(&mut self) -> Result<()> {
        self.query("RELEASE job", &[]).map(drop)
    }

    fn roll_back_to_savepoint(&mut self) -> Result<()> {
        self.cache = RowCache::default();
        self.transaction.recover("ROLLBACK TO job")?;
        self.release_savepoint()
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.transaction.query(sql, parameters)
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.transaction.execute(sql, parameters)
    }

    fn first(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }

    /// The integer in the first column of a query's first row, or 0 if it has no rows.
    fn count(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        self.first(sql, parameters)?.map_or(Ok(0), |row| row.count(0))
    }

    /// Runs a query whose one column holds JSON, and deserializes each row.
    fn records<T: DeserializeOwned>(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<T>> {
        self.query(sql, parameters)?.iter().map(|row| row.record(0)).collect()
    }
}

/// The error for work in a transaction that has already failed.
fn abandoned() -> Unavailable {
    Unavailable::failed("write to the store", "the transaction had already failed")
}
