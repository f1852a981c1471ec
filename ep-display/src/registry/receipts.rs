//! Behavioural receipts, as text.

use std::fmt::{self, Formatter};

use ep_core::api::{BatchOutcome, ListedReceipt, ReceiptCheck, Submitted};
use ep_core::base::visible::Escaped;
use ep_core::reputation::registry::display::{line, or_unknown, section, yes_or_no};

use super::Describe;

impl Describe for Submitted {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Receipt {}submitted.", if self.deduplicated { "already " } else { "" })?;
        writeln!(
            f,
            "ID: {}\nHash: sha256:{}",
            self.receipt.receipt_id,
            Escaped(&self.receipt.receipt_hash)
        )?;
        line(f, "The entity's score", self.entity_score.as_ref().map(|score| score.emilia_score))?;
        section(f, "Warnings", &self.warnings)
    }
}

impl Describe for ListedReceipt {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { receipt_id, created_at, submitted_by, composite_score, .. } = self;
        write!(
            f,
            "{receipt_id}  {created_at}  {composite_score:5.1}  {}  from {submitted_by}",
            or_unknown(self.agent_behavior, "")
        )?;
        if let Some(status) = self.bilateral_status {
            write!(f, " [{status}]")?;
        }
        f.write_str(if self.reversed { " [reversed]" } else { "" })
    }
}

impl Describe for BatchOutcome {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Batch submission: {} succeeded, {} failed", self.accepted, self.rejected)?;
        self.results.iter().try_for_each(|item| {
            let name = or_unknown(item.entity_id.as_ref(), "");
            match &item.receipt_id {
                Some(id) => writeln!(f, "  ✓ {name} — {id}"),
                None => writeln!(
                    f,
                    "  ✗ {name} — {}",
                    Escaped(item.error.as_deref().unwrap_or_default())
                ),
            }
        })
    }
}

impl Describe for ReceiptCheck {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Receipt: {}\nHash: sha256:{}", self.receipt_id, Escaped(&self.receipt_hash))?;
        line(f, "Anchored", self.anchored.map(yes_or_no))?;
        writeln!(f, "Verified: {}", if self.is_verified() { "YES" } else { "FAILED" })?;
        line(f, "Reversed", self.reversed.map(yes_or_no))?;
        line(f, "Provenance", self.provenance_tier)?;
        line(f, "Confirmation", self.bilateral_status)?;
        line(f, "Submitted", self.data.as_ref().map(|data| &data.0))
    }
}
