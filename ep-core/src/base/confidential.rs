//! A secret that must stay out of logs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A secret string that `Debug` does not print.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Confidential(pub String);

impl std::fmt::Debug for Confidential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Confidential(..)")
    }
}
