//! A pool of connections, which are opened when they are first needed.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use scopeguard::ScopeGuard;

use super::Result;
use crate::Unavailable;

/// A connection that a pool can hold.
pub(super) trait Reusable: Send + 'static {
    /// Whether it can serve another transaction, as far as can be told without a round trip.
    fn is_usable(&mut self) -> bool;
}

pub(super) struct Pool<C> {
    capacity: usize,
    state: Mutex<State<C>>,
    changed: Condvar,
}

struct State<C> {
    idle: Vec<C>,
    in_use: usize,
    suspensions: usize,
    /// When opening a connection last failed, and why.
    outage: Option<(Instant, Unavailable)>,
}

/// A connection that returns to its pool when dropped. Unlike a mutex guard, it can move between threads.
pub(super) type Pooled<C> = ScopeGuard<C, Box<dyn FnOnce(C) + Send>>;

impl<C: Reusable> Pool<C> {
    pub(super) fn new(capacity: usize) -> Arc<Self> {
        let state = State { idle: Vec::new(), in_use: 0, suspensions: 0, outage: None };
        Arc::new(Self { capacity, state: Mutex::new(state), changed: Condvar::new() })
    }

    /// Takes an idle connection or opens one, waiting while all are in use or the pool is suspended.
    pub(super) fn acquire(
        self: &Arc<Self>,
        connect: impl FnOnce() -> Result<C>,
    ) -> Result<Pooled<C>> {
        let asked_at = Instant::now();
        let mut state = self.state.lock();
        self.changed
            .wait_while(&mut state, |state| state.suspensions > 0 || state.in_use >= self.capacity);
        state.in_use += 1;
        let idle = state.idle.pop();
        let outage = state.outage.clone().filter(|(failed_at, _)| *failed_at > asked_at);
        drop(state);

        let usable = idle.and_then(|mut idle| idle.is_usable().then_some(idle));
        let connection = match (usable, outage) {
            (Some(connection), _) => Ok(connection),
            // Another caller has just failed to connect. Each would otherwise sit out the same timeout.
            (None, Some((_, error))) => Err(error),
            (None, None) => connect().inspect_err(|error| {
                self.state.lock().outage = Some((Instant::now(), error.clone()))
            }),
        };
        let connection = connection.inspect_err(|_| self.release(None))?;
        let pool = Arc::clone(self);
        let release =
            move |mut connection: C| pool.release(connection.is_usable().then_some(connection));
        Ok(scopeguard::guard(connection, Box::new(release)))
    }

    /// Frees a place. If there is no connection to put back, the idle ones have probably failed too.
    fn release(&self, connection: Option<C>) {
        let mut state = self.state.lock();
        state.in_use -= 1;
        match connection {
            Some(connection) => state.idle.push(connection),
            None => state.idle.clear(),
        }
        if state.suspensions > 0 {
            self.changed.notify_all();
        } else {
            self.changed.notify_one();
        }
    }

    /// Waits for the connections in use, closes them all, and opens none until [`Pool::resume`].
    pub(super) fn suspend(&self) {
        let mut state = self.state.lock();
        state.suspensions += 1;
        self.changed.wait_while(&mut state, |state| state.in_use > 0);
        state.idle.clear();
    }

    pub(super) fn resume(&self) {
        let mut state = self.state.lock();
        state.suspensions = state.suspensions.saturating_sub(1);
        self.changed.notify_all();
    }
}
