//! The `once` rules of past policies, for the migration to store format 2.

use serde::Deserialize;

use super::pattern::RulePattern;
use crate::base::action::BoundAction;
use crate::expression::{EvalContext, Expression};

/// The `once` expressions of every past version of a policy. The store keeps only hashes of `once`
/// values, so the migration needs these to recompute the values.
#[derive(Debug, Default)]
pub struct PastOnceRules(Vec<(RulePattern, Expression)>);

impl PastOnceRules {
    /// Adds the `once` rules of one version. Nothing else is read, so the policy need not be valid
    /// today.
    pub fn add(&mut self, policy: &str) {
        #[derive(Deserialize)]
        struct File {
            rule: Vec<Rule>,
        }
        #[derive(Deserialize)]
        struct Rule {
            action: String,
            once: Option<String>,
        }
        let rules = toml::from_str(policy).map_or(Vec::new(), |file: File| file.rule);
        for Rule { action, once } in rules {
            let Some(once) = once else { continue };
            let is_known = |(pattern, known): &(RulePattern, Expression)| {
                pattern.as_str() == action && known.source() == once
            };
            if !self.0.iter().any(is_known) {
                self.0.extend(action.parse().ok().zip(once.parse().ok()));
            }
        }
    }

    /// Each `once` value that `action` could have had under these rules.
    pub(crate) fn values(&self, action: &BoundAction) -> Vec<String> {
        let context = EvalContext::new(action, action.requested_at, &|| false);
        let naming = self.0.iter().filter(|(pattern, _)| pattern.covers(&action.name));
        naming.filter_map(|(_, once)| once.key(&context).ok()).collect()
    }
}
