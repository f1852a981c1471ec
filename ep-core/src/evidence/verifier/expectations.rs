use std::collections::BTreeMap;

use serde::Deserialize;

use crate::evidence::trust_receipt::Gates;
use crate::evidence::{Format, authority, chain, graph, provenance, resolution};
use crate::visible::Quoted;
use crate::{InputError, Json, Sha2Digest, json};

/// What a relying party brings besides its keys. None of it may come from the presenter.
///
/// The first five bind every document: one that cannot meet them is refused. Each of the rest is
/// read by one format.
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
}
