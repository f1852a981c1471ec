//! Who must sign an action.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ApproverId;
use crate::base::keys::KeyClass;

/// The signatures that one policy rule requires.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Requirement {
    /// The name of the rule.
    pub rule: String,
    /// Who may sign. `None` means any enrolled approver.
    pub approvers: Option<BTreeSet<ApproverId>>,
    /// How many distinct people must sign.
    pub quorum: usize,
    /// Whether terminal keys are excluded.
    pub passkey_only: bool,
}

impl Requirement {
    /// A requirement for one signature by any enrolled approver.
    pub fn anyone(rule: &str) -> Self {
        Self { rule: rule.to_owned(), approvers: None, quorum: 1, passkey_only: false }
    }

    /// A copy of this requirement under another rule's name.
    pub(crate) fn for_rule(&self, rule: &str) -> Self {
        Self { rule: rule.to_owned(), ..self.clone() }
    }

    /// Whether `approver` is among those who may sign.
    pub fn names(&self, approver: &ApproverId) -> bool {
        self.approvers.as_ref().is_none_or(|approvers| approvers.contains(approver))
    }

    /// Whether a signature by `approver`, with a key of `class`, counts.
    pub fn admits(&self, approver: &ApproverId, class: KeyClass) -> bool {
        self.names(approver) && (!self.passkey_only || class == KeyClass::Passkey)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.approvers, self.quorum) {
            (None, 1) => f.write_str("any enrolled approver")?,
            (None, quorum) => write!(f, "any {quorum} enrolled approvers")?,
            (Some(approvers), quorum) => {
                let names = Vec::from_iter(approvers.iter().map(ApproverId::as_str)).join(", ");
                match approvers.len() {
                    1 => f.write_str(&names)?,
                    _ => write!(f, "{quorum} of {names}")?,
                }
            }
        }
        f.write_str(if self.passkey_only { ", by passkey" } else { "" })
    }
}
