//! A run: consuming an approved request, renewing its lease, and reporting its outcome.

use ep_core::api::{Consume, Done, Lease, LostLease, Renew, Renewed, Report, ReportClaim};
use ep_core::base::keys::Secret;
use ep_core::gate::{LEASE, Request, RequestView, Status};
use ep_core::{Code, InputError, Refusal, Timestamp};

use super::decide::{consume, load_inputs, write_with_probe};
use crate::caller::Permitted;
use crate::delegation::lookup::update_usage;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

/// Starts the run of a request that was approved earlier.
impl Perform for Consume {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { id, action, lease, .. } = self;
        write_with_probe(caller, action, move |txn, caller, action| {
            let mut request = caller.own(txn, &id)?;
            let presented = txn.shared.key.action(action);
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
    fn perform(self, caller: &Permitted) -> Result<Renewed, Error> {
        if self.leases.len() > Self::MAX_LEASES {
            return Err(
                InputError::new(format!("leases: at most {} at a time", Self::MAX_LEASES)).into()
            );
        }
        caller.write(move |txn, caller| {
            let mut renewed = Renewed { count: 0, lost: Vec::new() };
            for Lease { id, lease, .. } in self.leases {
                let mut request = caller.own(txn, &id)?;
                match renew(txn, &mut request, &lease) {
                    Ok(()) => renewed.count += 1,
                    Err(Error::Refused(refusal)) if refusal.code == Code::LeaseLost => {
                        renewed.lost.push(LostLease { id, refusal });
                    }
                    // Its outcome has been reported since this call set off.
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
        let Self { id, lease, outcome, note, .. } = self;
        caller.write(move |txn, caller| {
            let mut request = caller.own(txn, &id)?;
            settle(txn, &mut request, |request, now| request.report(&lease, outcome, note, now))
                .map(|()| Done {})
        })
    }
}

impl Perform for ReportClaim {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let Self { id, lease, outcome, note, .. } = self;
        caller.write(move |txn, caller| {
            let mut request = caller.own(txn, &id)?;
            settle(txn, &mut request, |request, now| request.claim(&lease, outcome, note, now))
                .map(|()| Done {})
        })
    }
}

/// Renews the run, if it is still running under `lease`. A grant that comes too late revives nothing.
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
    txn.apply(request, |request, now| request.renew(lease, now + LEASE))?;
    // Only a revival is a ledger entry, so a plain renewal has not been saved yet.
    Ok(txn.store.put_request(request, None)?)
}

/// Applies a transition that says how a run ended. A success ends the doubts that led to it, and
/// what it drew on a delegation is given back for as long as it counts as not executed.
pub(crate) fn settle(
    txn: &mut Txn<'_>,
    request: &mut Request,
    transition: impl FnOnce(&mut Request, Timestamp) -> Result<(), Refusal>,
) -> Result<(), Error> {
    let was_given_back = request.status() == Status::NotExecuted;
    txn.apply(request, transition)?;
    let gives_back = request.status() == Status::NotExecuted;
    if let Some(booking) = request.booking().filter(|_| gives_back != was_given_back)
        && let Some(chain) = txn.store.chain(&booking.delegation)?
    {
        update_usage(txn, chain, booking, gives_back)?;
    }
    for doubt in request.doubts() {
        let mut earlier = txn.load(Lookup::Id(doubt))?;
        earlier.note_retry(request);
        txn.save(&mut earlier)?;
    }
    Ok(())
}
