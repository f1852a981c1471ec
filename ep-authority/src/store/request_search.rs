//! Finds the requests that may meet a filter, with a bounded amount of work.
//!
//! Each part of the filter has an index (`request_index.rs`) that can skip ahead to the next place where
//! that part may hold. A search lets every index skip, reads the block that they lead to, and repeats.

use std::ops::Range;

use ep_core::gate::Status;
use ep_core::{ActionName, AgentName, ApproverId, RequestId, Timestamp};

use super::request_index::{
    ANY_ACTION, ANY_AGENT, BLOCK, SUCCEEDED, action_tag, block_of, ended_as, first_unsealed,
};
use super::{Result, Row, Store, Value};

/// The most blocks that one search reads.
const MAX_BLOCKS: usize = 256;

/// The condition of the index `requests_decided_on_page`, spelt as it is there.
macro_rules! decided_on_page {
    () => {
        "link IS NOT NULL AND COALESCE(ended_as, '') <> 'pending'"
    };
}

/// What a search looks for. It may also find a few requests that differ, so the caller tests each.
#[derive(Default)]
pub(crate) struct RequestFilter<'a> {
    pub(crate) action: Option<&'a ActionName>,
    pub(crate) agent: Option<&'a AgentName>,
    pub(crate) status: Option<Status>,
    /// Someone who has had a part in the request.
    pub(crate) person: Option<&'a ApproverId>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
    /// Only those that are open or running, and have an approval page.
    pub(crate) live_with_page: bool,
    /// Only those that have an approval page, and are not pending.
    pub(crate) decided_on_page: bool,
    pub(crate) in_doubt: bool,
}

/// The ledger entries that a search has yet to read, and the end from which it reads them.
#[derive(Clone)]
pub(crate) struct Unread {
    pub(crate) entries: Range<u64>,
    pub(crate) newest_first: bool,
}

impl Unread {
    /// Leaves out entry `seq`, and all that come before it in the search's order.
    pub(crate) fn pass(&mut self, seq: u64) {
        if self.newest_first {
            self.entries.end = seq;
        } else {
            self.entries.start = seq + 1;
        }
    }

    /// Leaves out the entries that come before `found` in the search's order, or all of them.
    fn skip_to(&mut self, found: Option<Range<u64>>) {
        let Range { start, end } = &mut self.entries;
        match found {
            Some(found) if self.newest_first => *end = found.end.min(*end),
            Some(found) => *start = found.start.max(*start),
            None => *end = *start,
        }
    }

    /// Takes the unread entries of the next block.
    fn take_block(&mut self) -> Range<u64> {
        let Range { start, end } = self.entries;
        if self.newest_first {
            self.entries.end = block_of(end - 1).max(start);
            self.entries.end..end
        } else {
            self.entries.start = (block_of(start) + BLOCK).min(end);
            start..self.entries.start
        }
    }

    fn order(&self) -> &'static str {
        if self.newest_first { "DESC" } else { "ASC" }
    }
}

/// A way to skip to the next requests that may meet one part of a filter.
enum Index {
    /// A query for requests' first entries, from `?1` to before `?2`, in any order.
    Entries(&'static str, Vec<Value>),
    /// The sealed blocks under an action's tag and an agent.
    Blocks(Value, Value),
    /// The sealed blocks that hold the filter's times.
    Period(Range<u64>),
}

impl Store {
    /// Whether the gate has had any request.
    pub(crate) fn has_requests(&mut self) -> Result<bool> {
        Ok(self.first("SELECT seq FROM requests ORDER BY seq LIMIT 1", &[])?.is_some())
    }

    /// The id and the decision of each of the newest `limit` requests that is not pending. Any that is
    /// approved, running or has succeeded is given as approved.
    pub(crate) fn newest_decisions(
        &mut self,
        decided_on_page: bool,
        limit: u64,
    ) -> Result<Vec<(RequestId, Status)>> {
        let sql = if decided_on_page {
            concat!(
                "SELECT id, ended_as FROM requests WHERE seq + 0 >= 0 AND ",
                decided_on_page!(),
                " ORDER BY seq + 0 DESC LIMIT ?1"
            )
        } else {
            "SELECT id, ended_as FROM requests ORDER BY seq DESC LIMIT ?1"
        };
        let rows = self.query(sql, &[limit.into()])?;
        let ending = |row: &Row| {
            let status = if row.is_null(1) { Status::Approved } else { row.parsed(1)? };
            Ok((row.parsed(0)?, status))
        };
        let decisions = rows.iter().map(ending);
        decisions.filter(|decision| !matches!(decision, Ok((_, Status::Pending)))).collect()
    }

