//! Tests of API keys, recovery from lost replies, and the gate's signing keys.

use ep_authority::{Error, random_secret};
use ep_core::Code;
use ep_core::api::{self, Permission};
use ep_core::evidence::Evidence;
use ep_core::gate::{Outcome, Status};

use crate::callers::Agent;
use crate::world::{ALLOW, ONE_PERSON, World, assert_mentions, code, refund};

#[track_caller]
pub(crate) fn problem<T: std::fmt::Debug>(result: Result<T, Error>) -> (u16, String) {
    match result {
        Err(Error::Api(problem)) => (problem.status, problem.code),
        other => panic!("not a problem: {other:?}"),
    }
}

#[test]
fn a_key_can_do_what_its_permissions_say_and_no_more() {
    let world = World::new(ONE_PERSON);
    let request = world.ask(&refund(1, 40));
    let [agent, auditor] = [Permission::Act, Permission::Audit]
        .map(|may| world.stage.holder_of(&world.stage.issue_key("other", may)).unwrap());
    let forbidden = (403, "insufficient_permissions".to_owned());

    assert_eq!(problem(agent.call(api::Export::new())), forbidden);
    for key in [&agent, &auditor] {
        assert_eq!(problem(key.call(api::ApplyPolicy::new(ALLOW.to_owned()))), forbidden);
        assert_eq!(
            problem(key.call(api::Invite::new("mallory".parse().unwrap()).recover(true))),
            forbidden
        );
        assert_eq!(code(key.call(api::Cancel::new(request.id.clone()))), Code::NotFound);
    }
    assert_eq!(code(Agent(agent).poll(&request)), Code::NotFound);
    assert_eq!(auditor.call(api::Get::new(request.id.clone())).unwrap().url, None);
    assert_eq!(auditor.requests(true).next().unwrap().unwrap().url, None);
    assert_eq!(problem(Agent(auditor).request(&refund(2, 40), None)), forbidden);
    assert_eq!(problem(world.approvers.0.call(api::Get::new(request.id))).0, 401);
}

#[test]
fn only_a_link_a_public_fact_or_a_report_needs_no_key() {
    use ep_core::api::*;
    macro_rules! routes {
        ($($request:ident => $reply:ty, $columns:tt;)+) => {
            [$($request::ROUTE),+]
        };
    }
    for route in ep_core::operations!(routes).iter().filter(|route| route.access == Access::Open) {
        let has_secret =
            route.parameters().any(|name| ["link", "token", "signoff_id"].contains(&name));
        assert!(
            has_secret
                || ["Health", "GetPublicKeys", "GetCommitKeys", "ReportIssue"]
                    .contains(&route.name),
            "{}",
            route.name
        );
    }
}

#[test]
fn a_rotated_key_lasts_through_its_grace_and_its_successor_is_the_same_agent() {
    let world = World::new(ONE_PERSON);
    let old = world.stage.issue_key("billing", Permission::Act);
    let ask =
        |key| world.stage.holder_of(key).and_then(|gate| Agent(gate).request(&refund(1, 40), None));
    let id = ask(&old).unwrap().id;
    let new = world.operator.admin.call(api::RotateKey::new("billing").grace_seconds(60)).unwrap();
    assert_eq!([ask(&old).unwrap().id, ask(&new).unwrap().id], [id.clone(), id]);

    world.pass(60);
    assert_eq!((problem(ask(&old)).0, ask(&new).is_ok()), (401, true));
    world.operator.admin.call(api::RevokeKey::new(new.key.id.clone())).unwrap();
    assert_eq!(problem(ask(&new)).0, 401);
    let kept = format!(
        "{:?}{}",
        world.operator.admin.call(api::ListKeys::new()).unwrap(),
        world.export().concat()
    );
    assert_eq!(
        (
            kept.contains(&new.key.id),
            kept.contains(new.secret.0.trim_start_matches(api::KEY_PREFIX))
        ),
        (true, false)
    );
}

#[test]
fn an_admin_key_needs_no_signoff_and_its_invitations_end_with_it() {
    let world = World::new(ONE_PERSON);
    world.enrol("dana");
    let key = world.stage.issue_key("ops", Permission::Admin);
    let admin = world.stage.holder_of(&key).unwrap();
    let [used, unused] =
        ["lee", "sam"].map(|name| admin.call(api::Invite::new(name.parse().unwrap())).unwrap());
    let registration = world.person("lee").device.register(&used.challenge).unwrap();
    assert!(world.approvers.enrol(&used.token, &registration).unwrap().is_none());
    assert!(
        world
            .export()
            .iter()
            .any(|line| line.contains("\"administered\"") && line.contains(&key.key.id))
    );

    world.operator.admin.call(api::RevokeKey::new("ops")).unwrap();
    assert_mentions(world.approvers.enrolment(&unused.token).unwrap_err(), "since been revoked");
}

