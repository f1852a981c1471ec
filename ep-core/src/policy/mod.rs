//! The policy: TOML rules with CEL conditions. The strictest rule that matches wins.

mod condition;
mod counterparty;
mod expression;
mod file;
mod grants;
mod reads;
mod verdict;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

pub use condition::Condition;
pub use counterparty::Standings;
pub use verdict::{Decision, Finding, Requirement, Verdict};

use self::expression::{Expression, Scope};
use crate::action::{BoundAction, SecretPath};
use crate::handshake::Directory;
use crate::keys::PublicKey;
use crate::visible::Quoted;
use crate::{ActionName, Digest, InputError, Json};

/// The most bytes in a policy's text.
pub const MAX_BYTES: usize = 1 << 20;

/// A policy that has been read and checked whole.
#[derive(Debug)]
pub struct Policy {
    text: String,
    hash: Digest,
    rules: Vec<Rule>,
    fallback: Fallback,
    handshakes: Directory,
    attesters: BTreeMap<String, PublicKey>,
}

impl Policy {
    /// How long there is for signing and consuming, unless the policy says otherwise.
    pub(crate) const DEFAULT_EXPIRY: Duration = Duration::from_hours(4);

    /// Reads a policy. An error gives the line and the column.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        if text.len() > MAX_BYTES {
            return Err(InputError::new(format!("a policy is at most {MAX_BYTES} bytes")));
        }
        file::read(text)
    }

    /// The text that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The digest of that text as a JSON string. Every decision carries it.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    /// How many rules there are.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Its handshake policies, and the issuers that it registers.
    pub fn handshakes(&self) -> &Directory {
        &self.handshakes
    }

    /// The key of each issuer whose attestations of trust count.
    pub fn attesters(&self) -> &BTreeMap<String, PublicKey> {
        &self.attesters
    }

    /// Who signs where no rule names anyone, asked for by `rule`.
    pub fn overseers(&self, rule: &str) -> Requirement {
        self.fallback.requirement.for_rule(rule)
    }

    /// The secrets of every rule that names `action`, whatever its condition.
    pub fn secrets(&self, action: &ActionName) -> Vec<SecretPath> {
        self.rules_naming(action).flat_map(|rule| rule.secrets.iter().cloned()).collect()
    }

    /// What the policy says of `action`, given the `standings` of its [`Policy::counterparties`].
    /// Loops keep asking `time_is_up`, since no count of steps bounds one that searches a list; once
    /// it is true, they cannot be evaluated.
    pub fn decide(
        &self,
        action: &BoundAction,
        standings: &Standings,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Verdict {
        let scope = Scope::new(action, time_is_up);
        let plain = self.rules_naming(&action.name).filter(|rule| rule.counterparty.is_none());
        let judged = Vec::from_iter(plain.map(|rule| (rule, rule.judge(&scope))));
        let matching = Vec::from_iter(judged.iter().filter(|(_, finding)| finding.matches));
        let strictest = matching.iter().map(|(rule, _)| rule.decision).max();
        let winners = || {
            matching.iter().map(|(rule, _)| rule).filter(|rule| Some(rule.decision) == strictest)
        };

        let mut verdict = Verdict {
            policy_hash: self.hash,
            decision: strictest.unwrap_or(self.fallback.decision),
            findings: judged.iter().map(|(_, finding)| finding.clone()).collect(),
            requirements: winners().filter_map(|rule| rule.requirement.clone()).collect(),
            overseers: self.fallback.requirement.clone(),
            expires: winners().map(|rule| rule.expires).min().unwrap_or(self.fallback.expires),
            repeatable: strictest.is_some()
                && matching
                    .iter()
                    .all(|(rule, finding)| rule.repeatable && finding.problem.is_none()),
            once: Vec::new(),
            is_personal: false,
            assessment: None,
            handshakes: matching.iter().filter_map(|(rule, _)| rule.handshake.clone()).collect(),
        };
        if action.name.is_administration() {
            verdict.need_a_person(Requirement::anyone("administration"), None);
        } else if strictest.is_none() {
            verdict.fall_back();
        }
        for rule in self.rules_naming(&action.name) {
            rule.add_by_reputation(&scope, standings, &mut verdict);
        }
        for rule in self.rules_naming(&action.name) {
            match rule.once.as_ref().map(|once| once.key(&scope)) {
                Some(Ok(value)) => verdict.once.push(value),
                Some(Err(problem)) => {
                    let people = &self.fallback.requirement;
                    verdict.need_a_person(
                        people.for_rule(&rule.label),
                        Some(format!("its `once` {problem}, so a repeat cannot be caught")),
                    );
                }
                None => {}
            }
        }
        verdict
    }

    /// `"*"` does not reach the gate's own administration, or a broad rule could lock everyone out.
    fn rules_naming(&self, action: &ActionName) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| {
            rule.action.covers(action)
                && rule.action.is_administration() == action.is_administration()
        })
    }
}

/// No rules: every action needs the signature of any one approver.
impl Default for Policy {
    fn default() -> Self {
        let hash = Digest::of_json(&Json::from(""));
        Self {
            text: String::new(),
            hash,
            rules: Vec::new(),
            fallback: Fallback::default(),
            handshakes: Directory::default(),
            attesters: BTreeMap::new(),
        }
    }
}

#[derive(Debug)]
struct Rule {
    label: String,
    action: Pattern,
    when: Option<Expression>,
    /// Whose standing `when` reads. Such a rule only adds to what the others decide.
    counterparty: Option<Expression>,
    decision: Decision,
    /// Present exactly when the decision is signoff.
    requirement: Option<Requirement>,
    expires: Duration,
    repeatable: bool,
    once: Option<Expression>,
    secrets: Vec<SecretPath>,
    handshake: Option<String>,
}

impl Rule {
    /// A condition that cannot be evaluated errs towards the stricter answer.
    fn judge(&self, scope: &Scope<'_>) -> Finding {
        self.finding(self.when.as_ref().map_or(Ok(true), |when| when.holds(scope)))
    }

    fn finding(&self, holds: Result<bool, String>) -> Finding {
        let (matches, problem) = match holds {
            Ok(holds) => (holds, None),
            Err(problem) => {
                (self.decision != Decision::Allow, Some(format!("its condition {problem}")))
            }
        };
        Finding { rule: self.label.clone(), decision: self.decision, matches, problem }
    }
}

/// The `[default]` table.
#[derive(Debug)]
struct Fallback {
    decision: Decision,
    requirement: Requirement,
    expires: Duration,
}

impl Default for Fallback {
    fn default() -> Self {
        let requirement = Requirement::anyone("default");
        Self { decision: Decision::Signoff, requirement, expires: Policy::DEFAULT_EXPIRY }
    }
}

/// A name, `prefix.*` or `*`.
#[derive(Debug)]
struct Pattern(ActionName);

impl Pattern {
    fn covers(&self, action: &ActionName) -> bool {
        match self.0.as_str().strip_suffix('*') {
            Some(prefix) => action.as_str().starts_with(prefix),
            None => self.0 == *action,
        }
    }

    fn is_administration(&self) -> bool {
        self.0.is_administration()
    }
}

impl FromStr for Pattern {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text != "*" && text.strip_suffix(".*").unwrap_or(text).contains('*') {
            let problem = format!("{} is not a name, \"prefix.*\" or \"*\"", Quoted(text));
            return Err(InputError::new(problem));
        }
        text.parse().map(Self)
    }
}
