//! Finding the delegation that covers a request, and keeping its account.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ep_core::base::action::BoundAction;
use ep_core::base::grant::ScopeToken;
use ep_core::delegation::{CheckedUse, Delegation, DelegationChain, DelegationMatch, Usage};
use ep_core::expression::Condition;
use ep_core::policy::{Decision, Verdict};
use ep_core::{DelegationId, InputError};
use parking_lot::Mutex;

use crate::work::Work;
use crate::{Unavailable, time_limit};

/// How many grants are tried under one token of scope. Past them, the action goes to a person.
const MAX_TRIED: u64 = 256;
const MAX_MISSES_TOLD: usize = 3;
/// For this long after it expires, a grant is still worth mentioning to the person who is asked instead.
const REMEMBERED_FOR: Duration = Duration::from_hours(24);
const MAX_KEPT_CONDITIONS: usize = 1024;

/// Reading a condition costs more than the whole of a call.
#[derive(Default)]
pub(crate) struct Conditions(Mutex<HashMap<String, Arc<Condition>>>);

impl Conditions {
    fn compile(&self, source: &str) -> Result<Arc<Condition>, InputError> {
        let mut kept = self.0.lock();
        if let Some(condition) = kept.get(source) {
            return Ok(Arc::clone(condition));
        }
        if kept.len() >= MAX_KEPT_CONDITIONS {
            kept.clear();
        }
        let condition = Arc::new(source.parse()?);
        kept.insert(source.to_owned(), Arc::clone(&condition));
        Ok(condition)
    }
}

impl Work<'_> {
    /// What the `named` delegation says of `action` or, if people must sign, the agent's standing ones.
    pub(crate) fn cover(
        &mut self,
        action: &BoundAction,
        named: Option<&DelegationId>,
        verdict: &Verdict,
    ) -> Result<DelegationMatch, Unavailable> {
        if let Some(id) = named {
            let drawn = self.store.chain(id)?.map(|chain| self.draw(chain, action, &time_limit()));
            return Ok(match drawn.unwrap_or_else(|| Err(DelegationChain::unknown().reason)) {
                Ok(draw) => DelegationMatch { draw: Some(draw), misses: Vec::new() },
                Err(miss) => DelegationMatch { draw: None, misses: vec![miss] },
            });
        }
        if verdict.decision != Decision::Signoff || verdict.is_personal {
            return Ok(DelegationMatch::default());
        }
        let time_is_up = time_limit();
        let stand_in = |work: &Self, chain| {
            let draw = work.draw(chain, action, &time_is_up)?;
            draw.stands_in_for(&verdict.requirements).map(|()| draw)
        };
        let mut misses = Vec::new();
        for token in ScopeToken::covering(&action.name) {
            // The first nearly always serves, so the rest are not even listed until it fails.
            let mut tried = 0;
            for limit in [1, MAX_TRIED] {
                let ids = self.store.standing(&action.agent, &token, self.now, limit)?;
                for id in ids.iter().skip(tried).take_while(|_| !time_is_up()) {
                    match self.store.chain(id)?.map(|chain| stand_in(self, chain)) {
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
        for ended in self.recently_ended(action)? {
            let chain = self.store.chain_of(ended)?;
            misses.extend(stand_in(self, chain).err());
        }
        misses.truncate(MAX_MISSES_TOLD);
        Ok(DelegationMatch { draw: None, misses })
    }

    /// Counts `booking` against `chain` and its ancestors, or gives it back.
    pub(crate) fn book(
        &mut self,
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
        chain
            .links()
            .zip(were_standing)
            .try_for_each(|(link, was)| self.store.put_delegation(link, was))
    }

    pub(crate) fn draw(
        &self,
        chain: DelegationChain,
        action: &BoundAction,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<CheckedUse, String> {
        chain.draw(action, self.now, |source| self.shared.conditions.compile(source), time_is_up)
    }

    fn recently_ended(&mut self, action: &BoundAction) -> Result<Vec<Delegation>, Unavailable> {
        let mut grants = self.store.newest_delegations_of(&action.agent)?;
        grants.retain(|grant| {
            let limits = grant.limits();
            let has_ended = !grant.is_standing() || grant.is_over(self.now);
            grant.grant().is_some()
                && has_ended
                && limits.covers(&action.name)
                && self.now < limits.expires_at + REMEMBERED_FOR
        });
        Ok(grants)
    }
}
