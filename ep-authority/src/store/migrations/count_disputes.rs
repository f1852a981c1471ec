//! A step of the migration to format 2, in which each receipt counts its own open disputes.

use ep_core::reputation::registry::Dispute;

use crate::store::{Case as _, Result, Store};

pub(super) fn run(store: &mut Store) -> Result<()> {
    let sql = "SELECT record FROM cases WHERE kind = ?1 AND open_until IS NOT NULL";
    for dispute in store.records::<Dispute>(sql, &[Dispute::KIND.into()])? {
        if dispute.is_active() {
            store.count_open_dispute(dispute.receipt(), 1)?;
        }
    }
    Ok(())
}
