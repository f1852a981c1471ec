//! The stub verifiers and fixed inputs that the runner protocol prescribes for chain and graph
//! vectors.

use ep_core::base::json::Object;
use ep_core::evidence::Statement;
use ep_core::evidence::graph::{self, Facts, GraphApproval, GraphAssessment, Resolver};
use ep_core::{Digest, Json, Timestamp, object};

const ACTION: Digest = Digest([0xaa; 32]);
/// 2026-07-08T00:02:00Z.
const AS_OF: Timestamp = Timestamp::from_millis(1_783_468_920_000);

/// A stub verifier for a chain component. It accepts evidence whose type is in `stub_types`, unless
/// the evidence has `"valid": false`.
pub(crate) fn chain_stub(stub_types: &Json, kind: &str, evidence: &Json) -> Option<Statement> {
    let mut statement = Statement::default();
    statement.action_hash = evidence.get("action_digest").as_str().and_then(Digest::from_loose);
    let stubbed = stub_types.items().iter().any(|stubbed| stubbed.is(kind));
    (stubbed && *evidence.get("valid") != Json::Bool(false)).then_some(statement)
}

/// Assesses a fixed one-node graph, after applying the vector's `attestation`, `approved` and
/// `policy`.
pub(crate) fn assess_graph(vector: &Json) -> GraphAssessment {
    const TYPE: &str = "effect_attestation";
    let artifact = object! {
        "typ": TYPE,
        "action": &ACTION,
        "receipt_id": "tr_outcome_1",
        "issued_at": "2026-07-08T00:00:00Z",
    };
    let artifact = overlay(artifact, vector.get("attestation"));
    let node =
        object! { "id": &Digest::of_json(&artifact), "type": TYPE, "artifact": artifact.clone() };
    let graph = object! {
        "@version": "EP-AEG-v1",
        "action_digest": &ACTION,
        "nodes": Json::from_iter([node]),
    };
    let policy = object! {
        "policy_id": "ep:test:outcome-binding",
        "reliance_purpose": "regulated_execution",
        "requirement": TYPE,
    };

    let facts = Facts {
        action_digest: artifact.get("action").as_parsed(),
        issued_at: artifact.get("issued_at").as_parsed(),
        receipt_id: artifact.get("receipt_id").as_parsed(),
        observed_effect_digest: artifact.get("observed_effect_digest").as_parsed(),
        observed_effects: artifact.member("observed_effects").cloned(),
        ..Facts::default()
    };
    let answer = object! {
        "valid": true,
        "receipt_id": artifact.get("receipt_id").clone(),
        "action_digest": &ACTION,
    };
    let answer = overlay(answer, vector.get("approved"));
    let resolve = |_: &str| {
        answer.get("valid").is_true().then(|| GraphApproval {
            receipt_id: answer.get("receipt_id").as_parsed(),
            action_digest: answer
                .get("action_digest")
                .as_parsed()
                .or(answer.get("action_hash").as_parsed()),
            committed_effect_digest: answer.get("committed_effect_digest").as_parsed(),
            predicted_effects: answer.member("predicted_effects").cloned(),
            predicted_effects_digest: answer.get("predicted_effects_digest").as_parsed(),
            ..GraphApproval::default()
        })
    };
    let resolver = vector.member("approved").map(|_| &resolve as Resolver<'_>);
    graph::assess(
        &graph.into(),
        &overlay(policy, vector.get("policy")),
        AS_OF,
        |_, _| Some(facts.clone()),
        resolver,
    )
}

fn overlay(base: Object, over: &Json) -> Json {
    over.members().fold(base, |merged, (name, value)| merged.with(name, value.clone())).into()
}
