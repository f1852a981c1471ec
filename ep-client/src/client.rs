//! The client, and its calls that need no waiting. `guard/` and `wait.rs` have the others.

use std::path::Path;
use std::sync::Arc;

use ep_core::api::{UnverifiedAttestation, UnverifiedReceipt};
use ep_core::evidence::Pins;
use ep_core::gate::RequestView;
use ep_core::{Action, DelegationId, InputError, Json, RequestId};

use crate::backend::connection::OwnGate;
use crate::backend::{Backend, Tags};
use crate::background::Background;
use crate::executor::block_on;
use crate::heartbeat::Heartbeat;
use crate::{Builder, Callable, Connection, Error, Permit, guard};

/// One agent's client for a gate. It is cheap to clone, and safe to share between threads.
///
/// With an embedded gate, it serves the approval pages from its first pending request until it is dropped.
#[derive(Debug, Clone)]
pub struct Client {
    pub(crate) gate: Arc<dyn Backend>,
    pub(crate) heartbeat: Arc<Heartbeat>,
    pub(crate) background: Background,
    /// For [`Client::send`].
    connection: Arc<Connection>,
    /// The delegation for calls that name none.
    pub(crate) delegation: Option<DelegationId>,
    /// The agent's name at a test gate. It is `None` once the client is [pinned](Client::pinned).
    pub(crate) test_agent: Option<Arc<ep_core::AgentName>>,
}

impl Client {
    /// A client for the gate that the environment names. See [`Location`](crate::Location).
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// Starts a client whose settings are given in code.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn on_own_gate(connection: Connection) -> Self {
        Self::on(Arc::new(OwnGate::new(connection.clone())), connection)
    }

    pub(crate) fn on(gate: Arc<dyn Backend>, connection: Connection) -> Self {
        let heartbeat = Arc::new(Heartbeat::new(Arc::downgrade(&gate)));
        let background = Background::new(!connection.is_remote());
        Self {
            gate,
            heartbeat,
            background,
            connection: Arc::new(connection),
            delegation: None,
            test_agent: None,
        }
    }

    /// Requests `action` without running it. The request may be approved, pending or refused.
    pub fn request(&self, action: &Action) -> Result<RequestView, Error> {
        self.call().request(action)
    }

    /// [`Client::request`], without blocking.
    pub async fn request_async(&self, action: &Action) -> Result<RequestView, Error> {
        self.call().request_async(action).await
    }

    /// Consumes an approved request. `action` must be the one that was requested. If several threads
    /// or processes try, exactly one gets the permit.
    pub fn consume(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        block_on(self.consume_async(id, action))
    }

    /// [`Client::consume`], without blocking. If the future is dropped, a run that the gate has granted is
    /// recorded as not executed.
    pub async fn consume_async(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        guard::consume(&self.pinned(), &Arc::new(action.clone()), id).await.map(Permit::hand_over)
    }

    /// The current state of one of this agent's requests.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        block_on(self.get_async(id))
    }

    /// [`Client::get`], without blocking.
    pub async fn get_async(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.pinned().gate.get(id).await?)
    }

    /// Withdraws one of this agent's open requests.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        block_on(self.cancel_async(id))
    }

    /// [`Client::cancel`], without blocking.
    pub async fn cancel_async(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.pinned().gate.cancel(id).await?)
    }

    /// The receipt of a consumed request, or the signed refusal of a refused one.
    pub fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        block_on(self.receipt_async(id))
    }

    /// [`Client::receipt`], without blocking.
    pub async fn receipt_async(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        Ok(self.pinned().gate.receipt(id).await?)
    }

    /// The signed record of how a run ended: an execution attestation if it succeeded, and otherwise
    /// an outcome notice.
    pub fn attestation(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error> {
        block_on(self.attestation_async(id))
    }

    /// [`Client::attestation`], without blocking.
    pub async fn attestation_async(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error> {
        Ok(self.pinned().gate.attestation(id).await?)
    }

    /// The public keys that verify this gate's receipts.
    pub fn pins(&self) -> Result<Pins, Error> {
        block_on(self.pins_async())
    }

    /// [`Client::pins`], without blocking.
    pub async fn pins_async(&self) -> Result<Pins, Error> {
        Ok(self.pinned().gate.pins().await?)
    }

    /// The gate's folder, if the gate is embedded.
    pub fn home(&self) -> Option<&Path> {
        self.connection.home()
    }

    /// Calls any other operation of [`api`](crate::api) with this agent's rights, such as those on
    /// delegations, commits and handshakes.
    pub fn send<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        let client = self.pinned();
        client.require_sendable(&operation)?;
        Ok(client.connection.call(operation)?)
    }

    /// [`Client::send`], without blocking. If the future is dropped, the operation may still take effect.
    pub async fn send_async<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        let client = self.pinned();
        client.require_sendable(&operation)?;
        Ok(client.connection.call_async(operation).await?)
    }

    /// Waits until the gate has been told of this client's cancelled calls and dropped permits, or until
    /// that has failed. A process that exits waits for them by itself, for up to 30 seconds.
    pub fn flush(&self) {
        block_on(self.flush_async());
    }

    /// [`Client::flush`], without blocking.
    pub async fn flush_async(&self) {
        self.background.flush().await;
        if let Some(client) = crate::internal::test_client(self) {
            client.background.flush().await;
        }
    }

    fn require_sendable<O: Callable>(&self, operation: &O) -> Result<(), Error> {
        let members = Json::from_serialize(operation)?;
        self.gate.require_support(&O::ROUTE, &members)?;
        if let Some(own) = &self.delegation
            && let Some(member) = O::ROUTE.delegation_member
            && members.get(member).is_null()
        {
            let problem = format!("{member}: this client acts under {own}, so name that");
            return Err(InputError::new(problem).into());
        }
        Ok(())
    }

    /// Fills in the client's delegation, unless the call names another.
    pub(crate) fn with_defaults(&self, tags: Tags) -> Tags {
        Tags { delegation: tags.delegation.or_else(|| self.delegation.clone()), ..tags }
    }
}
