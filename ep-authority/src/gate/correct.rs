//! Making a correction of a request, and putting it in that request's place once its author has signed.

use std::collections::BTreeMap;

use ep_core::gate::{Request, RequestView, Status};
use ep_core::{ApproverId, Code, InputError, RequestId};

use super::decide::{find_or_open, review_request};
use super::stop::withdraw;
use crate::delegation::drafts::withdraw_draft;
use crate::offload::KeyedAction;
use crate::series::Series;
use crate::store::Lookup;
use crate::txn::{Txn, no_such_request};
use crate::{Authority, Error, Unavailable};

/// The most corrections that can be proposed for one request.
const MAX_CORRECTIONS: u64 = 20;

/// Opens the request that `author` must sign to correct `id`, in place of any earlier correction. `changes` has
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
        // Each error from here on is rolled back, so that the earlier correction stays as it was.
        let corrections = Series::corrections(&id);
        if corrections.count(txn)? == MAX_CORRECTIONS {
            let problem = format!("a request can be corrected {MAX_CORRECTIONS} times");
            return Err(InputError::new(problem).into());
        }
        if let Some(last) = corrections.newest(txn)? {
            withdraw(txn, last.id(), "a newer correction has replaced this one")?;
        }

        let agent = &original.action().agent;
        let same_action = txn.store.requests_for_action(action.keys.hold)?;
        if let Some(same) =
            same_action.iter().find(|it| it.is_reusable_for(agent, action.keys, txn.now))
        {
            let problem =
                format!("exactly that has been asked for already, and is {}", same.status());
            return Err(InputError::new(problem).into());
        }
        let options = original.options_for_correction(&author);
        let mut correction = find_or_open(txn, agent, &action, None, options)?.request;
        txn.save(&mut correction)?;
        corrections.push(txn, correction.id())?;
        let view = txn.view(&correction)?;
        match view.refusal {
            _ if view.status == Status::Pending => Ok(view),
            Some(refusal) => Err(InputError::new(refusal.reason).into()),
            None => Err(InputError::new("the gate only observes now, so nothing waits").into()),
        }
    })
}

/// The correction of the request `id` that waits for signatures, without its action. It only reads.
pub(crate) fn waiting_correction(
    txn: &mut Txn<'_>,
    id: &RequestId,
) -> Result<Option<Request>, Unavailable> {
    Ok(Series::corrections(id).newest(txn)?.filter(|it| it.status() == Status::Pending))
}

/// Whether `request` is a correction that has not yet taken the place of what it corrects.
pub(super) fn is_only_proposed(txn: &mut Txn<'_>, request: &Request) -> Result<bool, Error> {
    let Some(correction) = &request.options().correction else { return Ok(false) };
    Ok(txn.load_state(Lookup::Id(&correction.of))?.corrected_as() != Some(request.id()))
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
