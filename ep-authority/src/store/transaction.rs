//! One transaction: its queue of writes, and undoing the writes of one job.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use ep_core::{InputError, Timestamp};
use serde::de::DeserializeOwned;

use super::cache::RowCache;
use super::changes::Shards;
use super::{Key, Result, Row, Value, abandoned};
use crate::Unavailable;

/// One job's queued writes are sent once they take about this much memory.
const MAX_QUEUED_BYTES: usize = 8 << 20;

/// A backend's open transaction. Dropping it rolls it back. Parameters are `?1`, `?2` and so on.
pub(super) trait Transaction: Send {
    /// Runs `writes` and then `queries`, in one round trip. Returns the rows of each query.
    fn run(&mut self, writes: Vec<Write>, queries: &[(&str, &[Value])]) -> Answer<Vec<Vec<Row>>>;

    /// Runs `writes` and commits, in one round trip, and returns once the changes are on disk.
    ///
    /// The backend may announce `changed` to other processes. It may pass `cache` to its next
    /// transaction, if it can tell that nobody else has written in between.
    fn commit(&mut self, writes: Vec<Write>, changed: Shards, cache: RowCache) -> Answer<()>;

    /// Calls `visit` on every row of `table`, in constant memory.
    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// Runs a migration, and sets the schema version. In `script`, `BYTES` is the type of binary
    /// data, `ROW_NUMBER` is that of an integer primary key, and `CLUSTERED` marks a table of small
    /// rows that are looked up only by their key. SQLite skips a line that begins `POSTGRES_ONLY`.
    fn migrate(&mut self, script: &str, version: usize) -> Result<()>;

    /// A write transaction that starts once this one has committed, if the backend has such a thing. Its
    /// first statement fails with [`Remedy::Repeat`] unless nothing else was committed in between.
    fn successor(&self) -> Option<Box<dyn Transaction>> {
        None
    }

    /// See [`Database::is_remote`](super::Database::is_remote).
    fn is_remote(&self) -> bool;
}

pub(super) type Answer<T> = std::result::Result<T, Failure>;

/// Why the database did not carry out a statement. The transaction cannot go on.
#[derive(Clone)]
pub(super) struct Failure {
    pub(super) error: Unavailable,
    pub(super) remedy: Remedy,
}

/// What could make a failed transaction's jobs succeed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    None,
    /// Running them apart. The database refused one statement for its content, as a constraint does, and
    /// nothing was committed.
    Split,
    /// Running them again. They ran on rows that have since changed, and nothing was written.
    Repeat,
}

impl From<Unavailable> for Failure {
    fn from(error: Unavailable) -> Self {
        Self { error, remedy: Remedy::None }
    }
}

impl From<Failure> for Unavailable {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// A statement whose rows are not needed.
pub(super) struct Write {
    pub(super) sql: Cow<'static, str>,
    pub(super) parameters: Vec<Value>,
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "only PostgreSQL merges"))]
    pub(super) kind: WriteKind,
}

/// Whether a backend may merge writes that have the same SQL into one statement. In that SQL the
/// parameters are one row, as `VALUES (?1, ?2)`. A table has at most one such statement, so that
/// merging cannot reorder the writes to a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WriteKind {
    /// Adds a row.
    Insert,
    /// Adds a row, or replaces the one that has the same first column.
    Upsert,
    /// Any other statement. Nothing is merged across it.
    Other,
}

impl Write {
    pub(super) fn plain(sql: &'static str) -> Self {
        Self { sql: sql.into(), parameters: Vec::new(), kind: WriteKind::Other }
    }
}

/// The store, inside one transaction. The other files of this module add its queries.
pub(crate) struct Store {
    pub(super) transaction: Box<dyn Transaction>,
    pub(super) cache: RowCache,
    queued: Vec<Write>,
    job: JobState,
    /// The first failure, after which nothing more is sent.
    pub(super) failure: Option<Failure>,
    /// The time of the operation in progress.
    pub(crate) now: Timestamp,
    /// A number that no other transaction of this process has.
    pub(crate) serial: u64,
    pub(super) has_written: bool,
    /// Unused salts for ledger entries.
    pub(super) salts: Vec<[u8; 16]>,
    /// The requests that have changed, for those who wait for them.
    pub(super) changed: Shards,
    /// Whether content was erased, so that the files should be scrubbed after the commit.
    pub(crate) has_erased: bool,
    /// Whether this transaction has already deleted expired results.
    pub(super) has_removed_results: bool,
}

/// What is needed to undo the job in progress.
#[derive(Default)]
struct JobState {
    /// Where its writes begin in the queue. It is `None` between jobs.
    first_write: Option<usize>,
    /// Whether some of its writes have been sent, after a savepoint.
    has_savepoint: bool,
    queued_bytes: usize,
}

