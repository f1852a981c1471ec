//! Tests that the upstream-compatible routes avoid upstream's known faults.

use ep_authority::Error;
use ep_core::api::{self, BrowserCredential, Minted, SignoffDecision};
use ep_core::base::json::Exact;
use ep_core::gate::Status;
use ep_core::{Code, Digest, Json, RequestId, object};
use serde_json::{Value, json};

use crate::keys::problem;
use crate::world::{ALLOW, DENY, ONE_PERSON, Person, TWO_PEOPLE, World, code};

fn mint(world: &World, more: Value) -> Result<Minted, Error> {
    let mut body = json!({ "action_type": "large_payment_release", "target_resource_id": "wire-1", "amount": 82000.5 });
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    world.bot.0.call(serde_json::from_str::<api::Mint>(&body.to_string()).unwrap())
}

fn consume(world: &World, minted: &Minted, key: Option<&str>) -> Result<api::Consumed, Error> {
    world.bot.0.call(
        api::ConsumeReceipt::new(
            minted.receipt_id.clone(),
            minted.action_hash.clone(),
            "bank".parse().unwrap(),
        )
        .execution_reference_id("ref-1".parse().ok())
        .idempotency_key(key.map(Into::into)),
    )
}

fn attest(world: &World, minted: &Minted, observed: &str) -> Result<api::ExecutionRecorded, Error> {
    world.bot.0.call(api::AttestExecution::new(
        minted.receipt_id.clone(),
        Exact(minted.canonical_action.clone()),
        Exact(Json::parse(observed).unwrap()),
        "bank".parse().unwrap(),
    ))
}

fn request_signoff(
    world: &World,
    id: &RequestId,
    approver: Option<&str>,
) -> Result<api::SignoffRequested, Error> {
    let approver_id = approver.map(|name| name.parse().unwrap());
    world.bot.0.call(api::RequestSignoff::new(id.clone()).approver_id(approver_id))
}

/// Returns the receipt's status, and whether its evidence includes a signed document.
fn state(world: &World, minted: &Minted) -> (String, bool) {
    let receipt_id = minted.receipt_id.clone();
    let evidence = world.bot.0.call(api::ReadEvidence::new(receipt_id.clone())).unwrap();
    (
        world.bot.0.call(api::ReadState::new(receipt_id)).unwrap().receipt_status,
        evidence.document.is_some(),
    )
}

fn decide(
    world: &World,
    minted: &Minted,
    person: &Person,
    signed: SignoffDecision,
    claimed: SignoffDecision,
) -> Result<api::Decided, Error> {
    let (signoff_id, approver_id) =
        (world.operator.get(&minted.receipt_id)?.link().unwrap(), person.id.clone());
    let offer = world.approvers.0.call(
        api::SigningOptions::new(signoff_id.clone(), approver_id.clone()).decision(Some(signed)),
    )?;
    let made = person.device.sign(&Digest::of_json(&offer.context));
    let response = object! { "authenticatorData": made.authenticator_data, "clientDataJSON": made.client_data_json, "signature": made.signature };
    let id = offer.options.allow_credentials[0].id.clone();
    world.approvers.0.call(
        api::DecideByPasskey::new(
            signoff_id,
            approver_id,
            BrowserCredential { id, response: response.into() },
        )
        .decision(Some(claimed)),
    )
}

fn approve(world: &World, minted: &Minted, person: &Person) -> Result<api::Decided, Error> {
    decide(world, minted, person, SignoffDecision::Approved, SignoffDecision::Approved)
}

#[test]
fn a_denial_is_never_consumed_or_signed_whatever_mode_was_asked_for() {
    let world = World::new(DENY);
    let minted = mint(&world, json!({ "enforcement_mode": "observe" })).unwrap();
    assert_eq!([&minted.decision, &minted.enforcement_mode], ["deny", "enforce"]);
    assert_eq!(code(consume(&world, &minted, None)), Code::PolicyDenied);
    assert_eq!(state(&world, &minted), ("denied".to_owned(), false));
}

