//! Tests of escalation: more people may sign a request that has waited.

use ep_core::api::ListRequests;
use ep_core::gate::Status;
use ep_core::ledger::EventKind;
use ep_core::{Code, RequestId};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::world::{Person, World, assert_mentions, refund};

const RULE: &str = "[[rule]]\naction = 'refund'\ndecision = 'signoff'\n";
const TO_KIM: &str = "escalate = { after = '15m', to = ['kim'] }\n";

/// A gate where dana and lee sign refunds under the keys `more`, and kim may after 15 minutes.
fn team(more: &str) -> (World, [Person; 3]) {
    let world = World::new(&format!("{RULE}approvers = ['dana', 'lee']\n{TO_KIM}{more}"));
    let people = ["dana", "lee", "kim"].map(|name| world.enrol(name));
    (world, people)
}

fn escalations(world: &World, id: &RequestId) -> usize {
    let history = world.operator.history(id).unwrap();
    history.iter().filter(|entry| EventKind::of(entry) == Some(EventKind::Escalated)).count()
}

#[test]
fn more_people_may_sign_after_the_wait_and_earlier_signatures_stand() {
    let (world, [dana, _, kim]) = team("quorum = 2");
    let id = world.ask(&refund(1, 40)).id;
    world.sign(&dana, &id).unwrap();
    let before = world.operator.page(&id).unwrap();

    world.pass(899);
    assert_mentions(world.sign(&kim, &id).unwrap_err(), "only once the request has escalated");
    assert!(world.bot.poll(&before.request).unwrap().is_none());
    world.pass(1);
    let escalated = world.bot.poll(&before.request).unwrap().unwrap();
    assert!(escalated.requirements[0].names(&kim.id));
    assert_eq!(world.operator.page(&id).unwrap().shown, before.shown);
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Approved);

    world.start(&refund(1, 40));
    assert_eq!((escalations(&world, &id), world.verify(&id).valid()), (1, true));
    for context in world.operator.receipt(&id).unwrap().get("contexts").items() {
        let signed = r#"[{"after_seconds":900,"rule":"refund, line 1","to":["kim"]}]"#;
        assert_eq!(context.get("escalations").to_string(), signed);
    }
}

#[test]
fn a_request_that_is_signed_in_time_escalates_only_if_it_loses_the_signature() {
    let (world, [dana, _, kim]) = team("");
    let id = world.approved(&refund(1, 40), &[&dana]);
    world.pass(1000);
    assert_eq!((world.status(&id), escalations(&world, &id)), (Status::Approved, 0));
    world.operator.revoke(&ep_core::api::RevokeApprover::new(dana.id)).unwrap();
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Approved);
    assert_eq!(escalations(&world, &id), 1);
}

#[test]
fn it_is_recorded_for_a_request_that_nobody_opens() {
    let (world, _) = team("");
    world.ask(&refund(1, 40));
    world.pass(900);
    assert!(world.export().concat().contains(r#""kind":"escalated""#));
    assert_eq!(
        world.operator.admin.call(ListRequests::new().pending(true)).unwrap().requests.len(),
        1
    );
}

#[test]
fn a_freeze_ends_a_request_whose_escalation_is_overdue() {
    let (world, _) = team("");
    world.ask(&refund(1, 40));
    world.pass(1000);
    assert_eq!(world.operator.freeze(None).unwrap(), 1);
}

#[test]
fn it_never_replaces_a_signer() {
    let (world, [dana, _, kim]) = team("quorum = 2\nsigner = '\"dana\"'");
    let id = world.ask(&refund(1, 40)).id;
    world.pass(900);
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Pending);
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Approved);

    world.apply(&format!("{RULE}approvers = ['lee']\n{TO_KIM}{RULE}signer = '\"dana\"'"));
    let id = world.ask(&refund(2, 40)).id;
    world.pass(900);
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Pending);
}

#[test]
fn one_manager_who_meets_two_rules_makes_a_valid_receipt() {
    let (world, [.., kim]) = team(&format!("{RULE}approvers = ['pat']\n{TO_KIM}"));
    let id = world.ask(&refund(1, 40)).id;
    world.pass(900);
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Approved);
    assert!(world.verify(&world.start(&refund(1, 40)).id).valid());
}

#[test]
fn it_does_not_let_those_people_grant() {
    let (world, [.., kim]) = team("");
    let grant = world.propose("bot", json!({ "scope": ["refund"] })).unwrap().id;
    world.pass(900);
    assert_eq!(world.sign(&kim, &grant).unwrap(), Status::Pending);

    // Nor does a grant that they could sign under an earlier policy cover an escalated request.
    let policy = world.operator.policy().unwrap();
    world.apply(RULE);
    world.grant(&[&kim], json!({ "scope": ["refund"], "uses": 5 }));
    world.apply(policy.text());
    world.ask(&refund(1, 40));
    world.pass(900);
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::Pending);
}

#[test]
fn a_policy_that_drops_the_escalation_drops_its_signatures() {
    let (world, [.., kim]) = team("");
    let [first, second] = [1, 2].map(|number| world.ask(&refund(number, 40)).id);
    world.pass(900);
    for id in [&first, &second] {
        world.sign(&kim, id).unwrap();
    }
    world.pass(-60);
    world.start(&refund(1, 40));
    world.apply(&format!("{RULE}approvers = ['dana', 'lee']"));
    assert_eq!(world.withheld(&world.bot, &refund(2, 40)), Code::Pending);
}

#[test]
fn a_key_that_could_sign_a_policy_after_a_wait_needs_that_policys_signers() {
    let (world, [dana, lee, _]) = team("");
    let rule = RULE.replace("refund", "ep.admin.policy");
    world.apply(&format!("{rule}approvers = ['dana']\n{TO_KIM}"));
    let enrolment = world.enrol_by("kim", AdminApproval::Signoff).1.unwrap().id;
    assert_eq!(world.sign(&lee, &enrolment).unwrap(), Status::Pending);
    assert_eq!(world.sign(&dana, &enrolment).unwrap(), Status::Succeeded);
}
