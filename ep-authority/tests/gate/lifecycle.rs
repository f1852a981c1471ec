//! Tests of a request's lifecycle: what a repeated request returns, and what is checked again at
//! consumption.

use ep_authority::Error;
use ep_core::api::Lease;
use ep_core::evidence::{Demands, Format, NotAuthorized};
use ep_core::gate::{LEASE, Outcome, Status};
use ep_core::{Action, Code};

use crate::callers::{AdminApproval, Admission};
use crate::world::{
    ALLOW, ALLOW_ONCE, DENY, ONE_PERSON, TWO_PEOPLE, World, assert_mentions, code, refund,
};

const LEASE_SECONDS: i64 = LEASE.as_secs() as i64;

#[test]
fn a_settled_request_makes_way_for_a_new_one() {
    let world = World::new(ALLOW);
    let ran = [Outcome::Succeeded, Outcome::NotExecuted, Outcome::Succeeded]
        .map(|outcome| world.run(&refund(1, 40), outcome));
    assert!(ran[0] != ran[1] && ran[1] != ran[2]);

    world.apply(ONE_PERSON);
    let cancelled = world.bot.cancel(&world.ask(&refund(1, 40)).id).unwrap();
    let expired = world.ask(&refund(1, 40));
    world.pass(4 * 3600);
    let fresh = world.ask(&refund(1, 40));
    let statuses = [&cancelled.id, &expired.id, &fresh.id].map(|id| world.status(id));
    assert_eq!(statuses, [Status::Cancelled, Status::Expired, Status::Pending]);
}

#[test]
fn a_running_action_is_refused_for_as_long_as_its_lease_is_renewed() {
    let world = World::new(ALLOW);
    let lease = world.start(&refund(1, 40));
    let renew = || world.bot.renew(std::slice::from_ref(&lease)).unwrap();
    for _ in 0..3 {
        world.pass(LEASE_SECONDS - 1);
        assert_eq!(world.withheld(&world.agent("another"), &refund(1, 40)), Code::InProgress);
        assert_eq!(renew(), 1);
    }
    world.pass(LEASE_SECONDS);
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::Pending);
    assert_eq!(world.status(&lease.id), Status::Unknown);
    assert_eq!((renew(), world.status(&lease.id)), (1, Status::Running));
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::InProgress);
}

#[test]
fn a_lapsed_run_stays_unknown_once_a_retry_has_begun_or_its_holder_has_given_up() {
    let world = World::new(ALLOW);
    let (retried, given_up) = (world.start(&refund(1, 40)), world.start(&refund(2, 40)));
    world.pass(LEASE_SECONDS);
    let retry = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    world.bot.consume(&retry, &refund(1, 40)).unwrap();
    world.bot.report(&given_up, Outcome::Unknown, None).unwrap();
    assert_eq!(world.bot.renew(&[retried.clone(), given_up.clone()]).unwrap(), 0);
    assert_eq!([&retried.id, &given_up.id].map(|id| world.status(id)), [Status::Unknown; 2]);
    assert_eq!(world.operator.get(&retried.id).unwrap().retried_by, Some(retry));
}

#[test]
fn a_late_success_settles_the_doubt_and_stops_the_retry() {
    let world = World::new(ALLOW);
    let lease = world.start(&refund(1, 40));
    world.pass(LEASE_SECONDS);
    let retry = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    world.bot.report(&lease, Outcome::Succeeded, None).unwrap();
    assert_eq!(code(world.bot.consume(&retry, &refund(1, 40))), Code::AlreadyDone);
    assert_eq!(code(world.bot.report(&lease, Outcome::NotExecuted, None)), Code::WrongStatus);
}

#[test]
fn a_stopped_retry_stays_stopped_however_often_it_is_asked_for() {
    let world = World::new(ALLOW);
    let lease = world.start(&refund(1, 40));
    world.pass(LEASE_SECONDS);
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::Pending);
    world.bot.report(&lease, Outcome::Succeeded, None).unwrap();
    for _ in 0..3 {
        assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::AlreadyDone);
    }
    world.pass(4 * 3600);
    assert_eq!(world.status(&world.start(&refund(1, 40)).id), Status::Running);
}

