//! The write path: submitting an operation's job, and doing the slow work that it postpones.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ep_core::AgentName;
use ep_core::gate::Measurement;
use parking_lot::Mutex;

use super::Permitted;
use crate::Error;
use crate::entities::ensure_entity;
use crate::offload::{LaneId, NotYet, Offload, Place};
use crate::store::{Key, Lookup, Store, Submitted, Ticket, TxnMode};
use crate::txn::Txn;

/// A job that still postpones work after this many tries is given up.
const MAX_TRIES: usize = 12;
/// An action of this many bytes weighs as much in the queue as one more call.
const BYTES_PER_CALL: usize = 1024;
/// After a write with a large action, its agent's next waits this many times as long as the job held the
/// lock, and this long for each byte that it committed. The lock is then free most of the time.
const REST_FACTOR: u32 = 4;
const REST_PER_BYTE: Duration = Duration::from_nanos(40);
/// The caller of a write with an action of this size runs the checkpoint that it makes due.
const CHECKPOINT_BYTES: usize = 256 << 10;

impl Permitted {
    /// Runs `job` with the write lock held, and returns once its changes are on disk.
    ///
    /// The job may run on another writer's thread, so it must own what it uses, and it receives the caller
    /// as an argument. It may be rolled back and run again, so it is cloned.
    pub(crate) fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Txn<'_>, &Self) -> Result<T, Error> + Clone + Send + 'static,
    ) -> Result<T, Error> {
        Write::new(self).run(job)
    }

    /// A write that will load one request with its action.
    pub(crate) fn write_about(&self, request: Lookup<'_>) -> Write<'_> {
        let mut write = Write::new(self);
        write.prefetch(Key::whole_request(request));
        write
    }

    /// The lane for this caller's slow work, on an action of `agent` if that is given.
    pub(crate) fn lane(&self, agent: Option<AgentName>) -> LaneId {
        LaneId { caller: self.owner(), agent }
    }

    /// Whose share of the gate this caller uses.
    fn owner(&self) -> Option<AgentName> {
        self.key().map(|key| &key.name).or(self.agent().ok()).cloned()
    }
}

/// One operation's write, with what was prepared for it outside the lock.
pub(crate) struct Write<'a> {
    pub(crate) caller: &'a Permitted,
    keys: Vec<Key>,
    /// The size of the action that it stores, and how many requests it changes.
    bytes: usize,
    requests: usize,
    max_jobs: usize,
    shared: Arc<Mutex<SharedWithJob>>,
    /// The place among large writes, once it turns out to be one.
    large_place: Option<Place>,
}

#[derive(Default)]
struct SharedWithJob {
    offload: Offload,
    time_under_lock: Duration,
    /// Those of the job's latest run. Any earlier run was rolled back.
    measurements: Vec<Measurement>,
}

impl<'a> Write<'a> {
    pub(crate) fn new(caller: &'a Permitted) -> Self {
        let mut write = Self {
            caller,
            keys: Vec::new(),
            bytes: 0,
            requests: 1,
            max_jobs: usize::MAX,
            shared: Arc::default(),
            large_place: None,
        };
        let home_id = caller.authority().shared.home_id.as_deref();
        write.prefetch(caller.caller.key_row().into_iter().chain(home_id.map(Key::policy_file)));
        write
    }

    /// Gives the job a transaction of its own, so that another job's failure cannot make it run twice. This
    /// is for a job that changes a file.
    pub(crate) fn alone(mut self) -> Self {
        self.max_jobs = 1;
        self
    }

    /// Treats the job as a large write, because it does slow work that it cannot postpone.
    pub(crate) fn mark_as_slow(&mut self) -> Result<(), Error> {
        let quotas = &self.caller.authority().shared.quotas;
        self.large_place = Some(quotas.large_writes.enter(self.caller.lane(self.caller.owner()))?);
        Ok(())
    }

    /// Names rows that the job will read, so that they are fetched together with the other jobs'. A row
    /// that is left out costs a round trip with the lock held, and is never wrong.
    pub(crate) fn prefetch(&mut self, keys: impl IntoIterator<Item = Key>) {
        self.keys.extend(keys);
    }

    /// Says how large an action the job stores.
    pub(crate) fn set_bytes(&mut self, bytes: usize) {
        self.bytes = bytes;
    }

    /// Says how many requests the job changes.
    pub(crate) fn set_requests(&mut self, requests: usize) {
        self.requests = requests;
    }

    /// Calls `ask` now, outside the lock. The job will find its results in [`Txn::offload`].
    pub(crate) fn prepare<T>(&self, ask: impl FnOnce(&mut Offload) -> T) -> T {
        ask(&mut self.shared.lock().offload)
    }

    /// Does any work that has been postponed, once it is within the agent's share. Returns whether there
    /// was any.
    pub(crate) fn run_postponed(&mut self) -> Result<bool, Error> {
        let Some(subject) = self.prepare(|offload| offload.postponed_subject()) else {
            return Ok(false);
        };
        let quotas = &self.caller.authority().shared.quotas;
        let lane = self.caller.lane(Some(subject.agent));
        if subject.is_large && self.large_place.is_none() {
            self.large_place = Some(quotas.large_writes.enter(lane.clone())?);
        }
        let _place = quotas.evaluations.enter(lane)?;
        self.prepare(Offload::run_postponed);
        Ok(true)
    }

