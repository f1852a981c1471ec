//! The trust registry's tables. No query reads more rows as an entity's history grows.

mod cases;
mod entities;
mod receipts;

pub(crate) use cases::{Case, Role};
pub(crate) use entities::{AttributeKey, Candidate};
pub(crate) use receipts::PairHistory;