#[test]
fn a_lost_grant_is_given_again_to_its_lease_alone_and_only_while_it_runs() {
    let world = World::new(ALLOW);
    let bot = Agent(world.stage.holder_of(&world.stage.issue_key("bot", Permission::Act)).unwrap());
    let begin = api::Begin::new(refund(1, 40), random_secret().unwrap());
    let [first, second] = [(); 2].map(|()| bot.0.call(begin.clone()).unwrap());
    assert_eq!(
        (first.granted, second.granted, &first.request.id),
        (true, true, &second.request.id)
    );
    assert_eq!(world.withheld(&bot, &refund(1, 40)), Code::InProgress);
    bot.report(&api::Lease::new(first.request.id, begin.lease.clone()), Outcome::Succeeded, None)
        .unwrap();
    let late = bot.0.call(begin).unwrap();
    assert_eq!((late.granted, late.request.status), (false, Status::Succeeded));

    let consume =
        api::Consume::new(world.ask(&refund(2, 40)).id, refund(2, 40), random_secret().unwrap());
    assert_eq!([(); 2].map(|()| bot.0.call(consume.clone()).unwrap().status), [Status::Running; 2]);
    assert_eq!(
        code(bot.0.call(api::Consume::new(
            consume.id.clone(),
            refund(2, 41),
            consume.lease.clone()
        ))),
        Code::ActionMismatch
    );
    assert_eq!(code(bot.consume(&consume.id, &refund(2, 40))), Code::InProgress);
    world.pass(10);
    assert_eq!(code(bot.0.call(consume)), Code::AlreadyDone);
}

#[test]
fn a_key_has_at_most_a_thousand_open_requests() {
    let world = World::new(ALLOW);
    let bot = Agent(world.stage.holder_of(&world.stage.issue_key("bot", Permission::Act)).unwrap());
    let ids =
        Vec::from_iter((0..1000).map(|number| bot.request(&refund(number, 40), None).unwrap().id));
    assert_eq!(code(bot.request(&refund(1000, 40), None)), Code::TooManyOpen);
    assert_eq!(bot.request(&refund(7, 40), None).unwrap().id, ids[7]);
    bot.cancel(&ids[0]).unwrap();
    assert_eq!(bot.request(&refund(1000, 40), None).unwrap().status, Status::Approved);
    assert_eq!(world.operator.admin.requests(false).count(), 1001);
}

#[test]
fn pins_verify_what_earlier_signing_keys_signed_unless_those_were_compromised() {
    let world = World::new(ONE_PERSON);
    let signed = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    world.run(&refund(1, 40), Outcome::Succeeded);
    world.apply(ALLOW);
    let allowed = world.run(&refund(2, 40), Outcome::Succeeded);
    let (checkpoint, old_pins) = (world.checkpoint(), world.pins());
    let kept = [&signed, &allowed]
        .map(|id| Evidence::parse(&world.operator.receipt(id).unwrap().to_string()).unwrap());

    for (compromised, still_verifies) in [(false, true), (true, false)] {
        world.operator.admin.call(api::RotateSigningKeys::new().compromised(compromised)).unwrap();
        assert_ne!(world.pins().issuer_public_key, old_pins.issuer_public_key);
        assert_eq!(
            kept.each_ref().map(|receipt| receipt.verify(&world.pins()).valid()),
            [still_verifies; 2]
        );
        assert!(world.verify(&signed).valid() && world.verify(&allowed).valid());
        assert!(world.audit(&world.export(), Some(&checkpoint)).is_ok());
    }
}

#[test]
fn a_link_shows_only_the_outline_of_another_agents_run() {
    let world = World::new(crate::world::ALLOW_ONCE);
    world
        .bot
        .report(&world.start(&refund(1, 777)), Outcome::Failed, "private words".parse().ok())
        .unwrap();
    let link = world.agent("other").request(&refund(1, 40), None).unwrap().link().unwrap();
    let earlier = &world.approvers.0.call(api::GetSheet::new(link)).unwrap().earlier[0];
    assert_eq!(
        (earlier.status, &earlier.parameters, &earlier.comment),
        (Status::Failed, &None, &None)
    );
}
