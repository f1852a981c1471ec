//! Tests of submitting, confirming and verifying behavioural receipts.

use ep_core::Digest;
use ep_core::api::{
    AutoSubmit, ConfirmReceipt, ListReceipts, ReportIssue, SubmitBatch, SubmitReceipt, TrustGate,
    VerifyReceipt,
};
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::evidence::Evidence;
use serde_json::{Value, json};

use super::{DAY, Market, blame, merged, praise};
use crate::grants::typed;
use crate::world::assert_mentions;

#[test]
fn g2_a_reference_is_one_subjects_and_other_content_is_a_conflict() {
    let market = Market::new();
    let (buyer, shops) = (&market.anchors[0], market.crowd("shop", 2));
    let order = merged(praise(), json!({ "transaction_ref": "order-1" }));
    let [first, second] = [0, 1].map(|which| buyer.rate(&shops[which], &order));
    assert_ne!(first, second);

    let again = buyer.ask::<SubmitReceipt>(shops[0].dealing(&order));
    assert_eq!((&again["receipt"]["receipt_id"], &again["deduplicated"]), (&first, &json!(true)));
    for change in
        [blame(), json!({ "transaction_type": "return" }), json!({ "evidence": { "a": 1 } })]
    {
        let changed = shops[0].dealing(&merged(order.clone(), change));
        assert_eq!(buyer.refused::<SubmitReceipt>(changed), "409 receipt_conflict");
    }
    assert_eq!(market.profile(&shops[0])["total_receipts"], 1);
}

#[test]
fn g3_fractions_are_taken_and_bad_input_stores_nothing() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let account = json!({ "delivery_accuracy": 92.5, "evidence": { "kg": 0.1 }, "context": { "rate": 1e-7 } });
    let data =
        &buyer.ask::<VerifyReceipt>(json!({ "receipt_id": buyer.rate(&shop, &account) }))["data"];
    for (name, value) in account.as_object().unwrap() {
        assert_eq!(&data["submission"][name], value);
    }
    buyer
        .ask::<TrustGate>(json!({ "entity_id": "shop", "action": "purchase", "value_usd": 49.99 }));

    let entries = market.world.export().len();
    for (account, refusal) in [
        (json!({}), "400 missing_signal"),
        (json!({ "claims": { "on_time": true } }), "400 missing_signal"),
        (json!({ "delivery_accuracy": 100.1 }), "400 invalid_input"),
        (json!({ "agent_behavior": "finished" }), "400 invalid_input"),
        (merged(praise(), json!({ "delivery_acuracy": 5 })), "400 invalid_input"),
        (merged(praise(), json!({ "evidence": { "a": "x".repeat(17_000) } })), "400 invalid_input"),
        (merged(praise(), json!({ "entity_id": "nobody" })), "404 entity_not_found"),
        (merged(praise(), json!({ "entity_id": buyer.name })), "403 not_authorized"),
    ] {
        assert_eq!(buyer.refused::<SubmitReceipt>(shop.dealing(&account)), refusal, "{account}");
    }
    assert_eq!(market.world.export().len(), entries);
}

#[test]
fn a_batch_says_what_became_of_each_item() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let items =
        [shop.dealing(&praise()), shop.dealing(&json!({ "price_integrity": -1 })), json!(7)];
    let outcome = buyer.ask::<SubmitBatch>(json!({ "receipts": items }));
    assert_eq!([&outcome["accepted"], &outcome["rejected"]], [1, 2]);
    assert_mentions(&outcome["results"][1]["error"], "price_integrity");
    let too_many = Vec::from_iter((0..51).map(|_| shop.dealing(&praise())));
    assert_eq!(
        buyer.refused::<SubmitBatch>(json!({ "receipts": too_many })),
        "400 invalid_receipts"
    );

    let failure = json!({ "entity_id": "shop", "transaction_ref": "t", "outcome": { "error_occurred": true } });
    buyer.ask::<AutoSubmit>(json!({ "receipts": [failure] }));
    let listed = shop.ask::<ListReceipts>(json!({ "entity_id": "shop" }));
    let behaviours =
        listed["receipts"].as_array().unwrap().iter().map(|each| &each["agent_behavior"]);
    assert_eq!(Vec::from_iter(behaviours), ["abandoned", "completed"]);
    assert_eq!(buyer.refused::<ListReceipts>(json!({ "entity_id": "shop" })), "403 not_authorized");
}

#[test]
fn only_its_subject_confirms_a_receipt_once_and_within_two_days() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let asking = merged(praise(), json!({ "request_bilateral": true }));
    let [confirmed, denied, late] = [(); 3].map(|()| buyer.rate(&shop, &asking));
    let answer = |id: &Value, confirm| json!({ "receipt_id": id, "confirm": confirm });
    assert_eq!(buyer.refused::<ConfirmReceipt>(answer(&confirmed, true)), "403 not_authorized");
    shop.ask::<ConfirmReceipt>(answer(&denied, false));
    assert_eq!(market.evidence(&shop), 0.9);
    assert_eq!(
        shop.ask::<ConfirmReceipt>(answer(&confirmed, true))["provenance_tier"],
        "bilateral"
    );
    assert_eq!(market.evidence(&shop), 1.4);
    assert_eq!(shop.refused::<ConfirmReceipt>(answer(&confirmed, false)), "409 invalid_state");
    market.world.pass(2 * DAY + 1);
    assert_eq!(shop.refused::<ConfirmReceipt>(answer(&late, true)), "410 too_late");
    assert_eq!(
        shop.ask::<VerifyReceipt>(json!({ "receipt_id": late }))["bilateral_status"],
        "expired"
    );
}

