//! Tests of classifying actions, previewing their consequences, and routing.

use ep_core::base::action::Parameters;
use ep_core::consequence::{
    Annotations, History, Map, Preview, PreviewRequest, ProbeResult, Routing, TrustInputs, classify,
};
use ep_core::trust::Attestations;
use ep_core::{InputError, Timestamp};
use serde_json::{Value, json};

use crate::{assert_mentions, json as parse};

fn map(document: &Value) -> Result<Map, InputError> {
    Map::parse(&serde_json::to_string_pretty(document).unwrap())
}

fn preview(mut action: Value, args: Option<&str>, probed: Option<&str>) -> Preview {
    let trusts = action.as_object_mut().unwrap().remove("trusted").unwrap_or(json!(false));
    let (id, args, probed) = (
        action["id"].as_str().unwrap().parse().unwrap(),
        args.map(|args| Parameters::plain(&parse(args))),
        probed.map(ProbeResult::read),
    );
    let map = map(&json!({ "tools": [{ "id": "t", "actions": [action["id"]], "trustAnnotations": trusts }], "actions": [action] })).unwrap();
    map.preview(&PreviewRequest {
        args: args.as_ref().map(Parameters::root),
        probed: probed.as_ref(),
        ..PreviewRequest::of(&id)
    })
}

fn route(document: &Value, history: &History) -> Routing {
    let (map, now, action) = (
        map(document).unwrap(),
        Timestamp::from_millis(1 << 40),
        "payments.transfer".parse().unwrap(),
    );
    let footings =
        TrustInputs { now, mapped_at: now, file: None, attestations: &Attestations::new() };
    map.route(&map.preview(&PreviewRequest::of(&action)), None, &footings, history).unwrap()
}

fn planner_and(workers: &[(&str, u32, u32)]) -> Value {
    let planner = json!({ "id": "planner", "trust": 0.98, "evidenceAgeSeconds": 20, "authority": ["*"], "delegatesTo": Vec::from_iter(workers.iter().map(|each| each.0)) });
    let worker = |&(id, age, latency)| json!({ "id": id, "trust": 0.97, "evidenceAgeSeconds": age, "latencyMs": latency, "authority": ["payments.*"], "tools": ["bank"] });
    let agents = Value::from_iter(
        [planner].into_iter().chain(workers.iter().map(|each: &(&str, u32, u32)| worker(each))),
    );
    json!({ "agents": agents, "tools": [{ "id": "bank", "actions": ["payments.transfer"] }], "actions": [{ "id": "payments.transfer", "amount": 18000 }] })
}

#[test]
fn a_name_is_read_by_whole_words_and_one_that_says_nothing_is_dangerous() {
    for (id, expected) in [
        ("list_payments", "DATA_READ"),
        ("payments.delete", "DATA_DELETED"),
        ("role.assign", "IDENTITY_CHANGED"),
        ("products.update", "DATA_WRITTEN"),
        ("delete_list", "DATA_DELETED"),
        ("run_command", "CODE_EXECUTED"),
        ("frobnicate", "UNKNOWN"),
        ("getAPIKeys", "SECRET_EXPOSED"),
        ("get-and-refund", "MONEY_MOVED"),
        ("k8s/apply", "PRODUCTION_CHANGED"),
        ("deploy_payment", "MONEY_MOVED"),
        ("vault_docs.*", "UNKNOWN"),
    ] {
        assert_eq!(classify(id, &Annotations::default()).consequence.to_string(), expected, "{id}");
    }
}

#[test]
fn evidence_only_raises_and_only_the_operator_lowers() {
    let read_only = json!({ "readOnlyHint": true });
    for (action, expected) in [
        (
            json!({ "id": "purge", "consequence": "DATA_READ", "severity": "LOW", "reversible": true }),
            "DATA_DELETED CRITICAL false",
        ),
        (
            json!({ "id": "get", "annotations": { "destructiveHint": true } }),
            "DATA_READ HIGH false",
        ),
        (
            json!({ "id": "get", "annotations": { "httpMethod": "POST" } }),
            "DATA_WRITTEN MEDIUM true",
        ),
        (json!({ "id": "frob", "annotations": read_only }), "UNKNOWN HIGH false"),
        (json!({ "id": "frob", "consequence": "NONE" }), "UNKNOWN HIGH false"),
        (json!({ "id": "frob", "annotations": read_only, "trusted": true }), "DATA_READ LOW true"),
        (
            json!({ "id": "purge", "annotations": read_only, "trusted": true }),
            "DATA_DELETED CRITICAL false",
        ),
        (json!({ "id": "frob", "consequence": "DATA_WRITTEN" }), "DATA_WRITTEN MEDIUM true"),
        (
            json!({ "id": "purge", "override": { "consequence": "NONE", "reason": "a cache" } }),
            "NONE LOW true",
        ),
        (json!({ "id": "get", "recordsAffected": 100 }), "DATA_READ HIGH true"),
    ] {
        let found = preview(action, None, None);
        assert_eq!(
            format!("{} {} {}", found.consequence, found.severity, found.reversible),
            expected
        );
    }
}

