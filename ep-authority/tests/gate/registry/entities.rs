//! Tests of registering, finding and listing entities.

use ep_core::api::{
    GetLeaderboard, GetProfile, RegisterEntity, RotateOwnKey, SearchEntities, SetAnchor,
    SetEntityStatus, SubmitReceipt,
};
use serde_json::{Value, json};

use super::{DAY, Market, Party, failed, merged, praise, registration};
use crate::callers::Agent;
use crate::keys::problem;
use crate::world::refund;

fn names(listed: &Value) -> Vec<&str> {
    listed.as_array().unwrap().iter().map(|each| each["entity_id"].as_str().unwrap()).collect()
}

#[test]
fn a_name_is_taken_once_and_so_is_one_that_looks_like_it() {
    let market = Market::new();
    for name in ["github_app:acme/code-helper", "npm:@scope/name"] {
        let party = market.register(name);
        assert_eq!(party.ask::<GetProfile>(json!({ "entity_id": name }))["entity_id"], name);
    }
    let shop = market.register_by(&market.operator, "shop", json!({ "display_name": "The Shop" }));
    for (name, more, refusal) in [
        ("shop", json!({}), "409 registration_failed"),
        ("SHOP", json!({}), "409 registration_failed"),
        ("other", json!({ "display_name": "ｔhe-shop!" }), "409 registration_failed"),
        ("Admin", json!({}), "400 reserved_entity_id"),
        ("no spaces", json!({}), "400 invalid_entity_id"),
        ("ab", json!({}), "400 invalid_entity_id"),
        ("other", json!({ "description": " " }), "400 invalid_input"),
        ("other", json!({ "capabilities": vec!["x"; 51] }), "400 invalid_capabilities"),
    ] {
        let asked = merged(registration(name), more);
        assert_eq!(shop.refused::<RegisterEntity>(asked.clone()), refusal, "{asked}");
    }
    assert_eq!(shop.refused::<GetProfile>(json!({ "entity_id": "other" })), "404 entity_not_found");
}

#[test]
fn nobody_can_register_an_agents_name_and_a_registry_key_never_reaches_the_gate() {
    let market = Market::new();
    let (agent, outsider) = (market.agent("payer"), market.register("outsider"));
    agent.rate(&outsider, &praise());
    assert_eq!(
        outsider.refused::<RegisterEntity>(registration("payer")),
        "409 registration_failed"
    );
    assert_eq!(agent.ask::<RegisterEntity>(registration("payer"))["api_key"], Value::Null);

    let raise = json!({ "entity_id": "outsider", "is_anchor": true });
    assert_eq!(outsider.refused::<SetAnchor>(raise), "403 insufficient_permissions");
    assert_eq!(problem(Agent(outsider.connection).request(&refund(1, 1), None)).0, 403);
    assert!(market.anyone().refused::<RegisterEntity>(registration("keyless")).starts_with("401"));
}

#[test]
fn g5_the_key_from_a_registration_rotates() {
    let market = Market::new();
    let old = market.operator.ask::<RegisterEntity>(registration("shop"))["api_key"].clone();
    let new =
        market.holder_of("shop", &old).unwrap().ask::<RotateOwnKey>(json!({}))["new_key"].clone();
    let submit = |key| {
        market
            .holder_of("shop", key)?
            .attempt::<SubmitReceipt>(market.anchors[0].dealing(&praise()))
    };
    assert_eq!(problem(submit(&old)).0, 401);
    submit(&new).unwrap();
}

