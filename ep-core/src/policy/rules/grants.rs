//! Chooses who should sign a grant, so that it can replace their signoff on later requests.

use std::collections::BTreeSet;

use super::{Decision, Policy, Rule};
use crate::base::Requirement;
use crate::base::action::{BoundAction, Parameters};
use crate::base::grant::{Amount, ArgPath, Commands, Grant, Limits, Money, ScopeToken};
use crate::expression::EvalContext;
use crate::{ActionName, Json, RequestId, Timestamp, object};

impl Policy {
    /// The approvers that the largest action under `grant` would need, as far as the grant's limits
    /// show.
    ///
    /// This only chooses whom to ask. Each use of the grant is checked against who actually signed
    /// it.
    pub fn signers_for(
        &self,
        grant: &Grant,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Vec<Requirement> {
        let mut people = Vec::new();
        let parameters = largest_arguments(&grant.limits);
        for token in &grant.limits.scope {
            let Ok(name) = token.as_str().parse::<ActionName>() else { continue };
            let largest = sample_action(grant, name.clone(), parameters.clone());
            let context = EvalContext::new(&largest, largest.requested_at, time_is_up);
            let holds = |rule: &&Rule| {
                // A rule that reads the time may hold at some time during the grant.
                let when = rule.when.as_ref().filter(|when| !when.reads_variable("now"));
                when.is_none_or(|when| when.holds(&context) == Ok(true))
            };
            let rules = Vec::from_iter(
                self.rules.iter().filter(|rule| rule.reaches(token, &name)).filter(holds),
            );
            // No grant takes the place of a `signer`.
            let lifted = rules.iter().filter(|rule| rule.signer.is_none());
            people.extend(
                lifted.flat_map(|rule| &rule.requirement).map(Requirement::without_escalation),
            );
            if self.fallback.decision == Decision::Signoff
                && !rules.iter().any(|rule| rule.action.covers(&name))
            {
                people.push(self.fallback.requirement.clone());
            }
        }
        people.sort();
        people.dedup();
        people
    }

    /// The top-level arguments that the `once` rules of `action` read whole.
    pub fn once_arguments(&self, action: &ActionName) -> Vec<String> {
        let rules = self.rules_for_action(action);
        let paths = rules.iter().flat_map(|rule| &rule.once).flat_map(|once| once.argument_paths());
        let names = paths.filter(|path| path.len() == 1).flatten().cloned();
        BTreeSet::from_iter(names).into_iter().collect()
    }
}

impl Rule {
    fn reaches(&self, token: &ScopeToken, as_name: &ActionName) -> bool {
        !self.action.is_administration()
            && (self.action.covers(as_name) || token.covers(self.action.as_str()))
    }
}

/// Sample arguments, with the largest amount that `limits` allow.
fn largest_arguments(limits: &Limits) -> Parameters {
    let args = fixed_arguments(limits);
    Parameters::plain(&match &limits.money {
        Some(money) => with_arg(&args, &money.amount_arg, largest_amount(money).to_number()),
        None => args,
    })
}

pub(super) fn largest_amount(money: &Money) -> Amount {
    money.cap.into_iter().chain(money.budget).min().unwrap_or_default()
}

/// The arguments that `limits` fix, with the first value of each list, and the currency.
pub(super) fn fixed_arguments(limits: &Limits) -> Json {
    let same = limits.like.as_ref().and_then(|like| Json::parse(&like.same).ok());
    let mut args = same.unwrap_or_else(|| object! {}.into());
    for (path, values) in limits.allowed_values() {
        if let Some(Ok(first)) = values.first().map(|value| Json::parse(value)) {
            args = with_arg(&args, &path, first);
        }
    }
    match &limits.money {
        Some(money) if money.currency_arg.find(Parameters::plain(&args).root()).is_none() => {
            with_arg(&args, &money.currency_arg, (&money.currency).into())
        }
        _ => args,
    }
}

pub(super) fn sample_action(
    grant: &Grant,
    name: ActionName,
    parameters: Parameters,
) -> BoundAction {
    let never = Timestamp::from_millis(0);
    BoundAction {
        id: RequestId::new(never, [0; 10]),
        name,
        parameters: Some(parameters),
        context: None,
        command: if let Commands::Only(command) = &grant.limits.commands {
            Some(command.clone())
        } else {
            None
        },
        agent: grant.agent.clone(),
        requested_at: never,
    }
}

/// A copy of `args` with `value` at `path`.
pub(super) fn with_arg(args: &Json, path: &ArgPath, value: Json) -> Json {
    fn set(here: &Json, names: &[&str], value: Json) -> Json {
        let [name, rest @ ..] = names else { return value };
        let members = here.as_object().cloned().unwrap_or_default();
        members.with(name, set(here.get(name), rest, value)).into()
    }
    set(args, &Vec::from_iter(path.to_string().split('.')), value)
}
