//! Tests of the `tracing` span of a guarded call.

use std::fs;

use ep_authority::Authority;
use ep_client::api::ApplyPolicy;
use ep_client::{Client, ToolError};
use futures_lite::future;
use serde_json::{Value, json};
use tracing_subscriber::fmt::format::FmtSpan;

#[test]
fn a_call_is_a_span_with_its_decision_and_outcome_and_nothing_that_the_tool_saw() {
    // The subscriber is global, since `tracing` caches for all threads whether anyone listens.
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().json().with_span_events(FmtSpan::CLOSE);
    subscriber.with_writer(log.reopen().unwrap()).init();

    let home = tempfile::tempdir().unwrap();
    let policy = "[[rule]]\naction = 'traced.read'\ndecision = 'allow'";
    Authority::open(home.path()).unwrap().operator().call(ApplyPolicy::new(policy)).unwrap();
    let ep = Client::builder().home(home.path()).build().unwrap();
    let secret = || "confidential".to_owned();

    let ran = ep.guard("traced.read", secret(), |_| {
        tracing::info!("in the tool");
        Ok((secret(), ep_client::current().unwrap().request_id().clone()))
    });
    let failing = |text: String| async { Err::<(), ToolError>(text.into()) };
    let failed = future::block_on(ep.guard_async("traced.read", secret(), failing)).unwrap_err();
    let pending = ep.guard("traced.pay", secret(), Ok).unwrap_err();

    let text = fs::read_to_string(log.path()).unwrap();
    assert!(!text.contains("confidential"));
    let lines = text.lines().filter(|line| line.contains("traced."));
    let lines = Vec::from_iter(lines.filter_map(|line| serde_json::from_str::<Value>(line).ok()));
    let spans_at = |message: &str| {
        let found = lines.iter().filter(|line| line["fields"]["message"] == message);
        Vec::from_iter(found.map(|line| line["span"].clone()))
    };
    assert_eq!(spans_at("in the tool").len(), 1);
    let expected = [
        json!({ "name": "ep.guard", "ep.action": "traced.read", "ep.request_id": ran.unwrap().1,
                "ep.decision": "allowed", "ep.outcome": "succeeded" }),
        json!({ "name": "ep.guard", "ep.action": "traced.read", "ep.request_id": failed.request_id(),
                "ep.decision": "allowed", "ep.outcome": "failed" }),
        json!({ "name": "ep.guard", "ep.action": "traced.pay", "ep.request_id": pending.request_id(),
                "ep.decision": "pending", "ep.code": "pending" }),
    ];
    assert_eq!(spans_at("close"), expected);
}
