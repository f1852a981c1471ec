//! The pattern in a rule's `action`.

use std::fmt;
use std::str::FromStr;

use crate::base::pattern::{ActionPattern, Syntax, has_stray_wildcard, looks_like_a_list};
use crate::base::spelling::caseless;
use crate::base::visible::Quoted;
use crate::{ActionName, InputError};

/// A rule's `action` pattern, both as written and case-folded.
///
/// An allow rule matches only the exact spelling. A stricter rule matches in any letter case, so
/// that changing a name's case cannot get round it.
#[derive(Debug)]
pub(super) struct RulePattern {
    exact: ActionPattern<RuleSyntax>,
    caseless: ActionPattern<RuleSyntax>,
    is_administration: bool,
}

impl RulePattern {
    pub(super) fn as_str(&self) -> &str {
        self.exact.as_str()
    }

    /// Whether it names `action` in the same letter case.
    pub(super) fn covers(&self, action: &ActionName) -> bool {
        self.exact.covers(action.as_str())
    }

    /// Whether it names, in any letter case, the action whose [`caseless`] name is given.
    pub(super) fn covers_caseless(&self, action: &str) -> bool {
        self.caseless.covers(action)
    }

    /// Whether it names, in any letter case, every action that `other` does.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.is_administration == other.is_administration && self.caseless.contains(&other.caseless)
    }

    pub(super) fn is_administration(&self) -> bool {
        self.is_administration
    }
}

impl FromStr for RulePattern {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let exact: ActionPattern<RuleSyntax> = text.parse()?;
        let is_administration = text.parse::<ActionName>()?.is_administration();
        Ok(Self { caseless: exact.folded(caseless), exact, is_administration })
    }
}

impl fmt::Display for RulePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.exact.fmt(f)
    }
}

#[derive(Debug)]
struct RuleSyntax;

impl Syntax for RuleSyntax {
    const COVERS_BARE_PREFIX: bool = false;

    fn check(text: &str) -> Result<(), InputError> {
        // Read as one name, a list would match none of the actions that its writer meant.
        let problem = if looks_like_a_list(text) {
            "looks like a list; write one rule for each action"
        } else if has_stray_wildcard(text) {
            "is not a name, \"prefix.*\" or \"*\""
        } else {
            return Ok(());
        };
        Err(InputError::new(format!("{} {problem}", Quoted(text))))
    }
}
