//! `ep policy test --history`: replays the gate's requests under a policy, and reports what would change.

use std::collections::BTreeMap;

use ep_authority::{random_secret, time_limit};
use ep_core::api::{GetStanding, ListRequests};
use ep_core::base::visible::Quoted;
use ep_core::gate::{Backtest, BacktestHost, Replayed, RequestView, Unjudged};
use ep_core::policy::{Coverage, Decision, Policy};
use ep_core::reputation::Standing;
use ep_core::{AgentName, Timestamp};
use ep_display::log;
use rusqlite::OptionalExtension as _;
use serde_json::json;

use crate::describe;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};

/// The whole replay is one transaction that is never committed, and SQLite keeps 2 MB of it in memory.
const SCRATCH: &str = "
    PRAGMA temp_store = FILE;
    PRAGMA journal_mode = OFF;
    BEGIN;
    CREATE TABLE scratch (key TEXT PRIMARY KEY, value BLOB NOT NULL)";

#[derive(Default)]
struct Counts {
    judged: usize,
    changed: usize,
    unjudged: BTreeMap<Unjudged, usize>,
}

pub(super) fn run(policy: &Policy, since: Option<Timestamp>, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let mut host = Host::new(&gate)?;
    let mut backtest = Backtest::new(policy, since, random_secret()?);
    let mut counts = Counts::default();
    for request in gate.search(ListRequests::new().since(backtest.needs_requests_since())) {
        let request = request?;
        match backtest.replay(&request, &mut host)? {
            Replayed::Earlier => {}
            Replayed::Unjudged(why) => *counts.unjudged.entry(why).or_default() += 1,
            Replayed::Judged { was, now, reason } => {
                counts.judged += 1;
                if was != now {
                    counts.changed += 1;
                    print_change(&request, was, now, reason.as_deref(), out)?;
                }
            }
        }
    }
    print_summary(&counts, backtest.coverage(), out)?;
    Ok(Exit::yes_if(counts.changed == 0))
}

fn print_change(
    request: &RequestView,
    was: Decision,
    now: Decision,
    reason: Option<&str>,
    out: Output,
) -> Result<(), Failure> {
    let RequestView { id, requested_at, action, agent, .. } = request;
    let change = json!({
        "id": id, "requested_at": requested_at, "action": action, "agent": agent,
        "was": was, "now": now, "reason": reason,
    });
    out.result(&change, log::change(request, was, now, reason))
}

fn print_summary(counts: &Counts, coverage: &Coverage<'_>, out: Output) -> Result<(), Failure> {
    let Counts { judged, changed, unjudged } = counts;
    let unseen = coverage.unseen_arguments();
    let mut lines = vec![match judged {
        0 => "There were no requests to judge.".to_owned(),
        _ => format!("{changed} of {} would change.", describe::count(*judged, "decision")),
    }];
    lines.extend(unjudged.iter().map(|(why, count)| {
        let why = match why {
            Unjudged::Erased => "the arguments were erased",
            Unjudged::Secret => "the policy reads an argument that was stored as a secret",
            Unjudged::Undecided => "the gate was frozen, or its policy was unreadable",
        };
        format!("Not judged: {}, because {why}.", describe::count(*count, "request"))
    }));
    lines.extend(coverage.unmatched().iter().map(|it| format!("Never matched: {}.", Quoted(it))));
    lines.extend(unseen.iter().map(|it| {
        format!("No request had {}, which {} names.", Quoted(&it.argument), Quoted(&it.rule))
    }));
    let summary = json!({
        "judged": judged,
        "changed": changed,
        "not_judged": unjudged,
        "unmatched_rules": coverage.unmatched(),
        "unseen_arguments": unseen,
    });
    out.result(&summary, lines.join("\n"))
}

/// Keeps a replay's state in a temporary database, which SQLite deletes. It holds no arguments.
struct Host<'a> {
    gate: &'a Gate,
    scratch: rusqlite::Connection,
}

impl<'a> Host<'a> {
    fn new(gate: &'a Gate) -> Result<Self, Failure> {
        let scratch = rusqlite::Connection::open("").map_err(unusable)?;
        scratch.execute_batch(SCRATCH).map_err(unusable)?;
        Ok(Self { gate, scratch })
    }
}

impl BacktestHost for Host<'_> {
    type Error = Failure;

    fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, Failure> {
        let select = self.scratch.prepare_cached("SELECT value FROM scratch WHERE key = ?1");
        select.and_then(|mut it| it.query_row([key], |row| row.get(0)).optional()).map_err(unusable)
    }

    fn put(&mut self, key: &str, value: &[u8]) -> Result<(), Failure> {
        let insert = self.scratch.prepare_cached("INSERT OR REPLACE INTO scratch VALUES (?1, ?2)");
        insert.and_then(|mut it| it.execute((key, value))).map(drop).map_err(unusable)
    }

    fn standing(&mut self, entity: &AgentName) -> Result<Standing, Failure> {
        Ok(self.gate.call(GetStanding::new(entity.clone()))?)
    }

    fn time_limit(&self) -> impl Fn() -> bool + Send + Sync {
        time_limit()
    }
}

fn unusable(error: rusqlite::Error) -> Failure {
    Failure::usage(format_args!("cannot use a temporary file in TMPDIR: {error}"))
}
