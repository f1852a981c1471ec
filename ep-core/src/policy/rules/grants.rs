//! Chooses who should sign a grant, so that it can replace their signoff on later requests.

use super::{Decision, Policy, Rule};
use crate::base::Requirement;
use crate::base::action::{BoundAction, Parameters};
use crate::base::grant::{ArgPath, Commands, Grant, ScopeToken};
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
        let parameters = largest_arguments(grant);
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
}

impl Rule {
    fn reaches(&self, token: &ScopeToken, as_name: &ActionName) -> bool {
        !self.action.is_administration()
            && (self.action.covers(as_name) || token.covers(self.action.as_str()))
    }
}

/// Sample arguments, with the largest amount that `grant` allows and the first value of each list.
fn largest_arguments(grant: &Grant) -> Parameters {
    let mut args = Json::from(object! {});
    for (path, values) in grant.limits.allowed_values() {
        if let Some(Ok(first)) = values.first().map(|value| Json::parse(value)) {
            args = with_arg(&args, &path, first);
        }
    }
    if let Some(money) = &grant.limits.money {
        let most = money.cap.into_iter().chain(money.budget).min().unwrap_or_default();
        args = with_arg(&args, &money.amount_arg, most.to_number());
        args = with_arg(&args, &money.currency_arg, (&money.currency).into());
    }
    Parameters::plain(&args)
}

fn sample_action(grant: &Grant, name: ActionName, parameters: Parameters) -> BoundAction {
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
fn with_arg(args: &Json, path: &ArgPath, value: Json) -> Json {
    fn set(here: &Json, names: &[&str], value: Json) -> Json {
        let [name, rest @ ..] = names else { return value };
        let members = here.as_object().cloned().unwrap_or_default();
        members.with(name, set(here.get(name), rest, value)).into()
    }
    set(args, &Vec::from_iter(path.to_string().split('.')), value)
}
