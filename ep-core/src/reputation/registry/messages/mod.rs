//! The registry's request and reply types.
//!
//! They use the EMILIA Protocol's routes and names where it has them.
#![allow(missing_docs, reason = "undocumented fields mean what the protocol says")]

mod disputes;
mod entities;
mod principals;
mod receipts;
mod trust;
mod values;

pub use disputes::*;
pub use entities::*;
pub use principals::*;
pub use receipts::*;
pub use trust::*;
pub use values::{Attachment, Rating, Text};
