//! Rules that read a counterparty's reputation. They are applied last, and can only add
//! requirements.

use std::collections::{BTreeMap, BTreeSet};

use super::{Decision, Policy, Rule, Verdict};
use crate::base::action::BoundAction;
use crate::expression::{EvalContext, Expression};
use crate::reputation::{Confidence, RatedEntity, Standing, TrackRecord};
use crate::{AgentName, InputError, Json, Timestamp};

/// Each counterparty's standing in the registry.
pub type Standings = BTreeMap<AgentName, Standing>;

impl Policy {
    /// The entities whose standings a decision on `action` needs.
    pub fn counterparties(
        &self,
        action: &BoundAction,
        now: Timestamp,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> BTreeSet<AgentName> {
        let context = EvalContext::new(action, now, time_is_up);
        self.rules_for_action(&action.name)
            .into_iter()
            .filter_map(|rule| rule.counterparty_in(&context)?.ok())
            .collect()
    }
}

impl Rule {
    /// Tightens `verdict` if this rule has a counterparty and its condition holds.
    ///
    /// Filing a dispute never stops a rule from matching. If the condition would hold only without
    /// a disputed receipt, a person must decide.
    pub(super) fn apply_reputation<'a>(
        &self,
        context: &EvalContext<'a>,
        standings: &'a Standings,
        verdict: &mut Verdict,
    ) {
        let Some(name) = self.counterparty_in(context) else { return };
        let standing = name.and_then(|name| {
            standings.get(&name).ok_or_else(|| "has no standing to read".to_owned())
        });
        let mut finding = match standing {
            Ok(standing) => self.evaluate(&context.with_counterparty(standing)),
            Err(ref problem) => self.finding(Err(problem.clone())),
        };
        if !finding.matches
            && let Ok(Standing { undisputed: Some(undisputed), .. }) = standing
        {
            finding = self.evaluate(&context.with_counterparty(undisputed));
        }
        let mut in_place_of_denial = None;
        let would_match = |other| self.evaluate(&context.with_counterparty(other)).matches;
        if !finding.matches
            && let Ok(standing) = standing
            && standing.without_disputed.iter().any(would_match)
        {
            finding.matches = true;
            finding.decision = Decision::Signoff;
            finding.problem = Some(
                "it would match without its counterparty's receipts that are in dispute".to_owned(),
            );
            if self.requirement.is_none() {
                in_place_of_denial = Some(verdict.default_approvers.for_rule(&self.label));
            }
        }
        if finding.matches {
            finding.problem = finding.problem.or_else(|| standing.ok().map(describe_standing));
            verdict.decision = verdict.decision.max(finding.decision);
            verdict.expires = verdict.expires.min(self.expires);
            verdict.repeatable = false;
            verdict.handshakes.extend(self.handshake.clone());
            verdict.requirements.extend(in_place_of_denial);
            self.add_requirements(context, verdict);
            if verdict.decision != Decision::Signoff {
                verdict.requirements.clear();
            }
        }
        verdict.findings.push(finding);
    }

    fn counterparty_in(&self, context: &EvalContext<'_>) -> Option<Result<AgentName, String>> {
        let name = self
            .counterparty
            .as_ref()?
            .key(context)
            .map_err(|problem| format!("has a counterparty that {problem}"));
        Some(name.and_then(|name| {
            name.parse().map_err(|_| "has a counterparty that is not a name".to_owned())
        }))
    }
}

/// Refuses unknown members of `trust`, and unknown confidence levels. A misspelt member would make
/// the rule match every counterparty, and a misspelt level would make it match none.
pub(super) fn require_known_trust_members(condition: &Expression) -> Result<(), InputError> {
    let nobody = RatedEntity::new(TrackRecord::new([], Timestamp::from_millis(0))).standing(false);
    let members = Json::from_serialize(&nobody)?;
    let source = condition.source();
    let is_in_a_path = |each: char| each.is_alphanumeric() || "_.".contains(each);
    for word in source.split(|each| !is_in_a_path(each)) {
        let Some(path) = word.strip_prefix("trust.") else { continue };
        let mut steps = path.split('.');
        let found = steps.try_fold(&members, |held, name| match held {
            Json::Object(held) => held.get(name).ok_or(held),
            _ => Ok(held),
        });
        if let Err(held) = found {
            let known = Vec::from_iter(held.iter().map(|(name, _)| name)).join(", ");
            return Err(InputError::new(format!("`{word}` is not defined; use one of {known}")));
        }
    }
    let compared = source.split("trust.confidence").skip(1).filter_map(|rest| {
        let rest = rest.trim_start().strip_prefix(['=', '!'])?.trim_start_matches(['=', ' ']);
        rest.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
    });
    compared.into_iter().try_for_each(|word| word.parse::<Confidence>().map(drop))
}

fn describe_standing(standing: &Standing) -> String {
    let Standing { score, confidence, .. } = standing;
    let state = match standing {
        Standing { known: false, .. } => "is not in the registry".to_owned(),
        Standing { suspended: true, .. } => "is suspended".to_owned(),
        _ if standing.without_disputed.is_empty() => {
            format!("has a score of {score}, with {confidence} confidence")
        }
        _ => format!("has a score of {score}, with {confidence} confidence, and an open dispute"),
    };
    format!("its counterparty {state} (anyone can contest that, by `ep registry report`)")
}
