//! These tests are in the library, because a test gate would redirect the threads of the other tests'
//! clients. They run in parallel, as a user's do.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

use ep_core::api::{KEY_PREFIX, ListHandshakes};
use futures_lite::future::block_on;

use super::Gate;
use crate::{Action, Client, Demands, Error, Evidence, Outcome, RequestView, Status};

const HOUR: Duration = Duration::from_hours(1);
const ALLOW: &str = "[[rule]]\naction = '*'\ndecision = 'allow'\n";
const TEAM: &str = "
    [approvers]
    finance = ['ann', 'bob', 'cy']
    [[rule]]
    action = 'pay'
    decision = 'signoff'
    approvers = 'finance'
    quorum = 2
    expires = '4h'
    escalate = { after = '1h', to = ['kim'] }
    [[rule]]
    action = 'buy'
    decision = 'signoff'
    signer = 'args.customer'
    guests = true
";

/// A client whose own gate, in the returned folder, allows everything.
fn client() -> (Client, tempfile::TempDir) {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("policy.toml"), ALLOW).unwrap();
    (Client::builder().home(home.path()).agent("bot").build().unwrap(), home)
}

fn named(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.to_owned())
}

fn pay(ep: &Client, amount: u32) -> Result<u32, Error> {
    ep.guard("pay", amount, Ok)
}

fn code<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().code()
}

fn signers(request: &RequestView) -> Vec<&str> {
    request.approvals.iter().map(|approval| approval.approver.as_str()).collect()
}

#[test]
fn a_quorum_signs_and_the_receipt_verifies_only_under_the_test_gates_pins() {
    let (ep, _home) = client();
    let own_pins = ep.pins().unwrap();
    let gate = Gate::new(TEAM).unwrap();
    let held = pay(&ep, 900).unwrap_err();
    assert_eq!(signers(&gate.approve(&held).unwrap()), ["ann", "bob"]);
    assert_eq!(code(gate.approve(&held)), "wrong_status");
    assert_eq!(pay(&ep, 900).unwrap(), 900);

    let receipt = Evidence::parse(&gate.receipt(&held).unwrap().to_string()).unwrap();
    let action = Action::new("pay", &900).unwrap();
    let demands = Demands::at(std::time::SystemTime::now());
    receipt.verify(&gate.pins().unwrap()).authorizes(&action, &demands).unwrap();
    assert!(receipt.verify(&own_pins).statement().is_none());
    let [request] = &gate.requests().unwrap()[..] else { panic!("not one request") };
    assert_eq!((request.agent.as_str(), request.status), ("bot", Status::Succeeded));
}

#[test]
fn named_people_are_held_to_the_rules() {
    let gate = Gate::new(TEAM).unwrap();
    let (ep, _home) = client();
    let held = pay(&ep, 1).unwrap_err();
    let by = |person| gate.review().by(person).approve(&held);
    assert_eq!(by("cy").unwrap().status, Status::Pending);
    for person in ["cy", "kim", "stranger"] {
        assert_eq!(code(by(person)), "not_eligible");
    }
    gate.advance(HOUR).unwrap();
    assert_eq!(by("kim").unwrap().status, Status::Approved);

    let held = pay(&ep, 2).unwrap_err();
    assert_eq!(code(gate.review().by("stranger").reject(&held)), "not_eligible");
    let rejected = gate.review().by("bob").comment("too much").reject(&held).unwrap();
    assert_eq!(rejected.rejected_by.unwrap().as_str(), "bob");
    assert!(pay(&ep, 2).unwrap_err().to_string().contains("too much"));

    let held = ep.guard("buy", serde_json::json!({ "customer": "c_1" }), Ok).unwrap_err();
    assert_eq!(signers(&gate.approve(&held).unwrap()), ["guest/c_1"]);
}

#[test]
fn moving_the_clock_expires_a_request_but_not_a_lease() {
    let gate = Gate::new(TEAM).unwrap();
    let (ep, _home) = client();
    let late = pay(&ep, 1).unwrap_err();
    let running = pay(&ep, 2).unwrap_err();
    gate.approve(&running).unwrap();
    let tool = |_| {
        gate.advance(5 * HOUR)?;
        Ok(gate.get(&running)?.status)
    };
    assert_eq!(ep.guard("pay", 2, tool).unwrap(), Status::Running);
    assert_eq!(gate.get(&running).unwrap().status, Status::Succeeded);
    assert_eq!(gate.get(&late).unwrap().status, Status::Expired);
    assert_eq!(code(gate.approve(&late)), "wrong_status");
    assert_eq!(code(gate.advance(Duration::MAX)), "invalid_input");
    assert_eq!(code(gate.advance_to(std::time::SystemTime::now().into())), "invalid_input");
}

