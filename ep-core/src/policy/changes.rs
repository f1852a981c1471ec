//! The differences between two versions of a policy.

use serde::{Deserialize, Serialize};

use crate::InputError;

/// What differs between the policy in force and a new one, a line for each difference.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct PolicyChanges {
    /// The rules and tables that are new. An edited one is both added and removed.
    pub added: Vec<String>,
    /// Those that are gone.
    pub removed: Vec<String>,
    /// The actions that lose their last deny or signoff rule, and a default that loosens.
    pub losses: Vec<String>,
}

impl PolicyChanges {
    /// For a policy in force that cannot be read, any rule of which may be lost.
    pub fn unknown(why: &InputError) -> Self {
        let loss = format!("any rule may be lost, since the present policy cannot be read ({why})");
        Self { losses: vec![loss], ..Self::default() }
    }
}
