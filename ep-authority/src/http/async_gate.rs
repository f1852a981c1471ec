//! An async wrapper of the gate, for blocking calls and long polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::workers::Workers;
use crate::store::Topic;
use crate::{Authority, Error, Unavailable};

/// How often long polls look for other processes' changes, if the store cannot announce them. It is also
/// the shortest time between two checks by one long poll.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often a long poll checks even if nothing has changed, since a deadline passes without an entry.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How many long polls check the store at once. More would only hold threads while they wait for a reader.
const MAX_CHECKS: usize = 8;

/// A handle to the gate for async handlers. Clones share their state.
#[derive(Clone)]
pub(crate) struct AsyncGate {
    authority: Authority,
    closing: watch::Receiver<bool>,
    /// The ledger's length when it was last read. All long polls share it.
    ledger: Arc<Mutex<Option<LedgerLength>>>,
    polled: Arc<AtomicBool>,
    checks: Arc<Semaphore>,
    workers: Arc<Workers>,
    /// Whether a program that has other work is serving, and not `ep serve`.
    pub(super) is_embedded: bool,
}

#[derive(Clone, Copy)]
struct LedgerLength {
    entries: u64,
    read_at: Instant,
}

impl AsyncGate {
    /// Long polls end early once `closing` is true.
    pub(crate) fn new(authority: Authority, closing: watch::Receiver<bool>) -> Self {
        Self {
            authority,
            closing,
            ledger: Arc::default(),
            polled: Arc::default(),
            checks: Arc::new(Semaphore::new(MAX_CHECKS)),
            workers: Arc::default(),
            is_embedded: false,
        }
    }

    pub(super) fn embedded(self) -> Self {
        Self { is_embedded: true, ..self }
    }

    pub(crate) fn authority(&self) -> &Authority {
        &self.authority
    }

    /// Runs `operation` on the thread pool for blocking work.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Authority) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let authority = self.authority.clone();
        let finished = self.workers.run(move || operation(&authority)).await;
        finished.map_err(|_| Unavailable::failed("finish the operation", "it panicked"))?
    }

    /// Returns once `unchanged` is false, the server is closing, or `limit` has passed. It checks when
    /// something in `topic` may have changed. All long polls share a few checks, so `unchanged` must be quick.
    /// Checks are at least `interval` apart.
    pub(crate) async fn wait_while(
        &self,
        topic: Topic,
        limit: Duration,
        interval: Duration,
        unchanged: impl Fn(&Authority) -> Result<bool, Error> + Clone + Send + 'static,
    ) -> Result<(), Error> {
        self.polled.store(true, Ordering::Relaxed);
        let changes = &self.authority.shared.writers.changes;
        let deadline = Instant::now() + limit;
        let mut closing = self.closing.clone();
        loop {
            let change = changes.listen(topic);
            let entries = match changes.hears_other_processes() {
                true => None,
                false => Some(self.ledger_length().await?),
            };
            let permit = self.checks.acquire().await;
            if !self.call(unchanged.clone()).await? {
                return Ok(());
            }
            drop(permit);
            let checked_at = Instant::now();
            tokio::select! {
                () = change => {}
                () = self.ledger_growth(entries) => {}
                () = sleep(RECHECK_INTERVAL) => {}
                () = sleep_until(deadline) => return Ok(()),
                _ = closing.wait_for(|closing| *closing) => return Ok(()),
            }
            sleep_until(checked_at + interval.max(POLL_INTERVAL)).await;
        }
    }

    /// Returns once the ledger's length is no longer `entries`. If that is `None`, it never returns.
    async fn ledger_growth(&self, entries: Option<u64>) {
        if entries.is_none() {
            return std::future::pending().await;
        }
        loop {
            sleep(POLL_INTERVAL).await;
            if self.ledger_length().await.ok() != entries {
                return;
            }
        }
    }

    /// Whether there has been any long poll.
    pub(crate) fn was_polled(&self) -> bool {
        self.polled.load(Ordering::Relaxed)
    }

    /// The ledger's length, read from the store at most once every [`POLL_INTERVAL`].
    async fn ledger_length(&self) -> Result<u64, Error> {
        let mut cache = self.ledger.lock().await;
        if let Some(cached) = *cache
            && cached.read_at.elapsed() < POLL_INTERVAL
        {
            return Ok(cached.entries);
        }
        // A failure is cached as length 0, so that the polls waiting for the lock do not each try
        // again.
        let entries = self.call(|authority| authority.read(|txn| Ok(txn.ledger().len()?))).await;
        *cache = Some(LedgerLength {
            entries: *entries.as_ref().unwrap_or(&0),
            read_at: Instant::now(),
        });
        entries
    }
}
