//! Tests of the remote client against a real server, through a relay that drops and alters
//! messages.

use std::cell::Cell;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ep_authority::Authority;
use ep_authority::server::{Options, Server};
use ep_client::api::{ApplyPolicy, CreateKey, Permission, Reject};
use ep_client::{Action, Client, Connection, Error, Location, Status};
use serde_json::json;

use crate::mock::{Mock, reply};

pub(crate) struct Served {
    pub(crate) address: SocketAddr,
    pub(crate) key: String,
    pub(crate) operator: Connection,
    stop: Box<dyn Fn() + Send + Sync>,
    _home: tempfile::TempDir,
}

impl Served {
    pub(crate) fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let authority = Authority::open(home.path()).unwrap();
        let operator = Connection::from(authority.operator());
        operator
            .call(ApplyPolicy::new(
                "[[rule]]\naction = 'pay'\ndecision = 'allow'\nsecret = ['card']".to_owned(),
            ))
            .unwrap();
        let key = operator
            .call(CreateKey::new("bot".parse().unwrap(), [Permission::Act].into()))
            .unwrap()
            .secret
            .0;
        let server = Server::bind(
            authority,
            &Options { listen: ([127, 0, 0, 1], 0).into(), ..Options::default() },
        )
        .unwrap();
        let served = Self {
            address: server.address(),
            key,
            operator,
            stop: Box::new(server.stopper()),
            _home: home,
        };
        std::thread::spawn(|| server.run().unwrap());
        served
    }

    pub(crate) fn client(&self, url: &str) -> Client {
        Client::builder().remote(url, &self.key).build().unwrap()
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        self.operator.requests(false).map(|request| request.unwrap().status).collect()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        (self.stop)();
    }
}

/// Makes one guarded call. Returns its result, and how often the tool ran.
fn pay(client: &Client) -> (Result<(), Error>, usize) {
    let (runs, args) =
        (Cell::new(0), json!({ "amount": 40, "big": u64::MAX, "card": "4111", "rate": 0.1 }));
    let tool = |_| {
        runs.update(|runs| runs + 1);
        Ok(())
    };
    (client.guard("pay", args, tool), runs.get())
}

#[test]
fn lost_replies_are_recovered_without_a_second_effect() {
    let served = Served::new();
    let address = served.address;
    let lossy = Mock::new(move |received, count| {
        let reply = received.relay(address);
        if count % 2 == 1 { reply } else { String::new() }
    });
    let client = served.client(&lossy.url);
    assert!(matches!(pay(&client), (Ok(()), 1)));

    let action = Action::new("pay", &2).unwrap();
    let permit = client.consume(&client.request(&action).unwrap().id, &action).unwrap();
    permit.report(ep_client::Outcome::Succeeded, None).unwrap();
    assert_eq!(
        (served.statuses(), lossy.calls_to("/runs"), lossy.calls_to("/consume")),
        (vec![Status::Succeeded; 2], 2, 2)
    );
}

#[test]
fn what_is_not_safe_to_repeat_is_sent_once() {
    let served = Served::new();
    let silent = Mock::new(|_, _| String::new());
    let admin = Connection::remote(&silent.url.parse().unwrap(), &served.key).unwrap();
    assert!(admin.call(CreateKey::new("x".parse().unwrap(), [Permission::Act].into())).is_err());
    let (result, runs) = pay(&served.client(&silent.url));
    assert_eq!((result.unwrap_err().code().as_str(), runs), ("authority_unreachable", 0));
    assert_eq!((silent.calls_to("/keys"), silent.calls_to("/runs")), (1, 6));
}

#[test]
fn retry_after_is_obeyed_or_else_handed_to_the_caller() {
    let served = Served::new();
    let address = served.address;
    let limited = |seconds| {
        reply(
            429,
            &format!("retry-after: {seconds}\r\n"),
            r#"{"error": "Too many", "code": "rate_limited"}"#,
        )
    };
    let brief = Mock::new(
        move |received, count| if count == 0 { limited(1) } else { received.relay(address) },
    );
    let started = Instant::now();
    assert!(matches!(pay(&served.client(&brief.url)), (Ok(()), 1)));
    assert!(started.elapsed() >= Duration::from_secs(1));

    let long = Mock::new(move |_, _| limited(u64::MAX));
    let (Err(Error::Api(problem)), 0) = pay(&served.client(&long.url)) else {
        panic!("not a problem")
    };
    assert_eq!((problem.retry_after, long.calls_to("")), (Some(Duration::from_secs(u64::MAX)), 1));
}

