//! One connection, driven by the thread that uses it, so that a query costs no thread switch.
//!
//! It keeps nothing in the session: no prepared statement and no setting. A pooler such as PgBouncer
//! may give each transaction another session, which other programs use too.

use std::time::Duration;

use ep_http::Runtime;
use futures_util::TryStreamExt as _;
use futures_util::stream::FuturesOrdered;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use super::connect::Connector;
use super::{database_error, describe};
use crate::Unavailable;
use crate::store::pool::Reusable;
use crate::store::transaction::{Answer, Failure, Remedy};
use crate::store::{Result, Row, Value};

/// How long to wait for the server's answer. It exceeds the lock timeout plus one round trip.
pub(super) const RESPONSE_TIMEOUT: Duration = Duration::from_secs(15);

/// The classes of SQLSTATE for a statement that was refused for its content: bad data, a constraint, a
/// limit on size, and a trigger's exception.
const REJECTIONS: [&str; 4] = ["22", "23", "54", "P0"];

pub(super) struct Connection {
    client: Client,
    /// The single-threaded runtime that drives the socket.
    runtime: Runtime,
    /// Whether an error has left the session in an unknown state, or unfit for writing.
    pub(super) is_broken: bool,
}

impl Connection {
    pub(super) fn open(connector: &Connector) -> Result<Self> {
        let runtime = Runtime::build(&mut tokio::runtime::Builder::new_current_thread())
            .map_err(Unavailable::io("start the database's driver"))?;
        let client = runtime.block_on(connector.connect())?.client;
        Ok(Self { client, runtime, is_broken: false })
    }

    /// Sends `script`, which may be empty or hold several statements, and then `statements`, without
    /// waiting in between. Returns the rows of each of `statements`.
    pub(super) fn exchange(
        &mut self,
        script: &str,
        statements: &[(&str, &[Value])],
        timeout: Duration,
    ) -> Answer<Vec<Vec<Row>>> {
        let client = &self.client;
        let run = async |statement: Option<&(&str, &[Value])>| match statement {
            None if script.is_empty() => Ok(Vec::new()),
            None => client.batch_execute(script).await.map(|()| Vec::new()),
            Some((sql, parameters)) => {
                let typed =
                    Vec::from_iter(parameters.iter().map(|value| (value as _, type_of(value))));
                client.query_typed(&sql.replace('?', "$"), &typed).await?.iter().map(read).collect()
            }
        };
        // Each is sent when it is first polled, and `FuturesOrdered` polls them in this order.
        let all = FuturesOrdered::from_iter(
            [None].into_iter().chain(statements.iter().map(Some)).map(run),
        );
        let answers = all.try_collect::<Vec<_>>();

        match self.runtime.block_on(async { tokio::time::timeout(timeout, answers).await }) {
            Ok(Ok(answers)) => Ok(answers.into_iter().skip(1).collect()),
            Ok(Err(error)) => {
                let failure = failure(&error);
                self.is_broken |= failure.remedy == Remedy::None
                    && !matches!(failure.error, Unavailable::Locked { .. });
                Err(failure)
            }
            Err(_) => {
                self.is_broken = true;
                Err(database_error("it does not answer").into())
            }
        }
    }

    /// Runs one query, outside any transaction.
    pub(super) fn query(&mut self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.exchange("", &[(sql, &[])], RESPONSE_TIMEOUT)?.pop().unwrap_or_default())
    }
}

impl Reusable for Connection {
    /// Lets the driver notice that the server has hung up.
    fn is_usable(&mut self) -> bool {
        self.runtime.block_on(async {
            tokio::task::yield_now().await;
            tokio::task::yield_now().await;
        });
        !self.is_broken && !self.client.is_closed()
    }
}

fn failure(error: &tokio_postgres::Error) -> Failure {
    let is_rejection = error
        .code()
        .is_some_and(|state| REJECTIONS.iter().any(|class| state.code().starts_with(class)));
    let error = match error.code() {
        Some(&SqlState::DISK_FULL) => Unavailable::Full,
        Some(&SqlState::LOCK_NOT_AVAILABLE) => Unavailable::Locked { holder: None },
        _ => database_error(describe(error)),
    };
    Failure { error, remedy: if is_rejection { Remedy::Split } else { Remedy::None } }
}

/// The type to send `value` as. For null, the server infers it.
fn type_of(value: &Value) -> Type {
    match value {
        Value::Null => Type::UNKNOWN,
        Value::Integer(_) => Type::INT8,
        Value::Text(_) => Type::TEXT,
        Value::Bytes(_) => Type::BYTEA,
    }
}

impl ToSql for Value {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut bytes::BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn std::error::Error + Send + Sync>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(integer) => integer.to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn read(row: &tokio_postgres::Row) -> std::result::Result<Row, tokio_postgres::Error> {
    let value = |(index, column): (usize, &tokio_postgres::Column)| {
        let value = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<_>>(index)?.map(Value::Integer),
            Type::BYTEA => row.try_get::<_, Option<_>>(index)?.map(Value::Bytes),
            Type::VOID => None,
            _ => row.try_get::<_, Option<_>>(index)?.map(Value::Text),
        };
        Ok(value.unwrap_or(Value::Null))
    };
    row.columns().iter().enumerate().map(value).collect::<std::result::Result<_, _>>().map(Row)
}
