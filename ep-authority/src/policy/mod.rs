//! The policy in force, its limits, and the version that waits to replace it. `admin` replaces it.

pub(crate) mod current;
pub(crate) mod difference;
mod limits;
pub(crate) mod waiting;
