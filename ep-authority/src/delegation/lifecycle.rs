//! Storing, revoking and viewing delegations, and finding the grants proposed for a request.

use ep_core::delegation::{Delegation, DelegationChain, DelegationView};
use ep_core::{DelegationId, Digest, Remark, RequestId};

use crate::Unavailable;
use crate::base::signing_keys::KeyFor;
use crate::txn::Txn;

/// Proposals are limited because anyone with the page's link can make one, and each notifies the
/// approvers.
const MAX_PROPOSALS_PER_REQUEST: u8 = 5;

/// The grants that have been proposed from one request's page.
pub(crate) struct Proposals {
    /// The request that holds each proposal.
    pub(crate) ids: Vec<RequestId>,
    /// The call key under which to store one more, unless the limit is reached.
    pub(crate) free_slot: Option<Digest>,
}

/// The grants that have been proposed from the page of request `id`.
pub(crate) fn proposals_from(txn: &mut Txn<'_>, id: &RequestId) -> Result<Proposals, Unavailable> {
    let mut ids = Vec::new();
    for slot in 0..MAX_PROPOSALS_PER_REQUEST {
        let slot = txn.shared.key.token(&["similar", id.as_str(), &slot.to_string()]);
        match txn.store.request_of_call(slot)? {
            Some(proposal) => ids.push(proposal.id().clone()),
            None => return Ok(Proposals { ids, free_slot: Some(slot) }),
        }
    }
    Ok(Proposals { ids, free_slot: None })
}

/// Logs and stores a new delegation.
pub(crate) fn add_delegation(
    txn: &mut Txn<'_>,
    delegation: &Delegation,
) -> Result<(), Unavailable> {
    let (kind, details) = delegation.created_event();
    let seq = txn.record(kind, details)?;
    txn.store.add_delegation(seq, delegation)
}

/// Revokes `delegation` and logs that, unless it is already revoked.
pub(crate) fn revoke_delegation(
    txn: &mut Txn<'_>,
    mut delegation: Delegation,
    reason: Option<Remark>,
) -> Result<(), Unavailable> {
    let was_standing = delegation.is_standing();
    let Some((kind, details)) = delegation.revoke(reason, txn.now) else { return Ok(()) };
    txn.record(kind, details)?;
    txn.store.put_delegation(&delegation, was_standing)
}

/// Revokes every unexpired grant that the key `key_id` signed. The unused part of a grant is an
/// unspent approval, so it ends when its key is revoked.
pub(crate) fn revoke_grants_signed_with(
    txn: &mut Txn<'_>,
    key_id: &str,
) -> Result<(), Unavailable> {
    let reason: Option<Remark> = "a key that signed it was revoked".parse().ok();
    for grant in txn.store.grants(txn.now)? {
        if grant.is_signed_with(key_id) {
            revoke_delegation(txn, grant, reason.clone())?;
        }
    }
    Ok(())
}

/// The delegation that the request `id` created, if any.
pub(crate) fn delegation_granted_by(
    txn: &mut Txn<'_>,
    id: &RequestId,
) -> Result<Option<DelegationChain>, Unavailable> {
    txn.store.chain(&DelegationId::granted_by(id))
}

/// The API's view of the last delegation in `chain`.
pub(crate) fn delegation_view(txn: &Txn<'_>, chain: &DelegationChain) -> DelegationView {
    chain.view(txn.now, || txn.signing_key(KeyFor::Revoker))
}
