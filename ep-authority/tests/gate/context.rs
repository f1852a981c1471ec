//! Tests of an action's context: facts from the program, which are signed with the arguments.

use ep_core::api::{Erasable, ProposeSimilar};
use ep_core::base::action::MAX_BYTES;
use ep_core::evidence::{Demands, NotAuthorized};
use ep_core::gate::Outcome;
use ep_core::{Action, Code, Json, object};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::grants::typed;
use crate::world::{ALLOW, ONE_PERSON, World, assert_mentions, code, refund};

pub(crate) fn in_context(context: &str) -> Action {
    refund(1, 40).with_context(Json::parse(context).unwrap()).unwrap()
}

#[test]
fn an_approval_and_its_receipt_cover_one_context() {
    let world = World::new(ONE_PERSON);
    let action = in_context(r#"{"user": "ann", "credit": 0.10, "@secret": 1152921504606846977}"#);
    let id = world.approved(&action, &[&world.enrol("dana")]);
    let others = [refund(1, 40), in_context(r#"{"user": "bob"}"#)];
    for other in &others {
        assert_ne!(world.ask(other).id, id);
        assert_eq!(code(world.bot.consume(&id, other)), Code::ActionMismatch);
    }
    let request = world.bot.consume(&id, &action).unwrap().request;
    assert!(request.is_for(&action) && !others.iter().any(|other| request.is_for(other)));

    let (report, audit) = (world.verify(&id), Demands::at_any_time());
    assert_eq!(report.authorizes(&action, &audit), Ok(()));
    for other in &others {
        assert_eq!(report.authorizes(other, &audit), Err(NotAuthorized::OtherContext));
    }
}

#[test]
fn a_grant_can_test_the_context_and_is_not_offered_without_that() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let [ann, bob] = [r#"{"user": "ann"}"#, r#"{"user": "bob"}"#].map(in_context);
    let page = world.operator.page(&world.ask(&bob).id).unwrap();
    assert!(!page.is_delegable);
    let similar = json!({ "link": page.link, "similar": { "minutes": 60, "uses": 5 } });
    let refused = world.approvers.0.call(typed::<ProposeSimilar>(similar)).unwrap_err();
    assert_mentions(refused, "has a context");

    world.grant(&[&dana], json!({ "scope": ["refund"], "when": "context.user == 'ann'" }));
    world.start(&ann);
    assert_eq!(world.withheld(&world.bot, &bob), Code::Pending);
}

#[test]
fn an_empty_context_is_none_and_leaves_no_trace() {
    let world = World::new(ALLOW);
    assert_eq!(in_context("{}"), refund(1, 40));
    let id = world.run(&in_context("{}"), Outcome::Succeeded);
    assert!(!world.operator.receipt(&id).unwrap().to_string().contains("context"));
    let claimed = world.verify(&id).authorizes(&in_context(r#"{"a": 1}"#), &Demands::at_any_time());
    assert_eq!(claimed, Err(NotAuthorized::OtherContext));
}

#[test]
fn a_context_is_an_object_within_the_actions_size() {
    assert_mentions(refund(1, 40).with_context("ann".into()).unwrap_err(), "must be an object");
    let large = object! { "text": "x".repeat(MAX_BYTES) };
    assert_mentions(refund(1, 40).with_context(large.into()).unwrap_err(), "the limit is");
}

#[test]
fn erasing_a_request_erases_its_context() {
    let world = World::new(ALLOW);
    let id = world.run(&in_context(r#"{"user": "ann@example.com"}"#), Outcome::Succeeded);
    let is_kept = || world.export().concat().contains("ann@example.com");
    assert!(is_kept());
    let _ = world.operator.erase(Erasable::Request(id.clone()), AdminApproval::Admin).unwrap();
    assert!(!is_kept() && world.operator.get(&id).unwrap().context.is_none());
}
