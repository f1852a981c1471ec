//! A step of the migration to format 2, which gives each revoked delegation the time when it ended.

use ep_core::delegation::Delegation;

use crate::store::{Result, Store};

pub(super) fn run(store: &mut Store) -> Result<()> {
    let sql = "SELECT seq, record FROM delegations WHERE seq >= ?1 ORDER BY seq LIMIT 1000";
    let mut from = 0;
    loop {
        let rows = store.query(sql, &[from.into()])?;
        let Some(last) = rows.last() else { return Ok(()) };
        from = last.count(0)? + 1;
        // A damaged record must not keep the store from opening.
        for delegation in rows.iter().filter_map(|row| row.record::<Delegation>(1).ok()) {
            store.update_end(&delegation)?;
        }
    }
}
