//! Limits on how much slow work one agent can have in progress.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_core::AgentName;
use ep_core::api::Problem;
use parking_lot::{Condvar, Mutex};

/// How long a call waits for its agent's earlier slow calls.
const MAX_WAIT: Duration = Duration::from_secs(10);
const MAX_PROBES: usize = 32;

/// One process's limits, for each kind of slow work.
pub(crate) struct Quotas {
    /// Slow evaluations. One agent gets half of the processors.
    pub(crate) evaluations: Lanes,
    /// Writes that hold a large action, or are slow for another reason. One agent makes one at a time.
    pub(crate) large_writes: Lanes,
    /// Reads that make many queries. One agent cannot take all the connections with them.
    pub(crate) long_reads: Lanes,
    pub(crate) probes: Lanes,
}

impl Default for Quotas {
    fn default() -> Self {
        Self {
            evaluations: Lanes::new(|| {
                std::thread::available_parallelism().map_or(1, NonZeroUsize::get).div_ceil(2)
            }),
            large_writes: Lanes::new(|| 1),
            long_reads: Lanes::new(|| 2),
            probes: Lanes::new(|| MAX_PROBES),
        }
    }
}

/// Whose lane work runs in. People who open an agent's requests have a lane apart from the agent's, so
/// that neither it nor its other requests can keep them from anyone else's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct LaneId {
    pub(crate) caller: Option<AgentName>,
    /// The agent whose action it is, if the work is on one.
    pub(crate) agent: Option<AgentName>,
}

/// A semaphore for each [`LaneId`].
pub(crate) struct Lanes {
    /// Gives a lane's number of places. Counting processors reads files, so it is not done at start-up.
    capacity: fn() -> usize,
    lanes: Mutex<HashMap<LaneId, Arc<Lane>>>,
}

struct Lane {
    state: Mutex<LaneState>,
    freed: Condvar,
}

struct LaneState {
    free_places: usize,
    rests_until: Instant,
}

/// A place in a lane, until it is dropped.
pub(crate) struct Place(Arc<Lane>);

impl Lanes {
    fn new(capacity: fn() -> usize) -> Self {
        Self { capacity, lanes: Mutex::default() }
    }

    /// Waits for a place in the lane `id`, and for the end of any rest.
    pub(crate) fn enter(&self, id: LaneId) -> Result<Place, Problem> {
        let now = Instant::now();
        let mut lanes = self.lanes.lock();
        lanes.retain(|other, lane| {
            *other == id || Arc::strong_count(lane) > 1 || lane.state.lock().rests_until > now
        });
        let lane = Arc::clone(lanes.entry(id).or_insert_with(|| {
            let state = LaneState { free_places: (self.capacity)(), rests_until: now };
            Arc::new(Lane { state: Mutex::new(state), freed: Condvar::new() })
        }));
        drop(lanes);

        let mut state = lane.state.lock();
        lane.freed.wait_while_for(&mut state, |state| state.free_places == 0, MAX_WAIT);
        state.free_places = state.free_places.checked_sub(1).ok_or_else(|| {
            let detail =
                "this agent has too many slow or large calls in progress. Wait, then try again";
            Problem::new(429, "rate_limited", detail).until(Duration::from_secs(1))
        })?;
        let rest = state.rests_until.saturating_duration_since(Instant::now());
        drop(state);
        std::thread::sleep(rest);
        Ok(Place(lane))
    }
}

impl Place {
    /// Leaves the lane, and makes the next to enter wait until `rest` has passed.
    pub(crate) fn leave_and_rest(self, rest: Duration) {
        self.0.state.lock().rests_until = Instant::now() + rest;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.state.lock().free_places += 1;
        self.0.freed.notify_one();
    }
}
