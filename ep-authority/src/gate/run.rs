//! A run: consuming an approved request, renewing its lease, and reporting its outcome.

use ep_core::api::{Consume, Done, Lease, LostLease, Renew, Renewed, Report, ReportClaim};
use ep_core::base::keys::Secret;
use ep_core::gate::{LEASE, Outcome, Request, RequestView, Status};
use ep_core::{Code, InputError, Refusal, Timestamp};

use super::decide::{consume, load_inputs};
use super::prepare::{prepare_review, write_with_probe};
use super::resolutions::apply_to_run;
use super::results;
use crate::caller::{Permitted, Write};
use crate::delegation::lookup::{UsageChange, update_usage};
use crate::limits::rebook_run;
use crate::offload::KeyedAction;
use crate::store::{Key, Lookup};
use crate::txn::Txn;
use crate::{Error, Perform};

/// Starts the run of a request that was approved earlier.
impl Perform for Consume {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { id, action, lease, .. } = self;
        let action = KeyedAction::new(&caller.authority().shared.key, action);
        let mut write = caller.write_about(Lookup::Id(&id));
        prepare_review(&mut write, &action)?;
        write_with_probe(write, action, move |txn, caller, action| {
            let mut request = caller.load_own_request(txn, &id)?;
            let presented = action.keys.exact;
            let is_a_repeat =
                presented == request.action_key() && renew_if_running(txn, &mut request, &lease)?;
            if !is_a_repeat {
                let inputs = load_inputs(txn, &request)?;
                consume(txn, &mut request, presented, &lease, &inputs)?;
            }
            caller.view(txn, &request)
        })
    }
}

impl Perform for Renew {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<Renewed, Error> {
        if self.leases.len() > Self::MAX_LEASES {
            return Err(
                InputError::new(format!("leases: at most {} at a time", Self::MAX_LEASES)).into()
            );
        }
        let mut write = Write::new(caller);
        write.prefetch(self.leases.iter().map(|lease| Key::request(&lease.id)));
        write.set_requests(self.leases.len());
        write.run(move |txn, caller| {
            let mut renewed = Renewed { count: 0, lost: Vec::new() };
            for Lease { id, lease, .. } in self.leases {
                let mut request = caller.load_own_state(txn, &id)?;
                match renew(txn, &mut request, &lease) {
                    Ok(()) => renewed.count += 1,
                    Err(Error::Refused(refusal)) if refusal.code == Code::LeaseLost => {
                        renewed.lost.push(LostLease { id, refusal });
                    }
                    // The outcome was reported while this renewal was on its way.
                    Err(Error::Refused(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(renewed)
        })
    }
}

impl Perform for Report {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let Self { id, lease, outcome, note, result, .. } = self;
        let sealed = result.map(|result| results::seal(caller, &id, &result)).transpose()?;
        let mut write = Write::new(caller);
        match &sealed {
            Some(sealed) => {
                write.prefetch(Key::whole_request(Lookup::Id(&id)));
                write.set_bytes(sealed.len());
            }
            // A run in doubt goes into the inbox, with the words of its action.
            None if matches!(outcome, Outcome::Failed | Outcome::Unknown) => {
                write.prefetch(Key::whole_request(Lookup::Id(&id)));
            }
            None => write.prefetch([Key::request(&id)]),
        }
        write.run(move |txn, caller| {
            let mut request = caller.load_own_state(txn, &id)?;
            settle(txn, &mut request, |request, now| request.report(&lease, outcome, note, now))?;
            if let Some(sealed) = sealed {
                results::keep(txn, &mut request, sealed)?;
            }
            Ok(Done {})
        })
    }
}

impl Perform for ReportClaim {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let Self { id, lease, outcome, note, .. } = self;
        let mut write = Write::new(caller);
        write.prefetch([Key::request(&id)]);
        write.run(move |txn, caller| {
            let mut request = caller.load_own_state(txn, &id)?;
            settle(txn, &mut request, |request, now| request.claim(&lease, outcome, note, now))?;
            Ok(Done {})
        })
    }
}

/// Renews the lease if the request is still running under it, and returns whether it is. A repeated
/// call that arrives too late does not revive the run.
pub(super) fn renew_if_running(
    txn: &mut Txn<'_>,
    request: &mut Request,
    lease: &Secret,
) -> Result<bool, Error> {
    let is_running = request.is_running_under(lease);
    if is_running {
        renew(txn, request, lease)?;
    }
    Ok(is_running)
}

fn renew(txn: &mut Txn<'_>, request: &mut Request, lease: &Secret) -> Result<(), Error> {
    apply_to_run(txn, request, |request, now| request.renew(lease, now + LEASE))?;
    // Only the revival of a lost lease makes a ledger entry, so `apply` has not saved an ordinary
    // renewal.
    Ok(txn.store.put_request(request)?)
}

/// Applies a transition that records how a run ended.
///
/// The run's usage of a delegation and of limits is refunded while its status is `NotExecuted`, and counted again
/// if that changes. A success also ends the doubt about the earlier runs that it retried.
pub(crate) fn settle(
    txn: &mut Txn<'_>,
    request: &mut Request,
    transition: impl FnOnce(&mut Request, Timestamp) -> Result<(), Refusal>,
) -> Result<(), Error> {
    let was_refunded = request.status() == Status::NotExecuted;
    apply_to_run(txn, request, transition)?;
    let is_refunded = request.status() == Status::NotExecuted;
    if is_refunded != was_refunded
        && let Some(usage) = request.usage()
        && let Some(chain) = txn.store.chain(&usage.delegation)?
    {
        let change = if is_refunded { UsageChange::Refund } else { UsageChange::Add };
        update_usage(txn, chain, usage, change)?;
    }
    if is_refunded != was_refunded {
        rebook_run(txn, request, is_refunded)?;
    }
    for doubt in request.doubts() {
        let mut earlier = txn.load_state(Lookup::Id(doubt))?;
        earlier.note_retry(request);
        txn.save(&mut earlier)?;
    }
    Ok(())
}
