//! The relying party's policy for an evidence graph.

use super::{Facts, RELATIONS};
use crate::evidence::requirement::trim_blank;
use crate::evidence::shape;
use crate::evidence::verdict::require;
use crate::{Digest, Json, Timestamp};

/// Every member that a policy may have.
pub(in crate::evidence) const MEMBERS: &[&str] = &[
    "policy_id",
    "reliance_purpose",
    "requirement",
    "freshness_sec",
    "revocation_required",
    "require_action_agreement",
    "required_edges",
    "ceremony_min_review_sec",
    "expected_effect_digest",
    "predicted_effects",
];

pub(super) struct GraphPolicy<'a> {
    json: &'a Json,
    /// The edges that must be backed, each as `[source type, relation, target type]`.
    pub(super) required_edges: Vec<[&'a str; 3]>,
    pub(super) min_review_seconds: Option<f64>,
    pub(super) expected_effect: Option<Digest>,
}

impl<'a> GraphPolicy<'a> {
    pub(super) fn read(json: &'a Json) -> Result<Self, String> {
        require(json.as_object().is_some(), "there is no policy")?;
        let edge = |edge: &'a Json| {
            let [from, relation, to] =
                ["from_type", "rel", "to_type"].map(|name| shape::name(edge.get(name)));
            Some([from?, relation.filter(|relation| RELATIONS.contains(relation))?, to?])
        };
        let edges = |list: &'a Json| list.as_array()?.iter().map(edge).collect();
        Ok(Self {
            json,
            required_edges: optional(json, "required_edges", edges)?.unwrap_or_default(),
            min_review_seconds: optional(json, "ceremony_min_review_sec", seconds)?,
            expected_effect: optional(json, "expected_effect_digest", shape::loose_digest)?,
        })
    }

    /// The policy's `requirement`. Fails if it is missing, or if a member that affects its
    /// evaluation is malformed.
    pub(super) fn requirement(&self) -> Result<&'a str, String> {
        optional(self.json, "freshness_sec", |limits| {
            limits.as_object()?.iter().try_for_each(|(_, limit)| seconds(limit).map(drop))
        })?;
        optional(self.json, "revocation_required", |types| {
            types.as_array()?.iter().try_for_each(|kind| shape::name(kind).map(drop))
        })?;
        optional(self.json, "require_action_agreement", |flag| {
            matches!(flag, Json::Bool(_)).then_some(())
        })?;
        let rule =
            self.json.get("requirement").as_str().filter(|rule| !trim_blank(rule).is_empty());
        Ok(rule.ok_or("the policy has no `requirement`")?)
    }

    pub(super) fn needs_agreement(&self) -> bool {
        *self.json.get("require_action_agreement") != Json::Bool(false)
    }

    pub(super) fn predictions(&self) -> Option<&'a Json> {
        self.json.member("predicted_effects")
    }

    /// Whether a node meets the freshness and revocation limits for its type. A limit is not met if
    /// the node lacks the time or status that it needs.
    pub(super) fn is_live(&self, kind: &str, facts: &Facts, as_of: Timestamp) -> bool {
        let age = facts
            .issued_at
            .filter(|issued_at| *issued_at <= as_of)
            .map(|issued_at| as_of.since(issued_at).as_secs() as f64);
        let fresh = seconds(self.json.get("freshness_sec").get(kind))
            .is_none_or(|limit| age.is_some_and(|age| age <= limit));
        let needs_status =
            self.json.get("revocation_required").items().iter().any(|listed| listed.is(kind));
        fresh && (!needs_status || facts.revoked == Some(false))
    }
}

fn optional<'a, T>(
    policy: &'a Json,
    name: &str,
    read: impl Fn(&'a Json) -> Option<T>,
) -> Result<Option<T>, String> {
    shape::optional(policy, name, read).ok_or_else(|| format!("the policy's `{name}` is malformed"))
}

fn seconds(json: &Json) -> Option<f64> {
    json.as_f64().filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
}
