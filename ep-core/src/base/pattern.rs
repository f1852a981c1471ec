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

    /// Whether it covers the action called `name`, in the same letter case.
    pub fn covers(&self, name: &str) -> bool {
        matches(&self.text, name)
            || S::COVERS_BARE_PREFIX && self.text.strip_suffix(".*") == Some(name)
    }

    /// Whether it covers every name that `other` does. `payments` does not contain `payments.*`.
    pub fn contains(&self, other: &Self) -> bool {
        self.covers(&other.text)
    }

    /// The same pattern in one letter case, to match names that have been through the same `fold`.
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
