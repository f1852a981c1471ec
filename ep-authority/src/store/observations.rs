//! Queries for replay: the events that frameworks reported, and the requests between them.

use ep_core::{AgentName, RequestId};

use super::{Result, Store};

impl Store {
    /// Indexes the framework event in ledger entry `entry` under its run, with the agent that
    /// reported it.
    pub(crate) fn add_observation(
        &mut self,
        entry: u64,
        run: &AgentName,
        agent: &AgentName,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO observations VALUES (?1, ?2, ?3)",
            &[entry.into(), run.as_str().into(), agent.as_str().into()],
        )
    }

    /// The sequence number and the reporting agent of the first `limit` events of `run`. With `by`,
    /// only that agent's events are returned.
    pub(crate) fn observations_in_run(
        &mut self,
        run: &str,
        by: Option<&AgentName>,
        limit: usize,
    ) -> Result<Vec<(u64, AgentName)>> {
        let rows = self.query(
            "SELECT seq, agent FROM observations WHERE run = ?1 AND agent = COALESCE(?3, agent) ORDER BY seq LIMIT ?2",
            &[run.into(), (limit as u64).into(), by.map(AgentName::as_str).into()],
        )?;
        rows.iter().map(|row| Ok((row.count(0)?, row.parsed(1)?))).collect()
    }

    /// Up to `limit` requests that `agent` opened from ledger entry `first` to entry `last`.
    pub(crate) fn requests_between(
        &mut self,
        agent: &AgentName,
        first: u64,
        last: u64,
        limit: usize,
    ) -> Result<Vec<RequestId>> {
        let sql = "SELECT id FROM requests WHERE seq >= ?1 AND seq <= ?2 AND agent || '' = ?3 ORDER BY seq LIMIT ?4";
        let rows = self.query(
            sql,
            &[first.into(), last.into(), agent.as_str().into(), (limit as u64).into()],
        )?;
        rows.iter().map(|row| row.parsed(0)).collect()
    }

    pub(crate) fn newest_request(&mut self) -> Result<Option<RequestId>> {
        self.first("SELECT id FROM requests ORDER BY seq DESC LIMIT 1", &[])?
            .map(|row| row.parsed(0))
            .transpose()
    }
}
