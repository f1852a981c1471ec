//! The totals of the policy's limits: loading them for a decision, and booking runs in them.

use ep_core::gate::{GateKey, Request};
use ep_core::policy::{LimitClaim, LoadedTally, Policy, Tally, Verdict};

use crate::Unavailable;
use crate::store::{Key, StoredTally};
use crate::txn::Txn;

/// The rows that [`load_tallies`] will read.
pub(crate) fn tally_keys(key: &GateKey, verdict: &Verdict) -> impl Iterator<Item = Key> {
    verdict.limits.iter().flat_map(move |claim| {
        let tally = key.tally_of(claim).map(|id| Key::tally(&id));
        tally.into_iter().chain([Key::tally_count(claim.limit.id)])
    })
}

/// The total of each of the verdict's limits.
pub(crate) fn load_tallies(
    txn: &mut Txn<'_>,
    verdict: &Verdict,
) -> Result<Vec<LoadedTally>, Unavailable> {
    verdict.limits.iter().map(|claim| load_tally(txn, claim)).collect()
}

fn load_tally(txn: &mut Txn<'_>, claim: &LimitClaim) -> Result<LoadedTally, Unavailable> {
    let Some(id) = txn.shared.key.tally_of(claim) else { return Ok(LoadedTally::Unidentified) };
    let limit = &claim.limit;
    if let Some(stored) = txn.store.tally(&id)? {
        return Ok(LoadedTally::Found(stored.tally.with_window(limit.window)));
    }
    if txn.store.count_tallies(limit.id)? >= LimitClaim::MAX_VALUES {
        txn.store.sweep_tallies(limit.id)?;
        if txn.store.count_tallies(limit.id)? >= LimitClaim::MAX_VALUES {
            return Ok(LoadedTally::NoRoom);
        }
    }
    Ok(LoadedTally::Found(Tally::new(limit.window, txn.now)))
}

/// Adds a run that has just begun under `verdict` to its totals.
pub(crate) fn book_run(
    txn: &mut Txn<'_>,
    request: &Request,
    verdict: &Verdict,
) -> Result<(), Unavailable> {
    for booking in request.bookings() {
        let mut limits = verdict.limits.iter().map(|claim| &claim.limit);
        let Some(limit) = limits.find(|limit| booking.tally.is_of(limit.id)) else { continue };
        let stored = txn.store.tally(&booking.tally)?.map(|stored| stored.tally);
        let is_new = stored.is_none();
        let mut tally =
            stored.map_or(Tally::new(limit.window, booking.at), |it| it.with_window(limit.window));
        tally.add(booking.at, booking.amount);
        txn.store
            .put_tally(&booking.tally, &StoredTally { request: request.id().clone(), tally })?;
        if is_new {
            txn.store.count_new_tally(limit.id)?;
        }
    }
    Ok(())
}

/// Takes a run out of its totals if it `is_refunded`, and otherwise puts it back.
pub(crate) fn rebook_run(
    txn: &mut Txn<'_>,
    request: &Request,
    is_refunded: bool,
) -> Result<(), Unavailable> {
    txn.store.prefetch(request.bookings().iter().map(|booking| Key::tally(&booking.tally)))?;
    for booking in request.bookings() {
        // A total that is gone had expired, with the run in it.
        let Some(mut stored) = txn.store.tally(&booking.tally)? else { continue };
        let change = if is_refunded { Tally::remove } else { Tally::add };
        change(&mut stored.tally, booking.at, booking.amount);
        txn.store.put_tally(&booking.tally, &stored)?;
    }
    Ok(())
}

/// Hands the totals of `old`'s limits to the limits of `new` that are edits of them.
pub(crate) fn carry_over_totals(
    txn: &mut Txn<'_>,
    old: &Policy,
    new: &Policy,
) -> Result<(), Unavailable> {
    let window = |policy: &Policy, id| {
        policy.limits().find(|limit| limit.id == id).map(|limit| limit.window).unwrap_or_default()
    };
    for (from, to) in new.edited_limits(old) {
        let extra_life = window(new, to).saturating_sub(window(old, from));
        txn.store.copy_tallies(from, to, extra_life.as_millis() as u64)?;
    }
    txn.store.remove_expired_limits(&Vec::from_iter(new.limits().map(|limit| limit.id)), txn.now)
}
