//! The SQLite backend, whose file is in the home.

mod backup_mark;
mod connection;
mod successor;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::types::{Assign, Null, ValueRef};
use rusqlite::{ErrorCode, ToSql};

use self::connection::{BUSY_PAUSE, Connection, LastCommit};
use self::successor::Successor;
use super::cache::RowCache;
use super::changes::Shards;
use super::pool::{Pool, Pooled};
use super::transaction::{Answer, Failure, Remedy, Transaction, Write};
use super::{Database, Result, Row, Store, TxnMode, Value};
use crate::Unavailable;
use crate::base::files;
use crate::base::lock_holder::lock_holder;

const READERS: usize = 4;
/// How long a scrub waits for another connection's checkpoint.
const CHECKPOINT_WAIT: Duration = Duration::from_secs(2);

/// One SQLite database. Readers have their own connections, so they do not wait for a commit.
#[derive(Clone)]
pub(crate) struct Sqlite {
    path: Arc<Path>,
    connect: fn(&Path) -> rusqlite::Result<Connection>,
    readers: Arc<Pool<Connection>>,
    writer: Arc<Pool<Connection>>,
    checkpointer: Arc<Pool<Connection>>,
    is_checkpointing: Arc<Mutex<()>>,
}

impl Sqlite {
    /// Opens the database at `path`, creating a private file if there is none.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // SQLite gives its journals the mode of this file. Once it exists, leave it to SQLite:
        // closing any other handle would drop this process's locks on it.
        if !path.exists() {
            files::touch_private(path).map_err(Unavailable::io("create the store"))?;
        }
        Ok(Self::with(path, Connection::open))
    }

    /// Opens the database at `path` for reading, in a way that creates and changes no file.
    pub(crate) fn open_read_only(path: &Path) -> Self {
        Self::with(path, Connection::open_read_only)
    }

    fn with(path: &Path, connect: fn(&Path) -> rusqlite::Result<Connection>) -> Self {
        Self {
            path: path.into(),
            connect,
            readers: Pool::new(READERS),
            writer: Pool::new(1),
            checkpointer: Pool::new(1),
            is_checkpointing: Arc::default(),
        }
    }

    /// Starts a transaction. A writer also gets this process's last commit, if there has been none since.
    fn start(&self, mode: TxnMode) -> Result<(SqliteTransaction, Option<LastCommit>)> {
        let pool = if mode == TxnMode::Read { &self.readers } else { &self.writer };
        let mut connection = self.acquire(pool)?;
        let last_commit = connection.last_commit.take();
        let mut transaction = SqliteTransaction {
            database: self.clone(),
            connection,
            id: Arc::default(),
            version: 0,
        };
        let begin = if mode == TxnMode::Read { "BEGIN" } else { "BEGIN IMMEDIATE" };
        run(&transaction.connection, begin, &[]).map_err(|error| self.failure(error))?;
        if mode == TxnMode::Write {
            let version = transaction.query("PRAGMA data_version", &[])?;
            transaction.version = version.first().map_or(Ok(0), |row| row.count(0))?;
        }
        let last_commit = last_commit.filter(|commit| commit.version == transaction.version);
        Ok((transaction, last_commit))
    }

    fn acquire(&self, pool: &Arc<Pool<Connection>>) -> Result<Pooled<Connection>> {
        pool.acquire(|| (self.connect)(&self.path).map_err(|error| self.failure(error)))
    }

    /// The error for a failure to start a transaction. It names any process that has the store locked.
    fn failure(&self, error: rusqlite::Error) -> Unavailable {
        match failure(error) {
            Unavailable::Locked { .. } => {
                // In WAL mode, the write lock is on the shared-memory file.
                let holder = lock_holder(&self.path.with_extension("db-shm"));
                Unavailable::Locked { holder: holder.or_else(|| lock_holder(&self.path)) }
            }
            other => other,
        }
    }

    /// The names of the store's tables. They are the same in PostgreSQL.
    pub(crate) fn tables(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
        let rows = self.begin(TxnMode::Read)?.query(sql, &[])?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }

    /// Whether the file passes SQLite's `quick_check`, which reads all of it.
    pub(crate) fn is_intact(&self) -> Result<bool> {
        let verdict = self.begin(TxnMode::Read)?.first("PRAGMA quick_check(1)", &[])?;
        verdict.map_or(Ok(false), |verdict| Ok(verdict.text(0)? == "ok"))
    }
}

impl Database for Sqlite {
    fn begin(&self, mode: TxnMode) -> Result<Store> {
        let (transaction, last_commit) = self.start(mode)?;
        let cache = last_commit.map(|commit| commit.cache).unwrap_or_default();
        Ok(Store::new(Box::new(transaction), cache))
    }

    fn is_remote(&self) -> bool {
        false
    }

    /// It waits for nothing, since its caller's lease is running. The automatic checkpoint does what is left.
    fn checkpoint(&self) {
        let Some(_only_one) = self.is_checkpointing.try_lock() else { return };
        let done = self.acquire(&self.checkpointer).and_then(|own| checkpoint(&own, "PASSIVE"));
        if let Err(error) = done {
            tracing::debug!(%error, "a checkpoint was left for later");
        }
    }

