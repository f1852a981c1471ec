//! Times verification against `verify_strict` and `emilia-verify`, and its memory. For Linux.

mod common;

use std::hint::black_box;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use common::{BenchResult, EP, median, output, peak_kilobytes, python};
use ep_client::{Client, Evidence, Json, Pins};
use ep_core::Digest;
use ep_core::base::base64url;
use ep_core::base::keys::{Ed25519Signature, PublicKey, Secret, SigningKey};
use ep_core::evidence::receipt;
use serde_json::json;

const RECEIPTS: usize = 40_000;
const ROUNDS: usize = 5;

/// Verifies a file with `emilia-verify`. It times its own loop, to leave out Python's start-up.
const PEER: &str = "
import emilia_verify, json, sys, time
start = time.perf_counter()
assert all(emilia_verify.verify_receipt(json.loads(line), sys.argv[2]).valid for line in open(sys.argv[1]))
print(time.perf_counter() - start)
";

struct Corpus {
    name: &'static str,
    key: PublicKey,
    lines: Vec<String>,
}

fn main() -> BenchResult<()> {
    let folder = tempfile::tempdir()?;
    let python = python()?;

    let corpora = [plain()?, from_the_gate(folder.path())?];
    for corpus in &corpora {
        println!("{}, {} bytes each", corpus.name, corpus.lines.concat().len() / RECEIPTS);
        corpus.one_at_a_time()?;
        corpus.in_bulk(&folder.path().join("receipts.jsonl"), &python)?;
    }
    let [corpus, _] = &corpora;
    let short = corpus.peak_kilobytes(100_000)?;
    let long = corpus.peak_kilobytes(1_000_000)?;
    println!(
        "peak memory: {short} kB for 100,000 lines, {long} kB for 1,000,000: {:.2}",
        long / short
    );
    Ok(())
}

/// Builds unanchored receipts, each with a 673-byte payload whose members are not in canonical
/// order.
fn plain() -> BenchResult<Corpus> {
    let issuer = SigningKey::new(&Secret::new([7; 32]));
    let line = |n: usize| -> BenchResult<String> {
        let action = Digest::of(n.to_string());
        let policy = Digest::of("policy");
        let payload = format!(
            r#"{{"receipt_id":"tr_{n:032}","protocol_version":"EP-CORE-v1.0","issuer":"ep:issuer:payments","created_at":"2026-01-31T09:30:00.000Z","expires_at":"2026-01-31T13:30:00.000Z","claim":{{"outcome":"allow","enforcement_mode":"enforce","action_type":"payments.refund","action_hash":"{action}","policy_hash":"{policy}","policy_id":"ep:policy","context":{{"payment_id":"p_{n:08}","amount":4000,"currency":"USD","risk_flags":["new_payee","late"]}}}},"authorization":{{"status":"consumed","signoff_required":false,"consumed_at":"2026-01-31T09:30:01.000Z"}}}}"#
        );
        let signature =
            receipt::issue(Json::parse(&payload)?, None, &issuer)?.get("signature").to_string();
        Ok(format!(
            "{{\"@version\":\"EP-RECEIPT-v1\",\"payload\":{payload},\"signature\":{signature}}}\n"
        ))
    };
    Ok(Corpus {
        name: "plain receipts",
        key: issuer.public_key(),
        lines: (0..RECEIPTS).map(line).collect::<BenchResult<_>>()?,
    })
}

/// Builds receipts with a real gate. Each holds its whole action, and an inclusion proof in a
/// ledger of 120,000 entries.
fn from_the_gate(home: &Path) -> BenchResult<Corpus> {
    std::fs::write(home.join("policy.toml"), "[[rule]]\naction = '*'\ndecision = 'allow'")?;
    let ep = Client::builder().home(home).build()?;
    let run = |n| -> BenchResult<_> {
        let action = ep_client::Action::new(
            "payments.refund",
            &json!({ "payment_id": format!("p_{n}"), "amount": 40 }),
        )?;
        let id = ep.request(&action)?.id;
        ep.consume(&id, &action)?.report(ep_client::Outcome::Succeeded, None)?;
        Ok(id)
    };
    let ids = (0..RECEIPTS).map(run).collect::<BenchResult<Vec<_>>>()?;
    let lines =
        ids.iter().map(|id| Ok(format!("{}\n", ep.receipt(id)?))).collect::<BenchResult<_>>()?;
    Ok(Corpus {
        name: "the gate's anchored receipts",
        key: ep.pins()?.issuer_public_key.ok_or("no issuer")?,
        lines,
    })
}

