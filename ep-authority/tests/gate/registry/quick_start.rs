//! Runs the five scenarios of upstream's quick start, with upstream's arguments.

use std::time::Duration;

use ep_core::api::{
    CreateDelegation, FileDispute, GetProfile, Preflight, SubmitReceipt, TrustGate,
    VerifyDelegation, VerifyReceipt,
};
use serde_json::json;

use super::{Market, number, praise};
use crate::world::assert_mentions;

#[test]
fn the_five_scenarios_run() {
    let market = Market::new();
    let (me, now) = (market.agent("ep_principal_usr_abc123"), market.world.stage.authority.now());

    let (acme, customers) = market.confident("acme-logistics");
    customers[0].rate(&acme, &json!({ "agent_behavior": "retried_same" }));
    let gate = me.ask::<TrustGate>(
        json!({ "entity_id": "acme-logistics", "action": "purchase", "value_usd": 5000, "policy": "standard" }),
    );
    assert_eq!([&gate["decision"], &gate["confidence"]], ["allow", "confident"], "{gate:#}");
    assert_mentions(&gate["reasons"], "✓ dispute rate: 0%; at most 5% is allowed");
    let profile = me.ask::<GetProfile>(json!({ "entity_id": "acme-logistics" }));
    assert_eq!(profile["historical_establishment"], true);
    assert_eq!([&profile["receipt_count"], &profile["unique_submitters"]], [37, 12]);
    let completion = number(&profile["trust_profile"]["behavioral"]["completion_rate"]);
    assert!((94.0..100.0).contains(&completion), "{completion}");

    let freight = market.register("freight-agent-7");
    let submitted = me.ask::<SubmitReceipt>(json!({
        "entity_id": "freight-agent-7", "transaction_ref": "FRT-20241218-001",
        "transaction_type": "delivery", "agent_behavior": "completed",
        "delivery_accuracy": 96, "price_integrity": 100,
        "claims": { "delivered": true, "on_time": true, "price_honored": true },
    }));
    let receipt = &submitted["receipt"]["receipt_id"];
    assert_eq!(me.ask::<VerifyReceipt>(json!({ "receipt_id": receipt }))["verified"], true);
    assert!(market.score(&freight) > 50.0);

    let app = json!({ "entity_type": "github_app", "display_name": "Acme Code Helper" });
    let helper = market.register_by(&market.operator, "github_app:acme/code-helper", app);
    helper.serve(&market.anchors, 2, &praise());
    let preflight = me.ask::<Preflight>(json!({
        "entity_id": "github_app:acme/code-helper", "policy": "github_private_repo_safe_v1",
        "context": { "host": "github", "data_sensitivity": "private_repo", "permission_class": "read_write" },
    }));
    assert_eq!([&preflight["decision"], &preflight["confidence"]], ["review", "provisional"]);
    for reason in ["publisher_verified is not attested", "read_write", "provenance_score is not"] {
        assert_mentions(&preflight["reasons"], reason);
    }

    let delegation = me.ask::<CreateDelegation>(json!({
        "principal_id": "ep_principal_usr_abc123", "agent_entity_id": "my-scheduler",
        "scope": ["book_meeting", "send_invite"], "max_value_usd": 0,
        "expires_at": now + Duration::from_hours(8),
    }));
    assert_eq!(delegation["status"], "active");
    let covers = |action| {
        let asked = json!({ "delegation_id": delegation["delegation_id"], "action_type": action });
        market.agent("my-scheduler").ask::<VerifyDelegation>(asked)["valid"] == true
    };
    assert_eq!(["book_meeting", "pay"].map(covers), [true, false]);

    let dispute = me.ask::<FileDispute>(json!({
        "receipt_id": receipt, "reason": "inaccurate_signals",
        "description": "The order was abandoned after 3 days.",
        "evidence": { "order_status_screenshot": "url", "support_ticket": "TKT-9921" },
    }));
    assert_eq!(dispute["status"], "open");
    assert_eq!(dispute["response_deadline"], json!(now + Duration::from_hours(7 * 24)));
    market.world.audit(&market.world.export(), None).unwrap();
}
