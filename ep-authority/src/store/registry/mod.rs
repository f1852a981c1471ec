//! The trust registry's tables. No query reads more as an entity's history grows.

mod cases;
mod entities;
mod receipts;

pub(crate) use cases::{Case, Role};
pub(crate) use entities::{Candidate, Tie};
pub(crate) use receipts::Dealings;
