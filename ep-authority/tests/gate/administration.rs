//! Tests of administrative changes: enrolling approvers, freezing the gate and resolving runs.

use ep_authority::Error;
use ep_core::api::{Administered, RevokeApprover};
use ep_core::gate::{Outcome, Status};
use ep_core::{Code, RequestId};

use crate::callers::AdminApproval;
use crate::world::{ALLOW, ALLOW_ONCE, ONE_PERSON, World, assert_mentions, code, refund};

#[track_caller]
fn pending(change: Result<Administered, Error>) -> RequestId {
    change.unwrap().pending.unwrap().id
}

#[test]
fn only_the_first_approver_needs_no_signoff() {
    let world = World::new(ALLOW);
    let early = world.operator.invite("early".parse().unwrap(), AdminApproval::Signoff).unwrap();
    let (dana, none) = world.enrol_by("dana", AdminApproval::Signoff);
    assert!(none.is_none());

    let registration = world.person("early").device.register(&early.challenge).unwrap();
    assert!(world.approvers.enrol(&early.token, &registration).unwrap().is_some());
    let (lee, request) = world.enrol_by("lee", AdminApproval::Signoff);
    let id = request.unwrap().id;
    assert_eq!(code(world.sign(&lee, &id)), Code::NotEligible);
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Succeeded);

    let roster = world.operator.roster().unwrap();
    let mut enrolled = Vec::from_iter(roster.active().map(|key| key.approver.as_str()));
    enrolled.sort_unstable();
    assert_eq!(enrolled, ["dana", "lee"]);
    assert_mentions(
        world.verify(&id).statement().unwrap().parameters.as_ref().unwrap(),
        &lee.device.public_key().id(),
    );
}

#[test]
fn revoking_everyone_does_not_open_enrolment_again() {
    let world = World::new(ALLOW);
    let dana = world.enrol_by("dana", AdminApproval::Signoff).0;
    world.operator.revoke(&RevokeApprover::new(dana.id)).unwrap();
    assert!(world.enrol_by("mallory", AdminApproval::Signoff).1.unwrap().needs_enrolment);
    assert!(!world.export().concat().contains("\"recovery\""));

    assert!(world.enrol_by("dana", AdminApproval::Recovery).1.is_none());
    assert_mentions(world.export().concat(), "\"kind\":\"recovery\"");
}

#[test]
fn a_link_works_once_within_the_hour_and_a_key_enrols_once() {
    let world = World::new(ALLOW);
    let (approvers, device) = (&world.approvers, world.person("dana").device);
    let [first, second, late] = ["dana", "lee", "sam"]
        .map(|name| world.operator.invite(name.parse().unwrap(), AdminApproval::Recovery).unwrap());
    let registration = device.register(&first.challenge).unwrap();

    assert_eq!(code(approvers.enrol(&second.token, &registration)), Code::SignatureInvalid);
    approvers.enrol(&first.token, &registration).unwrap();
    assert_eq!(code(approvers.enrol(&first.token, &registration)), Code::InviteInvalid);
    assert_eq!(
        code(approvers.enrol(&second.token, &device.register(&second.challenge).unwrap())),
        Code::KeyExists
    );
    world.pass(3600);
    assert_eq!(
        [code(approvers.enrolment(&late.token)), code(approvers.enrolment("guess"))],
        [Code::InviteInvalid; 2]
    );
}

#[test]
fn a_freeze_ends_approvals_for_good_and_needs_a_signature_to_lift() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let (approved, _) =
        (world.approved(&refund(1, 40), &[&dana]), world.approved(&refund(2, 40), &[&dana]));
    let running = world.start(&refund(2, 40));
    assert_eq!(world.operator.freeze(None).unwrap(), 1);
    world.apply(ALLOW);
    assert_eq!(world.withheld(&world.bot, &refund(3, 40)), Code::Frozen);
    world.bot.report(&running, Outcome::Succeeded, None).unwrap();

    world.operator.reject(&pending(world.operator.unfreeze(AdminApproval::Signoff)), None).unwrap();
    let overtaken = pending(world.operator.unfreeze(AdminApproval::Signoff));
    world.operator.freeze(None).unwrap();
    assert_eq!(code(world.sign(&dana, &overtaken)), Code::WrongStatus);

    world.edit_policy("a broken policy does not stand in the way");
    world.sign(&dana, &pending(world.operator.unfreeze(AdminApproval::Signoff))).unwrap();
    world.edit_policy(ALLOW);
    world.run(&refund(3, 40), Outcome::Succeeded);
    assert_eq!(code(world.bot.consume(&approved, &refund(1, 40))), Code::Frozen);
}

#[test]
fn resolving_takes_effect_with_its_signature() {
    for (took_effect, expected) in [(true, Status::Denied), (false, Status::Approved)] {
        let world = World::new(ALLOW_ONCE);
        let (dana, run) = (world.enrol("dana"), world.run(&refund(1, 40), Outcome::Unknown));
        let [chosen, contrary] = [took_effect, !took_effect]
            .map(|took| pending(world.operator.resolve(&run, took, None, AdminApproval::Signoff)));
        assert_eq!(world.ask(&refund(1, 40)).status, Status::Pending);
        assert!(world.operator.page(&chosen).unwrap().earlier[0].parameters.is_some());

        assert_eq!(world.sign(&dana, &chosen).unwrap(), Status::Succeeded);
        assert_eq!(code(world.sign(&dana, &contrary)), Code::WrongStatus);
        assert_eq!(world.operator.get(&contrary).unwrap().status, Status::Cancelled);
        assert_eq!(world.ask(&refund(1, 40)).status, expected);
        assert_eq!(
            code(world.operator.resolve(&run, false, None, AdminApproval::Recovery)),
            Code::WrongStatus
        );
    }
}
