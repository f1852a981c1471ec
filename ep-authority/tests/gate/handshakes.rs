//! Tests of handshakes.
//!
//! A test named `weak_spot_N_…` shows that the gate avoids upstream's weakness N.

use ep_authority::Error;
use ep_core::api::{
    self, GetHandshake, HandshakeView, OpenHandshake, Present, Presentation, VerifyHandshake,
};
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::gate::Outcome;
use ep_core::handshake::{Assurance, Attestation, HandshakeOutcome, HandshakeStatus, Role};
use ep_core::{Action, Code, Digest, Json};
use serde_json::{Value, json};

use crate::callers::{Admission, Agent};
use crate::grants::{dollars, pay, typed};
use crate::keys::problem;
use crate::world::{ALLOW, World, assert_mentions, code};

const MUTUAL: &str = "mutual_counterparty_high_value_v1";
const BASIC: &str = "authorized_signer_basic_v1";

fn key_of(issuer: &str) -> SigningKey {
    SigningKey::new(&Secret::new(Digest::of(issuer).0))
}

fn policy(issuers: &[(&str, &str)], more: &str) -> String {
    let table = |(name, level): &(&str, &str)| {
        format!(
            "[issuers.{name}]\npublic_key = '{}'\nassurance = '{level}'\n",
            key_of(name).public_key()
        )
    };
    format!("{}{ALLOW}{more}", String::from_iter(issuers.iter().map(table)))
}

fn world(more: &str) -> (World, Agent) {
    let world = World::new(&policy(&[("notary", "high"), ("kiosk", "low")], more));
    let shop = world.agent("shop");
    (world, shop)
}

fn open(agent: &Agent, members: Value) -> Result<HandshakeView, Error> {
    let parties = json!([{ "role": "initiator", "entity_ref": "bot" }, { "role": "responder", "entity_ref": "shop" }]);
    let mut body = json!({ "mode": "basic", "policy_id": BASIC, "parties": parties, "action_type": "pay.card" });
    body.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    agent.0.call(typed::<OpenHandshake>(body))
}

/// A presentation of `claims`, signed by `issuer` for the party that has `role`.
fn signed(handshake: &HandshakeView, role: Role, issuer: &str, claims: Value) -> Present {
    let attestation = Attestation {
        binding_hash: &handshake.binding.as_ref().unwrap().binding_hash,
        party_role: role,
        entity_ref: &handshake
            .parties
            .iter()
            .find(|party| party.party_role == role)
            .unwrap()
            .entity_ref,
        claims: &Json::from_serialize(&claims).unwrap(),
    };
    typed(json!({
        "handshake_id": handshake.handshake_id, "party_role": role, "presentation_type": "attestation",
        "claims": claims, "issuer_ref": issuer, "issuer_proof": attestation.sign(&key_of(issuer)),
    }))
}

fn vouch(agent: &Agent, handshake: &HandshakeView) -> Presentation {
    agent
        .0
        .call(signed(handshake, Role::Initiator, "notary", json!({ "authorized_signer": true })))
        .unwrap()
}

/// Verifies the handshake. Returns the outcome and the reason codes, separated by spaces.
fn verify(agent: &Agent, handshake: &HandshakeView) -> String {
    let result = agent.0.call(VerifyHandshake::new(handshake.handshake_id.clone())).unwrap();
    [vec![result.outcome.to_string()], result.reason_codes].concat().join(" ")
}

fn accepted(agent: &Agent, members: Value) -> HandshakeView {
    let handshake = open(agent, members).unwrap();
    vouch(agent, &handshake);
    assert_eq!(verify(agent, &handshake), "accepted");
    handshake
}

fn read(agent: &Agent, handshake: &HandshakeView) -> Result<HandshakeView, Error> {
    agent.0.call(GetHandshake::new(handshake.handshake_id.clone()))
}

/// Tries to run `action` with the handshake. Returns the refusal code, or `None` if it ran.
fn spend(agent: &Agent, handshake: &HandshakeView, action: &Action) -> Option<Code> {
    match agent.begin_with(action, |begin| begin.handshake = Some(handshake.handshake_id.clone())) {
        Ok(Admission::Granted(grant)) => {
            agent.report(&grant.lease, Outcome::Succeeded, None).map(|()| None).unwrap()
        }
        Ok(Admission::Withheld(request)) => Some(request.refusal.unwrap().code),
        refused => Some(code(refused)),
    }
}

