//! The actions that a delegation covers.

use crate::base::pattern::{ActionPattern, Syntax};
use crate::base::visible::Quoted;
use crate::{ActionName, InputError};

/// One entry of a delegation's scope: an action's name, `prefix.*` or `*`. Here `prefix.*` covers
/// `prefix` itself as well as every name under it.
pub type ScopeToken = ActionPattern<GrantScope>;

crate::base::macros::serde_as_text!(ScopeToken);

/// The syntax of a [`ScopeToken`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GrantScope;

impl Syntax for GrantScope {
    const COVERS_BARE_PREFIX: bool = true;

    fn check(text: &str) -> Result<(), InputError> {
        let name = text.strip_suffix(".*").unwrap_or(text);
        let is_stray = |character: char| character.is_whitespace() || "*,".contains(character);
        let is_name = name.split('.').all(|part| !part.is_empty() && !part.contains(is_stray));
        if is_name && name.parse::<ActionName>().is_ok() {
            return Ok(());
        }
        let text = format!("{text:.256}");
        let problem = format!("{} is not an action's name, \"prefix.*\" or \"*\"", Quoted(&text));
        Err(InputError::new(problem))
    }
}

impl ScopeToken {
    /// The token that covers only the action `name`. `None` if the name contains a `*`.
    pub fn only(name: &ActionName) -> Option<Self> {
        if name.as_str().contains('*') { None } else { name.as_str().parse().ok() }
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
