//! `EP-AEG-v1`: an evidence graph, which is a set of linked artifacts.
//!
//! [`assess`] decides whether the graph satisfies the relying party's policy and, if not, whether
//! evidence is missing, stale, contradictory or broken. The graph is unsigned, so each artifact
//! must verify on its own.

mod findings;
mod policy;

use std::collections::HashSet;

use self::policy::GraphPolicy;
pub(super) use self::policy::MEMBERS as POLICY_MEMBERS;
use super::chain::SIZE_LIMITS;
use super::requirement::Dialect;
use super::shape::{self, plain_hash};
use super::verdict::require;
use crate::base::visible::Quoted;
use crate::{Digest, Json, Timestamp};

pub(super) const VERSION: &str = "EP-AEG-v1";
const MAX_NODES: usize = 256;
const MAX_EDGES: usize = 1024;
const RELATIONS: [&str; 9] = [
    "authorizes",
    "permits",
    "delegates",
    "executes",
    "records",
    "attests_runtime",
    "revokes",
    "provides_recourse",
    "supersedes",
];

/// The facts that a verifier extracted from a valid artifact. Those that its format lacks are
/// `None`.
#[derive(Debug, Clone, Default)]
#[expect(missing_docs, reason = "the protocol's own names")]
pub struct Facts {
    pub action_digest: Option<String>,
    pub issued_at: Option<Timestamp>,
    /// `deny`, `denied` or `refused` makes the graph conflicted.
    pub outcome: Option<String>,
    /// `None` if revocation was not checked.
    pub revoked: Option<bool>,
    pub viewed_at: Option<Timestamp>,
    pub approved_at: Option<Timestamp>,
    pub receipt_id: Option<String>,
    pub receipt_digest: Option<String>,
    pub consumption_nonce: Option<String>,
    pub observed_effect_digest: Option<String>,
    pub observed_effects: Option<Json>,
}

/// What a valid receipt committed to.
#[derive(Debug, Clone, Default)]
#[expect(missing_docs, reason = "the protocol's own names")]
pub struct GraphApproval {
    pub receipt_id: Option<String>,
    pub action_digest: Option<String>,
    pub receipt_digest: Option<String>,
    pub consumption_nonce: Option<String>,
    pub committed_effect_digest: Option<String>,
    pub predicted_effects: Option<Json>,
    pub predicted_effects_digest: Option<String>,
}

/// Looks up a valid receipt by its id.
pub type Resolver<'a> = &'a dyn Fn(&str) -> Option<GraphApproval>;

/// Whether a graph satisfies the policy and, if not, why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GraphStanding {
    /// The graph satisfies the policy.
    Admissible,
    /// The rule requires a type of evidence that is absent.
    MissingEvidence,
    /// The required evidence is present, but too old or revoked.
    Stale,
    /// The artifacts disagree with each other, or with what was approved.
    Conflicted,
    /// The graph, the policy or an artifact is broken.
    Unverifiable,
}

impl GraphStanding {
    /// The protocol's name for this standing.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admissible => "admissible",
            Self::MissingEvidence => "missing_evidence",
            Self::Stale => "stale",
            Self::Conflicted => "conflicted",
            Self::Unverifiable => "unverifiable",
        }
    }
}

/// A graph's standing, and the reasons for it. Each reason begins with its code.
#[derive(Debug, Clone)]
#[must_use]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct GraphAssessment {
    pub standing: GraphStanding,
    pub reasons: Vec<String>,
}

/// Assesses `graph` against the caller's `policy`.
///
/// `verify` is called with each node's type and artifact. It returns the artifact's facts if it is
/// valid as that type.
pub fn assess(
    graph: &Json,
    policy: &Json,
    as_of: Timestamp,
    mut verify: impl FnMut(&str, &Json) -> Option<Facts>,
    resolver: Option<Resolver<'_>>,
) -> GraphAssessment {
    let policy = match check_structure(graph).and_then(|()| GraphPolicy::read(policy)) {
        Ok(policy) => policy,
        Err(problem) => {
            return GraphAssessment {
                standing: GraphStanding::Unverifiable,
                reasons: vec![format!("malformed_graph: {problem}")],
            };
        }
    };
    let action = shape::name(graph.get("action_digest")).map(plain_hash);
    let nodes =
        Vec::from_iter(graph.get("nodes").items().iter().map(|node| Node::read(node, &mut verify)));
    let (backed, mut reasons) = follow_edges(graph.get("edges").items(), &nodes);

    // A type of node that lacks one of its required edges is left out of the assessment.
    let is_backed = |[from, relation, to]: &[&str; 3]| backed.contains(&[*from, *relation, *to]);
    let dropped = Vec::from_iter(
        policy.required_edges.iter().filter(|edge| !is_backed(edge)).map(|[from, ..]| *from),
    );
    let kept = Vec::from_iter(nodes.iter().filter(|node| !dropped.contains(&node.kind)));
    let mut result = check_nodes(&kept, action.as_deref(), &policy, as_of);
    if result.is_ok() && !reasons.is_empty() {
        result = Err((GraphStanding::Unverifiable, "an edge is a false claim".to_owned()));
    }
    let mut standing = GraphStanding::Admissible;
    if let Err((failed, why)) = result {
        standing = failed;
        reasons.push(format!("{}: {why}", failed.name()));
    }

    for (kind, facts) in nodes.iter().filter_map(|node| Some((node.kind, node.facts.as_ref()?))) {
        let found = match kind {
            "ceremony_evidence" => Vec::from_iter(findings::of_ceremony(facts, &policy)),
            "effect_attestation" => {
                findings::of_effect(facts, action.as_deref(), &policy, resolver)
            }
            _ => Vec::new(),
        };
        if !found.is_empty() && standing != GraphStanding::Unverifiable {
            standing = GraphStanding::Conflicted;
        }
        reasons.extend(found);
    }
    GraphAssessment { standing, reasons }
}

