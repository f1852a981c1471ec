//! The policy, the signing keys, and the changes that need a sanction.

use ep_core::api::{
    Administered, Done, Erase, GetInbox, GetOverview, Inbox, Overview, Resolve, RotateSigningKeys,
    Unfreeze,
};
use ep_core::ledger::EventKind;

use super::changes::administer;
use super::site::inbox_token;
use crate::admin::changes::Change;
use crate::base::signing_keys::Signing;
use crate::caller::Permitted;
use crate::erasure::WHAT_STAYS;
use crate::pins::public_keys;
use crate::{Error, Perform};

impl Perform for GetOverview {
    fn perform(self, caller: &Permitted) -> Result<Overview, Error> {
        caller.read(|txn| {
            Ok(Overview {
                origin: txn.settings.site.origin().to_owned(),
                frozen_at: txn.settings.frozen_at,
                restored: txn.settings.restored,
                live_signoffs: txn.store.live_pages(txn.now)?.0,
                entries: txn.ledger().len()?,
            })
        })
    }
}

impl Perform for GetInbox {
    fn perform(self, caller: &Permitted) -> Result<Inbox, Error> {
        caller.read(|txn| {
            Ok(Inbox { url: format!("{}/inbox/{}", txn.settings.site.origin(), inbox_token(txn)) })
        })
    }
}

impl Perform for RotateSigningKeys {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            let mut signing =
                Signing { salt: Signing::new()?.salt, ..txn.settings.signing.clone() };
            signing.earlier.push(public_keys(txn));
            if self.compromised {
                signing.revoked.append(&mut signing.earlier);
            }
            txn.change_settings(|settings| settings.signing = signing)?;
            let details = public_keys(txn).to_json().with("compromised", self.compromised);
            txn.record(EventKind::KeysRotated, details)?;
            Ok(Done {})
        })
    }
}

impl Perform for Resolve {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        let Self { id, took_effect, note, recover, .. } = self;
        caller.write(move |txn, caller| {
            administer(
                txn,
                Change::Resolve { request: id, took_effect, note },
                &caller.admin_approval(recover),
            )
        })
    }
}

impl Perform for Unfreeze {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        caller.write(move |txn, caller| {
            let Some(frozen_at) = txn.settings.frozen_at else {
                return Ok(Administered { pending: None, notice: None });
            };
            let notice = txn.settings.restored.map(|backup| backup.warning());
            let change = Change::Unfreeze { frozen_at, warning: notice.clone() };
            Ok(Administered {
                notice,
                ..administer(txn, change, &caller.admin_approval(self.recover))?
            })
        })
    }
}

impl Perform for Erase {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        let Self { target, reason, recover, .. } = self;
        let erased = caller.write(move |txn, caller| {
            administer(txn, Change::Erase { target, reason }, &caller.admin_approval(recover))
        });
        // After a refusal too, so that asking again finishes what a busy store kept an erasure from.
        let left = caller.scrub().into_iter();
        let notice = Vec::from_iter([WHAT_STAYS].into_iter().chain(left)).join("\n");
        Ok(Administered { notice: Some(notice), ..erased? })
    }
}
