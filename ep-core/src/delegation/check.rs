//! Checks one action against every limit of a delegation and its ancestors.

use std::sync::Arc;

use super::{Amount, CheckedUse, DelegationChain};
use crate::base::action::BoundAction;
use crate::expression::Condition;
use crate::{InputError, Timestamp};

impl DelegationChain {
    /// Checks `action` against every limit of the chain. `compile` compiles a condition, and may
    /// cache it.
    pub fn check_use(
        self,
        action: &BoundAction,
        now: Timestamp,
        compile: impl Fn(&str) -> Result<Arc<Condition>, InputError>,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<CheckedUse, String> {
        let amount = self.check_limits(action, now).map_err(|why| self.miss(why))?;
        self.check_conditions(action, compile, time_is_up).map_err(|why| self.miss(why))?;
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
        Ok(amount)
    }

    fn check_conditions(
        &self,
        action: &BoundAction,
        compile: impl Fn(&str) -> Result<Arc<Condition>, InputError>,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<(), String> {
        let compiled = self.leaf.limits.conditions.iter().map(|source| compile(source));
        let conditions =
            compiled.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
        // The conditions that approvers signed come first. Only those that agents added have a cost limit.
        let root = self.root();
        let signed = if root.grant().is_some() { root.limits.conditions.len() } else { 0 };
        Condition::require_affordable(conditions.get(signed..).unwrap_or_default(), action)?;
        Condition::require_all(&conditions, action, time_is_up)
    }
}