#[test]
fn the_holders_word_replaces_a_persons_belief_that_nothing_happened() {
    let world = World::new(ALLOW_ONCE);
    let lease = world.start(&refund(1, 40));
    world.pass(LEASE_SECONDS);
    let _ = world.operator.resolve(&lease.id, false, None, AdminApproval::Signoff).unwrap();
    world.bot.report(&lease, Outcome::Succeeded, None).unwrap();
    assert_eq!(world.withheld(&world.bot, &refund(1, 41)), Code::OnceSpent);
}

#[test]
fn a_failure_cannot_be_talked_away_by_its_holder_or_anyone_else() {
    let world = World::new(ALLOW);
    let lease = world.start(&refund(1, 40));
    let forged = Lease::new(lease.id.clone(), ep_authority::random_secret().unwrap());
    assert_eq!(code(world.bot.report(&forged, Outcome::NotExecuted, None)), Code::NotLeaseHolder);
    world.bot.report(&lease, Outcome::Failed, None).unwrap();
    assert_eq!(code(world.bot.report(&lease, Outcome::NotExecuted, None)), Code::WrongStatus);
}

#[test]
fn a_doubt_lasts_until_a_retry_succeeds() {
    let world = World::new(ALLOW);
    let dana = world.enrol("dana");
    world.run(&refund(1, 40), Outcome::Unknown);
    for (outcome, doubts) in
        [(Outcome::NotExecuted, 1), (Outcome::Failed, 1), (Outcome::Succeeded, 2)]
    {
        assert_eq!(world.ask(&refund(1, 40)).doubts.len(), doubts);
        world.approved(&refund(1, 40), &[&dana]);
        world.run(&refund(1, 40), outcome);
    }
    world.run(&refund(1, 40), Outcome::Succeeded);
}

#[test]
fn a_doubt_that_arises_after_signing_needs_a_new_signature() {
    let world = World::new(&ALLOW_ONCE.replace("allow", "signoff"));
    let dana = world.enrol("dana");
    let (_, second) =
        (world.approved(&refund(1, 40), &[&dana]), world.approved(&refund(1, 41), &[&dana]));
    let lease = world.start(&refund(1, 40));
    assert_eq!(
        (code(world.bot.consume(&second, &refund(1, 41))), world.status(&second)),
        (Code::InProgress, Status::Approved)
    );
    world.bot.report(&lease, Outcome::Failed, None).unwrap();
    assert_eq!(code(world.bot.consume(&second, &refund(1, 41))), Code::Pending);
    world.sign(&dana, &second).unwrap();
    world.run(&refund(1, 41), Outcome::Succeeded);
    assert_mentions(world.operator.receipt(&second).unwrap().get("contexts"), lease.id.as_str());
}

#[test]
fn repeatable_lifts_the_holds_but_not_once() {
    let world = World::new(&format!("{ALLOW}repeatable = true"));
    let _running = world.start(&refund(1, 40));
    for outcome in [Outcome::Unknown, Outcome::Failed, Outcome::Succeeded] {
        world.run(&refund(1, 40), outcome);
    }
    world.apply(&format!("{ALLOW_ONCE}repeatable = true"));
    world.run(&refund(2, 40), Outcome::Failed);
    assert_eq!(world.withheld(&world.bot, &refund(2, 40)), Code::Pending);
}

