//! Parses and validates a policy's TOML. Anything ambiguous is an error.

mod limit;
mod signer;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use self::limit::{LimitTable, MAX_LIMITS};
use self::signer::EscalateTable;
use super::counterparty::require_known_trust_members;
use super::{Decision, Fallback, Mode, Policy, Rule, RulePattern};
use crate::base::Requirement;
use crate::base::action::SecretPath;
use crate::base::keys::PublicKey;
use crate::base::visible::{Escaped, Quoted};
use crate::expression::{Expression, LazyExpression};
use crate::handshake::{Directory, HandshakePolicy, Issuer};
use crate::{ApproverId, Digest, InputError};

const QUORUMS: RangeInclusive<usize> = 1..=32;
const EXPIRIES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(30 * 24);
const MAX_RULES: usize = 2000;

/// When the rules' expressions are compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compile {
    /// While the policy is read, so that an invalid one makes it unreadable.
    Now,
    OnFirstUse,
}

pub(super) fn read(text: &str, compile: Compile) -> Result<Policy, InputError> {
    let file = tables(text)?;
    let other_tables = file.describe_other_tables();
    let mut handshakes = Directory::with_issuers(file.issuers);
    for (name, policy) in file.handshakes {
        let place = policy.span().start;
        handshakes
            .add(name, policy.into_inner())
            .map_err(|error| InputError::at(text, place, error))?;
    }
    let line_ends = Vec::from_iter(text.match_indices('\n').map(|(offset, _)| offset));
    let reader = Reader { text, line_ends, groups: file.approvers, handshakes, compile };
    if let Some(surplus) = file.rule.get(MAX_RULES) {
        return Err(reader.error(surplus.span(), format!("a policy has at most {MAX_RULES} rules")));
    }
    let fallback =
        file.default.map(|table| reader.fallback(table)).transpose()?.unwrap_or_default();
    let rules = file.rule.into_iter().map(|table| reader.rule(table, &fallback));
    let rules = rules.collect::<Result<_, _>>()?;
    if let Some(surplus) = file.limit.get(MAX_LIMITS) {
        let problem = format!("a policy has at most {MAX_LIMITS} limits");
        return Err(reader.error(surplus.span(), problem));
    }
    let limits = file.limit.into_iter().map(|table| reader.limit(table, &fallback));
    let limits = limits.collect::<Result<_, _>>()?;
    let attesters = file.attesters;
    Ok(Policy {
        text: text.to_owned(),
        hash: Policy::hash_of(text),
        mode: file.mode.unwrap_or_default(),
        rules,
        limits,
        fallback,
        handshakes: reader.handshakes,
        attesters,
        other_tables,
    })
}

/// Refuses an `addition` that is not policy TOML, or that repeats a table that TOML allows only
/// once.
pub(super) fn require_joinable(present: &str, addition: &str) -> Result<(), InputError> {
    let present = tables(present)?;
    let addition = tables(addition)?;
    if addition.mode.is_some() {
        return Err(InputError::new("`mode` cannot be added. Edit the whole policy"));
    }
    let in_both = [
        ("default", present.default.is_some() && addition.default.is_some()),
        ("approvers", !present.approvers.is_empty() && !addition.approvers.is_empty()),
        ("attesters", !present.attesters.is_empty() && !addition.attesters.is_empty()),
    ];
    match in_both.into_iter().find(|(_, is_in_both)| *is_in_both) {
        Some((table, _)) => Err(InputError::new(format!(
            "the policy has a [{table}] already. Take it out of this file, or edit the whole policy"
        ))),
        None => Ok(()),
    }
}

