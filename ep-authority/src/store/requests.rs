//! Queries on requests, and on their index of call ids.
//!
//! A request's row holds its state. Its arguments and command are only in its first ledger entry, so
//! that a renewal or a report neither reads nor rewrites them.

use std::time::Duration;

use ep_core::base::action::HashedAction;
use ep_core::gate::{RecentSuccess, Request, Status};
use ep_core::{ActionName, AgentName, Digest, RequestId, SignoffId, Timestamp};

use super::cache::Query;
use super::compact::compact;
use super::ledger::action_in;
use super::request_index::{action_tag, ended_as};
use super::transaction::WriteKind;
use super::values::json_text;
use super::{Key, Result, Row, Store, Value};
use crate::Unavailable;

/// A larger action is not parsed or evaluated under the write lock. [`SMALL_ACTION`] has the same number.
pub(crate) const LARGE_ACTION_BYTES: usize = 32_768;
/// Approvers are told if the same action succeeded this long before the request.
const RECENT: Duration = Duration::from_hours(1);

// The column `action_key` holds `Request::hold_key`, and not `Request::action_key`.

static BY_ID: Query =
    Query::for_list("SELECT id, seq, due_at, record FROM requests WHERE id IN (?1)");
static BY_LINK: Query =
    Query::for_list("SELECT link, id FROM requests WHERE link IN (?1)").leads_to(the_whole_request);
/// A request's first ledger entry, or null if that is large or erased. An open request will be decided
/// again, so this leads to what that reads.
static SMALL_ACTION: Query = Query::for_list(
    "SELECT id, action_key, due_at,
         (SELECT entry FROM ledger WHERE ledger.seq = requests.seq AND octet_length(entry) <= 32768)
     FROM requests WHERE id IN (?1)",
)
.leads_to(|row| {
    let hold_key = Value::Bytes(row.bytes(1)?.to_vec());
    let keys = [HOLDERS.key([hold_key.clone()]), LAST_SETTLED.key([hold_key]), Key::roster()];
    Ok(if row.is_null(2) { Vec::new() } else { keys.into() })
});
static HOLDERS: Query = Query::for_list(
    "SELECT action_key, id FROM requests WHERE held_until > ?1 AND action_key IN (?2)",
)
.since(Duration::ZERO)
.leads_to(the_whole_request);
/// For each action, the id of a request for it that is over and was held recently, or null.
static LAST_SETTLED: Query = Query::for_list(
    "SELECT column1,
         (SELECT id FROM requests WHERE action_key = column1 AND held_until > ?1 AND due_at IS NULL LIMIT 1)
     FROM (VALUES (?2)) AS actions",
).since(RECENT.saturating_mul(2));
static LIVE_COUNT: Query = Query::for_list(
    "SELECT agent, COUNT(*) FROM requests WHERE due_at > ?1 AND agent IN (?2) GROUP BY agent",
)
.since(Duration::ZERO);
static CALL: Query = Query::for_list("SELECT call_key, request FROM calls WHERE call_key IN (?1)")
    .leads_to(the_whole_request);

fn the_whole_request(row: &Row) -> Result<Vec<Key>> {
    Ok(Key::whole_request(Lookup::Id(&row.parsed(1)?)))
}

impl Key {
    /// A request, without its action.
    pub(crate) fn request(id: &RequestId) -> Self {
        BY_ID.key([id.as_str().into()])
    }

    /// A request and its action.
    pub(crate) fn whole_request(lookup: Lookup<'_>) -> Vec<Self> {
        match lookup {
            Lookup::Id(id) => vec![Self::request(id), SMALL_ACTION.key([id.as_str().into()])],
            Lookup::Link(link) => vec![BY_LINK.key([link.as_str().into()])],
        }
    }

    pub(crate) fn requests_for_action(hold_key: Digest) -> Self {
        HOLDERS.key([hold_key.into()])
    }

    pub(crate) fn recent_success(hold_key: Digest) -> Self {
        LAST_SETTLED.key([hold_key.into()])
    }

    pub(crate) fn live_count(agent: &AgentName) -> Self {
        LIVE_COUNT.key([agent.as_str().into()])
    }

    pub(crate) fn call(call_key: Digest) -> Self {
        CALL.key([call_key.into()])
    }
}

