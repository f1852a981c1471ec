//! Load test of `ep serve` on both stores: mint, approve with a passkey, consume. For Linux.

mod common;

use std::time::{Duration, Instant};

use common::BenchResult;
use common::servers::{Postgres, Server};
use ep_authority::random_secret;
use ep_client::Connection;
use ep_client::api::{
    AttestExecution, BrowserCredential, ConsumeReceipt, DecideByPasskey, Enrol, Invite, Mint,
    RequestSignoff, SigningOptions,
};
use ep_core::base::json::Exact;
use ep_core::evidence::webauthn::SoftwareAuthenticator;
use ep_core::{ApproverId, Digest, Json, object};

const CLIENTS: u32 = 16;
const ACTIONS_EACH: u32 = 250;

fn main() -> BenchResult<()> {
    println!("{CLIENTS} clients, {} actions", CLIENTS * ACTIONS_EACH);
    measure("SQLite", None)?;
    let postgres = Postgres::start()?;
    measure("PostgreSQL", Some(&postgres.new_database()?.url()))
}

fn measure(store: &str, database: Option<&str>) -> BenchResult<()> {
    let server = Server::start(database)?;
    let key = server.run(&["key", "create", "load", "--admin"])?;
    let clients = (0..CLIENTS)
        .map(|number| AgentAndApprover::enrol(&server.url, &key, number))
        .collect::<BenchResult<Vec<_>>>()?;

    let started = Instant::now();
    let used_before = server.processor_time()?;
    let times = std::thread::scope(|scope| {
        let threads = Vec::from_iter(clients.iter().map(|client| {
            scope.spawn(|| (0..ACTIONS_EACH).map(|round| client.act(round)).collect())
        }));
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| "a client panicked")?)
            .collect::<BenchResult<Vec<Vec<Duration>>>>()
    });
    let mut times = times?.concat();
    let elapsed = started.elapsed();
    let actions = CLIENTS * ACTIONS_EACH;
    times.sort();
    let percentile =
        |percent: usize| times.get(times.len() * percent / 100).copied().unwrap_or_default();
    println!(
        "{store}: {:.0} actions a second, p50 {:.1?}, p99 {:.1?}; server CPU {:.2?} each, peak {:.1} MB",
        f64::from(actions) / elapsed.as_secs_f64(),
        percentile(50),
        percentile(99),
        (server.processor_time()? - used_before) / actions,
        server.peak_megabytes()?,
    );
    Ok(())
}

/// An agent and its approver.
struct AgentAndApprover {
    gate: Connection,
    approver_id: ApproverId,
    device: SoftwareAuthenticator,
}

impl AgentAndApprover {
    fn enrol(url: &str, key: &str, number: u32) -> BenchResult<Self> {
        let gate = Connection::remote(&url.parse()?, key)?;
        let approver_id = format!("approver-{number}").parse::<ApproverId>()?;
        let enrolment = gate.call(Invite::new(approver_id.clone()))?;
        let device = SoftwareAuthenticator::new(&random_secret()?, &enrolment.rp_id, url)?;
        gate.call(Enrol::new(enrolment.token, device.register(&enrolment.challenge)?))?;
        Ok(Self { gate, approver_id, device })
    }

    /// Times one action, which takes six calls. The last reports the outcome, so that open runs do
    /// not accumulate.
    fn act(&self, round: u32) -> BenchResult<Duration> {
        let started = Instant::now();
        let Self { gate, approver_id, device } = self;
        let fields = object! { "action_type": "large_payment_release", "amount": 82_000_u64, "currency": "USD", "target_resource_id": format!("{approver_id}-{round}") };
        let minted = gate.call(Json::from(fields.clone()).to_typed::<Mint>()?)?;
        let receipt_id = minted.receipt_id;

        let signoff_request = RequestSignoff::new(receipt_id.clone());
        let signoff_id = gate.call(signoff_request)?.signoff_id.ok_or("no link")?;
        let offer = gate.call(SigningOptions::new(signoff_id.clone(), approver_id.clone()))?;
        let made = device.sign(&Digest::of_json(&offer.context));
        let id = &offer.options.allow_credentials.first().ok_or("no passkey")?.id;
        let response = object! { "authenticatorData": made.authenticator_data, "clientDataJSON": made.client_data_json, "signature": made.signature };
        let assertion = BrowserCredential { id: id.to_owned(), response: response.into() };
        gate.call(DecideByPasskey::new(signoff_id, approver_id.clone(), assertion))?;

        let action_hash = minted.action_hash;
        let executing_system = "bank".parse()?;
        let consumed = gate.call(ConsumeReceipt::new(receipt_id, action_hash, executing_system))?;
        gate.call(AttestExecution::new(
            consumed.receipt_id,
            Exact(minted.canonical_action),
            Exact(fields.into()),
            consumed.consumed_by_system,
        ))?;
        Ok(started.elapsed())
    }
}
