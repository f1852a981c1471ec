use std::fmt;
use std::str::FromStr;

use crate::visible::Quoted;
use crate::{ActionName, InputError};

/// An action's name; `prefix.*`, for `prefix` and all under it; or `*`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScopeToken(String);

impl ScopeToken {
    /// The token as it is written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The token for the action `name` and no other. A name such as `*` has none.
    pub fn only(name: &ActionName) -> Option<Self> {
        name.as_str().parse().ok().filter(|_| !name.as_str().contains('*'))
    }

    /// Whether it covers the action called `name`.
    pub fn covers(&self, name: &str) -> bool {
        match self.0.strip_suffix(".*") {
            Some(prefix) => name
                .strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
            None => self.0 == "*" || self.0 == name,
        }
    }

    /// Whether it covers all that `child` does. `payment` does not contain `payment.*`.
    pub fn contains(&self, child: &Self) -> bool {
        self.covers(&child.0)
    }

    /// The text of every token that covers `action`, the narrowest first.
    pub fn covering(action: &ActionName) -> impl Iterator<Item = String> {
        let prefixes = std::iter::successors(Some(action.as_str()), |name| {
            name.rsplit_once('.').map(|(prefix, _)| prefix)
        });
        let wildcards = prefixes.map(|prefix| format!("{prefix}.*"));
        [action.to_string()].into_iter().chain(wildcards).chain(["*".to_owned()])
    }
}

impl FromStr for ScopeToken {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let name = text.strip_suffix(".*").unwrap_or(text);
        let is_stray = |character: char| character.is_whitespace() || "*,".contains(character);
        let is_name = name.split('.').all(|part| !part.is_empty() && !part.contains(is_stray));
        if text != "*" && !(is_name && name.parse::<ActionName>().is_ok()) {
            let text = format!("{text:.256}");
            let problem =
                format!("{} is not an action's name, \"prefix.*\" or \"*\"", Quoted(&text));
            return Err(InputError::new(problem));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for ScopeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(ScopeToken);