#[test]
fn every_field_is_bound_and_a_repeat_is_answered_as_the_first_was() {
    let world = World::new(ONE_PERSON);
    let first = mint(&world, json!({ "unheard_of": [2, 1], "display_summary": "a" })).unwrap();
    assert_eq!(first.canonical_action.get("parameters").get("unheard_of").to_string(), "[2,1]");
    assert_eq!(first.action_hash, Digest::of_json(&first.canonical_action).to_string());
    let link = request_signoff(&world, &first.receipt_id, None).unwrap().signoff_id;
    approve(&world, &first, &world.enrol("dana")).unwrap();

    let again = mint(&world, json!({ "unheard_of": [2, 1], "display_summary": "b" })).unwrap();
    assert_eq!(
        (&again.receipt_id, again.receipt_status.as_str()),
        (&first.receipt_id, "pending_signoff")
    );
    assert_eq!(request_signoff(&world, &first.receipt_id, None).unwrap().signoff_id, link);
    assert_ne!(mint(&world, json!({ "unheard_of": [1, 2] })).unwrap().receipt_id, first.receipt_id);
}

#[test]
fn a_mistake_in_a_mint_is_named() {
    let world = World::new(ALLOW);
    for (more, expected) in [
        (json!({ "amount": -1 }), (400, "invalid_amount")),
        (json!({ "amount": "1" }), (400, "invalid_amount")),
        (json!({ "currency": "usd" }), (400, "invalid_currency")),
        (json!({ "action_type": null }), (400, "missing_action_type")),
        (json!({ "actor_id": "someone-else" }), (403, "actor_id_mismatch")),
        (
            json!({ "quorum_policy": { "required": 2, "approvers": [{ "approver": "dana" }, { "approver": "DANA" }] } }),
            (422, "invalid_quorum_policy"),
        ),
    ] {
        assert_eq!(problem(mint(&world, more)), (expected.0, expected.1.to_owned()));
    }
}

#[test]
fn part_of_a_quorum_is_not_an_approval_and_expiry_shows() {
    let world = World::new(TWO_PEOPLE);
    let ([dana, lee], minted) =
        (["dana", "lee"].map(|name| world.enrol(name)), mint(&world, json!({})).unwrap());
    approve(&world, &minted, &dana).unwrap();
    assert_eq!(state(&world, &minted), ("pending_signoff".to_owned(), false));
    assert_eq!(problem(consume(&world, &minted, None)).1, "signoff_required");
    approve(&world, &minted, &lee).unwrap();
    assert_eq!(state(&world, &minted), ("approved_pending_consume".to_owned(), false));
    consume(&world, &minted, None).unwrap();
    assert_eq!(state(&world, &minted), ("consumed".to_owned(), true));

    let brief = mint(&world, json!({ "amount": 1, "expires_in_sec": 60 })).unwrap();
    world.pass(60);
    assert_eq!(
        (state(&world, &brief).0.as_str(), problem(consume(&world, &brief, None)).0),
        ("expired", 410)
    );
}

#[test]
fn what_the_agent_asks_for_only_adds_to_the_policy() {
    let world = World::new("[default]\napprovers = ['dana', 'lee']");
    let [dana, lee, sam] = ["dana", "lee", "sam"].map(|name| world.enrol(name));
    let own_choice = mint(
        &world,
        json!({ "quorum_policy": { "required": 1, "approvers": [{ "approver": "sam" }] } }),
    )
    .unwrap();
    approve(&world, &own_choice, &sam).unwrap();
    assert_eq!(world.status(&own_choice.receipt_id), Status::Pending);

    let named = mint(&world, json!({ "amount": 2 })).unwrap();
    assert_eq!(
        problem(request_signoff(&world, &named.receipt_id, Some("sam"))).1,
        "invalid_approver_id"
    );
    let signoff_id =
        request_signoff(&world, &named.receipt_id, Some("lee")).unwrap().signoff_id.unwrap();
    assert_eq!(problem(world.operator.admin.call(api::ApproveByKey::new(signoff_id))).0, 403);
    assert_eq!(
        problem(request_signoff(&world, &named.receipt_id, Some("dana"))).1,
        "signoff_already_requested"
    );
    approve(&world, &named, &dana).unwrap();
    assert_eq!(world.status(&named.receipt_id), Status::Pending);

    world.apply(ALLOW);
    let seats = json!({ "mode": "ordered", "window_sec": 60, "approvers": [{ "approver": "lee" }, { "approver": "dana" }] });
    let ordered = mint(&world, json!({ "amount": 3, "quorum_policy": seats })).unwrap();
    assert_eq!(problem(approve(&world, &ordered, &dana)).1, "approver_mismatch");
    approve(&world, &ordered, &lee).unwrap();
    world.pass(61);
    assert_eq!(problem(approve(&world, &ordered, &dana)).1, "approver_mismatch");
    for person in [&lee, &dana] {
        approve(&world, &ordered, person).unwrap();
    }
    consume(&world, &ordered, None).unwrap();
    assert!(world.verify(&ordered.receipt_id).valid());
}

