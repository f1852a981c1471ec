//! Tests of group commit: concurrent writers share a transaction, but not each other's failures.

use std::collections::BTreeSet;

use ep_core::Action;
use ep_core::gate::{Outcome, Status};
use serde_json::json;

use crate::callers::{Admission, Agent};
use crate::grants::{dollars, pay};
use crate::world::{ALLOW, ALLOW_ONCE, ONE_PERSON, World, refund};

const CALLERS: u64 = 12;
const EACH: u64 = 8;

/// Makes payments from many threads. Returns each id, and whether the gate acknowledged both its
/// start and its outcome.
fn pay_all_at_once(world: &World, is_doomed: impl Fn(u64) -> bool + Sync) -> Vec<(u64, bool)> {
    // Call the gate directly, because the HTTP client would retry a failure.
    let bot = Agent(world.stage.authority.agent("bot".parse().unwrap()).unwrap().into());
    let pay = |id| match bot.begin(&refund(id, if is_doomed(id) { 666 } else { 40 }), None) {
        Ok(Admission::Granted(run)) => {
            (id, bot.report(&run.lease, Outcome::Succeeded, None).is_ok())
        }
        _ => (id, false),
    };
    std::thread::scope(|scope| {
        let caller = |first| scope.spawn(move || Vec::from_iter((first..first + EACH).map(pay)));
        let callers = Vec::from_iter((0..CALLERS).map(|number| caller(number * EACH)));
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    })
}

fn stored(world: &World) -> Vec<Status> {
    world.operator.admin.requests(false).map(|request| request.unwrap().status).collect()
}

#[test]
fn a_writer_that_fails_takes_no_other_with_it() {
    let world = World::new(ALLOW_ONCE);
    world.tamper(match world.stage.database {
        Some(_) => r#"ALTER TABLE ledger ADD CHECK (entry NOT LIKE '%"amount":666%')"#,
        None => {
            r#"CREATE TRIGGER fail BEFORE INSERT ON ledger WHEN NEW.entry LIKE '%"amount":666%'
               BEGIN SELECT RAISE(FAIL, 'no'); END"#
        }
    });
    let paid = pay_all_at_once(&world, |id| id % 3 == 0);
    assert_eq!(paid, Vec::from_iter((0..CALLERS * EACH).map(|id| (id, id % 3 != 0))));
    assert_eq!(stored(&world), vec![Status::Succeeded; 64]);
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn a_transaction_that_is_lost_acknowledges_none_of_its_writers() {
    let world = World::embedded(ALLOW_ONCE);
    world.tamper(
        r#"CREATE TRIGGER fail BEFORE INSERT ON ledger WHEN NEW.entry LIKE '%"amount":666%'
           BEGIN SELECT RAISE(ROLLBACK, 'no'); END"#,
    );
    let paid = pay_all_at_once(&world, |id| id % 12 == 5);
    let acknowledged = BTreeSet::from_iter(paid.iter().filter(|(_, is_paid)| *is_paid));
    let succeeded = stored(&world).into_iter().filter(|status| *status == Status::Succeeded);
    assert_eq!(succeeded.count(), acknowledged.len());
    world.audit(&world.export(), None).unwrap();
}

fn count_granted(
    world: &World,
    call_id: Option<&str>,
    action: impl Fn(u64) -> Action + Sync,
) -> usize {
    let admissions = world.all_at_once(CALLERS, |number| world.bot.begin(&action(number), call_id));
    admissions
        .into_iter()
        .filter(|admission| matches!(admission.as_ref().unwrap(), Admission::Granted(_)))
        .count()
}

#[test]
fn a_call_sees_the_once_values_and_actions_of_earlier_calls_in_its_batch() {
    assert_eq!(
        count_granted(&World::new(ALLOW_ONCE), None, |number| refund(number % 3, number)),
        3
    );
    assert_eq!(count_granted(&World::new(ALLOW), None, |number| refund(number % 2, 40)), 2);
    let repeatable = World::new(&format!("{ALLOW}repeatable = true"));
    assert_eq!(count_granted(&repeatable, Some("call"), |_| refund(1, 40)), 1);
}

#[test]
fn a_batch_opens_one_request_for_one_action() {
    let world = World::new(ONE_PERSON);
    let ids = BTreeSet::from_iter(world.all_at_once(CALLERS, |_| world.ask(&refund(1, 40)).id));
    assert_eq!(ids.len(), 1);
}

#[test]
fn a_batch_spends_one_grant_and_goes_on_to_the_next() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    for budget in [100, 130] {
        world.grant(&[&dana], dollars(json!({ "budget": budget })));
    }
    assert_eq!(count_granted(&world, None, |number| pay(number, 40)), 2 + 3);
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn a_job_that_fails_after_writing_leaves_nothing_for_the_others_in_its_batch() {
    let world = World::new(ALLOW);
    // A new embedded agent is registered by its first write, which here then fails.
    let granted = world.all_at_once(CALLERS, |number| {
        let agent = Agent(
            world
                .stage
                .authority
                .agent(format!("new-{}", number / 2).parse().unwrap())
                .unwrap()
                .into(),
        );
        let call_id = if number % 2 == 0 { "" } else { "call" };
        agent.begin(&refund(number, 40), Some(call_id)).is_ok()
    });
    assert_eq!(granted, Vec::from_iter((0..CALLERS).map(|number| number % 2 == 1)));
    assert_eq!(stored(&world), vec![Status::Running; 6]);
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn a_stall_lapses_no_lease_that_was_alive_when_it_began() {
    let world = World::new(ALLOW);
    let dead = world.start(&refund(1, 40));
    world.pass(20);
    let alive = world.start(&refund(2, 40));
    let lock = world.lock();
    std::thread::scope(|scope| {
        let look = scope.spawn(|| world.status(&alive.id));
        std::thread::sleep(std::time::Duration::from_millis(3500));
        world.pass(60);
        drop(lock);
        assert_eq!(look.join().unwrap(), Status::Running);
    });
    assert_eq!(world.status(&dead.id), Status::Unknown);
    world.pass(11);
    assert_eq!(world.status(&alive.id), Status::Unknown);
}
