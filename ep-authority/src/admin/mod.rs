//! Administration of the gate. A change that loosens it needs an approver's signature.

pub(crate) mod changes;
pub(crate) mod grants;
mod operations;
mod policy;
mod proposals;
pub(crate) mod receivers;
mod reconcile;
pub(crate) mod site;
