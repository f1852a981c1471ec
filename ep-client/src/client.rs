use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_authority::pages::Host;
use ep_authority::{Agent, Authority};
use ep_core::evidence::Pins;
use ep_core::gate::{Code, RequestView, Status};
use ep_core::{Action, AgentName, Json, RequestId};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::heartbeat::Heartbeat;
use crate::{Builder, Call, Error, Permit, ToolError};

/// How often a waiting caller looks for the decision.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// One agent's way to the gate. Cheap to clone, and safe to share between threads.
///
/// From its first pending request until it is dropped, it keeps the approvers' pages served.
#[derive(Debug, Clone)]
pub struct Client(pub(crate) Arc<Embedded>);

#[derive(Debug)]
pub(crate) struct Embedded {
    pub(crate) agent: Agent,
    pub(crate) heartbeat: Heartbeat,
    authority: Authority,
    pages: Mutex<Option<Host>>,
}

impl Client {
    /// The gate and the agent's name that the environment gives: `EP_HOME` and `EP_AGENT`.
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// A client with settings of the program's own.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn embedded(authority: Authority, agent: AgentName) -> Result<Self, Error> {
        let agent = authority.agent(agent)?;
        Ok(Self(Arc::new(Embedded {
            heartbeat: Heartbeat::new(agent.clone()),
            agent,
            authority,
            pages: Mutex::default(),
        })))
    }

    /// Runs `tool` if the gate lets `name` run with `args`, and records how it went.
    ///
    /// The tool is given `args` as they were hashed. If it returns an error or panics, it may have
    /// had its effect all the same, so the same action then needs a person. A tool that knows
    /// better returns [`NotExecuted`](crate::NotExecuted).
    pub fn guard<A, T>(
        &self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
    {
        self.call().guard(name, args, tool)
    }

    /// [`Client::guard`] for an async tool, on any executor, which it does not block. Dropping the
    /// future while the tool runs leaves the outcome unknown.
    pub async fn guard_async<A, T, F>(
        &self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> F,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        F: Future<Output = Result<T, ToolError>>,
    {
        self.call().guard_async(name, args, tool).await
    }

    /// Options for one call: its id, and whether to wait for the person.
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }

    /// Asks for `action` without running it. The answer may be approved, pending or refused.
    pub fn request(&self, action: &Action) -> Result<RequestView, Error> {
        self.call().request(action)
    }

    /// Returns the request once it is no longer pending, or as it is when `timeout` is up.
    pub fn wait(&self, id: &RequestId, timeout: Duration) -> Result<RequestView, Error> {
        let (started, mut request) = (Instant::now(), self.get(id)?);
        while request.status == Status::Pending && started.elapsed() < timeout {
            std::thread::sleep(POLL_INTERVAL);
            request = self.0.agent.poll(&request)?.unwrap_or(request);
        }
        Ok(request)
    }

    /// Spends an approved request on `action`, which must be the one that was asked for. Of all who
    /// try, in any thread or process, one gets the permit.
    pub fn consume(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        self.reserve(id, action).map(Permit::handed_over)
    }

    pub(crate) fn reserve(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        match self.0.agent.consume(id, action) {
            Ok(grant) => Permit::new(self, grant, action),
            Err(ep_authority::Error::Refused(refusal)) if refusal.code == Code::Pending => {
                Err(Error::Pending(Box::new(self.get(id)?)))
            }
            Err(ep_authority::Error::Refused(refusal)) => {
                Err(Error::refused(refusal, Some(id.clone())))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// One of this agent's requests, as it stands.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.with_pages(self.0.agent.get(id)?)
    }

    /// Withdraws one of this agent's open requests.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.0.agent.cancel(id)?)
    }

    /// The receipt of a consumed request, or the signed refusal of a refused one.
    pub fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        Ok(self.0.agent.receipt(id)?)
    }

    /// The signed account of how a run ended: an execution attestation if it succeeded, and
    /// otherwise an outcome notice.
    pub fn attestation(&self, id: &RequestId) -> Result<Json, Error> {
        Ok(self.0.agent.attestation(id)?)
    }

    /// The public keys that verify this gate's receipts.
    pub fn pins(&self) -> Result<Pins, Error> {
        Ok(self.0.authority.pins()?)
    }

    /// Makes sure that a pending request's link works before anyone is given it.
    pub(crate) fn with_pages(&self, mut request: RequestView) -> Result<RequestView, Error> {
        if request.status != Status::Pending {
            return Ok(request);
        }
        let mut pages = self.0.pages.lock();
        if pages.is_some() {
            return Ok(request);
        }
        // Where this process may not listen, `ep approve` can still serve them.
        *pages = Host::start(&self.0.authority)
            .inspect_err(|error| tracing::warn!(%error, "cannot serve the pages"))
            .ok();
        // Starting them may have moved them.
        request.url = self.0.agent.get(&request.id)?.url;
        Ok(request)
    }
}