impl Corpus {
    /// Compares verifying one receipt with a bare `verify_strict`. They alternate in small batches,
    /// so that both run under the same load.
    fn one_at_a_time(&self) -> BenchResult<()> {
        let pins = Pins::issuer(self.key.clone());
        let PublicKey::Ed25519(key) = &self.key else {
            return Err("not Ed25519".into());
        };
        let mut bare = Vec::new();
        let mut whole = Vec::new();
        for batch in self.lines.chunks(100).take(101) {
            let signed =
                batch.iter().map(|line| signed_part(line)).collect::<BenchResult<Vec<_>>>()?;
            bare.push(seconds(|| {
                signed.iter().try_for_each(|(message, signature)| {
                    Ok(key
                        .verify_strict(black_box(message.as_bytes()), signature)
                        .or(Err("bad signature"))?)
                })
            })?);
            whole.push(seconds(|| {
                batch.iter().try_for_each(|line| {
                    Ok(black_box(Evidence::parse(line)?.verify(&pins))
                        .valid()
                        .then_some(())
                        .ok_or("invalid")?)
                })
            })?);
        }
        let bare = median(bare) * 1e4;
        let whole = median(whole) * 1e4;
        println!("  one receipt {whole:.1} µs, verify_strict {bare:.1} µs: {:.2}", whole / bare);
        Ok(())
    }

    /// Compares `ep verify` with `emilia-verify` on one core, then times `ep verify` on all cores.
    fn in_bulk(&self, file: &Path, python: &Path) -> BenchResult<()> {
        std::fs::write(file, self.lines.concat())?;
        let key = self.key.to_string();
        let on_one_core = |program: &Path| {
            let mut command = Command::new("taskset");
            command.args(["--cpu-list", "0"]).arg(program);
            command
        };
        let time_ep = |mut ep: Command| {
            seconds(|| output(ep.arg("verify").arg(file).args(["--key", &key])).map(drop))
        };
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        let mut all_cores = Vec::new();
        for _ in 0..ROUNDS {
            ours.push(time_ep(on_one_core(Path::new(EP)))?);
            theirs.push(
                output(on_one_core(python).args(["-c", PEER]).arg(file).arg(&key))?
                    .trim()
                    .parse()?,
            );
            all_cores.push(time_ep(Command::new(EP))?);
        }
        let [ours, theirs, all_cores] =
            [ours, theirs, all_cores].map(|times| median(times) * 1e6 / RECEIPTS as f64);
        println!(
            "  ep verify {ours:.1} µs, emilia-verify {theirs:.1} µs: {:.1} times as fast",
            theirs / ours
        );
        println!("  ep verify on all cores {all_cores:.1} µs");
        Ok(())
    }

    /// The peak memory of `ep verify` over `lines` lines, read just before its input ends.
    fn peak_kilobytes(&self, lines: usize) -> BenchResult<f64> {
        let mut ep = Command::new(EP)
            .args(["verify", "-", "--key", &self.key.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        let mut input = ep.stdin.take().ok_or("no pipe")?;
        self.lines
            .iter()
            .cycle()
            .take(lines)
            .try_for_each(|line| input.write_all(line.as_bytes()))?;
        let peak = peak_kilobytes(&ep)?;
        drop(input);
        if ep.wait()?.success() { Ok(peak.into()) } else { Err("ep verify failed".into()) }
    }
}

fn signed_part(line: &str) -> BenchResult<(String, Ed25519Signature)> {
    let receipt = Json::parse(line)?;
    let signature = receipt
        .get("signature")
        .get("value")
        .as_str()
        .and_then(base64url::decode)
        .ok_or("no signature")?;
    Ok((
        receipt.get("payload").canonical(),
        Ed25519Signature::from_slice(&signature).or(Err("not a signature"))?,
    ))
}

fn seconds(work: impl FnOnce() -> BenchResult<()>) -> BenchResult<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}
