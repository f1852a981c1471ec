//! The operations that cancel, reject and freeze. None of them needs a signature.

use ep_core::api::{Cancel, Count, Freeze, Permission, Reject};
use ep_core::gate::{Rejecter, Request, RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{Remark, RequestId, object};

use super::correct::{is_only_proposed, waiting_correction};
use crate::caller::Permitted;
use crate::delegation::drafts::withdraw_draft;
use crate::store::{Key, Lookup};
use crate::txn::Txn;
use crate::{Authority, Error, Perform};

impl Perform for Cancel {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        caller.write_about(Lookup::Id(&self.id)).run(move |txn, caller| {
            let mut request = caller.load_accessible_request(Permission::Admin, txn, &self.id)?;
            txn.apply(&mut request, Request::cancel)?;
            caller.view(txn, &request)
        })
    }
}

impl Perform for Reject {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        caller.write_about(Lookup::Id(&self.id)).run(move |txn, caller| {
            let mut request = txn.load(Lookup::Id(&self.id))?;
            let by = match (caller.key(), caller.person()) {
                (Some(key), _) => Rejecter::Key(key.name.clone()),
                (None, Some(person)) => Rejecter::Session(person.clone()),
                (None, None) => Rejecter::Operator,
            };
            reject_request(txn, &mut request, by, self.comment)?;
            caller.view(txn, &request)
        })
    }
}

/// Rejects `request`, and cancels a grant that was proposed from it, unless someone has signed that.
///
/// A correction that has replaced nothing yet is only cancelled. A rejection would also refuse those
/// arguments to its agent, which never asked for them.
pub(crate) fn reject_request(
    txn: &mut Txn<'_>,
    request: &mut Request,
    by: Rejecter,
    comment: Option<Remark>,
) -> Result<(), Error> {
    if is_only_proposed(txn, request)? {
        return txn
            .apply(request, |it, now| it.cancel_because("this correction was discarded", now));
    }
    txn.apply(request, |request, now| request.reject(by, comment, now))?;
    if let Some(correction) = waiting_correction(txn, request.id())? {
        withdraw(txn, correction.id(), "the request that this corrects was rejected")?;
    }
    withdraw_draft(txn, request.id(), "the request that it was proposed from was rejected")
}

/// Rejects those of `ids` that are pending, and returns their number. A guest rejects only their own.
pub(crate) fn reject_several(
    authority: &Authority,
    ids: &[RequestId],
    by: &Rejecter,
    comment: Option<&Remark>,
) -> Result<usize, Error> {
    let mut rejected = 0;
    // Small batches leave the lock free for other writers in between.
    for ids in ids.chunks(50).map(<[_]>::to_vec) {
        let (by, comment) = (by.clone(), comment.cloned());
        rejected += authority.write(move |txn| {
            txn.store.prefetch(ids.iter().map(Key::request))?;
            let mut count = 0;
            for id in &ids {
                let Some(mut request) = txn.store.request_state(Lookup::Id(id))? else { continue };
                let is_theirs = match &by {
                    Rejecter::Session(person) if person.is_guest() => {
                        request.people().contains(person)
                    }
                    _ => true,
                };
                request = txn.advance_and_save(request)?;
                if is_theirs && request.status() == Status::Pending {
                    reject_request(txn, &mut request, by.clone(), comment.clone())?;
                    count += 1;
                }
            }
            Ok(count)
        })?;
    }
    Ok(rejected)
}

/// Cancels the request `id` for `reason`, if it is open.
pub(crate) fn withdraw(txn: &mut Txn<'_>, id: &RequestId, reason: &str) -> Result<(), Error> {
    let mut request = txn.load_state(Lookup::Id(id))?;
    let _ = request.cancel_because(reason, txn.now);
    Ok(txn.save(&mut request)?)
}

impl Perform for Freeze {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<Count, Error> {
        let ended = caller.write(move |txn, _| {
            let now = txn.now;
            txn.change_settings(|settings| settings.frozen_at = Some(now))?;
            txn.record(
                EventKind::Frozen,
                object! {}.with_some("reason", self.reason.as_ref().map(Remark::as_str)),
            )?;
            let mut count = 0;
            txn.update_live_requests(|request| count += usize::from(request.freeze(now)))?;
            Ok(Count { count })
        })?;
        // Record overdue expiries too. Otherwise those requests would reopen if the clock stepped
        // back.
        if let Err(error) = caller.record_expiries() {
            tracing::warn!(%error, "frozen, but earlier expiries could not be recorded");
        }
        Ok(ended)
    }
}