fn tables(text: &str) -> Result<File, InputError> {
    toml::from_str(text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        let problem = match error.message().trim_end() {
            misplaced if misplaced.starts_with("unknown field `mode`") => {
                "`mode` goes at the top of the policy, above the first table"
            }
            other => other,
        };
        InputError::at(text, offset, Escaped(problem)).with_source(error)
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    mode: Option<Mode>,
    #[serde(default)]
    approvers: BTreeMap<String, BTreeSet<Listed>>,
    default: Option<Spanned<DefaultTable>>,
    #[serde(default)]
    rule: Vec<Spanned<RuleTable>>,
    #[serde(default)]
    limit: Vec<Spanned<LimitTable>>,
    #[serde(default)]
    issuers: BTreeMap<String, Issuer>,
    #[serde(default)]
    handshakes: BTreeMap<String, Spanned<HandshakePolicy>>,
    #[serde(default)]
    attesters: BTreeMap<String, PublicKey>,
}

impl File {
    /// One line for each table that is not a rule. A digest represents a table's content, so that
    /// an edit shows as a change.
    fn describe_other_tables(&self) -> Vec<String> {
        let describe = |kind: &str, name: &str, content: &dyn Debug| {
            format!("{kind} {} ({:.8})", Quoted(name), Digest::of(format!("{content:?}")).bare())
        };
        let groups = self.approvers.iter().map(|(name, people)| {
            let people = Vec::from_iter(people.iter().map(|Listed(id)| id.as_str())).join(", ");
            format!("group {}: {people}", Quoted(name))
        });
        let issuers = self.issuers.iter().map(|(name, issuer)| describe("issuer", name, issuer));
        let handshakes = self
            .handshakes
            .iter()
            .map(|(name, policy)| describe("handshake", name, policy.get_ref()));
        let attesters =
            self.attesters.iter().map(|(name, key)| describe("attester", name, &key.id()));
        groups.chain(issuers).chain(handshakes).chain(attesters).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DefaultTable {
    decision: Option<Spanned<Decision>>,
    approvers: Option<Spanned<Approvers>>,
    quorum: Option<Spanned<usize>>,
    passkey_only: Option<bool>,
    expires: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    name: Option<String>,
    action: Spanned<String>,
    when: Option<Spanned<String>>,
    decision: Spanned<Decision>,
    approvers: Option<Spanned<Approvers>>,
    quorum: Option<Spanned<usize>>,
    passkey_only: Option<bool>,
    expires: Option<Spanned<String>>,
    #[serde(default)]
    repeatable: bool,
    #[serde(default)]
    reconcile: bool,
    once: Option<Spanned<String>>,
    #[serde(default)]
    secret: Vec<Spanned<String>>,
    handshake: Option<Spanned<String>>,
    counterparty: Option<Spanned<String>>,
    signer: Option<Spanned<String>>,
    guests: Option<Spanned<bool>>,
    escalate: Option<Spanned<EscalateTable>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected the name of a group in [approvers], or a list of people")]
enum Approvers {
    Group(String),
    People(Vec<String>),
}

/// A person whom a policy lists by name, which a guest never is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Listed(ApproverId);

impl TryFrom<String> for Listed {
    type Error = InputError;

    fn try_from(id: String) -> Result<Self, InputError> {
        let id: ApproverId = id.parse()?;
        if id.is_guest() {
            return Err(InputError::new(format!("{id} is a guest, whom only a `signer` can name")));
        }
        Ok(Self(id))
    }
}

/// The keys of a rule, or of `[default]`, that say who must sign.
struct SignerKeys {
    table: Range<usize>,
    approvers: Option<Spanned<Approvers>>,
    quorum: Option<Spanned<usize>>,
    passkey_only: Option<bool>,
}

struct Reader<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    groups: BTreeMap<String, BTreeSet<Listed>>,
    handshakes: Directory,
    compile: Compile,
}

impl Reader<'_> {
    fn fallback(&self, table: Spanned<DefaultTable>) -> Result<Fallback, InputError> {
        let span = table.span();
        let built_in = Fallback::default();
        let DefaultTable { decision, approvers, quorum, passkey_only, expires } =
            table.into_inner();
        if let Some(allow) =
            decision.as_ref().filter(|decision| *decision.get_ref() == Decision::Allow)
        {
            let problem =
                "the default is \"signoff\" or \"deny\"; to allow the rest, write a rule for \"*\"";
            return Err(self.error(allow.span(), problem));
        }
        let people = SignerKeys { table: span, approvers, quorum, passkey_only };
        Ok(Fallback {
            decision: decision.map_or(built_in.decision, Spanned::into_inner),
            requirement: self.requirement(people, built_in.requirement)?,
            expires: self.expiry(expires)?.unwrap_or(built_in.expires),
        })
    }

    fn rule(&self, table: Spanned<RuleTable>, fallback: &Fallback) -> Result<Rule, InputError> {
        let span = table.span();
        let table = table.into_inner();
        let is_named = table.name.is_some();
        let label = (table.name)
            .unwrap_or_else(|| format!("{}, line {}", table.action.get_ref(), self.line_of(&span)));
        let action = self.parse::<RulePattern>(&table.action)?;
        if action.is_administration() && !table.secret.is_empty() {
            return Err(
                self.error(table.action.span(), "the gate's own actions have no secret arguments")
            );
        }
        if action.is_administration() && table.reconcile {
            return Err(
                self.error(table.action.span(), "only a person settles the gate's own actions")
            );
        }
        if let Some(name) = &table.handshake {
            self.handshakes
                .policy(name.get_ref())
                .map_err(|error| self.error(name.span(), error))?;
            if action.is_administration() {
                return Err(self.error(name.span(), "the gate's own actions take no handshake"));
            }
        }
        let [when, counterparty, once] = [table.when, table.counterparty, table.once].map(lazy);
        if self.compile == Compile::Now {
            self.check_expressions(&span, when.as_ref(), counterparty.as_ref(), once.as_ref())?;
        }
        if counterparty.is_some() && *table.decision.get_ref() == Decision::Allow {
            let problem = "reputation can only add a requirement: write a signoff or deny rule for when it falls short";
            return Err(self.error(table.decision.span(), problem));
        }
        let RuleTable { approvers, quorum, passkey_only, .. } = table;
        let people = SignerKeys { table: span, approvers, quorum, passkey_only };
        let requirement = self.signers(&table.decision, people, fallback, &label)?;
        let mut rule = Rule {
            label,
            is_named,
            action,
            when: when.map(Spanned::into_inner),
            counterparty: counterparty.map(Spanned::into_inner),
            decision: table.decision.into_inner(),
            requirement,
            signer: None,
            expires: self.expiry(table.expires)?.unwrap_or(fallback.expires),
            repeatable: table.repeatable,
            reconcile: table.reconcile,
            handshake: table.handshake.map(Spanned::into_inner),
            once: once.map(Spanned::into_inner),
            secrets: table.secret.iter().map(|path| self.secret(path)).collect::<Result<_, _>>()?,
        };
        rule.signer = self.signer(&rule, table.signer, table.guests)?;
        if let Some(escalate) = &table.escalate {
            rule.requirement = Some(self.escalating(&rule, escalate)?);
        }
        Ok(rule)
    }

    /// Compiles the expressions of the rule at `rule`, and checks that they fit their keys.
    fn check_expressions(
        &self,
        rule: &Range<usize>,
        when: Option<&Spanned<LazyExpression>>,
        counterparty: Option<&Spanned<LazyExpression>>,
        once: Option<&Spanned<LazyExpression>>,
    ) -> Result<(), InputError> {
        let condition = self.compiled(when)?;
        let counterparty = self.compiled(counterparty)?;
        let once = self.compiled(once)?;
        if let Some((condition, source)) = condition.zip(when) {
            condition.require_boolean().map_err(|error| self.error(source.span(), error))?;
        }
        let reads_trust = |expression: Option<&Expression>| {
            expression.is_some_and(|expression| expression.reads_variable("trust"))
        };
        if reads_trust(condition) != counterparty.is_some()
            || reads_trust(counterparty)
            || reads_trust(once)
        {
            return Err(self.error(rule.clone(), "`counterparty` goes with a `when` that reads `trust`, and nothing else can read that"));
        }
        if counterparty.is_some()
            && let Some(condition) = condition
        {
            require_known_trust_members(condition)
                .map_err(|error| self.error(rule.clone(), error))?;
        }
        Ok(())
    }

    fn compiled<'e>(
        &self,
        source: Option<&'e Spanned<LazyExpression>>,
    ) -> Result<Option<&'e Expression>, InputError> {
        let Some(source) = source else { return Ok(None) };
        source.get_ref().compile().map(Some).map_err(|error| self.error(source.span(), error))
    }

    /// Who must sign under the table `label`, if its `decision` is signoff.
    fn signers(
        &self,
        decision: &Spanned<Decision>,
        people: SignerKeys,
        fallback: &Fallback,
        label: &str,
    ) -> Result<Option<Requirement>, InputError> {
        if *decision.get_ref() == Decision::Signoff {
            return self.requirement(people, fallback.requirement.for_rule(label)).map(Some);
        }
        if people.approvers.is_some() || people.quorum.is_some() || people.passkey_only.is_some() {
            let problem = "`approvers`, `quorum` and `passkey_only` need decision = \"signoff\"";
            return Err(self.error(decision.span(), problem));
        }
        Ok(None)
    }

    /// Builds a requirement from `people`, taking whatever that leaves out from `inherited`.
    fn requirement(
        &self,
        people: SignerKeys,
        inherited: Requirement,
    ) -> Result<Requirement, InputError> {
        let place = people.quorum.as_ref().map_or(people.table, Spanned::span);
        let quorum = people.quorum.map_or(inherited.quorum, Spanned::into_inner);
        let approvers =
            people.approvers.map(|who| self.approvers(&who)).transpose()?.or(inherited.approvers);
        if !QUORUMS.contains(&quorum) {
            return Err(self.error(place, format!("a quorum is from 1 to {}", QUORUMS.end())));
        }
        if let Some(count) = approvers.as_ref().map(BTreeSet::len).filter(|count| *count < quorum) {
            let problem =
                format!("a quorum of {quorum} can never be met by {count} distinct approvers");
            return Err(self.error(place, problem));
        }
        let passkey_only = people.passkey_only.unwrap_or(inherited.passkey_only);
        Ok(Requirement { approvers, quorum, passkey_only, ..inherited })
    }

    fn approvers(&self, who: &Spanned<Approvers>) -> Result<BTreeSet<ApproverId>, InputError> {
        let listed = match who.get_ref() {
            Approvers::People(ids) => ids
                .iter()
                .map(|id| id.clone().try_into().map_err(|error| self.error(who.span(), error)))
                .collect(),
            Approvers::Group(name) => self.groups.get(name).cloned().ok_or_else(|| {
                let name = Quoted(name);
                self.error(
                    who.span(),
                    format!("[approvers] has no group {name}; for one person, write [{name}]"),
                )
            }),
        };
        Ok(listed?.into_iter().map(|Listed(id)| id).collect())
    }

    fn expiry(&self, text: Option<Spanned<String>>) -> Result<Option<Duration>, InputError> {
        let problem = "`expires` is a time from \"1s\" to \"30d\", such as \"4h\"";
        text.map(|text| self.duration(&text, &EXPIRIES, problem)).transpose()
    }

    /// Parses a duration such as `90m` or `7d`. One outside `range` is the error `problem`.
    fn duration(
        &self,
        text: &Spanned<String>,
        range: &RangeInclusive<Duration>,
        problem: &str,
    ) -> Result<Duration, InputError> {
        let span = text.get_ref().parse::<jiff::Span>().ok();
        let duration =
            span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        let duration = duration.and_then(|duration| Duration::try_from(duration).ok());
        duration.filter(|it| range.contains(it)).ok_or_else(|| self.error(text.span(), problem))
    }

    /// Parses a secret's path. The prefix `args.`, which conditions use, is refused: such a path
    /// would silently hide nothing.
    fn secret(&self, path: &Spanned<String>) -> Result<SecretPath, InputError> {
        if path.get_ref().starts_with("args.") {
            return Err(self
                .error(path.span(), "a secret's path leaves out `args.`, as in \"card.number\""));
        }
        self.parse(path)
    }

    fn parse<T: FromStr<Err = InputError>>(&self, text: &Spanned<String>) -> Result<T, InputError> {
        text.get_ref().parse().map_err(|error| self.error(text.span(), error))
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        self.line_ends.partition_point(|end| *end < span.start) + 1
    }

    fn error(&self, span: Range<usize>, problem: impl Display) -> InputError {
        InputError::at(self.text, span.start, problem)
    }
}

fn lazy(source: Option<Spanned<String>>) -> Option<Spanned<LazyExpression>> {
    source.map(|source| Spanned::new(source.span(), LazyExpression::new(source.into_inner())))
}
