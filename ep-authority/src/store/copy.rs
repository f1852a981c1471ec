use super::{Result, Row, Store, Value};
use crate::Unavailable;

impl Store<'_> {
    /// Copies every row of this SQLite store into `target`, in constant memory.
    pub(crate) fn copy_to(&mut self, target: &mut Store<'_>) -> Result<()> {
        for table in self.query(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
            &[],
        )? {
            self.copy_table(table.text(0)?, target)?;
        }
        Ok(())
    }

    fn copy_table(&mut self, table: &str, target: &mut Store<'_>) -> Result<()> {
        let (select, mut last) = (
            format!("SELECT rowid, * FROM {table} WHERE rowid > ?1 ORDER BY rowid LIMIT 32"),
            Value::Integer(-1),
        );
        loop {
            let rows = self.query(&select, std::slice::from_ref(&last))?;
            if rows.is_empty() {
                return Ok(());
            }
            for Row(columns) in rows {
                let (rowid, values) =
                    columns.split_first().ok_or_else(|| Unavailable::corrupt("a row is empty"))?;
                let places =
                    Vec::from_iter((1..=values.len()).map(|place| format!("?{place}"))).join(", ");
                target.execute(&format!("INSERT INTO {table} VALUES ({places})"), values)?;
                last = rowid.clone();
            }
        }
    }
}
