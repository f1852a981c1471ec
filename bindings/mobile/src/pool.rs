//! The one place where a call that does I/O becomes a future.

use ep_facade::Fault;

use crate::error::Result;

/// Runs `work` on a pool of threads. If the future is dropped, work that has begun still finishes.
pub(crate) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> std::result::Result<T, Fault> + Send + 'static,
) -> Result<T> {
    Ok(blocking::unblock(work).await?)
}
