use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_core::api::{self, Lease, Unavailable};
use ep_core::base::keys::Secret;
use ep_core::evidence::Pins;
use ep_core::gate::{RequestView, Status};
use ep_core::{Action, Code, DelegationId, Json, RequestId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::Backend;
use crate::heartbeat::Heartbeat;
use crate::{Builder, Call, Callable, Connection, Error, Permit, ToolError};

/// How often a waiting caller looks for the decision.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// One agent's way to the gate. Cheap to clone, and safe to share between threads.
///
/// Embedded, it keeps the approvers' pages served from its first pending request until it is dropped.
#[derive(Debug, Clone)]
pub struct Client {
    pub(crate) gate: Arc<dyn Backend>,
    pub(crate) heartbeat: Arc<Heartbeat>,
    connection: Connection,
    /// Every call is made under it.
    pub(crate) delegation: Option<DelegationId>,
}

impl Client {
    /// The gate that the environment gives: see [`Location`](crate::Location).
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// A client with settings of the program's own.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn on(gate: impl Backend + 'static, connection: Connection) -> Self {
        let gate: Arc<dyn Backend> = Arc::new(gate);
        Self {
            heartbeat: Arc::new(Heartbeat::new(Arc::downgrade(&gate))),
            gate,
            connection,
            delegation: None,
        }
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
            request =
                self.watch(&request, timeout.saturating_sub(started.elapsed()))?.unwrap_or(request);
        }
        Ok(request)
    }

    /// One step of a wait: the request, if it has changed since `seen`. It takes a tenth of a second
    /// and, against a server, up to `patience` more.
    pub fn watch(
        &self,
        seen: &RequestView,
        patience: Duration,
    ) -> Result<Option<RequestView>, Error> {
        std::thread::sleep(POLL_INTERVAL);
        Ok(self.gate.watch(seen, patience)?)
    }

    /// Spends an approved request on `action`, which must be the one that was asked for. Of all who
    /// try, in any thread or process, one gets the permit.
    pub fn consume(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        self.reserve(id, action).map(Permit::handed_over)
    }

    /// [`Client::consume`] if `request`, as it was last seen, is approved. Otherwise, why not.
    pub fn proceed(&self, request: &RequestView, action: &Action) -> Result<Permit, Error> {
        crate::call::proceed(self, action, request).map(Permit::handed_over)
    }

    pub(crate) fn reserve(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        let lease = new_lease()?;
        match self.gate.consume(id, action, &lease) {
            Ok(request) => Permit::new(self, Lease::new(id.clone(), lease), request, action),
            Err(api::Error::Refused(refusal)) if refusal.code == Code::Pending => {
                Err(Error::Pending(Box::new(self.get(id)?)))
            }
            Err(api::Error::Refused(refusal)) => Err(Error::refused(refusal, Some(id.clone()))),
            Err(error) => Err(error.into()),
        }
    }

    /// One of this agent's requests, as it stands.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.gate.get(id)?)
    }

    /// Withdraws one of this agent's open requests.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.gate.cancel(id)?)
    }

    /// The receipt of a consumed request, or the signed refusal of a refused one.
    pub fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        Ok(self.gate.receipt(id)?)
    }

    /// The signed account of how a run ended: an execution attestation if it succeeded, and
    /// otherwise an outcome notice.
    pub fn attestation(&self, id: &RequestId) -> Result<Json, Error> {
        Ok(self.gate.attestation(id)?)
    }

    /// The folder of its gate, if that is embedded.
    pub fn home(&self) -> Option<&std::path::Path> {
        self.connection.home()
    }

    /// Before the process forks: closes an embedded gate's store and pages, which a child must not
    /// inherit. Calls wait until [`Client::resume`]. The child makes a client of its own, and must
    /// neither use nor drop this one.
    pub fn suspend(&self) {
        self.gate.suspend();
    }

    /// After the fork, in the parent.
    pub fn resume(&self) {
        self.gate.resume();
    }

    /// Carries out any other operation of [`api`](crate::api) with this agent's rights, such as those
    /// on delegations, commits and handshakes.
    pub fn send<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        let members = Json::from_serialize(&operation)?;
        self.gate.require_support(&O::ROUTE, &members)?;
        if let Some((own, member)) = self.delegation.as_ref().zip(O::ROUTE.delegation_member)
            && members.get(member).is_null()
        {
            return Err(ep_core::InputError::new(format!(
                "{member}: this client acts under {own}, so name that"
            ))
            .into());
        }
        Ok(self.connection.call(operation)?)
    }

    /// The public keys that verify this gate's receipts.
    pub fn pins(&self) -> Result<Pins, Error> {
        Ok(self.gate.pins()?)
    }
}

pub(crate) fn new_lease() -> Result<Secret, Unavailable> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Unavailable::failed("get random bytes", error))?;
    Ok(Secret::new(bytes))
}
