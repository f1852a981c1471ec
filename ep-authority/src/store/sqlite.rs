use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::types::{Assign, Null, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql};

use super::{Access, Database, Result, Row, Store, Transaction, Value};
use crate::{Unavailable, files};

/// A writer looks for its turn this often. SQLite's own back-off grows to 100 ms, which lets busy
/// processes starve a quiet one.
const BUSY_PAUSE: Duration = Duration::from_millis(1);
const BUSY_ATTEMPTS: i32 = 5000;

pub(crate) struct Sqlite {
    path: PathBuf,
    line: Mutex<Line>,
    resumed: Condvar,
}

/// SQLite counts its locks for each process, and a forked child has the count without the locks.
struct Line {
    connection: Option<Connection>,
    suspensions: usize,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // SQLite gives its journals the mode of this file. Once it exists, leave it to SQLite:
        // closing any other handle would drop this process's locks on it.
        if !path.exists() {
            files::touch_private(path).map_err(Unavailable::io("create the store"))?;
        }
        let line = Line { connection: Some(connect(path).map_err(failure)?), suspensions: 0 };
        Ok(Self { path: path.to_owned(), line: Mutex::new(line), resumed: Condvar::new() })
    }

    fn connection(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        let mut line = self.line.lock();
        self.resumed.wait_while(&mut line, |line| line.suspensions > 0);
        let connection =
            line.connection.take().map_or_else(|| connect(&self.path), Ok).map_err(failure)?;
        Ok(MutexGuard::map(line, |line| line.connection.insert(connection)))
    }

    /// Copies every row into `target`, in constant memory. Nothing may be writing to this store.
    #[cfg(feature = "postgres")]
    pub(crate) fn copy_to(&self, target: &mut Store<'_>) -> Result<()> {
        let mut source = Open(self.connection()?);
        for table in source.query(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
            &[],
        )? {
            let mut select =
                source.0.prepare(&format!("SELECT * FROM {}", table.text(0)?)).map_err(failure)?;
            let places =
                Vec::from_iter((1..=select.column_count()).map(|place| format!("?{place}")))
                    .join(", ");
            let insert = format!("INSERT INTO {} VALUES ({places})", table.text(0)?);
            for row in select.query_map([], read_row).map_err(failure)? {
                target.execute(&insert, &row.map_err(failure)?.0)?;
            }
        }
        Ok(())
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_handler(Some(|attempts| {
        std::thread::sleep(BUSY_PAUSE);
        attempts < BUSY_ATTEMPTS
    }))?;
    connection.set_prepared_statement_cache_capacity(128);
    // Without `fullfsync`, macOS acknowledges writes that are still in the drive's cache. Without
    // `secure_delete`, what was erased would linger in free pages.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;",
    )?;
    Ok(connection)
}

impl Database for Sqlite {
    fn begin(&self, access: Access) -> Result<Store<'_>> {
        let mut transaction = Open(self.connection()?);
        transaction
            .query(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[])?;
        Ok(Store::new(transaction))
    }

    fn scrub(&self) {
        let checkpoint = |connection: MappedMutexGuard<'_, Connection>| {
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").map_err(failure)
        };
        if let Err(error) = self.connection().and_then(checkpoint) {
            tracing::warn!(%error, "erased content may remain in store.db-wal until the next checkpoint");
        }
    }

    fn suspend(&self) {
        let mut line = self.line.lock();
        (line.connection, line.suspensions) = (None, line.suspensions + 1);
    }

    fn resume(&self) {
        let mut line = self.line.lock();
        line.suspensions = line.suspensions.saturating_sub(1);
        self.resumed.notify_all();
    }
}

struct Open<'a>(MappedMutexGuard<'a, Connection>);

impl Transaction for Open<'_> {
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let mut statement = self.0.prepare_cached(sql).map_err(failure)?;
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), read_row);
        rows.and_then(Iterator::collect).map_err(failure)
    }

    fn migrate(&mut self, script: &str, version: usize) -> Result<()> {
        let script = script
            .replace("BYTES", "BLOB")
            .replace("ROW_NUMBER", "INTEGER")
            .replace("CLUSTERED", "WITHOUT ROWID");
        self.0.execute_batch(&format!("{script} PRAGMA user_version = {version};")).map_err(failure)
    }

    fn schema_version(&mut self) -> Result<u64> {
        self.query("PRAGMA user_version", &[])?.first().map_or(Ok(0), |row| row.count(0))
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.query("COMMIT", &[]).map(drop)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit()
            && let Err(error) = self.0.execute_batch("ROLLBACK")
        {
            tracing::warn!(%error, "could not roll back");
        }
    }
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
        Some(ErrorCode::SystemIoFailure) => Unavailable::Io {
            doing: "write to the store".to_owned(),
            cause: format!("{error}; the disk may be full or failing"),
        },
        Some(_) => Unavailable::Io { doing: "use the store".to_owned(), cause: error.to_string() },
    }
}