    /// See [`Permitted::write`].
    pub(crate) fn run<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut Txn<'_>, &Permitted) -> Result<T, Error> + Clone + Send + 'static,
    ) -> Result<T, Error> {
        for _ in 0..MAX_TRIES {
            let reply = self.submit(job.clone());
            if !self.run_postponed()? {
                return reply;
            }
        }
        Err(NotYet.into())
    }

    /// [`Write::run`], which gives `None` and changes nothing if the job needs slow work.
    pub(crate) fn run_if_quick<T: Send + 'static>(
        self,
        job: impl FnOnce(&mut Txn<'_>, &Permitted) -> Result<T, Error> + Clone + Send + 'static,
    ) -> Option<Result<T, Error>> {
        let reply = self.submit(job);
        self.prepare(|offload| offload.require_none_postponed()).ok().map(|()| reply)
    }

    fn submit<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Txn<'_>, &Permitted) -> Result<T, Error> + Clone + Send + 'static,
    ) -> Result<T, Error> {
        let authority = self.caller.authority();
        let mut ticket = Ticket {
            owner: self.caller.owner(),
            is_urgent: self.caller.is_urgent,
            weight: self.requests.max(1) + self.bytes / BYTES_PER_CALL,
            keys: self.keys.as_slice().into(),
            max_jobs: self.max_jobs,
            may_start_early: self.max_jobs > 1,
            clock: Arc::clone(&authority.clock),
        };
        let reply = loop {
            let caller = self.caller.clone();
            let shared = Arc::clone(&self.shared);
            let job = job.clone();
            let work = move |store: &mut Store| {
                let started = Instant::now();
                let mut shared = shared.lock();
                let reply = run_job(&caller, store, &mut shared, job);
                shared.time_under_lock += started.elapsed();
                // Whatever the job made of it, a decision that lacked a result must not be committed.
                shared.offload.require_none_postponed()?;
                reply
            };
            match authority.shared.writers.submit(&*authority.shared.database, ticket.clone(), work)
            {
                Submitted::Done(reply) => break reply,
                Submitted::Retry { max_jobs } => {
                    ticket.max_jobs = max_jobs.min(ticket.max_jobs);
                    ticket.may_start_early = false;
                }
            }
        };
        if let Some(on_measurement) = &authority.on_measurement {
            let measurements = std::mem::take(&mut self.shared.lock().measurements);
            // A refusal is committed too.
            if matches!(reply, Ok(_) | Err(Error::Refused(_))) {
                measurements.into_iter().for_each(&**on_measurement);
            }
        }
        let reply = reply?;
        if self.bytes >= CHECKPOINT_BYTES {
            authority.shared.database.checkpoint();
        }
        // The flag is set after the commit, because the transaction might have rolled back.
        if let Some((_, is_registered)) = self.caller.agent_to_register() {
            is_registered.store(true, Ordering::Relaxed);
        }
        Ok(reply)
    }
}

impl Drop for Write<'_> {
    fn drop(&mut self) {
        if let Some(place) = self.large_place.take() {
            let for_commit = REST_PER_BYTE * u32::try_from(self.bytes).unwrap_or(u32::MAX);
            place.leave_and_rest(self.shared.lock().time_under_lock * REST_FACTOR + for_commit);
        }
    }
}

/// Runs `job`, if the caller's key still works.
fn run_job<T>(
    caller: &Permitted,
    store: &mut Store,
    shared: &mut SharedWithJob,
    job: impl FnOnce(&mut Txn<'_>, &Permitted) -> Result<T, Error>,
) -> Result<T, Error> {
    shared.measurements.clear();
    let mut txn = Txn::new(caller.authority(), store, TxnMode::Write, &mut shared.offload)?;
    caller.caller.check_key(&mut txn)?;
    txn.by_key = caller.key().map(|key| key.id.clone());
    txn.by_person = caller.person().cloned();
    if let Some((name, _)) = caller.agent_to_register() {
        ensure_entity(&mut txn, name)?;
    }
    let reply = job(&mut txn, caller);
    shared.measurements = txn.measurements;
    reply
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use ep_core::{Code, Digest, InputError};

    use super::*;
    use crate::{Authority, Unavailable};

    #[test]
    fn only_the_run_of_a_job_that_is_committed_is_measured() {
        let home = tempfile::tempdir().unwrap();
        let mut authority = Authority::open(home.path()).unwrap();
        let counted = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&counted);
        authority.on_measurement = Some(Arc::new(move |each| sink.lock().push(each)));
        let of_run = |run| Measurement::Signed(Duration::from_secs(run));

        let runs = Arc::new(AtomicU64::new(0));
        let replies: [fn() -> Result<(), Error>; 3] = [
            || Ok(()),
            || Err(InputError::new("an error is rolled back").into()),
            || Err(Code::Frozen.because("a refusal is committed").into()),
        ];
        for reply in replies {
            let runs = Arc::clone(&runs);
            let _ = authority.write(move |txn| {
                txn.measurements.push(of_run(runs.fetch_add(1, Ordering::Relaxed)));
                // This postpones work, so each job runs twice.
                let load = || Err(Unavailable::corrupt("not needed"));
                let _ = txn.offload.large_action(Digest::of(""), &AgentName::operator(), load)?;
                reply()
            });
        }
        assert_eq!(*counted.lock(), [of_run(1), of_run(5)]);
    }
}