#[test]
fn no_call_of_a_remote_client_reaches_its_server() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    for key in [format!("{KEY_PREFIX}production"), "upstreams".to_owned()] {
        let ep = Client::builder().remote(&url, &key).agent("billing").build().unwrap();
        let gate = Gate::new("").unwrap();
        let action = Action::new("pay", &1).unwrap();
        let id = ep.request(&action).unwrap().id;
        gate.approve(&id).unwrap();
        assert_eq!(ep.wait(&id, HOUR).unwrap().status, Status::Approved);
        ep.consume(&id, &action).unwrap().report(Outcome::Succeeded, None).unwrap();
        assert_eq!(ep.get(&id).unwrap().agent.as_str(), "billing");
        ep.receipt(&id).unwrap();
        ep.attestation(&id).unwrap();
        assert_eq!(ep.pins().unwrap().log_public_key, gate.pins().unwrap().log_public_key);
        ep.send(ListHandshakes::new()).unwrap();
        block_on(ep.send_async(ListHandshakes::new())).unwrap();
        let held = block_on(ep.guard_async("pay", 2, async |amount| Ok(amount))).unwrap_err();
        assert_eq!(ep.cancel(held.request_id().unwrap()).unwrap().status, Status::Cancelled);

        // The second thread is named as a test's could be.
        for builder in [thread::Builder::new(), named("worker")] {
            let ep = ep.clone();
            assert_eq!(
                builder.spawn(move || code(pay(&ep, 3))).unwrap().join().unwrap(),
                "pending"
            );
        }
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_client_that_is_built_inside_opens_its_own_home_only_afterwards() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("home");
    let gate = Gate::new(ALLOW).unwrap();
    let ep = Client::builder().home(&home).build().unwrap();
    pay(&ep, 1).unwrap();
    assert_eq!(ep.home(), Some(&*home));
    assert!(!home.exists());

    let test_home = gate.home().to_owned();
    drop(gate);
    assert!(!test_home.exists());
    assert_eq!(code(pay(&ep, 1)), "pending");
    assert!(home.join("store.db").exists());
}

#[test]
fn a_run_reports_to_the_gate_that_it_began_in() {
    let (ep, _home) = client();
    let action = Action::new("pay", &1).unwrap();
    let own = ep.call().permit(&action).unwrap();
    let id = own.request().id.clone();

    let gate = Gate::new(ALLOW).unwrap();
    assert!(gate.approve(&id).unwrap_err().to_string().contains("not a request of this test gate"));
    own.report(Outcome::Succeeded, None).unwrap();
    let tested = ep.call().permit(&action).unwrap();
    let tested_id = tested.request().id.clone();
    drop(gate);

    #[cfg(unix)]
    tested.report(Outcome::Failed, None).unwrap();
    assert_eq!(ep.get(&id).unwrap().status, Status::Succeeded);
    assert_eq!(code(ep.get(&tested_id)), "not_found");
}

#[test]
fn a_wait_ends_with_the_test_gate_and_does_not_move_to_the_clients_own() {
    let (ep, _home) = client();
    let gate = Gate::new("").unwrap();
    let (asked, has_asked) = mpsc::channel();
    let waiter = thread::spawn(move || {
        ep.call().wait(HOUR).on_change(|_| asked.send(()).unwrap()).guard("pay", 1, Ok)
    });
    has_asked.recv().unwrap();
    drop(gate);
    assert_eq!(code(waiter.join().unwrap()), "frozen");
}

#[test]
fn a_second_gate_is_refused_on_the_same_thread_and_waits_on_another() {
    let (ep, _home) = client();
    let first = Gate::new("").unwrap();
    assert!(Gate::new(ALLOW).unwrap_err().to_string().contains("already open"));
    thread::scope(|scope| {
        let second = || Gate::new(ALLOW).map(|gate| (pay(&ep, 2), gate.requests()));
        let second = named("second").spawn_scoped(scope, second).unwrap();
        assert_eq!(code(pay(&ep, 1)), "pending");
        assert_eq!(first.requests().unwrap().len(), 1);
        drop(first);
        let (paid, requests) = second.join().unwrap().unwrap();
        assert_eq!((paid.unwrap(), requests.unwrap().len()), (2, 1));
    });
}

#[test]
fn a_test_that_has_no_gate_waits_for_another_tests_gate_to_close() {
    let (ep, _home) = client();
    let opened = Barrier::new(2);
    let other_test = || {
        let gate = Gate::new("").unwrap();
        opened.wait();
        thread::sleep(Duration::from_millis(200));
        gate.requests().unwrap().len()
    };
    // With one thread, the harness runs every test on the main one, and no two overlap.
    if thread::current().name() != Some("main") {
        thread::scope(|scope| {
            let other = named("another::test").spawn_scoped(scope, other_test).unwrap();
            opened.wait();
            assert_eq!((pay(&ep, 1).unwrap(), other.join().unwrap()), (1, 0));
        });
    }
}

#[test]
fn a_quorum_that_names_nobody_gets_enough_people() {
    let gate = Gate::with_approvers("\u{feff}[default]\r\nquorum = 3\r\n", &["Dana"]).unwrap();
    let (ep, _home) = client();
    let request = gate.approve(&pay(&ep, 1).unwrap_err()).unwrap();
    assert_eq!(signers(&request), ["dana", "approver1@example.com", "approver2@example.com"]);
}
