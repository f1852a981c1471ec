//! What a policy says about changes to itself.

use std::collections::BTreeSet;

use super::{Decision, Policy, Rule};
use crate::api::PolicyProposal;
use crate::base::Requirement;
use crate::base::spelling::caseless;

impl Policy {
    /// Whether a new version must be signed: a rule names `ep.admin.policy` itself, and not by a
    /// wildcard.
    pub fn requires_signed_changes(&self) -> bool {
        self.rules.iter().any(|rule| {
            rule.action.is_administration()
                && caseless(rule.action.as_str()) == PolicyProposal::ACTION
        })
    }

    /// Everyone whom a rule may ask to sign a new version, whatever the rule's condition.
    pub fn signers_of_changes(&self) -> impl Iterator<Item = &Requirement> {
        let rules = self.rules.iter().filter(|rule| {
            rule.action.is_administration() && rule.action.covers_caseless(PolicyProposal::ACTION)
        });
        rules.filter_map(|rule| rule.requirement.as_ref())
    }

    /// The ways in which `new` may let more through than this policy, a line for each.
    ///
    /// Conditions cannot be compared, so an edited rule is listed even if it became stricter.
    pub fn loosenings(&self, new: &Self) -> Vec<String> {
        let mut found = self.changes_to(new).losses;
        if self.requires_signed_changes() && !new.requires_signed_changes() {
            found.push("later changes to the policy need no signature".to_owned());
        }
        let gained = new.rules_missing_from(self).filter(|rule| rule.can_permit());
        found.extend(gained.map(|rule| format!("new or edited: {rule}")));
        let lost = self.rules_missing_from(new).filter(|rule| rule.can_restrict());
        found.extend(lost.map(|rule| format!("removed or edited: {rule}")));
        found
    }

    fn rules_missing_from(&self, other: &Self) -> impl Iterator<Item = &Rule> {
        let theirs = BTreeSet::from_iter(other.rules.iter().map(Rule::to_string));
        self.rules.iter().filter(move |rule| !theirs.contains(&rule.to_string()))
    }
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
