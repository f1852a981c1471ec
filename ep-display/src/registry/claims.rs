//! Signed claims and their verification, as text.

use std::fmt::{self, Formatter};

use ep_core::api::{ClaimVerdict, SignedClaim};
use ep_core::reputation::Claim;
use ep_core::reputation::registry::display::{line, yes_or_no};

use super::Describe;

impl Describe for Claim {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.threshold)?;
        self.domain.map_or(Ok(()), |domain| write!(f, " in {domain}"))
    }
}

impl Describe for SignedClaim {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Proof: {}\nEntity: {}\nClaim: {}",
            self.proof_id,
            self.entity_id,
            self.claim.text()
        )?;
        writeln!(f, "Receipts: {}\nExpires: {}", self.receipt_count, self.expires_at)?;
        writeln!(f, "This is the registry's signed word, and not a zero-knowledge proof.")
    }
}

impl Describe for ClaimVerdict {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Proof: {}\nEntity: {}\nClaim: {}",
            self.proof_id,
            self.entity_id,
            self.claim.text()
        )?;
        writeln!(f, "Valid: {}", yes_or_no(self.valid))?;
        line(f, "Reason", self.reason.as_ref())?;
        line(f, "Receipts", self.receipt_count)?;
        line(f, "Expires", self.expires_at)
    }
}
