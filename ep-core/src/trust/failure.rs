//! Failed checks, and a collector for them.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::Serialize;

/// A check that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "FailureReason")]
pub struct Failure {
    /// A stable code for programs to match on.
    pub code: &'static str,
    /// A description for people.
    pub message: String,
}

/// Collects failed checks, so that one result can report all of them.
#[derive(Debug, Default)]
pub(crate) struct Failures(pub(crate) Vec<Failure>);

impl Failures {
    /// Records a failure unless `holds` is true.
    pub(crate) fn require(&mut self, holds: bool, code: &'static str, message: impl Display) {
        if !holds {
            self.0.push(Failure { code, message: message.to_string() });
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}
