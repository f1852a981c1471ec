use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::json;
use crate::base::visible::Quoted;
use crate::evidence::trust_receipt::Gates;
use crate::evidence::{Format, authority, chain, graph, provenance, resolution};
use crate::{InputError, Json, Sha2Digest};

/// What a relying party brings besides its keys. None of it may come from the presenter.
///
/// Each one that is set binds every document: a format that has no way to meet it is refused.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Expectations {
    /// The only format to accept. An unsigned format is accepted only if it is named here.
    pub format: Option<Format>,
    /// What the document must be about: a receipt or a checkpoint that verifies under the same
    /// pins, or else an action as it is hashed.
    pub about: Option<Json>,
    /// What a time-stamp must cover, if not the digest of `about`.
    pub digest: Option<Sha2Digest>,
    /// Revocations that the caller knows of. A document that rests on a revoked receipt is refused.
    pub revocations: Vec<Json>,
    /// A trust receipt's optional gates.
    pub trust_receipt: Gates,
    /// The policy that a quorum must carry.
    pub quorum_policy: Option<Json>,
    /// The question that a resolution answers.
    pub resolution: Option<resolution::Expected>,
    /// What a provenance chain may waive.
    pub provenance: provenance::Options,
    /// The rule for an evidence chain.
    pub chain: Option<chain::Rule>,
    /// The policy for an evidence graph.
    pub graph_policy: Option<Json>,
    /// The format that each further type of a chain's component or a graph's node must have.
    pub types: BTreeMap<String, Format>,
    /// The anchors of an authority join.
    pub authority: authority::Expected,
    /// Further limits on the effects in an outcome attestation.
    pub predicted_effects: Option<Json>,
    /// How many witnesses must have cosigned. One, by default.
    pub witnesses: Option<usize>,
}

impl Expectations {
    /// Reads a JSON object with these members. An unknown one, at any depth, is an error.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let expectations: Self = json::parse_settings(text)?;
        let mut members = expectations
            .graph_policy
            .iter()
            .filter_map(Json::as_object)
            .flat_map(|policy| policy.iter());
        if let Some((name, _)) = members.find(|(name, _)| !graph::POLICY_MEMBERS.contains(name)) {
            return Err(InputError::new(format!("{} is not a known setting", Quoted(name)))
                .within("graph_policy"));
        }
        drop(members);
        Ok(expectations)
    }

    /// The name of an expectation that is set, and that `format` would pass over.
    pub(super) fn unread_by(&self, format: Format) -> Option<&'static str> {
        let has_parts = matches!(format, Format::EvidenceChain | Format::EvidenceGraph);
        let reaches = |reader: Format| {
            format == reader || has_parts && self.types.values().any(|part| *part == reader)
        };
        let gates = &self.trust_receipt;
        let gated =
            *gates != Gates { allow_legacy_merkle: gates.allow_legacy_merkle, ..Gates::default() };
        let each = [
            ("digest", self.digest.is_some(), format.is_time_stamp()),
            ("trust_receipt", gated, format == Format::TrustReceipt),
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
                self.authority != authority::Expected::default(),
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
