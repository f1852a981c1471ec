//! Checks one action against every limit of a delegation and its ancestors.

use std::sync::Arc;

use super::{Amount, CheckedUse, DelegationChain};
use crate::base::action::{BoundAction, HashedAction};
use crate::expression::Condition;
use crate::{InputError, Timestamp};

impl DelegationChain {
    /// Checks `action` against every limit of the chain. `check_conditions` must give the result of
    /// [`Conditions::check`] on `action`. It is a callback because that can be slow, so a caller may
    /// want to work it out elsewhere.
    pub fn check_use(
        self,
        action: &BoundAction,
        now: Timestamp,
        check_conditions: impl FnOnce(Conditions) -> Result<(), String>,
    ) -> Result<CheckedUse, String> {
        let amount = self.check_limits(action, now).map_err(|why| self.miss(why))?;
        let sources = self.leaf.limits.conditions.clone();
        if !sources.is_empty() {
            let root = self.root();
            let signed = if root.grant().is_some() { root.limits.conditions.len() } else { 0 };
            check_conditions(Conditions { sources, signed }).map_err(|why| self.miss(why))?;
        }
        Ok(CheckedUse { chain: self, amount })
    }

    /// Returns the action's amount, if the delegation limits money.
    fn check_limits(&self, action: &BoundAction, now: Timestamp) -> Result<Option<Amount>, String> {
        self.require_holder(&action.agent).map_err(|refusal| refusal.reason)?;
        self.require_live(now)?;
        // A child inherits all of its parent's limits, so checking the leaf's is enough.
        let amount = self.leaf.limits.admit(action, now)?;
        if let Some(amount) = amount {
            self.require_within_budget(amount)?;
        }
        self.require_unreserved(amount)?;
        Ok(amount)
    }
}

/// The CEL conditions of a delegation, with those that it inherits.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Conditions {
    sources: Vec<String>,
    /// How many of them approvers signed. Those come first.
    signed: usize,
}

impl Conditions {
    /// Fails unless every condition holds for `action`. `compile` compiles one, and may cache it.
    pub fn check(
        &self,
        action: &HashedAction,
        now: Timestamp,
        compile: impl Fn(&str) -> Result<Arc<Condition>, InputError>,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<(), String> {
        let compiled = self.sources.iter().map(|source| compile(source));
        let conditions =
            compiled.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
        // Only those that agents added have a cost limit.
        Condition::require_affordable(conditions.get(self.signed..).unwrap_or_default(), action)?;
        Condition::require_all(&conditions, action, now, time_is_up)
    }
}
