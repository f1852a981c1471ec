//! What only ep's own bindings, command and MCP servers need. It may change in any release.

use std::sync::Arc;

use ep_core::gate::{Outcome, RequestView};
use ep_core::{Action, Remark};

pub use crate::backend::Tags;
pub use crate::config::{Config, home_from_environment, home_with_database};
use crate::executor::block_on;
pub use crate::guard::{Attempt, Ending};
#[cfg(feature = "embedded")]
pub use crate::software_approver::SoftwareApprover;
pub use crate::wait::{Deadline, Wait};
use crate::{Call, Client, Connection, Error, Permit, guard};

/// A client with the rights of `connection`, such as an operator's.
pub fn client_on(connection: Connection) -> Client {
    Client::on_own_gate(connection)
}

/// The client that stands in for `client` at the open test gate, if there is one.
pub fn test_client(client: &Client) -> Option<Client> {
    let pinned = client.pinned();
    (!Arc::ptr_eq(&pinned.gate, &client.gate)).then_some(pinned)
}

/// [`Client::call`], with all its tags given at once.
pub fn tagged_call(client: &Client, tags: Tags) -> Call<'_> {
    let mut call = client.call();
    call.tags = tags;
    call
}

/// [`Client::consume`] if `request` was approved when last seen. Otherwise, the error says why it
/// cannot run.
pub fn consume_if_approved(
    client: &Client,
    request: RequestView,
    action: &Action,
) -> Result<Permit, Error> {
    let action = Arc::new(action.clone());
    block_on(guard::consume_if_approved(&client.pinned(), &action, request)).map(Permit::hand_over)
}

/// Reports the outcome that a model claims for a run. See [`ReportClaim`](crate::api::ReportClaim).
///
/// If this succeeds, drop the permit. If it fails, the permit can be used to try again.
pub fn report_claim(
    permit: &mut Permit,
    outcome: Outcome,
    note: Option<Remark>,
) -> Result<(), Error> {
    block_on(permit.client.gate.claim(&permit.lease, outcome, note))?;
    permit.outcome_on_drop = None;
    Ok(())
}

/// [`Permit::request`], as a value that can outlive the permit.
pub fn shared_request(permit: &Permit) -> Arc<RequestView> {
    Arc::clone(&permit.request)
}

/// Call this before the process forks. It closes an embedded gate's store and approval pages, which a
/// child must not inherit. Calls block until [`resume`]. The child must open a client of its own, and
/// neither use nor drop this one.
pub fn suspend(client: &Client) {
    client.gate.suspend();
}

/// Call this in the parent after the fork.
pub fn resume(client: &Client) {
    client.gate.resume();
}
