//! Handlers for the vectors whose result row has only `valid`.
//!
//! A handler returns `None` if an argument is malformed, which is reported as invalid.

use ep_core::base::json::Object;
use ep_core::evidence::chain::{self, ChainRule, QuorumProfile, ReceiptProfile, RegistryEntry};
use ep_core::evidence::currency::CurrencyQuery;
use ep_core::evidence::provenance::{self, Provenance, ProvenancePins};
use ep_core::evidence::receipt::{self, Trees};
use ep_core::evidence::resolution::{self, Resolution};
use ep_core::evidence::signoff::{self, Counter};
use ep_core::evidence::webauthn::RelyingParty;
use ep_core::evidence::{
    ApproverPin, Expectations, FormatVerdict, Pins, WitnessPin, consumption, initiator, jws,
    quorum, record, time_attestation, timestamp, trust_receipt, witness,
};
use ep_core::{Digest, Json, Sha2Digest, Timestamp, object};
use heck::ToSnakeCase as _;

use crate::arguments::{
    key_pins, optional, pinned_site, pins, receipt_pins, sites_if_supplied, time_or_now, typed,
    valid_entries, with_known_class,
};
use crate::fixtures;

type Handler = fn(&Json) -> Option<bool>;

/// Each handler, with the vector member that selects it. The first match is used.
pub(crate) const HANDLERS: &[(&str, Handler)] = &[
    ("resolution_receipt", |v| Some(resolve(v, "resolution_receipt")?.valid())),
    ("resolution_authorization", |v| {
        Some(resolve(v, "resolution_authorization")?.finding()?.authorizes_action)
    }),
    ("evidence_record", evidence_record),
    ("currency", currency),
    ("initiator_attestation", |v| {
        Some(initiator::validate(v.get("initiator_attestation")).valid())
    }),
    ("consumption_proof", |v| {
        Some(consumption::check_structure(v.get("consumption_proof")).valid())
    }),
    ("witness_quorum", witness_quorum),
    ("timestamp_proof", timestamp_proof),
    ("aec_chain", evidence_chain),
    ("canonicalization", canonicalization),
    ("document", |v| Some(receipt::verify(v.get("document"), &issuer(v)?, Trees::Current).valid())),
    ("compact_jws", |v| Some(jws::verify(v.get("compact_jws").as_str()?, &issuer(v)?).valid())),
    ("signoff", signoff),
    ("quorum", quorum),
    ("trust_receipt", trust_receipt),
    ("time_attestation", time_attestation),
    ("provenance_chain", |v| Some(provenance(v)?.valid())),
];

fn canonicalization(vector: &Json) -> Option<bool> {
    let case = vector.get("canonicalization");
    let digest = Json::parse(case.get("input_json").as_str()?).ok()?.digest()?;
    Some(case.get("expected_digest").is(&digest.bare()))
}

fn issuer(vector: &Json) -> Option<Pins> {
    vector.get("public_key").as_parsed().map(Pins::issuer)
}

fn signoff(vector: &Json) -> Option<bool> {
    let key = vector.get("approver_public_key").as_parsed()?;
    let sites = sites_if_supplied(vector, "rp_id", "allowed_origins");
    Some(signoff::verify(vector.get("signoff"), &key, &sites, Counter::default()).valid())
}

/// Verifies a quorum. The vectors name no relying party, because the runner protocol fixes it.
fn quorum(vector: &Json) -> Option<bool> {
    let site = RelyingParty {
        rp_id: "emiliaprotocol.ai".to_owned(),
        allowed_origins: vec!["https://www.emiliaprotocol.ai".to_owned()],
    };
    Some(quorum::verify_self_consistency(vector.get("quorum"), &site.into()).valid())
}

/// Verifies a trust receipt. Its optional checks (gates) have upstream's option names in snake
/// case. An unknown option makes the vector invalid.
fn trust_receipt(vector: &Json) -> Option<bool> {
    const NOT_GATES: &[&str] = &["now", "rpId", "allowedOrigins", "revokerKeys"];
    let keys = vector.get("verification");
    let options = vector.get("verify_opts");
    let gate_name = |name: &str| name.replace("TrustReceipt", "").to_snake_case();
    let gates = Object::from_iter(
        options.without(NOT_GATES).members().map(|(name, value)| (gate_name(name), value.clone())),
    );
    let gates =
        Expectations::parse(&object! { "trust_receipt": gates }.to_string()).ok()?.trust_receipt;
    let mut pins = receipt_pins(keys.get("approver_keys"), keys.get("log_public_key"))
        .at(sites_if_supplied(options, "rpId", "allowedOrigins"));
    pins.revoker_keys = key_pins(options.get("revokerKeys"));
    let now = optional(options, "now", Json::as_parsed)?;
    Some(trust_receipt::verify(vector.get("trust_receipt"), &pins, &gates, now).valid())
}

fn time_authorities(vector: &Json) -> Pins {
    pins(|pins| pins.tsa_keys = key_pins(vector.get("tsa_keys")))
}

fn time_attestation(vector: &Json) -> Option<bool> {
    let expected = time_attestation::TimeExpectations {
        hash: optional(vector, "expected_hash", Json::as_parsed)?,
        not_before: optional(vector, "not_before", Timestamp::from_json)?,
        not_after: optional(vector, "not_after", Timestamp::from_json)?,
    };
    let pins = time_authorities(vector);
    Some(time_attestation::verify(vector.get("time_attestation"), &pins, &expected).valid())
}

