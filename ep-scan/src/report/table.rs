//! The report as a plain-text table, for a terminal.

use std::fmt::{self, Display};

use ep_core::base::visible::Escaped;

use super::{ScanReport, yes_or_no};

/// The maximum column width. A longer cell is printed in full, and misaligns only its own row.
const MAX_COLUMN_WIDTH: usize = 44;

impl Display for ScanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        let mut rows = Vec::from_iter(self.protected.iter().map(|each| {
            let source = Escaped(each.source.as_deref().unwrap_or_default()).to_string();
            [
                each.severity.to_string(),
                each.id.to_string(),
                each.consequence.label().to_owned(),
                yes_or_no(each.reversible).to_owned(),
                yes_or_no(each.gated).to_owned(),
                source,
                each.rule.clone(),
            ]
        }));
        if !rows.is_empty() {
            rows.insert(
                0,
                ["SEVERITY", "ACTION", "IT", "UNDO", "GATED", "WHERE", "WHY"].map(str::to_owned),
            );
            writeln!(f)?;
        }
        let mut widths = [0; 7];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().clamp(*width, MAX_COLUMN_WIDTH);
            }
        }
        for row in &rows {
            let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
            writeln!(f, "{}", String::from_iter(cells).trim_end())?;
        }
        let notes = self.notes(|name| Escaped(name).to_string());
        if !notes.is_empty() {
            writeln!(f)?;
        }
        notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
