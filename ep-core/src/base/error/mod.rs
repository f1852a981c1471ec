//! Errors: bad input, the gate's refusals, and everything else that can stop an operation.

pub(crate) mod cause;
pub(crate) mod input;
#[cfg(feature = "api")]
pub(crate) mod operation;
#[cfg(feature = "api")]
pub(crate) mod problem;
#[cfg(feature = "api")]
pub(crate) mod refusal;
#[cfg(feature = "api")]
pub(crate) mod unavailable;