/// The action of a request that has not been erased.
pub(crate) enum StoredAction {
    Small(HashedAction),
    /// It is larger than [`LARGE_ACTION_BYTES`], or missing. [`Store::action`] reads it.
    Large,
}

/// How to find a request: by its id, or by the secret in its page's URL.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lookup<'a> {
    Id(&'a RequestId),
    Link(&'a SignoffId),
}

impl Store {
    /// A request with its action, however large that is.
    pub(crate) fn request(&mut self, lookup: Lookup<'_>) -> Result<Option<Request>> {
        let Some(mut request) = self.request_state(lookup)? else { return Ok(None) };
        if let Some(first_entry) = request.first_entry()
            && !request.is_erased()
        {
            attach(&mut request, self.action(first_entry)?)?;
        }
        Ok(Some(request))
    }

    /// A request without its action.
    pub(crate) fn request_state(&mut self, lookup: Lookup<'_>) -> Result<Option<Request>> {
        let id = match lookup {
            Lookup::Id(id) => id,
            Lookup::Link(link) => {
                return Ok(self.listed_requests(BY_LINK.key([link.as_str().into()]))?.pop());
            }
        };
        let Some(row) = self.rows(Key::request(id))?.first() else { return Ok(None) };
        Ok(Some(row.record::<Request>(3)?.stored_at(row.count(1)?)))
    }

    /// The action of the request `id`, if it is small.
    pub(crate) fn small_action(&mut self, id: &RequestId) -> Result<StoredAction> {
        match self.rows(SMALL_ACTION.key([id.as_str().into()]))?.first() {
            Some(row) if !row.is_null(3) => parse_action(row, 3).map(StoredAction::Small),
            _ => Ok(StoredAction::Large),
        }
    }

    /// The action in a request's first ledger entry.
    pub(crate) fn action(&mut self, first_entry: u64) -> Result<HashedAction> {
        let row = self.first("SELECT entry FROM ledger WHERE seq = ?1", &[first_entry.into()])?;
        parse_action(&row.unwrap_or(Row(Vec::new())), 0)
    }

    /// Loads the requests whose ids are in the second column of `key`'s rows, without their actions.
    pub(super) fn listed_requests(&mut self, key: Key) -> Result<Vec<Request>> {
        let ids =
            self.rows(key)?.iter().map(|row| row.parsed(1)).collect::<Result<Vec<RequestId>>>()?;
        ids.iter().filter_map(|id| self.request_state(Lookup::Id(id)).transpose()).collect()
    }

    /// The agent of a request, if the request is still at `revision` and has no expiry or escalation
    /// due. It does not read the record.
    pub(crate) fn agent_if_unchanged(
        &mut self,
        lookup: Lookup<'_>,
        revision: u64,
        now: Timestamp,
    ) -> Result<Option<String>> {
        let (column, key) = match lookup {
            Lookup::Id(id) => ("id", id.as_str()),
            Lookup::Link(link) => ("link", link.as_str()),
        };
        let sql = format!(
            "SELECT agent FROM requests WHERE {column} = ?1 AND revision = ?2 AND (due_at IS NULL OR due_at > ?3)
                 AND (escalates_at IS NULL OR escalates_at > ?3)"
        );
        self.first(&sql, &[key.into(), revision.into(), now.into()])?
            .map(|row| row.text(0).map(str::to_owned))
            .transpose()
    }

    /// How many of an agent's requests are open or running.
    pub(crate) fn count_live_requests(&mut self, agent: &AgentName) -> Result<u64> {
        self.rows(Key::live_count(agent))?.first().map_or(Ok(0), |row| row.count(1))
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

    /// The ids of the open requests for the administrative action `name`.
    pub(crate) fn open_changes(&mut self, name: &ActionName) -> Result<Vec<RequestId>> {
        let sql = "SELECT id FROM requests WHERE agent = ?1 AND due_at > ?2 AND action_tag = ?3 ORDER BY due_at";
        let parameters = [AgentName::operator().as_str().into(), self.now.into(), action_tag(name)];
        self.query(sql, &parameters)?.iter().map(|row| row.parsed(0)).collect()
    }

    /// The requests for one action that still affect a new request for it, without their actions.
    pub(crate) fn requests_for_action(&mut self, hold_key: Digest) -> Result<Vec<Request>> {
        let mut requests = self.listed_requests(Key::requests_for_action(hold_key))?;
        requests.retain(|request| request.held_until() > Some(self.now));
        Ok(requests)
    }

    /// The newest run of an action that was signed for or covered by a grant, if it succeeded after
    /// the hour before `requested_at` began.
    pub(crate) fn recent_success(
        &mut self,
        hold_key: Digest,
        requested_at: Timestamp,
    ) -> Result<Option<RecentSuccess>> {
        let since = Timestamp::from_millis(requested_at.millis() - RECENT.as_millis() as i64);
        // Most actions have no such run, and that can be found out for many at once.
        if self.now < requested_at + RECENT
            && self.rows(Key::recent_success(hold_key))?.iter().all(|row| row.is_null(1))
        {
            return Ok(None);
        }
        // The `held_until` of such a run is the moment of its success.
        let sql = "SELECT record FROM requests WHERE action_key = ?1 AND held_until > ?2 AND due_at IS NULL
                   ORDER BY held_until DESC LIMIT 16";
        let held: Vec<Request> = self.records(sql, &[hold_key.into(), since.into()])?;
        let success = held.into_iter().find(|request| request.status() == Status::Succeeded);
        Ok(success.and_then(|run| {
            Some(RecentSuccess { at: run.held_until()?, request: run.id().clone() })
        }))
    }

    /// The ids of the open and running requests whose deadline or next escalation is later than `after`
    /// and no later than `by`, oldest first.
    pub(crate) fn request_ids_due(
        &mut self,
        after: Timestamp,
        by: Timestamp,
    ) -> Result<Vec<RequestId>> {
        // The index of live requests begins with the agent, so this steps from one agent to the next.
        let rows = self.query(
            "WITH RECURSIVE agents (name) AS (
                 SELECT MIN(agent) FROM requests WHERE due_at IS NOT NULL
                 UNION ALL SELECT (SELECT MIN(agent) FROM requests WHERE due_at IS NOT NULL AND agent > name)
                 FROM agents WHERE name IS NOT NULL
             )
             SELECT id FROM agents CROSS JOIN requests WHERE agent = name AND due_at > ?1 AND due_at <= ?2
             UNION ALL SELECT id FROM requests WHERE escalates_at > ?1 AND escalates_at <= ?2",
            &[after.into(), by.into()],
        )?;
        let mut ids = rows.iter().map(|row| row.parsed(0)).collect::<Result<Vec<RequestId>>>()?;
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// The earliest deadline or escalation of an open or running request that is later than `after`.
    #[cfg(feature = "server")]
    pub(crate) fn next_deadline(&mut self, after: Timestamp) -> Result<Option<Timestamp>> {
        let sql = "SELECT (SELECT MIN(due_at) FROM requests WHERE due_at > ?1),
                          (SELECT MIN(escalates_at) FROM requests WHERE escalates_at > ?1)";
        let row = self.first(sql, &[after.into()])?;
        Ok(row.and_then(|row| row.time(0).into_iter().chain(row.time(1)).min()))
    }

    /// The number of open or running requests that have an approval page.
    pub(crate) fn count_live_pages(&mut self, now: Timestamp) -> Result<u64> {
        // `|| ''` keeps the planner from using the index on `link`, which covers all history.
        let sql = "SELECT COUNT(*) FROM requests WHERE due_at > ?1 AND link || '' IS NOT NULL";
        self.count(sql, &[now.into()])
    }

    /// The sequence numbers and ids of up to `limit` failed and unknown runs that hold their action or a
    /// `once` value, from `seq` on.
    pub(crate) fn runs_in_doubt(
        &mut self,
        seq: u64,
        limit: usize,
    ) -> Result<Vec<(u64, RequestId)>> {
        // The condition must be spelt as that of the index `requests_in_doubt` is.
        let sql = "SELECT seq, id FROM requests WHERE held_until = 9223372036854775807 AND due_at IS NULL AND seq >= ?1 ORDER BY seq LIMIT ?2";
        self.query(sql, &[seq.into(), (limit as u64).into()])?
            .iter()
            .map(|row| Ok((row.count(0)?, row.parsed(1)?)))
            .collect()
    }

    /// Stores `request`, which must have been logged, and updates the indexes.
    pub(crate) fn put_request(&mut self, request: &mut Request) -> Result<()> {
        let first_entry = request
            .first_entry()
            .ok_or_else(|| Unavailable::corrupt("a request has no ledger entry"))?;
        let record = Value::Text(compact(json_text(request)?));
        let id = Value::from(request.id().as_str());
        let row =
            Row(vec![id.clone(), first_entry.into(), request.due_at().into(), record.clone()]);
        self.update_cache(request, row)?;
        if let Some(link) = request.link() {
            self.changed.add(Lookup::Id(request.id()));
            self.changed.add(Lookup::Link(link));
        }

        let columns = vec![
            first_entry.into(),
            id,
            request.link().map(SignoffId::as_str).into(),
            request.action().agent.as_str().into(),
            request.hold_key().into(),
            request.revision().into(),
            request.due_at().into(),
            request.held_until().into(),
            record,
            action_tag(&request.action().name),
            ended_as(request.status()).into(),
            request.escalates_at().into(),
        ];
        let sql = "INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
                   ON CONFLICT (seq) DO UPDATE SET link = excluded.link, revision = excluded.revision,
                   due_at = excluded.due_at, held_until = excluded.held_until, record = excluded.record,
                   ended_as = excluded.ended_as, escalates_at = excluded.escalates_at";
        self.write(WriteKind::Upsert, sql, columns)?;
        self.index_request(request, first_entry)?;
        if request.take_awaited_change() {
            self.index_awaited(request, first_entry)?;
        }
        request.take_once_change().map_or(Ok(()), |change| self.index_once_values(request, change))
    }

    /// Makes the cache agree with `request`, whose new `row` is about to be written.
    fn update_cache(&mut self, request: &Request, row: Row) -> Result<()> {
        let now = Some(self.now);
        let id = Value::from(request.id().as_str());
        let agent = &request.action().agent;
        let hold_key = request.hold_key();

        // A stored request was read before it was changed, so one that is not cached is new.
        let old_row = self.cache.get(&Key::request(request.id())).and_then(|rows| rows.pop());
        let was_live = old_row.is_some_and(|row| row.time(2) > now);
        self.cache.set(Key::request(request.id()), vec![row]);
        if let Some(rows) = self.cache.get(&Key::live_count(agent)) {
            let count = rows.first().map_or(Ok(0), |row| row.count(1))?;
            let count = (count + u64::from(request.due_at() > now)).saturating_sub(was_live.into());
            *rows = vec![Row(vec![agent.as_str().into(), count.into()])];
        }

        if request.held_until().is_some() {
            if let Some(holders) = self.cache.get(&Key::requests_for_action(hold_key))
                && !holders.iter().any(|row| row.0.get(1) == Some(&id))
            {
                holders.push(Row(vec![hold_key.into(), id.clone()]));
            }
            if request.due_at().is_none() {
                self.cache.forget(&Key::recent_success(hold_key));
            }
        }
        if let Some(link) = request.link() {
            self.cache.set(
                BY_LINK.key([link.as_str().into()]),
                vec![Row(vec![link.as_str().into(), id.clone()])],
            );
        }
        if request.is_erased() {
            self.cache.forget(&SMALL_ACTION.key([id]));
        }
        Ok(())
    }

    /// The request that is stored under `call_key`, if any, without its action.
    pub(crate) fn request_of_call(&mut self, call_key: Digest) -> Result<Option<Request>> {
        Ok(self.listed_requests(Key::call(call_key))?.pop())
    }

    /// Stores `request` under `call_key`, so that a repeated call finds it.
    pub(crate) fn put_call(&mut self, call_key: Digest, request: &RequestId) -> Result<()> {
        let columns = vec![call_key.into(), request.as_str().into()];
        self.cache.set(Key::call(call_key), vec![Row(columns.clone())]);
        let sql = "INSERT INTO calls VALUES (?1, ?2) ON CONFLICT (call_key) DO UPDATE SET request = excluded.request";
        self.write(WriteKind::Upsert, sql, columns)
    }
}

/// [`Request::attach`], with an error if the action is not the request's.
pub(crate) fn attach(request: &mut Request, action: HashedAction) -> Result<()> {
    if request.attach(action) {
        Ok(())
    } else {
        Err(Unavailable::corrupt("a request's action does not match its hash"))
    }
}

/// The action in a column that holds a request's first ledger entry.
fn parse_action(row: &Row, column: usize) -> Result<HashedAction> {
    let entry = super::compact::expand(row.text(column)?)?;
    HashedAction::parse(action_in(&entry)?)
        .ok_or_else(|| Unavailable::corrupt("a request's action is unreadable"))
}
