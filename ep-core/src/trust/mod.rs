//! Trust in an agent, which decays unless it is attested, and the chains of hand-offs behind it.
//!
//! This is compatible with the Trust Transfer Protocol. A [`TrustFile`] holds the claims and the
//! rules, a [`VerifiedAttestation`] recharges a claim, and an [`Evaluation`] ends in one of five decisions.

mod attestation;
pub mod canonical;
pub(crate) mod credit;
pub(crate) mod evaluation;
pub(crate) mod language;
pub mod primitives;
pub mod sealed;
mod vocabulary;

pub use self::attestation::{Attestation, Attestations, Expected, VerifiedAttestation};
pub use self::evaluation::{Evaluation, ProofResult, Question};
pub use self::language::{FileSummary, TrustError, TrustErrorCode, TrustFile};
pub use self::vocabulary::{
    Band, ChainContinuity, ChainGrade, Failure, Pattern, Rate, RiskTier, RuntimeDecision,
    TrustProvenance, TrustScope,
};
use crate::Timestamp;
pub use crate::base::Score;

/// The name that a subject has at the gate: `agent:packer` and `packer` are one.
pub fn agent_of(subject: &str) -> &str {
    subject.strip_prefix("agent:").unwrap_or(subject)
}

/// Reads RFC 3339, which has a zone.
pub fn instant(text: &str) -> Option<Timestamp> {
    Timestamp::parse_any_precision(&text.to_ascii_uppercase())
}

/// Scores are compared at four decimals.
pub(crate) fn rounded(score: f64) -> f64 {
    (score * 1e4 + 0.5).floor() / 1e4
}
