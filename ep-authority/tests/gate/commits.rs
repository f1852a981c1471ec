//! Tests of commits. A test named `weak_spot_N_…` shows that the gate avoids upstream's weakness N.

use ep_authority::Error;
use ep_core::api::{
    self, BindReceipt, GetCommit, GetCommitKeys, IssueCommit, RevokeCommit, VerifyCommit,
};
use ep_core::commit::{Commit, CommitDecision, CommitStatus};
use ep_core::evidence::{Demands, Evidence, Expectations, NotAuthorized, Verifier};
use ep_core::gate::Outcome;
use ep_core::{Action, Json};
use serde_json::{Value, json};

use crate::callers::Agent;
use crate::grants::typed;
use crate::keys::problem;
use crate::world::{ALLOW, DENY, ONE_PERSON, World, assert_mentions, refund};

fn issue(agent: &Agent, members: Value) -> Result<Commit, Error> {
    let mut body = json!({ "action_type": "transact", "entity_id": "bot" });
    body.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    Ok(agent.0.call(typed::<IssueCommit>(body))?.commit)
}

/// Verifies `commit` with the request fields in `at_hand`, and returns the reasons why it is
/// invalid.
fn verify(agent: &Agent, commit: &Commit, mut at_hand: Value) -> String {
    at_hand["commit_id"] = json!(commit.commit_id);
    let verdict = agent.0.call(typed::<VerifyCommit>(at_hand)).unwrap();
    assert_eq!(verdict.valid, verdict.reasons.is_empty());
    verdict.reasons.join(" ")
}

fn offline(world: &World, commit: &Json, args: Value) -> Result<(), NotAuthorized> {
    let report = Evidence::from_json(commit.clone()).unwrap().verify(&world.pins());
    report.authorizes(
        &Action::new("transact", &args).unwrap(),
        &Demands::at(world.stage.authority.now()),
    )
}

#[test]
fn weak_spot_5_no_answer_is_remembered() {
    let world = World::new(ALLOW);
    let [first, second] = [(); 2].map(|()| issue(&world.bot, json!({})).unwrap());
    assert_ne!(first.commit_id, second.commit_id);
    assert_eq!(verify(&world.bot, &first, json!({})), "");
    let revoke = || {
        world
            .bot
            .0
            .call(typed::<RevokeCommit>(json!({ "commit_id": first.commit_id, "reason": "no" })))
    };
    let revocations = vec![revoke().unwrap().revocation.unwrap()];
    assert_eq!(verify(&world.bot, &first, json!({})), "revoked");
    assert_eq!(problem(revoke()), (409, "invalid_state_transition".to_owned()));

    let (pins, expected) = (world.pins(), Expectations { revocations, ..Expectations::default() });
    let verifier =
        Verifier::new(&pins).at(world.stage.authority.now()).expecting(&expected).unwrap();
    let stands =
        |commit: &Commit| verifier.verify(&Evidence::from_json(commit.to_json()).unwrap()).valid();
    assert_eq!((stands(&first), stands(&second)), (false, true));
    world.pass(600);
    assert_eq!(verify(&world.bot, &second, json!({})), "expired");
}

#[test]
fn weak_spot_6_only_an_allow_for_the_action_at_hand_is_valid_and_it_is_spent_once() {
    let (world, own) = (World::new(DENY), json!({ "entity_id": "bot" }));
    for (policy, decision) in [(DENY, "deny"), (ONE_PERSON, "review")] {
        world.apply(policy);
        let commit = issue(&world.bot, json!({})).unwrap();
        assert_eq!(verify(&world.bot, &commit, json!({})), format!("decision_{decision}"));
        assert_eq!(offline(&world, &commit.to_json(), own.clone()), Err(NotAuthorized::NoGrant));
    }
    world.apply(ALLOW);
    let (shop, order) = (world.agent("shop"), json!({ "order": 7 }));
    let commit = issue(
        &world.bot,
        json!({ "counterparty_entity_id": "shop", "max_value_usd": 50, "scope": order }),
    )
    .unwrap();
    for (at_hand, reason) in [
        (json!({ "action_type": "install" }), "action_type_mismatch"),
        (json!({ "entity_id": "other" }), "entity_mismatch"),
        (json!({ "counterparty_entity_id": "other" }), "counterparty_mismatch"),
        (json!({ "scope": { "order": 8 } }), "scope_mismatch"),
        (
            json!({ "context": { "order": 8 }, "principal_id": "other" }),
            "principal_mismatch context_mismatch",
        ),
        (json!({ "value_usd": 50.01, "action_type": "transact", "spend": true }), "value_exceeded"),
    ] {
        assert_eq!(verify(&shop, &commit, at_hand), reason);
    }
    let args = json!({ "entity_id": "bot", "counterparty_entity_id": "shop", "amount": 50, "currency": "USD", "scope": order });
    assert_eq!(offline(&world, &commit.to_json(), args), Ok(()));
    assert_eq!(offline(&world, &commit.to_json(), own), Err(NotAuthorized::OtherArguments));

    let spend = json!({ "commit_id": commit.commit_id, "action_type": "transact", "value_usd": 50, "spend": true });
    assert_eq!(
        problem(world.agent("stranger").0.call(typed::<VerifyCommit>(spend.clone()))).0,
        403
    );
    assert_eq!([(); 2].map(|()| verify(&shop, &commit, spend.clone())), ["", "already_spent"]);
    assert_eq!(
        problem(world.bot.0.call(typed::<RevokeCommit>(
            json!({ "commit_id": commit.commit_id, "reason": "late" })
        )))
        .0,
        409
    );
    assert!(
        serde_json::from_value::<VerifyCommit>(json!({ "commit_id": "", "amount": 9999 })).is_err()
    );
}

