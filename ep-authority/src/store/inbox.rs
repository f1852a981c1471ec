//! The index of pending requests and runs in doubt, by whom they await.
//!
//! Its order is whom, agent, deadline. So one person's most urgent requests from one agent are adjacent, and
//! reading them costs the same however many others wait.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use ep_core::gate::{Awaited, Request};
use ep_core::{AgentName, ApproverId, InputError, RequestId, Timestamp};

use super::transaction::WriteKind;
use super::{Result, Row, Store, Value};

/// The deadline of a run in doubt, which has none.
const NEVER: Timestamp = Timestamp::from_millis(i64::MAX);

/// SQL for the rows of one range, whose three parameters begin at number `first`. They are the rows under the first
/// whose deadline is after the second, and which have no twin under the third.
pub(super) fn rows_of_range(first: usize) -> String {
    let (awaited, now, except) = (first, first + 1, first + 2);
    format!(
        "FROM inbox WHERE awaited = ?{awaited} AND due_at > ?{now} AND NOT EXISTS (
             SELECT 1 FROM inbox AS twin
             WHERE twin.awaited = ?{except} AND twin.agent = inbox.agent AND twin.due_at = inbox.due_at AND twin.seq = inbox.seq
         )"
    )
}

/// A part of the inbox.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum InboxScope {
    /// Every pending request.
    Pending,
    /// The pending requests that this person can sign.
    SignableBy(ApproverId),
    /// The runs in doubt.
    Doubts,
}

/// A position in the order of urgency: the earliest deadline first, and then the oldest request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(super) due_at: u64,
    pub(super) seq: u64,
}

pub(crate) struct InboxEntry {
    pub(crate) place: Place,
    pub(crate) id: RequestId,
}

/// The column `awaited`. No person's id is or begins with one of these signs.
fn column(awaited: &Awaited) -> Value {
    Value::Text(match awaited {
        Awaited::Someone => "=".to_owned(),
        Awaited::AnyStaff => "*".to_owned(),
        Awaited::Finding => "?".to_owned(),
        Awaited::Person(id) => id.to_string(),
        Awaited::StaffExcept(id) => format!("!{id}"),
    })
}

impl InboxScope {
    /// The parameters of [`rows_of_range`], for each range of the index that the scope reads.
    pub(super) fn ranges(&self, now: Timestamp) -> Vec<Vec<Value>> {
        let range = |awaited, except: Option<&ApproverId>| {
            let except = except.map(|person| column(&Awaited::StaffExcept(person.clone())));
            vec![column(&awaited), now.into(), except.unwrap_or_else(|| "".into())]
        };
        match self {
            Self::Pending => vec![range(Awaited::Someone, None)],
            Self::Doubts => vec![range(Awaited::Finding, None)],
            Self::SignableBy(person) => {
                let as_staff = (!person.is_guest()).then(|| range(Awaited::AnyStaff, Some(person)));
                [range(Awaited::Person(person.clone()), None)].into_iter().chain(as_staff).collect()
            }
        }
    }
}

impl Store {
    /// Replaces the rows of `request`.
    pub(super) fn index_awaited(&mut self, request: &Request, first_entry: u64) -> Result<()> {
        let awaited = request.awaited();
        if request.revision() != Some(first_entry) {
            self.execute("DELETE FROM inbox WHERE seq = ?1", &[first_entry.into()])?;
            self.execute("DELETE FROM inbox_words WHERE seq + 0 = ?1", &[first_entry.into()])?;
        }
        let agent = request.action().agent.as_str();
        let due_at = request.due_at().unwrap_or(NEVER);
        for awaited in &awaited {
            let row = vec![column(awaited), agent.into(), due_at.into(), first_entry.into()];
            let sql = "INSERT INTO inbox VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING";
            self.write(WriteKind::Insert, sql, row)?;
        }
        if awaited.is_empty() { Ok(()) } else { self.index_words(request, first_entry) }
    }

