//! Load test of `ep serve` on both stores: mint, approve with a passkey, consume. For Linux.

mod common;

use std::io::{BufRead as _, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use common::{BenchResult, EP, peak_kilobytes};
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
/// Linux reports processor time in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

fn main() -> BenchResult<()> {
    println!("{CLIENTS} clients, {} actions", CLIENTS * ACTIONS_EACH);
    measure("SQLite", &[])?;

    let folder = tempfile::tempdir()?;
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/postgres");
    let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let url = Command::new(&script)
        .arg("start")
        .arg(folder.path())
        .arg(port)
        .stderr(Stdio::null())
        .output()?
        .stdout;
    let measured = measure(
        "PostgreSQL",
        &["--database", &format!("{}/postgres", String::from_utf8(url)?.trim())],
    );
    Command::new(&script).arg("crash").arg(folder.path()).status()?;
    measured
}

struct Server(Child);

impl Server {
    fn processor_time(&self) -> BenchResult<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        Ok(TICK
            * stat.split(' ').skip(13).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    fn peak_megabytes(&self) -> BenchResult<f64> {
        Ok(f64::from(peak_kilobytes(&self.0)?) * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn measure(store: &str, options: &[&str]) -> BenchResult<()> {
    let home = tempfile::tempdir()?;
    let ep = || {
        let mut command = Command::new(EP);
        command
            .env_clear()
            .env("EP_HOME", home.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command
    };
    let mut server = Server(
        ep().args(["--json", "serve", "--listen", "127.0.0.1:0", "--rate-limit", "100000"])
            .args(options)
            .spawn()?,
    );
    let announced = BufReader::new(server.0.stdout.take().ok_or("no output")?)
        .lines()
        .next()
        .ok_or("no output")??;
    let url = Json::parse(&announced)?.get("url").as_str().ok_or(announced)?.to_owned();
    let key = String::from_utf8(ep().args(["key", "create", "load", "--admin"]).output()?.stdout)?;
    let clients = (0..CLIENTS)
        .map(|number| AgentAndApprover::enrol(&url, key.trim(), number))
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
        let made = device.sign(&Digest::of_json(offer.get("context")));
        let id = offer
            .get("options")
            .get("allowCredentials")
            .items()
            .first()
            .and_then(|key| key.get("id").as_str())
            .ok_or("no passkey")?;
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