#[test]
fn weak_spot_11_a_claim_counts_only_if_it_is_true_and_signed_for_this_handshake() {
    let (world, shop) = world("");
    let mutual = json!({ "mode": "mutual", "policy_id": MUTUAL });
    let (handshake, another) =
        (open(&world.bot, mutual.clone()).unwrap(), open(&world.bot, mutual).unwrap());
    let claims = json!({ "legal_entity": "Example Ltd", "authorized_signer": true });
    let good = signed(&handshake, Role::Initiator, "notary", claims.clone());
    let with_proof_of = |other: Present| good.clone().issuer_proof(other.issuer_proof);
    for (presented, status) in [
        (good.clone().issuer_proof(None), "proof_missing"),
        (good.clone().issuer_proof(None).issuer_ref(None), "self_asserted"),
        (signed(&handshake, Role::Initiator, "nobody", claims.clone()), "authority_not_found"),
        (
            with_proof_of(signed(&handshake, Role::Initiator, "kiosk", claims.clone())),
            "proof_invalid",
        ),
        (
            with_proof_of(signed(&another, Role::Initiator, "notary", claims.clone())),
            "proof_invalid",
        ),
        (
            with_proof_of(signed(&handshake, Role::Responder, "notary", claims.clone())),
            "proof_invalid",
        ),
        (
            with_proof_of(signed(
                &handshake,
                Role::Initiator,
                "notary",
                json!({ "authorized_signer": false }),
            )),
            "proof_invalid",
        ),
    ] {
        let presentation = world.bot.0.call(presented).unwrap();
        assert_eq!((presentation.verified, presentation.issuer_status.as_str()), (false, status));
    }
    assert_eq!(
        verify(&shop, &handshake),
        "partial unverified_presentation_initiator missing_presentation_responder"
    );

    let screened = |value: Value| {
        signed(
            &handshake,
            Role::Responder,
            "notary",
            json!({ "legal_name": "Shop", "sanctions_screened": value }),
        )
    };
    world.bot.0.call(signed(&handshake, Role::Initiator, "kiosk", claims)).unwrap();
    shop.0.call(screened(json!("pending"))).unwrap();
    assert_eq!(
        verify(&shop, &handshake),
        "partial policy_assurance_below_minimum_initiator policy_claims_missing_responder"
    );
    assert_eq!(problem(shop.0.call(good.clone())).0, 403);
    world.bot.0.call(good).unwrap();
    shop.0.call(screened(json!(false))).unwrap();
    assert_eq!(verify(&shop, &handshake), "rejected policy_claim_false_responder");
    assert_eq!(problem(shop.0.call(screened(json!(true)))).0, 409);
}

#[test]
fn a_level_comes_from_the_issuer_and_never_from_the_initiator() {
    let (world, shop) =
        world("[handshakes.word.initiator]\nclaims = ['agreed']\nself_asserted = true");
    let own_word = |level: Value| {
        let parties = json!([{ "role": "initiator", "entity_ref": "bot", "assurance_level": level }, { "role": "verifier", "entity_ref": "shop" }]);
        let handshake =
            open(&world.bot, json!({ "policy_id": "word", "parties": parties })).unwrap();
        let presented = signed(&handshake, Role::Initiator, "kiosk", json!({ "agreed": "Yes" }));
        world.bot.0.call(presented.issuer_ref(None).issuer_proof(None)).unwrap();
        shop.0.call(VerifyHandshake::new(handshake.handshake_id)).unwrap()
    };
    assert_eq!(own_word(json!("high")).reason_codes, ["assurance_not_met_initiator"]);
    assert_eq!(own_word(json!(null)).assurance_achieved, Some(Assurance::Low));
    let names = Vec::from_iter(
        shop.0
            .call(api::ListHandshakePolicies::new())
            .unwrap()
            .policies
            .into_iter()
            .map(|named| named.policy_id),
    );
    assert_eq!(names, [BASIC, MUTUAL, "word"]);
}

