//! Compares searching and replaying a gate's history with the same at ten times its length.

mod common;

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use common::{BenchResult, EP, median, peak_kilobytes};
use ep_authority::{Authority, Caller, random_secret};
use ep_client::internal::SoftwareApprover;
use ep_core::api::{Ask, Begin, GetSheet, Invite, ListRequests, Report};
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Timestamp};
use serde_json::json;

const POLICY: &str = "
[[rule]]\naction = 'pay'\ndecision = 'allow'
[[rule]]\naction = 'drop'\ndecision = 'deny'";
/// Every run leaves a `once` value and a total of its own for the replay to keep.
const STRICTER: &str = "
[[rule]]\naction = 'pay'\ndecision = 'allow'\nonce = 'args.id'
[[limit]]\naction = 'pay'\nper = 'args.id'\nmax = 3\nwindow = '7d'\ndecision = 'deny'
[[limit]]\naction = 'pay'\nper = 'agent'\nsum = 'args.amount'\nmax = 1000000000\nwindow = '24h'\ndecision = 'deny'";
const PAGE: u32 = 50;
const ROUNDS: usize = 31;
const CALLERS: usize = 50;
const START: i64 = 1_750_000_000_000;

fn main() -> BenchResult<()> {
    let runs = if cfg!(debug_assertions) { 3000 } else { 30_000 };
    let gates = [Gate::filled(runs)?, Gate::filled(10 * runs)?];
    println!("{:<22}{runs:>11} {:>11}", "runs", 10 * runs);
    let page = || ListRequests::new().newest_first(true).limit(Some(PAGE));
    let after = |millis| Some(Timestamp::from_millis(START + millis));
    let queries = [
        ("no filter", page()),
        ("a common action", page().action(Some("pay".parse()?))),
        ("a rare action", page().action(Some("drop".parse()?))),
        ("an absent action", page().action(Some("absent".parse()?))),
        ("a rare agent", page().agent(Some("rare".parse()?))),
        ("a rare status", page().status(Some(Status::Denied))),
        ("a rare signer", page().signer(Some("alice".parse()?))),
        ("an old period", page().since(after(500)).until(after(1500))),
        ("a common condition", page().condition(Some("args.amount == 40".to_owned()))),
    ];
    for (what, query) in queries {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (gate, times) in gates.iter().zip(&mut times) {
                times.push(gate.time_to_list(&query)?.as_secs_f64() * 1e6);
            }
        }
        let [short, long] = times.map(median);
        println!("{what:<22}{short:>8.0} µs {long:>8.0} µs   {:.2} times", long / short);
    }

    let [short, long] = gates.each_ref().map(Gate::replay);
    let ((short_peak, short_time), (long_peak, long_time)) = (short?, long?);
    let ratio = f64::from(long_peak) / f64::from(short_peak);
    println!("{:<22}{short_peak:>8} kB {long_peak:>8} kB   {ratio:.2} times", "a replay's memory");
    println!("{:<22}{short_time:>9.1} s {long_time:>9.1} s", "a replay's time");
    Ok(())
}

struct Gate {
    authority: Authority,
    home: tempfile::TempDir,
}

impl Gate {
    /// A gate with `runs` allowed runs. A page of each rare kind of request is among the first
    /// 300 of them, so that a search without an index would read nearly everything.
    fn filled(runs: usize) -> BenchResult<Self> {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        std::fs::write(home.path().join("policy.toml"), POLICY)?;
        std::fs::write(home.path().join("stricter.toml"), STRICTER)?;
        let time = Arc::new(AtomicI64::new(START));
        let clock = Arc::clone(&time);
        let authority = Authority::open(home.path())?
            .with_clock(Arc::new(move || Timestamp::from_millis(clock.load(Ordering::Relaxed))));
        let gate = Self { authority, home };
        let (bot, rare) =
            (gate.authority.agent("bot".parse()?)?, gate.authority.agent("rare".parse()?)?);
        // Each run takes a millisecond of the gate's time, which also serves as its id.
        let pay = |agent: &Caller| -> BenchResult<()> {
            let args = json!({ "id": time.fetch_add(1, Ordering::Relaxed), "amount": 40 });
            let lease = random_secret()?;
            let run = agent.call(Begin::new(Action::new("pay", &args)?, lease.clone()))?.request;
            Ok(agent.call(Report::new(run.id, lease, Outcome::Succeeded)).map(drop)?)
        };

        let alice = SoftwareApprover::enrol(&gate.authority, Invite::new("alice".parse()?))?;
        for id in 0..PAGE {
            let args = json!({ "id": id });
            bot.call(Ask::new(Action::new("drop", &args)?))?;
            let link = bot.call(Ask::new(Action::new("wire", &args)?))?.link();
            alice.sign(bot.call(GetSheet::new(link.ok_or("it has no page")?))?, None)?;
            pay(&rare)?;
            (0..5).try_for_each(|_| pay(&bot))?;
        }
        let share = || (0..(runs - 6 * PAGE as usize) / CALLERS).try_for_each(|_| pay(&bot));
        std::thread::scope(|scope| {
            let callers = Vec::from_iter((0..CALLERS).map(|_| scope.spawn(share)));
            callers.into_iter().try_for_each(|each| each.join().or(Err("a caller panicked"))?)
        })?;
        Ok(gate)
    }

    /// The time until a page's worth of requests has been found, or there are no more.
    fn time_to_list(&self, query: &ListRequests) -> BenchResult<Duration> {
        let operator = ep_client::Connection::from(self.authority.operator());
        let started = Instant::now();
        let found = operator.search(query.clone()).take(PAGE as usize);
        let found = found.collect::<Result<Vec<_>, _>>()?.len();
        let is_absent = query.action.as_ref().is_some_and(|name| name.as_str() == "absent");
        if found != if is_absent { 0 } else { PAGE as usize } {
            return Err(format!("{query:?} found {found} requests").into());
        }
        Ok(started.elapsed())
    }

    /// The peak memory of `ep policy test --history` in kilobytes, and its time in seconds.
    fn replay(&self) -> BenchResult<(u32, f64)> {
        let started = Instant::now();
        let mut replay = Command::new(EP)
            .args(["policy", "test", "--history", "--policy", "stricter.toml"])
            .current_dir(self.home.path())
            .env("EP_HOME", self.home.path())
            .stdout(Stdio::null())
            .spawn()?;
        let mut peak = 0;
        while replay.try_wait()?.is_none() {
            peak = peak_kilobytes(&replay).unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(5));
        }
        // The stricter policy no longer denies `drop`, so some decisions change.
        if replay.wait()?.code() != Some(1) {
            return Err("the replay failed".into());
        }
        Ok((peak, started.elapsed().as_secs_f64()))
    }
}
