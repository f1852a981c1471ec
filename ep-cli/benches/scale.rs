//! Compares a gate that holds a million actions with one of ten thousand. Needs 4 GB of disk.

mod common;

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use common::{BenchResult, EP, median, output, peak_kilobytes, python};
use ep_client::{Action, Client, RequestId};
use ep_core::ledger::merkle::MAX_LEAVES;
use serde_json::json;

const POLICY: &str = "[[rule]]\naction = 'pay'\ndecision = 'allow'\nonce = 'args.id'";
const ROUNDS: usize = 31;

const PEER: &str = "
import emilia_verify, json, sys
result = emilia_verify.verify_receipt(json.loads(sys.argv[1]), json.loads(sys.argv[2])['issuer_public_key'])
assert result.valid and result.checks['anchor']
";

fn main() -> BenchResult<()> {
    let small = Gate::filled(10_000)?;
    let large = Gate::filled(1_000_000)?;
    let compare = |what: &str, calls: u32, step: fn(&Gate) -> BenchResult<()>| -> BenchResult<()> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (gate, times) in [&small, &large].into_iter().zip(&mut times) {
                let started = Instant::now();
                (0..calls).try_for_each(|_| step(gate))?;
                times.push((started.elapsed() / calls).as_secs_f64() * 1e6);
            }
        }
        let [small_time, large_time] = times.map(median);
        println!(
            "{what:<10}{small_time:>6.0} µs {large_time:>6.0} µs   {:.2} times",
            large_time / small_time
        );
        Ok(())
    };
    compare("a call", 100, |gate| gate.pay().map(drop))?;
    compare("a receipt", 100, |gate| gate.read_one_receipt_of(u64::MAX))?;
    // The pages of 500 receipts fit in the operating system's cache, but not in SQLite's.
    compare("if cached", 100, |gate| gate.read_one_receipt_of(500))?;
    compare("start-up", 5, |gate| output(&mut gate.ep(&["pins"])).map(drop))?;

    for gate in [&small, &large] {
        gate.export_and_audit()?;
    }
    large.verify_segment_boundary()
}

struct Gate {
    client: Client,
    home: tempfile::TempDir,
    serial: AtomicU64,
    /// Every request with the ledger index of its receipt, sorted by that index.
    requests: Vec<(u64, RequestId)>,
}

impl Gate {
    fn filled(actions: usize) -> BenchResult<Self> {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        std::fs::write(home.path().join("policy.toml"), POLICY)?;
        let client = Client::builder().home(home.path()).build()?;
        let mut gate = Self { client, home, serial: AtomicU64::new(0), requests: Vec::new() };
        gate.pay()?;
        for (name, args) in [("pins", &["pins"][..]), ("checkpoint", &["log", "checkpoint"])] {
            std::fs::write(gate.home.path().join(name), output(&mut gate.ep(args))?)?;
        }
        let fill = || (0..actions / 50).map(|_| gate.pay()).collect::<BenchResult<Vec<_>>>();
        let paid = std::thread::scope(|scope| {
            let callers = Vec::from_iter((0..50).map(|_| scope.spawn(fill)));
            callers
                .into_iter()
                .map(|each| each.join().or(Err("a caller panicked"))?)
                .collect::<BenchResult<Vec<_>>>()
        })?;
        gate.requests = paid.concat();
        gate.requests.sort();
        Ok(gate)
    }

    fn pay(&self) -> BenchResult<(u64, RequestId)> {
        let args = json!({ "id": self.serial.fetch_add(1, Ordering::Relaxed), "amount": 40 });
        let permit = self.client.call().permit(&Action::new("pay", &args)?)?;
        let place = (permit.request().revision, permit.request().id.clone());
        Ok(permit.report(ep_client::Outcome::Succeeded, None).map(|()| place)?)
    }

    /// Reads one of `sample` receipts, which a large prime stride spreads over the whole ledger.
    fn read_one_receipt_of(&self, sample: u64) -> BenchResult<()> {
        let step = (self.serial.fetch_add(1, Ordering::Relaxed) % sample) as usize * 611_953;
        let (_, id) = self.requests.get(step % self.requests.len()).ok_or("there is none")?;
        Ok(self.client.receipt(id).map(drop)?)
    }

    fn ep(&self, args: &[&str]) -> Command {
        let mut command = Command::new(EP);
        command.args(args).current_dir(self.home.path()).env("EP_HOME", self.home.path());
        command
    }

    /// Exports the ledger and audits it against a checkpoint from its first segment.
    fn export_and_audit(&self) -> BenchResult<()> {
        let started = Instant::now();
        let mut export = self.ep(&["log", "export"]).stdout(Stdio::piped()).spawn()?;
        let mut audit = self.ep(&[
            "--json",
            "log",
            "verify",
            "-",
            "--pins",
            "pins",
            "--checkpoint",
            "checkpoint",
        ]);
        let mut audit = audit.stdin(export.stdout.take().ok_or("no pipe")?).spawn()?;
        let mut peaks = [0, 0];
        while audit.try_wait()?.is_none() {
            for (process, peak) in [&export, &audit].into_iter().zip(&mut peaks) {
                *peak = peak_kilobytes(process).unwrap_or(*peak);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let [exporting, auditing] = peaks;
        let seconds = started.elapsed().as_secs_f64();
        println!(
            "{} actions: export {exporting} kB, audit {auditing} kB, {seconds:.1} s",
            self.requests.len()
        );
        if export.wait()?.success() && audit.wait()?.success() {
            Ok(())
        } else {
            Err("the audit failed".into())
        }
    }

    /// Checks that `emilia-verify` accepts the receipts on both sides of the first segment
    /// boundary.
    fn verify_segment_boundary(&self) -> BenchResult<()> {
        let first_beyond = self.requests.partition_point(|(entry, _)| *entry < MAX_LEAVES);
        let python = python()?;
        let pins = output(&mut self.ep(&["pins"]))?;
        for (entry, id) in
            self.requests.get(first_beyond - 1..=first_beyond).ok_or("one segment")?
        {
            let receipt = self.client.receipt(id)?.canonical();
            output(Command::new(&python).args(["-c", PEER, &receipt, &pins]))?;
            println!("emilia-verify accepts entry {entry}, in segment {}", entry / MAX_LEAVES);
        }
        Ok(())
    }
}
