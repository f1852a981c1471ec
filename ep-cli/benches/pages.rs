//! Compares the approvers' pages with the same at ten times as many requests, on each store.

mod common;

use std::time::Instant;

use common::servers::{Postgres, Server};
use common::{BenchResult, median};
use ep_authority::{Authority, random_secret};
use ep_core::api::{Ask, Begin, Delegate, Enrol, Invite, Reject, Report};
use ep_core::base::base64url;
use ep_core::delegation::Bounds;
use ep_core::evidence::webauthn::SoftwareAuthenticator;
use ep_core::gate::Outcome;
use ep_core::{Action, Digest, RequestId};
use serde_json::{Value, json};

const POLICY: &str = "[default]\nexpires = '24h'\n[[rule]]\naction = 'mail'\ndecision = 'allow'";
const ROUNDS: usize = 51;
const CALLERS: usize = 50;
/// The smaller gate's numbers of pending, allowed and rejected requests, runs in doubt, and delegations.
const SMALL: [usize; 5] = [1000, 3000, 600, 200, 300];

fn main() -> BenchResult<()> {
    let postgres = Postgres::start()?;
    for store in ["SQLite", "PostgreSQL"] {
        let databases = [postgres.new_database()?, postgres.new_database()?];
        let [small, large] = databases.each_ref().map(|it| (store != "SQLite").then(|| it.url()));
        let gates = [Gate::filled(small, 1)?, Gate::filled(large, 10)?];
        for database in &databases {
            // A server that has been running has statistics.
            database.sql("ANALYZE")?;
        }
        println!("{store:<28}{:>11} {:>11}", "once", "ten times");
        let pages = [
            ("the inbox", "/inbox", "Waiting for a signature"),
            ("everyone's inbox", "/inbox?view=everyone", "All 100+ from"),
            ("one agent's requests", "/inbox?agent=flood", "Next page"),
            ("a search, common word", "/inbox?search=acme", "Search further"),
            ("a search, rare word", "/inbox?search=flood+777", "777"),
            ("a search, absent word", "/inbox?search=absent", "matches"),
            ("a request", "/requests/", "Approve with passkey"),
            ("the history", "/history", "The last 500"),
            ("the whole history", "/history?all=1", "The last 500"),
            ("the history, filtered", "/history?all=1&status=failed", "Older"),
            ("the delegations", "/delegations", "Next page"),
        ];
        for (what, path, expected) in pages {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..ROUNDS {
                for (gate, times) in gates.iter().zip(&mut times) {
                    times.push(gate.time_to_load(path, expected)?);
                }
            }
            let [few, many] = times.map(median);
            println!("{what:<28}{few:>8.2} ms {many:>8.2} ms   {:.2} times", many / few);
        }
    }
    Ok(())
}

struct Gate {
    server: Server,
    runtime: tokio::runtime::Runtime,
    http: reqwest::Client,
    session: String,
    pending: RequestId,
}

impl Gate {
    fn filled(database: Option<String>, scale: usize) -> BenchResult<Self> {
        let server = Server::start(database.as_deref())?;
        std::fs::write(server.home().join("policy.toml"), POLICY)?;
        let authority = Authority::open(server.home())?;
        let pending = fill(&authority, SMALL.map(|count| count * scale))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let http = ep_http::client(&server.url.parse()?)?;
        let mut gate = Self { server, runtime, http, session: String::new(), pending };
        gate.sign_in(&authority)?;
        Ok(gate)
    }