impl Store {
    pub(super) fn new(transaction: Box<dyn Transaction>, cache: RowCache) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            transaction,
            cache,
            queued: Vec::new(),
            job: JobState::default(),
            failure: None,
            now: Timestamp::from_millis(0),
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            has_written: false,
            salts: Vec::new(),
            changed: Shards::default(),
            has_erased: false,
            has_removed_results: false,
        }
    }

    /// Commits, and returns once the changes are on disk.
    pub(crate) fn commit(self) -> Result<()> {
        Ok(self.try_commit()?)
    }

    pub(super) fn try_commit(mut self) -> Answer<()> {
        match self.failure {
            Some(failure) => Err(failure),
            None => self.transaction.commit(self.queued, self.changed, self.cache.without_rows()),
        }
    }

    /// The store as the next transaction will find it, with the rows of `keys` in its cache. Jobs can run
    /// on that while this transaction commits. This one must write nothing more.
    pub(super) fn successor(&mut self, keys: Vec<Key>) -> Result<Option<Self>> {
        let Some(transaction) = self.transaction.successor() else { return Ok(None) };
        self.cache = std::mem::take(&mut self.cache).without_rows();
        self.fill_cache(keys)?;
        let cache = std::mem::take(&mut self.cache);
        self.cache = cache.copy_without_rows();
        Ok(Some(Self::new(transaction, cache)))
    }

    /// Runs `job`, and undoes its writes unless it returns true. Returns whether that emptied the cache.
    ///
    /// Most jobs read first and then write, so undoing one only shortens the queue. A savepoint is made
    /// only if a job's writes must be sent before it ends.
    pub(super) fn run_job(&mut self, job: impl FnOnce(&mut Self) -> bool) -> bool {
        self.job = JobState { first_write: Some(self.queued.len()), ..JobState::default() };
        let is_kept = job(self);
        let JobState { first_write, has_savepoint, .. } = std::mem::take(&mut self.job);
        let first_write = first_write.unwrap_or_default();

        let must_undo = !is_kept && (has_savepoint || self.queued.len() > first_write);
        if must_undo {
            self.cache = RowCache::default();
            self.queued.truncate(first_write);
        }
        if has_savepoint {
            if must_undo {
                self.queued.push(Write::plain("ROLLBACK TO job"));
            }
            self.queued.push(Write::plain("RELEASE job"));
        }
        must_undo
    }

    /// Sends the queued writes and then `queries`, in one round trip.
    pub(super) fn send(&mut self, queries: &[(&str, &[Value])]) -> Result<Vec<Vec<Row>>> {
        if self.failure.is_some() {
            return Err(abandoned());
        }
        queries.iter().try_for_each(|(_, parameters)| require_storable(parameters))?;
        let mut writes = std::mem::take(&mut self.queued);
        if let Some(first_write) = &mut self.job.first_write {
            if !self.job.has_savepoint && writes.len() > *first_write {
                writes.insert(*first_write, Write::plain("SAVEPOINT job"));
                self.job.has_savepoint = true;
            }
            *first_write = 0;
        }
        self.job.queued_bytes = 0;
        let answer = self.transaction.run(writes, queries);
        Ok(answer.inspect_err(|failure| self.failure = Some(failure.clone()))?)
    }

    /// Queues a write. An error in it shows at the next query, or at the commit.
    pub(super) fn write(
        &mut self,
        kind: WriteKind,
        sql: impl Into<Cow<'static, str>>,
        parameters: Vec<Value>,
    ) -> Result<()> {
        require_storable(&parameters)?;
        self.job.queued_bytes +=
            size_of::<Write>() + parameters.iter().map(Value::size).sum::<usize>();
        self.queued.push(Write { sql: sql.into(), parameters, kind });
        self.has_written = true;
        if self.job.queued_bytes > MAX_QUEUED_BYTES {
            self.send(&[])?;
        }
        Ok(())
    }

    pub(super) fn execute(
        &mut self,
        sql: impl Into<Cow<'static, str>>,
        parameters: &[Value],
    ) -> Result<()> {
        self.write(WriteKind::Other, sql, parameters.to_vec())
    }

    pub(super) fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        Ok(self.send(&[(sql, parameters)])?.pop().unwrap_or_default())
    }

    pub(super) fn first(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }

    /// The integer in the first column of a query's first row, or 0 if it has no rows.
    pub(super) fn count(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        self.first(sql, parameters)?.map_or(Ok(0), |row| row.count(0))
    }

    /// Runs a query whose one column holds JSON, and deserializes each row.
    pub(super) fn records<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<T>> {
        self.query(sql, parameters)?.iter().map(|row| row.record(0)).collect()
    }
}

/// Refuses text that PostgreSQL would reject. This fails one job, where the database's error would fail
/// the whole transaction.
fn require_storable(parameters: &[Value]) -> Result<()> {
    if parameters.iter().any(
        |value| matches!(value, Value::Text(text) if memchr::memchr(0, text.as_bytes()).is_some()),
    ) {
        return Err(Unavailable::failed(
            "use the store",
            InputError::new("a name holds a NUL character"),
        ));
    }
    Ok(())
}
