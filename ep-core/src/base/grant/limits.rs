//! A grant, its limits, and the checks of an action or a sub-delegation against them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Amount, ArgPath, Money, ScopeToken};
use crate::base::action::{Arg, BoundAction, Command, Parameters};
use crate::{ActionName, AgentName, Json, Timestamp};

/// Which agent may act, and within what limits. These are the arguments of the action that
/// approvers sign to create a delegation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// The agent that holds the delegation.
    pub agent: AgentName,
    /// What the agent may do.
    pub limits: Limits,
}

impl Grant {
    /// The name of the administrative action that requests a grant.
    pub const ACTION: &str = "ep.admin.delegate";

    /// The grant that an action requests. `None` unless `name` is [`Grant::ACTION`] and the
    /// parameters are a valid grant.
    pub fn asked_by(name: &str, parameters: Option<&Parameters>) -> Option<Self> {
        if name != Self::ACTION {
            return None;
        }
        parameters?.root().to_json()?.to_typed().ok()
    }
}

/// All the limits of a delegation. An unknown limit is an error, so that none is silently ignored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The actions that the delegation covers. The gate's administrative actions are never covered.
    pub scope: Vec<ScopeToken>,
    /// When the delegation expires.
    pub expires_at: Timestamp,
    /// The maximum number of actions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uses: Option<u32>,
    /// The cap and the budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub money: Option<Money>,
    /// CEL conditions, starting with those inherited from parent delegations. All must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// The arguments that must keep fixed values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like: Option<FixedArguments>,
    /// For each argument that is named, the values that it may have, as canonical JSON text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub one_of: BTreeMap<String, Vec<String>>,
    /// The commands that an action may run.
    pub commands: Commands,
    /// The highest trust score that the holder has under this delegation, in basis points (0 to
    /// 10,000).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_score_bp: Option<u16>,
    /// Whether the holder may sub-delegate. `false` forbids it. While a trust file or a map is in
    /// force, a sub-delegation can be used only if this is `true`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transferable: Option<bool>,
}

/// Which commands a delegation covers. A command can do anything, whatever its action is called.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Commands {
    /// Only actions that are not commands.
    None,
    /// Only this command, in its directory.
    Only(Command),
    /// Any action, with or without a command.
    Any,
}

/// Restricts arguments to those of one earlier request, except for some that may vary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema), schemars(rename = "Likeness"))]
#[serde(deny_unknown_fields)]
pub struct FixedArguments {
    /// The names of the arguments that may have any value.
    pub varying: Vec<String>,
    /// All the other arguments, as canonical JSON text. They must match exactly.
    pub same: String,
}

impl FixedArguments {
    /// The canonical text of `args` without the `varying` ones. `None` if the rest contains a
    /// secret.
    pub(crate) fn rest_of(args: Arg<'_>, varying: &[String]) -> Option<String> {
        let Arg::Map(_) = args else { return Some(args.to_json()?.to_string()) };
        let rest = args.members().filter(|(name, _)| !varying.iter().any(|free| free == name));
        let rest = rest.map(|(name, value)| Some((name, value.to_json()?)));
        Some(Json::Object(rest.collect::<Option<_>>()?).to_string())
    }
}

impl Limits {
    /// Whether the action called `name` is in its scope.
    pub fn covers(&self, name: &ActionName) -> bool {
        !name.is_administration() && self.scope.iter().any(|token| token.covers(name.as_str()))
    }

    /// The total that may be spent.
    pub fn budget(&self) -> Option<Amount> {
        self.money.as_ref()?.budget
    }

    /// The most that one action may spend.
    pub fn cap(&self) -> Option<Amount> {
        self.money.as_ref()?.cap
    }

    /// Checks an action at the gate, and returns its amount if money is limited.
    ///
    /// The action must be within the limits, and no argument may make its amount, its currency or a
    /// listed value ambiguous. The ambiguity check is a heuristic, so offline verifiers skip it: a
    /// receipt must stay valid when the heuristic changes.
    pub fn admit(&self, action: &BoundAction, at: Timestamp) -> Result<Option<Amount>, String> {
        let amount = self.check_action(action, at)?;
        let Some(args) = action.parameters.as_ref().map(Parameters::root) else {
            return Ok(amount);
        };
        if let Some((path, _)) =
            self.allowed_values().find(|(path, _)| path.has_case_variant_in(args))
        {
            return Err(format!("the action has {path:?} in another letter case"));
        }
        if let Some(money) = &self.money {
            money.require_unambiguous(args)?;
        }
        Ok(amount)
    }

