//! Listing, adding and revoking approvers' keys.

use ep_core::api::{AddTerminalKey, Administered, ListApprovers, RevokeApprover};
use ep_core::base::keys::PublicKey;
use ep_core::gate::ApproverKey;
use ep_core::ledger::EventKind;
use ep_core::{Code, InputError, object};

use crate::admin::changes::{Change, administer};
use crate::caller::Permitted;
use crate::delegation::lifecycle::revoke_grants_signed_with;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for ListApprovers {
    fn perform(self, caller: &Permitted) -> Result<Vec<ApproverKey>, Error> {
        caller.read(|txn| Ok(txn.store.roster()?.0))
    }
}

impl Perform for AddTerminalKey {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        if !matches!(self.public_key, PublicKey::Ed25519(_)) {
            return Err(InputError::new("public_key: a terminal key is an Ed25519 key").into());
        }
        caller.write(move |txn, caller| {
            let change = Change::enrol(self.approver, self.public_key, None);
            administer(txn, change, &caller.admin_approval(self.recover))
        })
    }
}

impl Perform for RevokeApprover {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<Vec<ApproverKey>, Error> {
        let Self { approver, key_id, compromised, .. } = self;
        caller.write(move |txn, _| {
            let mut keys = txn.store.roster()?.0;
            keys.retain(|key| {
                key.approver == approver && key_id.as_ref().is_none_or(|id| *id == key.id)
            });
            // A key that is already revoked can still be marked as compromised.
            keys.retain(|key| {
                key.revoked_at.is_none() || (compromised && key.compromised_at.is_none())
            });
            if keys.is_empty() {
                return Err(Code::NotFound
                    .because(format!("{approver} has no such key to revoke"))
                    .into());
            }
            revoke_keys(txn, &mut keys, compromised)?;
            Ok(keys)
        })
    }
}

/// Revokes approvers' keys, their signatures on unconsumed requests, and the grants that they
/// signed.
pub(crate) fn revoke_keys(
    txn: &mut Txn<'_>,
    keys: &mut [ApproverKey],
    compromised: bool,
) -> Result<(), Error> {
    for key in keys {
        key.revoked_at.get_or_insert(txn.now);
        key.compromised_at = compromised.then_some(txn.now);
        txn.store.put_approver_key(key)?;
        txn.record(
            EventKind::Revoked,
            object! { "approver": &key.approver, "compromised": compromised, "key_id": &key.id },
        )?;
        revoke_grants_signed_with(txn, &key.id)?;
    }
    let roster = txn.store.roster()?;
    txn.update_live_requests(|request| request.drop_revoked(&roster))
}
