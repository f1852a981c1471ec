//! Checks one action against every limit of a delegation and its ancestors.

use std::sync::Arc;

use super::{CheckedUse, DelegationChain};
use crate::base::action::BoundAction;
use crate::expression::Condition;
use crate::{InputError, Timestamp};

impl DelegationChain {
    /// Checks `action` against every limit. `compile` may keep the conditions that it reads.
    pub fn draw(
        self,
        action: &BoundAction,
        now: Timestamp,
        compile: impl Fn(&str) -> Result<Arc<Condition>, InputError>,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<CheckedUse, String> {
        let check = || {
            self.require_holder(&action.agent).map_err(|refusal| refusal.reason)?;
            self.require_live(now)?;
            // A child holds all of its parent's limits, so its own are enough to judge one action.
            let amount = self.leaf.limits.admit(action, now)?;
            amount.map_or(Ok(()), |amount| self.require_room(amount))?;
            let conditions = self.leaf.limits.conditions.iter().map(|source| compile(source));
            let conditions =
                conditions.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
            let signed = self.root().grant().map_or(0, |_| self.root().limits.conditions.len());
            Condition::require_affordable(conditions.get(signed..).unwrap_or_default(), action)?;
            Condition::require_all(&conditions, action, time_is_up)?;
            Ok(amount)
        };
        match check() {
            Ok(amount) => Ok(CheckedUse { chain: self, amount }),
            Err(why) => Err(self.miss(why)),
        }
    }
}
