//! The current run, which a guarded tool can read.

use std::cell::RefCell;
use std::fmt;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use ep_core::gate::RequestView;
use ep_core::{Refusal, RequestId};
use parking_lot::Mutex;

thread_local! {
    static CURRENT: RefCell<Option<Run>> = const { RefCell::new(None) };
}

/// The run of the guarded tool that calls this. It is `None` outside a guarded tool, and in a thread or
/// task that the tool has spawned. Pass a clone to those.
///
/// ```no_run
/// # let ep = ep_client::Client::new()?;
/// ep.guard("payments.refund", 40, |amount| {
///     let run = ep_client::current().ok_or("not guarded")?;
///     Ok(println!("refunding {amount} under the key {}", run.idempotency_key()))
/// })?;
/// # Ok::<(), ep_client::Error>(())
/// ```
pub fn current() -> Option<Run> {
    CURRENT.with_borrow(Clone::clone)
}

/// One run of a guarded action. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Run(Arc<Shared>);

type Listener = Box<dyn FnOnce(&Refusal) + Send>;

struct Shared {
    request_id: RequestId,
    idempotency_key: String,
    decision: &'static str,
    lost: OnceLock<Refusal>,
    listener: Mutex<Option<Listener>>,
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").field("request_id", &self.request_id).finish_non_exhaustive()
    }
}

impl Run {
    pub(crate) fn new(request: &RequestView) -> Self {
        let idempotency_key =
            request.idempotency_key.clone().unwrap_or_else(|| request.id.to_string());
        let decision = match (request.approvals.is_empty(), &request.delegation) {
            _ if request.observed.is_some() => "observed",
            (false, _) => "signed",
            (true, Some(_)) => "delegated",
            (true, None) => "allowed",
        };
        Self(Arc::new(Shared {
            request_id: request.id.clone(),
            idempotency_key,
            decision,
            lost: OnceLock::new(),
            listener: Mutex::default(),
        }))
    }

    /// The id of the request that was consumed for this run. A retry has a different one.
    pub fn request_id(&self) -> &RequestId {
        &self.0.request_id
    }

    /// A key to send to the service that the tool calls. A run that failed or has an unknown outcome
    /// shares it with all its retries.
    pub fn idempotency_key(&self) -> &str {
        &self.0.idempotency_key
    }

    /// What let the run start: `allowed` by the policy, `delegated`, `signed` by people, or only `observed`.
    pub fn decision(&self) -> &'static str {
        self.0.decision
    }

    /// Why the run has lost its lease, if it has. That happens when the process stops renewing the lease,
    /// and a person resolves the run or a retry begins. A long tool should check before each side effect.
    pub fn lost(&self) -> Option<&Refusal> {
        self.0.lost.get()
    }

    /// Calls `listener` as soon as the lease is [lost](Run::lost), instead of logging a warning. The
    /// listener runs on the thread that renews leases, so it must not block.
    pub fn on_lost(&self, listener: impl FnOnce(&Refusal) + Send + 'static) {
        let mut slot = self.0.listener.lock();
        match self.lost() {
            Some(why) => listener(why),
            None => *slot = Some(Box::new(listener)),
        }
    }

    pub(crate) fn mark_lost(&self, why: Refusal) {
        let why = self.0.lost.get_or_init(|| why);
        let listener = self.0.listener.lock().take();
        match listener {
            Some(listener) => listener(why),
            None => tracing::warn!(request = %self.0.request_id, "{why}"),
        }
    }

    /// Calls `tool` with this as the [`current`] run.
    pub(crate) fn enter<T>(&self, tool: impl FnOnce() -> T) -> T {
        /// Puts the outer run back, also after a panic.
        struct Restore(Option<Run>);

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }

        let _outer = Restore(CURRENT.replace(Some(self.clone())));
        tool()
    }

    /// [`Run::enter`] for a future, on whichever thread polls it.
    pub(crate) async fn enter_async<T>(&self, tool: impl Future<Output = T>) -> T {
        let mut tool = pin!(tool);
        std::future::poll_fn(|context| self.enter(|| tool.as_mut().poll(context))).await
    }
}