#[test]
fn weak_spot_7_every_signed_name_is_checked_and_the_gates_policy_is_signed() {
    let world = World::new(DENY);
    let others = world.agent("boss").delegate("other", None, json!({ "scope": ["*"] })).unwrap();
    for (members, code) in [
        (json!({ "principal_id": "boss" }), "not_authorized"),
        (json!({ "entity_id": "boss" }), "not_authorized"),
        (json!({ "delegation_id": others }), "delegation_invalid"),
        (json!({ "context": { "ep_policy_hash": "mine" } }), "invalid_context"),
        (json!({ "scope": "\u{212A}eylogger" }), "invalid_scope"),
        (json!({ "action_type": "purchase" }), "invalid_action_type"),
    ] {
        assert_eq!(problem(issue(&world.bot, members)).1, code);
    }
    let disguised = issue(&world.bot, json!({ "counterparty_entity_id": "\u{212A}ate" }));
    assert!(matches!(disguised, Err(ep_authority::Error::Invalid(_))), "{disguised:?}");
    let lenient = r#"{"action_type": "transact", "entity_id": "bot", "policy": "lenient"}"#;
    assert_mentions(
        Json::parse(lenient).unwrap().to_members::<IssueCommit>().unwrap_err(),
        "policy",
    );
    let commit = issue(&world.bot, json!({ "policy": "permissive" })).unwrap();
    let report = Evidence::from_json(commit.to_json()).unwrap().verify(&world.pins());
    let decided = (commit.decision, report.statement().unwrap().policy_hash);
    assert_eq!(decided, (CommitDecision::Deny, Some(world.operator.policy().unwrap().hash())));
    let allowed = Json::parse(&commit.to_json().to_string().replace("deny", "allow")).unwrap();
    assert_eq!(
        offline(&world, &allowed, json!({ "entity_id": "bot" })),
        Err(NotAuthorized::NotAuthentic)
    );
}

#[test]
fn weak_spot_8_only_a_real_receipt_fulfils_a_commit_and_only_one() {
    let world = World::new(ALLOW);
    let before = world.run(&refund(1, 5), Outcome::Succeeded);
    world.pass(1);
    let [first, second] = [(); 2].map(|()| issue(&world.bot, json!({})).unwrap());
    let bind = |commit: &Commit, receipt: &dyn ToString| {
        world.bot.0.call(BindReceipt::new(commit.commit_id.clone(), receipt.to_string()))
    };
    let foreign = world.agent("other").attempt(&refund(2, 5), None).unwrap();
    assert_eq!(
        [problem(bind(&first, &"any text")).0, problem(bind(&first, &foreign)).0],
        [404, 404]
    );
    for unfit in
        [before, world.run(&refund(3, 5), Outcome::Failed), second.request_id.clone().unwrap()]
    {
        assert_eq!(problem(bind(&first, &unfit)).1, "invalid_receipt");
    }
    let done = world.run(&refund(4, 5), Outcome::Succeeded);
    bind(&first, &done).unwrap();
    let kept = world.bot.0.call(GetCommit::new(first.commit_id.clone())).unwrap().commit;
    assert_eq!((kept.status, kept.receipt_id), (CommitStatus::Fulfilled, Some(done.to_string())));
    assert_eq!(problem(bind(&first, &done)).1, "invalid_state_for_receipt");
    assert_eq!(problem(bind(&second, &done)).1, "receipt_already_bound");
}

