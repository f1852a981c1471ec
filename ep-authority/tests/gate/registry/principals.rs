//! Tests of principals, continuity claims, lineage and judgment scores.

use ep_core::api::{
    BindIdentity, ChallengeContinuity, ClaimContinuity, CreateDelegation, CreatePrincipal,
    GetJudgment, GetLineage, GetPrincipal, GetQueue, ResolveContinuity, SubmitReceipt,
    VerifyBinding,
};
use serde_json::{Value, json};

use super::{DAY, Market, Party, blame, merged, praise};
use crate::world::assert_mentions;

/// A principal, and the two entities that it registered.
fn firm(market: &Market) -> [Party; 3] {
    let owner = market.register("owner");
    let [old, new] = ["old", "new"].map(|name| market.register_by(&owner, name, json!({})));
    owner.ask::<CreatePrincipal>(principal(&["old"]));
    [owner, old, new]
}

fn principal(entities: &[&str]) -> Value {
    json!({ "principal_id": "owner", "principal_type": "organization", "display_name": "Owner", "entities": entities })
}

fn claim(old: &str, new: &str) -> Value {
    json!({ "principal_id": "owner", "old_entity_id": old, "new_entity_id": new, "reason": "entity_rename" })
}

#[test]
fn a_binding_is_the_principals_word_until_the_operator_checks_it() {
    let market = Market::new();
    let [owner, old, _] = firm(&market);
    let binding = json!({ "principal_id": "owner", "binding_type": "domain_control", "binding_target": "example.org", "proof_payload": { "txt": "confidential" } });
    assert_eq!(old.refused::<BindIdentity>(binding.clone()), "403 not_authorized");
    let id = json!({ "binding_id": owner.ask::<BindIdentity>(binding)["binding"]["binding_id"] });
    let seen = || old.ask::<GetPrincipal>(json!({ "principal_id": "owner" }));
    assert_eq!(seen()["bindings"][0]["provenance"], "self_attested");
    assert!(!seen().to_string().contains("confidential"));
    assert_eq!(owner.refused::<VerifyBinding>(id.clone()), "403 insufficient_permissions");
    assert_mentions(market.operator.ask::<GetQueue>(json!({})), "confidential");
    market.operator.ask::<VerifyBinding>(id);
    assert_eq!(seen()["principal"]["bootstrap_verified"], true);
}

#[test]
fn g1_and_g6_a_claim_needs_control_of_both_entities_and_no_open_dispute() {
    let market = Market::new();
    let [owner, old, _] = firm(&market);
    assert_eq!(owner.refused::<CreatePrincipal>(principal(&["anchor-0"])), "403 not_authorized");
    for (asked, refusal) in [
        (claim("anchor-0", "new"), "403 not_authorized"),
        (claim("old", "anchor-0"), "403 not_authorized"),
        (claim("nobody", "new"), "404 entity_not_found"),
        (claim("old", "old"), "400 invalid_new_entity_id"),
    ] {
        assert_eq!(owner.refused::<ClaimContinuity>(asked), refusal);
    }
    old.dispute(&market.anchors[0].rate(&old, &blame()));
    assert_eq!(owner.refused::<ClaimContinuity>(claim("old", "new")), "409 continuity_frozen");
    owner.ask::<ClaimContinuity>(merged(
        claim("old", "new"),
        json!({ "reason": "recovery_after_compromise" }),
    ));
}

#[test]
fn a_claim_can_be_challenged_for_a_week_expires_in_a_month_and_moves_no_trust() {
    let market = Market::new();
    let [owner, old, new] = firm(&market);
    old.serve(&market.anchors, 3, &praise());
    let [ruled, left] = [(); 2].map(|()| {
        json!({ "continuity_id": owner.ask::<ClaimContinuity>(claim("old", "new"))["continuity"]["continuity_id"] })
    });
    let challenge = |id: &Value| {
        merged(id.clone(), json!({ "challenger_type": "bound_host", "reason": "Not so." }))
    };
    let approval = |id: &Value| merged(id.clone(), json!({ "decision": "approved_full" }));
    assert_eq!(new.refused::<ChallengeContinuity>(challenge(&ruled)), "403 not_authorized");
    market.anchors[0].ask::<ChallengeContinuity>(challenge(&ruled));
    market.world.pass(8 * DAY);
    assert_eq!(market.anchors[1].refused::<ChallengeContinuity>(challenge(&left)), "410 too_late");
    market.operator.ask::<ResolveContinuity>(approval(&ruled));
    market.world.pass(22 * DAY);
    assert_eq!(market.operator.refused::<ResolveContinuity>(approval(&left)), "409 invalid_state");

    let before =
        &market.anchors[0].ask::<GetLineage>(json!({ "entity_id": "new" }))["predecessors"];
    assert_eq!(
        [&before[0]["status"], &before[1]["status"], &before[1]["from"]],
        ["expired", "approved_full", "old"]
    );
    assert_eq!(market.evidence(&new), 0.0);
}

#[test]
fn g6_whitewashing_is_flagged_though_nobody_claims_it() {
    let market = Market::new();
    let [_, old, new] = firm(&market);
    let site = |url| json!({ "website_url": url });
    let first = market.register_by(&market.operator, "first", site("https://www.shop.example/"));
    let second = market.register_by(&market.operator, "second", site("http://shop.example"));
    let flags = |party: &Party| {
        market.anchors[0].ask::<GetLineage>(json!({ "entity_id": party.name }))["flags"].clone()
    };
    assert_eq!([flags(&new), flags(&second)], [json!([]), json!([])]);
    old.serve(&market.anchors, 3, &blame());
    first.serve(&market.anchors, 3, &blame());
    assert_eq!(flags(&new), json!([{ "code": "same_registrant", "entity_id": "old" }]));
    assert_eq!(flags(&second), json!([{ "code": "same_website", "entity_id": "first" }]));
    assert_mentions(&market.evaluate(&new, "discovery")["warnings"], "old");

    market.world.pass(1);
    let framer = market.register_by(&market.operator, "framer", site("https://shop.example"));
    framer.serve(&market.anchors, 3, &blame());
    assert!(!flags(&second).to_string().contains("framer"));
}

#[test]
fn r13_a_judgment_rests_on_real_delegations_and_is_absent_without_them() {
    let market = Market::new();
    let (boss, helper) = (market.agent("boss"), market.register("helper"));
    let judgment = || helper.ask::<GetJudgment>(json!({ "principal_id": "boss" }));
    let id = boss.ask::<CreateDelegation>(json!({ "agent_entity_id": "helper", "scope": ["book"] }))["delegation_id"].clone();
    assert_eq!([&judgment()["grade"], &judgment()["activeAgents"]], [&Value::Null, &json!(1)]);

    let under = |account, id: &Value| {
        merged(account, json!({ "delegation_id": id, "context": { "principal_id": "boss" } }))
    };
    let (stranger, made_up) = (market.register("stranger"), json!(format!("ep_dlg_{:032}", 0)));
    for (subject, id) in [(&helper, &made_up), (&market.anchors[0], &id)] {
        let forged = subject.dealing(&under(blame(), id));
        assert_eq!(stranger.refused::<SubmitReceipt>(forged), "400 invalid_delegation_id");
    }
    (0..20).for_each(|_| drop(stranger.rate(&helper, &under(blame(), &id))));
    assert_eq!(judgment()["grade"], Value::Null);
    helper.serve(&market.anchors, 1, &under(praise(), &id));
    assert_eq!(
        (&judgment()["grade"], &judgment()["_meta"]["totalSignals"]),
        (&json!("excellent"), &json!(3))
    );
}
