//! The policy engine: TOML rules with CEL conditions. The strictest rule that matches wins.

mod compare;
mod counterparty;
mod coverage;
mod file;
mod grant_obstacles;
mod grants;
mod limits;
mod past_once;
mod pattern;
mod signed;
mod signer;
mod staff;

use std::collections::BTreeMap;
use std::time::Duration;

pub use self::counterparty::Standings;
pub use self::coverage::{Coverage, UnseenArgument};
use self::file::Compile;
use self::limits::Limit;
pub use self::past_once::PastOnceRules;
use self::pattern::RulePattern;
use self::signer::Signer;
use super::{Decision, Finding, Mode, Verdict};
use crate::base::Requirement;
use crate::base::action::{BoundAction, SecretPath, Secrets};
use crate::base::keys::PublicKey;
use crate::base::spelling::caseless;
use crate::expression::{EvalContext, LazyExpression, compile_all, with_parser_stack};
use crate::handshake::Directory;
use crate::{ActionName, Digest, InputError, InputKind, Json, Timestamp};

/// The most bytes in a policy's text.
pub const MAX_BYTES: usize = 1 << 20;

const COVERS_NO_COMMAND: &str = "its `when` does not read `command`, so it covers no command. A person \
    can add `command.argv == [\"PROGRAM\", …]` to it, or `command != null` for any command";

/// A parsed and validated policy.
#[derive(Debug)]
pub struct Policy {
    text: String,
    hash: Digest,
    mode: Mode,
    rules: Vec<Rule>,
    limits: Vec<Limit>,
    fallback: Fallback,
    handshakes: Directory,
    attesters: BTreeMap<String, PublicKey>,
    /// Each group, issuer, handshake policy and attester on one line, for comparing versions.
    other_tables: Vec<String>,
}

impl Policy {
    /// Reads a policy. An error gives the line and the column.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        with_parser_stack(|| Self::read(text, Compile::Now))
    }

    /// Reads a text that this version of [`Policy::parse`] has already accepted, and gives the same
    /// policy much sooner.
    ///
    /// It does not check the rules' expressions, and compiles each on first use. If one then fails
    /// to compile, it counts as impossible to evaluate.
    pub fn parse_checked(text: &str) -> Result<Self, InputError> {
        Self::read(text, Compile::OnFirstUse)
    }

    fn read(text: &str, compile: Compile) -> Result<Self, InputError> {
        if text.len() > MAX_BYTES {
            let error = InputError::new(format!("a policy is at most {MAX_BYTES} bytes"));
            return Err(error.with_kind(InputKind::Policy));
        }
        file::read(text, compile).map_err(|error| error.with_kind(InputKind::Policy))
    }

    /// The [`Policy::hash`] that a policy with this text has. The text need not be valid.
    pub fn hash_of(text: &str) -> Digest {
        Digest::of_json(&Json::from(text))
    }

    /// The policy's TOML text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The digest of that text as a JSON string. Every decision carries it.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    /// Whether its decisions take effect.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// How many rules there are.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Its handshake policies, and the issuers that it registers.
    pub fn handshakes(&self) -> &Directory {
        &self.handshakes
    }

    /// The public key of each issuer whose trust attestations the gate accepts.
    pub fn attesters(&self) -> &BTreeMap<String, PublicKey> {
        &self.attesters
    }

    /// The approvers of `[default]`, as a requirement labelled `rule`.
    pub fn default_approvers(&self, rule: &str) -> Requirement {
        self.fallback.requirement.for_rule(rule)
    }

    /// The secret arguments of `action`, from every rule that names it, whatever the rule's
    /// condition.
    pub fn secrets(&self, action: &ActionName) -> Secrets<'_> {
        let rules = self.rules_for_action(action);
        let paths = Vec::from_iter(rules.iter().flat_map(|rule| &rule.secrets));
        if paths.is_empty() {
            return Secrets::default();
        }
        let expressions = rules.iter().flat_map(|rule| rule.expressions());
        let limits = self.limits_for_action(action);
        let expressions = expressions.chain(limits.iter().flat_map(|limit| limit.expressions()));
        Secrets { paths, other_names: expressions.flat_map(LazyExpression::names).collect() }
    }

    /// Whether a reconciling key may settle runs of `action`. Like an allow, this needs the exact
    /// spelling.
    pub fn lets_reconcile(&self, action: &ActionName) -> bool {
        !action.is_administration()
            && self.rules.iter().any(|rule| rule.reconcile && rule.action.covers(action))
    }

    /// Evaluates the policy for `action` at `now`, given the `standings` of its [`Policy::counterparties`].
    ///
    /// CEL loops poll `time_is_up`, because a step limit cannot bound a loop that searches a list.
    /// Once it returns true, their conditions count as impossible to evaluate.
    pub fn decide(
        &self,
        action: &BoundAction,
        standings: &Standings,
        now: Timestamp,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Verdict {
        let context = EvalContext::new(action, now, time_is_up);
        let rules = self.rules_for_action(&action.name);
        let ordinary = rules.iter().filter(|rule| rule.counterparty.is_none());
        let deciding = ordinary.filter(|rule| rule.can_decide(&action.name));
        let evaluated = Vec::from_iter(deciding.map(|rule| (rule, rule.evaluate(&context))));
        let matching = Vec::from_iter(evaluated.iter().filter(|(_, finding)| finding.matches));
        let strictest = matching.iter().map(|(rule, _)| rule.decision).max();
        let winners = || {
            matching.iter().map(|(rule, _)| rule).filter(|rule| Some(rule.decision) == strictest)
        };

        let mut verdict = Verdict {
            policy_hash: self.hash,
            mode: self.mode,
            decision: strictest.unwrap_or(self.fallback.decision),
            findings: evaluated.iter().map(|(_, finding)| finding.clone()).collect(),
            requirements: Vec::new(),
            default_approvers: self.fallback.requirement.clone(),
            expires: winners().map(|rule| rule.expires).min().unwrap_or(self.fallback.expires),
            repeatable: strictest.is_some()
                && matching
                    .iter()
                    .all(|(rule, finding)| rule.repeatable && finding.problem.is_none()),
            once: Vec::new(),
            limits: (self.limits_for_action(&action.name).iter())
                .filter_map(|limit| limit.claim(&context))
                .collect(),
            is_personal: false,
            assessment: None,
            handshakes: matching.iter().filter_map(|(rule, _)| rule.handshake.clone()).collect(),
        };
        for rule in winners() {
            rule.add_requirements(&context, &mut verdict);
        }
        // Otherwise an argument of the wrong type would let a request's own signer displace `[default]`.
        let rests_on_a_doubtful_signer = winners().any(|rule| rule.signer.is_some())
            && matching.iter().all(|(_, finding)| finding.problem.is_some());
        if action.name.is_administration() {
            verdict.require_signoff(Requirement::anyone("administration"), None);
        } else if strictest.is_none() || rests_on_a_doubtful_signer {
            verdict.apply_default(self.fallback.decision);
        }
        for rule in &rules {
            rule.apply_reputation(&context, standings, &mut verdict);
        }
        for rule in &rules {
            match rule.once.as_ref().map(|once| once.key(&context)) {
                Some(Ok(value)) => verdict.once.push(value),
                Some(Err(problem)) => {
                    let people = &self.fallback.requirement;
                    verdict.require_signoff(
                        people.for_rule(&rule.label),
                        Some(format!("its `once` {problem}, so a repeat cannot be caught")),
                    );
                }
                None => {}
            }
        }
        verdict
    }

    /// The rules that name `action`, in any letter case, with their expressions compiled. `"*"`
    /// does not cover the gate's own administration, since a broad rule could then lock everyone
    /// out.
    fn rules_for_action(&self, action: &ActionName) -> Vec<&Rule> {
        let name = caseless(action.as_str());
        let is_administration = action.is_administration();
        let rules = Vec::from_iter(self.rules.iter().filter(|rule| {
            rule.action.covers_caseless(&name)
                && rule.action.is_administration() == is_administration
        }));
        compile_all(|| rules.iter().flat_map(|rule| rule.expressions()));
        rules
    }
}

