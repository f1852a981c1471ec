//! An allowed, durable `guard` call beside two bare synced SQLite commits; then how soon a waiting
//! caller wakes. The two sides take turns in small batches, so both meet the same disk.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use ep_authority::Authority;
use ep_client::{Action, Client};
use serde_json::json;

const BATCHES: usize = 41;
const CALLS: u32 = 250;

const POLICY: &str = "
    [[rule]]
    action = 'payments.*'
    when = 'args.amount > 0 && args.amount <= 500'
    decision = 'allow'
    [[rule]]
    action = 'payments.refund'
    decision = 'allow'
    once = 'args.payment_id'
";

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    // Under the build folder, since the system's temporary one may be memory, where a sync is free.
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let ep = Client::builder().home(home.path()).build()?;
    let bare = bare_database(&home.path().join("bare.db"))?;

    let mut serial = 0;
    let mut guard = |name| {
        serial += 1;
        Ok(ep.guard(name, json!({ "payment_id": format!("p_{serial}"), "amount": 40 }), |_| {
            Ok(())
        })?)
    };
    let two_commits = || {
        let mut insert = bare.prepare_cached("INSERT INTO rows (text) VALUES (?1)")?;
        (0..2).try_for_each(|_| Ok(insert.execute(["a short row"]).map(drop)?))
    };
    let (mut floor, mut plain, mut once) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..BATCHES {
        floor.push(time(two_commits)?);
        plain.push(time(|| guard("payments.send"))?);
        once.push(time(|| guard("payments.refund"))?);
    }

    let floor = median(floor);
    println!("two bare synced commits   {:>5} µs", floor.as_micros());
    for (label, times) in [("an allowed guard call", plain), ("the same, with `once`", once)] {
        let cost = median(times);
        let ratio = cost.div_duration_f64(floor);
        println!("{label}     {:>5} µs   {ratio:.2} times", cost.as_micros());
    }
    println!(
        "slowest of 20 wake-ups    {:>5} ms",
        slowest_wake_up(&ep, &Authority::open(home.path())?)?.as_millis()
    );
    Ok(())
}

/// With the same journal and the same syncing as the gate's own store.
fn bare_database(path: &Path) -> Fallible<rusqlite::Connection> {
    let database = rusqlite::Connection::open(path)?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT);",
    )?;
    Ok(database)
}

/// The mean over one batch, so that occasional work such as a checkpoint is counted.
fn time(mut call: impl FnMut() -> Fallible<()>) -> Fallible<Duration> {
    let started = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(started.elapsed() / CALLS)
}

fn median(mut times: Vec<Duration>) -> Duration {
    *times.select_nth_unstable(BATCHES / 2).1
}

/// From the start of a decision on another connection to the return of `wait`.
fn slowest_wake_up(ep: &Client, authority: &Authority) -> Fallible<Duration> {
    let mut slowest = Duration::ZERO;
    for round in 0..20 {
        let id = ep.request(&Action::new("deploy", &round)?)?.id;
        let (operator, request) = (authority.operator(), id.clone());
        let person = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(5 + 7 * round));
            let decided = Instant::now();
            operator.call(ep_client::api::Reject::new(request)).map(|_| decided)
        });
        ep.wait(&id, Duration::MAX)?;
        let woke = Instant::now();
        slowest = slowest.max(woke - person.join().map_err(|_| "the person's thread panicked")??);
    }
    Ok(slowest)
}
