//! Group commit: the writers of one process that are queued together share one transaction.
//!
//! The first writer to arrive becomes the leader. It runs its own job, then the queued jobs, and
//! commits. One thread does it all, because waking another for each job would cost more than the job.
//! Each queued job runs in a savepoint, so that its failure undoes only its own changes. No writer
//! is answered before the commit, since even a refusal may depend on what an earlier job wrote.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Database, Store, TxnMode, abandoned};
use crate::{Error, Unavailable};

/// The most jobs in one transaction. PostgreSQL slows down with more than 64 savepoints.
const MAX_JOBS: usize = 64;
/// A transaction takes no more jobs once it is this old, because other processes wait for it.
const MAX_AGE: Duration = Duration::from_millis(10);
/// A writer that has been queued for this long is refused, so that slow leaders do not add up.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// The writers that wait for the leader. It is `None` while there is no leader.
#[derive(Default)]
pub(crate) struct WriteQueue(Mutex<Option<VecDeque<Writer>>>);

struct Writer {
    job: Job,
    completion: Completion,
    queued_at: Instant,
}

/// One writer's work. It returns whether its changes are to be kept.
type Job = Box<dyn FnOnce(&mut Store) -> bool + Send>;

/// Wakes a queued writer. If it is dropped unused, as in a panic, the writer gets an error.
struct Completion(Arc<OnceLock<Signal>>);

/// A transaction that has ended without an error.
#[derive(Clone)]
struct Ended {
    has_erased: bool,
}

enum Signal {
    /// The transaction that held the job has ended, or the job was refused a place in one.
    Done(Result<(), Unavailable>),
    /// The writer is the new leader, and its job is first in the queue.
    Lead,
}

impl WriteQueue {
    /// Runs `work` with the write lock held, on this thread or the leader's, and returns once the
    /// transaction is on disk.
    ///
    /// A refusal is committed, since it is an answer. Any other error, or a panic, leaves nothing behind.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        database: &dyn Database,
        work: impl FnOnce(&mut Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let slot = Arc::new(Mutex::new(None));
        let result_slot = Arc::clone(&slot);
        let job = Box::new(move |store: &mut Store| {
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(store)));
            let is_kept = matches!(result, Ok(Ok(_) | Err(Error::Refused(_))));
            *result_slot.lock() = Some(result);
            is_kept
        });

        let committed = self.run(database, job);
        match slot.lock().take() {
            Some(Err(panic)) => panic::resume_unwind(panic),
            Some(Ok(result)) => committed.map(|()| result)?,
            None => Err(committed.err().unwrap_or_else(abandoned).into()),
        }
    }

    /// Queues `job` behind the leader or, if there is none, leads.
    fn run(&self, database: &dyn Database, job: Job) -> Result<(), Unavailable> {
        let mut queue = self.0.lock();
        let Some(writers) = &mut *queue else {
            *queue = Some(VecDeque::new());
            drop(queue);
            return self.lead(database, job);
        };
        let signal = Arc::new(OnceLock::new());
        let completion = Completion(Arc::clone(&signal));
        writers.push_back(Writer { job, completion, queued_at: Instant::now() });
        drop(queue);

        match signal.wait() {
            Signal::Done(committed) => committed.clone(),
            Signal::Lead => self.lead(database, self.pop().ok_or_else(abandoned)?.job),
        }
    }

    fn lead(&self, database: &dyn Database, job: Job) -> Result<(), Unavailable> {
        let mut served = Vec::new();
        let ended = {
            scopeguard::defer!(self.promote_next_leader());
            self.transact(database, job, &mut served)
        };
        for completion in served {
            completion.send(Signal::Done(ended.clone().map(drop)));
        }
        // A reader can hold this up for seconds, so the other writers are answered first.
        if ended?.has_erased {
            database.scrub();
        }
        Ok(())
    }

    /// Runs the leader's job and as many queued ones as fit. Those in `served` await the result.
    fn transact(
        &self,
        database: &dyn Database,
        job: Job,
        served: &mut Vec<Completion>,
    ) -> Result<Ended, Unavailable> {
        let mut store = begin(database).inspect_err(|_| {
            // Each queued writer would otherwise wait its turn for the same error.
            while let Some(writer) = self.pop() {
                served.push(writer.completion);
            }
        })?;
        let began = Instant::now();
        if !job(&mut store) {
            return Ok(Ended { has_erased: false });
        }
        while served.len() + 1 < MAX_JOBS && began.elapsed() < MAX_AGE && self.has_writers() {
            store.savepoint()?;
            let Some(Writer { job, completion, .. }) = self.pop() else { break };
            if !job(&mut store) {
                served.push(completion);
                store.roll_back_to_savepoint()?;
            } else if let Err(error) = store.release_savepoint() {
                completion.send(Signal::Done(Err(error)));
                store.roll_back_to_savepoint()?;
            } else {
                served.push(completion);
            }
        }
        let has_erased = store.has_erased;
        store.commit()?;
        Ok(Ended { has_erased })
    }

    fn has_writers(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|writers| !writers.is_empty())
    }

    fn pop(&self) -> Option<Writer> {
        self.0.lock().as_mut()?.pop_front()
    }

    /// Wakes the first queued writer to lead, after refusing those that have waited too long.
    fn promote_next_leader(&self) {
        let mut queue = self.0.lock();
        let Some(writers) = &mut *queue else { return };
        while let Some(late) = writers.pop_front_if(|first| first.queued_at.elapsed() >= MAX_WAIT) {
            late.completion.send(Signal::Done(Err(Unavailable::Locked)));
        }
        match writers.front() {
            Some(next) => next.completion.send(Signal::Lead),
            None => *queue = None,
        }
    }
}

/// Takes the write lock, and checks that this process may use the store.
fn begin(database: &dyn Database) -> Result<Store, Unavailable> {
    let mut store = database.begin(TxnMode::Write)?;
    store.usable_settings()?;
    Ok(store)
}

impl Completion {
    /// Only the first signal counts.
    fn send(&self, signal: Signal) {
        let _ = self.0.set(signal);
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        self.0.get_or_init(|| Signal::Done(Err(abandoned())));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;
    use crate::Authority;

    #[test]
    fn a_queued_job_that_panics_does_so_in_its_own_thread_and_spoils_no_other() {
        let home = tempfile::tempdir().unwrap();
        let authority = Authority::open(home.path()).unwrap();
        let queue = &authority.shared.writers;
        let database = &*authority.shared.database;
        let queued = || queue.0.lock().as_ref().map(VecDeque::len);
        let wait_for = |count| {
            while queued() != Some(count) {
                thread::yield_now();
            }
        };
        let (release, released) = mpsc::channel::<()>();

        thread::scope(|scope| {
            let leader =
                scope.spawn(|| queue.submit(database, move |_| Ok(released.recv().is_ok())));
            wait_for(0);
            let broken = scope.spawn(|| queue.submit::<()>(database, |_| panic!("a bug")));
            wait_for(1);
            let healthy = scope.spawn(|| queue.submit(database, |_| Ok(7)));
            wait_for(2);
            release.send(()).unwrap();

            assert!(leader.join().unwrap().unwrap());
            assert_eq!(broken.join().unwrap_err().downcast_ref(), Some(&"a bug"));
            assert_eq!(healthy.join().unwrap().unwrap(), 7);
        });
        assert_eq!(queued(), None);
    }
}
