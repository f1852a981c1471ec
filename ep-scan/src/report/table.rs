use std::fmt::{self, Display};

use ep_core::base::visible::Escaped;

use super::{Report, yes_or_no};

/// Past this, a cell pushes only its own row out of line.
const WIDEST: usize = 44;

/// For a terminal.
impl Display for Report {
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
        let widths = rows.iter().fold([0; 7], |mut widths, row| {
            widths
                .iter_mut()
                .zip(row)
                .for_each(|(width, cell)| *width = cell.chars().count().clamp(*width, WIDEST));
            widths
        });
        for row in &rows {
            let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
            writeln!(f, "{}", String::from_iter(cells).trim_end())?;
        }
        let notes = self.notes(|name| Escaped(name).to_string());
        notes.first().map_or(Ok(()), |_| writeln!(f))?;
        notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