#[test]
fn a_grant_for_anything_else_runs_nothing() {
    for (from, to) in
        [("\"amount\":40", "\"amount\":41"), ("\"4111\"", "\"4112\""), ("\"rate\"", "\"fate\"")]
    {
        let served = Served::new();
        let address = served.address;
        let meddler = Mock::new(move |received, _| {
            crate::mock::Received { body: received.body.replace(from, to), ..received.clone() }
                .relay(address)
        });
        let (result, runs) = pay(&served.client(&meddler.url));
        assert_eq!(
            (result.unwrap_err().code().as_str(), runs, served.statuses()),
            ("action_mismatch", 0, vec![Status::NotExecuted])
        );
    }
}

#[test]
fn a_grant_that_is_played_again_runs_nothing() {
    let served = Served::new();
    let (address, mut first_grant) = (served.address, None);
    let echo = Mock::new(move |received, _| match received.path().ends_with("/runs") {
        true => first_grant.get_or_insert_with(|| received.relay(address)).clone(),
        false => received.relay(address),
    });
    let client = served.client(&echo.url);
    let ((_, first), (replayed, second)) = (pay(&client), pay(&client));
    assert_eq!((first, second, replayed.unwrap_err().code().as_str()), (1, 0, "action_mismatch"));
}

#[test]
fn a_redirect_a_page_or_a_flood_is_no_answer() {
    let served = Served::new();
    let elsewhere = Mock::new(|_, _| String::new());
    for (answer, words) in [
        (reply(307, &format!("location: {}/\r\n", elsewhere.url), ""), "redirect"),
        (reply(200, "", "<html>"), "not a reply"),
        (reply(200, "", " ".repeat(33 << 20)), "more than"),
    ] {
        let (result, runs) = pay(&served.client(&Mock::new(move |_, _| answer.clone()).url));
        assert_eq!((result.unwrap_err().to_string().contains(words), runs), (true, 0), "{words}");
    }
    assert_eq!(elsewhere.calls_to(""), 0);
}

#[test]
fn a_wait_is_one_long_poll() {
    let served = Served::new();
    let address = served.address;
    let counting = Mock::new(move |received, _| received.relay(address));
    let client = served.client(&counting.url);
    let id = client.request(&Action::new("deploy", &1).unwrap()).unwrap().id;
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| client.wait(&id, Duration::MAX).unwrap().status);
        std::thread::sleep(Duration::from_secs(1));
        served.operator.call(Reject::new(id.clone())).unwrap();
        assert_eq!(waiter.join().unwrap(), Status::Rejected);
    });
    assert!(counting.calls_to("/watch") <= 1);
}

#[test]
fn a_key_goes_only_where_it_belongs() {
    let own = format!("ep_live_own_{}", "0".repeat(64));
    let Ok(Location::Upstream(hosted, _)) = Location::remote(None, "ep_live_0123") else {
        panic!("not upstream")
    };
    assert_eq!(hosted.origin(), "https://www.emiliaprotocol.ai");
    for base in [
        None,
        Some("https://EmiliaProtocol.ai./"),
        Some("http://gate.example.com"),
        Some("http://localhost.example.com"),
    ] {
        for key in [own.clone(), format!("\"{own}\"")] {
            assert!(!Location::remote(base, &key).unwrap_err().to_string().contains(&own));
        }
    }
    assert!(
        !format!("{:?}", Client::builder().remote("http://localhost:1", &own).build().unwrap())
            .contains(&own)
    );
}

#[test]
fn a_grant_that_is_lost_in_silence_is_recovered_or_else_recorded_as_not_executed() {
    std::thread::scope(|scope| {
        for (silence, expected) in [(5, (1, Status::Succeeded)), (11, (0, Status::NotExecuted))] {
            scope.spawn(move || {
                let served = Served::new();
                let address = served.address;
                let slow = Mock::new(move |received, count| {
                    let answer = received.relay(address);
                    std::thread::sleep(Duration::from_secs(if count == 0 { silence } else { 0 }));
                    answer
                });
                assert_eq!((pay(&served.client(&slow.url)).1, served.statuses()[0]), expected);
            });
        }
    });
}