    /// The first entries and ids of up to `limit` requests that may meet `filter`. It takes what it has
    /// read out of `unread`, and may find none though some are left.
    pub(crate) fn search_requests(
        &mut self,
        filter: &RequestFilter<'_>,
        unread: &mut Unread,
        limit: usize,
    ) -> Result<Vec<(u64, RequestId)>> {
        let newest = self.count("SELECT COALESCE(MAX(seq), 0) FROM ledger", &[])?;
        unread.entries.end = unread.entries.end.min(newest + 1);
        let unsealed = first_unsealed(newest)..newest + 1;
        let indexes = self.indexes_for(filter, unsealed.start)?;
        let mut found = Vec::new();
        for _ in 0..MAX_BLOCKS {
            for index in &indexes {
                if !unread.entries.is_empty() {
                    let next = self.seek(index, unread, &unsealed)?;
                    unread.skip_to(next);
                }
            }
            if unread.entries.is_empty() {
                break;
            }
            let before = unread.clone();
            let block = unread.take_block();
            found.extend(self.requests_in(block, filter, unread.order())?);
            if let Some((last, _)) = found.get(limit.saturating_sub(1)) {
                *unread = before;
                unread.pass(*last);
                found.truncate(limit);
                break;
            }
        }
        Ok(found)
    }

    fn indexes_for(&mut self, filter: &RequestFilter<'_>, unsealed: u64) -> Result<Vec<Index>> {
        let mut indexes = Vec::new();
        if filter.since.is_some() || filter.until.is_some() {
            indexes.push(Index::Period(self.sealed_period(filter, unsealed)?));
        }
        if filter.action.is_some() || filter.agent.is_some() {
            let agent = filter.agent.map_or(ANY_AGENT, AgentName::as_str);
            indexes.push(Index::Blocks(filter.action.map_or(ANY_ACTION, action_tag), agent.into()));
        }
        if filter.status == Some(Status::Succeeded) {
            indexes.push(Index::Blocks(SUCCEEDED, ANY_AGENT.into()));
        }
        if let Some(ending) = filter.status.and_then(ended_as) {
            let sql = "SELECT seq + 0 FROM requests WHERE seq + 0 >= ?1 AND seq + 0 < ?2 AND ended_as = ?3";
            indexes.push(Index::Entries(sql, vec![ending]));
        }
        if filter.is_live() {
            // `seq + 0` makes the planner use the index of live requests, not that of all history.
            let sql = "SELECT seq + 0 FROM requests WHERE seq + 0 >= ?1 AND seq + 0 < ?2 AND due_at IS NOT NULL";
            indexes.push(Index::Entries(sql, Vec::new()));
        }
        if filter.decided_on_page {
            let sql = concat!(
                "SELECT seq + 0 FROM requests WHERE seq + 0 >= ?1 AND seq + 0 < ?2 AND ",
                decided_on_page!()
            );
            indexes.push(Index::Entries(sql, Vec::new()));
        }
        if filter.in_doubt {
            // The condition must be spelt as that of the index `requests_in_doubt` is.
            let sql = "SELECT seq FROM requests WHERE seq >= ?1 AND seq < ?2 AND held_until = 9223372036854775807 AND due_at IS NULL";
            indexes.push(Index::Entries(sql, Vec::new()));
        }
        if let Some(person) = filter.person {
            let sql = "SELECT seq FROM request_people WHERE seq >= ?1 AND seq < ?2 AND person = ?3";
            indexes.push(Index::Entries(sql, vec![person.as_str().into()]));
        }
        if !indexes.iter().any(|index| matches!(index, Index::Entries(..))) {
            // Skips the blocks that hold no request.
            let sql = "SELECT seq FROM requests WHERE seq >= ?1 AND seq < ?2";
            indexes.push(Index::Entries(sql, Vec::new()));
        }
        Ok(indexes)
    }

    /// The sealed entries outside which no request has a time in the filter's range.
    fn sealed_period(&mut self, filter: &RequestFilter<'_>, unsealed: u64) -> Result<Range<u64>> {
        let mut block =
            |sql, time| self.first(sql, &[first_id_at(time)])?.map(|row| row.count(0)).transpose();
        let mut period = 0..unsealed;
        if let Some(since) = filter.since {
            let sql = "SELECT block FROM latest_requests WHERE id >= ?1 ORDER BY id LIMIT 1";
            period.start = block(sql, since)?.unwrap_or(unsealed);
        }
        if let Some(until) = filter.until {
            let sql = "SELECT block FROM earliest_requests WHERE id < ?1 ORDER BY id DESC LIMIT 1";
            period.end = block(sql, until)?.map_or(0, |block| block + BLOCK);
        }
        Ok(period)
    }

