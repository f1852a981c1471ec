//! The formats of evidence, and how a document's format is detected.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer as _;
use serde::{Deserialize, Serialize};

use super::notice::Notice;
use super::{
    chain, consumption, currency, display, execution, graph, initiator, outcome, provenance,
    receipt, record, resolution, revocation, time_attestation, witness,
};
use crate::base::visible::Quoted;
use crate::{InputError, Json};

/// A format of evidence. The module for each format describes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each has its module")]
pub enum Format {
    Receipt,
    Bundle,
    Jws,
    Refusal,
    OutcomeNotice,
    TrustReceipt,
    Checkpoint,
    Signoff,
    Quorum,
    Resolution,
    Revocation,
    ProvenanceChain,
    EvidenceChain,
    EvidenceGraph,
    AuthorityJoin,
    DisplayAttestation,
    ExecutionAttestation,
    OutcomeAttestation,
    TimeAttestation,
    Timestamp,
    EvidenceRecord,
    WitnessQuorum,
    InitiatorAttestation,
    ToolCall,
    Currency,
    ConsumptionProof,
    Commit,
    BehaviourReceipt,
    TrustClaim,
}

impl Format {
    /// Whether documents of this format are signed by a pinned key. Anyone can write a document of
    /// the other formats.
    pub fn is_signed(self) -> bool {
        !matches!(
            self,
            Self::InitiatorAttestation | Self::ToolCall | Self::Currency | Self::ConsumptionProof
        )
    }

    /// A warning about what a valid document of this format does not prove, where that is easy to
    /// misread.
    pub fn caveat(self) -> Option<&'static str> {
        Some(match self {
            Self::Signoff => "It shows that this context was signed, whatever the context says.",
            Self::AuthorityJoin => {
                "Only the issuer is accepted. The grant may be revoked, expired or too small."
            }
            Self::DisplayAttestation => {
                "This is the client's claim. It cannot prove what a person saw."
            }
            Self::ExecutionAttestation => {
                "This is the executor's claim. It cannot prove that the call ran."
            }
            Self::OutcomeAttestation => {
                "The effects are the executor's claim. Unpredicted ones were not judged."
            }
            Self::ProvenanceChain => {
                "The cap and the constraints were not compared with the action."
            }
            Self::Commit => "Only its issuer can say whether it has since been spent or revoked.",
            Self::BehaviourReceipt => {
                "It is its submitter's word. Only the registry can say whether it was reversed."
            }
            Self::TrustClaim => {
                "It is the registry's word, as of its date. It is not a zero-knowledge proof."
            }
            Self::WitnessQuorum => "The log's own signature was not checked.",
            Self::ConsumptionProof => "Anyone can make one. It is no protection against replay.",
            _ if !self.is_signed() => "Nothing in it is signed.",
            _ => return None,
        })
    }

    pub(super) fn is_time_stamp(self) -> bool {
        matches!(self, Self::TimeAttestation | Self::Timestamp | Self::EvidenceRecord)
    }

    pub(super) fn names_an_action(self) -> bool {
        !self.is_time_stamp()
            && !matches!(
                self,
                Self::ConsumptionProof
                    | Self::Currency
                    | Self::WitnessQuorum
                    | Self::BehaviourReceipt
                    | Self::TrustClaim
            )
    }

    /// Detects the format from `@version` or `profile`. A format with no such label is detected by
    /// a member that is unique to it.
    pub(super) fn of(document: &Json) -> Result<Self, InputError> {
        const REFUSAL: &str = Notice::Refusal.version();
        const OUTCOME_NOTICE: &str = Notice::Outcome.version();
        const BEHAVIOUR: &str = Notice::Behaviour.version();
        const TRUST_CLAIM: &str = Notice::TrustClaim.version();
        let has = |name| document.member(name).is_some();
        Ok(match document.get("@version").as_str().or(document.get("profile").as_str()) {
            Some(receipt::VERSION) => Self::Receipt,
            Some(receipt::BUNDLE_VERSION) => Self::Bundle,
            Some(REFUSAL) => Self::Refusal,
            Some(OUTCOME_NOTICE) => Self::OutcomeNotice,
            Some(BEHAVIOUR) => Self::BehaviourReceipt,
            Some(TRUST_CLAIM) => Self::TrustClaim,
            Some(resolution::PROFILE) => Self::Resolution,
            Some(revocation::VERSION) => Self::Revocation,
            Some(provenance::VERSION) => Self::ProvenanceChain,
            Some(chain::VERSION) => Self::EvidenceChain,
            Some(graph::VERSION) => Self::EvidenceGraph,
            Some(display::VERSION) => Self::DisplayAttestation,
            Some(execution::VERSION) => Self::ExecutionAttestation,
            Some(outcome::VERSION) => Self::OutcomeAttestation,
            Some(time_attestation::VERSION) => Self::TimeAttestation,
            Some(record::VERSION) => Self::EvidenceRecord,
            Some(initiator::VERSION) => Self::InitiatorAttestation,
            Some(currency::VERSION) => Self::Currency,
            Some(consumption::VERSION) => Self::ConsumptionProof,
            _ if has("payload") => Self::Receipt,
            _ if has("commit") || has("commit_id") => Self::Commit,
            _ if has("contexts") || has("signoffs") => Self::TrustReceipt,
            _ if has("members") => Self::Quorum,
            _ if has("webauthn") => Self::Signoff,
            _ if has("docs") => Self::AuthorityJoin,
            _ if has("cosignatures") || document.get("alg").is(witness::ALGORITHM) => {
                Self::WitnessQuorum
            }
            _ if has("log_signature") => Self::Checkpoint,
            _ if has("non_inclusion_proof") => Self::ConsumptionProof,
            _ if has("tool_chain_digest") => Self::InitiatorAttestation,
            _ if has("expected_caid") => Self::ToolCall,
            _ if has("authentic_as_of_commit") => Self::Currency,
            Some(label) => {
                return Err(InputError::new(format!(
                    "{:.200} is not a known format of evidence",
                    Quoted(label).to_string()
                )));
            }
            None if document.as_array().is_some() => {
                return Err(InputError::new(
                    "not a receipt, but an array; put each document on a line of its own",
                ));
            }
            None => {
                return Err(InputError::new(
                    "not a receipt, nor any other known format of evidence",
                ));
            }
        })
    }
}

/// A name for people, such as "trust receipt".
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jws => f.pad("JWS receipt"),
            Self::Timestamp => f.pad("RFC 3161 time-stamp"),
            _ => f.pad(&fmt::from_fn(|f| self.serialize(f)).to_string().replace('_', " ")),
        }
    }
}

/// Parses the name that is used in JSON, such as `trust_receipt`.
impl FromStr for Format {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        Self::deserialize(text.into_deserializer())
            .map_err(|error: serde::de::value::Error| InputError::new(error))
    }
}
