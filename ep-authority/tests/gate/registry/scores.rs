//! Tests of profiles, evaluations, preflights and signed claims.

use ep_core::api::{
    AttestSoftware, Evaluate, GetDomainScores, GetProfile, GetScoreHistory, GetStanding,
    ListTrustPolicies, Preflight, ProveClaim, SearchEntities, SubmitBatch, VerifyClaim,
};
use ep_core::evidence::Evidence;
use serde_json::{Value, json};

use super::{DAY, Market, Party, blame, failed, merged, number, praise};
use crate::world::assert_mentions;

fn server(market: &Market, declared: Value) -> Party {
    let more = json!({ "entity_type": "mcp_server", "software_meta": declared });
    let server = market.register_by(&market.operator, "files-server", more);
    server.serve(&market.anchors, 3, &praise());
    server
}

fn sound_facts() -> Value {
    json!({
        "registry_listed": true, "server_card_present": true, "publisher_verified": true,
        "permission_class": "read_only", "provenance_score": 90,
    })
}

fn preflight_with(market: &Market, facts: Value) -> Value {
    market.operator.ask::<AttestSoftware>(json!({ "entity_id": "files-server", "facts": facts }));
    market.operator.ask::<Preflight>(json!({ "entity_id": "files-server" }))
}

fn in_domain(account: Value, domain: &str) -> Value {
    merged(account, json!({ "context": { "task_type": domain } }))
}

#[test]
fn r1_a_preflight_has_three_answers_and_a_good_record_lifts_no_failed_check() {
    let market = Market::new();
    let server = server(&market, json!({}));
    assert_eq!(preflight_with(&market, sound_facts())["decision"], "allow");
    let admin =
        preflight_with(&market, merged(sound_facts(), json!({ "permission_class": "admin" })));
    assert_eq!(
        (&admin["decision"], failed(&admin)),
        (&json!("deny"), vec!["permission_class_too_high"])
    );
    assert_mentions(&admin["appeal_path"], "/report?entity=files-server");
    assert_eq!(market.evaluate(&server, "mcp_server_safe_v1")["decision"], "deny");

    market.world.pass(400 * DAY);
    assert_eq!(preflight_with(&market, sound_facts())["decision"], "review");
}

#[test]
fn r2_only_the_operator_attests_and_what_is_unknown_does_not_pass() {
    let market = Market::new();
    let server = server(&market, sound_facts());
    let own = json!({ "entity_id": server.name, "facts": sound_facts() });
    assert_eq!(server.refused::<AttestSoftware>(own), "403 insufficient_permissions");
    let unattested = server.ask::<Preflight>(json!({ "entity_id": server.name }));
    assert_eq!((&unattested["decision"], failed(&unattested).len()), (&json!("review"), 5));
    for name in sound_facts().as_object().unwrap().keys() {
        let found = preflight_with(&market, merged(sound_facts(), json!({ name: null })));
        assert_eq!((&found["decision"], failed(&found).len()), (&json!("review"), 1), "{name}");
    }
    for (policy, fact, code) in [
        (
            "github_private_repo_safe_v1",
            json!({ "provenance_score": 79 }),
            "provenance_score_too_low",
        ),
        ("npm_buildtime_safe_v1", json!({ "recent_incidents": 1 }), "too_many_incidents"),
        ("npm_buildtime_safe_v1", json!({ "runtime_score": 74 }), "runtime_score_too_low"),
        ("browser_extension_safe_v1", json!({ "site_scope": "all_sites" }), "site_scope_too_broad"),
    ] {
        preflight_with(&market, fact);
        let found = server.ask::<Preflight>(json!({ "entity_id": server.name, "policy": policy }));
        assert!(found["decision"] == "deny" && failed(&found).contains(&code), "{found:#}");
    }
}

#[test]
fn r4_rates_go_by_weight_and_a_flood_pushes_no_history_out() {
    let market = Market::new();
    let (shop, stranger) = (market.established("shop"), market.register("stranger"));
    (0..210).for_each(|_| drop(stranger.rate(&shop, &blame())));
    let profile = market.profile(&shop);
    assert_eq!([&profile["receipt_count"], &profile["vouched_evidence"]], [29, 6]);
    assert!(number(&profile["trust_profile"]["behavioral"]["dispute_rate"]) < 10.0);
    assert_eq!(market.evaluate(&shop, "standard")["decision"], "allow");
}