    /// The next of the `unread` entries that `index` does not rule out.
    fn seek(
        &mut self,
        index: &Index,
        unread: &Unread,
        unsealed: &Range<u64>,
    ) -> Result<Option<Range<u64>>> {
        let Range { start, end } = unread.entries;
        let mut first = |sql: &str, start: u64, more: &[Value]| {
            let sql = format!("{sql} ORDER BY 1 {} LIMIT 1", unread.order());
            let row = self.first(&sql, &[&[start.into(), end.into()], more].concat())?;
            row.map(|row| row.count(0)).transpose()
        };
        let sealed = match index {
            Index::Entries(sql, more) => {
                return Ok(first(sql, start, more)?.map(|seq| seq..seq + 1));
            }
            Index::Blocks(action, agent) => {
                let sql = "SELECT block FROM request_blocks WHERE block >= ?1 AND block < ?2 AND action_tag = ?3 AND agent = ?4";
                let block = first(sql, block_of(start), &[action.clone(), agent.clone()])?;
                block.map(|block| block..block + BLOCK)
            }
            Index::Period(period) => Some(period.clone()),
        };
        let mut places = (sealed.into_iter().chain([unsealed.clone()]))
            .filter(|place| place.start.max(start) < place.end.min(end));
        Ok(if unread.newest_first { places.next_back() } else { places.next() })
    }

    /// The requests that begin in `entries`, and whose columns meet `filter`.
    fn requests_in(
        &mut self,
        entries: Range<u64>,
        filter: &RequestFilter<'_>,
        order: &str,
    ) -> Result<Vec<(u64, RequestId)>> {
        // Each `|| ''` or `+ 0` keeps the planner on the primary key.
        let mut sql = "SELECT seq, id FROM requests WHERE seq >= ?1 AND seq < ?2".to_owned();
        let mut parameters = vec![entries.start.into(), entries.end.into()];
        let comparisons = [
            ("action_tag = ?", filter.action.map(action_tag)),
            ("agent || '' = ?", filter.agent.map(|agent| agent.as_str().into())),
            ("ended_as || '' = ?", filter.status.and_then(ended_as)),
            ("id || '' >= ?", filter.since.map(first_id_at)),
            ("id || '' < ?", filter.until.map(first_id_at)),
            (
                "seq + 0 IN (SELECT seq FROM request_people WHERE seq >= ?1 AND seq < ?2 AND person = ?)",
                filter.person.map(|person| person.as_str().into()),
            ),
        ];
        for (comparison, value) in comparisons {
            if let Some(value) = value
                && let Some((before, after)) = comparison.rsplit_once('?')
            {
                parameters.push(value);
                sql += &format!(" AND {before}?{}{after}", parameters.len());
            }
        }
        let tests = [
            (" AND ended_as IS NULL AND due_at IS NULL", filter.status == Some(Status::Succeeded)),
            (" AND due_at + 0 IS NOT NULL", filter.is_live()),
            (" AND link || '' IS NOT NULL", filter.live_with_page),
            (
                " AND link || '' IS NOT NULL AND COALESCE(ended_as, '') <> 'pending'",
                filter.decided_on_page,
            ),
            (" AND held_until + 0 = 9223372036854775807 AND due_at IS NULL", filter.in_doubt),
        ];
        sql.extend(tests.into_iter().filter(|(_, applies)| *applies).map(|(test, _)| test));
        let rows = self.query(&format!("{sql} ORDER BY seq {order}"), &parameters)?;
        rows.iter().map(|row| Ok((row.count(0)?, row.parsed(1)?))).collect()
    }
}

impl RequestFilter<'_> {
    fn is_live(&self) -> bool {
        self.live_with_page || self.status.is_some_and(Status::is_live)
    }
}

/// The least id that a request made at `time` can have. An id begins with the time, in 48 bits.
fn first_id_at(time: Timestamp) -> Value {
    let time = Timestamp::from_millis(time.millis().clamp(0, (1 << 48) - 1));
    RequestId::new(time, [0; 10]).as_str().into()
}
