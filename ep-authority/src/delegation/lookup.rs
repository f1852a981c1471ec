//! Finding the delegation that covers a request, and keeping its account.

use std::time::Duration;

use ep_core::base::action::BoundAction;
use ep_core::base::grant::ScopeToken;
use ep_core::delegation::{CheckedUse, Delegation, DelegationChain, DelegationMatch, Usage};
use ep_core::policy::{Decision, Verdict};
use ep_core::{AgentName, DelegationId};

use crate::policy::current::time_limit;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// How many grants are tried under one token of scope. Past them, the action goes to a person.
const MAX_TRIED: u64 = 256;
const MAX_MISSES_TOLD: usize = 3;
/// For this long after it expires, a grant is still worth mentioning to the person who is asked instead.
const REMEMBERED_FOR: Duration = Duration::from_hours(24);
/// What the `named` delegation says of `action` or, if people must sign, the agent's standing ones.
pub(crate) fn find_delegation(
    txn: &mut Txn<'_>,
    action: &BoundAction,
    named: Option<&DelegationId>,
    verdict: &Verdict,
) -> Result<DelegationMatch, Unavailable> {
    if let Some(id) = named {
        let drawn = txn.store.chain(id)?.map(|chain| check_use(txn, chain, action, &time_limit()));
        return Ok(match drawn.unwrap_or_else(|| Err(DelegationChain::unknown().reason)) {
            Ok(draw) => DelegationMatch { draw: Some(draw), misses: Vec::new() },
            Err(miss) => DelegationMatch { draw: None, misses: vec![miss] },
        });
    }
    if verdict.decision != Decision::Signoff || verdict.is_personal {
        return Ok(DelegationMatch::default());
    }
    let time_is_up = time_limit();
    let stand_in = |txn: &Txn<'_>, chain| {
        let draw = check_use(txn, chain, action, &time_is_up)?;
        draw.stands_in_for(&verdict.requirements).map(|()| draw)
    };
    let mut misses = Vec::new();
    for token in ScopeToken::covering(&action.name) {
        // The first nearly always serves, so the rest are not even listed until it fails.
        let mut tried = 0;
        for limit in [1, MAX_TRIED] {
            let ids = txn.store.standing(&action.agent, &token, txn.now, limit)?;
            for id in ids.iter().skip(tried).take_while(|_| !time_is_up()) {
                match txn.store.chain(id)?.map(|chain| stand_in(txn, chain)) {
                    Some(Ok(draw)) => {
                        return Ok(DelegationMatch { draw: Some(draw), misses: Vec::new() });
                    }
                    missed => misses.extend(missed.and_then(Result::err)),
                }
            }
            tried = ids.len();
            if tried == 0 {
                break;
            }
        }
    }
    for ended in recently_ended_grants(txn, action)? {
        let chain = txn.store.chain_of(ended)?;
        misses.extend(stand_in(txn, chain).err());
    }
    misses.truncate(MAX_MISSES_TOLD);
    Ok(DelegationMatch { draw: None, misses })
}

/// Counts `booking` against `chain` and its ancestors, or gives it back.
pub(crate) fn update_usage(
    txn: &mut Txn<'_>,
    mut chain: DelegationChain,
    booking: &Usage,
    gives_back: bool,
) -> Result<(), Unavailable> {
    let were_standing = Vec::from_iter(chain.links().map(Delegation::is_standing));
    if gives_back {
        chain.give_back(booking)
    } else {
        chain.book(booking)
    }
    chain.links().zip(were_standing).try_for_each(|(link, was)| txn.store.put_delegation(link, was))
}

pub(crate) fn check_use(
    txn: &Txn<'_>,
    chain: DelegationChain,
    action: &BoundAction,
    time_is_up: &(impl Fn() -> bool + Send + Sync),
) -> Result<CheckedUse, String> {
    chain.draw(action, txn.now, |source| txn.shared.conditions.compile(source), time_is_up)
}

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
            && txn.now < limits.expires_at + REMEMBERED_FOR
    });
    Ok(grants)
}

/// A delegation that `agent` holds, ended or not.
pub(crate) fn load_held_chain(
    txn: &mut Txn<'_>,
    id: &DelegationId,
    agent: &AgentName,
) -> Result<DelegationChain, Error> {
    let chain = txn.store.chain(id)?.ok_or_else(DelegationChain::unknown)?;
    Ok(chain.require_holder(agent).map(|()| chain)?)
}
