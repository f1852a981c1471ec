//! Tests of how reputation affects the trust gate, policy conditions and commits.

use ep_core::api::{
    BindReceipt, CreateDelegation, IssueCommit, OpenHandshake, SetEntityStatus, TrustGate,
    VerifyCommit,
};
use ep_core::gate::Status;
use ep_core::{Action, Code};
use serde_json::{Value, json};

use super::{Market, blame, failed, merged, praise};
use crate::world::{ALLOW, DENY, ONE_PERSON, assert_mentions};

const WARY: &str = "
[[rule]]
action = 'pay'
counterparty = 'args.to'
when = '!trust.passes.standard'
decision = 'signoff'

[[rule]]
action = 'pay'
counterparty = 'args.to'
when = 'trust.suspended'
decision = 'deny'
";

fn pay(to: Value) -> Action {
    Action::new("pay", &json!({ "to": to })).unwrap()
}

fn asking(entity: &str, more: Value) -> Value {
    merged(json!({ "entity_id": entity, "action": "transact", "policy": "permissive" }), more)
}

#[test]
fn r7_a_high_value_takes_all_of_strict_and_any_action_can_be_asked_about() {
    let market = Market::new();
    let (shop, customers) = market.confident("shop");
    shop.serve(&customers[..2], 1, &merged(praise(), json!({ "agent_behavior": "retried_same" })));
    let (buyer, gate) = (market.agent("buyer"), |value| {
        asking(
            "shop",
            json!({ "action": "process_payment", "policy": "standard", "value_usd": value }),
        )
    });
    assert_eq!(buyer.ask::<TrustGate>(gate(10_000.0))["decision"], "allow");
    let high = buyer.ask::<TrustGate>(gate(10_000.01));
    assert_eq!([&high["decision"], &high["policy_used"]], ["deny", "strict"]);
    assert_eq!(failed(&high), ["evidence"]);
    assert_eq!(
        buyer.refused::<TrustGate>(asking("shop", json!({ "policy": "discovery" }))),
        "400 invalid_policy"
    );
    let unknown = buyer.ask::<TrustGate>(asking("nobody", json!({})));
    assert_eq!([&unknown["decision"], &unknown["confidence"]], ["deny", "unknown"]);
}

#[test]
fn r7_the_trust_gate_holds_a_value_to_the_delegation_and_an_action_to_the_handshake() {
    let market = Market::new();
    market.established("shop");
    let (boss, buyer) = (market.agent("boss"), market.agent("buyer"));
    let given = json!({ "agent_entity_id": "buyer", "scope": ["transact"], "max_value_usd": 100 });
    let id = &boss.ask::<CreateDelegation>(given)["delegation_id"];
    let under = |value| {
        buyer.ask::<TrustGate>(asking("shop", json!({ "delegation_id": id, "value_usd": value })))
    };
    assert_eq!(
        (&under(100)["decision"], &under(100)["delegation_verified"]),
        (&json!("allow"), &json!(true))
    );
    assert_eq!(failed(&under(101)), ["delegation"]);

    let parties = json!([{ "role": "initiator", "entity_ref": "buyer" }, { "role": "responder", "entity_ref": "shop" }]);
    let opened = buyer.ask::<OpenHandshake>(
        json!({ "mode": "basic", "policy_id": "authorized_signer_basic_v1", "parties": parties, "action_type": "transact" }),
    );
    let unaccepted =
        buyer.ask::<TrustGate>(asking("shop", json!({ "handshake_id": opened["handshake_id"] })));
    assert_eq!((failed(&unaccepted), &unaccepted["commit_ref"]), (vec!["handshake"], &Value::Null));
}