#[test]
fn g8_search_finds_what_was_registered_and_ranks_hold_across_pages_and_time() {
    let market = Market::new();
    let freight = json!({ "description": "Cold-chain FREIGHT, 100% on time", "category": "Logistics", "capabilities": ["track parcels"] });
    let fresh = market.register_by(&market.operator, "polar", freight);
    let search = |asked| fresh.ask::<SearchEntities>(asked)["entities"].clone();
    for asked in [
        json!({ "q": "frei cold" }),
        json!({ "q": "Polar", "type": "merchant", "category": "logistics" }),
        json!({ "capability": "Track parcels" }),
    ] {
        assert_eq!(names(&search(asked)), ["polar"]);
    }
    for asked in [json!({ "q": "freight air" }), json!({ "q": "polar", "type": "agent" })] {
        assert_eq!(search(asked), json!([]));
    }
    assert_eq!(fresh.refused::<SearchEntities>(json!({ "q": "%" })), "400 invalid_q");

    market.established("firm-old");
    market.world.pass(10 * DAY);
    market.established("firm-new");
    market.register("firm-sybil").serve(&market.crowd("sock", 8), 3, &praise());
    let board = |asked| fresh.ask::<GetLeaderboard>(asked)["leaderboard"].clone();
    assert_eq!(names(&board(json!({}))), ["firm-new", "firm-old"]);
    let second = board(json!({ "limit": 1, "offset": 1 }));
    assert_eq!((names(&second), &second[0]["rank"]), (vec!["firm-old"], &json!(2)));
    assert_eq!(
        names(&search(json!({ "q": "firm", "limit": 3 }))),
        ["firm-new", "firm-old", "firm-sybil"]
    );
    market.world.pass(40 * DAY);
    assert_eq!(names(&board(json!({}))), ["firm-new"]);
}

#[test]
fn a_suspension_refuses_an_entity_and_silences_it_until_it_is_reinstated() {
    let market = Market::new();
    let (witness, shop) = (market.established("witness"), market.register("shop"));
    witness.rate(&shop, &praise());
    let (before, set) = (market.evidence(&shop), |status| {
        let asked = json!({ "entity_id": "witness", "status": status, "reason": "Under inquiry" });
        market.operator.ask::<SetEntityStatus>(asked)
    });
    set("suspended");
    assert_eq!(failed(&market.evaluate(&witness, "discovery")), ["suspended"]);
    assert_eq!(market.evidence(&shop), 0.0);
    assert_eq!(witness.refused::<SubmitReceipt>(shop.dealing(&praise())), "403 not_authorized");
    assert_eq!(shop.ask::<SearchEntities>(json!({ "q": "witness" }))["total"], 0);
    set("active");
    assert_eq!((market.evidence(&shop), before > 0.0), (before, true));
    assert_eq!(market.evaluate(&witness, "standard")["decision"], "allow");
}

#[test]
fn an_embedded_agent_does_not_come_to_share_a_name_with_a_stranger() {
    let market = Market::new();
    let squatted = market.register_by(&market.register("stranger"), "buyer", json!({}));
    let embedded = |name: &str| Party {
        name: name.to_owned(),
        connection: market.world.stage.authority.agent(name.parse().unwrap()).unwrap().into(),
    };
    let dealing = market.anchors[0].dealing(&praise());
    assert_eq!(embedded("buyer").refused::<SubmitReceipt>(dealing.clone()), "403 not_authorized");
    let uuid = &squatted.ask::<RegisterEntity>(registration("other"))["entity"]["id"];
    assert_eq!(
        embedded(uuid.as_str().unwrap()).refused::<SubmitReceipt>(dealing),
        "400 invalid_input"
    );
}

#[test]
fn a_programs_name_becomes_no_entity_by_asking_about_others_or_by_a_slip_of_case() {
    let home = tempfile::tempdir().unwrap();
    let authority = ep_authority::Authority::open(home.path()).unwrap();
    let party = |name: &str| Party {
        name: name.to_owned(),
        connection: authority.agent(name.parse().unwrap()).unwrap().into(),
    };
    let buyer = party("buyer");
    buyer.ask::<RegisterEntity>(registration("shop"));
    party("reader").ask::<GetProfile>(json!({ "entity_id": "shop" }));
    let about =
        json!({ "entity_id": "shop", "transaction_ref": "1", "transaction_type": "service" });
    let receipt = merged(about, praise());
    assert_eq!(party("Buyer").refused::<SubmitReceipt>(receipt.clone()), "404 entity_not_found");
    buyer.ask::<SubmitReceipt>(receipt);
    assert_eq!(buyer.ask::<SearchEntities>(json!({}))["total"], 2);
}
