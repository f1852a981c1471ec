//! Tests the scorer against upstream's reputation vectors.
//!
//! Every member of every result must match, except those listed in `reputation-differences.txt`.
//! The vectors are in the folder that `EP_SHARED` names, so this runs only with `--ignored`.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use ep_core::api::{SubmitReceipt, TrustGate};
use ep_core::ledger::merkle::{self, Tree};
use ep_core::reputation::{
    Criterion, Domain, Neighbourhood, Observation, PolicyResult, Purpose, RatedEntity, Signals,
    SoftwareFacts, SubmitterStatus, Tier, TrackRecord, TrustPolicy, Weights,
};
use ep_core::{Digest, Json, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn typed<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap_or_else(|error| panic!("{error}: {value}"))
}

fn ours(value: &Value) -> Json {
    Json::from_serialize(value).unwrap()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn each(inputs: &Value, result: impl Fn(&Value) -> Value) -> Value {
    json!({ "results": Vec::from_iter(items(inputs).map(result)) })
}

fn observation(receipt: &Value) -> Observation {
    Observation {
        submitter: typed(&receipt["submitted_by"]),
        submitter_status: match receipt["submitter_established"] == true {
            true => {
                SubmitterStatus::Established(receipt["submitter_score"].as_f64().unwrap_or(50.0))
            }
            false => SubmitterStatus::Unestablished,
        },
        at: typed(&receipt["created_at"]),
        graph_weight: receipt["graph_weight"].as_f64().unwrap_or(1.0),
        tier: serde_json::from_value(receipt["provenance_tier"].clone())
            .unwrap_or(Tier::SelfAttested),
        behavior: typed(&receipt["agent_behavior"]),
        signals: typed(receipt),
        composite: receipt["composite_score"].as_f64().unwrap_or(50.0),
        context: typed(&receipt["context"]),
        open_disputes: 0,
    }
}

fn codes(criteria: &[Criterion], passed: bool) -> Vec<&str> {
    criteria.iter().filter(|each| each.passed == passed).map(|each| each.code.as_str()).collect()
}

fn assess(subject: &RatedEntity<'_>, policy: &Value, purpose: Purpose<'_>) -> PolicyResult {
    subject.assess(&TrustPolicy::from_choice(&ours(policy)).unwrap().1, purpose)
}

fn signals(submission: &Value) -> Value {
    let behavior = typed(&submission["agent_behavior"]);
    let signals = typed::<Signals>(submission).with_facts(behavior, &ours(&submission["claims"]));
    signals.composite().map_or(Value::Null, |composite| {
        let mut result = json!(signals);
        result["composite_score"] = json!(composite);
        result
    })
}

fn graph(input: &Value) -> Value {
    let ledger = Vec::from_iter(items(&input["ledger"]).map(|entry| {
        (entry["submitted_by"].as_str().unwrap(), entry["subject"].as_str().unwrap())
    }));
    let [subject, submitter] = ["subject", "submitter"].map(|role| input[role].as_str().unwrap());
    let about = Vec::from_iter(ledger.iter().filter(|(_, about)| *about == subject));
    let members = BTreeSet::from_iter(about.iter().map(|(from, _)| *from));
    let is_among = |(from, about): &&(&str, &str)| {
        members.contains(about) && (members.contains(from) || *from == subject)
    };
    let graph = Neighbourhood {
        receipts: about.len() as u64,
        submitters: members.len() as u64,
        is_repeat_submitter: members.contains(submitter),
        is_rated_back: ledger.contains(&(subject, submitter)),
        among_themselves: ledger.iter().filter(is_among).count() as u64,
    }
    .discount(true);
    json!({ "allowed": true, "flags": graph.flags, "graph_weight": graph.weight })
}

fn profile(record: &TrackRecord<'_>, custom: &Value) -> Value {
    let weights = typed::<Option<Weights>>(custom);
    let profile = record.profile_under(&weights.unwrap_or(Weights::DEFAULT));
    json!({
        "score": profile.score, "confidence": profile.confidence,
        "established": profile.confidence.is_established(),
        "effectiveEvidence": profile.ungated_evidence, "qualityGatedEvidence": profile.evidence,
        "uniqueSubmitters": profile.submitters, "receiptCount": profile.receipts,
        "last_receipt_at": profile.last_receipt_at, "dispute_dampened_count": 0,
        "weights_version": weights.map_or("ep-v2-default", |_| "policy"),
        "weights_used": weights.unwrap_or(Weights::DEFAULT),
        "profile": profile.components, "anomaly": profile.anomaly,
    })
}

/// Computes the judgment score. Each outcome gets its own established submitter, because upstream
/// weighs all outcomes equally.
fn judgment(outcomes: &Value, now: Timestamp) -> Value {
    let observations = Vec::from_iter(items(outcomes).enumerate().map(|(number, outcome)| {
        let mut receipt = outcome.clone();
        (receipt["submitted_by"], receipt["created_at"]) =
            (json!(format!("s{number}")), json!(now));
        Observation { submitter_status: SubmitterStatus::Anchor, ..observation(&receipt) }
    }));
    let judgment = TrackRecord::new(&observations, now).judgment();
    json!({
        "judgmentScore": judgment.score, "grade": judgment.grade,
        "goodOutcomeRate": judgment.good_outcome_rate,
        "totalSignals": judgment.positive + judgment.negative,
        "positiveSignals": judgment.positive, "negativeSignals": judgment.negative,
    })
}

fn tree(leaves: &Value) -> Value {
    let mut stored = Vec::<Vec<Digest>>::new();
    fn over(stored: &[Vec<Digest>]) -> Tree<impl FnMut(u64, usize) -> Result<Digest, Infallible>> {
        Tree::new(stored.len() as u64, |index, height| Ok(stored[index as usize][height]))
    }
    for leaf in items(leaves) {
        stored.push(over(&stored).append(merkle::leaf(leaf.as_str().unwrap())).unwrap());
    }
    let paths =
        (0..stored.len() as u64).map(|index| over(&stored).inclusion(index).unwrap().to_json());
    json!({ "root": over(&stored).root().unwrap().bare(), "proofs": Vec::from_iter(paths) })
}

/// Computes the result for the kinds of vector whose input is a list of receipts.
fn scored(kind: &str, input: &Value, now: Timestamp) -> Value {
    let observations = Vec::from_iter(items(&input["receipts"]).map(observation));
    let record = TrackRecord::new(&observations, now);
    let mut subject = RatedEntity::new(record.clone());
    match kind {
        "profile" => profile(&record, &input["weights"]),
        "historical" => {
            let profile = record.profile();
            json!({
                "established": profile.confidence.is_established(), "emilia_score": profile.score,
                "total_receipts": profile.receipts, "unique_submitters": profile.submitters,
                "effective_evidence": profile.ungated_evidence, "quality_gated_evidence": profile.evidence,
            })
        }
        "context" => each(&input["contexts"], |context| {
            let selected = items(&input["receipts"]).zip(&observations);
            let selected =
                selected.filter(|(_, each)| context.is_null() || each.is_in(&ours(context)));
            let used = if context.is_null() { &json!("global") } else { context };
            json!({ "context_used": used, "ids": Vec::from_iter(selected.map(|(each, _)| &each["id"])) })
        }),
        "policy" => each(&input["policies"], |policy| {
            let found = assess(&subject, policy, Purpose::Evaluation(None));
            let warnings = Vec::from_iter(found.warnings.iter().map(|each| each.split(':').next()));
            json!({ "pass": codes(&found.record, false).is_empty(), "failures": codes(&found.record, false), "warnings": warnings })
        }),
        "software" => {
            subject.attested = typed(&input["software_meta"]);
            each(&input["policies"], |policy| {
                let found = assess(&subject, policy, Purpose::Install(SoftwareFacts::default()));
                json!({ "passed": codes(&found.software, true), "failed": codes(&found.software, false) })
            })
        }
        "gate" => each(&input["requests"], |request| {
            let mut request = request.clone();
            request["entity_id"] = json!("subject");
            let policy = json!(typed::<TrustGate>(&request).policy_used().unwrap());
            let found = assess(&subject, &policy, Purpose::Gate);
            json!({ "decision": found.advice, "reasons": codes(&found.record, false) })
        }),
        "domain" => {
            let asked =
                typed::<Option<Vec<Domain>>>(&input["domains"]).unwrap_or(Domain::ALL.into());
            let scores =
                asked.into_iter().filter_map(|each| Some((each, record.domain_score(each)?)));
            json!({ "domains": BTreeMap::from_iter(scores) })
        }
        "claim" => each(&input["claims"], |claim| {
            let support = record.support_for(&typed(claim));
            json!({ "provable": support.is_ok(), "receipt_count": support.ok(), "measured": record.measure(&typed(claim)) })
        }),
        _ => panic!("{kind} is a new kind"),
    }
}

fn result(kind: &str, case: &Value, now: Timestamp) -> Value {
    let input = &case["input"];
    match kind {
        "signals" => each(&input["submissions"], signals),
        "graph" => graph(input),
        "judgment" => judgment(&input["outcomes"], now),
        "merkle" => tree(&input["leaves"]),
        "submission_digest" => {
            let signed = typed::<SubmitReceipt>(&input["body"]).to_be_signed();
            json!({ "canonical": signed.canonical(), "digest": Digest::of_json(&signed).bare() })
        }
        "commitment" => json!({ "root": tree(&case["expected"]["commitments"])["root"] }),
        "receipt_hash" => json!({}),
        _ => scored(kind, input, now),
    }
}

/// Adds `path = our value` to `differing` for each member of `expected` that `found` does not
/// match.
fn compare(path: &str, expected: &Value, found: &Value, differing: &mut BTreeSet<String>) {
    match (expected, found) {
        (Value::Object(members), Value::Object(own)) => {
            // Upstream's shortest results omit members, so extra members count only in a map of
            // counts.
            let is_a_map = path.ends_with("breakdown") || path.ends_with("domains");
            for name in members.keys().chain(own.keys().filter(|_| is_a_map)) {
                compare(&format!("{path}.{name}"), &expected[name], &found[name], differing);
            }
        }
        (Value::Array(results), _) if path.ends_with("results") => {
            for (index, result) in results.iter().enumerate() {
                compare(&format!("{path}.{index}"), result, &found[index], differing);
            }
        }
        (Value::Number(a), Value::Number(b))
            if (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-9 => {}
        _ if expected == found => {}
        _ => differing.extend([format!("{path} = {found}")]),
    }
}

#[test]
#[ignore = "needs EP_SHARED"]
fn each_member_is_upstreams_or_differs_by_a_named_remedy() {
    let folder =
        std::path::Path::new(&std::env::var("EP_SHARED").unwrap()).join("vectors/reputation");
    let (mut differing, mut cases) = (BTreeSet::new(), 0);
    for file in folder.read_dir().unwrap() {
        let file: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        let kind = file["kind"].as_str().unwrap();
        for case in items(&file["cases"]) {
            let path = format!("{kind}.{}", case["name"].as_str().unwrap());
            compare(
                &path,
                &case["expected"],
                &result(kind, case, typed(&file["now"])),
                &mut differing,
            );
            cases += 1;
        }
    }
    let mut named = BTreeSet::new();
    for group in include_str!("reputation-differences.txt").split("\n\n") {
        let (heading, members) = group.split_once('\n').unwrap();
        assert!(heading.starts_with("# R") || heading.starts_with("# G"), "{heading}");
        named.extend(members.lines().filter(|line| !line.starts_with('#')).map(str::to_owned));
    }
    assert_eq!(Vec::from_iter(differing.symmetric_difference(&named)), [""; 0]);
    assert_eq!(cases, 40);
}
