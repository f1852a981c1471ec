//! The client, and its calls that need no waiting. `guard/` and `wait.rs` have the others.

use std::path::Path;
use std::sync::Arc;

use ep_core::api::{UnverifiedAttestation, UnverifiedReceipt};
use ep_core::evidence::Pins;
use ep_core::gate::RequestView;
use ep_core::{Action, DelegationId, InputError, Json, RequestId};

use crate::backend::connection::OwnGate;
use crate::backend::{Backend, Tags};
use crate::heartbeat::Heartbeat;
use crate::{Builder, Callable, Connection, Error, Permit, guard};

/// One agent's client for a gate. It is cheap to clone, and safe to share between threads.
///
/// With an embedded gate, it serves the approval pages from its first pending request until it is dropped.
#[derive(Debug, Clone)]
pub struct Client {
    pub(crate) gate: Arc<dyn Backend>,
    pub(crate) heartbeat: Arc<Heartbeat>,
    /// For [`Client::send`].
    connection: Arc<Connection>,
    /// The delegation for calls that name none.
    pub(crate) delegation: Option<DelegationId>,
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
        Self { gate, heartbeat, connection: Arc::new(connection), delegation: None }
    }

    /// Requests `action` without running it. The request may be approved, pending or refused.
    pub fn request(&self, action: &Action) -> Result<RequestView, Error> {
        self.call().request(action)
    }

    /// Consumes an approved request. `action` must be the one that was requested. If several threads
    /// or processes try, exactly one gets the permit.
    pub fn consume(&self, id: &RequestId, action: &Action) -> Result<Permit, Error> {
        guard::consume(self, &Arc::new(action.clone()), id).map(Permit::hand_over)
    }

    /// The current state of one of this agent's requests.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.gate.get(id)?)
    }

    /// Withdraws one of this agent's open requests.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        Ok(self.gate.cancel(id)?)
    }

    /// The receipt of a consumed request, or the signed refusal of a refused one.
    pub fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        Ok(self.gate.receipt(id)?)
    }

    /// The signed record of how a run ended: an execution attestation if it succeeded, and otherwise
    /// an outcome notice.
    pub fn attestation(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error> {
        Ok(self.gate.attestation(id)?)
    }

    /// The public keys that verify this gate's receipts.
    pub fn pins(&self) -> Result<Pins, Error> {
        Ok(self.gate.pins()?)
    }

    /// The gate's folder, if the gate is embedded.
    pub fn home(&self) -> Option<&Path> {
        self.connection.home()
    }

    /// Calls any other operation of [`api`](crate::api) with this agent's rights, such as those on
    /// delegations, commits and handshakes.
    pub fn send<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        let members = Json::from_serialize(&operation)?;
        self.gate.require_support(&O::ROUTE, &members)?;
        if let Some(own) = &self.delegation
            && let Some(member) = O::ROUTE.delegation_member
            && members.get(member).is_null()
        {
            let problem = format!("{member}: this client acts under {own}, so name that");
            return Err(InputError::new(problem).into());
        }
        Ok(self.connection.call(operation)?)
    }

    /// Fills in the client's delegation, unless the call names another.
    pub(crate) fn with_defaults(&self, tags: Tags) -> Tags {
        Tags { delegation: tags.delegation.or_else(|| self.delegation.clone()), ..tags }
    }
}
