//! Advances each request when its deadline or its escalation comes, so that its events are sent while
//! nobody is looking.
//!
//! A request is loaded again under the write lock, and advancing it twice changes nothing. So any number
//! of servers can sweep at once.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ep_core::gate::Status;
use ep_core::{RequestId, Timestamp};

use crate::http::async_gate::AsyncGate;
use crate::store::{Key, Lookup};
use crate::{Authority, Error, Unavailable};

/// The longest sleep. Another process may store an earlier deadline, and the clock may be set.
const MAX_SLEEP: Duration = Duration::from_secs(1);
/// The shortest sleep, so that deadlines that are close together share a transaction.
const MIN_SLEEP: Duration = Duration::from_millis(100);
/// The most requests that one transaction advances.
const MAX_BATCH: usize = 100;
/// How long a run's holder has to renew an overdue lease, once the store is known to take writes. Its
/// renewal may have been waiting in another process for a store that was locked.
const GRACE: Duration = Duration::from_secs(3);
/// How long a request that could not be advanced is left alone. Its record is damaged.
const DAMAGED_INTERVAL: Duration = Duration::from_hours(1);

/// Sweeps, forever.
pub(super) async fn sweep(gate: AsyncGate) {
    let mut sweeper = Sweeper::default();
    loop {
        // A failure of the store is ignored here. The API calls that fail log it.
        let sleep = sweeper.sweep(&gate).await.unwrap_or(MAX_SLEEP);
        tokio::time::sleep(sleep.clamp(MIN_SLEEP, MAX_SLEEP)).await;
    }
}

#[derive(Default)]
struct Sweeper {
    /// The due requests that have been swept before, and when to sweep each again.
    revisits: HashMap<RequestId, Instant>,
}

impl Sweeper {
    /// Advances the requests that are due, and returns the time until the next deadline.
    async fn sweep(&mut self, gate: &AsyncGate) -> Result<Duration, Error> {
        let Deadlines { due, time_to_next } = gate.call(deadlines).await?;
        self.revisits.retain(|id, _| due.binary_search(id).is_ok());
        let (revisited, new): (Vec<_>, Vec<_>) = due
            .into_iter()
            .filter(|id| self.revisits.get(id).is_none_or(|at| *at <= Instant::now()))
            .partition(|id| self.revisits.contains_key(id));

        for (ids, runs, interval) in
            [(new, Runs::Spare, GRACE), (revisited, Runs::Lapse, DAMAGED_INTERVAL)]
        {
            for batch in ids.chunks(MAX_BATCH) {
                let ids = batch.to_vec();
                let still_due = gate.call(move |authority| advance(authority, ids, runs)).await?;
                for id in batch {
                    self.revisits.remove(id);
                }
                self.revisits
                    .extend(still_due.into_iter().map(|id| (id, Instant::now() + interval)));
            }
        }
        Ok(time_to_next)
    }
}

struct Deadlines {
    /// The requests whose deadline has passed, in order.
    due: Vec<RequestId>,
    time_to_next: Duration,
}

/// While nothing is due, this is one query on the indexes of live and escalating requests.
fn deadlines(authority: &Authority) -> Result<Deadlines, Error> {
    authority.read(|txn| {
        let earliest = Timestamp::from_millis(i64::MIN);
        let mut next = txn.store.next_deadline(earliest)?;
        let mut due = Vec::new();
        if next.is_some_and(|next| next <= txn.now) {
            due = txn.store.request_ids_due(earliest, txn.now)?;
            next = txn.store.next_deadline(txn.now)?;
        }
        Ok(Deadlines { due, time_to_next: next.map_or(Duration::MAX, |next| next.since(txn.now)) })
    })
}

/// What to do with a run whose lease is overdue.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Spare,
    Lapse,
}

/// Advances the requests `ids`, and returns those that it left as they were: spared, or damaged.
fn advance(
    authority: &Authority,
    ids: Vec<RequestId>,
    runs: Runs,
) -> Result<Vec<RequestId>, Error> {
    authority.write(move |txn| {
        txn.store.prefetch(ids.iter().map(Key::request))?;
        let mut left = Vec::new();
        for id in ids {
            match txn.store.request_state(Lookup::Id(&id)) {
                Ok(Some(request)) if runs == Runs::Lapse || request.status() != Status::Running => {
                    txn.advance_and_save(request)?;
                }
                Ok(_) => left.push(id),
                Err(Unavailable::Corrupt(problem)) => {
                    tracing::warn!(request = %id, problem, "cannot advance a damaged request");
                    left.push(id);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(left)
    })
}
