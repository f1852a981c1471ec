//! What a [`Client`](crate::Client) needs from a gate, whether that is one of ep's own or upstream's API.

pub(crate) mod connection;
#[cfg(feature = "embedded")]
mod pages;
pub(crate) mod upstream;

use std::fmt::Debug;
use std::time::Duration;

use async_trait::async_trait;
use ep_core::api::{
    Admission, CallResult, Confidential, Error, Lease, LostLease, Pins, Route,
    UnverifiedAttestation, UnverifiedReceipt,
};
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView};
use ep_core::{Action, DelegationId, Digest, HandshakeId, Json, Remark, RequestId};

/// What a request carries besides its action.
#[derive(Debug, Clone, Default)]
pub struct Tags {
    /// See [`Call::id`](crate::Call::id).
    pub call_id: Option<String>,
    /// See [`Call::under`](crate::Call::under).
    pub delegation: Option<DelegationId>,
    /// See [`Call::handshake`](crate::Call::handshake).
    pub handshake: Option<HandshakeId>,
    /// A note for the approvers, which they do not sign. Only [`Call::request`](crate::Call::request) sends it.
    pub note: Option<Remark>,
    /// Why a person must sign, whatever the policy allows. [`Call::request`](crate::Call::request) does not send it.
    pub signoff_reason: Option<Remark>,
    /// See [`Begin::origin`](ep_core::api::Begin#structfield.origin).
    pub origin: Option<Digest>,
}

/// A gate, as the client sees it. Before `begin` or `consume` grants a run, it must check that the gate
/// bound exactly the action that was requested.
#[async_trait]
pub(crate) trait Backend: Debug + Send + Sync {
    /// Makes a request, without consuming it.
    async fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error>;

    /// Makes a request and, if the gate can do so in the same operation, consumes it.
    async fn begin(&self, action: &Action, tags: &Tags, lease: &Secret)
    -> Result<Admission, Error>;

    async fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error>;

    /// Renews the leases, and returns those that could not be renewed because they are lost.
    async fn renew(&self, leases: Vec<Lease>) -> Result<Vec<LostLease>, Error>;

    async fn report(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Error>;

    /// Reports a success with its result. The default is for a gate that keeps no results.
    async fn report_result(
        &self,
        lease: &Lease,
        note: Option<Remark>,
        _: CallResult,
    ) -> Result<(), Error> {
        self.report(lease, Outcome::Succeeded, note).await
    }

    /// The JSON text that was reported for the run `id` by the call `call_id`.
    async fn result(&self, _id: &RequestId, _call_id: &str) -> Result<Option<Confidential>, Error> {
        Ok(None)
    }

    /// Reports the outcome that a model claims. The default is for a gate that has no claims: a model's
    /// `NotExecuted` cannot be trusted, so it is reported as `Unknown`.
    async fn claim(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Error> {
        let outcome = if outcome == Outcome::NotExecuted { Outcome::Unknown } else { outcome };
        self.report(lease, outcome, note).await
    }

    async fn get(&self, id: &RequestId) -> Result<RequestView, Error>;

    /// Returns the request if it has changed since `seen`. It may wait for up to `timeout`.
    async fn watch(
        &self,
        seen: &RequestView,
        timeout: Duration,
    ) -> Result<Option<RequestView>, Error>;

    async fn cancel(&self, id: &RequestId) -> Result<RequestView, Error>;

    async fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error>;

    async fn attestation(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error>;

    async fn pins(&self) -> Result<Pins, Error>;

    fn suspend(&self) {}

    fn resume(&self) {}

    /// Fails if the gate does not have this operation, or would ignore some of these `members`.
    fn require_support(&self, _: &Route, _members: &Json) -> Result<(), Error> {
        Ok(())
    }
}
