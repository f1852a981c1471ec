//! A policy's `[[limit]]` tables: what an action claims of each, and which one continues an older one.

use std::fmt;
use std::sync::Arc;

use super::{Policy, RulePattern};
use crate::base::action::BoundAction;
use crate::base::grant::Amount;
use crate::base::spelling::caseless;
use crate::base::visible::{Escaped, Quoted};
use crate::expression::{EvalContext, LazyExpression, compile_all};
use crate::policy::{LimitClaim, LimitId, LimitTerms, fold, format_duration};
use crate::{ActionName, Json};

#[derive(Debug)]
pub(super) struct Limit {
    pub(super) terms: Arc<LimitTerms>,
    pub(super) name: Option<String>,
    pub(super) action: RulePattern,
    pub(super) when: Option<LazyExpression>,
    pub(super) per: Option<LazyExpression>,
    pub(super) sum: Option<LazyExpression>,
}

impl Policy {
    /// The policy's limits, in the order of its text.
    pub fn limits(&self) -> impl Iterator<Item = &LimitTerms> {
        self.limits.iter().map(|limit| &*limit.terms)
    }

    /// The value of the `per` of the limit `id`, as `action` spells it.
    pub fn per_value(
        &self,
        id: LimitId,
        action: &BoundAction,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Option<String> {
        let per = self.limits.iter().find(|limit| limit.terms.id == id)?.per.as_ref()?;
        per.key(&EvalContext::new(action, action.requested_at, time_is_up)).ok()
    }

    /// For each limit of this policy that is an edit of one in `old`, the old id and the new one.
    /// The totals carry over.
    pub fn edited_limits(&self, old: &Self) -> Vec<(LimitId, LimitId)> {
        let is_in =
            |policy: &Self, limit: &Limit| policy.limits().any(|it| it.id == limit.terms.id);
        let added = self.limits.iter().filter(|limit| !is_in(old, limit));
        let edits = added.filter_map(|new| {
            let removed = old.limits.iter().filter(|limit| !is_in(self, limit));
            let before = removed.filter_map(|limit| Some((new.likeness_to(limit)?, limit)));
            let (_, closest) = before.max_by_key(|(likeness, _)| *likeness)?;
            Some((closest.terms.id, new.terms.id))
        });
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|(_, new)| *new);
        edits.dedup_by_key(|(_, new)| *new);
        edits
    }

    /// A line for each limit that `new` drops, applies to fewer actions, or would no longer deny.
    pub(super) fn lost_limits(&self, new: &Self) -> impl Iterator<Item = String> {
        let edits = new.edited_limits(self);
        self.limits.iter().filter_map(move |old| {
            let LimitTerms { id, label, requirement, .. } = &*old.terms;
            let continues = |it: &&Limit| it.terms.id == *id || edits.contains(&(*id, it.terms.id));
            let kept = Vec::from_iter(new.limits.iter().filter(continues));
            let loss = if kept.is_empty() {
                "is dropped, with its totals".to_owned()
            } else if !kept.iter().any(|it| it.action.includes(&old.action)) {
                format!("no longer covers {}", old.action)
            } else if requirement.is_none() && kept.iter().all(|it| it.terms.requirement.is_some())
            {
                "no longer denies".to_owned()
            } else {
                return None;
            };
            Some(format!("the limit {} {loss}", Quoted(label)))
        })
    }

    /// The limits that name `action`, in any letter case, with their expressions compiled.
    pub(super) fn limits_for_action(&self, action: &ActionName) -> Vec<&Limit> {
        if self.limits.is_empty() || action.is_administration() {
            return Vec::new();
        }
        let name = caseless(action.as_str());
        let limits =
            Vec::from_iter(self.limits.iter().filter(|it| it.action.covers_caseless(&name)));
        compile_all(|| limits.iter().flat_map(|limit| limit.expressions()));
        limits
    }
}

impl Limit {
    /// The id of a limit with these keys.
    pub(super) fn id_of(
        action: &RulePattern,
        expressions: [Option<&LazyExpression>; 3],
        window: std::time::Duration,
    ) -> LimitId {
        let sources = expressions.map(|it| it.map(LazyExpression::source));
        let definition =
            serde_json::json!([caseless(action.as_str()), sources, window.as_millis() as u64]);
        LimitId::of(&definition.to_string())
    }

    pub(super) fn expressions(&self) -> impl Iterator<Item = &LazyExpression> {
        [&self.when, &self.per, &self.sum].into_iter().flatten()
    }

    /// What the action would take from this limit. If the condition cannot be evaluated, the limit
    /// applies.
    pub(super) fn claim(&self, context: &EvalContext<'_>) -> Option<LimitClaim> {
        if self.when.as_ref().is_some_and(|when| when.holds(context) == Ok(false)) {
            return None;
        }
        let per = self.per.as_ref().map_or(Ok(String::new()), |per| {
            let value = fold(&per.key(context)?);
            if has_an_empty_part(&value) { Err("is empty".to_owned()) } else { Ok(value) }
        });
        let amount = self.sum.as_ref().map_or(Ok(Amount::from(1)), |sum| {
            let amount = sum.key(context)?.parse();
            amount.map_err(|_| "is not a plain decimal number of 0 or more".to_owned())
        });
        Some(LimitClaim { limit: Arc::clone(&self.terms), per, amount })
    }

    /// How much this limit is like `other`, or `None` if it cannot be an edit of that one.
    fn likeness_to(&self, other: &Self) -> Option<[bool; 4]> {
        let same = |ours: &Option<LazyExpression>, theirs: &Option<LazyExpression>| {
            let bare = |it: &LazyExpression| it.source().replace(char::is_whitespace, "");
            ours.as_ref().map(bare) == theirs.as_ref().map(bare)
        };
        let same_name = self.name.is_some() && self.name == other.name;
        let includes = [self.action.includes(&other.action), other.action.includes(&self.action)];
        // Under the same name, an argument may have been renamed.
        let counts_alike = same(&self.per, &other.per) && same(&self.sum, &other.sum)
            || same_name
                && self.per.is_some() == other.per.is_some()
                && self.sum.is_some() == other.sum.is_some();
        (counts_alike && (same_name || includes.contains(&true))).then(|| {
            let same_window = self.terms.window == other.terms.window;
            [same_name, includes == [true; 2], same(&self.when, &other.when), same_window]
        })
    }
}

/// Whether a folded value of `per` is empty, or is a list that is empty or has such an item.
fn has_an_empty_part(value: &str) -> bool {
    match value.starts_with('[').then(|| Json::parse(value)) {
        Some(Ok(Json::Array(items))) => {
            items.is_empty() || items.iter().filter_map(Json::as_str).any(has_an_empty_part)
        }
        _ => value.is_empty(),
    }
}

/// The whole limit on one line, without its line number, which unrelated edits change.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LimitTerms { max, window, requirement, .. } = &*self.terms;
        write!(f, "limit {} to {max} in {}", self.action, format_duration(*window))?;
        for (key, expression) in [("when", &self.when), ("per", &self.per), ("sum", &self.sum)] {
            if let Some(expression) = expression {
                write!(f, ", {key} `{}`", Escaped(expression.source()))?;
            }
        }
        match requirement {
            Some(requirement) => write!(f, ", then signoff by {requirement}")?,
            None => f.write_str(", then deny")?,
        }
        self.name.iter().try_for_each(|name| write!(f, " ({})", Quoted(name)))
    }
}
