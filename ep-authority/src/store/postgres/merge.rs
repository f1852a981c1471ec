//! Merges a batch's writes into one statement for each table, which costs PostgreSQL far less.

use std::collections::HashMap;

use crate::store::Value;
use crate::store::transaction::{Write, WriteKind};
use crate::store::values::repeat_parameters;

/// A statement can have 65,535 parameters, and no table has more than twelve columns.
const MAX_ROWS: usize = 2048;

/// Writes that have the same SQL.
struct Group {
    first: Write,
    rows: Vec<Vec<Value>>,
    /// For an upsert, the index of the row with each key. One statement may not write a row twice.
    keys: HashMap<Value, usize>,
}

/// The SQL and the parameters of statements that have the same effect as `writes`.
pub(super) fn merge(writes: Vec<Write>) -> Vec<(String, Vec<Value>)> {
    let mut groups = Vec::<Group>::new();
    let mut first_open = 0;
    for mut write in writes {
        let kind = write.kind;
        let row = std::mem::take(&mut write.parameters);
        let open = groups.iter().skip(first_open).position(|group| group.first.sql == write.sql);
        let group = match open.and_then(|index| groups.get_mut(first_open + index)) {
            Some(group) => group,
            None => groups.push_mut(Group { first: write, rows: Vec::new(), keys: HashMap::new() }),
        };
        let index = match row.first() {
            Some(key) if kind == WriteKind::Upsert => {
                *group.keys.entry(key.clone()).or_insert(group.rows.len())
            }
            _ => group.rows.len(),
        };
        match group.rows.get_mut(index) {
            Some(earlier) => *earlier = row,
            None => group.rows.push(row),
        }
        if kind == WriteKind::Other || group.rows.len() >= MAX_ROWS {
            first_open = groups.len();
        }
    }
    let statement = |Group { first, rows, .. }| match rows.len() {
        1 => (first.sql.into_owned(), rows.into_iter().flatten().collect()),
        count => (repeat_parameters(&first.sql, count), rows.into_iter().flatten().collect()),
    };
    groups.into_iter().map(statement).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_merge_by_table_but_not_across_another_statement() {
        let write = |kind, sql: &'static str, row: [u64; 2]| Write {
            sql: sql.into(),
            parameters: row.map(Value::from).into(),
            kind,
        };
        let merged = merge(vec![
            write(WriteKind::Insert, "a VALUES (?1, ?2)", [1, 1]),
            write(WriteKind::Upsert, "b VALUES (?1, ?2)", [1, 2]),
            write(WriteKind::Insert, "a VALUES (?1, ?2)", [1, 3]),
            write(WriteKind::Upsert, "b VALUES (?1, ?2)", [1, 4]),
            write(WriteKind::Other, "c", [0, 5]),
            write(WriteKind::Other, "c", [0, 6]),
            write(WriteKind::Insert, "a VALUES (?1, ?2)", [2, 7]),
        ]);
        let expected: [(&str, &[u64]); 5] = [
            ("a VALUES (?1, ?2), (?3, ?4)", &[1, 1, 1, 3]),
            ("b VALUES (?1, ?2)", &[1, 4]),
            ("c", &[0, 5]),
            ("c", &[0, 6]),
            ("a VALUES (?1, ?2)", &[2, 7]),
        ];
        assert_eq!(
            merged,
            expected.map(|(sql, row)| (sql.to_owned(), row.iter().map(|&n| n.into()).collect()))
        );
    }
}