#[test]
fn weak_spot_9_a_delegate_reads_its_commit_fractions_work_and_a_failure_spends_nothing() {
    let world = World::new(ALLOW);
    let (boss, bounds) = (
        world.agent("boss"),
        json!({ "scope": ["transact"], "cap": 10, "budget": 15, "currency": "USD" }),
    );
    let id = boss.delegate("bot", None, bounds).unwrap();
    let for_boss = |value: Value| {
        issue(
            &world.bot,
            json!({ "entity_id": "boss", "delegation_id": id, "max_value_usd": value }),
        )
    };
    assert_mentions(for_boss(json!(9999)).unwrap_err(), "above its cap of 10 USD");
    assert_mentions(for_boss(json!(null)).unwrap_err(), "no argument");
    let commit = for_boss(json!(9.75)).unwrap();
    assert_mentions(for_boss(json!(9.75)).unwrap_err(), "only 5.25 USD");
    assert_eq!(
        offline(
            &world,
            &commit.to_json(),
            json!({ "entity_id": "boss", "amount": 9.75, "currency": "USD" })
        ),
        Ok(())
    );
    let read = |agent: &Agent| agent.0.call(GetCommit::new(commit.commit_id.clone())).is_ok();
    assert_eq!([&world.bot, &boss, &world.agent("stranger")].map(read), [true, true, false]);
    world.end(&id);
    assert_eq!(verify(&boss, &commit, json!({})), "delegation_revoked");

    let gate_ref = issue(&world.bot, json!({ "max_value_usd": 5 })).unwrap().commit_id;
    let exchange = |value: u32, delegation: Value| {
        issue(
            &world.bot,
            json!({ "max_value_usd": value, "gate_ref": gate_ref, "delegation_id": delegation }),
        )
    };
    assert_eq!(problem(exchange(9, json!(null))).1, "gate_action_mismatch");
    assert_eq!(problem(exchange(5, json!(id))).1, "gate_action_mismatch");
    assert_eq!(exchange(5, json!(null)).unwrap().decision, CommitDecision::Allow);
    assert_eq!(problem(exchange(5, json!(null))).1, "gate_already_consumed");
}

#[test]
fn weak_spot_10_commits_have_a_key_of_their_own_whose_revocation_shows() {
    let world = World::new(ALLOW);
    let commit = issue(&world.bot, json!({})).unwrap();
    let mut pins = world.pins();
    assert_ne!(pins.issuer_public_key.as_ref().unwrap().id(), commit.kid);
    pins.commit_keys.0.clear();
    let evidence = Evidence::from_json(commit.to_json()).unwrap();
    assert!(!evidence.verify(&pins).valid());

    for (compromised, status, reason) in [(false, "retired", ""), (true, "revoked", "kid_revoked")]
    {
        world.operator.admin.call(api::RotateSigningKeys::new().compromised(compromised)).unwrap();
        let listed = world.approvers.0.call(GetCommitKeys::new()).unwrap();
        assert_eq!(listed.keys.iter().find(|key| key.kid == commit.kid).unwrap().status, status);
        assert_eq!(verify(&world.bot, &commit, json!({})), reason);
        assert_eq!(
            [listed.pins(), world.pins()].map(|pins| evidence.verify(&pins).valid()),
            [!compromised; 2]
        );
    }
}

#[test]
fn a_review_becomes_one_allow_once_it_is_signed() {
    let world = World::new(ONE_PERSON);
    let decide = || issue(&world.bot, json!({ "scope": ["a", "list"] })).unwrap();
    let review = decide();
    world.sign(&world.enrol("dana"), review.request_id.as_ref().unwrap()).unwrap();
    assert_eq!(verify(&world.bot, &review, json!({})), "decision_review");
    let allowed = decide();
    assert_eq!(
        [allowed.decision, decide().decision],
        [CommitDecision::Allow, CommitDecision::Review]
    );
    assert_eq!(
        world.verify(allowed.request_id.as_ref().unwrap()).statement().unwrap().approvals.len(),
        1
    );
    world.operator.freeze(None).unwrap();
    assert_eq!(
        (verify(&world.bot, &allowed, json!({})), decide().decision),
        ("frozen".to_owned(), CommitDecision::Deny)
    );
}

#[test]
fn a_commit_never_holds_a_secret() {
    let world = World::new(&format!("{ALLOW}secret = ['context.token']"));
    assert_mentions(
        issue(&world.bot, json!({ "context": { "token": "hunter2" } })).unwrap_err(),
        "secret",
    );
    assert!(!world.export().concat().contains("transact"));
}

#[test]
fn a_commit_is_the_only_leave_and_ends_with_its_delegation() {
    let world = World::new(ALLOW);
    let end = world.stage.authority.now() + std::time::Duration::from_mins(1);
    let id = world
        .bot
        .delegate("bot", None, json!({ "scope": ["*"], "uses": 1, "expires_at": end }))
        .unwrap();
    let first = issue(&world.bot, json!({ "delegation_id": id })).unwrap();
    let second =
        issue(&world.bot, json!({ "delegation_id": id, "gate_ref": first.commit_id })).unwrap();
    assert_eq!(
        (second.decision, second.expires_at, world.delegation(&id).used),
        (CommitDecision::Allow, end, 1)
    );
    let receipt = world.operator.receipt(first.request_id.as_ref().unwrap()).unwrap();
    assert_eq!(
        offline(&world, &receipt, json!({ "entity_id": "bot" })),
        Err(NotAuthorized::OtherArguments)
    );
}
