//! Making and ending delegations.

use ep_core::delegation::{Delegation, DelegationChain, DelegationView};
use ep_core::{DelegationId, Digest, Remark, RequestId};

use crate::Unavailable;
use crate::base::signing_keys::KeyFor;
use crate::txn::Txn;

/// Whoever has a link can propose, and each proposal is announced to the approvers.
const MAX_PROPOSALS_A_REQUEST: u8 = 5;

/// The grants that have been proposed from the page of request `id`, and the key for one more.
pub(crate) fn proposals_from(
    txn: &mut Txn<'_>,
    id: &RequestId,
) -> Result<(Vec<RequestId>, Option<Digest>), Unavailable> {
    let mut proposals = Vec::new();
    for slot in 0..MAX_PROPOSALS_A_REQUEST {
        let slot = txn.shared.key.token(&["similar", id.as_str(), &slot.to_string()]);
        match txn.store.request_of_call(slot)? {
            Some(proposal) => proposals.push(proposal.id().clone()),
            None => return Ok((proposals, Some(slot))),
        }
    }
    Ok((proposals, None))
}

pub(crate) fn add_delegation(
    txn: &mut Txn<'_>,
    delegation: &Delegation,
) -> Result<(), Unavailable> {
    let (kind, details) = delegation.opening();
    let seq = txn.record(kind, details)?;
    txn.store.add_delegation(seq, delegation)
}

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

/// What is left of a grant is an unspent approval, and ends with the key that signed it.
pub(crate) fn revoke_grants_signed_with(
    txn: &mut Txn<'_>,
    key_id: &str,
) -> Result<(), Unavailable> {
    let mut grants =
        txn.store.grants(txn.now)?.into_iter().filter(|grant| grant.is_signed_with(key_id));
    let reason = "a key that signed it was revoked".parse().ok();
    grants.try_for_each(|grant| revoke_delegation(txn, grant, Option::clone(&reason)))
}

/// What the request `id` granted, if anything.
pub(crate) fn delegation_granted_by(
    txn: &mut Txn<'_>,
    id: &RequestId,
) -> Result<Option<DelegationChain>, Unavailable> {
    txn.store.chain(&DelegationId::granted_by(id))
}

pub(crate) fn delegation_view(txn: &Txn<'_>, chain: &DelegationChain) -> DelegationView {
    chain.view(txn.now, || txn.signing_key(KeyFor::Revoker))
}