#[test]
fn r6_anchors_start_a_network_and_those_they_establish_carry_it_on() {
    let market = Market::new();
    let (founders, first) = (market.crowd("founder", 3), market.register("first"));
    first.serve(&founders, 3, &praise());
    assert_eq!(market.evaluate(&first, "standard")["decision"], "deny");
    founders.iter().for_each(|founder| market.set_anchor(founder, true));
    assert_eq!(market.evaluate(&first, "standard")["decision"], "allow");

    let (second, third) = (market.established("second"), market.established("third"));
    let newcomer = market.register("newcomer");
    let established = [first, second, third];
    newcomer.serve(&established, 3, &praise());
    assert_eq!(market.evaluate(&newcomer, "standard")["decision"], "allow");
    founders.iter().for_each(|founder| market.set_anchor(founder, false));
    assert_eq!(market.evaluate(&established[0], "standard")["decision"], "deny");
}

#[test]
fn g11_and_r8_a_policy_that_is_not_understood_is_an_error() {
    let market = Market::new();
    let shop = market.established("shop");
    for policy in [
        json!("no-such-policy"),
        json!("constructor"),
        json!({}),
        json!(["strict"]),
        json!({ "min_scor": 99 }),
        json!({ "min_confidence": "very" }),
        json!({ "max_dispute_rate": 5 }),
        json!({ "signal_minimums": { "delivery": 99 } }),
        json!({ "software_requirements": { "publisher_verifed": true } }),
    ] {
        let asked = json!({ "entity_id": "shop", "policy": policy });
        assert_eq!(shop.refused::<Evaluate>(asked.clone()), "400 invalid_policy", "{policy}");
        assert_eq!(shop.refused::<Preflight>(asked), "400 invalid_policy", "{policy}");
    }
    let custom =
        shop.ask::<Evaluate>(json!({ "entity_id": "shop", "policy": { "min_score": 99.5 } }));
    assert_eq!((&custom["policy_used"], failed(&custom)), (&json!("custom"), vec!["score"]));

    let unobserved = market.register("unobserved");
    unobserved.serve(&market.anchors, 3, &json!({ "delivery_accuracy": 100 }));
    assert_eq!(
        failed(&market.evaluate(&unobserved, "standard")),
        ["dispute_rate", "completion_rate"]
    );
}

#[test]
fn each_listed_policy_decides_the_same_when_it_is_spelt_out() {
    let market = Market::new();
    let server = server(&market, json!({}));
    let listed = server.ask::<ListTrustPolicies>(json!({}));
    assert_eq!(listed["policies"].as_array().unwrap().len(), 8);
    for policy in listed["policies"].as_array().unwrap() {
        let [named, spelt] = ["name", "requires"].map(|form| {
            server.ask::<Evaluate>(json!({ "entity_id": server.name, "policy": policy[form] }))
        });
        assert_eq!(named["checks"], spelt["checks"]);
    }
}

#[test]
fn r9_a_uniform_fall_is_an_anomaly_and_a_rise_fails_nothing() {
    let market = Market::new();
    let (falling, rising) = (market.register("falling"), market.register("rising"));
    let [good, bad] = ["completed", "disputed"].map(|kind| json!({ "agent_behavior": kind }));
    falling.serve(&market.anchors, 4, &good);
    rising.serve(&market.anchors, 4, &bad);
    market.world.pass(10 * DAY);
    falling.serve(&market.anchors, 4, &bad);
    rising.serve(&market.anchors, 4, &good);
    for (party, trend, decision) in
        [(&falling, "declining", "deny"), (&rising, "improving", "allow")]
    {
        let anomaly = &market.profile(party)["anomaly"];
        assert_eq!([&anomaly["type"], &anomaly["alert"]], [trend, "severe"]);
        let asked = json!({ "entity_id": party.name, "policy": { "reject_anomaly": true } });
        assert_eq!(party.ask::<Evaluate>(asked)["decision"], decision);
    }
    let history = falling.ask::<GetScoreHistory>(json!({ "entity_id": "falling" }));
    let scores =
        Vec::from_iter(history.as_array().unwrap().iter().map(|point| number(&point["score"])));
    assert!(scores[0] > 90.0 && *scores.last().unwrap() < 50.0, "{scores:?}");
}

#[test]
fn a_history_has_the_scores_that_a_quiet_entity_had() {
    let market = Market::new();
    let shop = market.established("shop");
    let scores = || {
        let history = shop.ask::<GetScoreHistory>(json!({ "entity_id": "shop" }));
        Vec::from_iter(history.as_array().unwrap().iter().map(|point| number(&point["score"])))
    };
    let mut lived = Vec::new();
    for _ in 0..60 {
        market.world.pass(5 * DAY);
        lived.push(market.score(&shop));
    }
    assert!(lived[0] - lived[59] > 30.0, "{lived:?}");
    assert!(scores().ends_with(&lived), "{:?}", scores());

    // A receipt that ends the quiet period leaves its scores as they were.
    market.anchors[0].rate(&shop, &praise());
    assert!(scores().windows(lived.len()).any(|run| run == lived), "{:?}", scores());
    market.world.pass(3000 * DAY);
    assert!(scores().len() < 70, "{:?}", scores());
}