    /// Checks the limits that depend only on this one action, and returns its amount if money is
    /// limited. The gate checks the conditions and the running totals separately.
    pub(crate) fn check_action(
        &self,
        action: &BoundAction,
        at: Timestamp,
    ) -> Result<Option<Amount>, String> {
        if at >= self.expires_at {
            return Err(format!("it expired at {}", self.expires_at));
        }
        if !self.covers(&action.name) {
            return Err(format!("{} is not in its scope", action.name));
        }
        match (&self.commands, &action.command) {
            (Commands::Any, _) | (Commands::None, None) => {}
            (Commands::Only(only), Some(command)) if only == command => {}
            (Commands::None, Some(_)) => return Err("it covers no commands".to_owned()),
            (Commands::Only(_), _) => {
                return Err("it is for another command, directory or script".to_owned());
            }
        }
        let args = action.parameters.as_ref().ok_or("the arguments are unknown")?.root();
        if let Some(FixedArguments { varying, same }) = &self.like
            && FixedArguments::rest_of(args, varying).as_ref() != Some(same)
        {
            return Err("the action differs in an argument that must stay the same".to_owned());
        }
        for (path, values) in self.allowed_values() {
            let given =
                path.find(args).ok_or_else(|| format!("the action has no argument {path:?}"))?;
            if !given.to_json().is_some_and(|given| values.contains(&given.to_string())) {
                return Err(format!("{path:?} is not one of the values that it allows"));
            }
        }
        self.money.as_ref().map(|money| money.spent_by(args)).transpose()
    }

    /// Each argument of `one_of`, with its values.
    pub(crate) fn allowed_values(&self) -> impl Iterator<Item = (ArgPath, &[String])> {
        self.one_of.iter().map(|(path, values)| (ArgPath(path.clone()), values.as_slice()))
    }

    /// The name of the first limit that is wider than in `parent`, if there is one.
    pub(crate) fn wider_than(&self, parent: &Self) -> Option<&'static str> {
        fn exceeds<T: Ord>(own: Option<T>, limit: Option<T>) -> bool {
            limit.is_some_and(|limit| own.is_none_or(|own| own > limit))
        }
        let is_held = |token| parent.scope.iter().any(|held| held.contains(token));
        let money = |differs: fn(&Money, &Money) -> bool| {
            let own = self.money.as_ref();
            parent.money.as_ref().is_some_and(|held| own.is_none_or(|own| differs(own, held)))
        };
        let keeps_to = |(path, allowed): (&String, &Vec<String>)| {
            self.one_of.get(path).is_some_and(|own| own.iter().all(|value| allowed.contains(value)))
        };
        let each = [
            ("scope", !self.scope.iter().all(is_held)),
            ("expires_at", self.expires_at > parent.expires_at),
            ("uses", exceeds(self.uses, parent.uses)),
            ("cap", exceeds(self.cap(), parent.cap())),
            ("budget", exceeds(self.budget(), parent.budget())),
            ("currency", money(|own, held| own.currency != held.currency)),
            ("amount_arg", money(|own, held| own.amount_arg != held.amount_arg)),
            ("currency_arg", money(|own, held| own.currency_arg != held.currency_arg)),
            ("assume_currency", money(|own, held| own.assume_currency && !held.assume_currency)),
            ("max_score", exceeds(self.max_score_bp, parent.max_score_bp)),
            ("transferable", parent.transferable == Some(false)),
            ("when", !self.conditions.starts_with(&parent.conditions)),
            ("like", parent.like.is_some() && self.like != parent.like),
            ("one_of", !parent.one_of.iter().all(keeps_to)),
            ("commands", parent.commands != Commands::Any && self.commands != parent.commands),
        ];
        each.into_iter().find_map(|(name, is_wider)| is_wider.then_some(name))
    }
}
