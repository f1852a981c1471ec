//! Tests of disputes, appeals and reports from the public.

use ep_core::api::{
    AppealDispute, AttestSoftware, CloseReport, FileDispute, GetDispute, GetProfile, GetQueue,
    Preflight, ReportIssue, ResolveAppeal, ResolveDispute, RespondToDispute, VerifyReceipt,
    WithdrawDispute,
};
use serde_json::{Value, json};

use super::{DAY, Market, Party, blame, failed, merged, praise};
use crate::world::assert_mentions;

fn status(market: &Market, dispute: &Value) -> Value {
    market.operator.ask::<GetDispute>(json!({ "dispute_id": dispute }))["status"].clone()
}

fn ruling(dispute: &Value, resolution: &str) -> Value {
    json!({ "dispute_id": dispute, "resolution": resolution, "rationale": "Checked." })
}

fn appeal(dispute: &Value) -> Value {
    json!({ "dispute_id": dispute, "reason": "There is new evidence." })
}

fn overturn(market: &Market, appellant: &Party, dispute: &Value) {
    appellant.ask::<AppealDispute>(appeal(dispute));
    market.operator.ask::<ResolveAppeal>(ruling(dispute, "appeal_reversed"));
}

#[test]
fn a_reversal_changes_the_score_and_deletes_nothing() {
    let market = Market::new();
    let (shop, critic) = (market.established("shop"), &market.anchors[0]);
    let (clean, receipt) = (market.score(&shop), critic.rate(&shop, &blame()));
    let (hurt, dispute) = (market.score(&shop), shop.dispute(&receipt));
    assert!(hurt < clean - 5.0, "{hurt} {clean}");
    assert_eq!(
        market.operator.refused::<ResolveDispute>(ruling(&dispute, "reversed")),
        "409 invalid_state"
    );
    assert_eq!(
        shop.refused::<ResolveDispute>(ruling(&dispute, "reversed")),
        "403 insufficient_permissions"
    );
    assert_eq!(market.score(&shop), hurt);

    market.rule(&dispute, critic, "reversed");
    assert_eq!(market.score(&shop), clean);
    assert_eq!(market.profile(&shop)["disputes"]["reversed"], 1);
    let kept = shop.ask::<VerifyReceipt>(json!({ "receipt_id": receipt }));
    assert_eq!(kept["data"]["submission"]["agent_behavior"], "disputed");
    market.world.audit(&market.world.export(), None).unwrap();
}

#[test]
fn the_deadline_takes_effect_with_no_scheduler() {
    let market = Market::new();
    let (shop, critic) = (market.register("shop"), &market.anchors[0]);
    let dispute = shop.dispute(&critic.rate(&shop, &blame()));
    let response = json!({ "dispute_id": dispute, "response": "It is so." });
    assert_eq!(shop.refused::<RespondToDispute>(response.clone()), "403 not_authorized");
    market.world.pass(7 * DAY);
    assert_eq!(status(&market, &dispute), "open");
    market.world.pass(1);
    assert_eq!(status(&market, &dispute), "under_review");
    assert_eq!(critic.refused::<RespondToDispute>(response), "410 too_late");
    assert_eq!(
        market.operator.ask::<ResolveDispute>(ruling(&dispute, "upheld"))["status"],
        "upheld"
    );
}

#[test]
fn g4_whoever_lost_can_appeal_and_an_appeal_undoes_exactly_the_ruling() {
    let market = Market::new();
    let (shop, friend) = (market.register("shop"), market.established("friend"));
    shop.rate(&friend, &praise());
    let (receipt, rival) = (friend.rate(&shop, &praise()), market.register("rival"));
    let discounted = market.evidence(&shop);
    assert!((0.1..0.15).contains(&discounted), "{discounted}");

    let dispute = rival.dispute(&receipt);
    market.rule(&dispute, &friend, "reversed");
    assert_eq!(market.evidence(&shop), 0.0);
    for outsider in [&rival, &market.anchors[0]] {
        assert_eq!(outsider.refused::<AppealDispute>(appeal(&dispute)), "403 not_authorized");
    }
    let curt = merged(appeal(&dispute), json!({ "reason": "no" }));
    assert_eq!(friend.refused::<AppealDispute>(curt), "400 invalid_reason");
    overturn(&market, &friend, &dispute);
    assert_eq!(market.evidence(&shop), discounted);
    assert_eq!(rival.refused::<AppealDispute>(appeal(&dispute)), "409 invalid_state");

    let dismissed = market.anchors[0].dispute(&receipt);
    market.rule(&dismissed, &friend, "dismissed");
    overturn(&market, &market.anchors[0], &dismissed);
    assert_eq!(market.evidence(&shop), 0.0);
}

#[test]
fn g4_a_strangers_dispute_fails_no_software_policy() {
    let market = Market::new();
    let package =
        market.register_by(&market.operator, "npm:left", json!({ "entity_type": "npm_package" }));
    package.serve(&market.anchors, 3, &praise());
    let facts = json!({ "trusted_publishing": true, "provenance_verified": true, "recent_incidents": 0, "runtime_score": 80 });
    market.operator.ask::<AttestSoftware>(json!({ "entity_id": "npm:left", "facts": facts }));
    let preflight = || package.ask::<Preflight>(json!({ "entity_id": "npm:left" }));

    let receipt = market.anchors[0].rate(&package, &praise());
    market.register("stranger").dispute(&receipt);
    assert_eq!(preflight()["decision"], "allow");
    assert_mentions(&preflight()["warnings"], "active_disputes: 1");
    let dispute = market.anchors[1].dispute(&receipt);
    assert_eq!(failed(&preflight()), ["active_disputes"]);
    market.anchors[1].ask::<WithdrawDispute>(json!({ "dispute_id": dispute }));
    assert_eq!(preflight()["decision"], "allow");
}

