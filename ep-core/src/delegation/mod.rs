//! Delegations: permission for an agent to act within limits.
//!
//! There are two kinds of [`Delegation`]. One that approvers signed (a grant) replaces their
//! signoff on each request. One that an agent makes with its key can only restrict the requests
//! that name it. Either can have children. A child is never wider than its parent, and its use
//! counts against every ancestor.

mod bounds;
mod chain;
#[cfg(feature = "gate")]
mod check;
mod record;
mod reservation;
mod similar;
#[cfg(feature = "gate")]
mod similar_grant;
#[cfg(feature = "gate")]
mod validate;
mod varying;
mod view;

pub use bounds::Bounds;
pub use chain::{CheckedUse, DelegationChain, DelegationMatch, Usage};
#[cfg(feature = "gate")]
pub use check::Conditions;
pub use record::Delegation;
pub(crate) use record::Signatory;
pub use reservation::Reservation;
pub use similar::Similar;
pub use varying::{differs_by_default, is_destination};
pub use view::{DelegationObstacle, DelegationStatus, DelegationView, ObstacleKind};

pub use crate::base::grant::{Amount, ArgPath, Commands, Currency, Limits, ScopeToken};