fn check_structure(graph: &Json) -> Result<(), String> {
    shape::version(graph, VERSION)?;
    require(graph.depth() <= crate::base::json::MAX_DEPTH, "it is nested too deep")?;
    SIZE_LIMITS.check(graph)?;
    require(
        (1..=MAX_NODES).contains(&graph.get("nodes").items().len()),
        format_args!("`nodes` is not an array of 1 to {MAX_NODES} items"),
    )?;
    let edges = graph.get("edges");
    let listed =
        (edges.is_null() || edges.as_array().is_some()) && edges.items().len() <= MAX_EDGES;
    require(listed, format_args!("`edges` is not an array of up to {MAX_EDGES} items"))?;
    let is_known = |edge: &Json| RELATIONS.iter().any(|relation| edge.get("rel").is(relation));
    require(edges.items().iter().all(is_known), "an edge has an unknown `rel`")
}

struct Node<'a> {
    id: String,
    kind: &'a str,
    /// The artifact's canonical text, in lowercase.
    text: String,
    /// The artifact's facts. `None` unless the artifact is inline, hashes to `id`, and is valid.
    facts: Option<Facts>,
}

impl<'a> Node<'a> {
    fn read(node: &'a Json, verify: impl FnOnce(&str, &Json) -> Option<Facts>) -> Self {
        let [id, kind] = ["id", "type"].map(|name| node.get(name).as_str().unwrap_or_default());
        let id = plain_hash(id);
        let artifact = node.get("artifact");
        let text = shape::given(artifact)
            .and_then(Json::signed_text)
            .filter(|text| Digest::of(text).bare() == id);
        let facts = if text.is_some() { verify(kind, artifact) } else { None };
        Self { id, kind, text: text.unwrap_or_default().to_lowercase(), facts }
    }
}

/// Checks each edge. An edge is backed if its source artifact contains the id of its target.
///
/// Returns `[source type, relation, target type]` for each backed edge, and a reason for each
/// unbacked one. Edges that touch an unverified node are skipped.
fn follow_edges<'a>(edges: &'a [Json], nodes: &[Node<'a>]) -> (HashSet<[&'a str; 3]>, Vec<String>) {
    let mut backed = HashSet::new();
    let mut false_claims = Vec::new();
    for (index, edge) in edges.iter().enumerate() {
        let ends = ["from", "to"].map(|end| edge.get(end).as_str().map(plain_hash));
        let [from, to] = ends.map(|id| nodes.iter().find(|node| Some(&node.id) == id.as_ref()));
        match from.zip(to) {
            Some((from, to)) if from.facts.is_none() || to.facts.is_none() => {}
            Some((from, to)) if from.text.contains(&to.id) => backed
                .extend(edge.get("rel").as_str().map(|relation| [from.kind, relation, to.kind])),
            _ => false_claims.push(format!("unbacked_edge_claim: edges[{index}]")),
        }
    }
    (backed, false_claims)
}

/// Checks that the nodes verify, agree on the action, record no refusal, and meet the policy's
/// rule.
fn check_nodes(
    nodes: &[&Node<'_>],
    action: Option<&str>,
    policy: &GraphPolicy<'_>,
    as_of: Timestamp,
) -> Result<(), (GraphStanding, String)> {
    let demand =
        |holds: bool, standing, why: &str| require(holds, why).map_err(|why| (standing, why));
    let rule = policy.requirement().map_err(|why| (GraphStanding::Unverifiable, why))?;
    let verified = nodes.iter().map(|node| {
        let broken = || {
            (
                GraphStanding::Unverifiable,
                format!("a node of type {} does not verify", Quoted(node.kind)),
            )
        };
        node.facts.as_ref().map(|facts| (node.kind, facts)).ok_or_else(broken)
    });
    let verified = verified.collect::<Result<Vec<_>, _>>()?;

    if policy.needs_agreement() {
        let named = Vec::from_iter(
            verified.iter().filter_map(|(_, facts)| facts.action_digest.as_deref().map(plain_hash)),
        );
        demand(
            action.is_none() || named.len() == verified.len(),
            GraphStanding::Unverifiable,
            "a node names no action",
        )?;
        let actions = HashSet::<&str>::from_iter(named.iter().map(String::as_str).chain(action));
        demand(
            actions.len() <= 1,
            GraphStanding::Conflicted,
            "the nodes are not all for the graph's action",
        )?;
    }
    let refuses = |(_, facts): &(&str, &Facts)| {
        matches!(facts.outcome.as_deref(), Some("deny" | "denied" | "refused"))
    };
    demand(!verified.iter().any(refuses), GraphStanding::Conflicted, "a node records a refusal")?;

    let present = |wanted: &str| verified.iter().any(|(kind, _)| *kind == wanted);
    let live = |wanted: &str| {
        verified.iter().any(|(kind, facts)| *kind == wanted && policy.is_live(kind, facts, as_of))
    };
    let met = Dialect::Graph.evaluate(rule, present);
    demand(
        met.is_some(),
        GraphStanding::MissingEvidence,
        "the requirement is malformed, or mixes AND and OR without parentheses",
    )?;
    demand(met == Some(true), GraphStanding::MissingEvidence, "the requirement is not met")?;
    demand(
        Dialect::Graph.evaluate(rule, live) == Some(true),
        GraphStanding::Stale,
        "evidence is too old, or not known to stand",
    )
}
