//! Decaying trust and the map of consequences, as inputs to a decision.

pub(crate) mod assess;
mod operations;
pub(crate) mod probe;
