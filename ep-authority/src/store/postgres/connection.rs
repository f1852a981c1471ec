//! One connection, driven by the thread that uses it, so that a query costs no thread switch.

use std::collections::HashMap;
use std::time::Duration;

use ep_http::Runtime;
use futures_util::TryStreamExt as _;
use futures_util::stream::FuturesOrdered;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

use super::failure;
use crate::Unavailable;
use crate::store::{Result, Row, Value};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long to wait for the server's answer. It exceeds the lock timeout plus one round trip.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_UNSENT: usize = 64;

/// The settings of each session. A process that stalls with the write lock loses it, and a commit
/// waits for the disk whatever the server's default. Sequential scans are off, because every query
/// has an index and a plan that was cached for a small table would otherwise ignore it.
const SESSION: &str = "
    SET search_path = ep;
    SET lock_timeout = '5s';
    SET idle_in_transaction_session_timeout = '10s';
    SET enable_seqscan = off;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Opens connections for the pool.
pub(super) struct Connector(pub(super) super::connect::Connector);

pub(super) struct Connection {
    client: Client,
    driver: Driver,
    prepared: HashMap<String, Statement>,
    /// Statements whose results are not needed. They are sent with the next query, in one round
    /// trip.
    unsent: Vec<(Statement, Vec<Value>)>,
    /// Whether an error has left the session in an unknown state.
    pub(super) broken: bool,
}

impl Connection {
    /// Queues a statement, to be sent with the next query.
    pub(super) fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        if self.unsent.len() >= MAX_UNSENT {
            return self.query(sql, parameters).map(drop);
        }
        let statement = self.prepare(sql)?;
        // A parameter that cannot be encoded must fail now. Otherwise the `COMMIT` that is sent
        // after it would still run.
        for (value, kind) in parameters.iter().zip(statement.params()) {
            value.to_sql(kind, &mut bytes::BytesMut::new()).map_err(super::database_error)?;
        }
        self.unsent.push((statement, parameters.to_vec()));
        Ok(())
    }

    /// Sends the queued statements and then `sql`, and returns the rows of `sql`.
    pub(super) fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let statement = self.prepare(sql)?;
        let unsent = std::mem::take(&mut self.unsent);
        let client = &self.client;
        let run = async |statement: &Statement, parameters: &[Value]| {
            client
                .query(statement, &Vec::from_iter(parameters.iter().map(|value| value as _)))
                .await
        };
        // Each is sent when it is first polled, and `FuturesOrdered` polls them in this order.
        let all = unsent
            .iter()
            .map(|(statement, parameters)| run(statement, parameters))
            .chain([run(&statement, parameters)]);
        let exchange = async {
            let mut answers: Vec<_> = FuturesOrdered::from_iter(all).try_collect().await?;
            answers.pop().unwrap_or_default().iter().map(read).collect()
        };
        let rows = self.driver.run(RESPONSE_TIMEOUT, exchange);
        self.broken |= rows.is_err();
        rows
    }

    /// Sends the queued statements, and then runs the several statements in `sql`.
    pub(super) fn script(&mut self, sql: &str) -> Result<()> {
        self.query("SELECT", &[])?;
        let done = self.driver.run(Duration::from_hours(1), self.client.batch_execute(sql));
        self.broken |= done.is_err();
        done
    }

    /// Runs a `ROLLBACK TO`. If the server accepts it, the connection is usable again.
    pub(super) fn recover(&mut self, sql: &str) -> Result<()> {
        self.unsent.clear();
        self.query(sql, &[])?;
        self.broken = false;
        Ok(())
    }

    pub(super) fn roll_back(&mut self) {
        self.unsent.clear();
        // A broken connection is closed instead, which also rolls back.
        if !self.broken {
            let _ = self.query("ROLLBACK", &[]);
        }
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.prepared.get(sql) {
            return Ok(statement.clone());
        }
        let statement =
            self.driver.run(RESPONSE_TIMEOUT, self.client.prepare(&sql.replace('?', "$")));
        self.broken |= statement.is_err();
        let statement = statement?;
        self.prepared.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}

impl r2d2::ManageConnection for Connector {
    type Connection = Connection;
    type Error = Unavailable;

    fn connect(&self) -> Result<Connection> {
        let runtime = Runtime::build(&mut tokio::runtime::Builder::new_current_thread());
        let driver = Driver(runtime.map_err(Unavailable::io("start the database's driver"))?);
        let super::connect::Session { client, notifications, is_direct } =
            driver.0.block_on(self.0.connect())?;
        let _ = (notifications, is_direct);
        driver.run(CONNECT_TIMEOUT, client.batch_execute(SESSION))?;
        Ok(Connection {
            client,
            driver,
            prepared: HashMap::new(),
            unsent: Vec::new(),
            broken: false,
        })
    }

    /// Notices, with no round trip, that the server has hung up since the last use.
    fn is_valid(&self, connection: &mut Connection) -> Result<()> {
        connection.driver.run(RESPONSE_TIMEOUT, async {
            tokio::task::yield_now().await;
            tokio::task::yield_now().await;
            Ok(())
        })?;
        if connection.client.is_closed() {
            Err(super::database_error("it closed the connection"))
        } else {
            Ok(())
        }
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.broken || connection.client.is_closed()
    }
}

/// The single-threaded runtime that drives one connection.
struct Driver(Runtime);

impl Driver {
    fn run<T>(
        &self,
        limit: Duration,
        future: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let finished = self.0.block_on(async { tokio::time::timeout(limit, future).await.ok() });
        finished
            .ok_or_else(|| super::database_error("it does not answer"))?
            .map_err(|error| failure(&error))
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
