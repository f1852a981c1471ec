//! The trust registry: entities, behavioural receipts, scores and disputes.
//!
//! Each change is stored in one transaction with its ledger entry.

mod cases;
mod claims;
mod disputes;
mod entities;
mod lineage;
mod listings;
mod principals;
mod profiles;
mod receipts;
pub(crate) mod score;
mod submit;
