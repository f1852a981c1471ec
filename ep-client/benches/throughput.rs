//! Allowed, durable `guard` calls a second from 1 to 64 threads, beside `ctrlrun` from as many.
//! The two take turns. `plot.py` draws what this prints. Any arguments are the numbers of callers.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use ep_client::Client;
use serde_json::json;

const CALLERS: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
const ROUNDS: usize = 3;
const LENGTH: Duration = Duration::from_secs(2);

const POLICY: &str = "
    [[rule]]
    action = 'payments.refund'
    when = 'args.amount >= 0 && args.amount <= 500'
    decision = 'allow'
    once = 'args.payment_id'
";

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Fallible<()> {
    println!("callers\tep\tctrlrun");
    let (mut ours, mut their_best) = (0.0, 0.0_f64);
    let chosen = Vec::from_iter(std::env::args().filter_map(|argument| argument.parse().ok()));
    for callers in if chosen.is_empty() { CALLERS.into() } else { chosen } {
        let rounds = (0..ROUNDS).map(|_| Ok((by_ep(callers)?, by_ctrlrun(callers)?)));
        let (all_ours, all_theirs) = rounds.collect::<Fallible<(Vec<_>, Vec<_>)>>()?;
        let theirs = median(all_theirs);
        (ours, their_best) = (median(all_ours), their_best.max(theirs));
        println!("{callers}\t{ours:.0}\t{theirs:.0}");
    }
    println!("with 64 callers, {:.1} times ctrlrun's best", ours / their_best);
    Ok(())
}

fn by_ep(callers: u32) -> Fallible<f64> {
    let home = new_folder()?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let (ep, serial) = (Client::builder().home(home.path()).build()?, AtomicU32::new(0));
    let refund = || {
        let id = format!("p_{}", serial.fetch_add(1, Ordering::Relaxed));
        ep.guard("payments.refund", json!({ "payment_id": id, "amount": 40 }), |_| Ok(()))
    };
    refund()?;

    let started = Instant::now();
    let keep_calling =
        || std::iter::repeat_with(refund).find(|done| done.is_err() || started.elapsed() > LENGTH);
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..callers).map(|_| scope.spawn(keep_calling)));
        threads.into_iter().try_for_each(|thread| -> Fallible<()> {
            Ok(thread.join().or(Err("a caller panicked"))?.unwrap_or(Ok(()))?)
        })
    })?;
    Ok(f64::from(serial.into_inner() - 1) / started.elapsed().as_secs_f64())
}

fn by_ctrlrun(callers: u32) -> Fallible<f64> {
    let (here, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), new_folder()?);
    let tools = printed_by(&mut Command::new(here.join("../scripts/python-tools")))?;
    let mut python = Command::new(here.join("..").join(tools).join("python"));
    python
        .arg(here.join("benches/peer.py"))
        .args([callers.to_string(), LENGTH.as_secs().to_string()]);
    Ok(printed_by(python.current_dir(folder.path()))?.parse()?)
}

fn printed_by(command: &mut Command) -> Fallible<String> {
    Ok(String::from_utf8(command.stderr(Stdio::inherit()).output()?.stdout)?.trim().to_owned())
}

/// Under the build folder, since the system's temporary one may be memory, where a sync is free.
fn new_folder() -> Fallible<tempfile::TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

fn median(mut rates: Vec<f64>) -> f64 {
    *rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
}
