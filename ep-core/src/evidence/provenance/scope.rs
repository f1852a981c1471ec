//! Checks that a provenance link's scope, cap and constraints stay within its parent's.

use std::collections::HashSet;

use crate::Json;
use crate::base::decimal::Decimal;
use crate::base::grant::ScopeToken;
use crate::evidence::verdict::require;

const MAX_TOKENS: usize = 256;

/// Parses a scope token. This format allows fewer characters in names than the gate does.
fn token(json: &Json) -> Option<ScopeToken> {
    let is_well_formed =
        |text: &&str| *text == "*" || is_action_type(text.strip_suffix(".*").unwrap_or(text));
    json.as_str().filter(is_well_formed)?.parse().ok()
}

fn is_action_type(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    text.split('.').all(|segment| !segment.is_empty() && segment.bytes().all(allowed))
}

/// The tokens of a scope. Malformed ones permit nothing.
#[derive(Debug, Clone, Copy)]
pub(super) struct ProvenanceScope<'a>(pub(super) &'a [Json]);

impl ProvenanceScope<'_> {
    pub(super) fn permits(self, action_type: &Json) -> bool {
        token(action_type)
            .is_some_and(|name| is_action_type(name.as_str()) && self.contains_all(&[name]))
    }

    pub(super) fn contains(self, child: &Json) -> Result<(), String> {
        let tokens = child.as_array().filter(|tokens| tokens.len() <= MAX_TOKENS);
        let tokens = tokens.and_then(|tokens| tokens.iter().map(token).collect::<Option<Vec<_>>>());
        let tokens = tokens.ok_or_else(|| {
            format!("`scope` is not an array of up to {MAX_TOKENS} well-formed tokens")
        })?;
        require(self.contains_all(&tokens), "its scope is wider than its parent's")
    }

    fn contains_all(self, tokens: &[ScopeToken]) -> bool {
        let own = Vec::from_iter(self.0.iter().take(MAX_TOKENS).filter_map(token));
        tokens.iter().all(|token| own.iter().any(|parent| parent.contains(token)))
    }
}

/// The effective cap, as decimal text, after a link that states `cap`. Fails if that exceeds
/// `parent`.
pub(super) fn narrowed_cap(parent: Option<&str>, cap: &Json) -> Result<Option<String>, String> {
    if cap.is_null() {
        return Ok(parent.map(str::to_owned));
    }
    let text = cap.as_u64().map(|count| count.to_string()).or(cap.as_parsed()).unwrap_or_default();
    let amount =
        Decimal::unsigned(&text).ok_or("`max_value_usd` is not a count or a decimal string")?;
    require(
        parent.and_then(Decimal::unsigned).is_none_or(|limit| amount <= limit),
        "its cap is above its parent's",
    )?;
    Ok(Some(text))
}

/// Checks that `child` keeps each of the parent's constraints, and loosens none.
pub(super) fn check_constraints(parent: &Json, child: &Json) -> Result<(), String> {
    require(child.is_null() || child.as_object().is_some(), "`constraints` is not an object")?;
    let is_within = |limit: &Json, own: &Json| match (limit, own) {
        (Json::Number(limit), Json::Number(own)) => own.to_f64() <= limit.to_f64(),
        (Json::Array(allowed), Json::Array(own)) => {
            let allowed = HashSet::<_>::from_iter(allowed.iter().map(Json::to_string));
            own.iter().all(|item| allowed.contains(&item.to_string()))
        }
        _ => limit == own,
    };
    let mut limits = parent.members();
    let kept =
        limits.all(|(name, limit)| child.member(name).is_some_and(|own| is_within(limit, own)));
    require(kept, "it drops or loosens a constraint of its parent")
}
