//! Trust in an agent, which decays unless it is attested, and the delegation of that trust.
//!
//! This is compatible with the Trust Transfer Protocol. A [`TrustFile`] holds the claims and the
//! rules, a [`VerifiedAttestation`] refreshes a claim's score, and a [`TrustEvaluation`] gives one
//! of five decisions.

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

/// The gate's name for a subject: `agent:packer` and `packer` are the same agent.
pub fn agent_of(subject: &str) -> &str {
    subject.strip_prefix("agent:").unwrap_or(subject)
}

/// Parses an RFC 3339 time, in either letter case. It must have a time zone.
pub fn instant(text: &str) -> Option<Timestamp> {
    Timestamp::parse_any_precision(&text.to_ascii_uppercase())
}

/// Rounds a score to four decimals, the precision at which scores are compared.
pub(crate) fn rounded(score: f64) -> f64 {
    (score * 1e4 + 0.5).floor() / 1e4
}
