//! Free text that a person attaches to a decision.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::InputError;
use crate::base::visible::Quoted;

/// A person's comment, or a note on an outcome. `Display` quotes and escapes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Remark(String);

impl Remark {
    /// The maximum length, in characters.
    pub const MAX_CHARS: usize = 2000;

    /// The text as it was written, without escaping.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Remark {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        if text.chars().nth(Self::MAX_CHARS).is_some() {
            return Err(InputError::new(format!(
                "a comment is at most {} characters",
                Self::MAX_CHARS
            )));
        }
        Ok(Self(text))
    }
}

impl FromStr for Remark {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(&self.0).fmt(f)
    }
}
