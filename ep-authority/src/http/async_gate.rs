//! The gate as async code uses it: calls that may block, and long polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

use crate::{Authority, Error, Unavailable};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A deadline passes with no entry in the ledger.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct AsyncGate {
    authority: Authority,
    closing: watch::Receiver<bool>,
    /// The ledger's length, and when it was read. All waiters share the one reading.
    ledger: Arc<Mutex<Option<(Instant, u64)>>>,
    waited_on: Arc<AtomicBool>,
}

impl AsyncGate {
    pub(crate) fn new(authority: Authority, closing: watch::Receiver<bool>) -> Self {
        Self { authority, closing, ledger: Arc::default(), waited_on: Arc::default() }
    }

    /// Runs an operation where it may block.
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
        self.waited_on.store(true, Ordering::Relaxed);
        let (started, mut checked) = (Instant::now(), None::<(Instant, u64)>);
        while started.elapsed() < limit && !*self.closing.borrow() {
            let entries = self.entries().await?;
            if checked.is_none_or(|(at, seen)| seen != entries || at.elapsed() >= RECHECK_INTERVAL)
            {
                checked = Some((Instant::now(), entries));
                if !self.call(unchanged.clone()).await? {
                    break;
                }
            }
            sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// Whether anyone has been following a change.
    pub(crate) fn was_waited_on(&self) -> bool {
        self.waited_on.load(Ordering::Relaxed)
    }

    async fn entries(&self) -> Result<u64, Error> {
        let mut reading = self.ledger.lock().await;
        if let Some((_, entries)) = reading.filter(|(at, _)| at.elapsed() < POLL_INTERVAL) {
            return Ok(entries);
        }
        // After a failure, the waiters in line get an old reading and not another try each.
        let entries = self.call(|authority| authority.read(|txn| Ok(txn.ledger().len()?))).await;
        *reading = Some((Instant::now(), *entries.as_ref().unwrap_or(&0)));
        entries
    }
}
