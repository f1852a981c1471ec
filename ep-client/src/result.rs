//! The result of a run, as the gate keeps it for a replay.

use ep_core::api::Confidential;
use ep_core::{InputError, InputKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Permit;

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

/// What a [`Call`](crate::Call) does with a tool's result. It is a type, so that only a result that is
/// kept has to implement `Serialize`.
pub trait Keep<T> {
    /// Is called when the tool has succeeded, before its outcome is reported.
    fn keep(permit: &mut Permit, result: &T);
}

/// The gate is not given the result. This is the default.
#[derive(Debug)]
pub enum DiscardResult {}

impl<T> Keep<T> for DiscardResult {
    fn keep(_: &mut Permit, _: &T) {}
}

/// The gate keeps the result for a replay. [`Call::keep_result`](crate::Call::keep_result) selects this.
#[derive(Debug)]
pub enum KeepResult {}

impl<T: Serialize> Keep<T> for KeepResult {
    fn keep(permit: &mut Permit, result: &T) {
        permit.keep_result(result);
    }
}
