//! Tests of actions that are too large, or too slow to evaluate, for the write lock.

use ep_core::api::Erasable;
use ep_core::evidence::Demands;
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::world::{ALLOW, ONE_PERSON, World, assert_mentions, code, refund};

/// With [`list`] of 100, this outlasts a quick evaluation, and ends well within the limit of a second.
const LOOP: &str = "args.items.all(a, args.items.exists(b, b == a))";

fn list(length: u64) -> Action {
    Action::new("check", &json!({ "items": Vec::from_iter(0..length) })).unwrap()
}

fn large(id: u64) -> Action {
    Action::new("send", &json!({ "id": id, "card": "card 4111", "body": "é".repeat(40_000) }))
        .unwrap()
}

#[test]
fn a_large_action_is_signed_run_proved_and_erased() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let id = world.ask(&large(1)).id;
    assert_eq!(world.ask(&large(1)).id, id);
    assert_eq!(
        world.operator.pending().unwrap()[0].parameters,
        world.bot.get(&id).unwrap().parameters
    );
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Approved);
    assert_eq!(code(world.bot.consume(&id, &large(2))), Code::ActionMismatch);
    let run = world.bot.consume(&id, &large(1)).unwrap();
    world.bot.report(&run.lease, Outcome::Succeeded, None).unwrap();
    assert_eq!(world.verify(&id).authorizes(&large(1), &Demands::at_any_time()), Ok(()));
    world.audit(&world.export(), None).unwrap();

    let _ = world.operator.erase(Erasable::Request(id.clone()), AdminApproval::Admin).unwrap();
    assert_eq!(world.bot.get(&id).unwrap().parameters, None);
    assert!(!world.export().concat().contains("card 4111"));
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn what_was_prepared_under_an_earlier_policy_is_not_used() {
    let world = World::embedded(ALLOW);
    world.run(&refund(1, 40), Outcome::Succeeded);
    world.edit_policy(format!("{ALLOW}secret = ['card']"));
    let id = world.run(&large(1), Outcome::Succeeded);
    assert!(world.bot.get(&id).unwrap().parameters.unwrap().has_secrets());
    assert!(!world.export().concat().contains("card 4111"));

    world.edit_policy(format!("{ALLOW}[[rule]]\naction = '*'\ndecision = 'deny'\nwhen = '{LOOP}'"));
    assert_eq!(world.withheld(&world.bot, &list(100)), Code::PolicyDenied);
}

#[test]
fn a_slow_condition_gets_its_full_time_wherever_it_is_evaluated() {
    let world = World::new(&format!("{ALLOW}when = '{LOOP}'"));
    let id = world.approved(&list(100), &[]);
    world.bot.consume(&id, &list(100)).unwrap();

    let too_slow = world.ask(&list(50_000));
    assert_eq!(too_slow.status, Status::Pending);
    assert_mentions(too_slow.refusal.unwrap(), "its condition takes");
}

#[test]
fn a_grant_with_a_slow_condition_covers_pending_and_new_requests() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let waiting = [100, 101].map(|length| world.ask(&list(length)).id);
    world.grant(&[&dana], json!({ "scope": ["check"], "when": LOOP }));
    assert_eq!(waiting.map(|id| world.status(&id)), [Status::Approved; 2]);
    world.run(&list(102), Outcome::Succeeded);
}

#[test]
fn a_grant_is_signed_whatever_mix_of_requests_is_pending() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let mut ids = Vec::new();
    for n in 0..24 {
        ids.extend([large(n), refund(n, 40)].map(|action| world.ask(&action).id));
        world.pass(1);
    }
    world.grant(&[&dana], json!({ "scope": ["send", "refund"], "when": "args.id >= 0" }));
    assert_eq!(world.status(&ids[0]), Status::Approved);
    assert!(ids.iter().skip(1).step_by(2).all(|id| world.status(id) == Status::Approved));
    world.run(&large(23), Outcome::Succeeded);
}

#[test]
fn a_page_shows_any_number_of_large_runs_in_doubt() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    for _ in 0..14 {
        let run = world.bot.consume(&world.approved(&large(1), &[&dana]), &large(1)).unwrap();
        world.bot.report(&run.lease, Outcome::Failed, None).unwrap();
    }
    let page = world.operator.page(&world.ask(&large(1)).id).unwrap();
    assert_eq!(page.earlier.iter().filter(|run| run.parameters.is_some()).count(), 14);
}
