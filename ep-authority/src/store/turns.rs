//! A process's writers take turns, and those that are in line together share one commit.
//!
//! The first to come leads: it does its own work, then that of each who is waiting, and commits. One
//! thread does it all, since to wake another for each turn would cost more than the turn. The others'
//! work is done in savepoints, so that a failure is their own. None is answered before the commit,
//! since even a refusal may rest on what an earlier one wrote.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Access, Database, Result, Store};
use crate::Unavailable;

/// PostgreSQL slows down once a transaction has more than 64 savepoints.
const MAX_WRITERS: usize = 64;
/// Other processes wait for as long as a transaction is open.
const MAX_AGE: Duration = Duration::from_millis(10);
/// If each leader is stuck for seconds, those far behind are refused and not left to wait for them all.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// Those who wait, while there is a leader.
#[derive(Default)]
pub(crate) struct Line(Mutex<Option<VecDeque<Waiter>>>);

/// It says whether its changes are to be kept.
type Job<'a> = dyn FnMut(&mut Store) -> bool + Send + 'a;

struct Waiter {
    /// It is borrowed from the waiting thread, and must not be used once `bell` has rung.
    job: &'static mut Job<'static>,
    bell: Bell,
    since: Instant,
}

/// It rings once: at the latest, when it is dropped.
struct Bell(Arc<OnceLock<Call>>);

enum Call {
    Done(Result<()>),
    Lead,
}

impl Line {
    /// Runs `work` alone, on this thread or another, and returns once all that it read is on disk.
    /// So is what it wrote, if `is_kept` says so of its result.
    pub(crate) fn write<T: Send>(
        &self,
        database: &dyn Database,
        work: impl FnOnce(&mut Store) -> T + Send,
        is_kept: fn(&T) -> bool,
    ) -> Result<T> {
        let (mut work, mut ended) = (Some(work), None);
        let committed = self.take_turn(database, &mut |store| {
            ended = work.take().map(|work| panic::catch_unwind(AssertUnwindSafe(|| work(store))));
            matches!(&ended, Some(Ok(result)) if is_kept(result))
        });
        let result = ended.map(|ended| ended.unwrap_or_else(|panic| panic::resume_unwind(panic)));
        committed.and_then(|()| result.ok_or_else(super::abandoned))
    }

    fn take_turn(&self, database: &dyn Database, job: &mut Job<'_>) -> Result<()> {
        let mut line = self.0.lock();
        if let Some(waiters) = &mut *line {
            let call = Arc::new(OnceLock::new());
            // SAFETY: `job` outlives its loan. This thread does nothing more until the bell rings, and
            // whoever takes a waiter from the line is done with its job before ringing it.
            #[expect(
                unsafe_code,
                reason = "only a new thread can borrow from another's stack without it"
            )]
            let job =
                unsafe { std::mem::transmute::<&mut Job<'_>, &'static mut Job<'static>>(job) };
            waiters.push_back(Waiter { job, bell: Bell(Arc::clone(&call)), since: Instant::now() });
            drop(line);
            if let Call::Done(committed) = call.wait() {
                return committed.clone();
            }
        } else {
            *line = Some(VecDeque::new());
            drop(line);
        }
        self.lead(database, job)
    }

    fn lead(&self, database: &dyn Database, job: &mut Job<'_>) -> Result<()> {
        let mut served = Vec::new();
        let committed = {
            scopeguard::defer!(self.hand_over());
            self.transact(database, job, &mut served)
        };
        served.iter().for_each(|bell| bell.ring(Call::Done(committed.clone())));
        committed
    }

    fn transact(
        &self,
        database: &dyn Database,
        job: &mut Job<'_>,
        served: &mut Vec<Bell>,
    ) -> Result<()> {
        let begun = database
            .begin(Access::Write)
            .and_then(|mut store| store.usable_settings().map(|_| store));
        // Otherwise each would wait in turn for the same refusal.
        let mut store =
            begun.inspect_err(|_| served.extend(std::iter::from_fn(|| Some(self.next()?.bell))))?;
        let began = Instant::now();
        if !job(&mut store) {
            return Ok(());
        }
        while served.len() + 1 < MAX_WRITERS && began.elapsed() < MAX_AGE && self.has_waiters() {
            store.mark()?;
            let Some(Waiter { job, bell, .. }) = self.next() else { break };
            match job(&mut store).then(|| store.keep_since_mark()) {
                Some(Ok(())) => served.push(bell),
                Some(Err(error)) => {
                    bell.ring(Call::Done(Err(error)));
                    store.undo_since_mark()?;
                }
                None => {
                    served.push(bell);
                    store.undo_since_mark()?;
                }
            }
        }
        store.commit()
    }

    fn has_waiters(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|waiters| !waiters.is_empty())
    }

    fn next(&self) -> Option<Waiter> {
        self.0.lock().as_mut()?.pop_front()
    }

    fn hand_over(&self) {
        let mut line = self.0.lock();
        while let Some(Waiter { bell, since, .. }) = line.as_mut().and_then(VecDeque::pop_front) {
            if since.elapsed() < MAX_WAIT {
                return bell.ring(Call::Lead);
            }
            bell.ring(Call::Done(Err(Unavailable::Locked)));
        }
        *line = None;
    }
}

impl Bell {
    fn ring(&self, call: Call) {
        let _ = self.0.set(call);
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        self.0.get_or_init(|| Call::Done(Err(super::abandoned())));
    }
}
