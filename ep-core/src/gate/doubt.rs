//! Warnings about earlier runs, which a request's approvers are shown.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::{RequestId, Timestamp};

/// An earlier run that may already have had this request's effect. A person must therefore approve
/// this request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Doubt {
    /// The earlier request.
    pub request: RequestId,
    /// The earlier run's status when the doubt was raised: `unknown` or `failed`. With
    /// `near_value`, it can also be `running` or `succeeded`.
    pub status: Status,
    /// Whether the earlier run was of the same action. If not, it had the same `once` value, or a
    /// near one.
    pub same_action: bool,
    /// Whether the two `once` values differ only in spelling, such as letter case or spaces.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub near_value: bool,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relation = match self {
            Self { same_action: true, .. } => "of the same action",
            Self { near_value: true, .. } => "whose `once` value differs only in spelling",
            _ => "with the same `once` value",
        };
        let end = match self.status {
            Status::Succeeded => "succeeded",
            Status::Running => "has begun",
            Status::Failed => "failed and may have taken effect",
            _ => "has an unknown outcome and may have taken effect",
        };
        write!(f, "an earlier run {relation}, {}, {end}", self.request)
    }
}

/// A run of the same action that succeeded shortly before a request was made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RecentSuccess {
    /// The earlier request.
    pub request: RequestId,
    /// When it succeeded.
    pub at: Timestamp,
}

impl fmt::Display for RecentSuccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the same action succeeded at {}, as {}; signing this does it a second time",
            self.at, self.request
        )
    }
}
