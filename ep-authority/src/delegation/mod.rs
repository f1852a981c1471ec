//! Delegations: finding the one that covers an action, counting its use, making and revoking them.

pub(crate) mod drafts;
pub(crate) mod lifecycle;
pub(crate) mod listing;
pub(crate) mod lookup;
mod operations;
pub(crate) mod view;
