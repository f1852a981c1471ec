//! Storing and revoking delegations.

use ep_core::delegation::{Delegation, DelegationChain};
use ep_core::{DelegationId, Remark, RequestId};

use crate::Unavailable;
use crate::txn::Txn;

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
    txn.store.put_delegation(&delegation, was_standing)?;
    txn.store.update_end(&delegation)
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
