//! Tests of the key that lists runs in doubt and settles them.

use ep_client::Connection;
use ep_core::api::{self, Permission};
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code, RequestId};

use crate::keys::problem;
use crate::world::{ALLOW, World, assert_mentions, code, refund};

/// A gate that lets a key settle refunds and nothing else, that key's connection, and its id.
fn gate() -> (World, Connection, String) {
    let rule = "action = 'refund'\ndecision = 'allow'\nonce = 'args.id'\nreconcile = true\n";
    let world = World::new(&format!("{ALLOW}[[rule]]\n{rule}"));
    let key = world.stage.issue_key("books", Permission::Reconcile);
    let books = world.stage.holder_of(&key).unwrap();
    (world, books, key.key.id)
}

fn listed(books: &Connection) -> Vec<RequestId> {
    books.doubts().map(|run| run.unwrap().id).collect()
}

#[test]
fn it_settles_runs_in_doubt_in_the_keys_name() {
    let (world, books, key_id) = gate();
    world.run(&refund(1, 40), Outcome::Succeeded);
    let failed = world.run(&refund(2, 40), Outcome::Failed);
    let lapsed = world.start(&refund(3, 40)).id;
    world.pass(10);
    let running = world.start(&refund(4, 40)).id;
    assert_eq!(listed(&books), [failed.clone(), lapsed.clone()]);
    let first = books.doubts().next().unwrap().unwrap();
    assert_eq!(first.idempotency_key, failed.as_str());
    assert_mentions(first.parameters.unwrap(), "40");

    assert_eq!(code(books.call(api::Reconcile::new(running, false))), Code::WrongStatus);
    books.call(api::Reconcile::new(failed.clone(), true)).unwrap();
    books.call(api::Reconcile::new(lapsed, false)).unwrap();
    assert_eq!(code(books.call(api::Reconcile::new(failed.clone(), false))), Code::WrongStatus);
    assert_eq!(world.withheld(&world.bot, &refund(2, 40)), Code::OnceSpent);
    world.run(&refund(3, 40), Outcome::Succeeded);
    assert!(world.operator.history(&failed).unwrap().pop().unwrap().get("source").is(&key_id));
    assert_eq!(listed(&books), []);
}

#[test]
fn the_holder_and_a_receipt_outrank_its_word_that_nothing_ran() {
    let (world, books, _) = gate();
    let [late, proved] = [1, 2].map(|id| world.start(&refund(id, 40)));
    world.bot.receipt(&proved.id).unwrap();
    world.pass(10);
    let refusal = books.call(api::Reconcile::new(proved.id, false)).unwrap_err();
    assert_mentions(refusal, "only a person");

    books.call(api::Reconcile::new(late.id.clone(), false)).unwrap();
    world.bot.report(&late, Outcome::Succeeded, None).unwrap();
    assert_eq!(world.status(&late.id), Status::Succeeded);
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::OnceSpent);
}

#[test]
fn a_repeatable_run_is_listed_only_if_it_holds_a_once_value() {
    let (world, books, _) = gate();
    let repeatable = format!("{ALLOW}repeatable = true\nreconcile = true\n");
    world.apply(&repeatable);
    world.run(&refund(1, 40), Outcome::Failed);
    world.apply(&format!("{repeatable}once = 'args.id'\n"));
    let run = world.run(&refund(2, 40), Outcome::Failed);
    assert_eq!(listed(&books), [run]);
}

#[test]
fn it_pages_past_the_actions_that_it_may_not_settle() {
    let (world, books, _) = gate();
    let other = |name, id| Action::parse(name, &format!(r#"{{"id": {id}}}"#)).unwrap();
    let mut hidden = vec![world.run(&other("Refund", 0), Outcome::Unknown)];
    hidden.extend((0..100).map(|id| world.run(&other("wire", id), Outcome::Unknown)));
    let refunds = Vec::from_iter((1..=110).map(|id| world.run(&refund(id, 40), Outcome::Failed)));
    assert_eq!(listed(&books), refunds);
    for id in hidden.into_iter().take(2) {
        assert_eq!(code(books.call(api::Reconcile::new(id, true))), Code::PolicyDenied);
    }
}

#[test]
fn it_can_do_nothing_else_and_no_other_caller_can_reconcile() {
    let (world, books, _) = gate();
    let run = world.run(&refund(1, 40), Outcome::Unknown);
    let denied = [
        books.call(api::Get::new(run.clone())).map(drop),
        books.call(api::GetPins::new()).map(drop),
        books.call(api::GetPolicy::new()).map(drop),
        books.call(api::ListTrustPolicies::new()).map(drop),
        books.call(api::Ask::new(refund(2, 40))).map(drop),
        books.call(api::Resolve::new(run.clone(), false)).map(drop),
        world.bot.0.call(api::ListDoubts::new()).map(drop),
        world.bot.0.call(api::Reconcile::new(run.clone(), false)).map(drop),
        world.operator.local.call(api::Reconcile::new(run, false)).map(drop),
    ];
    assert_eq!(denied.map(|result| problem(result).0), [403; 9]);

    let both = [Permission::Act, Permission::Reconcile].into();
    let error = world.operator.admin.call(api::CreateKey::new("bot".parse().unwrap(), both));
    assert_mentions(error.unwrap_err(), "goes with no other");
}
