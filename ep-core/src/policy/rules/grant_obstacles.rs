//! Finds whether the policy keeps a grant from approving the actions within its limits.
//!
//! The result is only shown to people, since each use is checked by itself. It reports what is
//! certain: a condition that reads something which the grant leaves open may or may not hold.

use std::collections::BTreeSet;

use super::grants::{fixed_arguments, largest_amount, sample_action, with_arg};
use super::{Decision, Policy, Rule};
use crate::base::Requirement;
use crate::base::action::Parameters;
use crate::base::grant::{Amount, ArgPath, Commands, Grant, Limits, ScopeToken};
use crate::base::spelling::caseless;
use crate::base::visible::Quoted;
use crate::delegation::{DelegationChain, DelegationObstacle, ObstacleKind};
use crate::expression::{EvalContext, LazyExpression};
use crate::{ActionName, Json};

/// The most numbers in rules' conditions at which amounts are tried.
const MAX_THRESHOLDS: usize = 16;

/// What the policy makes of a grant, for some of the actions within its limits.
enum Effect {
    /// The grant may replace a signoff.
    Usable,
    /// The policy allows them, so the grant plays no part.
    Unneeded,
    Blocked(DelegationObstacle),
}

impl Policy {
    /// Why the signed `chain` cannot approve the actions within its limits, or some of them.
    pub fn obstacle_to(&self, chain: &DelegationChain) -> Option<DelegationObstacle> {
        chain.root().grant()?;
        let leaf = chain.leaf();
        let grant = Grant { agent: leaf.agent().clone(), limits: leaf.limits().clone() };
        let mut obstacle = None;
        let mut is_partial = false;
        for effect in grant.limits.scope.iter().flat_map(|it| self.effects(chain, &grant, it)) {
            match effect {
                Effect::Usable => is_partial = true,
                Effect::Unneeded => {}
                Effect::Blocked(found) => _ = obstacle.get_or_insert(found),
            }
        }
        obstacle.map(|obstacle| DelegationObstacle { is_partial, ..obstacle })
    }

    /// The effect on the actions of `token`, at each amount that the rules tell apart.
    fn effects(&self, chain: &DelegationChain, grant: &Grant, token: &ScopeToken) -> Vec<Effect> {
        let Ok(name) = token.as_str().parse::<ActionName>() else { return vec![Effect::Usable] };
        let folded = caseless(name.as_str());
        let is_exact = !token.as_str().ends_with('*');
        let covers_all =
            |rule: &Rule| rule.action.covers_caseless(&folded) && rule.can_decide(&name);
        let rules = Vec::from_iter(self.rules.iter().filter(|rule| {
            let is_ordinary = rule.counterparty.is_none() && !rule.action.is_administration();
            is_ordinary && (covers_all(rule) || token.covers(rule.action.as_str()))
        }));
        let decided = |rule: &Rule, when: &LazyExpression| {
            covers_all(rule) && is_decided_by(&grant.limits, is_exact, when)
        };
        let conditions =
            rules.iter().filter_map(|rule| rule.when.as_ref().filter(|it| decided(rule, it)));

        let effect_at = |args: Json| {
            let action = sample_action(grant, name.clone(), Parameters::plain(&args));
            // No loop is run, so this is quick, and gives the same answer every time.
            let context = EvalContext::new(&action, action.requested_at, &|| true);
            let matches = |rule: &Rule| match &rule.when {
                // Whether an allow rule matches also depends on the command.
                _ if rule.decision == Decision::Allow
                    && grant.limits.commands != Commands::None =>
                {
                    None
                }
                None => covers_all(rule).then_some(true),
                Some(when) if decided(rule, when) => when.holds(&context).ok(),
                Some(_) => None,
            };
            self.effect(chain, &Vec::from_iter(rules.iter().map(|rule| (*rule, matches(rule)))))
        };
        samples(&grant.limits, conditions).into_iter().map(effect_at).collect()
    }

