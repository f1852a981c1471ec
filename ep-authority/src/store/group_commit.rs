//! Group commit: the writers of one process that are queued together share one transaction.
//!
//! The first writer to arrive becomes the leader. It takes a batch of jobs, fetches their rows in one
//! round trip, runs them in memory, and writes and commits in another. One thread does it all, because
//! waking another for each job would cost more than the job. No writer is answered before the commit,
//! since even a refusal may depend on what an earlier job wrote.
//!
//! With SQLite, a leader also fetches the rows of the next batch, and passes the lead on before it commits.
//! The next batch's jobs then run while this one waits for the disk.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::changes::Changes;
use super::schedule::next_batch;
use super::stalls::{StallCheck, Stalls};
use super::transaction::{Answer, Failure, Remedy};
use super::{Database, Key, Store, Ticket, TxnMode, abandoned};
use crate::{Error, Unavailable};

/// A transaction starts no more jobs once it has run them for this long, because other writers wait.
const MAX_AGE: Duration = Duration::from_millis(50);
/// A writer that has been queued for this long is refused, so that slow leaders do not add up.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// The way to the write lock for all the writers of one process.
#[derive(Default)]
pub(crate) struct WriteQueue {
    /// The writers that wait for the leader, oldest first. It is `None` while there is no leader.
    waiting: Mutex<Option<VecDeque<Writer>>>,
    /// What the last leader has prepared for the next.
    handover: Mutex<Option<Handover>>,
    pub(crate) stalls: Stalls,
    pub(crate) changes: Arc<Changes>,
}

/// A transaction whose cache has the rows for the first `writers` in the queue.
struct Handover {
    store: Store,
    writers: usize,
}

/// What became of a job.
pub(crate) enum Submitted<T> {
    Done(Result<T, Error>),
    /// Nothing was committed, and the job must be submitted again, with no more than this
    /// [`Ticket::max_jobs`]. If the database rejected a statement, halving the batch finds the job at fault.
    Retry {
        max_jobs: usize,
    },
}

struct Writer {
    ticket: Ticket,
    job: Job,
    completion: Completion,
    queued_at: Instant,
}

/// One writer's work. It returns whether its changes are to be kept.
type Job = Box<dyn FnOnce(&mut Store) -> bool + Send>;

/// Wakes a queued writer. If it is dropped unused, as in a panic, the writer gets an error.
struct Completion(Arc<OnceLock<Signal>>);

#[derive(Clone)]
enum Signal {
    /// The transaction that held the job has ended, or the job was refused a place in one.
    Done(Result<(), Unavailable>),
    Retry {
        max_jobs: usize,
    },
    /// The writer is the new leader.
    Lead,
}

/// The writers of one transaction.
struct Batch<'a> {
    /// The queue, until the lead has been passed on. Dropping the batch does that, even in a panic.
    leads: Option<&'a WriteQueue>,
    to_run: VecDeque<Writer>,
    /// Those that await the commit.
    served: Vec<Completion>,
    has_erased: bool,
}

