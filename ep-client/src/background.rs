//! Finishes the steps that must not stop halfway, when their futures are dropped.
//!
//! A step that takes a grant or reports an outcome goes on as a blocking call, on a thread of a pool. So
//! a cancellation does not block the executor, and the step needs nothing more from that executor.

use std::ffi::c_int;
use std::pin::Pin;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use ep_core::Action;
use futures_lite::FutureExt as _;
use futures_lite::future::Boxed;
use tokio::sync::watch;

use crate::executor::{block_on, offload};

/// How long the process waits for unfinished steps when it exits.
const EXIT_TIMEOUT: Duration = Duration::from_secs(30);

/// The number of unfinished steps of all clients.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);
/// The process whose threads run those steps. A forked child inherits the count, but not the threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// One client's steps that go on after their futures were dropped.
#[derive(Debug, Clone)]
pub(crate) struct Background {
    /// The action of each such step.
    actions: watch::Sender<Vec<Arc<Action>>>,
    is_embedded: bool,
}

impl Background {
    pub(crate) fn new(is_embedded: bool) -> Self {
        Self { actions: watch::Sender::default(), is_embedded }
    }

    /// Returns `step` as a future that is finished in the background if it is dropped, even before
    /// its first poll. Its output is then dropped there.
    pub(crate) fn shield<T: Send + 'static>(
        &self,
        action: &Arc<Action>,
        step: Boxed<T>,
    ) -> Shielded<T> {
        // An embedded step moves to the pool as a whole, so a new lease is renewed even if the executor
        // is too busy to take the permit.
        let step = if self.is_embedded { offload(step).boxed() } else { step };
        Shielded { step: Some(step), action: Arc::clone(action), background: self.clone() }
    }

    /// Waits until no step is left.
    pub(crate) async fn flush(&self) {
        let _ = self.actions.subscribe().wait_for(Vec::is_empty).await;
    }

    /// Waits until no step for `action` is left. A retry would otherwise find the cancelled call running.
    pub(crate) async fn flush_action(&self, action: &Action) {
        let is_done = |actions: &Vec<Arc<Action>>| actions.iter().all(|each| **each != *action);
        let _ = self.actions.subscribe().wait_for(is_done).await;
    }
}

/// See [`Background::shield`].
pub(crate) struct Shielded<T: Send + 'static> {
    /// `None` once it has finished or panicked.
    step: Option<Boxed<T>>,
    action: Arc<Action>,
    background: Background,
}

impl<T: Send + 'static> Future for Shielded<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let Some(mut step) = self.step.take() else { return Poll::Pending };
        let polled = step.poll(context);
        if polled.is_pending() {
            self.step = Some(step);
        }
        polled
    }
}

impl<T: Send + 'static> Drop for Shielded<T> {
    fn drop(&mut self) {
        if let Some(step) = self.step.take() {
            let entry = Entry::new(&self.background, &self.action);
            let finish = move || {
                block_on(async { drop(step.await) });
                drop(entry);
            };
            blocking::unblock(finish).detach();
        }
    }
}

/// Lists one step as unfinished, for as long as it exists.
struct Entry {
    background: Background,
    action: Arc<Action>,
}

impl Entry {
    fn new(background: &Background, action: &Arc<Action>) -> Self {
        wait_at_exit();
        UNFINISHED.fetch_add(1, Ordering::SeqCst);
        background.actions.send_modify(|actions| actions.push(Arc::clone(action)));
        Self { background: background.clone(), action: Arc::clone(action) }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.background.actions.send_modify(|actions| {
            if let Some(index) = actions.iter().position(|each| Arc::ptr_eq(each, &self.action)) {
                actions.swap_remove(index);
            }
        });
        UNFINISHED.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Makes the process wait for unfinished steps when it exits. Waiting when the last client is dropped
/// would not do: a cancelled task may own that client, and a static one is never dropped.
fn wait_at_exit() {
    #[expect(unsafe_code, reason = "this is the C standard's signature, and any argument is safe")]
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }

    extern "C" fn wait() {
        let started = Instant::now();
        while UNFINISHED.load(Ordering::SeqCst) > 0
            && PROCESS.load(Ordering::SeqCst) == std::process::id()
            && started.elapsed() < EXIT_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        PROCESS.store(std::process::id(), Ordering::SeqCst);
        atexit(wait);
    });
}
