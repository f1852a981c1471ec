//! The result of a run, as the gate keeps it for a replay.

use ep_core::api::Confidential;
use ep_core::{InputError, InputKind};
use serde::de::DeserializeOwned;

/// What the first run of a call returned. `Debug` does not print it.
#[derive(Debug, Clone)]
pub struct KeptResult(pub(crate) Confidential);

impl KeptResult {
    /// The result, as JSON text.
    pub fn json(&self) -> &str {
        &self.0.0
    }

    /// The result, as the type that the tool returned.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        // The parser's own error is dropped, because it could quote the result.
        serde_json::from_str(self.json()).map_err(|_| {
            InputError::new("the kept result is not of that type").with_kind(InputKind::Json)
        })
    }
}