#[test]
fn one_dispute_does_not_keep_another_out_and_evidence_is_for_the_parties() {
    let market = Market::new();
    let (shop, critic, ally) =
        (market.register("shop"), &market.anchors[0], market.register("ally"));
    let receipt = critic.rate(&shop, &blame());
    let decoy = ally.dispute(&receipt);
    let filing = json!({ "receipt_id": receipt, "reason": "other", "evidence": { "invoice": "confidential", "kg": 0.5 } });
    let own = json!({ "dispute_id": shop.ask::<FileDispute>(filing.clone())["dispute_id"] });
    assert_eq!(shop.refused::<FileDispute>(filing.clone()), "409 dispute_filing_failed");
    assert_eq!(critic.ask::<GetDispute>(own.clone())["evidence"]["filing"], filing["evidence"]);
    assert!(!ally.ask::<GetDispute>(own.clone()).to_string().contains("confidential"));
    assert_eq!(ally.refused::<WithdrawDispute>(own), "403 not_authorized");
    ally.ask::<WithdrawDispute>(json!({ "dispute_id": decoy }));
    assert_eq!(market.operator.ask::<GetQueue>(json!({}))["disputes"].as_array().unwrap().len(), 1);
}

#[test]
fn g12_of_racing_transitions_one_takes_effect() {
    let market = Market::new();
    let (shop, critic) = (market.register("shop"), &market.anchors[0]);
    for _ in 0..5 {
        let receipt = critic.rate(&shop, &blame());
        let dispute = shop.dispute(&receipt);
        critic.ask::<RespondToDispute>(json!({ "dispute_id": dispute, "response": "It is so." }));
        let (operator, dispute) = (&market.operator, &dispute);
        let winners = std::thread::scope(|scope| {
            let rule = |word| {
                scope.spawn(move || operator.attempt::<ResolveDispute>(ruling(dispute, word)))
            };
            let withdraw =
                scope.spawn(|| shop.attempt::<WithdrawDispute>(json!({ "dispute_id": dispute })));
            let racers = [rule("reversed"), rule("upheld"), rule("reversed"), withdraw];
            Vec::from_iter(racers.into_iter().filter_map(|racer| racer.join().unwrap().ok()))
        });
        let [winner] = &winners[..] else { panic!("{winners:?}") };
        let reversed = &shop.ask::<VerifyReceipt>(json!({ "receipt_id": receipt }))["reversed"];
        assert_eq!(
            (&status(&market, dispute), reversed),
            (&winner["status"], &json!(winner["status"] == "reversed"))
        );
    }
    assert_eq!(market.profile(&shop)["disputes"]["active"], 0);
}

#[test]
fn g1_a_report_needs_no_key_and_its_address_stays_out_of_the_ledger() {
    let market = Market::new();
    let shop = market.register("shop");
    let id = &market.profile(&shop)["entity_id"];
    let before = shop.ask::<GetProfile>(json!({ "entity_id": id }));
    let report = json!({ "entity_id": id, "report_type": "fraudulent_entity", "contact_email": "someone@example.org" });
    let closing = json!({ "report_id": market.anyone().ask::<ReportIssue>(report)["report_id"], "note": "Looked into." });
    assert_eq!(market.profile(&shop), before);
    let queue = || market.operator.ask::<GetQueue>(json!({}))["reports"].clone();
    assert_eq!(queue()[0]["contact_email"], "someone@example.org");
    assert_eq!(shop.refused::<GetQueue>(json!({})), "403 insufficient_permissions");
    market.operator.ask::<CloseReport>(closing.clone());
    assert_eq!(queue(), json!([]));
    assert_eq!(market.operator.refused::<CloseReport>(closing), "409 invalid_state");
    assert!(!market.world.export().concat().contains("example.org"));
}

#[test]
fn g9_junk_disputes_neither_hide_a_real_one_nor_use_up_its_appeal() {
    let market = Market::new();
    let (shop, sock, critic) =
        (market.register("shop"), market.register("sock"), &market.anchors[0]);
    let disputes = Vec::from_iter((0..101).map(|_| sock.dispute(&critic.rate(&shop, &blame()))));
    let rest = market.operator.ask::<GetQueue>(json!({ "skip": 100 }));
    assert_eq!(rest["disputes"][0]["dispute_id"], disputes[100]);
    assert_eq!([&rest["waiting"]["disputes"], &rest["next_skip"]], [&json!(101), &json!(null)]);
    let newest = market.operator.ask::<GetQueue>(json!({ "newest": true }));
    assert_eq!(newest["disputes"][0]["dispute_id"], disputes[100]);
    assert_eq!(newest["next_skip"], 100);
    market.operator.ask::<ResolveDispute>(ruling(&disputes[0], "dismissed"));
    sock.ask::<AppealDispute>(appeal(&disputes[0]));
    critic.ask::<RespondToDispute>(json!({ "dispute_id": disputes[0], "response": "It is so." }));

    market.rule(&disputes[1], critic, "reversed");
    assert_eq!(shop.refused::<AppealDispute>(appeal(&disputes[1])), "403 not_authorized");
    overturn(&market, critic, &disputes[1]);
}
