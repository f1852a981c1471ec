//! Noticing that the gate could not take renewals for a while, and extending the leases that this hit.
//!
//! A lapsed lease should mean that its holder went silent. After a locked store, an outage, a suspended
//! server or a restart, it may only mean that the holder could not be heard.

use std::time::{Duration, Instant};

use ep_core::Timestamp;
use ep_core::gate::LEASE;
use parking_lot::Mutex;

use super::{Key, Lookup, Result, Store};
use crate::Unavailable;

/// A holder renews this often, so a shorter stall costs it at most one renewal.
const STALL: Duration = LEASE.checked_div(4).unwrap();

/// A moment by two clocks. The monotonic one measures the stall, so that setting the time is not one.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    instant: Instant,
    time: Timestamp,
}

impl Moment {
    pub(super) fn at(time: Timestamp) -> Self {
        Self { instant: Instant::now(), time }
    }

    fn is_long_ago(self) -> bool {
        self.instant.elapsed() > STALL
    }
}

/// What one process knows of its own stalls.
#[derive(Default)]
pub(crate) struct Stalls(Mutex<State>);

#[derive(Default)]
struct State {
    /// Whether this is a server that has just started. It cannot know how long the gate was down.
    has_restarted: bool,
    /// When the first transaction began that failed or was slow to commit, if no write has succeeded since.
    failing_since: Option<Moment>,
    /// When a server last reached the store. Other processes do not check that.
    last_probe: Option<Moment>,
}

impl State {
    /// The start of the stall, if there is one.
    fn stalled_since(&self) -> Option<Timestamp> {
        if self.has_restarted {
            return Some(Timestamp::from_millis(i64::MIN));
        }
        let moments = self.failing_since.into_iter().chain(self.last_probe);
        moments.filter(|moment| moment.is_long_ago()).map(|moment| moment.time).min()
    }
}

#[cfg(feature = "server")]
impl Stalls {
    pub(crate) fn note_restart(&self) {
        self.0.lock().has_restarted = true;
    }

    /// Notes that a server has reached the store. Returns true if that ends a stall. The server must
    /// then write, so that the leases are extended before another server finds them lapsed.
    pub(crate) fn note_probe(&self, now: Timestamp) -> bool {
        let mut state = self.0.lock();
        let is_stalled = state.stalled_since().is_some();
        if !is_stalled {
            state.last_probe = Some(Moment::at(now));
        }
        is_stalled
    }
}

/// Watches one transaction for a stall.
pub(super) struct StallCheck<'a> {
    stalls: &'a Stalls,
    /// When the transaction began, or last extended the leases.
    progress: Moment,
    has_extended: bool,
}

impl<'a> StallCheck<'a> {
    pub(super) fn new(stalls: &'a Stalls, now: Timestamp) -> Self {
        Self { stalls, progress: Moment::at(now), has_extended: false }
    }

    /// If there has been a stall, gives each run whose lease was alive at its start a whole lease from
    /// `store.now`. Call it after reading the time, and before a job that might see a lease lapse.
    pub(super) fn extend_leases(&mut self, store: &mut Store) -> Result<()> {
        let earlier = if self.has_extended { None } else { self.stalls.0.lock().stalled_since() };
        let own = self.progress.is_long_ago().then_some(self.progress.time);
        let Some(since) = earlier.or(own) else { return Ok(()) };
        self.progress = Moment::at(store.now);
        self.has_extended = true;

        store.extend_leases(since, store.now + LEASE)
    }

    /// Notes that the transaction failed.
    pub(super) fn failed(self) {
        self.stalls.0.lock().failing_since.get_or_insert(self.progress);
    }

    /// Notes that the transaction's jobs must run again. Only the time that it lost counts as a stall.
    pub(super) fn repeated(self) {
        if self.progress.is_long_ago() {
            self.failed();
        }
    }

    /// Notes that the transaction committed. One that wrote nothing does not show that writing works.
    pub(super) fn committed(self, has_written: bool) {
        let mut state = self.stalls.0.lock();
        if self.has_extended {
            state.has_restarted = false;
            state.last_probe = state.last_probe.and(Some(self.progress));
        }
        if self.progress.is_long_ago() {
            state.failing_since = Some(self.progress);
        } else if has_written || self.has_extended {
            state.failing_since = None;
        }
    }
}

impl Store {
    /// Extends each lease that was alive at `since` to at least `until`.
    pub(crate) fn extend_leases(&mut self, since: Timestamp, until: Timestamp) -> Result<()> {
        let ids = self.request_ids_due(since, until)?;
        self.prefetch(ids.iter().map(Key::request))?;
        for id in &ids {
            let mut request = match self.request_state(Lookup::Id(id)) {
                Ok(None) | Err(Unavailable::Corrupt(_)) => continue,
                Ok(Some(request)) => request,
                Err(error) => return Err(error),
            };
            if request.extend_lease(until) {
                self.put_request(&mut request)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transaction_that_must_be_repeated_leaves_its_stall_for_the_next() {
        let (stalls, time) = (Stalls::default(), Timestamp::from_millis(7));
        StallCheck::new(&stalls, time).repeated();
        assert!(stalls.0.lock().failing_since.is_none());

        let mut stalled = StallCheck::new(&stalls, time);
        stalled.progress.instant -= 2 * STALL;
        stalled.repeated();
        assert_eq!(stalls.0.lock().stalled_since(), Some(time));
    }
}