/// No rules: every action needs the signature of any one approver.
impl Default for Policy {
    fn default() -> Self {
        Self {
            text: String::new(),
            hash: Self::hash_of(""),
            mode: Mode::Enforce,
            rules: Vec::new(),
            limits: Vec::new(),
            fallback: Fallback::default(),
            handshakes: Directory::default(),
            attesters: BTreeMap::new(),
            other_tables: Vec::new(),
        }
    }
}

#[derive(Debug)]
struct Rule {
    label: String,
    /// Whether the policy gives the label. Otherwise it is the action and the line.
    is_named: bool,
    action: RulePattern,
    when: Option<LazyExpression>,
    /// The entity whose standing `when` reads. Such a rule can only tighten the other rules'
    /// verdict.
    counterparty: Option<LazyExpression>,
    decision: Decision,
    /// Present exactly when the decision is signoff.
    requirement: Option<Requirement>,
    signer: Option<Signer>,
    expires: Duration,
    repeatable: bool,
    /// Whether a reconciling key may settle the action's runs in doubt.
    reconcile: bool,
    once: Option<LazyExpression>,
    secrets: Vec<SecretPath>,
    handshake: Option<String>,
}

impl Rule {
    fn expressions(&self) -> impl Iterator<Item = &LazyExpression> {
        let signer = self.signer.as_ref().map(|signer| &signer.id);
        [&self.when, &self.counterparty, &self.once].into_iter().flatten().chain(signer)
    }

    /// An allow rule applies only if the name matches in the same letter case.
    fn can_decide(&self, action: &ActionName) -> bool {
        self.decision != Decision::Allow || self.action.covers(action)
    }

    /// Evaluates the rule. If its condition cannot be evaluated, an allow rule does not match and
    /// any other rule does.
    fn evaluate(&self, context: &EvalContext<'_>) -> Finding {
        let mut finding =
            self.finding(self.when.as_ref().map_or(Ok(true), |when| when.holds(context)));
        // The caller chooses the command, so a rule that reads only the arguments must not allow
        // one.
        let reads_command = self.when.as_ref().is_some_and(|when| when.reads_variable("command"));
        if finding.matches
            && self.decision == Decision::Allow
            && context.has_command()
            && !reads_command
        {
            finding.matches = false;
            finding.problem = Some(COVERS_NO_COMMAND.to_owned());
        }
        finding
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
        Self { decision: Decision::Signoff, requirement, expires: Verdict::DEFAULT_EXPIRY }
    }
}
