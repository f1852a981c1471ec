//! Which of a policy's rules, limits and arguments a series of actions has reached.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Policy, RulePattern};
use crate::base::action::{Arg, BoundAction};
use crate::base::spelling::caseless;
use crate::expression::LazyExpression;
use crate::policy::Verdict;

/// The parts of a policy that no action has reached so far.
#[derive(Debug)]
pub struct Coverage<'a> {
    /// The labels of the rules and limits that have yet to match.
    unmatched: Vec<&'a str>,
    unseen: Vec<Unseen<'a>>,
}

#[derive(Debug)]
struct Unseen<'a> {
    table: &'a str,
    action: &'a RulePattern,
    path: Vec<String>,
    /// Whether there has been a request for its action.
    is_expected: bool,
}

/// An argument that a rule or a limit names, and that no request for its action had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnseenArgument {
    /// The name of the rule or the limit, or else its action and line.
    pub rule: String,
    /// The argument's path, without `args.`.
    pub argument: String,
}

impl<'a> Coverage<'a> {
    /// The coverage of `policy` before any action.
    pub fn new(policy: &'a Policy) -> Self {
        let mut coverage = Self { unmatched: Vec::new(), unseen: Vec::new() };
        for rule in &policy.rules {
            let secrets = rule.secrets.iter().map(ToString::to_string);
            let secrets = secrets.map(|path| path.split('.').map(str::to_owned).collect());
            coverage.expect(&rule.label, &rule.action, paths(rule.expressions()).chain(secrets));
        }
        for limit in &policy.limits {
            coverage.expect(&limit.terms.label, &limit.action, paths(limit.expressions()));
        }
        coverage
    }

    fn expect(
        &mut self,
        table: &'a str,
        action: &'a RulePattern,
        paths: impl Iterator<Item = Vec<String>>,
    ) {
        self.unmatched.push(table);
        let unseen = |path| Unseen { table, action, path, is_expected: false };
        self.unseen.extend(BTreeSet::from_iter(paths).into_iter().map(unseen));
    }

    /// Takes note of `action`, and of the policy's `verdict` on it.
    pub fn add(&mut self, action: &BoundAction, verdict: &Verdict) {
        self.unmatched.retain(|label| {
            !verdict.findings.iter().any(|finding| finding.matches && finding.rule == *label)
                && !verdict.limits.iter().any(|claim| claim.limit.label == *label)
        });
        let Some(parameters) = &action.parameters else { return };
        let name = caseless(action.name.as_str());
        self.unseen.retain_mut(|unseen| {
            let is_named = unseen.action.covers_caseless(&name)
                && unseen.action.is_administration() == action.name.is_administration();
            unseen.is_expected |= is_named;
            !is_named || !has_path(parameters.root(), &unseen.path)
        });
    }

    /// The labels of the rules and limits that matched no action.
    pub fn unmatched(&self) -> &[&'a str] {
        &self.unmatched
    }

    /// The arguments that no action had. A rule whose action was never requested has none.
    pub fn unseen_arguments(&self) -> Vec<UnseenArgument> {
        let expected = self.unseen.iter().filter(|unseen| unseen.is_expected);
        expected
            .map(|it| UnseenArgument { rule: it.table.to_owned(), argument: it.path.join(".") })
            .collect()
    }
}

impl Policy {
    /// Whether deciding on `action` would read an argument that it holds only as a secret's hash.
    pub(crate) fn reads_a_secret_of(&self, action: &BoundAction) -> bool {
        let Some(parameters) = action.parameters.as_ref().filter(|it| it.has_secrets()) else {
            return false;
        };
        let rules = self.rules_for_action(&action.name);
        let limits = self.limits_for_action(&action.name);
        (rules.iter().flat_map(|rule| rule.expressions()))
            .chain(limits.iter().flat_map(|limit| limit.expressions()))
            .any(|expression| expression.reads_a_secret_in(parameters.root()))
    }

    /// Whether any rule has a `once`.
    pub(crate) fn has_once(&self) -> bool {
        self.rules.iter().any(|rule| rule.once.is_some())
    }
}

fn paths<'a>(
    expressions: impl Iterator<Item = &'a LazyExpression>,
) -> impl Iterator<Item = Vec<String>> {
    let paths = expressions.flat_map(LazyExpression::paths);
    paths.map(|path| path.into_iter().map(str::to_owned).collect())
}

/// Whether `value` has something at `path`, in any item of a list. A secret may hold anything.
fn has_path(value: Arg<'_>, path: &[String]) -> bool {
    let Some((step, rest)) = path.split_first() else { return true };
    let in_item =
        |(index, item)| has_path(item, if step.parse() == Ok(index) { rest } else { path });
    matches!(value, Arg::Secret(_))
        || value.members().any(|(name, member)| name == step && has_path(member, rest))
        || value.items().enumerate().any(in_item)
}