    fn scrub(&self) -> Option<&'static str> {
        let truncate = |connection: Pooled<Connection>| {
            let started = Instant::now();
            loop {
                match checkpoint(&connection, "TRUNCATE") {
                    // SQLite waits for readers, but not for another checkpoint.
                    Err(Unavailable::Locked { .. }) if started.elapsed() < CHECKPOINT_WAIT => {
                        std::thread::sleep(BUSY_PAUSE);
                    }
                    done => return done,
                }
            }
        };
        let error = self.acquire(&self.writer).and_then(truncate).err()?;
        tracing::warn!(%error, "erased content may remain in the store's files until the next checkpoint");
        Some(
            "Another process was using the store, so store.db and store.db-wal may still hold the \
             old rows. Run the same `ep log erase` again once it has finished, to overwrite them.",
        )
    }

    /// SQLite counts its locks for each process, and a forked child would inherit the count without the
    /// locks. So every connection is closed.
    fn suspend(&self) {
        self.writer.suspend();
        self.readers.suspend();
        self.checkpointer.suspend();
    }

    fn resume(&self) {
        self.checkpointer.resume();
        self.readers.resume();
        self.writer.resume();
    }
}

struct SqliteTransaction {
    database: Sqlite,
    /// Only its address matters, which tells this transaction from any other.
    id: Arc<()>,
    connection: Pooled<Connection>,
    /// SQLite's `data_version`, which changes with each commit by another connection.
    version: u64,
}

impl SqliteTransaction {
    fn query(&self, sql: &str, parameters: &[Value]) -> Answer<Vec<Row>> {
        // Some errors end the transaction, and each later statement would then commit by itself.
        if self.connection.sqlite.is_autocommit() {
            return Err(super::abandoned().into());
        }
        run(&self.connection, sql, parameters).map_err(|error| {
            let code = error.sqlite_error_code();
            let is_rejection =
                matches!(code, Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig));
            Failure {
                error: failure(error),
                remedy: if is_rejection { Remedy::Split } else { Remedy::None },
            }
        })
    }
}

impl Transaction for SqliteTransaction {
    fn run(&mut self, writes: Vec<Write>, queries: &[(&str, &[Value])]) -> Answer<Vec<Vec<Row>>> {
        for write in writes {
            self.query(&write.sql, &write.parameters)?;
        }
        queries.iter().map(|(sql, parameters)| self.query(sql, parameters)).collect()
    }

    fn commit(&mut self, writes: Vec<Write>, _: Shards, cache: RowCache) -> Answer<()> {
        self.run(writes, &[("COMMIT", &[])])?;
        self.connection.last_commit =
            Some(LastCommit { id: Arc::clone(&self.id), version: self.version, cache });
        Ok(())
    }

    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let sql = format!("SELECT * FROM {table}");
        let mut select = self.connection.sqlite.prepare(&sql).map_err(failure)?;
        select
            .query_map([], read_row)
            .map_err(failure)?
            .try_for_each(|row| visit(row.map_err(failure)?))
    }

    fn migrate(&mut self, script: &str, version: usize) -> Result<()> {
        let script = script
            .replace("BYTES", "BLOB")
            .replace("ROW_NUMBER", "INTEGER")
            .replace("CLUSTERED", "WITHOUT ROWID")
            .replace("POSTGRES_ONLY", "--");
        let script = format!("{script} PRAGMA user_version = {version};");
        self.connection.sqlite.execute_batch(&script).map_err(failure)
    }

    fn successor(&self) -> Option<Box<dyn Transaction>> {
        Some(Box::new(Successor::of(self)))
    }

    fn is_remote(&self) -> bool {
        false
    }
}

impl Drop for SqliteTransaction {
    fn drop(&mut self) {
        if !self.connection.sqlite.is_autocommit()
            && let Err(error) = run(&self.connection, "ROLLBACK", &[])
        {
            tracing::warn!(%error, "could not roll back");
        }
    }
}

/// Copies the write-ahead log into the store's file, in one of SQLite's checkpoint modes.
fn checkpoint(connection: &Connection, mode: &str) -> Result<()> {
    let rows = run(connection, &format!("PRAGMA wal_checkpoint({mode})"), &[]).map_err(failure)?;
    // If the checkpoint is blocked, SQLite reports that in the result, not as an error.
    match rows.first() {
        Some(row) if row.count(0)? != 0 => Err(Unavailable::Locked { holder: None }),
        _ => Ok(()),
    }
}

fn run(connection: &Connection, sql: &str, parameters: &[Value]) -> rusqlite::Result<Vec<Row>> {
    let mut statement = connection.sqlite.prepare_cached(sql)?;
    statement.query_map(rusqlite::params_from_iter(parameters), read_row)?.collect()
}

impl ToSql for Value {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => Null.to_sql(assign),
            Self::Integer(integer) => integer.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
            Self::Bytes(bytes) => bytes.to_sql(assign),
        }
    }
}

fn read_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Row> {
    (0..row.as_ref().column_count())
        .map(|column| read(row.get_ref(column)?))
        .collect::<rusqlite::Result<_>>()
        .map(Row)
}

fn read(value: ValueRef<'_>) -> rusqlite::Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
        ValueRef::Text(_) | ValueRef::Real(_) => Value::Text(value.as_str()?.to_owned()),
    })
}

fn failure(error: rusqlite::Error) -> Unavailable {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => Unavailable::Full,
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            Unavailable::Locked { holder: None }
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            Unavailable::corrupt(error)
        }
        Some(ErrorCode::SystemIoFailure) => Unavailable::failed(
            "write to the store",
            format!("{error}; the disk may be full or failing"),
        ),
        Some(_) => Unavailable::failed("use the store", error),
    }
}
