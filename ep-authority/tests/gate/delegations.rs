//! Tests of standing approvals and sub-delegations.
//!
//! A test named `weak_spot_N_…` shows that the gate avoids upstream's weakness N.

use ep_core::api::{self, CreateDelegation, ProposeSimilar, VerifyDelegation};
use ep_core::base::grant::MAX_DEPTH;
use ep_core::delegation::DelegationStatus;
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code, DelegationId};
use serde_json::{Value, json};

use crate::callers::{AdminApproval, Admission};
use crate::grants::{dollars, pay, typed};
use crate::keys::problem;
use crate::world::{ALLOW, DENY, ONE_PERSON, TWO_PEOPLE, World, assert_mentions, code};

fn create(world: &World, mut body: Value) -> Result<DelegationId, ep_authority::Error> {
    body["agent_entity_id"] = json!("bot");
    let record = world.agent("boss").0.call(typed::<CreateDelegation>(body))?;
    Ok(record.delegation_id.parse().unwrap())
}

#[test]
fn one_signature_covers_ten_refunds_of_up_to_twenty_within_the_hour() {
    let world = World::new(ONE_PERSON);
    let (dana, in_an_hour) =
        (world.enrol("dana"), world.stage.authority.now() + std::time::Duration::from_hours(1));
    let bounds = dollars(json!({ "cap": 20, "uses": 10, "expires_at": in_an_hour }));
    let id = world.grant(&[&dana], bounds);
    assert_mentions(world.held(&pay(0, 21)), "above its cap of 20 USD");
    for number in 1..=10 {
        world.run(&pay(number, 19.99), Outcome::Succeeded);
    }
    assert_mentions(world.held(&pay(11, 1)), "no uses left");
    let delegation = world.delegation(&id);
    assert_eq!(
        (delegation.status, delegation.spent.to_string()),
        (DelegationStatus::Exhausted, "199.9".to_owned())
    );

    world.grant(&[&dana], dollars(json!({ "cap": 20, "expires_at": in_an_hour })));
    world.pass(3599);
    world.run(&pay(12, 20), Outcome::Succeeded);
    world.pass(1);
    assert_mentions(world.held(&pay(13, 1)), "it expired at");
}

#[test]
fn weak_spot_1_only_people_grant_and_a_grant_can_be_revoked() {
    let world = World::new(ONE_PERSON);
    let own = create(&world, json!({ "scope": ["*"] })).unwrap();
    assert_mentions(world.bot.attempt(&pay(1, 5), Some(&own)).unwrap_err(), "must be signed by");
    let proposal =
        typed::<api::ProposeGrant>(json!({ "agent": "bot", "bounds": { "scope": ["*"] } }));
    assert_eq!(problem(world.bot.0.call(proposal)).0, 403);
    // A grant needs a signature even when an admin key proposes it and the gate has never had an
    // approver.
    assert_eq!(world.propose("bot", json!({ "scope": ["*"] })).unwrap().status, Status::Pending);
    world.held(&pay(2, 5));

    let id = world.grant(&[&world.enrol("dana")], json!({ "scope": ["pay.*"] }));
    let approved = world.ask(&pay(3, 5));
    assert_eq!((approved.status, approved.delegation.as_ref()), (Status::Approved, Some(&id)));
    let statement = world.end(&id).revocation;
    assert_eq!(code(world.bot.consume(&approved.id, &pay(3, 5))), Code::Pending);
    assert_mentions(world.held(&pay(4, 5)), "it was revoked at");
    world.pass(5);
    assert_eq!(world.end(&id).revocation, statement);
}

#[test]
fn weak_spot_2_caps_and_constraints_are_enforced_or_refused() {
    let world = World::new(ALLOW);
    let under =
        |body, action: &Action| world.bot.attempt(action, Some(&create(&world, body).unwrap()));
    assert_mentions(
        under(json!({ "scope": ["*"], "max_value_usd": 10 }), &pay(1, 9999)).unwrap_err(),
        "cap of 10 USD",
    );
    assert_mentions(
        under(json!({ "scope": ["*"], "max_value_usd": 0 }), &pay(2, 0.01)).unwrap_err(),
        "cap of 0 USD",
    );
    under(json!({ "scope": ["*"], "max_value_usd": 0 }), &pay(3, 0)).unwrap();
    let constrained =
        json!({ "scope": ["*"], "constraints": { "when": "args.id == 5", "budget": 7.5 } });
    assert_mentions(under(constrained.clone(), &pay(4, 1)).unwrap_err(), "condition does not hold");
    assert_mentions(under(constrained.clone(), &pay(5, 7.51)).unwrap_err(), "only 7.5 USD");
    under(constrained, &pay(5, 7.5)).unwrap();
    for (constraints, words) in
        [(json!({ "weekdays_only": true }), "weekdays_only"), (json!({ "uses": -1 }), "uses")]
    {
        let refused = create(&world, json!({ "scope": ["*"], "constraints": constraints }));
        assert_mentions(refused.unwrap_err(), words);
    }
}

