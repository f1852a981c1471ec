//! Runs one piece of async code in two ways: blocking, or on the caller's executor.
//!
//! A blocking call is its async form under [`block_on`]. There, [`unblock`] and [`sleep`] do their work
//! on the calling thread, so the call never changes threads and needs no executor to be free.

use std::cell::Cell;
use std::time::Duration;

use futures_lite::{Stream, StreamExt as _};

thread_local! {
    static IS_BLOCKING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside [`block_on`].
pub(crate) fn is_blocking() -> bool {
    IS_BLOCKING.get()
}

/// Runs `future` to its end on this thread, which may be one of an executor's.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    /// Puts the outer mode back, also after a panic.
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_BLOCKING.set(self.0);
        }
    }

    let _outer = Restore(IS_BLOCKING.replace(true));
    // Tokio makes a busy task yield to its runtime, which could never resume a task that blocks it.
    futures_lite::future::block_on(tokio::task::unconstrained(future))
}

/// [`block_on`] for each item of `stream`.
pub(crate) fn iterate<T>(mut stream: impl Stream<Item = T> + Unpin) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || block_on(stream.next()))
}

/// Runs `work`, which blocks, on a thread of a pool. A blocking call runs it on its own thread.
pub(crate) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if is_blocking() { work() } else { blocking::unblock(work).await }
}

/// [`unblock`] for a whole future, which then runs as a blocking call does.
pub(crate) async fn offload<T: Send + 'static>(
    future: impl Future<Output = T> + Send + 'static,
) -> T {
    if is_blocking() { future.await } else { blocking::unblock(|| block_on(future)).await }
}

pub(crate) async fn sleep(pause: Duration) {
    if is_blocking() {
        std::thread::sleep(pause);
    } else if !pause.is_zero() {
        futures_timer::Delay::new(pause).await;
    }
}
