//! The error that every operation returns.

pub use super::problem::Problem;
pub use super::unavailable::Unavailable;
use crate::{InputError, Refusal};

/// Why an operation failed. The variants tell apart whose side the cause is on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The gate refused the operation.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's input could not be understood.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The gate could not be reached, or its reply was lost.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The HTTP API rejected the call before it reached the gate, because of an API key, a limit,
    /// or a rule of the EMILIA Protocol's API.
    #[error(transparent)]
    Api(#[from] Problem),
}
