//! Tests of group commit: concurrent writers share a transaction, but not each other's failures.

use std::collections::BTreeSet;

use ep_core::gate::{Outcome, Status};

use crate::callers::{Admission, Agent};
use crate::world::{ALLOW_ONCE, World, refund};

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
        Some(_) => r#"ALTER TABLE requests ADD CHECK (record NOT LIKE '%"amount":666%')"#,
        None => {
            r#"CREATE TRIGGER fail BEFORE INSERT ON requests WHEN NEW.record LIKE '%"amount":666%'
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
        r#"CREATE TRIGGER fail BEFORE INSERT ON requests WHEN NEW.record LIKE '%"amount":666%'
           BEGIN SELECT RAISE(ROLLBACK, 'no'); END"#,
    );
    let paid = pay_all_at_once(&world, |id| id % 12 == 5);
    let acknowledged = BTreeSet::from_iter(paid.iter().filter(|(_, is_paid)| *is_paid));
    let succeeded = stored(&world).into_iter().filter(|status| *status == Status::Succeeded);
    assert_eq!(succeeded.count(), acknowledged.len());
    world.audit(&world.export(), None).unwrap();
}
