//! What a [`Client`](crate::Client) needs of a gate, whether it is ours or upstream's.

mod own;
#[cfg(feature = "embedded")]
mod pages;
mod upstream;

use std::fmt::Debug;
use std::time::Duration;

use ep_core::api::{Admission, Error, Lease, LostLease, Pins, Route};
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView};
use ep_core::{Action, DelegationId, HandshakeId, Json, Remark, RequestId};
pub(crate) use own::Own;
pub(crate) use upstream::Upstream;

/// What a call says of itself, besides its action.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tags {
    pub(crate) call_id: Option<String>,
    pub(crate) delegation: Option<DelegationId>,
    pub(crate) handshake: Option<HandshakeId>,
    /// Only an ask carries it.
    pub(crate) note: Option<Remark>,
}

/// Whatever grants a run has first made sure that the gate bound exactly the action asked for.
pub(crate) trait Backend: Debug + Send + Sync {
    fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error>;

    /// Asks and, if it can do so in the same step, consumes.
    fn begin(&self, action: &Action, tags: &Tags, lease: &Secret) -> Result<Admission, Error>;

    fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error>;

    /// Returns those that can no longer be renewed.
    fn renew(&self, leases: Vec<Lease>) -> Result<Vec<LostLease>, Error>;

    fn report(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error>;

    /// A gate that cannot tell a claim from a report is told no more than a claim can mean.
    fn claim(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        let meant = if outcome == Outcome::NotExecuted { Outcome::Unknown } else { outcome };
        self.report(lease, meant, note)
    }

    fn get(&self, id: &RequestId) -> Result<RequestView, Error>;

    /// The request, if it has changed since `seen`. It may take up to `patience` to say no.
    fn watch(&self, seen: &RequestView, patience: Duration) -> Result<Option<RequestView>, Error>;

    fn cancel(&self, id: &RequestId) -> Result<RequestView, Error>;

    fn receipt(&self, id: &RequestId) -> Result<Json, Error>;

    fn attestation(&self, id: &RequestId) -> Result<Json, Error>;

    fn pins(&self) -> Result<Pins, Error>;

    fn suspend(&self) {}

    fn resume(&self) {}

    /// Refuses an operation, with these `members`, that the gate would carry out only in part.
    fn require_support(&self, _: &Route, _members: &Json) -> Result<(), Error> {
        Ok(())
    }
}
