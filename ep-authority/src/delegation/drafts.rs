//! Drafts: the grants that are proposed from a request's page. That request is their *origin*.
//!
//! An origin's drafts are a [`Series`]. Only the newest can be signed.

use std::time::Duration;

use ep_core::api::Related;
use ep_core::base::grant::Grant;
use ep_core::gate::{Request, Status};
use ep_core::{Code, Digest, Json, RequestId};

use super::lifecycle::delegation_granted_by;
use super::view::delegation_view;
use crate::policy::current::peek_policy;
use crate::series::Series;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// Anyone with the page's link can propose, and each draft notifies the approvers. So one request
/// gets at most this many in any [`WINDOW`].
const MAX_DRAFTS_IN_WINDOW: u64 = 10;
const WINDOW: Duration = Duration::from_mins(10);

/// Refuses another draft of `origin` if someone has signed the one that waits, or if there have just
/// been too many.
pub(crate) fn require_room_for_draft(txn: &mut Txn<'_>, origin: &RequestId) -> Result<(), Error> {
    if let Some(draft) = waiting_draft(txn, origin)?
        && let Some(signer) = draft.signed_by().next()
    {
        let reason = format!(
            "{signer} has signed the standing approval that was proposed from this request, so it \
             cannot be replaced. To change its limits, first reject it on its own page"
        );
        return Err(Code::WrongStatus.because(reason).into());
    }
    let drafts = Series::drafts(origin);
    if let Some(number) = drafts.count(txn)?.checked_sub(MAX_DRAFTS_IN_WINDOW)
        && let Some(oldest) = drafts.get(txn, number)?
        && let wait = (oldest.action().requested_at + WINDOW).since(txn.now)
        && !wait.is_zero()
    {
        let reason = format!(
            "{MAX_DRAFTS_IN_WINDOW} grants have just been proposed from this request. Try again in {} min",
            wait.as_millis().div_ceil(60_000)
        );
        return Err(Code::TooManyOpen.because(reason).into());
    }
    Ok(())
}

/// Makes `proposal` the newest draft of `origin`, and cancels the one that it replaces.
pub(crate) fn add_draft(
    txn: &mut Txn<'_>,
    origin: &RequestId,
    proposal: &RequestId,
) -> Result<(), Error> {
    // The same limits in the same millisecond find the request that is already open.
    match txn.store.request_of_call(origin_key(txn, proposal))? {
        Some(tied) if tied.id() == origin => return Ok(()),
        Some(_) => {
            let reason = "the same grant has just been proposed from another request. Try again";
            return Err(Code::WrongStatus.because(reason).into());
        }
        None => {}
    }
    withdraw_draft(txn, origin, &format!("it was replaced by {proposal}"))?;
    Series::drafts(origin).push(txn, proposal)?;
    Ok(txn.store.put_call(origin_key(txn, proposal), origin)?)
}

/// Cancels the draft of `origin` that waits for signatures, unless it has one.
pub(crate) fn withdraw_draft(
    txn: &mut Txn<'_>,
    origin: &RequestId,
    why: &str,
) -> Result<(), Error> {
    match waiting_draft(txn, origin)? {
        Some(mut draft) if draft.signed_by().next().is_none() => {
            txn.apply(&mut draft, |draft, now| draft.cancel_because(why, now))
        }
        _ => Ok(()),
    }
}

/// The request from whose page `request` was proposed, if it is a draft. It is not advanced, and has
/// no action.
pub(crate) fn origin_of(
    txn: &mut Txn<'_>,
    request: &Request,
) -> Result<Option<Request>, Unavailable> {
    if request.action().name.as_str() != Grant::ACTION {
        return Ok(None);
    }
    txn.store.request_of_call(origin_key(txn, request.id()))
}

/// What the page of `request` shows of its origin or its draft. It writes nothing, and needs no action.
pub(crate) fn related(txn: &mut Txn<'_>, request: &Request) -> Result<Related, Unavailable> {
    let mut origin = origin_of(txn, request)?;
    if let Some(origin) = &mut origin {
        origin.advance(txn.now);
    }
    let subject = origin.as_ref().unwrap_or(request);
    let draft =
        Series::drafts(subject.id()).newest(txn)?.filter(|draft| draft.id() != request.id());
    let granted = match &draft {
        Some(draft) if draft.status() == Status::Succeeded => {
            delegation_granted_by(txn, draft.id())?
        }
        _ => None,
    };
    let once_arguments = match subject.delegable_by() {
        Some(_) => peek_policy(txn)?.map(|policy| policy.once_arguments(&subject.action().name)),
        None => Ok(Vec::new()),
    };
    Ok(Related {
        origin: origin.as_ref().and_then(Request::related_view),
        draft: draft.as_ref().and_then(Request::related_view),
        granted: granted.map(|chain| delegation_view(txn, chain)).transpose()?,
        once_arguments: once_arguments.unwrap_or_default(),
    })
}

/// A digest of what the page of `request` shows beside the request itself: its origin, its draft, and
/// the grant that either made. It writes nothing, and needs no action.
pub(crate) fn related_state(txn: &mut Txn<'_>, request: &Request) -> Result<Digest, Error> {
    let granted = delegation_granted_by(txn, request.id())?;
    let granted = granted.map(|chain| delegation_view(txn, chain)).transpose()?;
    Ok(Digest::of_json(&Json::from_serialize(&(related(txn, request)?, granted))?))
}

fn waiting_draft(txn: &mut Txn<'_>, origin: &RequestId) -> Result<Option<Request>, Unavailable> {
    Ok(Series::drafts(origin).newest(txn)?.filter(|draft| draft.status() == Status::Pending))
}

fn origin_key(txn: &Txn<'_>, draft: &RequestId) -> Digest {
    txn.shared.key.token(&["origin", draft.as_str()])
}
