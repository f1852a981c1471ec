//! What a relying party expects of the documents that it verifies.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::json;
use crate::base::visible::Quoted;
use crate::evidence::trust_receipt::OptionalChecks;
use crate::evidence::{Format, authority, chain, graph, provenance, resolution};
use crate::{InputError, Json, Sha2Digest};

/// The relying party's inputs besides its keys. None of them may come from whoever presents the
/// evidence.
///
/// Each one that is set applies to every document. A document whose format cannot check it is
/// rejected.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Expectations {
    /// The only format to accept. An unsigned format is accepted only if it is named here.
    pub format: Option<Format>,
    /// What the document must be about: a receipt or a checkpoint that verifies under the same
    /// pins, or an action in the JSON form that is hashed.
    pub about: Option<Json>,
    /// What a time-stamp must cover, if not the digest of `about`.
    pub digest: Option<Sha2Digest>,
    /// Revocations that the caller knows of. A document that depends on a revoked receipt is
    /// rejected.
    pub revocations: Vec<Json>,
    /// The optional checks of a trust receipt.
    pub trust_receipt: OptionalChecks,
    /// The policy that a quorum must carry.
    pub quorum_policy: Option<Json>,
    /// The question that a resolution answers.
    pub resolution: Option<resolution::ResolutionExpectations>,
    /// The options for a provenance chain.
    pub provenance: provenance::Options,
    /// The rule for an evidence chain.
    pub chain: Option<chain::ChainRule>,
    /// The policy for an evidence graph.
    pub graph_policy: Option<Json>,
    /// The format that each custom type of chain component or graph node must have.
    pub types: BTreeMap<String, Format>,
    /// The values that a proof of authority and its documents must match.
    pub authority: authority::AuthorityExpectations,
    /// Further limits on the effects in an outcome attestation.
    pub predicted_effects: Option<Json>,
    /// How many witnesses must have cosigned. One, by default.
    pub witnesses: Option<usize>,
}

impl Expectations {
    /// Reads a JSON object with these members. An unknown one, at any depth, is an error.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let expectations: Self = json::parse_settings(text)?;
        let policy = expectations.graph_policy.as_ref().unwrap_or(&Json::Null);
        for (name, _) in policy.members() {
            if !graph::POLICY_MEMBERS.contains(&name) {
                let problem = format!("{} is not a known setting", Quoted(name));
                return Err(InputError::new(problem).within("graph_policy"));
            }
        }
        Ok(expectations)
    }

    /// The name of an expectation that is set, but that `format` would ignore.
    pub(super) fn ignored_by(&self, format: Format) -> Option<&'static str> {
        let has_parts = matches!(format, Format::EvidenceChain | Format::EvidenceGraph);
        let reaches = |reader: Format| {
            format == reader || has_parts && self.types.values().any(|part| *part == reader)
        };
        let optional = &self.trust_receipt;
        let asks_for_checks = *optional
            != OptionalChecks {
                allow_legacy_merkle: optional.allow_legacy_merkle,
                ..OptionalChecks::default()
            };
        // Each row is an expectation's name, whether it is set, and whether this format reads it.
        let each = [
            ("digest", self.digest.is_some(), format.is_time_stamp()),
            ("trust_receipt", asks_for_checks, format == Format::TrustReceipt),
            ("quorum_policy", self.quorum_policy.is_some(), reaches(Format::Quorum)),
            ("resolution", self.resolution.is_some(), reaches(Format::Resolution)),
            (
                "provenance",
                self.provenance != provenance::Options::default(),
                reaches(Format::ProvenanceChain),
            ),
            ("chain", self.chain.is_some(), format == Format::EvidenceChain),
            ("graph_policy", self.graph_policy.is_some(), format == Format::EvidenceGraph),
            ("types", !self.types.is_empty(), has_parts),
            (
                "authority",
                self.authority != authority::AuthorityExpectations::default(),
                reaches(Format::AuthorityJoin),
            ),
            (
                "predicted_effects",
                self.predicted_effects.is_some(),
                reaches(Format::OutcomeAttestation),
            ),
            ("witnesses", self.witnesses.is_some(), reaches(Format::WitnessQuorum)),
        ];
        each.into_iter().find(|(_, is_set, is_read)| *is_set && !is_read).map(|(name, ..)| name)
    }
}
