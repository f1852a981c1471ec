//! The values that every other layer is built from. The most common are exported at the crate root.

pub mod action;
pub mod base64url;
#[cfg(feature = "api")]
pub(crate) mod confidential;
pub(crate) mod decimal;
pub(crate) mod digest;
pub(crate) mod error;
pub mod grant;
pub mod json;
pub mod keys;
#[cfg(feature = "trust")]
pub(crate) mod lenient;
pub(crate) mod macros;
pub(crate) mod names;
pub mod pattern;
#[cfg(feature = "api")]
pub(crate) mod remark;
#[cfg(feature = "api")]
mod requirement;
#[cfg(feature = "trust")]
mod score;
#[cfg(feature = "api")]
pub(crate) mod spelling;
pub(crate) mod time;
pub mod visible;

#[cfg(feature = "api")]
pub(crate) use error::operation::{Error, Problem};
#[cfg(feature = "api")]
pub use requirement::{Escalation, Requirement};
#[cfg(feature = "trust")]
pub use score::Score;
