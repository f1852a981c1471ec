//! The operations that read and replace the policy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{ApplyPolicy, GetPolicy, PolicyApplied, PolicyProposal, PolicyText};
use ep_core::gate::Roster;
use ep_core::ledger::EventKind;
use ep_core::policy::Policy;
use ep_core::{Code, Refusal, RequestId, object};

use super::edited_file::propose_edit;
use super::proposal::{Opened, Proposal};
use crate::base::admin_approval::AdminApproval;
use crate::caller::{Permitted, Write};
use crate::policy::current::{
    current_policy, ignore_policy_file, policy_changes, readable_policy, replace_policy,
};
use crate::policy::waiting::Among;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

impl Perform for GetPolicy {
    fn perform(self, caller: &Permitted) -> Result<PolicyText, Error> {
        let notice = propose_edit(caller.authority())?;
        caller.write(move |txn, caller| {
            let text = current_policy(txn)??.text().to_owned();
            let mut pending = None;
            if txn.settings.requires_signed_policy()
                && let Some(mut request) = Among::All.waiting(txn)?
            {
                txn.attach_action(&mut request)?;
                pending = Some(caller.view(txn, &request)?);
            }
            Ok(PolicyText { text, pending, notice })
        })
    }
}

/// The two versions of a change that must be signed.
struct Versions {
    present: Arc<Policy>,
    new: Arc<Policy>,
}

impl Perform for ApplyPolicy {
    fn perform(self, caller: &Permitted) -> Result<PolicyApplied, Error> {
        let (mut applied, to_sign) = apply_unless_signed(self, caller)?;
        let Some(Versions { present, new }) = to_sign else { return Ok(applied) };

        let source = match caller.key() {
            Some(key) => format!("the API key {} ({})", key.name, key.id),
            None => "the gate's operator".to_owned(),
        };
        let proposal = Proposal::new(&present, &new, source)?;
        let Opened { request, superseded } = caller.write(move |txn, _| {
            let opened = proposal.open(txn)?;
            // This is newer than any edit of the file that no call has noticed yet.
            ignore_policy_file(txn)?;
            Ok(opened)
        })?;
        applied.pending = Some(request);
        add_withdrawal(&mut applied, superseded);
        Ok(applied)
    }
}

/// Checks `change`, and carries it out unless it must be signed. In that case it also returns the
/// versions to compare.
fn apply_unless_signed(
    change: ApplyPolicy,
    caller: &Permitted,
) -> Result<(PolicyApplied, Option<Versions>), Error> {
    let replacement = if change.add {
        None
    } else {
        Some(Arc::new(Policy::parse(&change.text).map_err(|error| error.within("text"))?))
    };
    let is_recovery = caller.admin_approval(change.recover) == AdminApproval::Recovery;
    // The file is written before the commit, so it may hold the new policy even if the commit
    // fails.
    let in_file = Arc::new(AtomicBool::new(false));
    let is_written = Arc::clone(&in_file);
    let applied = Write::new(caller).alone().run(move |txn, _| {
        let policy = match replacement {
            Some(policy) => policy,
            None => Arc::new(readable_policy(txn)?.with(&change.text)?),
        };
        let changes = policy_changes(txn, &policy)?;
        if !change.replace && !changes.losses.is_empty() {
            return Err(loosening_refusal(&changes.losses).into());
        }
        let notice = lockout_warning(txn, &policy)?;
        let mut applied = PolicyApplied { changes, notice, ..PolicyApplied::unchanged(&policy) };
        if change.dry_run {
            return Ok((applied, None));
        }

        if let Some(present) = txn.settings.policy.clone()
            && present.requires_signed_changes
        {
            if present.hash == policy.hash() {
                // Adding nothing leaves a waiting version alone. Applying the present one withdraws it.
                if change.add {
                    return Ok((applied, None));
                }
            } else if is_recovery {
                let hashes = object! { "policy_hash": &policy.hash(), "replaces": &present.hash };
                let details = object! { "action": PolicyProposal::ACTION, "parameters": hashes };
                txn.record(EventKind::Recovery, details)?;
            } else {
                let versions = Versions { present: readable_policy(txn)?, new: policy };
                return Ok((applied, Some(versions)));
            }
            add_withdrawal(&mut applied, Among::All.withdraw(txn)?);
        }
        is_written.store(replace_policy(txn, &policy)?, Ordering::Relaxed);
        Ok((applied, None))
    });
    match applied {
        Err(cause) if in_file.load(Ordering::Relaxed) => {
            let doing =
                "log the new policy, which is in policy.toml and so counts from the next decision";
            Err(Unavailable::failed(doing, cause).into())
        }
        applied => applied,
    }
}

/// A warning, if changes to `policy` must be signed and the people enrolled now could not sign one.
fn lockout_warning(txn: &mut Txn<'_>, policy: &Policy) -> Result<Option<String>, Unavailable> {
    if !policy.requires_signed_changes() {
        return Ok(None);
    }
    let active = Roster(txn.store.roster()?.active().cloned().collect());
    let people = match policy.signers_of_changes().find(|each| !active.has_had_enough_for(each)) {
        Some(people) => people.to_string(),
        None if active.0.is_empty() => "an approver".to_owned(),
        None => return Ok(None),
    };
    Ok(Some(format!(
        "Changes to this policy must be signed by {people}, and too few are enrolled. \
         `ep approver invite EMAIL` enrols a person."
    )))
}

/// Tells the operator that the request `id`, if any, was cancelled.
fn add_withdrawal(applied: &mut PolicyApplied, id: Option<RequestId>) {
    let Some(id) = id else { return };
    let earlier = applied.notice.take().map(|notice| notice + "\n").unwrap_or_default();
    applied.notice = Some(format!("{earlier}The version that was waiting, {id}, is cancelled."));
}

fn loosening_refusal(losses: &[String]) -> Refusal {
    const MAX_NAMED: usize = 10;
    let mut named = Vec::from_iter(losses.iter().take(MAX_NAMED).cloned());
    if losses.len() > MAX_NAMED {
        named.push(format!("and {} more", losses.len() - MAX_NAMED));
    }
    Code::PolicyLoosens.because(format!("under the new policy, {}", named.join("; ")))
}
