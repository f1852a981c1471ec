//! Tests of what a replayed call finds: its request, its first values and its result.

use ep_authority::random_secret;
use ep_client::Connection;
use ep_core::api::{
    Admission, Begin, CallResult, Confidential, Erasable, GetResult, ListRequests, Report,
};
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code, Digest, RequestId};

use crate::callers::AdminApproval;
use crate::world::{ONE_PERSON, World, assert_mentions, code, refund};

const ALLOW: &str = "[[rule]]\naction = '*'\ndecision = 'allow'\nsecret = ['pin']";
const TICKET: &str = r#"{"ticket": "T-77", "n": 18446744073709551617}"#;

fn begin(action: &Action, call_id: &str) -> Begin {
    Begin::new(action.clone(), random_secret().unwrap()).call_id(Some(call_id.to_owned()))
}

/// Starts a run, and returns a report of it that has `json` as the result.
fn report_of(agent: &Connection, action: &Action, call_id: &str, json: &str) -> Report {
    let begin = begin(action, call_id);
    let Admission { granted, request } = agent.call(begin.clone()).unwrap();
    assert!(granted);
    let result = CallResult::new(call_id.to_owned(), Confidential(json.to_owned()));
    Report::new(request.id, begin.lease, Outcome::Succeeded).result(Some(result))
}

fn run(agent: &Connection, action: &Action, call_id: &str) -> RequestId {
    let report = report_of(agent, action, call_id, TICKET);
    // It is sent twice, as after a lost reply.
    agent.call(report.clone()).unwrap();
    agent.call(report.clone()).unwrap();
    report.id
}

fn result(agent: &Connection, id: &RequestId, call_id: &str) -> Option<String> {
    agent.call(GetResult::new(id.clone(), call_id.to_owned())).unwrap().json.map(|json| json.0)
}

#[test]
fn a_result_is_only_for_its_agent_and_call_and_only_for_a_day() {
    let world = World::new(ALLOW);
    let (bot, other) = (world.stage.agent("bot"), world.stage.agent("other"));
    let id = run(&bot, &refund(1, 40), "c1");

    assert_eq!(result(&bot, &id, "c2"), None);
    let read = GetResult::new(id.clone(), "c1".to_owned());
    assert_eq!(code(other.call(read.clone())), Code::NotFound);
    assert!(world.stage.admin().call(read).is_err());
    assert!(!world.export().concat().contains("T-77"));

    world.pass(24 * 3600 - 1);
    assert_eq!(result(&bot, &id, "c1").as_deref(), Some(TICKET));
    world.pass(1);
    assert_eq!(result(&bot, &id, "c1"), None);
    assert!(!bot.call(begin(&refund(1, 40), "c1")).unwrap().granted);
}

#[test]
fn a_result_is_encrypted_left_out_of_backups_and_deleted_once_expired() {
    let world = World::embedded(ALLOW);
    let bot = world.stage.agent("bot");
    let rows = |sql: rusqlite::Connection| {
        let mut query = sql.prepare("SELECT sealed FROM results").unwrap();
        let rows = query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
        Vec::from_iter(rows.map(|row| String::from_utf8_lossy(&row.unwrap()).into_owned()))
    };
    run(&bot, &refund(1, 40), "c1");
    assert!(matches!(&rows(world.sql())[..], [sealed] if !sealed.contains("T-77")));

    let folder = tempfile::tempdir().unwrap();
    world.stage.authority.back_up(folder.path().join("backup")).unwrap();
    let backup = ep_authority::Authority::open(folder.path().join("backup")).unwrap();
    assert!(rows(rusqlite::Connection::open(backup.home().join("store.db")).unwrap()).is_empty());

    world.pass(24 * 3600);
    run(&bot, &refund(2, 40), "c2");
    assert_eq!(rows(world.sql()).len(), 1);
    world.pass(24 * 3600);
    world.stage.admin().call(ListRequests::new()).unwrap();
    assert!(rows(world.sql()).is_empty());
}

#[test]
fn erasing_a_request_erases_its_result() {
    let world = World::new(ALLOW);
    let bot = world.stage.agent("bot");
    let (erased, kept) = (run(&bot, &refund(1, 40), "c1"), run(&bot, &refund(2, 40), "c2"));
    let erasure = world.operator.erase(Erasable::Request(erased.clone()), AdminApproval::Admin);
    assert!(erasure.unwrap().pending.is_none());
    assert_eq!(result(&bot, &erased, "c1"), None);
    assert!(result(&bot, &kept, "c2").is_some());
}

#[test]
fn no_result_is_kept_for_a_secret_or_a_failure_or_past_the_limit() {
    let world = World::new(ALLOW);
    let bot = world.stage.agent("bot");
    let by_policy = Action::parse("refund", r#"{"pin": "8642-1357"}"#).unwrap();
    let declared = Action::parse("refund", r#"{"keys": ["public", "8642-1357"]}"#).unwrap();
    assert!(declared.clone().with_secrets(vec![vec!["key".to_owned()]]).is_err());
    let declared = declared.with_secrets(vec![vec!["keys".to_owned(), "1".to_owned()]]).unwrap();
    for action in [by_policy, declared] {
        assert_eq!(result(&bot, &run(&bot, &action, "c1"), "c1"), None);
    }
    let ledger = world.export().concat();
    assert!(ledger.contains("public") && !ledger.contains("8642-1357"));

    let mut failure = report_of(&bot, &refund(1, 40), "c1", TICKET);
    failure.outcome = Outcome::Failed;
    bot.call(failure.clone()).unwrap();
    assert_eq!(result(&bot, &failure.id, "c1"), None);

    let longest = format!("\"{}\"", "x".repeat(CallResult::MAX_BYTES - 2));
    bot.call(report_of(&bot, &refund(2, 40), "c1", &longest)).unwrap();
    for (id, json, problem) in [(3, format!("{longest} "), "limit"), (4, "{".to_owned(), "JSON")] {
        let report = report_of(&bot, &refund(id, 40), "c1", &json);
        assert_mentions(bot.call(report).unwrap_err(), problem);
    }
}

#[test]
fn an_expired_request_frees_its_call_id() {
    let world = World::new(ONE_PERSON);
    let bot = world.stage.agent("bot");
    let ask = || bot.call(begin(&refund(1, 40), "call_0")).unwrap().request;
    let first = ask();
    world.pass(5 * 3600);
    let second = ask();
    assert_eq!((world.status(&first.id), second.status), (Status::Expired, Status::Pending));
    assert_eq!(ask().id, second.id);
}

#[test]
fn an_origin_finds_the_first_request_and_grants_no_other_values() {
    let world = World::new(ONE_PERSON);
    let (bot, dana) = (world.stage.agent("bot"), world.enrol("dana"));
    let ask = |generated, call_id| {
        let origin = Some(Digest::of("a refund of 40"));
        bot.call(begin(&refund(generated, 40), call_id).origin(origin)).unwrap()
    };
    let first = ask(1, "c1").request;
    assert_eq!(ask(2, "c1").request.id, first.id);
    assert_ne!(ask(3, "c2").request.id, first.id);

    world.sign(&dana, &first.id).unwrap();
    let other_values = ask(4, "c1");
    assert!(!other_values.granted && other_values.request.is_for(&refund(1, 40)));
    assert!(ask(1, "c1").granted);
    assert_eq!(ask(5, "c1").request.status, Status::Running);
    assert_eq!(bot.call(begin(&refund(1, 40), "c1")).unwrap().request.id, first.id);
}
