//! Handlers for the official vectors whose result row has more members than `valid`.

use ep_core::base::json::Object;
use ep_core::evidence::revocation::{self, Target};
use ep_core::evidence::{authority, outcome};
use ep_core::{Json, object};

use crate::arguments::{key_pins, pins, receipt_pins, sites_if_supplied, time_or_now};
use crate::fixtures;
use crate::verdicts::checks;

pub(crate) fn revocation(vector: &Json) -> Object {
    let target = vector.get("target");
    let statement = vector.get("revocation");
    let pins = pins(|pins| pins.revoker_keys = key_pins(vector.get("revoker_keys")));
    let verdict = revocation::verify(
        statement,
        Target::read(target).as_ref(),
        &pins,
        time_or_now(vector, "now"),
    );
    let row = object! { "valid": verdict.valid() };
    if !expects_member(vector, "result_digest") {
        return row;
    }
    let failed = verdict.checks().iter().filter(|check| !check.passed).map(|check| check.name);
    let row = row.with("checks", checks(&verdict)).with("reasons", Json::from_iter(failed));
    with_result_digest(
        row.with("target_digest", digest(target)).with("revocation_digest", digest(statement)),
    )
}

pub(crate) fn authority_join(vector: &Json) -> Object {
    let proof = vector.get("proof");
    let documents = vector.get("docs");
    let options = vector.get("opts");
    let text = |name| options.get(name).as_parsed();
    let expected = authority::AuthorityExpectations {
        document_head: text("expectedDocumentHead"),
        bootstrap_digest: text("expectedBootstrapDigest"),
        allow_missing_later_documents: true,
        organization_id: text("expectedOrganizationId"),
        organization_domain: text("expectedOrganizationDomain"),
        registry_issuer_id: text("expectedRegistryIssuerId"),
        proof_issued_at: text("expectedProofIssuedAt"),
        registry_head: text("expectRegistryHead"),
        min_epoch: options.get("expectMinEpoch").as_u64(),
    };
    let join = authority::verify(proof, documents, &expected);
    let accepted = join.verdict.valid();
    let if_accepted = |json: &Json| accepted.then(|| json.clone());
    let row = object! {
        "verified": join.is_self_consistent(),
        "issuer_accepted": accepted,
        "accepted": accepted,
        "authority_evaluated": false,
        "delegation_evaluated": false,
        "checks": checks(&join.verdict),
        "proof_input_digest": digest(proof),
        "document_chain_digest": digest(documents),
    };
    with_result_digest(
        row.with_some("reason", join.verdict.problems().next())
            .with_some("bootstrap_digest", join.ends.as_ref().map(|(first, _)| first))
            .with_some("document_head", join.ends.as_ref().map(|(_, last)| last))
            .with_some("proof_digest", join.proof_digest.as_ref())
            .with_some(
                "proof_document_head",
                if_accepted(proof.get("authority_document").get("head_digest")),
            )
            .with_some("key_id", if_accepted(proof.get("authority_document").get("issuer_kid")))
            .with_some("registry_issuer_id", if_accepted(proof.get("registry_issuer_id"))),
    )
}

pub(crate) fn predicate(vector: &Json) -> Object {
    let evaluation =
        outcome::evaluate(vector.get("predicted_effects"), vector.get("observed_effects"));
    with_reasons(object! { "outcome": evaluation.outcome.name() }, vector, evaluation.reasons)
}

pub(crate) fn graph(vector: &Json) -> Object {
    let assessment = fixtures::assess_graph(vector);
    with_reasons(object! { "verdict": assessment.standing.name() }, vector, assessment.reasons)
}

pub(crate) fn outcome_binding(vector: &Json, common: &Json) -> Object {
    let receipt = common.get("receipt");
    let attestation = vector.get("attestation");
    let options = common.get("receipt_options");
    let mut pins = receipt_pins(options.get("approverKeys"), options.get("logPublicKey"))
        .at(sites_if_supplied(options, "rpId", "allowedOrigins"));
    pins.executor_keys =
        key_pins(vector.member("executor_keys").unwrap_or(common.get("executor_keys")));
    let binding = outcome::verify(
        receipt,
        attestation,
        vector.member("policy_predicted_effects"),
        &pins,
        common.get("now").as_parsed(),
    );
    let checks = outcome::HASHED_CHECKS.map(|name| (name, binding.verdict.passed(name).into()));
    object! {
        "outcome": binding.outcome.name(),
        "valid": binding.verdict.valid(),
        "checks": Object::from_iter(checks),
        "reasons": Json::from_iter(binding.reasons),
        "receipt_digest": digest(receipt),
        "attestation_digest": digest(attestation),
        "result_digest": &binding.result_digest,
    }
}

/// Whether the vector's `expect` has `member`, which is how the protocol selects a row's shape. The
/// expected value itself is never read.
fn expects_member(vector: &Json, member: &str) -> bool {
    vector.get("expect").member(member).is_some()
}

fn with_reasons(row: Object, vector: &Json, reasons: Vec<String>) -> Object {
    row.with_some(
        "reasons",
        expects_member(vector, "reason_contains").then(|| Json::from_iter(reasons)),
    )
}

fn with_result_digest(row: Object) -> Object {
    let digest = digest(&row.clone().into());
    row.with("result_digest", digest)
}

fn digest(json: &Json) -> Json {
    json.digest().as_ref().into()
}
