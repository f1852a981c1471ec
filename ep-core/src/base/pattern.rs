//! Patterns of action names: `payments.refund`, `payments.*` or `*`.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use crate::InputError;

/// A format in which action patterns are written. Policies, delegations and trust files each have one.
pub trait Syntax {
    /// Whether `payments.*` also covers `payments` itself.
    const COVERS_BARE_PREFIX: bool;

    /// Checks that `text` is a pattern in this format.
    fn check(text: &str) -> Result<(), InputError>;
}

/// One action's name, all the names under a prefix, or every name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ActionPattern<S> {
    text: String,
    syntax: PhantomData<S>,
}

impl<S: Syntax> ActionPattern<S> {
    /// The pattern as it is written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the pattern covers the action called `name`, in the same letter case.
    pub fn covers(&self, name: &str) -> bool {
        matches(&self.text, name)
            || S::COVERS_BARE_PREFIX && self.text.strip_suffix(".*") == Some(name)
    }

    /// Whether this covers every name that `other` does. `payments` does not contain `payments.*`.
    pub fn contains(&self, other: &Self) -> bool {
        self.covers(&other.text)
    }

    /// Applies the case folding `fold` to the pattern, so that it matches names that were folded
    /// the same way.
    #[cfg(feature = "trust")]
    pub(crate) fn folded(&self, fold: impl Fn(&str) -> String) -> Self {
        Self { text: fold(&self.text), syntax: PhantomData }
    }
}

/// Whether `text` equals `pattern` or, if that ends in `*`, begins with the rest of it.
pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => text.starts_with(prefix),
        None => pattern == text,
    }
}

/// Whether `text` has a `*` anywhere but in a final `.*`.
pub fn has_stray_wildcard(text: &str) -> bool {
    text.strip_suffix(".*").unwrap_or(text).contains('*')
}

/// Whether `text` seems to hold several actions' names.
pub fn looks_like_a_list(text: &str) -> bool {
    text.contains([',', '|', ';']) || text.split(' ').filter(|word| word.contains('.')).count() > 1
}

impl<S: Syntax> FromStr for ActionPattern<S> {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text != "*" {
            S::check(text)?;
        }
        Ok(Self { text: text.to_owned(), syntax: PhantomData })
    }
}

impl<S> fmt::Display for ActionPattern<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A syntax that accepts any text. `BARE` is its `COVERS_BARE_PREFIX`.
    struct AnyText<const BARE: bool>;

    impl<const BARE: bool> Syntax for AnyText<BARE> {
        const COVERS_BARE_PREFIX: bool = BARE;

        fn check(_: &str) -> Result<(), InputError> {
            Ok(())
        }
    }

    /// The sample names that `payments.*` covers.
    fn covered_names<const BARE: bool>() -> Result<Vec<&'static str>, InputError> {
        let pattern: ActionPattern<AnyText<BARE>> = "payments.*".parse()?;
        let names = [
            "payments",
            "payments.refund",
            "payments.card.refund",
            "payments_v2",
            "payments_v2.refund",
            "Payments.refund",
            "old.payments.refund",
        ];
        Ok(names.into_iter().filter(|name| pattern.covers(name)).collect())
    }

    #[test]
    fn a_wildcard_covers_only_the_names_under_its_prefix() {
        assert_eq!(covered_names::<false>(), Ok(vec!["payments.refund", "payments.card.refund"]));
    }

    #[test]
    fn a_wildcard_also_covers_the_bare_prefix_if_the_syntax_says_so() {
        let expected = vec!["payments", "payments.refund", "payments.card.refund"];
        assert_eq!(covered_names::<true>(), Ok(expected));
    }
}
