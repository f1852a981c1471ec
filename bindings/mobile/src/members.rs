//! The conversion of a call's arguments to the JSON text that the facade takes.

use ep_core::Json;
use ep_core::base::json::Object;
use ep_facade::Fault;
use serde::Serialize;

use crate::error::Result;

/// The members of one operation or offline function.
#[derive(Default)]
pub(crate) struct Members(Object);

impl Members {
    /// Adds a member. An error names it.
    pub(crate) fn with(self, name: &str, value: impl Serialize) -> Result<Self> {
        let value =
            Json::from_serialize(&value).map_err(|error| Fault::from(error.within(name)))?;
        Ok(Self(self.0.with(name, value)))
    }

    /// Adds a member, unless it is absent.
    pub(crate) fn with_some(self, name: &str, value: Option<impl Serialize>) -> Result<Self> {
        match value {
            Some(value) => self.with(name, value),
            None => Ok(self),
        }
    }

    pub(crate) fn into_text(self) -> String {
        self.0.to_string()
    }
}
