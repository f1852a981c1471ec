//! What a policy says about changes to itself.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{Decision, Policy, Rule};
use crate::ActionName;
use crate::base::Requirement;
use crate::base::spelling::caseless;

impl Policy {
    /// Whether a new version must be signed: a rule names `ep.admin.policy` itself, and not by a
    /// wildcard.
    pub fn requires_signed_changes(&self) -> bool {
        self.rules.iter().any(|rule| {
            rule.action.is_administration()
                && caseless(rule.action.as_str()) == ActionName::CHANGE_POLICY
        })
    }

    /// Everyone whom a rule may ask to sign a new version, whatever the rule's condition.
    pub fn signers_of_changes(&self) -> impl Iterator<Item = &Requirement> {
        let rules = self.rules.iter().filter(|rule| {
            rule.action.is_administration()
                && rule.action.covers_caseless(ActionName::CHANGE_POLICY)
        });
        rules.filter_map(|rule| rule.requirement.as_ref())
    }

    /// The ways in which `new` may let more through than this policy, a line for each.
    ///
    /// Conditions cannot be compared, so an edited rule or limit is listed even if it became stricter.
    pub fn loosenings(&self, new: &Self) -> Vec<String> {
        let mut found = self.changes_to(new).losses;
        if self.requires_signed_changes() && !new.requires_signed_changes() {
            found.insert(0, "later changes to the policy need no signature".to_owned());
        }
        let limits = missing(&self.limits, &new.limits);
        found.extend(limits.map(|limit| format!("removed or edited: {limit}")));
        let lost = missing(&self.rules, &new.rules).filter(|rule| rule.can_restrict());
        found.extend(lost.map(|rule| format!("removed or edited: {rule}")));
        let gained = missing(&new.rules, &self.rules).filter(|rule| rule.can_permit());
        found.extend(gained.map(|rule| format!("new or edited: {rule}")));
        found
    }
}

/// Those of `ours` that have no exact match in `theirs`.
fn missing<'a, T: Display>(ours: &'a [T], theirs: &[T]) -> impl Iterator<Item = &'a T> {
    let theirs = BTreeSet::from_iter(theirs.iter().map(T::to_string));
    ours.iter().filter(move |each| !theirs.contains(&each.to_string()))
}

impl Rule {
    /// Whether adding this rule can loosen a policy. A signoff rule can, since it displaces
    /// `[default]`.
    fn can_permit(&self) -> bool {
        self.decision != Decision::Deny || self.reconcile
    }

    /// Whether removing this rule can loosen a policy.
    fn can_restrict(&self) -> bool {
        self.decision != Decision::Allow
            || self.once.is_some()
            || self.handshake.is_some()
            || !self.secrets.is_empty()
    }
}
