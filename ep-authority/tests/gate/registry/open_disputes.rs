//! Tests that a decision that depends on a disputed receipt is a review, and that it lifts nothing.

use ep_core::api::{GetStanding, IssueCommit, SetEntityStatus, TrustGate, WithdrawDispute};
use ep_core::{Action, Code};
use serde_json::{Value, json};

use super::{Market, Party, blame, failed, praise};
use crate::world::{ALLOW, DENY, assert_mentions};

/// An entity that passes `permissive` only with all four of its receipts, and one of those.
fn barely_passing(market: &Market) -> (Party, Value) {
    let shop = market.register("shop");
    let receipts = [(); 4].map(|()| market.anchors[0].rate(&shop, &praise()));
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "allow");
    (shop, receipts[0].clone())
}

/// An entity that fails `permissive` only for one bad receipt. Also that receipt, and a good one.
fn barely_failing(market: &Market) -> (Party, Value, Value) {
    let shop = market.register("shop");
    let good = [(); 4].map(|()| market.anchors[0].rate(&shop, &praise()));
    let bad = market.anchors[1].rate(&shop, &blame());
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "deny");
    (shop, bad, good[0].clone())
}

fn rule(when: &str, decision: &str) -> String {
    format!(
        "{ALLOW}\n[[rule]]\naction = 'pay'\ncounterparty = 'args.to'\nwhen = '{when}'\n\
         decision = '{decision}'\n"
    )
}

fn pay(number: u32) -> Action {
    Action::new("pay", &json!({ "to": "shop", "number": number })).unwrap()
}

#[test]
fn an_allow_that_rests_on_a_disputed_receipt_is_a_review_until_every_dispute_ends() {
    let market = Market::new();
    let (shop, receipt) = barely_passing(&market);
    let (first, second) = (market.anchors[1].dispute(&receipt), shop.dispute(&receipt));
    let found = market.evaluate(&shop, "permissive");
    assert_eq!((&found["decision"], failed(&found)), (&json!("review"), vec!["disputed_receipt"]));
    assert_eq!(market.evaluate(&shop, "discovery")["decision"], "allow");
    assert_eq!(market.evaluate(&shop, "standard")["decision"], "deny");

    market.rule(&first, &market.anchors[0], "upheld");
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "review");
    shop.ask::<WithdrawDispute>(json!({ "dispute_id": second }));
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "allow");
}

#[test]
fn a_deny_that_rests_on_a_disputed_receipt_is_a_review_that_another_dispute_does_not_hide() {
    let market = Market::new();
    let (shop, bad, good) = barely_failing(&market);
    let dispute = shop.dispute(&bad);
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "review");
    let rival = market.register("rival");
    let decoy = rival.dispute(&good);
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "review");
    rival.ask::<WithdrawDispute>(json!({ "dispute_id": decoy }));
    market.rule(&dispute, &market.anchors[1], "reversed");
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "allow");
}

#[test]
fn a_review_lifts_neither_a_deny_rule_nor_a_suspension() {
    let market = Market::new();
    let (shop, bad, _) = barely_failing(&market);
    shop.dispute(&bad);
    let world = &market.world;
    world.apply(&rule("!trust.passes.permissive", "deny"));
    assert_eq!(world.withheld(&world.bot, &pay(1)), Code::PolicyDenied);
    market.operator.ask::<SetEntityStatus>(
        json!({ "entity_id": "shop", "status": "suspended", "reason": "Fraud" }),
    );
    assert_eq!(market.evaluate(&shop, "permissive")["decision"], "deny");
}

#[test]
fn a_rule_that_matched_before_a_dispute_still_matches() {
    let market = Market::new();
    let (shop, receipt) = barely_passing(&market);
    let world = &market.world;
    world.apply(&rule("trust.passes.permissive && !trust.passes.standard", "deny"));
    assert_eq!(world.withheld(&world.bot, &pay(1)), Code::PolicyDenied);
    shop.dispute(&receipt);
    assert_eq!(world.withheld(&world.bot, &pay(2)), Code::PolicyDenied);
}

#[test]
fn a_review_does_not_pass_in_a_rule_or_a_commit() {
    let market = Market::new();
    let (shop, receipt) = barely_passing(&market);
    let (world, buyer) = (&market.world, market.agent("buyer"));
    world.apply(&rule("trust.evidence < 1.0", "deny"));
    world.start(&pay(1));
    shop.dispute(&receipt);
    assert_mentions(world.held(&pay(2)), "in dispute");
    world.apply(&rule("!trust.passes.permissive", "signoff"));
    assert_mentions(world.held(&pay(3)), "an open dispute");
    let commit = buyer.ask::<IssueCommit>(json!({
        "action_type": "transact", "entity_id": "buyer", "counterparty_entity_id": "shop",
        "policy": "permissive",
    }));
    assert_eq!(commit["decision"], "review");
}

#[test]
fn at_the_trust_gate_a_review_takes_no_commit_and_hides_no_deny_rule() {
    let market = Market::new();
    let (shop, buyer) = (market.register("shop"), market.agent("buyer"));
    let anchors = market.anchors.iter().cycle().take(17);
    let receipts = Vec::from_iter(anchors.map(|anchor| anchor.rate(&shop, &praise())));
    let asked = json!({ "entity_id": "shop", "action": "transact", "policy": "permissive" });
    assert_eq!(buyer.ask::<TrustGate>(asked.clone())["decision"], "allow");
    shop.dispute(&receipts[0]);
    for (policy, decision) in [(ALLOW, "review"), (DENY, "deny")] {
        market.world.edit_policy(policy);
        let found = buyer.ask::<TrustGate>(asked.clone());
        assert_eq!((&found["decision"], &found["commit_ref"]), (&json!(decision), &Value::Null));
    }
}

#[test]
fn a_record_that_is_too_large_to_rate_under_the_lock_is_decided_alike() {
    let market = Market::new();
    let (shop, _) = market.confident("shop");
    let anchors = market.anchors.iter().cycle().take(9);
    let receipts = Vec::from_iter(anchors.map(|anchor| anchor.rate(&shop, &praise())));
    let (world, buyer) = (&market.world, market.agent("buyer"));
    let standing = || market.operator.ask::<GetStanding>(json!({ "entity_id": "shop" }));
    let floor = standing()["evidence"].as_f64().unwrap() - 0.1;
    world.apply(&rule(&format!("trust.evidence < {floor:.2} || \"undisputed\" in trust"), "deny"));
    world.start(&pay(1));
    for receipt in &receipts {
        shop.dispute(receipt);
    }
    assert_mentions(world.held(&pay(2)), "in dispute");
    assert_eq!(standing()["without_disputed"].as_array().unwrap().len(), 9);
    let commit = |policy: &str| {
        buyer.ask::<IssueCommit>(json!({
            "action_type": "transact", "entity_id": "buyer", "counterparty_entity_id": "shop",
            "policy": policy,
        }))
    };
    assert_eq!(commit("standard")["decision"], "allow");
    assert_ne!(commit("github_private_repo_safe_v1")["decision"], "allow");
}