    /// The agents that have anything in `scope`, in the order of their most urgent entries.
    pub(crate) fn inbox_agents(&mut self, scope: &InboxScope) -> Result<Vec<AgentName>> {
        let rows = rows_of_range(1);
        let first = |column| {
            format!("SELECT {column} {rows} AND agent = name ORDER BY due_at, seq LIMIT 1")
        };
        let sql = format!(
            "WITH RECURSIVE agents (name) AS (
                 SELECT MIN(agent) FROM inbox WHERE awaited = ?1
                 UNION ALL SELECT (SELECT MIN(agent) FROM inbox WHERE awaited = ?1 AND agent > name)
                 FROM agents WHERE name IS NOT NULL
             )
             SELECT ({}), ({}), name FROM agents WHERE name IS NOT NULL",
            first("due_at"),
            first("seq"),
        );
        let mut places = BTreeMap::<AgentName, Place>::new();
        for row in self.query_each(&sql, &scope.ranges(self.now))?.iter().flatten() {
            if !row.is_null(0) {
                let place = place_in(row)?;
                places.entry(row.parsed(2)?).and_modify(|it| *it = place.min(*it)).or_insert(place);
            }
        }
        let mut agents = Vec::from_iter(places);
        agents.sort_by_key(|(_, place)| *place);
        Ok(agents.into_iter().map(|(agent, _)| agent).collect())
    }

    /// The first `limit` entries of `agent` in `scope` that come after `after`.
    pub(crate) fn inbox_entries(
        &mut self,
        scope: &InboxScope,
        agent: &AgentName,
        after: Place,
        limit: usize,
    ) -> Result<Vec<InboxEntry>> {
        let rows = rows_of_range(1);
        let sql = format!(
            "SELECT due_at, seq, (SELECT id FROM requests WHERE requests.seq = found.seq) FROM (
                 SELECT due_at, seq {rows} AND agent = ?7 AND (due_at, seq) > (?4, ?5) ORDER BY due_at, seq LIMIT ?6
             ) AS found"
        );
        let mut ranges = scope.ranges(self.now);
        for parameters in &mut ranges {
            parameters.extend([after.due_at, after.seq, limit as u64].map(Value::from));
            parameters.push(agent.as_str().into());
        }
        let rows = self.query_each(&sql, &ranges)?;
        let entry = |row: &Row| Ok(InboxEntry { place: place_in(row)?, id: row.parsed(2)? });
        let mut entries = rows.iter().flatten().map(entry).collect::<Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| entry.place);
        entries.truncate(limit);
        Ok(entries)
    }

    /// How many entries `agent` has in `scope`. It counts no further than `limit`.
    pub(crate) fn count_inbox_entries(
        &mut self,
        scope: &InboxScope,
        agent: &AgentName,
        limit: u64,
    ) -> Result<u64> {
        let rows = rows_of_range(1);
        let sql =
            format!("SELECT COUNT(*) FROM (SELECT 1 {rows} AND agent = ?4 LIMIT ?5) AS found");
        let mut ranges = scope.ranges(self.now);
        ranges.iter_mut().for_each(|it| it.extend([agent.as_str().into(), limit.into()]));
        let counts = self.query_each(&sql, &ranges)?;
        Ok(counts.iter().flatten().map(|row| row.count(0)).sum::<Result<u64>>()?.min(limit))
    }

    /// Runs `sql` once with each list of parameters, in one round trip.
    pub(super) fn query_each(&mut self, sql: &str, lists: &[Vec<Value>]) -> Result<Vec<Vec<Row>>> {
        self.send(&Vec::from_iter(lists.iter().map(|parameters| (sql, parameters.as_slice()))))
    }
}

fn place_in(row: &Row) -> Result<Place> {
    Ok(Place { due_at: row.count(0)?, seq: row.count(1)? })
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.due_at, self.seq)
    }
}

impl FromStr for Place {
    type Err = InputError;

    fn from_str(text: &str) -> std::result::Result<Self, InputError> {
        let read = |(due_at, seq): (&str, &str)| {
            Some(Self { due_at: due_at.parse().ok()?, seq: seq.parse().ok()? })
        };
        text.split_once('-').and_then(read).ok_or_else(|| InputError::new("there is no such page"))
    }
}
