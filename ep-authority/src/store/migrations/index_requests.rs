//! A step of the migration to format 2, which fills the indexes of the inbox and of searches.

use ep_core::gate::Request;

use crate::store::request_index::{BLOCK, action_tag, ended_as, first_unsealed};
use crate::store::{Result, Store};

pub(super) fn run(store: &mut Store) -> Result<()> {
    let newest = store.count("SELECT COALESCE(MAX(seq), 0) FROM ledger", &[])?;
    for block in (0..=newest / BLOCK).map(|number| number * BLOCK) {
        let sql = "SELECT seq, record FROM requests WHERE seq >= ?1 AND seq < ?2";
        for row in store.query(sql, &[block.into(), (block + BLOCK).into()])? {
            // A damaged record must not keep the store from opening.
            let Ok(request) = row.record::<Request>(1) else { continue };
            let seq = row.count(0)?;
            let columns =
                [seq.into(), action_tag(&request.action().name), ended_as(request.status()).into()];
            let sql = "UPDATE requests SET action_tag = ?2, ended_as = ?3 WHERE seq = ?1";
            store.execute(sql, &columns)?;
            store.index_request(&request, seq)?;
            if !request.awaited().is_empty() {
                store.index_awaited(&request, seq)?;
            }
        }
        if block < first_unsealed(newest) {
            store.seal_block(block)?;
        }
    }
    Ok(())
}
