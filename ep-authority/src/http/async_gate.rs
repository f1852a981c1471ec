//! An async wrapper of the gate, for blocking calls and long polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

use crate::{Authority, Error, Unavailable};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often a long poll checks even if the ledger has not grown, since a deadline passes without
/// an entry.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A handle to the gate for async handlers. Clones share their state.
#[derive(Clone)]
pub(crate) struct AsyncGate {
    authority: Authority,
    closing: watch::Receiver<bool>,
    /// The ledger's length when it was last read. All long polls share it.
    ledger: Arc<Mutex<Option<LedgerLength>>>,
    polled: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
struct LedgerLength {
    entries: u64,
    read_at: Instant,
}

impl AsyncGate {
    /// Long polls end early once `closing` is true.
    pub(crate) fn new(authority: Authority, closing: watch::Receiver<bool>) -> Self {
        Self { authority, closing, ledger: Arc::default(), polled: Arc::default() }
    }

    /// Runs `operation` on the thread pool for blocking work.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Authority) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let authority = self.authority.clone();
        let finished = tokio::task::spawn_blocking(move || operation(&authority)).await;
        finished.map_err(|error| Unavailable::io("finish the operation")(error.into()))?
    }

    /// Returns once `unchanged` is false, the server is closing, or `limit` has passed.
    pub(crate) async fn wait_while(
        &self,
        limit: Duration,
        unchanged: impl Fn(&Authority) -> Result<bool, Error> + Clone + Send + 'static,
    ) -> Result<(), Error> {
        self.polled.store(true, Ordering::Relaxed);
        let started = Instant::now();
        let mut checked = None::<LedgerLength>;
        while started.elapsed() < limit && !*self.closing.borrow() {
            let entries = self.ledger_length().await?;
            if checked.is_none_or(|last| {
                last.entries != entries || last.read_at.elapsed() >= RECHECK_INTERVAL
            }) {
                checked = Some(LedgerLength { entries, read_at: Instant::now() });
                if !self.call(unchanged.clone()).await? {
                    break;
                }
            }
            sleep(POLL_INTERVAL).await;
        }
        Ok(())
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
