//! The policy in force, and the operations on it.

pub(crate) mod current;
mod limits;
mod operations;
