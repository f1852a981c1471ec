//! Tests of a gate whose policy only observes.

use ep_core::api::{ApplyPolicy, ExportAuthority, GetOverview};
use ep_core::evidence::Demands;
use ep_core::gate::{Outcome, Status};
use ep_core::policy::{Decision, Mode};
use ep_core::{Action, Code, RequestId};

use crate::callers::AdminApproval;
use crate::world::{World, code, refund};

const RULES: &str = "
    [[rule]]
    action = 'refund'
    when = 'args.amount <= 50'
    decision = 'allow'
    once = 'args.id'
    [[rule]]
    action = 'refund'
    when = 'args.amount > 900'
    decision = 'deny'
    [[limit]]
    action = 'refund'
    when = 'args.amount == 7'
    max = 1
    window = '1h'
    decision = 'deny'
";

fn observing() -> String {
    format!("mode = 'observe'\n{RULES}")
}

fn would(world: &World, id: &RequestId) -> (Decision, Option<Code>) {
    let observed = world.operator.get(id).unwrap().observed.unwrap();
    let first_entry = &world.operator.history(id).unwrap()[0];
    assert!(first_entry.get("would").is(&observed.would.to_string()), "{first_entry}");
    (observed.would, observed.refusal.map(|refusal| refusal.code))
}

#[test]
fn everything_runs_and_records_what_would_have_been_decided() {
    let world = World::new(&observing());
    assert_eq!(world.operator.admin.call(GetOverview::new()).unwrap().mode, Mode::Observe);
    let cases = [
        (refund(1, 7), Outcome::Succeeded, Decision::Allow, None),
        (refund(2, 7), Outcome::Succeeded, Decision::Deny, Some(Code::PolicyDenied)),
        (refund(1, 8), Outcome::Succeeded, Decision::Deny, Some(Code::OnceSpent)),
        (refund(3, 100), Outcome::Succeeded, Decision::Signoff, Some(Code::Pending)),
        (refund(4, 1000), Outcome::Succeeded, Decision::Deny, Some(Code::PolicyDenied)),
        (refund(5, 9), Outcome::Failed, Decision::Allow, None),
        (refund(5, 9), Outcome::Succeeded, Decision::Signoff, Some(Code::Pending)),
    ];
    for (action, outcome, decision, refusal) in cases {
        let id = world.run(&action, outcome);
        assert_eq!(would(&world, &id), (decision, refusal), "{action:?}");
        assert!(world.operator.get(&id).unwrap().url.is_none());
    }
    world.audit(&world.export(), None).unwrap();

    world.apply(RULES);
    assert_eq!(world.withheld(&world.bot, &refund(5, 10)), Code::OnceSpent);
    assert_eq!(world.withheld(&world.bot, &refund(6, 7)), Code::PolicyDenied);
}

#[test]
fn no_receipt_authorizes_even_if_the_request_was_signed_before() {
    let world = World::new(RULES);
    let dana = world.enrol("dana");
    let signed = world.approved(&refund(1, 100), &[&dana]);
    let enforced = world.run(&refund(2, 1), Outcome::Succeeded);
    world.apply(&observing());
    world.bot.consume(&signed, &refund(1, 100)).unwrap();
    let allowed = world.run(&refund(3, 1), Outcome::Succeeded);

    let authorizes = |id, action| {
        let at = world.operator.get(id).unwrap().consumed_at.unwrap();
        world.verify(id).authorizes(&action, &Demands::at(at)).is_ok()
    };
    assert!(authorizes(&enforced, refund(2, 1)));
    assert!(!authorizes(&signed, refund(1, 100)));
    assert!(!authorizes(&allowed, refund(3, 1)));
    assert_eq!(code(world.operator.admin.call(ExportAuthority::new(allowed))), Code::WrongStatus);
}

#[test]
fn a_request_that_was_observed_is_decided_again_once_the_gate_enforces() {
    let world = World::new(&observing());
    let [held, denied] = [100, 1000].map(|amount| world.ask(&refund(amount, amount)).id);
    world.apply(RULES);
    assert_eq!(code(world.bot.consume(&held, &refund(100, 100))), Code::Pending);
    assert_eq!(code(world.bot.consume(&denied, &refund(1000, 1000))), Code::PolicyDenied);
    assert!(world.operator.get(&denied).unwrap().observed.is_none());

    world.apply(&observing());
    assert_eq!(world.start(&refund(100, 100)).id, held);
}

#[test]
fn a_freeze_call_ids_administration_and_protected_text_are_enforced() {
    let world = World::new(RULES);
    world.enrol("dana");
    assert_eq!(code(world.operator.admin.call(ApplyPolicy::new(observing()))), Code::PolicyLoosens);
    world.apply(&observing());

    let decrypt = Action::parse("text.decrypt", "{}").unwrap();
    assert_eq!(world.withheld(&world.bot, &decrypt), Code::Pending);
    world.start(&Action::parse("text.send", "{}").unwrap());

    world.bot.begin(&refund(1, 100), Some("call")).unwrap();
    assert_eq!(world.bot.request(&refund(1, 100), Some("call")).unwrap().status, Status::Running);

    world.operator.freeze(None).unwrap();
    assert_eq!(world.withheld(&world.bot, &refund(2, 1)), Code::Frozen);
    let unfreeze = world.operator.unfreeze(AdminApproval::Signoff).unwrap();
    assert_eq!(unfreeze.pending.unwrap().status, Status::Pending);
}

#[test]
fn an_action_that_keeps_failing_leaves_a_bounded_number_of_doubts() {
    let world = World::new(&observing());
    for _ in 0..20 {
        world.run(&refund(1, 1), Outcome::Failed);
    }
    world.apply(RULES);
    assert_eq!(world.ask(&refund(1, 1)).doubts.len(), 8);
}