#[test]
fn a_signed_rejection_cannot_be_passed_off_as_an_approval() {
    let world = World::new(ONE_PERSON);
    let (dana, minted) = (world.enrol("dana"), mint(&world, json!({})).unwrap());
    assert_eq!(
        problem(decide(
            &world,
            &minted,
            &dana,
            SignoffDecision::Rejected,
            SignoffDecision::Approved
        ))
        .1,
        "decision_mismatch"
    );
    let impostor = world.person("dana");
    for answer in [SignoffDecision::Approved, SignoffDecision::Rejected] {
        assert_eq!(
            problem(decide(&world, &minted, &impostor, answer, answer)).1,
            "assertion_invalid"
        );
    }
    decide(&world, &minted, &dana, SignoffDecision::Rejected, SignoffDecision::Rejected).unwrap();
    assert_eq!(problem(consume(&world, &minted, None)).1, "signoff_rejected");
}

#[test]
fn only_its_idempotency_key_recovers_a_consumption() {
    let world = World::new(ALLOW);
    let (minted, key) = (mint(&world, json!({})).unwrap(), Some("0123456789abcdef"));
    assert_eq!(
        problem(consume(
            &world,
            &Minted { action_hash: Digest::of("x").bare(), ..minted.clone() },
            None
        ))
        .1,
        "action_hash_mismatch"
    );
    let first = consume(
        &world,
        &Minted { action_hash: minted.action_hash.replace("sha256:", ""), ..minted.clone() },
        key,
    )
    .unwrap();
    world.pass(30);
    assert_eq!(consume(&world, &minted, key).unwrap().consumed_at, first.consumed_at);
    for other in [None, Some("fedcba9876543210")] {
        assert_eq!(problem(consume(&world, &minted, other)).1, "receipt_already_consumed");
    }
    attest(&world, &minted, r#"{"amount": 82000.50}"#).unwrap();
    assert_eq!(problem(consume(&world, &minted, key)).1, "receipt_already_consumed");
}

#[test]
fn silence_or_drift_after_consumption_needs_a_person() {
    for observed in [None, Some(r#"{"amount": 820005}"#)] {
        let world = World::new(ALLOW);
        let minted = mint(&world, json!({})).unwrap();
        assert_eq!(
            problem(attest(&world, &minted, r#"{"amount": 82000.5}"#)).1,
            "receipt_not_consumed"
        );
        consume(&world, &minted, None).unwrap();
        assert_eq!(problem(attest(&world, &minted, "{}")).1, "missing_observed_action");
        match observed {
            Some(drifted) => assert_eq!(
                problem(attest(&world, &minted, drifted)).1,
                "execution_binding_mismatch"
            ),
            None => world.pass(300),
        }
        assert_eq!(mint(&world, json!({})).unwrap().receipt_status, "pending_signoff");
    }
}

#[test]
fn a_repeat_is_a_new_request_if_the_policy_minds_what_changed() {
    let world = World::new(&format!(
        "{ALLOW}[[rule]]\naction = '*'\nwhen = 'has(args.risk_flags)'\ndecision = 'deny'"
    ));
    let first = mint(&world, json!({})).unwrap();
    assert_eq!(mint(&world, json!({ "risk_flags": ["bad"] })).unwrap().decision, "deny");
    assert_eq!(mint(&world, json!({ "policy_id": "label" })).unwrap().receipt_id, first.receipt_id);
    assert_ne!(
        mint(&world, json!({ "organization_id": "other" })).unwrap().receipt_id,
        first.receipt_id
    );
}

#[test]
fn a_doubt_holds_on_both_sets_of_routes() {
    let args = r#"{"target_resource_id": "wire-1", "amount": 82000.5, "mode": "warn"}"#;
    let action = ep_core::Action::parse("large_payment_release", args).unwrap();
    let world = World::new(ALLOW);
    world.run(&action, ep_core::gate::Outcome::Unknown);
    assert_eq!(mint(&world, json!({ "mode": "warn" })).unwrap().receipt_status, "pending_signoff");

    let world = World::new(ALLOW);
    let minted = mint(&world, json!({ "mode": "warn" })).unwrap();
    assert_eq!(code(world.bot.consume(&minted.receipt_id, &action)), Code::ActionMismatch);
    consume(&world, &minted, None).unwrap();
    world.pass(300);
    assert_eq!(world.withheld(&world.bot, &action), Code::Pending);
}
