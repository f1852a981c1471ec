//! The differences between two versions of a policy.

use serde::{Deserialize, Serialize};

use crate::InputError;

/// What differs between the policy in force and a new one, a line for each difference.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct PolicyChanges {
    /// The rules and tables that are new. An edited one is both added and removed.
    pub added: Vec<String>,
    /// The rules and tables that are gone.
    pub removed: Vec<String>,
    /// The changes that need `replace`, such as an action that loses its last deny rule, or a limit
    /// that is dropped.
    pub losses: Vec<String>,
}

impl PolicyChanges {
    /// The changes when the current policy cannot be read, so that any of its rules may be lost.
    pub fn unknown(why: &InputError) -> Self {
        let loss = format!("any rule may be lost, since the present policy cannot be read ({why})");
        Self { losses: vec![loss], ..Self::default() }
    }
}
