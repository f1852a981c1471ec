//! Tests of `ListRequests`, whose filters must give what a plain scan gives.

use ep_core::api::{Erasable, ListRequests, Permission};
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, RequestId, Timestamp};

use crate::world::{ALLOW, World, assert_mentions, refund};

const POLICY: &str = "
    [[rule]]
    action = 'refund'
    decision = 'allow'
    secret = ['card']
    [[rule]]
    action = 'db.*'
    decision = 'deny'
";

fn action(name: &str, id: u64) -> Action {
    Action::parse(name, &format!(r#"{{"id": {id}}}"#)).unwrap()
}

/// The requests of every page of `query`.
fn listed(world: &World, mut query: ListRequests) -> Vec<RequestView> {
    let mut requests = Vec::new();
    loop {
        let page = world.operator.admin.call(query.clone()).unwrap();
        assert!(page.requests.len() <= query.page_size().unwrap());
        requests.extend(page.requests);
        match page.next {
            Some(next) => query.from = next,
            None => return requests,
        }
    }
}

fn ids<'a>(requests: impl IntoIterator<Item = &'a RequestView>) -> Vec<RequestId> {
    requests.into_iter().map(|request| request.id.clone()).collect()
}

#[test]
fn each_filter_finds_what_a_scan_finds_though_the_clock_steps_back() {
    let world = World::new(POLICY);
    let alice = world.enrol("alice");
    let other = world.agent("other");
    // This run succeeds only after its block was sealed, and is the only one there that does.
    let late = world.run(&refund(9000, 1), Outcome::Unknown);
    let late_lease = world.start(&refund(9001, 1));
    let mut made = vec![late, late_lease.id.clone()];
    for number in 0..700 {
        world.pass(match number {
            300 => -5000,
            305 => 5000,
            500 => -150,
            _ => 1,
        });
        made.push(match number {
            40 | 400 | 690 => world.approved(&action("wire", number), &[&alice]),
            41 | 691 => world.ask(&action("wire", number)).id,
            170 | 600 => other.request(&action("db.truncate", number), None).unwrap().id,
            250 => other.request(&action("db.drop", number), None).unwrap().id,
            350 => world.run(&refund(number, 1), Outcome::Failed),
            440..450 => world.run(&refund(number, 1), Outcome::Succeeded),
            _ => world.ask(&action("db.drop", number)).id,
        });
    }
    world.bot.report(&late_lease, Outcome::Succeeded, None).unwrap();

    let all = listed(&world, ListRequests::new());
    assert_eq!(ids(&all), made);
    let at = |index: usize| Some(all[index].requested_at);
    let new = ListRequests::new;
    let name = |text: &str| Some(text.parse().unwrap());
    let agent = || Some("other".parse().unwrap());
    let signer = || Some("alice".parse().unwrap());
    let cases = [
        (new().action(name("wire")), 5),
        (new().action(name("db.*")), 684),
        (new().action(name("absent")), 0),
        (new().agent(agent()), 3),
        (new().agent(agent()).action(name("db.drop")), 1),
        (new().status(Some(Status::Succeeded)), 11),
        (new().status(Some(Status::Unknown)), 1),
        (new().status(Some(Status::Failed)), 1),
        (new().status(Some(Status::Pending)), 2),
        (new().status(Some(Status::Approved)), 3),
        (new().status(Some(Status::Denied)).agent(agent()), 3),
        (new().signer(signer()), 3),
        (new().signer(signer()).since(at(100)), 2),
        (new().until(at(0)), 5),
        (new().since(at(10)).until(at(20)), 10),
        (new().since(at(400)).until(at(410)), 20),
        (new().since(at(701)), 1),
        (new().until(Some(Timestamp::from_millis(-1))), 0),
    ];
    for (query, count) in cases {
        let mut expected = ids(all.iter().filter(|request| query.admits(request)));
        assert_eq!(expected.len(), count, "{query:?}");
        let query = query.limit(Some(if count > 100 { 100 } else { 2 }));
        assert_eq!(ids(&listed(&world, query.clone())), expected, "{query:?}");
        expected.reverse();
        assert_eq!(ids(&listed(&world, query.clone().newest_first(true))), expected, "{query:?}");
    }
}

#[test]
fn a_condition_cannot_read_a_secret_and_says_what_it_could_not_test() {
    let world = World::new(POLICY);
    let ask = |args| world.ask(&Action::parse("refund", args).unwrap()).id;
    ask(r#"{"amount": 1, "card": "4242"}"#);
    let large = ask(r#"{"amount": 900.5, "card": "4242"}"#);
    ask(r#"{"card": "4242"}"#);
    let search = |condition: &str| {
        world.operator.admin.call(ListRequests::new().condition(Some(condition.to_owned())))
    };

    let page = search("args.amount > 500").unwrap();
    assert_eq!((ids(&page.requests), page.untested), (vec![large], 1));
    assert_mentions(page.untested_reason.unwrap(), "\"amount\", which is missing");
    let page = search("args.card == '4242'").unwrap();
    assert_eq!((page.requests.len(), page.untested), (0, 3));
    assert_mentions(search("amount > 1").unwrap_err(), "`amount` is not defined");
}

#[test]
fn an_erased_request_is_not_found_by_its_signer() {
    let world = World::embedded(POLICY);
    let alice = world.enrol("alice");
    let id = world.approved(&action("wire", 1), &[&alice]);
    world.run(&action("wire", 1), Outcome::Succeeded);
    let signed = ListRequests::new().signer(Some(alice.id));
    assert_eq!(ids(&listed(&world, signed.clone())), std::slice::from_ref(&id));

    let erase = ep_core::api::Erase::new(Erasable::Request(id)).recover(true);
    assert!(world.operator.admin.call(erase).unwrap().pending.is_none());
    assert!(listed(&world, signed).is_empty());
    let rows = world.sql().query_row("SELECT COUNT(*) FROM request_people", [], |row| row.get(0));
    assert_eq!(rows, Ok(0));
    assert_eq!(listed(&world, ListRequests::new())[0].parameters, None);
}

#[test]
fn a_search_needs_an_auditor_and_takes_no_write_lock() {
    let world = World::new(ALLOW);
    world.run(&refund(1, 40), Outcome::Succeeded);
    let query = ListRequests::new().condition(Some("args.amount == 40".to_owned()));
    assert_mentions(world.bot.0.call(query.clone()).unwrap_err(), "`audit`");
    let auditor = world.stage.holder_of(&world.stage.issue_key("auditor", Permission::Audit));
    let _lock = world.lock();
    assert_eq!(auditor.unwrap().call(query).unwrap().requests.len(), 1);
}

#[test]
fn a_query_that_contradicts_itself_is_refused() {
    let world = World::new(ALLOW);
    let refusal = |query| world.operator.admin.call::<ListRequests>(query).unwrap_err();
    assert_mentions(refusal(ListRequests::new().limit(Some(0))), "1 to 1000");
    assert_mentions(refusal(ListRequests::new().limit(Some(1001))), "1 to 1000");
    let time = Some(Timestamp::from_millis(5));
    assert_mentions(refusal(ListRequests::new().since(time).until(time)), "earlier than");
}