#[test]
fn weak_spot_12_an_early_or_mistaken_verify_closes_nothing_and_acceptance_comes_once() {
    let (world, shop) = world("");
    let handshake = open(&world.bot, json!({ "payload": { "amount": 5 } })).unwrap();
    assert_eq!(verify(&shop, &handshake), "partial missing_presentation_initiator");
    vouch(&world.bot, &handshake);
    let given = |payload, nonce: &str| {
        let asked = json!({
            "handshake_id": handshake.handshake_id, "payload": payload, "nonce": nonce,
            "action_hash": handshake.action_hash, "policy_hash": handshake.policy_hash,
        });
        shop.0.call(typed::<VerifyHandshake>(asked)).unwrap()
    };
    assert_eq!(
        given(json!({ "amount": 6 }), "00").reason_codes,
        ["nonce_mismatch", "payload_hash_mismatch"]
    );
    assert_eq!(
        given(json!({ "amount": 5 }), &handshake.binding.as_ref().unwrap().nonce).outcome,
        HandshakeOutcome::Accepted
    );
    assert_eq!(verify(&shop, &handshake), "rejected already_accepted");
    assert_eq!(given(json!({}), "00").reason_codes.len(), 2);
    assert_eq!(read(&shop, &handshake).unwrap().status, HandshakeStatus::Verified);
}

#[test]
fn weak_spot_13_an_accepted_handshake_is_spent_once_at_the_gate_on_its_own_action() {
    let (world, shop) = world(&format!("handshake = '{BASIC}'"));
    assert_eq!(world.withheld(&world.bot, &pay(1, 5)), Code::HandshakeRequired);
    let payload = json!({ "payload": { "id": 1, "amount": 5, "currency": "USD" } });
    let unfinished = open(&world.bot, payload.clone()).unwrap();
    assert_eq!(spend(&world.bot, &unfinished, &pay(1, 5)), Some(Code::HandshakeRequired));

    let handshake = accepted(&world.bot, payload);
    assert_eq!(spend(&shop, &handshake, &pay(1, 5)), Some(Code::NotFound));
    assert_eq!(spend(&world.bot, &handshake, &pay(1, 6)), Some(Code::ActionMismatch));
    assert_eq!(
        [(); 2].map(|()| spend(&world.bot, &handshake, &pay(1, 5))),
        [None, Some(Code::HandshakeRequired)]
    );
    assert_eq!(verify(&shop, &handshake), "rejected binding_already_consumed");

    let order = |name, resource| Action::new(name, &json!({ "resource_ref": resource })).unwrap();
    let handshake = accepted(&world.bot, json!({ "resource_ref": "order:7" }));
    for other in [order("pay.card", "order:8"), order("pay.wire", "order:7"), pay(1, 5)] {
        assert_eq!(spend(&world.bot, &handshake, &other), Some(Code::ActionMismatch));
    }
    assert_eq!(spend(&world.bot, &handshake, &order("pay.card", "order:7")), None);
}

#[test]
fn the_gate_judges_a_handshake_again() {
    let (world, shop) = world("");
    let [revoked, orphaned, outdated, aged] = [(); 4].map(|()| accepted(&world.bot, json!({})));
    let is_refused =
        |handshake| spend(&world.bot, handshake, &pay(1, 5)) == Some(Code::HandshakeRequired);
    shop.0
        .call(typed::<api::RevokeHandshake>(
            json!({ "handshake_id": revoked.handshake_id, "reason": "no" }),
        ))
        .unwrap();
    assert!(is_refused(&revoked));
    world.apply(&policy(&[], ""));
    assert!(is_refused(&orphaned));
    world.apply(&policy(
        &[("notary", "high")],
        &format!("[handshakes.{BASIC}.initiator]\nclaims = []"),
    ));
    assert!(is_refused(&outdated));
    world.apply(&policy(&[("notary", "high")], &format!("handshake = '{MUTUAL}'")));
    assert!(is_refused(&aged));
    world.apply(&policy(&[("notary", "high")], ""));
    world.pass(600);
    assert!(is_refused(&aged));
    let listed =
        |status| shop.0.call(api::ListHandshakes::new().status(status)).unwrap().handshakes.len();
    assert_eq!([None, Some(HandshakeStatus::Expired)].map(listed), [4, 3]);
}

