//! What is kept, in SQL that SQLite and PostgreSQL both speak.
//!
//! A backend supplies transactions and runs statements. Every query and every rule lives above it.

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
pub(crate) use registry::{Candidate, Case, Dealings, Role, Tie};
pub(crate) use requests::Lookup;
pub(crate) use schema::fingerprint;
use serde::de::DeserializeOwned;
pub(crate) use settings::{Applied, PolicyVersion, Settings};
pub(crate) use sqlite::Sqlite;
use values::{Row, Value};

use crate::Unavailable;

type Result<T> = std::result::Result<T, Unavailable>;

pub(crate) trait Database: Send + Sync {
    /// Reads see one snapshot. Writes take turns, across all processes, from start to commit.
    fn begin(&self, access: Access) -> Result<Store>;

    /// Removes what it can of the copies that overwritten rows leave behind, and says what is left.
    fn scrub(&self) -> Option<&'static str>;

    /// Closes what a forked child must not inherit, and holds back transactions until [`Database::resume`].
    fn suspend(&self) {}

    fn resume(&self) {}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Dropping one rolls it back.
trait Transaction: Send {
    /// Runs one statement whose parameters are `?1`, `?2` and so on.
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>>;

    /// The same, where no rows are wanted. An error may be held back until the next query or the commit.
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.query(sql, parameters).map(drop)
    }

    /// Calls `visit` on every row of `table`, in constant memory.
    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// Runs statements in which `BYTES` is the type of binary data, `ROW_NUMBER` that of an
    /// integer primary key, and `CLUSTERED` marks a table of small rows that its key alone finds.
    fn migrate(&mut self, script: &str, version: usize) -> Result<()>;

    /// 0 for a new database.
    fn schema_version(&mut self) -> Result<u64>;

    /// Runs a `ROLLBACK TO`, which must work after an error too.
    fn recover(&mut self, sql: &str) -> Result<()> {
        self.query(sql, &[]).map(drop)
    }

    /// Returns once the changes are on disk. The next transaction may be given `known`, if the
    /// backend can tell that nobody else has written since.
    fn commit(self: Box<Self>, known: Known) -> Result<()>;
}

/// The records, inside one transaction.
pub(crate) struct Store {
    transaction: Box<dyn Transaction>,
    known: Known,
    /// Whether content was erased, so that the files should be scrubbed after the commit.
    pub(crate) has_erased: bool,
}

/// What nearly every operation needs, kept so that it is not read again.
#[derive(Default)]
struct Known {
    settings: Option<Arc<Settings>>,
    ledger: ledger::Edge,
}

impl Store {
    fn new(transaction: impl Transaction + 'static, known: Known) -> Self {
        Self { transaction: Box::new(transaction), known, has_erased: false }
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.transaction.commit(self.known)
    }

    /// This and the release are queries, so that a deferred error reaches the job that caused it.
    fn savepoint(&mut self) -> Result<()> {
        self.query("SAVEPOINT job", &[]).map(drop)
    }

    fn release_savepoint(&mut self) -> Result<()> {
        self.query("RELEASE job", &[]).map(drop)
    }

    fn roll_back_to_savepoint(&mut self) -> Result<()> {
        self.known = Known::default();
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

    fn count(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        self.first(sql, parameters)?.map_or(Ok(0), |row| row.count(0))
    }

    /// The records that a query's one column holds as JSON.
    fn records<T: DeserializeOwned>(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<T>> {
        self.query(sql, parameters)?.iter().map(|row| row.record(0)).collect()
    }
}

fn abandoned() -> Unavailable {
    Unavailable::failed("write to the store", "the transaction had already failed")
}
