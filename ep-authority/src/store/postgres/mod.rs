//! The PostgreSQL backend, which several servers can share. Its tables are in the schema `ep`.

mod address;
mod backend_key;
mod certificate;
mod connect;
mod connection;
mod parameters;
mod tls;
mod verifier;

use std::error::Error as _;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use r2d2::{ManageConnection as _, Pool, PooledConnection};
use tokio_postgres::error::SqlState;

use self::connection::Connector;
use super::{Database, Result, Row, RowCache, Store, Transaction, TxnMode, Value};
use crate::{Error, Unavailable};

const CONNECTIONS: u32 = 8;
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(1);

/// Takes the write lock, which is released when the transaction or its connection ends. The number
/// spells "ep:gate".
const TAKE_WRITE_LOCK: &str = "SELECT pg_advisory_xact_lock(28552368792630373)";

/// Creates the tables for the store's format, and for a name that is unique to this database.
const BOOKKEEPING: &str = "
    CREATE TABLE IF NOT EXISTS format (version BIGINT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS identity AS SELECT gen_random_uuid()::text AS name";

/// A pool of connections to one database.
pub(crate) struct Postgres {
    pool: Pool<Connector>,
    /// When the pool last failed to give a connection, and why.
    outage: Mutex<Option<(Instant, String)>>,
}

impl Postgres {
    /// Connects to `url`, and creates the schema if it is missing.
    pub(crate) fn open(url: &str) -> std::result::Result<Self, Error> {
        let connector = Connector(connect::Connector::new(url)?);
        let mut first = connector.connect()?;
        let find_format_table =
            "SELECT 'it exists' FROM pg_tables WHERE schemaname = 'ep' AND tablename = 'format'";
        if first.query(find_format_table, &[])?.is_empty() {
            let schema =
                first.query("SELECT 'it exists' FROM pg_namespace WHERE nspname = 'ep'", &[])?;
            // An administrator may have created the schema, for a role that lacks the right to.
            let create_schema =
                if schema.is_empty() { "CREATE SCHEMA IF NOT EXISTS ep;" } else { "" };
            first.script(&format!("{TAKE_WRITE_LOCK}; {create_schema} {BOOKKEEPING}"))?;
        }
        let pool = Pool::builder()
            .max_size(CONNECTIONS)
            .min_idle(Some(1))
            .connection_timeout(WAIT_FOR_CONNECTION);
        let pool = pool.error_handler(Box::new(r2d2::NopErrorHandler)).build_unchecked(connector);
        Ok(Self { pool, outage: Mutex::default() })
    }

    /// The random name that tells this database from every other.
    pub(crate) fn identity(&self) -> Result<String> {
        let row = self.begin(TxnMode::Read)?.first("SELECT name FROM identity", &[])?;
        row.ok_or_else(|| Unavailable::corrupt("the database has lost its identity"))?
            .text(0)
            .map(str::to_owned)
    }

    /// A connection from the pool. Just after a failure it does not wait for one, so that callers
    /// do not each sit out the timeout in turn.
    fn connection(&self) -> Result<PooledConnection<Connector>> {
        if let Some((_, cause)) =
            self.outage.lock().as_ref().filter(|(since, _)| since.elapsed() < WAIT_FOR_CONNECTION)
        {
            return self.pool.try_get().ok_or_else(|| database_error(cause));
        }
        self.pool
            .get()
            .inspect_err(|error| *self.outage.lock() = Some((Instant::now(), error.to_string())))
            .map_err(database_error)
    }
}

impl Database for Postgres {
    fn begin(&self, mode: TxnMode) -> Result<Store> {
        let mut transaction =
            PostgresTransaction { connection: self.connection()?, committed: false };
        match mode {
            TxnMode::Read => {
                transaction.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", &[])?
            }
            // Each statement must see what the last writer committed before giving up the lock.
            TxnMode::Write => {
                transaction.execute("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
                transaction.execute(TAKE_WRITE_LOCK, &[])?;
            }
        }
        Ok(Store::new(transaction, RowCache::default()))
    }

    /// Rewriting the tables would lock every server out, so that is left to the operator.
    fn scrub(&self) -> Option<&'static str> {
        Some(
            "PostgreSQL keeps the old rows in its data files, and samples of them in its statistics, \
             until you run `VACUUM (FULL, ANALYZE)` and then `VACUUM FULL pg_statistic`; a plain \
             vacuum does not overwrite them. They stay in the write-ahead log (WAL) until its segments \
             are reused or removed, on replicas until those have done the same, and in WAL archives \
             and base backups for as long as you keep them.",
        )
    }
}

struct PostgresTransaction {
    connection: PooledConnection<Connector>,
    committed: bool,
}

impl Transaction for PostgresTransaction {
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.connection.query(sql, parameters)
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.connection.execute(sql, parameters)
    }

    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.query(
            &format!("DECLARE all_{table} NO SCROLL CURSOR FOR SELECT * FROM {table}"),
            &[],
        )?;
        loop {
            let rows = self.query(&format!("FETCH 64 FROM all_{table}"), &[])?;
            if rows.is_empty() {
                return Ok(());
            }
            rows.into_iter().try_for_each(&mut *visit)?;
        }
    }

    fn migrate(&mut self, script: &str, version: usize) -> Result<()> {
        let script = script
            .replace("BYTES", "BYTEA")
            .replace("ROW_NUMBER", "BIGINT")
            .replace("CLUSTERED", "");
        self.connection.script(&format!("{script} INSERT INTO format VALUES ({version});"))
    }

    fn schema_version(&mut self) -> Result<u64> {
        self.query("SELECT COALESCE(MAX(version), 0) FROM format", &[])?
            .first()
            .map_or(Ok(0), |row| row.count(0))
    }

    fn recover(&mut self, sql: &str) -> Result<()> {
        self.connection.recover(sql)
    }

    fn commit(mut self: Box<Self>, _: RowCache) -> Result<()> {
        // After an error, PostgreSQL would roll back and call that success.
        if self.connection.broken {
            return Err(super::abandoned());
        }
        self.query("COMMIT", &[])?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for PostgresTransaction {
    fn drop(&mut self) {
        if !self.committed {
            self.connection.roll_back();
        }
    }
}

fn failure(error: &tokio_postgres::Error) -> Unavailable {
    match error.code() {
        Some(&SqlState::DISK_FULL) => Unavailable::Full,
        Some(&SqlState::LOCK_NOT_AVAILABLE) => Unavailable::Locked,
        _ => database_error(describe(error)),
    }
}

/// The text of `error`. The server's "detail" is left out, since it can quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

fn database_error(cause: impl std::fmt::Display) -> Unavailable {
    Unavailable::failed("use the database", cause.to_string())
}