#[test]
fn weak_spot_14_an_idempotency_key_is_one_callers_and_one_requests() {
    let (world, shop) = world("");
    let first = open(&world.bot, json!({ "idempotency_key": "k" })).unwrap();
    let again = open(&world.bot, json!({ "idempotency_key": "k" })).unwrap();
    assert_eq!((&again.handshake_id, again.idempotent), (&first.handshake_id, true));
    assert_eq!(
        problem(open(&world.bot, json!({ "idempotency_key": "k", "resource_ref": "other" }))).0,
        409
    );

    let stranger = world.agent("stranger");
    assert_eq!(problem(open(&stranger, json!({ "idempotency_key": "k" }))).0, 403);
    let parties = json!([{ "role": "initiator", "entity_ref": "stranger" }, { "role": "verifier", "entity_ref": "shop" }]);
    assert_ne!(
        open(&stranger, json!({ "idempotency_key": "k", "parties": parties })).unwrap().binding,
        first.binding
    );
    assert_eq!((problem(read(&stranger, &first)).0, read(&shop, &first).is_ok()), (403, true));
}

#[test]
fn weak_spot_15_a_delegate_acts_for_another_under_a_real_delegation() {
    let (world, _) = world("");
    let (boss, bounds) = (world.agent("boss"), dollars(json!({ "cap": 10 })));
    let id = boss.delegate("bot", None, bounds.clone()).unwrap();
    let delegated = |mut delegate: Value, action| {
        (delegate["role"], delegate["entity_ref"]) = (json!("delegate"), json!("bot"));
        json!({ "mode": "delegated", "action_type": action, "parties": [{ "role": "initiator", "entity_ref": "boss" }, delegate] })
    };
    let own = world.bot.delegate("bot", None, bounds).unwrap();
    for (delegate, action, code) in [
        (
            json!({ "delegation_chain": { "scope": "*", "expires_at": "2999-01-01T00:00:00Z" } }),
            "pay.card",
            "delegation_invalid",
        ),
        (json!({ "delegation_id": own }), "pay.card", "delegation_invalid"),
        (json!({ "delegation_id": id }), "deploy", "delegation_scope_denied"),
    ] {
        assert_eq!(problem(open(&world.bot, delegated(delegate, action))).1, code);
    }
    let members = delegated(json!({ "delegation_id": id }), "pay.card");
    let (handshake, later) =
        (accepted(&world.bot, members.clone()), open(&world.bot, members).unwrap());
    let swapped = world.bot.begin_with(&pay(1, 5), |begin| {
        (begin.handshake, begin.delegation) = (Some(handshake.handshake_id.clone()), Some(own))
    });
    assert!(matches!(swapped, Ok(Admission::Withheld(_))));
    assert_eq!(
        [11, 10].map(|amount| spend(&world.bot, &handshake, &pay(1, amount))),
        [Some(Code::Pending), None]
    );
    assert_eq!(world.delegation(&id).spent, 10.into());
    world.end(&id);
    vouch(&boss, &later);
    assert_eq!(verify(&boss, &later), "rejected delegation_ended");
}

#[test]
fn weak_spot_15_parties_see_and_the_gate_keeps_only_what_is_disclosed() {
    let (world, shop) = world("");
    let claims = json!({ "authorized_signer": true, "born": "1980-02-29" });
    let selected = json!({ "authorized_signer": true });
    for (mode, disclosure, seen) in [
        ("basic", json!(null), &claims),
        ("basic", json!("selective"), &selected),
        ("basic", json!("commitment"), &Value::Null),
        ("selective", json!(null), &selected),
        ("selective", json!("full"), &selected),
    ] {
        let handshake = open(&world.bot, json!({ "mode": mode })).unwrap();
        let presented = signed(&handshake, Role::Initiator, "notary", claims.clone());
        let own = world.bot.0.call(presented.disclosure_mode(typed(disclosure))).unwrap();
        assert_eq!(verify(&shop, &handshake), "accepted");
        let shown = read(&shop, &handshake).unwrap().presentations.remove(0);
        assert_eq!((&json!(shown.claims), shown.salt), (seen, None));
        assert_eq!(
            shown.presentation_hash,
            Digest::of(format!("{}{claims}", own.salt.unwrap())).bare()
        );
    }
    assert!(!world.export().concat().contains("1980-02"));
    if world.stage.database.is_none() {
        let holding = "SELECT COUNT(*) FROM handshakes WHERE record LIKE '%1980-02%'";
        assert_eq!(world.sql().query_row(holding, [], |row| row.get(0)), Ok(1));
    }
}

