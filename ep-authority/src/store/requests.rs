//! Queries on requests, and on their indexes of call ids and `once` values.

use ep_core::gate::{RecentSuccess, Request, Status};
use ep_core::{AgentName, Digest, RequestId, SignoffId, Timestamp};

use super::{Result, Store, Value};

/// How to find a request: by its id, or by the secret in its page's URL.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lookup<'a> {
    Id(&'a RequestId),
    Link(&'a SignoffId),
}

/// Which requests to list.
#[derive(Clone, Copy)]
pub(crate) enum RequestFilter {
    All,
    /// Those that are open or running, and have an approval page.
    LiveWithPage,
}

impl Lookup<'_> {
    /// The query that suits this lookup, and its parameter.
    fn choose(self, by_id: &'static str, by_link: &'static str) -> (&'static str, Value) {
        match self {
            Self::Id(id) => (by_id, id.as_str().into()),
            Self::Link(link) => (by_link, link.as_str().into()),
        }
    }
}

impl Store {
    pub(crate) fn request(&mut self, lookup: Lookup<'_>) -> Result<Option<Request>> {
        let (sql, key) = lookup.choose(
            "SELECT record FROM requests WHERE id = ?1",
            "SELECT record FROM requests WHERE link = ?1",
        );
        Ok(self.records(sql, &[key])?.pop())
    }

    /// The agent of a request, if the request is still at `revision` and has no expiry due. It does
    /// not read the record.
    pub(crate) fn agent_if_unchanged(
        &mut self,
        lookup: Lookup<'_>,
        revision: u64,
        now: Timestamp,
    ) -> Result<Option<String>> {
        let (sql, key) = lookup.choose(
            "SELECT agent FROM requests WHERE id = ?1 AND revision = ?2 AND (due_at IS NULL OR due_at > ?3)",
            "SELECT agent FROM requests WHERE link = ?1 AND revision = ?2 AND (due_at IS NULL OR due_at > ?3)",
        );
        self.first(sql, &[key, revision.into(), now.into()])?
            .map(|row| row.text(0).map(str::to_owned))
            .transpose()
    }

    /// How many of an agent's requests are open or running.
    pub(crate) fn count_live_requests(&mut self, agent: &AgentName, now: Timestamp) -> Result<u64> {
        self.count(
            "SELECT COUNT(*) FROM requests WHERE agent = ?1 AND due_at > ?2",
            &[agent.as_str().into(), now.into()],
        )
    }

    /// The ids of an agent's open and running requests.
    pub(crate) fn live_request_ids(
        &mut self,
        agent: &AgentName,
        now: Timestamp,
    ) -> Result<Vec<RequestId>> {
        let sql = "SELECT id FROM requests WHERE agent = ?1 AND due_at > ?2 ORDER BY due_at";
        self.query(sql, &[agent.as_str().into(), now.into()])?
            .iter()
            .map(|row| row.parsed(0))
            .collect()
    }

    /// The requests for one action that still affect a new request for it. The column `action_key`
    /// holds [`Request::hold_key`], and not [`Request::action_key`].
    pub(crate) fn requests_for_action(
        &mut self,
        hold_key: Digest,
        now: Timestamp,
    ) -> Result<Vec<Request>> {
        let sql = "SELECT record FROM requests WHERE action_key = ?1 AND held_until > ?2";
        self.records(sql, &[hold_key.into(), now.into()])
    }

    /// The newest run of an action that was signed for or covered by a grant, if it succeeded after
    /// `since`.
    pub(crate) fn recent_success(
        &mut self,
        hold_key: Digest,
        since: Timestamp,
    ) -> Result<Option<RecentSuccess>> {
        // The `held_until` of such a run is the moment of its success.
        let sql = "SELECT record FROM requests WHERE action_key = ?1 AND held_until > ?2 AND due_at IS NULL
                   ORDER BY held_until DESC LIMIT 16";
        let held: Vec<Request> = self.records(sql, &[hold_key.into(), since.into()])?;
        let success = held.into_iter().find(|request| request.status() == Status::Succeeded);
        Ok(success.and_then(|run| {
            Some(RecentSuccess { at: run.held_until()?, request: run.id().clone() })
        }))
    }

    /// The runs that used a `once` value and may have had an effect.
    pub(crate) fn runs_with_once_value(&mut self, once_key: Digest) -> Result<Vec<Request>> {
        self.requests_from_index("SELECT request FROM once_values WHERE once_key = ?1", once_key)
    }