    /// The effect of `rules`, each with whether it matches, if that is known.
    fn effect(&self, chain: &DelegationChain, rules: &[(&Rule, Option<bool>)]) -> Effect {
        let of_rule = |rule: &Rule| match (&rule.signer, rule.decision) {
            (Some(_), _) => blocked(
                ObstacleKind::TooWeak,
                format!(
                    "rule {} names a signer for each request, whom no grant replaces",
                    Quoted(&rule.label)
                ),
            ),
            (None, decision) => effect_of(chain, &rule.label, decision, rule.requirement.as_ref()),
        };
        let mut certain =
            Vec::from_iter(rules.iter().filter(|(_, matches)| *matches == Some(true)));
        certain.sort_by_key(|(rule, _)| std::cmp::Reverse(rule.decision));
        let is_blocked = |effect: &Effect| matches!(effect, Effect::Blocked(_));
        let mut effects = Vec::from_iter(certain.iter().map(|(rule, _)| of_rule(rule)));
        if effects.is_empty() {
            let people = &self.fallback.requirement;
            effects.push(effect_of(chain, &people.rule, self.fallback.decision, Some(people)));
        } else if let Some(index) = effects.iter().position(is_blocked) {
            return effects.swap_remove(index);
        }

        let mut possible = rules.iter().filter(|(_, matches)| matches.is_none());
        if effects.iter().any(|effect| matches!(effect, Effect::Usable))
            || possible.any(|(rule, _)| matches!(of_rule(rule), Effect::Usable))
        {
            return Effect::Usable;
        }
        effects.into_iter().find(is_blocked).unwrap_or(Effect::Unneeded)
    }
}

fn effect_of(
    chain: &DelegationChain,
    rule: &str,
    decision: Decision,
    people: Option<&Requirement>,
) -> Effect {
    let rule = Quoted(rule);
    match (decision, people.map(Requirement::without_escalation)) {
        (Decision::Allow, _) => Effect::Unneeded,
        (Decision::Deny, _) => {
            blocked(ObstacleKind::Denied, format!("rule {rule} denies the action"))
        }
        (Decision::Signoff, Some(people)) if !chain.signers_meet(&people) => blocked(
            ObstacleKind::TooWeak,
            format!("rule {rule} needs {people}, and this grant's signers are not enough"),
        ),
        (Decision::Signoff, _) => Effect::Usable,
    }
}

fn blocked(kind: ObstacleKind, reason: String) -> Effect {
    Effect::Blocked(DelegationObstacle { kind, reason, is_partial: false })
}

/// Whether `when` reads only what [`samples`] gives a true value for.
fn is_decided_by(limits: &Limits, is_one_action: bool, when: &LazyExpression) -> bool {
    let is_fixed = |path: &[String]| {
        let is_at =
            |known: &ArgPath| known.to_string().split('.').eq(path.iter().map(String::as_str));
        let is_kept = |name| limits.like.as_ref().is_some_and(|like| !like.varying.contains(name));
        path.first().is_some_and(is_kept)
            || limits.allowed_values().any(|(known, values)| values.len() == 1 && is_at(&known))
            || limits
                .money
                .as_ref()
                .is_some_and(|it| is_at(&it.amount_arg) || is_at(&it.currency_arg))
    };
    let open = [
        ("now", true),
        ("context", true),
        ("action", !is_one_action),
        ("command", limits.commands == Commands::Any),
    ];
    !open.iter().any(|(variable, is_open)| *is_open && when.reads_variable(variable))
        && when.argument_paths().all(is_fixed)
}

/// Arguments within `limits`: the values that they fix, with the largest amount, the least, and those
/// at and just above each number in `conditions`.
fn samples<'a>(limits: &Limits, conditions: impl Iterator<Item = &'a LazyExpression>) -> Vec<Json> {
    let args = fixed_arguments(limits);
    let Some(money) = &limits.money else { return vec![args] };
    let most = largest_amount(money);
    let step: Amount = "0.01".parse().unwrap_or_default();
    let words = conditions
        .flat_map(|when| when.source().split(|it: char| it != '.' && !it.is_ascii_digit()));
    let thresholds = words.filter_map(|word| word.parse::<Amount>().ok()).filter(|it| *it <= most);
    let around = thresholds.take(MAX_THRESHOLDS).flat_map(|it| [it, it.plus(step).min(most)]);
    let amounts = BTreeSet::from_iter(around.chain([step.min(most), most]));
    amounts.into_iter().rev().map(|it| with_arg(&args, &money.amount_arg, it.to_number())).collect()
}
