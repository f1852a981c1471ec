//! Making a correction of a request, and putting it in that request's place once its author has signed.

use std::collections::BTreeMap;

use ep_core::gate::{Request, RequestView, Status};
use ep_core::{ApproverId, Code, Digest, RequestId};

use super::decide::{find_or_open, review_request};
use super::resolutions::withdraw;
use crate::delegation::drafts::withdraw_draft;
use crate::offload::KeyedAction;
use crate::store::Lookup;
use crate::txn::{Txn, no_such_request};
use crate::{Authority, Error, Unavailable};

/// The most corrections that can be drafted for one request.
const MAX_DRAFTS: usize = 20;

/// Opens the request that `author` must sign to correct `id`, in place of any earlier draft. `changes` has
/// the new text of each value that differs, by its path.
pub(crate) fn propose_correction(
    authority: &Authority,
    id: &RequestId,
    author: ApproverId,
    changes: &BTreeMap<String, String>,
) -> Result<RequestView, Error> {
    let key = &authority.shared.key;
    let stored = authority.read(|txn| Ok(txn.store.request(Lookup::Id(id))?))?;
    let action = stored.ok_or_else(no_such_request)?.corrected_action(changes, key)?;
    let action = KeyedAction::new(key, action);
    let id = id.clone();
    authority.write(move |txn| {
        let mut original = txn.load(Lookup::Id(&id))?;
        review_request(txn, &mut original)?;
        if !txn.view(&original)?.may_be_corrected_by(&author) {
            let reason = "this request is no longer waiting, or you are not one of its approvers";
            return Err(Code::NotEligible.because(reason).into());
        }
        let drafts = corrections_of(txn, &id)?;
        if drafts.len() == MAX_DRAFTS {
            let reason = format!("a request can be corrected {MAX_DRAFTS} times");
            return Err(Code::TooManyOpen.because(reason).into());
        }
        if let Some(last) = drafts.last() {
            withdraw(txn, last, "a newer correction has replaced this one")?;
        }

        let agent = &original.action().agent;
        let same_action = txn.store.requests_for_action(action.keys.hold)?;
        if let Some(same) =
            same_action.iter().find(|it| it.is_reusable_for(agent, action.keys, txn.now))
        {
            let reason = format!("the agent has already asked for exactly that, as {}", same.id());
            return Err(Code::WrongStatus.because(reason).into());
        }
        let options = original.options_for_correction(&author);
        let mut draft = find_or_open(txn, agent, &action, None, options)?.request;
        if draft.status() == Status::Approved {
            let _ = draft.cancel_because("the gate only observes now", txn.now);
        }
        txn.save(&mut draft)?;
        txn.store.put_call(slot(txn, &id, drafts.len()), draft.id())?;
        let view = txn.view(&draft)?;
        match view.refusal {
            Some(refusal) if view.status != Status::Pending => Err(refusal.into()),
            _ => Ok(view),
        }
    })
}

/// The corrections that have been drafted for the request `id`, oldest first.
pub(crate) fn corrections_of(
    txn: &mut Txn<'_>,
    id: &RequestId,
) -> Result<Vec<RequestId>, Unavailable> {
    let mut drafts = Vec::new();
    while let Some(draft) = txn.store.request_of_call(slot(txn, id, drafts.len()))? {
        drafts.push(draft.id().clone());
    }
    Ok(drafts)
}

fn slot(txn: &Txn<'_>, id: &RequestId, number: usize) -> Digest {
    txn.shared.key.token(&["correction", id.as_str(), &number.to_string()])
}

/// Cancels `request` if it is a correction, and what it corrects has run or ended in another way.
pub(crate) fn withdraw_if_too_late(txn: &mut Txn<'_>, request: &mut Request) -> Result<(), Error> {
    let Some(correction) = &request.options().correction else { return Ok(()) };
    let original = txn.load_state(Lookup::Id(&correction.of))?;
    let is_open = matches!(original.status(), Status::Pending | Status::Approved);
    if !is_open && original.corrected_as() != Some(request.id()) {
        let reason =
            format!("the request that this corrects is over; its status is {}", original.status());
        let _ = request.cancel_because(&reason, txn.now);
    }
    Ok(txn.save(request)?)
}

/// Rejects the request that `request` corrects, if `signer` is the correction's author.
pub(crate) fn replace_corrected(
    txn: &mut Txn<'_>,
    request: &Request,
    signer: &ApproverId,
) -> Result<(), Error> {
    let correction = request.options().correction.as_ref();
    let Some(correction) = correction.filter(|it| it.by == *signer) else { return Ok(()) };
    let mut original = txn.load(Lookup::Id(&correction.of))?;
    if original.corrected_as() == Some(request.id()) {
        return Ok(());
    }
    txn.apply(&mut original, |original, now| original.replace_with(request, signer, now))?;
    withdraw_draft(txn, original.id(), "the request that it was proposed from was corrected")
}