#[test]
fn a_handshake_that_cannot_work_is_refused_with_its_cause() {
    let (world, _) = world("");
    let twins = json!([{ "role": "initiator", "entity_ref": "bot" }, { "role": "responder", "entity_ref": "bot" }]);
    let onlooker = json!([{ "role": "initiator", "entity_ref": "bot" }, { "role": "verifier", "entity_ref": "shop" }]);
    for (members, words) in [
        (json!({ "policy_id": "standard" }), MUTUAL),
        (json!({ "parties": twins }), "different names"),
        (json!({ "parties": onlooker, "mode": "mutual" }), "role is responder"),
        (json!({ "parties": onlooker, "policy_id": MUTUAL }), "role is responder"),
        (json!({ "mode": "delegated" }), "role is delegate"),
        (json!({ "payload": { "e\u{301}": 1, "\u{e9}": 2 } }), "payload: two names"),
        (json!({ "resource_ref": "x".repeat(513) }), "resource_ref"),
        (json!({ "payload": "\u{212A}ate" }), "Unicode NFC"),
        (json!({ "resource_ref": "a", "payload": { "resource_ref": "b" } }), "another resource"),
    ] {
        assert_mentions(open(&world.bot, members).unwrap_err(), words);
    }
    for (more, words) in [
        ("handshake = 'absent'", "line 4, column 13: there is no handshake policy"),
        ("[handshakes.a.initiator]\nclaim = []", "claim"),
        ("[handshakes.a.buyer]", "buyer"),
        ("[handshakes.a]", "at least one role"),
        ("[handshakes.a.initiator]\nissuers = ['absent']", "[issuers] has no"),
        (
            "[handshakes.a.initiator]\nself_asserted = true\nassurance = 'high'",
            "`self_asserted` goes with",
        ),
    ] {
        assert_mentions(world.operator.apply_policy(&policy(&[], more)).unwrap_err(), words);
    }
}

#[test]
fn a_party_that_was_vouched_for_must_be_the_one_that_the_action_names() {
    let (world, shop) = world("[handshakes.payee.responder]\nnamed_in = 'to'");
    let handshake = open(&world.bot, json!({ "policy_id": "payee" })).unwrap();
    vouch(&world.bot, &handshake);
    let present =
        |issuer: &str| shop.0.call(signed(&handshake, Role::Responder, issuer, json!({})));
    (0..8).for_each(|typo| drop(present(&format!("notary{typo}")).unwrap()));
    let unreadable = Json::parse(r#"{"$serde_json::private::RawValue": "x"}"#).unwrap();
    let mut poison = signed(&handshake, Role::Responder, "notary", json!({}));
    poison.claims = ep_core::base::json::Exact(unreadable);
    assert_mentions(shop.0.call(poison).unwrap_err(), "claims: ");
    present("notary").unwrap();
    assert_eq!(verify(&shop, &handshake), "accepted");
    let to = |name| {
        spend(&world.bot, &handshake, &Action::new("pay.card", &json!({ "to": name })).unwrap())
    };
    assert_eq!([to("another"), to("shop")], [Some(Code::HandshakeRequired), None]);
}

#[test]
fn a_vetted_responder_must_be_named_even_if_the_policy_does_not_say_where() {
    let (world, shop) = world("[handshakes.payee.responder]\nclaims = ['is_screened']");
    let handshake = open(&world.bot, json!({ "policy_id": "payee" })).unwrap();
    vouch(&world.bot, &handshake);
    let claims = json!({ "is_screened": true });
    shop.0.call(signed(&handshake, Role::Responder, "notary", claims)).unwrap();
    assert_eq!(verify(&shop, &handshake), "accepted");
    let to = |name| {
        let args = json!({ "payee": { "name": name } });
        spend(&world.bot, &handshake, &Action::new("pay.card", &args).unwrap())
    };
    assert_eq!([to("another"), to("shop")], [Some(Code::HandshakeRequired), None]);
}
