//! A PostgreSQL transaction. Its start travels with its first query, and its writes with the next.

use std::time::Duration;

use ep_core::base::visible::Quoted;

use super::connection::{Connection, RESPONSE_TIMEOUT};
use super::merge::merge;
use crate::Unavailable;
use crate::store::cache::RowCache;
use crate::store::changes::Shards;
use crate::store::pool::Pooled;
use crate::store::transaction::{Answer, Transaction, Write, WriteKind};
use crate::store::{Result, Row, TxnMode, Value};

/// The advisory lock that is the write lock. It is released when the transaction or its connection ends.
/// The number spells "ep:gate".
const WRITE_LOCK: u64 = 28_552_368_792_630_373;

/// The settings of each transaction. A process that stalls with the write lock loses it. Sequential
/// scans are off, because every query has an index and a table's statistics may be far out of date.
const SETTINGS: &str = "
    SET LOCAL search_path = ep;
    SET LOCAL lock_timeout = '5s';
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off;";

/// The statements that start a transaction.
///
/// Each statement of a writer must see what the last writer committed before giving up the lock. Its
/// commit waits for the disk whatever the server's default, and its name says which process it is.
pub(super) fn begin_script(mode: TxnMode) -> String {
    match mode {
        TxnMode::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; {SETTINGS}"),
        TxnMode::Write => format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; {SETTINGS}
             SET LOCAL application_name = 'ep, process {}';
             SELECT pg_advisory_xact_lock({WRITE_LOCK}), CASE current_setting('synchronous_commit')
                 WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END;",
            std::process::id()
        ),
    }
}

pub(super) struct PostgresTransaction {
    connection: Pooled<Connection>,
    state: State,
}

enum State {
    /// Nothing has been sent yet.
    New(TxnMode),
    Open,
    Ended,
}

impl PostgresTransaction {
    pub(super) fn new(connection: Pooled<Connection>, mode: TxnMode) -> Self {
        Self { connection, state: State::New(mode) }
    }

    /// Runs `script` and then `statements`, after starting the transaction if that is still to do.
    fn exchange(
        &mut self,
        script: &str,
        statements: &[(&str, &[Value])],
        timeout: Duration,
    ) -> Answer<Vec<Vec<Row>>> {
        let script = match self.state {
            State::New(mode) => begin_script(mode) + script,
            State::Open => script.to_owned(),
            State::Ended => return Err(crate::store::abandoned().into()),
        };
        self.state = State::Open;
        self.connection.exchange(&script, statements, timeout).map_err(|mut failure| {
            self.roll_back();
            if let Unavailable::Locked { holder } = &mut failure.error {
                *holder = self.lock_holder();
            }
            failure
        })
    }

    /// A broken connection is closed instead, which also rolls back.
    fn roll_back(&mut self) {
        if matches!(self.state, State::Open) && !self.connection.is_broken {
            self.connection.is_broken =
                self.connection.exchange("ROLLBACK", &[], RESPONSE_TIMEOUT).is_err();
        }
        self.state = State::Ended;
    }

    /// Describes the session that holds the write lock.
    fn lock_holder(&mut self) -> Option<String> {
        let sql = format!(
            "SELECT pid::text, COALESCE(application_name, ''), COALESCE(' at ' || host(client_addr), '')
             FROM pg_locks JOIN pg_stat_activity USING (pid)
             WHERE locktype = 'advisory' AND granted AND datname = current_database()
                 AND (classid::bigint << 32) + objid::bigint = {WRITE_LOCK}"
        );
        let row = self.connection.query(&sql).ok()?.pop()?;
        let [pid, name, address] = [0, 1, 2].map(|column| row.text(column).unwrap_or_default());
        Some(format!("{}{address} (PostgreSQL backend {pid})", Quoted(name)))
    }
}

impl Transaction for PostgresTransaction {
    fn run(&mut self, writes: Vec<Write>, queries: &[(&str, &[Value])]) -> Answer<Vec<Vec<Row>>> {
        let writes = merge(writes);
        let statements =
            writes.iter().map(|(sql, parameters)| (sql.as_str(), parameters.as_slice()));
        let statements = Vec::from_iter(statements.chain(queries.iter().copied()));
        Ok(self.exchange("", &statements, RESPONSE_TIMEOUT)?.split_off(writes.len()))
    }

    /// If a write fails, PostgreSQL takes the `COMMIT` behind it as a rollback.
    fn commit(&mut self, mut writes: Vec<Write>, changed: Shards, _: RowCache) -> Answer<()> {
        if changed != Shards::default() {
            let parameters = vec![Value::Text(changed.0.to_string())];
            writes.push(Write {
                sql: "SELECT pg_notify('ep', ?1)".into(),
                parameters,
                kind: WriteKind::Other,
            });
        }
        self.run(writes, &[("COMMIT", &[])])?;
        self.state = State::Ended;
        Ok(())
    }

    fn scan(&mut self, table: &str, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let declare = format!("DECLARE all_{table} NO SCROLL CURSOR FOR SELECT * FROM {table}");
        self.exchange(&declare, &[], RESPONSE_TIMEOUT)?;
        loop {
            let fetch = format!("FETCH 64 FROM all_{table}");
            let rows = self.run(Vec::new(), &[(&fetch, &[])])?.pop().unwrap_or_default();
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
            .replace("CLUSTERED", "")
            .replace("POSTGRES_ONLY", "");
        let script = format!("{script} INSERT INTO format VALUES ({version});");
        self.exchange(&script, &[], Duration::from_hours(1))?;
        Ok(())
    }

    fn is_remote(&self) -> bool {
        true
    }
}

impl Drop for PostgresTransaction {
    fn drop(&mut self) {
        self.roll_back();
    }
}
