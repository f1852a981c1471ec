//! Turns an edit of `policy.toml` into a request, when the policy's changes must be signed.
//!
//! Each edit is handled once, whatever becomes of its request. The store keeps the hash of the text
//! that was handled last, for each home.

use ep_core::InputError;
use ep_core::gate::Status;
use ep_core::policy::Policy;

use super::proposal::Proposal;
use crate::policy::current::{
    is_unseen, mark_as_seen, recorded_policy, refuse_if_empty, require_in_force,
};
use crate::policy::waiting::Among;
use crate::txn::Txn;
use crate::{Authority, Error};

/// Proposes the home's file, if it has a new edit. Returns a notice for the operator if the file is
/// not the policy in force.
pub(super) fn propose_edit(authority: &Authority) -> Result<Option<String>, Error> {
    let source = &authority.shared.policy;
    let present = authority.read(|txn| match txn.settings.requires_signed_policy() {
        true => Ok(recorded_policy(txn)?.ok()),
        false => Ok(None),
    })?;
    let Some(present) = present else { return Ok(None) };
    let path = source.path.display();
    let text = match source.read() {
        Ok(Some(text)) => text,
        Ok(None) => return Ok(None),
        Err(error) => return Ok(Some(format!("{path} is not in force: {error}."))),
    };

    let proposal =
        if text == present.text() { Ok(None) } else { prepare(&present, &text).map(Some) };
    let fault = proposal.as_ref().err().cloned();
    let proposal = proposal.unwrap_or_default();
    let differs = proposal.is_some();
    let logged = fault.clone();
    let compared_with = present.hash();
    let is_waiting = authority.write(move |txn| {
        // If either side has changed since they were compared, the next call compares them again.
        let is_current = require_in_force(txn, compared_with).is_ok()
            && txn.shared.policy.read().is_ok_and(|now| now.as_ref() == Some(&text));
        if is_current && is_unseen(txn, &text)? {
            if let Some(error) = logged {
                tracing::warn!(%error, "policy.toml was edited, and cannot be proposed");
            }
            handle_edit(txn, proposal)?;
            mark_as_seen(txn, &text)?;
        }
        Ok(Among::All.waiting(txn)?.is_some())
    })?;

    // In a shared store, `apply` leaves the file behind as a matter of course.
    let is_left_over = differs && !is_waiting && authority.shared.home_id.is_none();
    Ok(match fault {
        Some(error) => Some(format!("{path} is not in force: {error}.")),
        None if is_left_over => Some(format!(
            "{path} is not in force: its edit was not signed. `ep policy apply` on it asks again."
        )),
        None => None,
    })
}

fn prepare(present: &Policy, text: &str) -> Result<Proposal, InputError> {
    refuse_if_empty(text)?;
    Proposal::new(present, &Policy::parse(text)?, "an edit of policy.toml".to_owned())
}

/// Replaces the request for the file's last edit with one for `proposal`, or with none.
fn handle_edit(txn: &mut Txn<'_>, proposal: Option<Proposal>) -> Result<(), Error> {
    let Some(proposal) = proposal else { return Among::OwnFile.withdraw(txn).map(drop) };
    // The same edit reaches each server of a shared store in turn, and one rejection answers them all.
    let own = Among::OwnFile.newest(txn)?;
    if let Some(earlier) = proposal.earlier(txn)?
        && earlier.status() == Status::Rejected
        && earlier.held_until() > Some(txn.now)
        && txn.shared.home_id.is_some()
        && own.is_none_or(|own| own.id() != earlier.id())
    {
        return Ok(Among::OwnFile.set_newest(txn, earlier.id())?);
    }
    match proposal.open(txn) {
        Ok(opened) => Ok(Among::OwnFile.set_newest(txn, &opened.request.id)?),
        // A rule denies it. The ledger has the denied request, and one is enough.
        Err(Error::Refused(_)) => Among::OwnFile.withdraw(txn).map(drop),
        Err(error) => Err(error),
    }
}