#[test]
fn m9_figures_are_read_where_the_map_says_and_a_probe_lowers_none_that_was_asked_for() {
    let action = json!({ "id": "refund", "recordsAffected": 2000, "measure": { "amount": { "pointer": "/lines/0/cents", "divideBy": 100 } } });
    for (cents, probed, expected) in [
        ("4050", r#"{"recordsAffected": 1}"#, "HIGH 40.5 1"),
        ("900000", r#"{"recordsAffected": 1, "amount": 1, "severity": "LOW"}"#, "CRITICAL 9000 1"),
        ("100", r#"{"recordsAffected": 1, "amount": 6000}"#, "CRITICAL 6000 1"),
        ("-1", r#"{"recordsAffected": 1}"#, "CRITICAL 0 1"),
        ("\"1\"", r#"{"recordsAffected": 1}"#, "CRITICAL 0 1"),
        ("1", "nonsense", "CRITICAL 0.01 2000"),
    ] {
        let found = preview(
            action.clone(),
            Some(&format!(r#"{{"lines": [{{"cents": {cents}}}]}}"#)),
            Some(probed),
        );
        assert_eq!(
            format!("{} {} {}", found.severity, found.financial_exposure, found.records_affected),
            expected
        );
    }
    let wide = preview(
        json!({ "id": "purge", "recordsAffected": 9, "connectedWorkflows": 1 }),
        None,
        None,
    )
    .blast_radius;
    assert_eq!((wide.score, wide.band), (76, "WIDE"));
}

#[test]
fn the_fresher_path_is_chosen_over_the_faster() {
    let routing = route(&planner_and(&[("A", 4200, 1), ("D", 30, 900)]), &History::new());
    let (selected, stale) = (routing.selected.unwrap(), &routing.candidates[0]);
    assert_eq!(
        (&*selected.route_id, selected.effective_trust),
        ("user:local -> planner -> D -> bank -> payments.transfer", 0.9178)
    );
    assert_eq!(
        (stale.effective_trust, Vec::from_iter(stale.rejections.iter().map(|each| &*each.code))),
        (0.6579, vec!["STALE_EVIDENCE", "TRUST_BELOW_THRESHOLD"])
    );
}

#[test]
fn ties_go_by_failures_and_then_latency_and_no_rank_admits_a_rejected_path() {
    let mut document = planner_and(&[("slow", 30, 9), ("quick", 30, 1)]);
    let best = |document: &Value, runs| {
        route(document, &[(vec!["planner".into(), "quick".into()], (runs, 1))].into())
            .selected
            .map(|path| path.agents[1].clone())
    };
    assert_eq!([best(&document, 1), best(&document, 2)].map(Option::unwrap), ["quick", "slow"]);
    document["agents"][2]["available"] = json!(false);
    assert_eq!(best(&document, 1).unwrap(), "slow");
    document["policy"] = json!({ "jurisdictions": { "MONEY_MOVED": ["EU"] } });
    assert_eq!(best(&document, 1), None);
}

#[test]
fn a_mistake_in_a_map_has_its_place() {
    for (document, words) in [
        (
            json!({ "agents": [{ "id": "a", "trust": 7 }] }),
            "agents[0].trust: a score is from 0 to 1 at line",
        ),
        (
            json!({ "agents": [{ "id": "a", "trsut": 1 }] }),
            "line 5, column 7: agents.0.trsut: is `trust` meant?",
        ),
        (json!({ "policy": { "colour": 1 } }), "policy.colour"),
        (json!({ "agents": [{ "id": "a", "tools": ["b"] }] }), "agents[0].tools"),
        (
            json!({ "agents": [{ "id": "a" }], "actions": [{ "id": "a" }] }),
            "also the id of agents[0]",
        ),
        (json!({ "actions": [{ "id": "a", "override": { "reason": " " } }] }), "needs a reason"),
        (json!({ "probes": { "a": { "command": "x" } } }), "no action a"),
    ] {
        assert_mentions(map(&document).unwrap_err(), words);
    }
    assert_eq!(
        map(&json!({ "agents": [{ "id": "a", "owner": "me" }] })).unwrap().warnings().len(),
        1
    );
}

#[test]
fn cycles_end_and_a_dense_graph_is_refused() {
    let clique = |size: usize| {
        let names = Vec::from_iter((0..size).map(|n| format!("a{n}")));
        let agents = Value::from_iter(names.iter().map(
            |id| json!({ "id": id, "entry": id == "a0", "delegatesTo": names, "tools": ["t"] }),
        ));
        map(
            &json!({ "agents": agents, "tools": [{ "id": "t", "actions": ["x"] }], "actions": [{ "id": "x" }] }),
        )
    };
    assert_eq!(clique(3).unwrap().count_paths(&"x".parse().unwrap()), 5);
    [8, 200].into_iter().for_each(|size| assert_mentions(clique(size).unwrap_err(), "10000 paths"));
}
