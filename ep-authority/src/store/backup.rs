//! Copying a whole store, and the scans and deletions that a backup needs.

use serde::de::DeserializeOwned;

use super::cache::RowCache;
use super::transaction::WriteKind;
use super::{Result, Store, Value};

impl Store {
    /// Copies every row of `tables`, as this transaction sees them, into the empty ones of `target`.
    pub(crate) fn copy_to(&mut self, target: &mut Self, tables: &[String]) -> Result<()> {
        for table in tables {
            self.transaction.scan(table, &mut |row| {
                let placeholders = Vec::from_iter((1..=row.0.len()).map(|n| format!("?{n}")));
                let sql = format!("INSERT INTO {table} VALUES ({})", placeholders.join(", "));
                target.write(WriteKind::Insert, sql, row.0)
            })?;
        }
        target.cache = RowCache::default();
        // An error must show here, where the caller can still take back what it has done.
        target.send(&[]).map(drop)
    }

    /// Scans the whole of `table` for the records that are `wanted`. It skips a damaged record,
    /// which can never be used.
    pub(super) fn search<T: DeserializeOwned>(
        &mut self,
        table: &str,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let sql = format!("SELECT id, record FROM {table} WHERE id > ?1 ORDER BY id LIMIT 64");
        let mut found = Vec::new();
        let mut after = String::new();
        loop {
            let rows = self.query(&sql, &[Value::Text(after)])?;
            let Some(last) = rows.last() else { return Ok(found) };
            after = last.text(0)?.to_owned();
            found.extend(rows.iter().filter_map(|row| row.record(1).ok()).filter(&wanted));
        }
    }

    /// Removes every invitation, signing ceremony, session and notification.
    pub(crate) fn remove_transient_rows(&mut self) -> Result<()> {
        ["invites", "ceremonies", "sessions", "outbox", "deliveries"]
            .into_iter()
            .try_for_each(|table| self.execute(format!("DELETE FROM {table}"), &[]))
    }
}
