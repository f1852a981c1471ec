//! Rules that read a counterparty's reputation. They are applied last, and so can take nothing away.

use std::collections::{BTreeMap, BTreeSet};

use super::expression::Scope;
use super::{Decision, Policy, Rule, Verdict};
use crate::AgentName;
use crate::action::BoundAction;
use crate::reputation::Standing;

/// What the registry says of each counterparty.
pub type Standings = BTreeMap<AgentName, Standing>;

impl Policy {
    /// The entities whose standings a decision on `action` needs.
    pub fn counterparties(
        &self,
        action: &BoundAction,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> BTreeSet<AgentName> {
        let scope = Scope::new(action, time_is_up);
        self.rules_naming(&action.name)
            .filter_map(|rule| rule.counterparty_in(&scope)?.ok())
            .collect()
    }
}

impl Rule {
    pub(super) fn add_by_reputation<'a>(
        &self,
        scope: &Scope<'a>,
        standings: &'a Standings,
        verdict: &mut Verdict,
    ) {
        let Some(name) = self.counterparty_in(scope) else { return };
        let standing = name.and_then(|name| {
            standings.get(&name).ok_or_else(|| "has no standing to read".to_owned())
        });
        let mut finding = match standing {
            Ok(standing) => self.judge(&scope.about(standing)),
            Err(ref problem) => self.finding(Err(problem.clone())),
        };
        if finding.matches {
            finding.problem = finding.problem.or_else(|| standing.ok().map(grounds));
            verdict.decision = verdict.decision.max(self.decision);
            (verdict.expires, verdict.repeatable) = (verdict.expires.min(self.expires), false);
            verdict.handshakes.extend(self.handshake.clone());
            verdict.requirements.extend(self.requirement.clone());
            verdict.requirements.retain(|_| verdict.decision == Decision::Signoff);
        }
        verdict.findings.push(finding);
    }

    fn counterparty_in(&self, scope: &Scope<'_>) -> Option<Result<AgentName, String>> {
        let name = self
            .counterparty
            .as_ref()?
            .key(scope)
            .map_err(|problem| format!("has a counterparty that {problem}"));
        Some(name.and_then(|name| {
            name.parse().map_err(|_| "has a counterparty that is not a name".to_owned())
        }))
    }
}

fn grounds(standing: &Standing) -> String {
    let Standing { score, confidence, .. } = standing;
    let state = match standing {
        Standing { known: false, .. } => "is not in the registry".to_owned(),
        Standing { suspended: true, .. } => "is suspended".to_owned(),
        _ => format!("has a score of {score}, with {confidence} confidence"),
    };
    format!("its counterparty {state} (anyone can contest that, by `ep registry report`)")
}
