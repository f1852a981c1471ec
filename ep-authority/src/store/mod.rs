//! What is kept, in SQL that SQLite and PostgreSQL both speak.
//!
//! A backend supplies transactions and runs statements. Every query and every rule lives above it.

mod api_keys;
mod approvers;
mod ceremonies;
mod commits;
mod delegations;
mod handshakes;
mod ledger;
mod outbox;
#[cfg(feature = "postgres")]
mod postgres;
mod registry;
mod requests;
mod schema;
mod settings;
mod sqlite;
mod tools;
mod trust;

use std::str::FromStr;

use ep_core::InputError;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use ledger::Ledger;
pub(crate) use outbox::Notification;
#[cfg(feature = "postgres")]
pub(crate) use postgres::Postgres;
pub(crate) use registry::{Candidate, Case, Dealings, Role, Tie};
pub(crate) use requests::Lookup;
pub(crate) use settings::{Applied, PolicyVersion, Settings};
pub(crate) use sqlite::Sqlite;

use crate::Unavailable;

type Result<T> = std::result::Result<T, Unavailable>;

pub(crate) trait Database: Send + Sync {
    /// Reads see one snapshot. Writes take turns, across all processes, from start to commit.
    fn begin(&self, access: Access) -> Result<Store<'_>>;

    /// Removes what it can of the copies that overwritten rows leave behind.
    fn scrub(&self);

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
trait Transaction {
    /// Runs one statement whose parameters are `?1`, `?2` and so on.
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>>;

    /// The same, where no rows are wanted. An error may be held back until the next query or the commit.
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.query(sql, parameters).map(drop)
    }

    /// Runs statements in which `BYTES` is the type of binary data, `ROW_NUMBER` that of an
    /// integer primary key, and `CLUSTERED` marks a table of small rows that its key alone finds.
    fn migrate(&mut self, script: &str, version: usize) -> Result<()>;

    /// 0 for a new database.
    fn schema_version(&mut self) -> Result<u64>;

    /// Returns once the changes are on disk.
    fn commit(self: Box<Self>) -> Result<()>;
}

/// The records, inside one transaction.
pub(crate) struct Store<'a> {
    transaction: Box<dyn Transaction + 'a>,
    seen: ledger::Seen,
}

impl<'a> Store<'a> {
    fn new(transaction: impl Transaction + 'a) -> Self {
        Self { transaction: Box::new(transaction), seen: ledger::Seen::default() }
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.transaction.commit()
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

#[derive(Debug, Clone)]
enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    fn record(record: &impl Serialize) -> Result<Self> {
        serde_json::to_string(record).map(Self::Text).map_err(Unavailable::corrupt)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<ep_core::Digest> for Value {
    fn from(digest: ep_core::Digest) -> Self {
        Self::Bytes(digest.0.to_vec())
    }
}

impl From<ep_core::Timestamp> for Value {
    fn from(instant: ep_core::Timestamp) -> Self {
        Self::Integer(instant.millis())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

struct Row(Vec<Value>);

impl Row {
    fn count(&self, column: usize) -> Result<u64> {
        match self.0.get(column) {
            Some(Value::Integer(count @ 0..)) => Ok(count.cast_unsigned()),
            _ => Err(Unavailable::corrupt("a column does not hold a count")),
        }
    }

    fn text(&self, column: usize) -> Result<&str> {
        match self.0.get(column) {
            Some(Value::Text(text)) => Ok(text),
            _ => Err(Unavailable::corrupt("a column does not hold text")),
        }
    }

    fn parsed<T: FromStr<Err = InputError>>(&self, column: usize) -> Result<T> {
        self.text(column)?.parse().map_err(Unavailable::corrupt)
    }

    fn is_null(&self, column: usize) -> bool {
        matches!(self.0.get(column), Some(Value::Null))
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self.0.get(column) {
            Some(Value::Bytes(bytes)) => Ok(bytes),
            _ => Err(Unavailable::corrupt("a column does not hold bytes")),
        }
    }

    /// The parser's message is left out: it could quote an argument.
    fn record<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(self.text(column)?)
            .map_err(|_| Unavailable::corrupt("a record is unreadable"))
    }
}
