//! The operator's operations: the overview, the inbox, key rotation, resolve, unfreeze and erase.

use ep_core::api::{
    Administered, Done, Erase, GetInbox, GetOverview, Inbox, Overview, Resolve, RotateSigningKeys,
    Unfreeze,
};
use ep_core::ledger::EventKind;

use super::changes::administer;
use super::site::inbox_token;
use crate::admin::changes::Change;
use crate::base::signing_keys::SigningKeys;
use crate::caller::Permitted;
use crate::erasure::WHAT_STAYS;
use crate::pins::public_keys;
use crate::policy::current::mode_in_force;
use crate::{Error, Perform};

impl Perform for GetOverview {
    fn perform(self, caller: &Permitted) -> Result<Overview, Error> {
        caller.read(|txn| {
            Ok(Overview {
                origin: txn.settings.site.origin().to_owned(),
                mode: mode_in_force(txn)?,
                frozen_at: txn.settings.frozen_at,
                restored: txn.settings.restored,
                live_signoffs: txn.store.count_live_pages(txn.now)?,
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
                SigningKeys { salt: SigningKeys::new()?.salt, ..txn.settings.signing.clone() };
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
            let change = Change::Resolve { request: id, took_effect, note };
            administer(txn, change, &caller.admin_approval(recover))
        })
    }
}

impl Perform for Unfreeze {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        caller.write(move |txn, caller| {
            let Some(change) = Change::unfreeze(txn) else {
                return Ok(Administered { pending: None, notice: None });
            };
            let notice = txn.settings.restored.map(|backup| backup.warning());
            let administered = administer(txn, change, &caller.admin_approval(self.recover))?;
            Ok(Administered { notice, ..administered })
        })
    }
}

impl Perform for Erase {
    fn perform(self, caller: &Permitted) -> Result<Administered, Error> {
        let Self { target, reason, recover, .. } = self;
        let erased = caller.write(move |txn, caller| {
            administer(txn, Change::Erase { target, reason }, &caller.admin_approval(recover))
        });
        // Scrub even after a refusal. If the store was too busy to be scrubbed after an earlier
        // erasure, asking again finishes the job.
        let notice = match caller.scrub() {
            Some(not_scrubbed) => format!("{WHAT_STAYS}\n{not_scrubbed}"),
            None => WHAT_STAYS.to_owned(),
        };
        Ok(Administered { notice: Some(notice), ..erased? })
    }
}
