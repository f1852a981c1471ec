//! The SQLite backend, whose file is in the home.

mod backup_mark;
mod connections;

use std::path::Path;
use std::sync::Arc;

use rusqlite::types::{Assign, Null, ValueRef};
use rusqlite::{ErrorCode, ToSql};

use self::connections::{ConnectionGuard, Connections};
use super::{Database, Result, Row, RowCache, Store, Transaction, TxnMode, Value};
use crate::Unavailable;
use crate::base::files;

/// One SQLite database.
pub(crate) struct Sqlite(Arc<Connections>);

impl Sqlite {
    /// Opens the database at `path`, creating a private file if there is none.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // SQLite gives its journals the mode of this file. Once it exists, leave it to SQLite:
        // closing any other handle would drop this process's locks on it.
        if !path.exists() {
            files::touch_private(path).map_err(Unavailable::io("create the store"))?;
        }
        Ok(Self(Connections::new(path)))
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
        let mut transaction = SqliteTransaction { connection: self.0.acquire(mode)?, version: 0 };
        if mode == TxnMode::Read {
            run(&transaction.connection, "BEGIN", &[])?;
            return Ok(Store::new(transaction, RowCache::default()));
        }
        run(&transaction.connection, "BEGIN IMMEDIATE", &[])?;
        transaction.version = transaction.pragma("PRAGMA data_version")?;
        let cache = match transaction.connection.cache.take() {
            Some((version, cache)) if version == transaction.version => cache,
            _ => RowCache::default(),
        };
        Ok(Store::new(transaction, cache))
    }

    fn scrub(&self) -> Option<&'static str> {
        // If a reader blocks the checkpoint, SQLite reports that in the result, not as an error.
        let checkpoint = |guard| match run(&guard, "PRAGMA wal_checkpoint(TRUNCATE)", &[])?.first()
        {
            Some(row) if row.count(0)? != 0 => Err(Unavailable::Locked),
            _ => Ok(()),
        };
        let error = self.0.acquire(TxnMode::Write).and_then(checkpoint).err()?;
        tracing::warn!(%error, "erased content may remain in the store's files until the next checkpoint");
        Some(
            "Another process was using the store, so store.db and store.db-wal may still hold the \
             old rows. Run the same `ep log erase` again once it has finished, to overwrite them.",
        )
    }

    fn suspend(&self) {
        self.0.suspend();
    }

    fn resume(&self) {
        self.0.resume();
    }
}

struct SqliteTransaction {
    connection: ConnectionGuard,
    /// SQLite's `data_version`, which changes with each commit by another connection.
    version: u64,
}

impl SqliteTransaction {
    fn pragma(&mut self, sql: &str) -> Result<u64> {
        self.query(sql, &[])?.first().map_or(Ok(0), |row| row.count(0))
    }
}

impl Transaction for SqliteTransaction {
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        // Some errors end the transaction, and each later statement would then commit by itself.
        if self.connection.sqlite.is_autocommit() {
            return Err(super::abandoned());
        }
        run(&self.connection, sql, parameters)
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
            .replace("CLUSTERED", "WITHOUT ROWID");
        let script = format!("{script} PRAGMA user_version = {version};");
        self.connection.sqlite.execute_batch(&script).map_err(failure)
    }

    fn schema_version(&mut self) -> Result<u64> {
        self.pragma("PRAGMA user_version")
    }

    fn commit(mut self: Box<Self>, cache: RowCache) -> Result<()> {
        self.query("COMMIT", &[])?;
        self.connection.cache = Some((self.version, cache));
        Ok(())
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

fn run(connection: &ConnectionGuard, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
    let mut statement = connection.sqlite.prepare_cached(sql).map_err(failure)?;
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), read_row);
    rows.and_then(Iterator::collect).map_err(failure)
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
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Unavailable::Locked,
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
