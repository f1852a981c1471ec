//! Finding the delegation that covers a request, and counting its usage.

use std::collections::VecDeque;
use std::time::Duration;

use ep_core::base::action::{BoundAction, HashedAction};
use ep_core::base::grant::ScopeToken;
use ep_core::delegation::{CheckedUse, Delegation, DelegationChain, DelegationMatch, Usage};
use ep_core::gate::Status;
use ep_core::policy::{Decision, Verdict};
use ep_core::{AgentName, DelegationId};

use crate::offload::NotYet;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// The most reasons that are given for why grants did not match.
const MAX_MISSES_REPORTED: usize = 3;
/// For this long after a grant expires, the approver is told why it did not cover the action.
const REPORT_EXPIRED_FOR: Duration = Duration::from_hours(24);

/// Checks `action` against the `named` delegation. If none is named and the verdict needs a
/// signoff, it looks for one of the agent's grants that can replace the signoff.
pub(crate) fn find_delegation(
    txn: &mut Txn<'_>,
    action: &HashedAction,
    named: Option<&DelegationId>,
    verdict: &Verdict,
) -> Result<DelegationMatch, Unavailable> {
    if let Some(id) = named {
        let checked = match txn.store.chain(id)? {
            Some(chain) => check_use(txn, chain, action)?,
            None => Err(DelegationChain::unknown().reason),
        };
        return Ok(match checked {
            Ok(checked_use) => {
                DelegationMatch { checked_use: Some(checked_use), misses: Vec::new() }
            }
            Err(miss) => DelegationMatch { checked_use: None, misses: vec![miss] },
        });
    }
    if verdict.decision != Decision::Signoff || verdict.is_personal {
        return Ok(DelegationMatch::default());
    }
    let try_grant = |txn: &mut Txn<'_>, chain| {
        Ok::<_, Unavailable>(check_use(txn, chain, action)?.and_then(|checked_use| {
            checked_use.require_signers_meet(&verdict.requirements).map(|()| checked_use)
        }))
    };
    let mut misses = Vec::new();
    for token in ScopeToken::covering(&action.name) {
        // The first grant nearly always matches, so the others are listed only if it does not.
        let Some(first) = txn.store.first_usable_grant_id(&action.agent, &token)? else { continue };
        let mut to_try = VecDeque::from([first.clone()]);
        while let Some(id) = to_try.pop_front() {
            match txn.store.chain(&id)?.map(|chain| try_grant(txn, chain)).transpose()? {
                Some(Ok(checked_use)) => {
                    return Ok(DelegationMatch {
                        checked_use: Some(checked_use),
                        misses: Vec::new(),
                    });
                }
                missed => misses.extend(missed.and_then(Result::err)),
            }
            if id == first {
                let all = txn.store.usable_grant_ids(&action.agent, &token)?;
                to_try.extend(all.into_iter().filter(|other| *other != first));
            }
        }
    }
    for ended in recently_ended_grants(txn, action)? {
        let chain = txn.store.chain_of(ended)?;
        misses.extend(try_grant(txn, chain)?.err());
    }
    misses.truncate(MAX_MISSES_REPORTED);
    Ok(DelegationMatch { checked_use: None, misses })
}

/// Whether a run's usage is counted against a delegation, or refunded to it.
#[derive(Clone, Copy)]
pub(crate) enum UsageChange {
    Add,
    Refund,
}

/// Adds `usage` to every delegation in `chain`, or refunds it, and stores them.
pub(crate) fn update_usage(
    txn: &mut Txn<'_>,
    mut chain: DelegationChain,
    usage: &Usage,
    change: UsageChange,
) -> Result<(), Unavailable> {
    let were_standing = Vec::from_iter(chain.links().map(Delegation::is_standing));
    match change {
        UsageChange::Add => chain.add_usage(usage),
        UsageChange::Refund => chain.remove_usage(usage),
    }
    for (link, was_standing) in chain.links().zip(were_standing) {
        txn.store.put_delegation(link, was_standing)?;
    }
    Ok(())
}

/// The use that an action would make of a delegation, or why the delegation does not cover it.
pub(crate) type Coverage = Result<CheckedUse, String>;

/// Checks that `chain` allows `action` now, or says why it does not. Nothing is stored.
///
/// A condition that is postponed does not hold for now. The job goes on, so that it postpones all the
/// slow conditions at once, and is then rolled back.
pub(crate) fn check_use(
    txn: &mut Txn<'_>,
    mut chain: DelegationChain,
    action: &HashedAction,
) -> Result<Coverage, Unavailable> {
    if chain.reservation().is_some_and(|reserved| reserved.request == action.id) {
        chain.release();
    }
    release_if_over(txn, &mut chain)?;
    Ok(chain.check_use(action, txn.now, |conditions| {
        let checked =
            txn.offload.check_conditions(conditions, action, &txn.shared.conditions, txn.now);
        checked.unwrap_or_else(|NotYet| Err("its condition has not been evaluated".to_owned()))
    }))
}

/// Ends the reservation in `chain`, unless its request is still open. The chain's next use stores that.
pub(super) fn release_if_over(
    txn: &mut Txn<'_>,
    chain: &mut DelegationChain,
) -> Result<(), Unavailable> {
    let Some(reserved) = chain.reservation() else { return Ok(()) };
    let is_open = txn.store.request_state(Lookup::Id(&reserved.request))?.is_some_and(|request| {
        matches!(request.status(), Status::Pending | Status::Approved)
            && request.due_at() > Some(txn.now)
    });
    if !is_open {
        chain.release();
    }
    Ok(())
}

/// The agent's recent grants that would have covered `action`, but are used up, revoked or expired.
fn recently_ended_grants(
    txn: &mut Txn<'_>,
    action: &BoundAction,
) -> Result<Vec<Delegation>, Unavailable> {
    let mut grants = txn.store.newest_delegations_of(&action.agent)?;
    grants.retain(|grant| {
        let limits = grant.limits();
        let has_ended = !grant.is_standing() || grant.is_over(txn.now);
        grant.grant().is_some()
            && has_ended
            && limits.covers(&action.name)
            && txn.now < limits.expires_at + REPORT_EXPIRED_FOR
    });
    Ok(grants)
}

/// Loads a delegation that `agent` holds, whether or not it has ended.
pub(crate) fn load_held_chain(
    txn: &mut Txn<'_>,
    id: &DelegationId,
    agent: &AgentName,
) -> Result<DelegationChain, Error> {
    let chain = txn.store.chain(id)?.ok_or_else(DelegationChain::unknown)?;
    chain.require_holder(agent)?;
    Ok(chain)
}