#[test]
fn once_holds_across_spellings_agents_and_policy_edits() {
    let world = World::new(ALLOW_ONCE);
    world.run(&refund(12, 40), Outcome::NotExecuted);
    let spent = world.run(&refund(12, 40), Outcome::Succeeded);
    world.apply(
        "[[rule]]\nname = 'new'\naction = 'refund'\ndecision = 'signoff'\nonce = 'args.payment'",
    );
    let again = world
        .agent("another")
        .request(&Action::parse("refund", r#"{"payment": "12"}"#).unwrap(), None)
        .unwrap();
    assert_eq!(again.refusal.as_ref().unwrap().code, Code::OnceSpent);
    assert_mentions(again, spent.as_str());
    world.apply(ALLOW_ONCE);
    world.run(&Action::parse("charge", r#"{"id": 12}"#).unwrap(), Outcome::Succeeded);
}

#[test]
fn every_call_that_found_a_request_stays_tied_to_it() {
    let world = World::new(ONE_PERSON);
    let ids =
        ["first", "retry"].map(|call| world.bot.request(&refund(1, 40), Some(call)).unwrap().id);
    world.sign(&world.enrol("dana"), &ids[0]).unwrap();
    world.run(&refund(1, 40), Outcome::Succeeded);
    for call in ["first", "retry"] {
        assert_eq!(
            world.bot.request(&refund(1, 40), Some(call)).unwrap().status,
            Status::Succeeded
        );
    }
    assert_eq!(world.bot.request(&refund(1, 41), Some("first")).unwrap().status, Status::Pending);
}

#[test]
fn a_passing_denial_does_not_use_up_a_call_id() {
    let world = World::new(ALLOW);
    world.edit_policy("broken");
    assert!(matches!(world.bot.begin(&refund(1, 40), Some("call")), Ok(Admission::Withheld(_))));
    world.edit_policy(ALLOW);
    assert!(matches!(world.bot.begin(&refund(1, 40), Some("call")), Ok(Admission::Granted(_))));
}

#[test]
fn a_stricter_policy_stops_what_was_approved() {
    let stricter = [
        (DENY, Code::PolicyDenied),
        (TWO_PEOPLE, Code::Pending),
        ("[default]\napprovers = ['lee']", Code::Pending),
        ("[default]\nexpires = '1m'", Code::Expired),
        ("not a policy", Code::PolicyUnreadable),
    ];
    for (policy, expected) in stricter {
        for first in [ONE_PERSON, "[[rule]]\naction = '*'\ndecision = 'allow'"] {
            let world = World::new(first);
            let id = world.ask(&refund(1, 40)).id;
            assert_eq!(world.sign(&world.enrol("dana"), &id).is_ok(), first == ONE_PERSON);
            world.pass(60);
            world.edit_policy(policy);
            assert_eq!(code(world.bot.consume(&id, &refund(1, 40))), expected, "{policy}");
        }
    }
}

#[test]
fn signatures_survive_a_policy_that_was_broken_or_merely_reworded() {
    let world = World::new(ONE_PERSON);
    let id = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    let asked_under = world.operator.policy().unwrap().hash();
    world.edit_policy("broken");
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::PolicyUnreadable);
    world.edit_policy("[[rule]]\nname = 'reworded'\naction = '*'\ndecision = 'signoff'");
    assert_eq!(world.run(&refund(1, 40), Outcome::Succeeded), id);
    assert!(world.verify(&id).valid());
    assert_mentions(world.operator.receipt(&id).unwrap(), &asked_under.to_string());
}

#[test]
fn a_looser_policy_releases_a_request_only_when_its_agent_asks_again() {
    let world = World::new(ONE_PERSON);
    let id = world.ask(&refund(1, 40)).id;
    world.apply(ALLOW);
    assert_eq!(
        (world.status(&id), code(world.bot.consume(&id, &refund(1, 40)))),
        (Status::Pending, Code::Pending)
    );
    assert_eq!(world.run(&refund(1, 40), Outcome::Succeeded), id);
    assert_eq!(world.verify(&id).format(), Format::Receipt);
}

#[test]
fn losing_or_emptying_the_policy_file_never_means_no_policy() {
    let world = World::new(DENY);
    world.edit_policy(DENY);
    std::fs::remove_file(world.file("policy.toml")).unwrap();
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::PolicyDenied);
    world.edit_policy("\n");
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::PolicyUnreadable);
    assert_mentions(world.operator.apply_policy("").unwrap_err(), "is empty");
    world.apply("[default]");
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::Pending);
}

#[test]
fn an_agent_reaches_only_its_own_requests_and_no_administration() {
    let world = World::new(ALLOW);
    let (id, other) = (world.ask(&refund(1, 40)).id, world.agent("another"));
    let answers = [
        code(other.get(&id)),
        code(other.consume(&id, &refund(1, 40))),
        code(other.cancel(&id)),
        code(other.receipt(&id)),
    ];
    assert_eq!(answers, [Code::NotFound; 4]);
    assert!(matches!(
        other.request(&Action::parse("ep.admin.unfreeze", "{}").unwrap(), None),
        Err(Error::Invalid(_))
    ));
    assert!(world.stage.authority.agent("ep:operator".parse().unwrap()).is_err());
}