#[test]
fn r3_the_registry_assigns_provenance() {
    let (market, key) = (Market::new(), SigningKey::new(&Secret::new([7; 32])));
    let signer =
        market.register_by(&market.operator, "signer", json!({ "public_key": key.public_key() }));
    let shop = market.register("shop");
    for tier in ["bilateral", "platform_originated", "carrier_verified", "oracle_verified"] {
        let claim = shop.dealing(&merged(praise(), json!({ "provenance_tier": tier })));
        let submitted = signer.ask::<SubmitReceipt>(claim);
        assert_eq!(submitted["receipt"]["provenance_tier"], "self_attested");
        assert_mentions(&submitted["warnings"], "the registry assigns it");
    }
    let mut asked =
        shop.dealing(&merged(praise(), json!({ "provenance_tier": "identified_signed" })));
    let digest = Digest::of_json(&typed::<SubmitReceipt>(asked.clone()).to_be_signed());
    asked["evidence"] = json!({ "signature": key.sign(&digest.0) });
    assert_eq!(
        signer.refused::<SubmitReceipt>(merged(asked.clone(), blame())),
        "400 invalid_evidence"
    );
    assert_eq!(market.anchors[0].refused::<SubmitReceipt>(asked.clone()), "400 invalid_evidence");
    assert_eq!(
        signer.ask::<SubmitReceipt>(asked)["receipt"]["provenance_tier"],
        "identified_signed"
    );
}

#[test]
fn g7_verify_follows_the_chain_shows_a_reversal_and_tells_a_stranger_no_content() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let secret = merged(praise(), json!({ "transaction_ref": "confidential" }));
    let (first, second) = (buyer.rate(&shop, &praise()), buyer.rate(&shop, &secret));
    let verify = |id: &Value| market.anchors[1].ask::<VerifyReceipt>(json!({ "receipt_id": id }));
    assert_eq!(verify(&second)["chain"]["previous_hash"], verify(&first)["receipt_hash"]);
    assert!(!verify(&second).to_string().contains("confidential"));
    assert_mentions(shop.ask::<VerifyReceipt>(json!({ "receipt_id": second })), "confidential");

    market.rule(&shop.dispute(&second), buyer, "reversed");
    assert_eq!([&verify(&second)["verified"], &verify(&second)["reversed"]], [true; 2]);
    market.world.tamper(&format!("DELETE FROM receipts WHERE id = '{}'", first.as_str().unwrap()));
    assert_eq!(
        [&verify(&second)["verified"], &verify(&second)["chain"]["chain_intact"]],
        [false; 2]
    );
}

#[test]
fn r14_a_receipts_proof_is_signed_covers_its_id_time_and_tier_and_checks_offline() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let id = buyer.rate(&shop, &merged(praise(), json!({ "product_accuracy": 92.5 })));
    let proof = shop.ask::<VerifyReceipt>(json!({ "receipt_id": id }))["proof"].clone();
    let check =
        |proof: &Value| Evidence::parse(&proof.to_string()).unwrap().verify(&market.world.pins());
    assert!(!check(&proof).statement().unwrap().grants);
    for (member, forged) in [
        ("/payload/id", json!(format!("ep_rcpt_{:032}", 0))),
        ("/payload/at", json!("2020-01-01T00:00:00.000Z")),
        ("/payload/provenance_tier", json!("oracle_verified")),
        ("/payload/submission/agent_behavior", json!("disputed")),
        ("/log_proof/path", json!([])),
    ] {
        let mut changed = proof.clone();
        *changed.pointer_mut(member).unwrap() = forged;
        assert!(!check(&changed).valid(), "{member}");
    }
}

#[test]
fn g9_nobody_can_use_up_anothers_room() {
    let market = Market::new();
    let (victim, ring) = (market.register("victim"), market.crowd("ring", 2));
    for _ in 0..10 {
        ring[0].rate(&ring[1], &praise());
        ring[1].rate(&ring[0], &praise());
    }
    for member in ring.iter().cycle().take(11) {
        let receipts = Vec::from_iter((0..50).map(|_| victim.dealing(&blame())));
        assert_eq!(member.ask::<SubmitBatch>(json!({ "receipts": receipts }))["accepted"], 50);
    }
    let honest = market.established("honest").ask::<SubmitReceipt>(victim.dealing(&praise()));
    assert_eq!(honest["entity_score"]["total_receipts"], 551);
    assert!(!honest["warnings"].to_string().contains("cluster_detected"));
    for _ in 0..12 {
        market
            .anyone()
            .ask::<ReportIssue>(json!({ "entity_id": "victim", "report_type": "other" }));
    }
}

/// Receipts that have left the scoring window are not read again. The benchmark measures the
/// resulting cost.
#[test]
fn g10_a_submission_reads_no_history_and_is_in_the_ledger_at_once() {
    let market = Market::new();
    let (buyer, shop) = (&market.anchors[0], market.register("shop"));
    let ids = Vec::from_iter((0..30).map(|_| buyer.rate(&shop, &praise())));
    for old in &ids[..10] {
        let id = old.as_str().unwrap();
        market
            .world
            .tamper(&format!("UPDATE receipts SET record = 'unreadable' WHERE id = '{id}'"));
    }
    let newest = buyer.rate(&shop, &praise());
    assert_eq!(buyer.ask::<VerifyReceipt>(json!({ "receipt_id": newest }))["anchored"], true);
    assert_eq!(market.profile(&shop)["receipt_count"], 20);
    assert!(buyer.attempt::<VerifyReceipt>(json!({ "receipt_id": ids[0] })).is_err());
}
