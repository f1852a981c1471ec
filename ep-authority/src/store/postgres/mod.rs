//! The PostgreSQL backend, which several servers can share. Its tables are in the schema `ep`.

mod address;
mod backend_key;
mod certificate;
mod connect;
mod connection;
#[cfg(feature = "server")]
mod listen;
mod merge;
mod parameters;
mod tls;
mod transaction;
mod verifier;

use std::error::Error as _;
use std::sync::Arc;

use self::connect::Connector;
use self::connection::{Connection, RESPONSE_TIMEOUT};
use self::transaction::{PostgresTransaction, begin_script};
use super::cache::RowCache;
use super::pool::{Pool, Pooled};
use super::{Database, Result, Store, TxnMode};
use crate::{Error, Unavailable};

const READERS: usize = 6;

const FIND_FORMAT_TABLE: &str =
    "SELECT 'it exists' FROM pg_tables WHERE schemaname = 'ep' AND tablename = 'format'";

/// Creates the tables for the store's format, and for a name that is unique to this database.
const BOOKKEEPING: &str = "
    CREATE TABLE IF NOT EXISTS format (version BIGINT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS identity AS SELECT gen_random_uuid()::text AS name";

/// The connections to one database. The writer has its own, so that readers cannot hold it up.
pub(crate) struct Postgres {
    connector: Arc<Connector>,
    readers: Arc<Pool<Connection>>,
    writer: Arc<Pool<Connection>>,
}

impl Postgres {
    /// Connects to `url`, and creates the schema if it is missing.
    pub(crate) fn open(url: &str) -> std::result::Result<Self, Error> {
        let database = Self::at(url)?;
        let mut first = database.connection(TxnMode::Read)?;
        if first.query(FIND_FORMAT_TABLE)?.is_empty() {
            let schema =
                first.query("SELECT 'it exists' FROM pg_namespace WHERE nspname = 'ep'")?;
            // An administrator may have created the schema, for a role that lacks the right to.
            let create_schema =
                if schema.is_empty() { "CREATE SCHEMA IF NOT EXISTS ep;" } else { "" };
            let script =
                format!("{} {create_schema} {BOOKKEEPING}; COMMIT", begin_script(TxnMode::Write));
            first.exchange(&script, &[], RESPONSE_TIMEOUT).map_err(Unavailable::from)?;
        }
        Ok(database)
    }

    /// Connects to `url`, and returns `None` instead of creating the schema.
    pub(crate) fn open_existing(url: &str) -> std::result::Result<Option<Self>, Error> {
        let database = Self::at(url)?;
        let is_empty = database.connection(TxnMode::Read)?.query(FIND_FORMAT_TABLE)?.is_empty();
        Ok((!is_empty).then_some(database))
    }

    fn at(url: &str) -> std::result::Result<Self, Error> {
        let connector = Arc::new(Connector::new(url)?);
        Ok(Self { connector, readers: Pool::new(READERS), writer: Pool::new(1) })
    }

    /// The random name that tells this database from every other.
    pub(crate) fn identity(&self) -> Result<String> {
        let row = self.begin(TxnMode::Read)?.first("SELECT name FROM identity", &[])?;
        row.ok_or_else(|| Unavailable::corrupt("the database has lost its identity"))?
            .text(0)
            .map(str::to_owned)
    }

    fn connection(&self, mode: TxnMode) -> Result<Pooled<Connection>> {
        let pool = if mode == TxnMode::Read { &self.readers } else { &self.writer };
        pool.acquire(|| Connection::open(&self.connector))
    }
}

impl Database for Postgres {
    fn begin(&self, mode: TxnMode) -> Result<Store> {
        Ok(Store::new(
            Box::new(PostgresTransaction::new(self.connection(mode)?, mode)),
            RowCache::default(),
        ))
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn require_writable(&self) -> Result<()> {
        let mut connection = self.connection(TxnMode::Read)?;
        if connection
            .query("SELECT 'read-only' WHERE current_setting('transaction_read_only') = 'on'")?
            .is_empty()
        {
            return Ok(());
        }
        // A new connection may find another host that takes writes.
        connection.is_broken = true;
        Err(database_error("it is read-only"))
    }

    #[cfg(feature = "server")]
    fn listen(
        &self,
        changes: Arc<super::changes::Changes>,
    ) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(listen::listen(Arc::clone(&self.connector), changes))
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
