//! What authorizes a change that loosens the gate.

use serde::{Deserialize, Serialize};

/// On whose word a change is made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AdminApproval {
    /// An approver's signature, unless there has never been an approver.
    Signoff,
    /// The operator's alone, for when no approver can sign.
    Recovery,
    /// That of whoever holds the admin key with this id.
    AdminKey(String),
}
