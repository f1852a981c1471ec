//! `EP-AEG-v1`: is this set of linked artifacts enough for my purpose? If not, is it missing, old,
//! contradictory or broken? The graph is unsigned: each artifact must verify by itself.

mod findings;
mod policy;

use std::collections::HashSet;

pub(super) use self::policy::MEMBERS as POLICY_MEMBERS;
use self::policy::Policy;
use super::chain::BOUNDS;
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

/// What a verifier found in a valid artifact. It gives only what its format has.
#[derive(Debug, Clone, Default)]
#[expect(missing_docs, reason = "the protocol's own names")]
pub struct Facts {
    pub action_digest: Option<String>,
    pub issued_at: Option<Timestamp>,
    /// `deny`, `denied` or `refused` makes the graph conflicted.
    pub outcome: Option<String>,
    /// `None` if nobody looked.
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
pub struct Approval {
    pub receipt_id: Option<String>,
    pub action_digest: Option<String>,
    pub receipt_digest: Option<String>,
    pub consumption_nonce: Option<String>,
    pub committed_effect_digest: Option<String>,
    pub predicted_effects: Option<Json>,
    pub predicted_effects_digest: Option<String>,
}

/// Finds the valid receipt that has an id.
pub type Resolver<'a> = &'a dyn Fn(&str) -> Option<Approval>;

/// Whether a graph is enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is.
    Admissible,
    /// The rule asks for a type that is not there.
    MissingEvidence,
    /// What it asks for is there, but too old or revoked.
    Stale,
    /// The artifacts disagree with each other, or with what was approved.
    Conflicted,
    /// The graph, the policy or an artifact is broken.
    Unverifiable,
}

impl Standing {
    /// The protocol's word.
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

/// A graph's standing, with reasons that each begin with their code.
#[derive(Debug, Clone)]
#[must_use]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct Assessment {
    pub standing: Standing,
    pub reasons: Vec<String>,
}

/// Judges `graph` by the caller's `policy`. `verify` is given each node's type and artifact, and
/// answers for those that are valid as that type.
pub fn assess(
    graph: &Json,
    policy: &Json,
    as_of: Timestamp,
    mut verify: impl FnMut(&str, &Json) -> Option<Facts>,
    resolver: Option<Resolver<'_>>,
) -> Assessment {
    let policy = match check_structure(graph).and_then(|()| Policy::read(policy)) {
        Ok(policy) => policy,
        Err(problem) => {
            return Assessment {
                standing: Standing::Unverifiable,
                reasons: vec![format!("malformed_graph: {problem}")],
            };
        }
    };
    let action = shape::name(graph.get("action_digest")).map(plain_hash);
    let nodes =
        Vec::from_iter(graph.get("nodes").items().iter().map(|node| Node::read(node, &mut verify)));
    let (backed, mut reasons) = follow_edges(graph.get("edges").items(), &nodes);

    let is_backed = |[from, relation, to]: &[&str; 3]| backed.contains(&[*from, *relation, *to]);
    let dropped = Vec::from_iter(
        policy.required_edges.iter().filter(|edge| !is_backed(edge)).map(|[from, ..]| *from),
    );
    let kept = Vec::from_iter(nodes.iter().filter(|node| !dropped.contains(&node.kind)));
    let judged = judge(&kept, action.as_deref(), &policy, as_of).and_then(|()| {
        require(reasons.is_empty(), "an edge is a false claim")
            .map_err(|why| (Standing::Unverifiable, why))
    });
    let mut standing =
        judged.as_ref().map_or_else(|(standing, _)| *standing, |()| Standing::Admissible);
    reasons.extend(judged.err().map(|(standing, why)| format!("{}: {why}", standing.name())));

    for (kind, facts) in nodes.iter().filter_map(|node| Some((node.kind, node.facts.as_ref()?))) {
        let found = match kind {
            "ceremony_evidence" => Vec::from_iter(findings::of_ceremony(facts, &policy)),
            "effect_attestation" => {
                findings::of_effect(facts, action.as_deref(), &policy, resolver)
            }
            _ => Vec::new(),
        };
        if !found.is_empty() && standing != Standing::Unverifiable {
            standing = Standing::Conflicted;
        }
        reasons.extend(found);
    }
    Assessment { standing, reasons }
}

fn check_structure(graph: &Json) -> Result<(), String> {
    shape::version(graph, VERSION)?;
    require(graph.depth() <= crate::base::json::MAX_DEPTH, "it is nested too deep")?;
    BOUNDS.check(graph)?;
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
    /// Present if the artifact is inline, hashes to the id, and is valid.
    facts: Option<Facts>,
}

impl<'a> Node<'a> {
    fn read(node: &'a Json, verify: impl FnOnce(&str, &Json) -> Option<Facts>) -> Self {
        let [id, kind] = ["id", "type"].map(|name| node.get(name).as_str().unwrap_or_default());
        let (id, artifact) = (plain_hash(id), node.get("artifact"));
        let text = shape::given(artifact)
            .and_then(Json::signed_text)
            .filter(|text| Digest::of(text).bare() == id);
        let facts = text.as_ref().and_then(|_| verify(kind, artifact));
        Self { id, kind, text: text.unwrap_or_default().to_lowercase(), facts }
    }
}

/// The types and relation of each edge that its source's own text backs, and the false claims.
fn follow_edges<'a>(edges: &'a [Json], nodes: &[Node<'a>]) -> (HashSet<[&'a str; 3]>, Vec<String>) {
    let (mut backed, mut false_claims) = (HashSet::new(), Vec::new());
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

fn judge(
    nodes: &[&Node<'_>],
    action: Option<&str>,
    policy: &Policy<'_>,
    as_of: Timestamp,
) -> Result<(), (Standing, String)> {
    let demand =
        |holds: bool, standing, why: &str| require(holds, why).map_err(|why| (standing, why));
    let rule = policy.requirement().map_err(|why| (Standing::Unverifiable, why))?;
    let verified = nodes.iter().map(|node| {
        let broken = || {
            (
                Standing::Unverifiable,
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
            Standing::Unverifiable,
            "a node names no action",
        )?;
        let actions = HashSet::<&str>::from_iter(named.iter().map(String::as_str).chain(action));
        demand(
            actions.len() <= 1,
            Standing::Conflicted,
            "the nodes are not all for the graph's action",
        )?;
    }
    let refuses = |(_, facts): &(&str, &Facts)| {
        matches!(facts.outcome.as_deref(), Some("deny" | "denied" | "refused"))
    };
    demand(!verified.iter().any(refuses), Standing::Conflicted, "a node records a refusal")?;

    let present = |wanted: &str| verified.iter().any(|(kind, _)| *kind == wanted);
    let live = |wanted: &str| {
        verified.iter().any(|(kind, facts)| *kind == wanted && policy.is_live(kind, facts, as_of))
    };
    let met = Dialect::Graph.evaluate(rule, present);
    demand(
        met.is_some(),
        Standing::MissingEvidence,
        "the requirement is malformed, or mixes AND and OR without parentheses",
    )?;
    demand(met == Some(true), Standing::MissingEvidence, "the requirement is not met")?;
    demand(
        Dialect::Graph.evaluate(rule, live) == Some(true),
        Standing::Stale,
        "evidence is too old, or not known to stand",
    )
}
