//! Which approvers a policy may ask for, whatever the action.

use super::{Decision, Policy};
use crate::base::Requirement;

impl Policy {
    /// What each signoff rule, each limit and `[default]` may require of the staff, whatever its
    /// condition. A guest's part of a quorum is left out.
    pub fn staff_requirements(&self) -> Vec<Requirement> {
        let of_rules = self.rules.iter().filter_map(|rule| {
            let people = rule.requirement.as_ref()?;
            let guests = usize::from(rule.signer.as_ref().is_some_and(|it| it.may_be_guest));
            (people.quorum > guests)
                .then(|| Requirement { quorum: people.quorum - guests, ..people.clone() })
        });
        let mut all = Vec::from_iter(of_rules);
        all.extend(self.limits().filter_map(|limit| limit.requirement.clone()));
        if self.fallback.decision == Decision::Signoff {
            all.push(self.fallback.requirement.clone());
        }
        all
    }
}