impl WriteQueue {
    /// Runs `work` with the write lock held, on this thread or the leader's, and returns once the
    /// transaction is on disk.
    ///
    /// A refusal is committed, since it is an answer. Any other error, or a panic, leaves nothing behind.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        database: &dyn Database,
        ticket: Ticket,
        work: impl FnOnce(&mut Store) -> Result<T, Error> + Send + 'static,
    ) -> Submitted<T> {
        let slot = Arc::new(Mutex::new(None));
        let result_slot = Arc::clone(&slot);
        let job = Box::new(move |store: &mut Store| {
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(store)));
            let is_kept = matches!(result, Ok(Ok(_) | Err(Error::Refused(_))));
            *result_slot.lock() = Some(result);
            is_kept
        });

        let signal = self.run(database, ticket, job);
        match (signal, slot.lock().take()) {
            (_, Some(Err(panic))) => panic::resume_unwind(panic),
            (Signal::Retry { max_jobs }, _) => Submitted::Retry { max_jobs },
            (Signal::Done(Ok(())), Some(Ok(result))) => Submitted::Done(result),
            (Signal::Done(Err(error)), _) => Submitted::Done(Err(error.into())),
            _ => Submitted::Done(Err(abandoned().into())),
        }
    }

    /// Queues `job`, and leads whenever there is no other leader, until the job has been answered.
    fn run(&self, database: &dyn Database, ticket: Ticket, job: Job) -> Signal {
        let mut signal = Arc::new(OnceLock::new());
        let completion = Completion(Arc::clone(&signal));
        let mut waiting = self.waiting.lock();
        if waiting.is_none() {
            completion.send(Signal::Lead);
        }
        let writer = Writer { ticket, job, completion, queued_at: Instant::now() };
        waiting.get_or_insert_default().push_back(writer);
        drop(waiting);

        while let Signal::Lead = signal.wait() {
            // A signal works once, so the leader's own job needs a new one.
            let used = std::mem::take(&mut signal);
            for writer in self.waiting.lock().iter_mut().flatten() {
                if Arc::ptr_eq(&writer.completion.0, &used) {
                    writer.completion = Completion(Arc::clone(&signal));
                }
            }
            self.lead(database);
        }
        signal.wait().clone()
    }

    /// Runs one transaction, passes the lead on, and answers the writers.
    fn lead(&self, database: &dyn Database) {
        let mut batch = Batch {
            leads: Some(self),
            to_run: VecDeque::new(),
            served: Vec::new(),
            has_erased: false,
        };
        let committed = self.transact(database, &mut batch);
        batch.pass_lead();
        let signal = match committed {
            Err(Failure { remedy: Remedy::Repeat, .. }) => Signal::Retry { max_jobs: usize::MAX },
            Err(Failure { remedy: Remedy::Split, .. }) if batch.served.len() > 1 => {
                Signal::Retry { max_jobs: batch.served.len() / 2 }
            }
            _ => Signal::Done(committed.map_err(Unavailable::from)),
        };
        for completion in &batch.served {
            completion.send(signal.clone());
        }
        // A reader can hold this up for seconds, so the other writers are answered first.
        if batch.has_erased {
            database.scrub();
        }
    }

    fn transact(&self, database: &dyn Database, batch: &mut Batch<'_>) -> Answer<()> {
        let clock =
            self.waiting.lock().iter().flatten().next().map(|first| first.ticket.clock.clone());
        let clock = clock.ok_or_else(abandoned)?;
        let mut stall_check = StallCheck::new(&self.stalls, clock());

        let committed = (|| {
            let mut store = self.begin(database, batch)?;
            store.now = clock();
            run_jobs(&mut store, batch, &mut stall_check)
                .and_then(|()| self.hand_over(&mut store, batch))
                .map_err(|error| store.failure.take().unwrap_or(error.into()))?;

            let Store { changed, has_written, has_erased, .. } = store;
            store.try_commit()?;
            batch.has_erased = has_erased;
            self.changes.notify(changed);
            Ok(has_written)
        })();
        match committed {
            Ok(has_written) => stall_check.committed(has_written),
            Err(Failure { remedy: Remedy::Repeat, .. }) => {
                stall_check.repeated();
                return committed.map(drop);
            }
            Err(_) => stall_check.failed(),
        }
        if committed.is_err() && batch.served.is_empty() {
            // The store is locked or down. Each writer would otherwise wait its turn for the same error.
            let mut waiting = self.waiting.lock();
            let writers = batch.to_run.drain(..).chain(waiting.get_or_insert_default().drain(..));
            batch.served.extend(writers.map(|writer| writer.completion));
        }
        committed.map(drop)
    }

    /// Starts a transaction, and fills `batch`.
    fn begin(&self, database: &dyn Database, batch: &mut Batch<'_>) -> Result<Store, Unavailable> {
        if let Some(Handover { store, writers }) = self.handover.lock().take() {
            self.take_batch(batch, writers);
            if batch.to_run.iter().all(|writer| writer.ticket.may_start_early) {
                return Ok(store);
            }
        }
        let store = database.begin(TxnMode::Write)?;
        if batch.to_run.is_empty() {
            self.take_batch(batch, usize::MAX);
        }
        Ok(store)
    }

    /// If writers are waiting and the database allows it, lets them start before `store` has committed.
    fn hand_over(&self, store: &mut Store, batch: &mut Batch<'_>) -> Result<(), Unavailable> {
        if store.transaction.is_remote() || !batch.to_run.is_empty() {
            return Ok(());
        }
        let queue = self.waiting.lock();
        let tickets = Vec::from_iter(queue.iter().flatten().map(|writer| &writer.ticket));
        let writers = tickets.len();
        let chosen =
            next_batch(tickets.iter().copied()).into_iter().filter_map(|index| tickets.get(index));
        let keys = Vec::from_iter(chosen.flat_map(|ticket| ticket.keys.iter().cloned()));
        drop(queue);

        if writers > 0
            && let Some(store) = store.successor(keys)?
        {
            *self.handover.lock() = Some(Handover { store, writers });
            batch.pass_lead();
        }
        Ok(())
    }

    /// Moves those of the first `candidates` writers whose turn it is to `batch`. None joins later, so whatever
    /// a transaction reads once for all its jobs, such as the policy's file, is newer than each of their calls.
    fn take_batch(&self, batch: &mut Batch<'_>, candidates: usize) {
        let mut waiting = self.waiting.lock();
        let waiting = waiting.get_or_insert_default();
        let chosen = next_batch(waiting.iter().take(candidates).map(|writer| &writer.ticket));
        let mut writers = Vec::from_iter(waiting.drain(..).map(Some));
        batch.to_run.extend(chosen.into_iter().filter_map(|index| writers.get_mut(index)?.take()));
        waiting.extend(writers.into_iter().flatten());
    }
}