#[test]
fn r10_discovery_admits_the_unevaluated() {
    let market = Market::new();
    let newcomer = market.register("newcomer");
    assert_eq!(market.evaluate(&newcomer, "discovery")["decision"], "allow");
    assert_eq!(failed(&market.evaluate(&newcomer, "permissive")), ["no_data"]);
}

#[test]
fn g1_and_r11_domain_scores_come_from_the_one_scorer() {
    let market = Market::new();
    let shop = market.register("shop");
    let domains = || shop.ask::<GetDomainScores>(json!({ "entity_id": "shop" }))["domains"].clone();
    shop.serve(&market.crowd("sock", 10), 3, &in_domain(praise(), "infrastructure"));
    shop.serve(&market.anchors, 3, &in_domain(blame(), "financial"));
    assert_eq!(domains()["infrastructure"]["confidence"], "provisional");
    let financial = &domains()["financial"];
    assert_eq!(
        (&financial["confidence"], &financial["dispute_rate"]),
        (&json!("emerging"), &json!(100))
    );

    let lone = market.anchors[0].rate(&shop, &in_domain(praise(), "delegation"));
    assert_eq!(domains()["delegation"]["evidence_count"], 1);
    market.rule(&shop.dispute(&lone), &market.anchors[0], "reversed");
    assert_eq!(domains()["delegation"], Value::Null);
    let unknown = json!({ "entity_id": "shop", "domains": "financial,cooking" });
    assert_eq!(shop.refused::<GetDomainScores>(unknown), "400 invalid_domains");
}

#[test]
fn r12_established_has_one_meaning_which_one_account_and_two_throwaways_cannot_confer() {
    let market = Market::new();
    let (patron, protege) = (market.established("patron"), market.register("protege"));
    protege.serve(&market.crowd("sock", 2), 5, &praise());
    protege.serve(std::slice::from_ref(&patron), 15, &praise());
    for (party, is_established) in [(&patron, true), (&protege, false)] {
        let readings = [
            market.profile(party)["historical_establishment"].clone(),
            party.ask::<GetStanding>(json!({ "entity_id": party.name }))["established"].clone(),
            party.ask::<SearchEntities>(json!({ "q": party.name }))["entities"][0]["established"]
                .clone(),
        ];
        assert_eq!(readings, [is_established; 3]);
        let rated = market.register(&format!("rated-by-{}-alone", party.name.len()));
        party.rate(&rated, &praise());
        assert_eq!(number(&market.profile(&rated)["vouched_evidence"]) > 0.0, is_established);
    }
}

#[test]
fn g1_and_r15_a_claim_is_signed_needs_an_established_record_and_lapses() {
    let market = Market::new();
    let (shop, thin) = (market.established("shop"), market.register("thin"));
    market.anchors[0].rate(&thin, &praise());
    let claim = |party: &Party, threshold| json!({ "entity_id": party.name, "claim": { "type": "score_above", "threshold": threshold } });
    assert_eq!(thin.refused::<ProveClaim>(claim(&thin, 0.9)), "422 CLAIM_NOT_PROVABLE");
    assert_eq!(shop.refused::<ProveClaim>(claim(&shop, 0.96)), "422 CLAIM_NOT_PROVABLE");
    assert_eq!(thin.refused::<ProveClaim>(claim(&shop, 0.9)), "403 not_authorized");

    let signed = shop.ask::<ProveClaim>(claim(&shop, 0.9));
    let offline =
        |text: String| Evidence::parse(&text).unwrap().verify(&market.world.pins()).valid();
    let statement = signed["statement"].to_string();
    assert_eq!([statement.replace("0.9", "0.99"), statement].map(offline), [false, true]);
    let verdict = || thin.ask::<VerifyClaim>(json!({ "proof_id": signed["proof_id"] }));
    assert_eq!(verdict()["valid"], true);
    shop.serve(&market.anchors, 1, &blame());
    assert_eq!(verdict()["reason"], "claim_no_longer_met");
    market.world.pass(30 * DAY);
    assert_eq!(verdict()["reason"], "proof_expired");
}

#[test]
fn r16_a_context_neither_replaces_the_record_nor_borrows_from_it() {
    let market = Market::new();
    let (good, bad) = (market.register("good"), market.register("bad"));
    good.serve(&market.anchors, 3, &in_domain(praise(), "financial"));
    bad.serve(&market.anchors, 3, &blame());
    bad.serve(&market.crowd("sock", 3), 1, &in_domain(praise(), "financial"));
    let within = |party: &Party, domain| {
        party.ask::<Evaluate>(in_domain(json!({ "entity_id": party.name }), domain))
    };
    assert_eq!(within(&good, "financial")["decision"], "allow");
    assert_eq!(within(&bad, "financial")["decision"], "deny");
    let elsewhere = within(&good, "infrastructure");
    assert_eq!(
        (&elsewhere["decision"], failed(&elsewhere)),
        (&json!("review"), vec!["context_no_data"])
    );
}