#[test]
fn a_constraint_binds_the_argument_of_its_name_exactly() {
    let world = World::new(ALLOW);
    let constraints = json!({ "kind": ["airline", "hotel"], "geo": "US", "seat.row": [1, 2.5] });
    let id = create(&world, json!({ "scope": ["*"], "constraints": constraints })).unwrap();
    let book = |kind: &str, row: &str| {
        let args = format!(r#"{{{kind} "geo": "US", "seat": {{"row": {row}}}}}"#);
        world.bot.attempt(&Action::parse("book", &args).unwrap(), Some(&id))
    };
    book(r#""kind": "hotel","#, "1.0").unwrap();
    book(r#""kind": "airline","#, "2.50").unwrap();
    assert_mentions(book(r#""kind": "hotel","#, r#""1""#).unwrap_err(), "seat.row");
    for (kind, words) in [
        ("", "no argument"),
        (r#""kind": "casino","#, "not one of"),
        (r#""kind": "Hotel","#, "not one of"),
        (r#""kind": ["hotel", "casino"],"#, "not one of"),
        (r#""kind": "hotel", "Kind": "casino","#, "letter case"),
        (r#""kind": "hotel", "\u212aind": "casino","#, "letter case"),
    ] {
        assert_mentions(book(kind, "1").unwrap_err(), words);
    }

    let part = |one_of| world.bot.delegate("helper", Some(&id), json!({ "one_of": one_of }));
    let narrower = world.delegation(&part(json!({ "kind": ["hotel"] })).unwrap()).limits.one_of;
    assert_eq!((narrower.len(), narrower["kind"].len()), (3, 1));
    assert_eq!(code(part(json!({ "kind": ["hotel", "casino"] }))), Code::ScopeEscalation);
}

#[test]
fn large_limits_with_the_default_expiry_can_be_proposed_signed_and_used() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let payees = Vec::from_iter((0..256).map(|number| format!("{number:0180}")));
    let bounds = json!({ "scope": ["book"], "one_of": { "to": payees } });
    assert_eq!(world.propose("other", bounds.clone()).unwrap().status, Status::Pending);

    let asked = json!({ "principal": "dana", "agent": "bot", "bounds": bounds });
    let proposal = world.bot.0.call(typed::<api::ProposeDelegation>(asked)).unwrap();
    assert_eq!(world.sign(&dana, &proposal.id).unwrap(), Status::Succeeded);
    world.start(&Action::new("book", &json!({ "to": payees[255] })).unwrap());
}

#[test]
fn weak_spot_3_a_part_only_narrows_ends_with_its_parent_and_confines_nobody() {
    let world = World::new(ONE_PERSON);
    let root = world
        .grant(&[&world.enrol("dana")], dollars(json!({ "cap": 20, "budget": 100, "uses": 5 })));
    let later = world.stage.authority.now() + std::time::Duration::from_hours(25);
    let wider = [
        json!({ "scope": ["*"] }),
        json!({ "cap": 20.01 }),
        json!({ "budget": 101 }),
        json!({ "uses": 6 }),
        json!({ "expires_at": later }),
        json!({ "currency": "JPY" }),
        json!({ "amount_arg": "id" }),
        json!({ "currency_arg": "note" }),
        json!({ "assume_currency": true }),
        json!({ "commands": "any" }),
    ];
    for bounds in wider {
        let name = bounds.as_object().unwrap().keys().next().unwrap().clone();
        let refused = world.bot.delegate("helper", Some(&root), bounds).unwrap_err();
        assert_mentions(refused, &format!("`{name}` would go beyond"));
    }
    let (helper, part) =
        (world.agent("helper"), world.bot.delegate("helper", Some(&root), json!({})).unwrap());
    assert_eq!(
        code(world.agent("thief").delegate("thief", Some(&part), json!({}))),
        Code::NotFound
    );
    helper.attempt(&pay(1, 21), Some(&part)).unwrap_err();
    helper.attempt(&pay(2, 20), Some(&part)).unwrap();
    assert_eq!(world.delegation(&root).budget_left, Some(80.into()));

    world.agent("stranger").delegate("bot", None, json!({ "scope": ["nothing"] })).unwrap();
    world.run(&pay(3, 1), Outcome::Succeeded);
    world.bot.delegate("helper", None, json!({ "scope": ["anything"] })).unwrap();

    world.end(&root);
    assert_mentions(helper.attempt(&pay(4, 1), Some(&part)).unwrap_err(), "it was revoked");
    assert_eq!(world.delegation(&part).status, DelegationStatus::Revoked);
    assert_eq!(code(helper.delegate("other", Some(&part), json!({}))), Code::WrongStatus);
}

#[test]
fn weak_spot_4_wildcards_work_and_an_id_is_of_use_only_to_its_holder() {
    let world = World::new(ALLOW);
    let id = create(&world, json!({ "scope": ["pay.*"], "max_value_usd": 10 })).unwrap();
    let verify = |gate: &ep_client::Connection, mut asked: Value| {
        asked["delegation_id"] = json!(id);
        gate.call(typed::<VerifyDelegation>(asked))
    };
    for (action, is_covered) in [("pay.card", true), ("pay", true), ("payroll", false)] {
        let verdict = verify(&world.bot.0, json!({ "action_type": action })).unwrap();
        assert_eq!((verdict.valid, verdict.action_permitted), (is_covered, Some(is_covered)));
    }
    assert!(
        !verify(&world.bot.0, json!({ "action_type": "pay", "value_usd": 10.5 })).unwrap().valid
    );
    assert_eq!(problem(verify(&world.approvers.0, json!({}))).0, 401);

    let stranger = world.agent("stranger");
    for (presenter, is_valid) in
        [(json!(null), false), (json!("stranger"), false), (json!("bot"), true)]
    {
        let verdict = verify(&stranger.0, json!({ "agent_entity_id": presenter })).unwrap();
        assert_eq!((verdict.valid, verdict.scope, verdict.principal_id), (is_valid, None, None));
    }
    assert_eq!(
        code(stranger.begin_with(&pay(1, 1), |begin| begin.delegation = Some(id.clone()))),
        Code::NotFound
    );
    assert_eq!(code(stranger.0.call(api::GetDelegation::new(id.clone()))), Code::NotFound);
    assert_eq!(code(stranger.0.call(api::RevokeDelegation::new(id.clone()))), Code::NotFound);
    assert_eq!([&stranger.0, &world.bot.0].map(|gate| gate.delegations(true).count()), [0, 1]);
}

#[test]
fn an_amount_that_is_missing_negative_foreign_or_unreadable_is_outside_a_cap() {
    let world =
        World::new("[[rule]]\naction = 'pay.secret'\ndecision = 'signoff'\nsecret = ['amount']");
    world.grant(&[&world.enrol("dana")], dollars(json!({ "cap": 20 })));
    let attempt = |name, args| world.bot.attempt(&Action::parse(name, args).unwrap(), None);
    for outside in [
        r#"{"currency": "USD"}"#,
        r#"{"amount": 5}"#,
        r#"{"amount": -5, "currency": "USD"}"#,
        r#"{"amount": "-5", "currency": "USD"}"#,
        r#"{"amount": 5, "currency": "KWD"}"#,
        r#"{"amount": 5, "currency": null}"#,
        r#"{"amount": "1e1", "currency": "USD"}"#,
        r#"{"amount": [5], "currency": "USD"}"#,
        r#"{"amount": {"@number": "5"}, "currency": "USD"}"#,
        r#"{"amount": 20.000000000000000001, "currency": "USD"}"#,
        r#"{"amount": 20.0000000000000000001, "currency": "USD"}"#,
        r#"{"amount": 1e400, "currency": "USD"}"#,
        "5",
    ] {
        assert_mentions(attempt("pay.card", outside).unwrap_err(), "does not cover this");
    }
    attempt("pay.secret", r#"{"amount": 5, "currency": "USD"}"#).unwrap_err();
    attempt("pay.card", r#"{"amount": "19.90", "currency": "usd"}"#).unwrap();
    let command = ep_core::base::action::Command {
        argv: vec!["rm".to_owned()],
        cwd: "/".to_owned(),
        files: Vec::new(),
    };
    assert_mentions(world.held(&pay(1, 5).run_as(command).unwrap()), "covers no commands");
}

#[test]
fn a_two_person_rule_needs_a_two_person_grant() {
    let world = World::new(
        "[[rule]]\naction = 'pay.*'\nwhen = 'args.amount > 100'\ndecision = 'signoff'\nquorum = 2",
    );
    let (dana, lee) = (world.enrol("dana"), world.enrol("lee"));
    let small = world.grant(&[&dana], dollars(json!({ "cap": 100 })));
    world.run(&pay(1, 100), Outcome::Succeeded);
    world.apply(TWO_PEOPLE);
    assert_mentions(world.held(&pay(2, 100)), "was not signed by any 2");
    world.end(&small);

    let large = world.propose("bot", dollars(json!({ "cap": 500 }))).unwrap().id;
    assert_eq!(world.sign(&dana, &large).unwrap(), Status::Pending);
    world.held(&pay(3, 500));
    assert_eq!(world.sign(&lee, &large).unwrap(), Status::Succeeded);
    world.run(&pay(3, 500), Outcome::Succeeded);

    world.apply("[default]\napprovers = ['kim']");
    assert_mentions(world.held(&pay(4, 1)), "was not signed by kim");
    world.apply(TWO_PEOPLE);
    let hers =
        world.bot.delegate("dana", Some(&DelegationId::granted_by(&large)), json!({})).unwrap();
    world.agent("dana").attempt(&pay(5, 1), Some(&hers)).unwrap_err();
    world.operator.revoke(&typed(json!({ "approver": "lee" }))).unwrap();
    assert_mentions(world.held(&pay(6, 1)), "it was revoked");
}

#[test]
fn a_grant_lifts_no_denial_doubt_freeze_or_unreadable_once() {
    let world = World::new(ONE_PERSON);
    let id = world.grant(&[&world.enrol("dana")], json!({ "scope": ["*"] }));
    world.run(&pay(1, 5), Outcome::Failed);
    assert_mentions(world.held(&pay(1, 5)), "may have taken effect");
    world.apply("[[rule]]\naction = '*'\ndecision = 'signoff'\nonce = 'args.absent'");
    world.held(&pay(2, 5));
    world.apply(DENY);
    assert_eq!(world.withheld(&world.bot, &pay(3, 5)), Code::PolicyDenied);
    world.apply(ALLOW);
    world.run(&pay(4, 5), Outcome::Succeeded);
    world.apply(ONE_PERSON);
    world.operator.freeze(None).unwrap();
    assert_eq!(world.withheld(&world.bot, &pay(5, 5)), Code::Frozen);
    assert_eq!(world.delegation(&id).used, 1);
}

#[test]
fn budget_comes_back_only_while_a_run_counts_as_not_executed() {
    let world = World::new(ONE_PERSON);
    let id = world.grant(&[&world.enrol("dana")], dollars(json!({ "budget": 30 })));
    let left = || world.delegation(&id).budget_left.unwrap().to_string();
    world.run(&pay(1, 30), Outcome::NotExecuted);
    world.run(&pay(2, 0.1), Outcome::Failed);
    world.run(&pay(3, 0.2), Outcome::Unknown);
    assert_eq!(left(), "29.7");

    let silent = world.start(&pay(4, 29.7));
    world.pass(11);
    assert_mentions(world.held(&pay(5, 1)), "budget is spent");
    drop(world.operator.resolve(&silent.id, false, None, AdminApproval::Admin).unwrap());
    world.run(&pay(6, 20), Outcome::Succeeded);
    assert_eq!(
        (left(), world.audit(&world.export(), None).unwrap().overdrawn),
        ("9.7".to_owned(), vec![])
    );
    world.bot.report(&silent, Outcome::Succeeded, None).unwrap();
    assert_eq!(
        (left(), world.audit(&world.export(), None).unwrap().overdrawn),
        ("0".to_owned(), vec![id.clone()])
    );
    world.held(&pay(7, 1));
}

#[test]
fn a_named_delegation_binds_what_the_policy_allows_and_what_people_sign() {
    let world = World::new(ONE_PERSON);
    let (dana, id) = (
        world.enrol("dana"),
        create(&world, json!({ "scope": ["*"], "constraints": { "budget": 10 } })).unwrap(),
    );
    let signed = |action: &Action| {
        let Admission::Withheld(request) =
            world.bot.begin_with(action, |begin| begin.delegation = Some(id.clone())).unwrap()
        else {
            panic!("it ran")
        };
        world.sign(&dana, &request.id).unwrap();
        request.id
    };
    let (first, second) = (signed(&pay(1, 8)), signed(&pay(2, 8)));
    world.bot.consume(&first, &pay(1, 8)).unwrap();
    // Dana must sign again: when she signed, she was not told that this would exceed the budget.
    assert_eq!(code(world.bot.consume(&second, &pay(2, 8))), Code::Pending);
    world.sign(&dana, &second).unwrap();
    world.bot.consume(&second, &pay(2, 8)).unwrap();
    assert_eq!(world.delegation(&id).spent, 8.into());
    assert!(world.verify(&first).valid() && world.verify(&second).valid());
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn others_like_it_keep_every_argument_that_was_not_set_free() {
    let world = World::new(TWO_PEOPLE);
    let people = [world.enrol("dana"), world.enrol("lee")];
    let send = |args: Value| Action::new("send", &args).unwrap();
    let first = world.ask(&send(json!({ "id": 1, "amount": 12.5, "@to": { "rate": 0.5 } })));
    let propose = |cap| {
        let similar =
            json!({ "minutes": 60, "uses": 3, "varying": ["id"], "cap": cap, "currency": "EUR" });
        world
            .approvers
            .0
            .call(typed::<ProposeSimilar>(json!({ "link": first.link(), "similar": similar })))
    };
    assert_mentions(propose(12).unwrap_err(), "leave out this request");
    let proposal = propose(20).unwrap();
    assert_eq!(proposal.agent.as_str(), "bot");
    assert_eq!(
        people.each_ref().map(|person| world.sign(person, &proposal.id).unwrap()),
        [Status::Pending, Status::Succeeded]
    );

    assert_eq!(world.bot.poll(&first).unwrap().unwrap().status, Status::Approved);
    world.run(&send(json!({ "id": 2, "amount": 20, "@to": { "rate": 0.5 } })), Outcome::Succeeded);
    world.held(&send(json!({ "id": 3, "amount": 1, "@to": { "rate": 0.6 } })));
    world.held(&send(json!({ "id": 3, "amount": 1, "@to": { "rate": 0.5 }, "also": 1 })));
    let other = world.agent("other");
    other
        .attempt(&send(json!({ "id": 3, "amount": 1, "@to": { "rate": 0.5 } })), None)
        .unwrap_err();
}

#[test]
fn a_grant_that_does_not_fit_hides_none_that_does() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let grants = [1, 2, 3].map(|id| {
        world.grant(&[&dana], json!({ "scope": ["pay.card"], "when": format!("args.id == {id}") }))
    });
    let broad =
        world.grant(&[&dana], json!({ "scope": ["*"], "when": "[4].exists(id, id == args.id)" }));
    let used = [1, 2, 3, 4].map(|id| world.ask(&pay(id, 1)).delegation.unwrap());
    assert_eq!(used[..], [&grants[..], &[broad]].concat());
    world.held(&pay(5, 1));
}

#[test]
fn limits_that_cannot_be_understood_are_named() {
    let world = World::new(ONE_PERSON);
    let make = |bounds: Value| {
        let asked = json!({ "agent": "helper", "bounds": bounds }).to_string();
        let asked =
            serde_json::from_str::<api::Delegate>(&asked).map_err(|error| error.to_string())?;
        world.bot.0.call(asked).map_err(|error| error.to_string())
    };
    for (bounds, words) in [
        (json!({}), "scope: it needs"),
        (json!({ "scope": ["pay*"] }), r#""pay*" is not"#),
        (json!({ "scope": ["pay..card"] }), r#""pay..card" is not"#),
        (json!({ "scope": ["ep.admin.*"] }), "cannot be delegated"),
        (json!({ "scope": ["a"], "capp": 5 }), "capp"),
        (json!({ "scope": ["a"], "cap": 5 }), "currency: a cap"),
        (json!({ "scope": ["a"], "currency": "USD" }), "limits nothing"),
        (dollars(json!({ "cap": -1 })), "not negative"),
        (dollars(json!({ "cap": "1,000" })), "an amount is"),
        (json!({ "scope": ["a"], "expires_at": "tomorrow" }), "a time is written"),
        (json!({ "scope": ["a"], "expires_at": "2020-01-01T00:00:00Z" }), "already passed"),
        (json!({ "scope": ["a"], "expires_at": "2999-01-01T00:00:00Z" }), "366 days"),
        (json!({ "scope": ["a"], "when": "amount < 5" }), "when: `amount` is not defined"),
        (json!({ "scope": ["a"], "when": "args.list.all(x, x > 0)" }), "may not loop"),
        (json!({ "scope": ["a"], "when": "size(args.text + args.text) > 0" }), "may not loop"),
    ] {
        assert_mentions(make(bounds).unwrap_err(), words);
    }
    let plain =
        "has(args.to) && args.to in ['a', 'b'] && args.n * 2 <= -5 || !agent.startsWith('x')";
    let mut id = make(json!({ "scope": ["a"], "when": plain })).unwrap().id;
    let helper = world.agent("helper");
    for _ in 1..MAX_DEPTH {
        id = helper.delegate("helper", Some(&id), json!({})).unwrap();
    }
    assert_mentions(helper.delegate("helper", Some(&id), json!({})).unwrap_err(), "at most 8");
}

#[test]
fn a_signature_that_no_longer_suffices_does_not_ride_free_on_a_grant() {
    let world = World::new(ONE_PERSON);
    let (dana, lee) = (world.enrol("dana"), world.enrol("lee"));
    let ids = [1, 2].map(|id| world.approved(&pay(id, 5), &[&dana]));
    world.apply(TWO_PEOPLE);
    let id = world.grant(&[&dana, &lee], json!({ "scope": ["*"], "uses": 1 }));
    world.bot.consume(&ids[0], &pay(1, 5)).unwrap();
    assert_eq!(
        (world.delegation(&id).used, code(world.bot.consume(&ids[1], &pay(2, 5)))),
        (1, Code::Pending)
    );
}

#[test]
fn a_rejected_action_is_not_lifted_under_another_name() {
    let world = World::new(ONE_PERSON);
    world.operator.reject(&world.ask(&pay(1, 5)).id, None).unwrap();
    let root = world.grant(&[&world.enrol("dana")], json!({ "scope": ["*"] }));
    let part = world.bot.delegate("helper", Some(&root), json!({})).unwrap();
    let runs = [1, 2].map(|id| world.agent("helper").attempt(&pay(id, 5), Some(&part)).is_ok());
    assert_eq!(runs, [false, true]);
}

#[test]
fn a_new_grant_approves_first_the_request_that_it_came_from_and_no_more_than_fit() {
    let world = World::new(ONE_PERSON);
    let (older, chosen) = (world.ask(&pay(1, 5)), {
        world.pass(1);
        world.ask(&pay(2, 5))
    });
    let propose = |request: &ep_core::gate::RequestView| {
        let similar = json!({ "minutes": 5, "uses": 1, "varying": ["id"] });
        world
            .approvers
            .0
            .call(typed::<ProposeSimilar>(json!({ "link": request.link(), "similar": similar })))
    };
    world.sign(&world.enrol("dana"), &propose(&chosen).unwrap().id).unwrap();
    assert_eq!(
        [world.status(&older.id), world.status(&chosen.id)],
        [Status::Pending, Status::Approved]
    );
    let wildcard = world.ask(&Action::new("*", &json!({ "id": 1 })).unwrap());
    assert_mentions(propose(&wildcard).unwrap_err(), "scope");
}

#[test]
fn an_agents_condition_cannot_make_a_decision_slow() {
    let world = World::new(ALLOW);
    let when = ["args == args"; 20].join(" && ");
    let id = world.bot.delegate("bot", None, json!({ "scope": ["*"], "when": when })).unwrap();
    let attempt =
        |bytes| world.bot.attempt(&Action::new("a", &"x".repeat(bytes)).unwrap(), Some(&id));
    attempt(1000).unwrap();
    assert_mentions(attempt(100_000).unwrap_err(), "reads too much");
}

#[test]
fn a_mint_is_held_to_delegations_each_time_that_it_is_repeated() {
    let world = World::new(ONE_PERSON);
    world.grant(
        &[&world.enrol("dana")],
        json!({ "scope": ["pay"], "when": "!has(args.risk_flags)" }),
    );
    let mint = |name: &str, value: Value| {
        let body = json!({ "action_type": "pay", "target_resource_id": "1", name: value });
        world.bot.0.call(typed::<api::Mint>(body)).unwrap().decision
    };
    let narrow = json!(create(&world, json!({ "scope": ["other"] })).unwrap());
    let decisions = [
        mint("display_summary", json!("a")),
        mint("risk_flags", json!(["fraud"])),
        mint("delegation_id", narrow),
    ];
    assert_eq!(decisions, ["allow", "allow_with_signoff", "allow_with_signoff"]);
}