    fn sign_in(&mut self, authority: &Authority) -> BenchResult<()> {
        let site = authority.site()?;
        let passkey = SoftwareAuthenticator::new(&random_secret()?, site.rp_id(), site.origin())?;
        let invitation = authority.operator().call(Invite::new("alice".parse()?))?;
        let registration = passkey.register(&invitation.challenge)?;
        authority.anyone().call(Enrol::new(invitation.token, registration))?;

        let offer = self.post("/sign-in/challenge", &json!({ "approver": "alice" }))?;
        let challenge = offer.get("challenge").and_then(Value::as_str).and_then(base64url::decode);
        let challenge = Digest(challenge.and_then(|it| it.try_into().ok()).ok_or("no challenge")?);
        let answer = json!({
            "attempt": offer.get("attempt"),
            "credential_id": offer.pointer("/credential_ids/0"),
            "passkey": passkey.sign(&challenge),
        });
        self.session = serde_json::from_value(self.post("/sign-in", &answer)?)?;
        Ok(())
    }

    fn post(&self, path: &str, body: &Value) -> BenchResult<Value> {
        let request = (self.http.post(format!("{}{path}", self.server.url)))
            .header("origin", &self.server.url)
            .header("content-type", "application/json");
        Ok(serde_json::from_str(&self.send(request.body(body.to_string()))?)?)
    }

    /// The time until the page at `path` has arrived, in milliseconds. It must hold `expected`.
    fn time_to_load(&self, path: &str, expected: &str) -> BenchResult<f64> {
        let id = if path.ends_with('/') { self.pending.as_str() } else { "" };
        let request = self.http.get(format!("{}{path}{id}", self.server.url));
        let started = Instant::now();
        let page = self.send(request.header("ep-session", &self.session))?;
        let elapsed = started.elapsed();
        if !page.contains(expected) {
            return Err(format!("{path} does not say {expected:?}").into());
        }
        Ok(elapsed.as_secs_f64() * 1e3)
    }

    fn send(&self, request: reqwest::RequestBuilder) -> BenchResult<String> {
        self.runtime.block_on(async { Ok(request.send().await?.error_for_status()?.text().await?) })
    }
}

/// Makes the requests of [`SMALL`], and returns a pending one. Nine in ten of those are one agent's.
fn fill(authority: &Authority, counts: [usize; 5]) -> BenchResult<RequestId> {
    let [pending, allowed, rejected, doubts, delegations] = counts;
    let ask = |agent: &str, action, id: usize| -> BenchResult<RequestId> {
        let args = json!({ "id": id, "amount": 40, "currency": "USD", "to": "Acme" });
        Ok(authority.agent(agent.parse()?)?.call(Ask::new(Action::new(action, &args)?))?.id)
    };
    let bot = authority.agent("bot".parse()?)?;
    let run = |id: usize, outcome| -> BenchResult<()> {
        let lease = random_secret()?;
        let action = Action::new("mail", &json!({ "id": id }))?;
        let run = bot.call(Begin::new(action, lease.clone()))?.request;
        Ok(bot.call(Report::new(run.id, lease, outcome)).map(drop)?)
    };
    in_parallel(pending, |id| match id % 100 {
        small @ 0..9 => ask(&format!("agent-{small}"), "refund", id).map(drop),
        _ => ask("flood", "refund", id).map(drop),
    })?;
    let one = ask("bot", "refund", pending)?;
    in_parallel(delegations, |_| {
        let bounds = Bounds { scope: vec!["mail".parse()?], ..Bounds::default() };
        Ok(bot.call(Delegate::new("helper".parse()?, bounds)).map(drop)?)
    })?;
    in_parallel(doubts, |id| run(allowed + id, Outcome::Failed))?;
    in_parallel(rejected, |id| {
        Ok(authority.operator().call(Reject::new(ask("bot", "wire", id)?)).map(drop)?)
    })?;
    in_parallel(allowed, |id| run(id, Outcome::Succeeded))?;
    Ok(one)
}

fn in_parallel(count: usize, job: impl Fn(usize) -> BenchResult<()> + Sync) -> BenchResult<()> {
    std::thread::scope(|scope| {
        let job = &job;
        let share = |first| scope.spawn(move || (first..count).step_by(CALLERS).try_for_each(job));
        let callers = Vec::from_iter((0..CALLERS).map(share));
        callers.into_iter().try_for_each(|each| each.join().or(Err("a caller panicked"))?)
    })
}
