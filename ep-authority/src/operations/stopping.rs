//! Stopping things, which needs nobody's signature.

use ep_core::api::{Cancel, Count, Freeze, Permission, Reject, RevokeApprover};
use ep_core::gate::{ApproverKey, Rejecter, Request, RequestView};
use ep_core::ledger::EventKind;
use ep_core::{Code, Remark, object};

use crate::caller::Permitted;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Perform};

impl Perform for Cancel {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        caller.write(|work| {
            let mut request = caller.own_or(Permission::Admin, work, &self.id)?;
            work.apply(&mut request, Request::cancel)?;
            caller.view(work, &request)
        })
    }
}

impl Perform for Reject {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Id(&self.id))?;
            let by = caller.key().map_or(Rejecter::Operator, |key| Rejecter::Key(key.name.clone()));
            work.apply(&mut request, |request, now| request.reject(by, self.comment, now))?;
            caller.view(work, &request)
        })
    }
}

impl Perform for Freeze {
    fn perform(self, caller: &Permitted<'_>) -> Result<Count, Error> {
        let ended = caller.write(|work| {
            let (now, mut count) = (work.now, 0);
            work.change_settings(|settings| settings.frozen_at = Some(now))?;
            work.record(
                EventKind::Frozen,
                object! {}.with_some("reason", self.reason.as_ref().map(Remark::as_str)),
            )?;
            work.each_live(|request| count += usize::from(request.freeze(now)))?;
            Ok(Count { count })
        })?;
        // What has expired unrecorded must not wake either, should the clock step back.
        if let Err(error) = caller.catch_up() {
            tracing::warn!(%error, "frozen, but earlier expiries could not be recorded");
        }
        Ok(ended)
    }
}

impl Perform for RevokeApprover {
    fn perform(self, caller: &Permitted<'_>) -> Result<Vec<ApproverKey>, Error> {
        let Self { approver, key_id, compromised, .. } = self;
        caller.write(|work| {
            let mut keys = work.store.roster()?.0;
            keys.retain(|key| {
                key.approver == approver && key_id.as_ref().is_none_or(|id| *id == key.id)
            });
            keys.retain(|key| {
                key.revoked_at.is_none() || compromised && key.compromised_at.is_none()
            });
            if keys.is_empty() {
                return Err(Code::NotFound
                    .because(format!("{approver} has no such key to revoke"))
                    .into());
            }
            work.revoke(&mut keys, compromised).map(|()| keys)
        })
    }
}

impl Work<'_> {
    /// Ends approvers' keys, with their unspent approvals and the grants that they signed.
    pub(crate) fn revoke(
        &mut self,
        keys: &mut [ApproverKey],
        compromised: bool,
    ) -> Result<(), Error> {
        for key in keys {
            key.revoked_at.get_or_insert(self.now);
            key.compromised_at = compromised.then_some(self.now);
            self.store.put_key(key)?;
            self.record(EventKind::Revoked, object! { "approver": &key.approver, "compromised": compromised, "key_id": &key.id })?;
            self.revoke_grants_signed_with(&key.id)?;
        }
        let roster = self.store.roster()?;
        self.each_live(|request| request.drop_revoked(&roster))
    }
}