impl Batch<'_> {
    /// Puts back the writers that have not run, refuses those that have waited too long, and wakes the
    /// next in turn to lead.
    fn pass_lead(&mut self) {
        let Some(queue) = self.leads.take() else { return };
        let mut queue = queue.waiting.lock();
        let waiting = queue.get_or_insert_default();
        while let Some(writer) = self.to_run.pop_back() {
            waiting.push_front(writer);
        }
        waiting.retain(|writer| {
            let is_late = !writer.ticket.is_urgent && writer.queued_at.elapsed() >= MAX_WAIT;
            if is_late {
                let holder = Some("earlier work in this process".to_owned());
                writer.completion.send(Signal::Done(Err(Unavailable::Locked { holder })));
            }
            !is_late
        });
        match waiting.iter().find(|writer| writer.ticket.is_urgent).or(waiting.front()) {
            Some(next) => next.completion.send(Signal::Lead),
            None => *queue = None,
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.pass_lead();
    }
}

/// Runs the jobs of `batch` until they are done or time is up.
fn run_jobs(
    store: &mut Store,
    batch: &mut Batch<'_>,
    stall_check: &mut StallCheck<'_>,
) -> Result<(), Unavailable> {
    prefetch(store, &batch.to_run)?;
    let started = Instant::now();
    let mut last_clock = None;
    while let Some(next) = batch.to_run.front()
        && (batch.served.is_empty() || started.elapsed() < MAX_AGE)
    {
        // The time is read with the lock held, so that waiting for the lock cannot extend a deadline.
        store.now = (next.ticket.clock)();
        stall_check.extend_leases(store)?;

        let Some(Writer { ticket, job, completion, .. }) = batch.to_run.pop_front() else { break };
        batch.served.push(completion);
        last_clock = Some(ticket.clock);
        let has_emptied_cache = store.run_job(job);
        if store.failure.is_some() {
            return Err(abandoned());
        }
        if has_emptied_cache && !batch.to_run.is_empty() {
            prefetch(store, &batch.to_run)?;
        }
    }
    if !store.transaction.is_remote() {
        // A transaction that was handed over waits for the lock here.
        store.send(&[])?;
    }
    // This transaction may itself have been the stall.
    store.now = last_clock.map_or(store.now, |clock| clock());
    stall_check.extend_leases(store)
}

/// Fetches the rows that `writers` will read, and checks that this process may use the store.
fn prefetch(store: &mut Store, writers: &VecDeque<Writer>) -> Result<(), Unavailable> {
    let keys = writers.iter().flat_map(|writer| writer.ticket.keys.iter().cloned());
    store.prefetch_with_settings(keys.chain([Key::frontier()]))?;
    store.usable_settings().map(drop)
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
    use std::sync::Barrier;
    use std::thread;

    use super::*;
    use crate::Authority;

    #[test]
    fn a_queued_job_that_panics_does_so_in_its_own_thread_and_spoils_no_other() {
        let home = tempfile::tempdir().unwrap();
        let authority = Authority::open(home.path()).unwrap();
        let queue = &authority.shared.writers;
        let queued = || queue.waiting.lock().as_ref().map(VecDeque::len);
        let wait_for = |count| {
            while queued() != Some(count) {
                thread::yield_now();
            }
        };
        let barrier = Arc::new(Barrier::new(2));
        let in_job = Arc::clone(&barrier);

        thread::scope(|scope| {
            let leader = scope.spawn(|| {
                authority.write(move |_| {
                    in_job.wait();
                    in_job.wait();
                    Ok(true)
                })
            });
            barrier.wait();
            let broken = scope.spawn(|| authority.write::<()>(|_| panic!("a bug")));
            wait_for(1);
            let healthy = scope.spawn(|| authority.write(|_| Ok(7)));
            wait_for(2);
            barrier.wait();

            assert!(leader.join().unwrap().unwrap());
            assert_eq!(broken.join().unwrap_err().downcast_ref(), Some(&"a bug"));
            assert_eq!(healthy.join().unwrap().unwrap(), 7);
        });
        assert_eq!(queued(), None);
    }
}
