//! The index of the runs that have used each `once` value.

use std::collections::BTreeSet;

use ep_core::Digest;
use ep_core::gate::{OnceChange, Request};

use super::cache::Query;
use super::transaction::WriteKind;
use super::{Key, Result, Row, Store, Value};

static RUNS: Query =
    Query::for_list("SELECT once_key, request, serial FROM once_runs WHERE once_key IN (?1)")
        .leads_to(|row| Ok(vec![Key::request(&row.parsed(1)?)]));

impl Key {
    pub(crate) fn once_value(once_key: Digest) -> Self {
        RUNS.key([once_key.into()])
    }
}

impl Store {
    /// The runs that used a `once` value and may have had an effect, without their actions.
    pub(crate) fn runs_with_once_value(&mut self, once_key: Digest) -> Result<Vec<Request>> {
        self.listed_requests(Key::once_value(once_key))
    }

    pub(super) fn index_once_values(
        &mut self,
        request: &Request,
        change: OnceChange,
    ) -> Result<()> {
        let id = Value::from(request.id().as_str());
        for &once_key in request.once_keys() {
            // These are the rows that the decision saw, so the table's key catches any that it missed.
            let mut runs = self.rows(Key::once_value(once_key))?.to_vec();
            let is_own = |row: &Row| row.0.get(1) == Some(&id);
            match change {
                OnceChange::Use if runs.iter().any(is_own) => {}
                OnceChange::Use => {
                    let taken =
                        BTreeSet::from_iter(runs.iter().filter_map(|row| row.count(2).ok()));
                    let serial = (1..=u64::MAX).find(|serial| !taken.contains(serial));
                    let columns = vec![once_key.into(), id.clone(), serial.into()];
                    runs.push(Row(columns.clone()));
                    let sql =
                        "INSERT INTO once_runs (once_key, request, serial) VALUES (?1, ?2, ?3)";
                    self.write(WriteKind::Insert, sql, columns)?;
                }
                OnceChange::Release => {
                    runs.retain(|row| !is_own(row));
                    let sql = "DELETE FROM once_runs WHERE once_key = ?1 AND request = ?2";
                    self.execute(sql, &[once_key.into(), id.clone()])?;
                }
            }
            self.cache.set(Key::once_value(once_key), runs);
        }
        Ok(())
    }
}
