//! One thread per client renews the leases of all its runs, so that no call needs a thread of its own.
//! It makes blocking calls, so a renewal never waits for the program's executor.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use ep_core::RequestId;
use ep_core::api::{Error, Lease, LostLease, Unavailable};
use ep_core::gate::LEASE;
use parking_lot::Mutex;

use crate::Run;
use crate::backend::Backend;
use crate::executor::block_on;

const INTERVAL: Duration = LEASE.checked_div(4).unwrap();

type Leases = Arc<Mutex<HashMap<RequestId, (Lease, Run)>>>;

#[derive(Debug)]
pub(crate) struct Heartbeat {
    gate: Weak<dyn Backend>,
    leases: Leases,
    /// The thread ends when this is dropped.
    running: Mutex<Option<mpsc::Sender<()>>>,
}

impl Heartbeat {
    pub(crate) fn new(gate: Weak<dyn Backend>) -> Self {
        Self { gate, leases: Leases::default(), running: Mutex::default() }
    }

    /// Renews `lease` until the result is dropped. The first call starts the thread.
    pub(crate) fn register(&self, lease: &Lease, run: &Run) -> Result<Renewal, Unavailable> {
        let mut running = self.running.lock();
        if running.is_none() {
            *running = Some(self.start()?);
        }
        self.leases.lock().insert(lease.id.clone(), (lease.clone(), run.clone()));
        Ok(Renewal { leases: Arc::clone(&self.leases), id: lease.id.clone() })
    }

    fn start(&self) -> Result<mpsc::Sender<()>, Unavailable> {
        let (running, stopped) = mpsc::channel();
        let gate = self.gate.clone();
        let leases = Arc::clone(&self.leases);
        let beat = move || {
            let mut pause = INTERVAL;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let started = Instant::now();
                if let Some(Err(error)) = gate.upgrade().map(|gate| renew(&*gate, &leases)) {
                    tracing::warn!(%error, "could not renew the leases of running actions");
                }
                // After a long wait for a locked store, the next try is due at once.
                pause = INTERVAL.saturating_sub(started.elapsed());
            }
        };
        let spawned = std::thread::Builder::new().name("ep-heartbeat".to_owned()).spawn(beat);
        spawned.map(|_| running).map_err(Unavailable::io("start a thread"))
    }
}

/// Keeps one lease among those that are renewed.
#[derive(Debug)]
pub(crate) struct Renewal {
    leases: Leases,
    id: RequestId,
}

impl Drop for Renewal {
    fn drop(&mut self) {
        self.leases.lock().remove(&self.id);
    }
}

/// Renews every lease, and tells the runs that have lost theirs.
fn renew(gate: &dyn Backend, leases: &Leases) -> Result<(), Error> {
    let held = Vec::from_iter(leases.lock().values().map(|(lease, _)| lease.clone()));
    if held.is_empty() {
        return Ok(());
    }
    for LostLease { id, refusal } in block_on(gate.renew(held))? {
        let removed = leases.lock().remove(&id);
        if let Some((_, run)) = removed {
            run.mark_lost(refusal);
        }
    }
    Ok(())
}