#[test]
fn a_secret_reaches_no_file_and_only_its_initiator_can_check_it() {
    let world = World::new(&format!("{ALLOW}secret = ['card.number']"));
    let pay = |number: &str| {
        Action::parse("pay", &format!(r#"{{"card": {{"number": "{number}"}}}}"#)).unwrap()
    };
    let id = world.ask(&pay("4111-1111")).id;
    assert_eq!(code(world.bot.consume(&id, &pay("4222-2222"))), Code::ActionMismatch);
    world.run(&pay("4111-1111"), Outcome::Succeeded);

    let report = world.verify(&id);
    let demands =
        Demands { secret_key: world.bot.get(&id).unwrap().secret_key, ..Demands::at_any_time() };
    assert_eq!(report.authorizes(&pay("4111-1111"), &demands), Ok(()));
    assert_eq!(report.authorizes(&pay("4222-2222"), &demands), Err(NotAuthorized::OtherArguments));
    assert_eq!(
        report.authorizes(&pay("4111-1111"), &Demands::at_any_time()),
        Err(NotAuthorized::SecretKeyNeeded)
    );
    assert!(world.operator.get(&id).unwrap().secret_key.is_none());

    world.edit_policy("broken");
    assert!(world.ask(&pay("4111-1111")).parameters.is_none());
    for file in std::fs::read_dir(world.stage.authority.home()).unwrap() {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap())
                .contains("4111-1111")
        );
    }
}

#[test]
fn the_largest_and_deepest_arguments_go_all_the_way() {
    let world = World::new(ONE_PERSON);
    let deep = format!("{}1.5{}", "[".repeat(47), "]".repeat(47));
    let action = Action::parse(
        "upload",
        &format!(r#"{{"deep": {deep}, "text": "{}"}}"#, "x".repeat((1 << 20) - 200)),
    )
    .unwrap();
    let id = world.approved(&action, &[&world.enrol("dana")]);
    world.run(&action, Outcome::Succeeded);
    world.apply(ALLOW);
    for id in [id, world.run(&action, Outcome::Succeeded)] {
        assert_eq!(world.verify(&id).authorizes(&action, &Demands::at_any_time()), Ok(()));
    }
    assert!(world.audit(&world.export(), None).is_ok());
}

#[test]
fn no_argument_name_means_anything_to_the_store() {
    let world = World::new(ALLOW);
    let args = r#"{"a": {"$serde_json::private::RawValue": "1"}, "b": {"$serde_json::private::Number": "1"}}"#;
    let action = Action::parse("pay", args).unwrap();
    assert_eq!(
        world
            .verify(&world.run(&action, Outcome::Succeeded))
            .authorizes(&action, &Demands::at_any_time()),
        Ok(())
    );
}

#[test]
fn a_call_that_a_freeze_ended_can_be_made_again() {
    let world = World::new(ONE_PERSON);
    let ask = || world.bot.request(&refund(1, 40), Some("call")).unwrap();
    let first = ask();
    world.operator.freeze(None).unwrap();
    let _ = world.operator.unfreeze(AdminApproval::Signoff).unwrap();
    let second = ask();
    assert_eq!(
        (second.status, second.id == first.id, ask().id == second.id),
        (Status::Pending, false, true)
    );
}

#[test]
fn reordering_rules_or_shortening_the_deadline_keeps_signatures() {
    let rule =
        |name| format!("[[rule]]\naction = '*'\ndecision = 'signoff'\napprovers = ['{name}']\n");
    let world = World::new(&(rule("dana") + &rule("lee")));
    let asked = world.ask(&refund(1, 40));
    world.sign(&world.enrol("dana"), &asked.id).unwrap();
    world.apply(&format!("[default]\nexpires = '1h'\n{}{}", rule("lee"), rule("dana")));
    assert_eq!(world.sign(&world.enrol("lee"), &asked.id).unwrap(), Status::Approved);
    assert_eq!(
        world.operator.get(&asked.id).unwrap().expires_at.since(asked.requested_at).as_secs(),
        3600
    );
    assert!(world.verify(&world.run(&refund(1, 40), Outcome::Succeeded)).valid());
}
