//! Listing, adding and revoking approvers' keys.

use std::collections::BTreeSet;

use ep_core::api::{
    AddTerminalKey, Administered, GetGuestPins, ListApprovers, Permission, Pins, RevokeApprover,
};
use ep_core::base::keys::PublicKey;
use ep_core::gate::ApproverKey;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::forbidden;
use ep_core::{Code, InputError, object};

use crate::admin::changes::{Change, administer};
use crate::caller::Permitted;
use crate::delegation::lifecycle::revoke_grants_signed_with;
use crate::pins::pins;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for ListApprovers {
    fn perform(self, caller: &Permitted) -> Result<Vec<ApproverKey>, Error> {
        caller.read(|txn| Ok(txn.store.roster()?.0))
    }
}

impl Perform for GetGuestPins {
    fn perform(self, caller: &Permitted) -> Result<Pins, Error> {
        if self.guest.is_none() && !caller.holds(Permission::Audit) {
            return Err(forbidden("only a key with `audit` lists every guest; name one").into());
        }
        caller.long_read(|txn| {
            let keys = match &self.guest {
                Some(guest) => txn.store.guest_keys(guest)?,
                None => txn.store.all_guest_keys()?,
            };
            let mut pins = pins(txn)?;
            pins.guest_keys = keys.iter().map(|key| (key.id.clone(), key.pin())).collect();
            Ok(pins)
        })
    }
}

impl Perform for AddTerminalKey {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        if !matches!(self.public_key, PublicKey::Ed25519(_)) {
            return Err(InputError::new("public_key: a terminal key is an Ed25519 key").into());
        }
        if self.approver.is_guest() {
            return Err(InputError::new("approver: a guest signs with a passkey").into());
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
            let mut keys = txn.store.keys_of(&approver)?;
            keys.retain(|key| key_id.as_ref().is_none_or(|id| *id == key.id));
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
    for key in &mut *keys {
        key.revoked_at.get_or_insert(txn.now);
        key.compromised_at = compromised.then_some(txn.now);
        txn.store.put_approver_key(key)?;
        txn.record(
            EventKind::Revoked,
            object! { "approver": &key.approver, "compromised": compromised, "key_id": &key.id },
        )?;
        revoke_grants_signed_with(txn, &key.id)?;
    }
    let revoked = BTreeSet::from_iter(keys.iter().map(|key| key.id.as_str()));
    txn.update_live_requests(|request| request.drop_revoked(|key_id| revoked.contains(key_id)))
}
