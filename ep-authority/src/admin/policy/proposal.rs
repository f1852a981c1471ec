//! Opening the request that approvers must sign for a new version of the policy.

use ep_core::api::PolicyProposal;
use ep_core::gate::{Request, RequestOptions, RequestView, Status};
use ep_core::policy::Policy;
use ep_core::{Action, AgentName, Digest, InputError, RequestId};

use crate::Error;
use crate::admin::changes::{Change, propose};
use crate::gate::decide::review_request;
use crate::policy::current::require_in_force;
use crate::policy::difference;
use crate::policy::waiting::Among;
use crate::txn::Txn;

/// A new version that is ready to be proposed.
#[derive(Clone)]
pub(super) struct Proposal {
    replaces: Digest,
    policy_hash: Digest,
    action: Action,
}

/// A proposal's request, and the one that was cancelled to make way for it.
pub(super) struct Opened {
    pub(super) request: RequestView,
    pub(super) superseded: Option<RequestId>,
}

impl Proposal {
    /// Compares the two versions, which is too slow for the write lock.
    pub(super) fn new(present: &Policy, new: &Policy, source: String) -> Result<Self, InputError> {
        let change = Change::Policy(difference::proposal(present, new, source));
        let action = change.to_action().map_err(|error| {
            InputError::new(format!(
                "the difference is too large to sign ({error}); make the change in several steps"
            ))
        })?;
        Ok(Self { replaces: present.hash(), policy_hash: new.hash(), action })
    }

    /// The newest proposal, if it was for the same change.
    pub(super) fn earlier(&self, txn: &mut Txn<'_>) -> Result<Option<Request>, Error> {
        let Some(mut request) = Among::All.newest(txn)? else { return Ok(None) };
        txn.attach_action(&mut request)?;
        let action = request.action();
        let is_same = PolicyProposal::asked_by(action.name.as_str(), action.parameters.as_ref())
            .is_some_and(|it| it.replaces == self.replaces && it.policy_hash == self.policy_hash);
        Ok(is_same.then_some(request))
    }

    /// Opens the request, and cancels any other that waits. If the same change already waits, that
    /// request is the answer, and keeps its signatures.
    pub(super) fn open(self, txn: &mut Txn<'_>) -> Result<Opened, Error> {
        require_in_force(txn, self.replaces)?;
        if let Some(mut earlier) = self.earlier(txn)? {
            review_request(txn, &mut earlier)?;
            if earlier.status() == Status::Pending {
                return Ok(Opened { request: txn.view(&earlier)?, superseded: None });
            }
        }
        let request = propose(txn, &AgentName::operator(), self.action, RequestOptions::default())?;
        let superseded = Among::All.withdraw(txn)?;
        Among::All.set_newest(txn, &request.id)?;
        Ok(Opened { request, superseded })
    }
}