    /// The ids of the open and running requests whose deadline is later than `after` and no later
    /// than `by`, oldest first.
    pub(crate) fn request_ids_due(
        &mut self,
        after: Timestamp,
        by: Timestamp,
    ) -> Result<Vec<RequestId>> {
        let rows = self.query(
            "SELECT id FROM requests WHERE due_at > ?1 AND due_at <= ?2",
            &[after.into(), by.into()],
        )?;
        let mut ids = rows.iter().map(|row| row.parsed(0)).collect::<Result<Vec<RequestId>>>()?;
        ids.sort();
        Ok(ids)
    }

    /// The number of open or running requests that have an approval page, and their newest
    /// revision.
    pub(crate) fn live_page_stats(&mut self, now: Timestamp) -> Result<(u64, u64)> {
        // `|| ''` keeps the planner from using the index on `link`, which covers all history.
        let sql = "SELECT COUNT(*), COALESCE(MAX(revision), 0) FROM requests WHERE due_at > ?1 AND link || '' IS NOT NULL";
        self.first(sql, &[now.into()])?.map_or(Ok((0, 0)), |row| Ok((row.count(0)?, row.count(1)?)))
    }

    /// The sequence numbers and ids of up to `limit` requests, from `seq` on.
    pub(crate) fn list_requests(
        &mut self,
        seq: u64,
        filter: RequestFilter,
        limit: usize,
    ) -> Result<Vec<(u64, RequestId)>> {
        // `seq + 0` makes the planner use the index of live requests, not that of all history.
        let sql = match filter {
            RequestFilter::LiveWithPage => {
                "SELECT seq, id FROM requests WHERE due_at IS NOT NULL AND seq + 0 >= ?1 AND link || '' IS NOT NULL ORDER BY seq + 0 LIMIT ?2"
            }
            RequestFilter::All => {
                "SELECT seq, id FROM requests WHERE seq >= ?1 ORDER BY seq LIMIT ?2"
            }
        };
        self.query(sql, &[seq.into(), (limit as u64).into()])?
            .iter()
            .map(|row| Ok((row.count(0)?, row.parsed(1)?)))
            .collect()
    }

    /// Stores `request`, and updates the index of `once` values. `first_entry` is the sequence
    /// number of its first ledger entry, and is given only for a new request.
    pub(crate) fn put_request(
        &mut self,
        request: &Request,
        first_entry: Option<u64>,
    ) -> Result<()> {
        let mut columns = vec![
            request.id().as_str().into(),
            request.link().map(SignoffId::as_str).into(),
            request.revision().into(),
            request.due_at().into(),
            request.held_until().into(),
            Value::record(request)?,
        ];
        let sql = if let Some(seq) = first_entry {
            columns.extend([
                seq.into(),
                request.hold_key().into(),
                request.action().agent.as_str().into(),
            ]);
            "INSERT INTO requests (id, link, revision, due_at, held_until, record, seq, action_key, agent)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
        } else {
            "UPDATE requests SET link = ?2, revision = ?3, due_at = ?4, held_until = ?5, record = ?6 WHERE id = ?1"
        };
        self.execute(sql, &columns)?;
        let sql = match request.status() {
            Status::NotExecuted => "DELETE FROM once_values WHERE once_key = ?1 AND request = ?2",
            _ => "INSERT INTO once_values VALUES (?1, ?2) ON CONFLICT DO NOTHING",
        };
        request.once_keys().try_for_each(|once_key| {
            self.execute(sql, &[(*once_key).into(), request.id().as_str().into()])
        })
    }

    /// The request that is stored under `call_key`, if any.
    pub(crate) fn request_of_call(&mut self, call_key: Digest) -> Result<Option<Request>> {
        Ok(self
            .requests_from_index("SELECT request FROM calls WHERE call_key = ?1", call_key)?
            .pop())
    }

    /// Loads the requests whose ids `sql` returns. It avoids a join, because a plan that was cached
    /// while the tables were small would scan them whole.
    fn requests_from_index(&mut self, sql: &str, key: Digest) -> Result<Vec<Request>> {
        let mut requests = Vec::new();
        for row in self.query(sql, &[key.into()])? {
            requests.extend(self.request(Lookup::Id(&row.parsed(0)?))?);
        }
        Ok(requests)
    }

    /// Stores `request` under `call_key`, so that a repeated call finds it.
    pub(crate) fn put_call(&mut self, call_key: Digest, request: &RequestId) -> Result<()> {
        self.execute(
            "INSERT INTO calls VALUES (?1, ?2) ON CONFLICT (call_key) DO UPDATE SET request = ?2",
            &[call_key.into(), request.as_str().into()],
        )
    }
}
