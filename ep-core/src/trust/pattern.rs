//! Action patterns, as trust files and maps write them.

use crate::InputError;
use crate::base::pattern::{ActionPattern, Syntax, has_stray_wildcard};
use crate::base::visible::Quoted;

/// An action pattern in a trust file or a map: an exact id, `prefix.*` or `*`.
pub type TrustPattern = ActionPattern<TrustScope>;

crate::base::macros::serde_as_text!(TrustPattern);

/// The syntax rules of a [`TrustPattern`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustScope;

impl Syntax for TrustScope {
    const COVERS_BARE_PREFIX: bool = false;

    fn check(text: &str) -> Result<(), InputError> {
        if text.is_empty() || has_stray_wildcard(text) {
            let problem = format!("{} is not an id, \"prefix.*\" or \"*\"", Quoted(text));
            return Err(InputError::new(problem));
        }
        Ok(())
    }
}

impl TrustPattern {
    /// Whether the pattern covers `action`, ignoring letter case. Patterns that add a requirement
    /// use this, so that a change of case cannot avoid the requirement.
    pub(crate) fn covers_in_any_case(&self, action: &str) -> bool {
        self.folded(str::to_lowercase).covers(&action.to_lowercase())
    }
}