#[test]
fn g12_each_allow_takes_a_new_commit_and_a_good_record_lifts_no_rule() {
    let market = Market::new();
    let (_, buyer) = (market.established("shop"), market.agent("buyer"));
    let gate = || buyer.ask::<TrustGate>(asking("shop", json!({ "value_usd": 5 })));
    let [first, second] = [gate(), gate()].map(|allowed| allowed["commit_ref"].clone());
    assert_ne!(first, second);
    let at_hand =
        json!({ "commit_id": first, "entity_id": "buyer", "counterparty_entity_id": "shop" });
    assert_eq!(buyer.ask::<VerifyCommit>(at_hand)["valid"], true);
    for (policy, decision) in [(ONE_PERSON, "review"), (DENY, "deny")] {
        market.world.apply(policy);
        let found = gate();
        assert_eq!((&found["decision"], &found["commit_ref"]), (&json!(decision), &Value::Null));
    }
}

#[test]
fn a_rule_on_a_counterparty_adds_a_requirement_and_removes_none() {
    let market = Market::new();
    let (world, _) = (&market.world, market.established("shop"));
    world.apply(&format!("{ALLOW}{WARY}"));
    world.start(&pay(json!("shop")));
    assert_mentions(world.held(&pay(json!("nobody"))), "is not in the registry");
    assert_ne!(world.ask(&pay(json!(["shop"]))).status, Status::Approved);
    market.operator.ask::<SetEntityStatus>(
        json!({ "entity_id": "shop", "status": "suspended", "reason": "Fraud" }),
    );
    assert_eq!(world.withheld(&world.bot, &pay(json!("shop"))), Code::PolicyDenied);

    world.apply(&format!("{DENY}{WARY}"));
    assert_eq!(world.withheld(&world.bot, &pay(json!("unheard-of"))), Code::PolicyDenied);
    let lifting = "[[rule]]\naction = 'pay'\ncounterparty = 'args.to'\nwhen = 'trust.established'\ndecision = 'allow'\n";
    assert_mentions(world.operator.apply_policy(lifting).unwrap_err(), "can only add");
    for typo in ["!trust.passes.standrd", "trust.scor < 60.0", "trust.confidence == \"low\""] {
        let policy = WARY.replace("trust.suspended", typo);
        assert_mentions(world.operator.apply_policy(&policy).unwrap_err(), "one of");
    }
    let unnamed = "[[rule]]\naction = 'pay'\nwhen = 'trust.established'\ndecision = 'allow'\n";
    assert_mentions(world.operator.apply_policy(unnamed).unwrap_err(), "trust");
}

#[test]
fn a_commit_with_a_party_that_falls_short_waits_for_a_person() {
    let market = Market::new();
    let (buyer, _, bad) =
        (market.agent("buyer"), market.established("good"), market.register("bad"));
    bad.serve(&market.anchors, 3, &blame());
    let commit = |counterparty: &str, policy: Option<&str>| {
        buyer.ask::<IssueCommit>(json!({ "action_type": "transact", "entity_id": "buyer", "counterparty_entity_id": counterparty, "policy": policy }))
    };
    for (counterparty, policy, decision) in [
        ("good", Some("standard"), "allow"),
        ("good", Some("strict"), "review"),
        ("unknown", None, "allow"),
        ("unknown", Some("permissive"), "review"),
        ("bad", None, "review"),
    ] {
        assert_eq!(commit(counterparty, policy)["decision"], decision, "{counterparty} {policy:?}");
    }
    let young = market.register("young");
    young.serve(&market.anchors[..1], 2, &praise());
    young.serve(&market.crowd("sock", 5), 5, &blame());
    assert_eq!(commit("young", None)["decision"], "allow");
    assert_eq!(failed(&commit("bad", None)["trust"]), ["poor_record"]);

    let good = market.established("also-good");
    let id = &commit("also-good", None)["commit"]["commit_id"];
    let bind = |receipt| json!({ "commit_id": id, "receipt_id": receipt });
    assert!(buyer.attempt::<BindReceipt>(bind(market.anchors[0].rate(&bad, &praise()))).is_err());
    assert_eq!(buyer.ask::<BindReceipt>(bind(buyer.rate(&good, &praise())))["status"], "fulfilled");
}
