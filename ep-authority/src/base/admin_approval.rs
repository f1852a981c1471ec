//! What authorizes a change that loosens the gate.

use serde::{Deserialize, Serialize};

/// What authorizes an administrative change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AdminApproval {
    /// An approver must sign it, unless there has never been an approver.
    Signoff,
    /// The operator makes it alone, because no approver can sign.
    Recovery,
    /// The holder of the admin API key with this id makes it. In a guest's invitation, it may be a
    /// key for guests.
    AdminKey(String),
}
