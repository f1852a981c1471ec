//! Chooses the Tokio runtime on which an HTTP request runs, and keeps a pool of connections for each.
//!
//! A connection is driven by a task of the runtime that opened it. If runtimes shared a pool, a request
//! could wait for a runtime that is blocked or gone.

use std::collections::HashMap;
use std::pin::Pin;
use std::task::Poll;

use ep_core::api::{Address, Error, Unavailable};
use ep_http::Runtime;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Id};
use tokio::task::JoinHandle;

use crate::executor::{is_blocking, unblock};

/// The pools of connections to one server.
#[derive(Debug)]
pub(crate) struct Pools {
    base: Address,
    /// For blocking calls, and for executors other than Tokio.
    own_client: reqwest::Client,
    /// Drives `own_client`. Its thread starts with the first request that needs it.
    own_runtime: Mutex<Option<Runtime>>,
    callers: Mutex<HashMap<Id, CallersPool>>,
}

#[derive(Debug)]
struct CallersPool {
    /// `None` if the runtime was built without I/O or timers.
    client: Option<reqwest::Client>,
    /// A task that never ends by itself, and so tells when the runtime has shut down.
    sentinel: Task<()>,
}

/// A task that is aborted when this is dropped.
#[derive(Debug)]
struct Task<T>(JoinHandle<T>);

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Pools {
    pub(crate) fn new(base: &Address) -> Result<Self, Error> {
        Ok(Self {
            base: base.clone(),
            own_client: ep_http::client(base)?,
            own_runtime: Mutex::default(),
            callers: Mutex::default(),
        })
    }

    /// Runs the future that `request` makes, on the caller's runtime if this is an async call under Tokio.
    /// Returns `None` if it was interrupted, and may or may not have been sent.
    pub(crate) async fn run<F>(
        &self,
        request: impl Fn(&reqwest::Client) -> F,
    ) -> Result<Option<F::Output>, Error>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        if !is_blocking()
            && let Ok(runtime) = Handle::try_current()
            && let Some(client) = self.client_for(&runtime).await?
        {
            let mut task = Task(runtime.spawn(request(&client)));
            let ended = std::future::poll_fn(|context| match Pin::new(&mut task.0).poll(context) {
                // The call was cancelled, and goes on in the background. Its runtime may never run again.
                Poll::Pending if is_blocking() => Poll::Ready(None),
                polled => polled.map(Some),
            });
            match ended.await {
                // Tokio cannot be asked whether it has I/O and timers. Without them, it panics before it sends.
                Some(Err(error)) if error.is_panic() => {
                    self.callers.lock().entry(runtime.id()).and_modify(|pool| pool.client = None);
                }
                ended => return Ok(ended.and_then(Result::ok)),
            }
        }
        let mut task = Task(self.own_handle()?.spawn(request(&self.own_client)));
        Ok((&mut task.0).await.ok())
    }

    async fn client_for(&self, runtime: &Handle) -> Result<Option<reqwest::Client>, Error> {
        {
            let mut callers = self.callers.lock();
            callers.retain(|_, pool| !pool.sentinel.0.is_finished());
            if let Some(pool) = callers.get(&runtime.id()) {
                return Ok(pool.client.clone());
            }
        }
        // A new client reads the system's root certificates from the disk.
        let base = self.base.clone();
        let client = Some(unblock(move || ep_http::client(&base)).await?);
        let pool = CallersPool { client, sentinel: Task(runtime.spawn(std::future::pending())) };
        let client = self.callers.lock().entry(runtime.id()).or_insert(pool).client.clone();
        // The call may have moved to the background meanwhile.
        Ok(if is_blocking() { None } else { client })
    }

    fn own_handle(&self) -> Result<Handle, Unavailable> {
        let mut slot = self.own_runtime.lock();
        let runtime = match &mut *slot {
            Some(runtime) => runtime,
            None => {
                let mut builder = Builder::new_multi_thread();
                let built = Runtime::build(builder.worker_threads(1).thread_name("ep-http"));
                slot.insert(built.map_err(Unavailable::io("start a thread"))?)
            }
        };
        Ok(runtime.handle().clone())
    }
}
