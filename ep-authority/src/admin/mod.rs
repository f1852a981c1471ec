//! Running the gate. A change that loosens it is a request that an approver signs.

pub(crate) mod changes;
pub(crate) mod grants;
mod operations;
pub(crate) mod receivers;
pub(crate) mod site;