#[test]
fn a_callers_own_weights_give_a_second_score() {
    let market = Market::new();
    let shop = market.register("shop");
    shop.serve(
        &market.anchors,
        3,
        &json!({ "agent_behavior": "completed", "delivery_accuracy": 20 }),
    );
    let under = |behavioral: f64, delivery: f64| {
        let weights = json!({ "behavioral": behavioral, "consistency": 0.25, "delivery": delivery, "product": 0.1, "price": 0.1, "returns": 0.05 });
        json!({ "entity_id": "shop", "weights": weights.to_string() })
    };
    let scoring = &shop.ask::<GetProfile>(under(0.25, 0.25))["policy_scoring"];
    assert_eq!([&scoring["canonical_score"], &scoring["policy_score"]], [84.9, 71.7]);
    assert_eq!(shop.refused::<GetProfile>(under(0.5, 0.0)), "400 invalid_weights");
}

#[test]
fn r2_no_choice_of_type_policy_or_spelling_passes_over_a_known_fault() {
    let market = Market::new();
    let posing = market.established("npm:posing");
    let asked = |more| merged(json!({ "entity_id": "npm:posing" }), more);
    assert_eq!(posing.ask::<Preflight>(asked(json!({})))["decision"], "allow");
    let misspelt = asked(json!({ "context": { "permision_class": "admin" } }));
    assert_eq!(posing.refused::<Preflight>(misspelt), "400 invalid_context");
    market.operator.ask::<AttestSoftware>(asked(json!({ "facts": { "recent_incidents": 9 } })));
    assert_eq!(failed(&posing.ask::<Preflight>(asked(json!({})))), ["too_many_incidents"]);
    assert_eq!(market.evaluate(&posing, "npm_buildtime_safe_v1")["decision"], "deny");
}

#[test]
fn r4_throwaway_accounts_tip_no_balance_either_way() {
    let market = Market::new();
    let (socks, rival) = (market.crowd("sock", 3), market.established("rival"));
    let (bad, good) = (market.register("bad"), market.established("good"));
    bad.serve(&market.anchors[..2], 3, &praise());
    bad.serve(&socks, 9, &praise());
    assert_eq!(market.profile(&bad)["historical_establishment"], false);
    bad.serve(&market.anchors[2..], 3, &blame());
    assert_eq!(market.evaluate(&bad, "standard")["decision"], "deny");

    good.serve(&[rival], 3, &blame());
    good.serve(&socks, 9, &blame());
    assert_eq!(market.evaluate(&good, "standard")["decision"], "allow");
}

#[test]
fn a_subject_cannot_discount_its_critics_by_rating_them() {
    let market = Market::new();
    let (shop, critics) =
        (market.register("shop"), ["one", "two"].map(|name| market.established(name)));
    shop.serve(&market.anchors[..1], 7, &praise());
    shop.serve(&critics, 7, &blame());
    let before = market.evidence(&shop);
    (0..30).for_each(|_| drop(shop.rate(&market.anchors[0], &praise())));
    shop.serve(&critics, 1, &blame());
    assert_eq!(market.evidence(&shop), before);
}

#[test]
fn more_receipts_from_regulars_take_no_evidence_away() {
    let market = Market::new();
    let (shop, regulars) = (market.register("shop"), market.crowd("regular", 22));
    for regular in &regulars {
        market.set_anchor(regular, true);
        let receipts = Vec::from_iter((0..20).map(|_| shop.dealing(&praise())));
        regular.ask::<SubmitBatch>(json!({ "receipts": receipts }));
    }
    assert_eq!(market.evidence(&shop), 44.0);
}

#[test]
fn a_context_tells_nothing_of_a_single_receipt() {
    let market = Market::new();
    let clinic = market.established("clinic");
    market.anchors[0].rate(&clinic, &merged(blame(), json!({ "context": { "patient": "a" } })));
    let asked = |patient| json!({ "entity_id": "clinic", "context": { "patient": patient } });
    let [known, unknown] =
        [json!("a"), json!("b")].map(|patient| clinic.ask::<Evaluate>(asked(patient)));
    assert_eq!(known["checks"], unknown["checks"]);
    assert_eq!(clinic.refused::<Evaluate>(asked(json!(vec![0; 40]))), "400 invalid_context");
}
