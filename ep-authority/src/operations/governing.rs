//! The policy, the signing keys, and the changes that need a sanction.

use ep_core::api::{
    AddTerminalKey, Administered, ApplyPolicy, Done, Erase, GetInbox, GetOverview, GetPolicy,
    Inbox, ListApprovers, Overview, PolicyApplied, PolicyText, Resolve, RotateSigningKeys,
    Unfreeze,
};
use ep_core::base::keys::PublicKey;
use ep_core::gate::ApproverKey;
use ep_core::ledger::EventKind;
use ep_core::policy::Policy;
use ep_core::{Code, InputError, Refusal};

use crate::administration::Change;
use crate::caller::Permitted;
use crate::erasure::WHAT_STAYS;
use crate::evidence::Signing;
use crate::{Error, Perform, Unavailable};

impl Perform for GetOverview {
    fn perform(self, caller: &Permitted<'_>) -> Result<Overview, Error> {
        caller.read(|work| {
            Ok(Overview {
                origin: work.settings.site.origin().to_owned(),
                frozen_at: work.settings.frozen_at,
                restored: work.settings.restored,
                live_signoffs: work.store.live_pages(work.now)?.0,
                entries: work.ledger().len()?,
            })
        })
    }
}

impl Perform for GetInbox {
    fn perform(self, caller: &Permitted<'_>) -> Result<Inbox, Error> {
        caller.read(|work| {
            Ok(Inbox {
                url: format!("{}/inbox/{}", work.settings.site.origin(), work.inbox_token()),
            })
        })
    }
}

impl Perform for ListApprovers {
    fn perform(self, caller: &Permitted<'_>) -> Result<Vec<ApproverKey>, Error> {
        caller.read(|work| Ok(work.store.roster()?.0))
    }
}

impl Perform for GetPolicy {
    fn perform(self, caller: &Permitted<'_>) -> Result<PolicyText, Error> {
        caller.write(|work| Ok(PolicyText { text: work.policy()??.text().to_owned() }))
    }
}

impl Perform for ApplyPolicy {
    fn perform(self, caller: &Permitted<'_>) -> Result<PolicyApplied, Error> {
        let whole = (!self.add).then(|| Policy::parse(&self.text));
        let whole = whole.transpose().map_err(|error| error.within("text"))?;
        let mut in_file = false;
        let applied = caller.write(|work| {
            let policy = match whole {
                Some(policy) => policy,
                None => work.readable_policy()?.with(&self.text)?,
            };
            let changes = work.changes_to(&policy)?;
            if !self.replace && !changes.losses.is_empty() {
                return Err(loosens(&changes.losses).into());
            }
            if !self.dry_run {
                in_file = work.replace_policy(&policy)?;
            }
            Ok(PolicyApplied { changes, ..PolicyApplied::unchanged(&policy) })
        });
        match applied {
            Err(cause) if in_file => {
                let doing = "log the new policy, which is in policy.toml and so counts from the next decision";
                Err(Unavailable::failed(doing, cause).into())
            }
            applied => applied,
        }
    }
}

fn loosens(losses: &[String]) -> Refusal {
    const MAX_NAMED: usize = 10;
    let mut named = Vec::from_iter(losses.iter().take(MAX_NAMED).cloned());
    if losses.len() > MAX_NAMED {
        named.push(format!("and {} more", losses.len() - MAX_NAMED));
    }
    Code::PolicyLoosens.because(format!("under the new policy, {}", named.join("; ")))
}

impl Perform for RotateSigningKeys {
    fn perform(self, caller: &Permitted<'_>) -> Result<Done, Error> {
        caller.write(|work| {
            let mut signing =
                Signing { salt: Signing::new()?.salt, ..work.settings.signing.clone() };
            signing.earlier.push(work.public_keys());
            if self.compromised {
                signing.revoked.append(&mut signing.earlier);
            }
            work.change_settings(|settings| settings.signing = signing)?;
            let details = work.public_keys().to_json().with("compromised", self.compromised);
            work.record(EventKind::KeysRotated, details)?;
            Ok(Done {})
        })
    }
}

impl Perform for AddTerminalKey {
    fn perform(self, caller: &Permitted<'_>) -> Result<Administered, Error> {
        if !matches!(self.public_key, PublicKey::Ed25519(_)) {
            return Err(InputError::new("public_key: a terminal key is an Ed25519 key").into());
        }
        caller.write(|work| {
            work.administer(
                Change::enrol(self.approver, self.public_key, None),
                &caller.sanction(self.recover),
            )
        })
    }
}

impl Perform for Resolve {
    fn perform(self, caller: &Permitted<'_>) -> Result<Administered, Error> {
        let Self { id, took_effect, note, recover, .. } = self;
        caller.write(|work| {
            work.administer(
                Change::Resolve { request: id, took_effect, note },
                &caller.sanction(recover),
            )
        })
    }
}

impl Perform for Unfreeze {
    fn perform(self, caller: &Permitted<'_>) -> Result<Administered, Error> {
        caller.write(|work| {
            let Some(frozen_at) = work.settings.frozen_at else {
                return Ok(Administered { pending: None, notice: None });
            };
            let notice = work.settings.restored.map(|backup| backup.warning());
            let change = Change::Unfreeze { frozen_at, warning: notice.clone() };
            Ok(Administered { notice, ..work.administer(change, &caller.sanction(self.recover))? })
        })
    }
}

impl Perform for Erase {
    fn perform(self, caller: &Permitted<'_>) -> Result<Administered, Error> {
        let Self { target, reason, recover, .. } = self;
        let erased = caller.write(|work| {
            work.administer(Change::Erase { target, reason }, &caller.sanction(recover))
        });
        // After a refusal too, so that asking again finishes what a busy store kept an erasure from.
        let left = caller.scrub().into_iter();
        let notice = Vec::from_iter([WHAT_STAYS].into_iter().chain(left)).join("\n");
        Ok(Administered { notice: Some(notice), ..erased? })
    }
}
