//! Trust in an agent, which decays unless it is attested, and the delegation of that trust.
//!
//! This is compatible with the Trust Transfer Protocol. A [`TrustFile`] holds the claims and the
//! rules, a [`VerifiedAttestation`] refreshes a claim's score, and a [`TrustEvaluation`] gives one
//! of five decisions.

mod attestation;
pub mod canonical;
pub(crate) mod evaluation;
mod failure;
mod grades;
pub(crate) mod language;
mod pattern;
pub mod primitives;
mod rate;
pub mod sealed;
pub(crate) mod source;

pub use self::attestation::{
    Attestations, ExpectedAttestation, TrustAttestation, VerifiedAttestation,
};
pub use self::evaluation::{ProofResult, TrustEvaluation, TrustQuery};
pub use self::failure::Failure;
pub use self::grades::{
    Band, ChainContinuity, ChainGrade, RiskTier, RuntimeDecision, TrustProvenance,
};
pub use self::language::{FileSummary, TrustError, TrustErrorCode, TrustFile};
pub use self::pattern::{TrustPattern, TrustScope};
pub use self::rate::Rate;
use crate::Timestamp;
pub use crate::base::Score;

/// The gate's name for a subject: `agent:packer` and `packer` are the same agent.
pub fn agent_of(subject: &str) -> &str {
    subject.strip_prefix("agent:").unwrap_or(subject)
}

/// Parses an RFC 3339 time, in either letter case. It must have a time zone.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::parse_any_precision(&text.to_ascii_uppercase())
}

/// Rounds a score to four decimals, the precision at which scores are compared.
pub(crate) fn rounded(score: f64) -> f64 {
    (score * 1e4 + 0.5).floor() / 1e4
}