pub(crate) fn provenance(vector: &Json) -> Option<FormatVerdict<Provenance>> {
    let [mut root, action] = ["root_verification", "action_verification"].map(|name| {
        let profile = vector.get(name);
        receipt_pins(profile.get("approver_keys"), profile.get("log_public_key"))
            .at(pinned_site(profile))
    });
    root.delegation_keys = key_pins(vector.get("delegation_keys"));
    let profiles = ProvenancePins { root: &root, action: &action };
    let now = time_or_now(vector, "now_ms")?;
    Some(provenance::verify(
        vector.get("provenance_chain"),
        profiles,
        &provenance::Options::default(),
        now,
    ))
}

fn resolve(vector: &Json, member: &str) -> Option<FormatVerdict<Resolution>> {
    let receipt = vector.get(member);
    let expected = resolution::ResolutionExpectations {
        binding_moment: vector.get("binding_moment").clone(),
        selected_option: vector.get("expected_selected_option").as_u64(),
        nonce: optional(vector, "expected_nonce", Json::as_parsed)?,
        initiator: optional(vector, "expected_initiator", Json::as_parsed)?,
    };
    let as_approver = |pin: &Json| {
        let pin = object! {
            "approver_id": pin.get("principal").clone(),
            "public_key": pin.get("public_key").clone(),
        };
        typed::<ApproverPin>(&pin.into())
    };
    let pins =
        pins(|pins| pins.approver_keys = valid_entries(vector.get("principal_keys"), as_approver))
            .at(pinned_site(vector));
    let action_hash = Digest::from_strict(vector.get("expected_action_hash").as_str()?)?;
    Some(resolution::verify(
        receipt,
        action_hash,
        &expected,
        &pins,
        optional(vector, "evaluation_time", Timestamp::from_json)?,
    ))
}

fn evidence_record(vector: &Json) -> Option<bool> {
    let artifact = Sha2Digest::labelled(vector.get("protected_hash").as_str()?)?;
    Some(
        record::verify(vector.get("evidence_record"), &artifact, &time_authorities(vector)).valid(),
    )
}

fn currency(vector: &Json) -> Option<bool> {
    let case = vector.get("currency");
    Some(case.get("expect_status").is(CurrencyQuery::read(case.get("args")).evaluate().status()))
}

fn witness_quorum(vector: &Json) -> Option<bool> {
    let case = vector.get("witness_quorum");
    let pin = |pin: &Json| {
        let public_key = pin.get("public_key").as_parsed().unwrap_or_default();
        Some(WitnessPin { witness_id: pin.get("witness_id").as_parsed()?, public_key })
    };
    let pins = pins(|pins| {
        pins.witness_keys = case.get("pinned").items().iter().filter_map(pin).collect()
    });
    let cosignatures = case.get("cosignatures").items();
    let threshold = typed(case.get("k"))?;
    Some(witness::verify(case.get("checkpoint"), cosignatures, &pins, threshold).valid())
}

fn timestamp_proof(vector: &Json) -> Option<bool> {
    let given = vector.get("pinned_tsa_keys");
    let keys = [given].into_iter().chain(given.items()).chain(given.members().map(|(_, key)| key));
    let pins = pins(|pins| pins.rfc3161_keys = keys.filter_map(Json::as_parsed).collect());
    let token = vector.get("timestamp_proof").as_str()?;
    let expected_digest = vector.get("expected_digest").as_parsed()?;
    Some(timestamp::verify(token, &expected_digest, &pins).valid())
}

fn evidence_chain(vector: &Json) -> Option<bool> {
    let registry =
        |map: &Json| valid_entries(map, |entry| typed::<RegistryEntry>(&with_known_class(entry)));
    let loose = |digest: &Json| Digest::from_loose(digest.as_str()?);
    let receipt = |profile: &Json| {
        Some(ReceiptProfile {
            approver_keys: registry(profile.get("approver_keys")),
            log_public_key: profile.get("log_public_key").as_parsed()?,
            expected_policy_hash: loose(profile.get("expected_policy_hash"))?,
            freshness: typed(profile)?,
        })
    };
    let quorum = |profile: &Json| {
        Some(QuorumProfile {
            approvers: registry(profile.get("approvers")),
            policy: profile.get("policy").clone(),
            context_policy: profile.get("context_policy").as_parsed()?,
            freshness: typed(profile)?,
        })
    };
    let profiles = vector.get("policies_by_type");
    let rule = ChainRule {
        requirement: vector.get("requirement").as_parsed()?,
        receipt: receipt(profiles.get("ep-receipt")),
        quorum: quorum(profiles.get("ep-quorum")),
    };
    let expected = loose(vector.get("expected_action_digest"))?;
    let now = vector.get("verification_time").as_parsed();
    let stub = |kind: &str, evidence: &Json| {
        fixtures::chain_stub(vector.get("stub_types"), kind, evidence)
    };
    Some(chain::verify(vector.get("aec_chain"), expected, &rule, now, stub).valid())
}

/// Returns an object that maps each check's name to whether it passed.
pub(crate) fn checks<T>(verdict: &FormatVerdict<T>) -> Object {
    verdict.checks().iter().map(|check| (check.name, check.passed.into())).collect()
}
