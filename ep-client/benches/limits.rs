//! A call under two limits beside a plain one, with almost nothing in the limits' window and with
//! 100,000 runs in it. The two sides take turns in small batches, so both meet the same disk.

use std::error::Error;
use std::time::{Duration, Instant};

use ep_client::Client;
use serde_json::json;

const BATCHES: usize = 41;
const CALLS: u32 = 100;
const RUNS_IN_WINDOW: u32 = 100_000;
const CUSTOMERS: u64 = 20_000;

type Fallible<T> = Result<T, Box<dyn Error>>;

const POLICY: &str = "
    [[rule]]
    action = 'payments.*'
    when = 'args.amount > 0 && args.amount <= 500'
    decision = 'allow'
    [[limit]]
    action = 'payments.refund'
    per = 'agent'
    sum = 'args.amount'
    max = 100000000
    window = '24h'
    decision = 'deny'
    [[limit]]
    action = 'payments.refund'
    per = 'args.customer'
    max = 100
    window = '7d'
    decision = 'deny'
";

fn main() -> Fallible<()> {
    // Under the build folder, since the system's temporary one may be memory, where a sync is free.
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let ep = Client::builder().home(home.path()).build()?;

    let mut serial = 0_u64;
    let mut batch = |name, calls: u32| -> Fallible<Duration> {
        let started = Instant::now();
        for _ in 0..calls {
            serial += 1;
            let customer = format!("c_{}", serial * 7919 % CUSTOMERS);
            let args = json!({ "id": serial, "customer": customer, "amount": 40.25 });
            ep.guard(name, args, |_| Ok(()))?;
        }
        Ok(started.elapsed() / calls)
    };
    for (label, more) in [("at first", 1), ("after 100,000 runs", RUNS_IN_WINDOW)] {
        batch("payments.refund", more)?;
        let (mut plain, mut limited) = (Vec::new(), Vec::new());
        for _ in 0..BATCHES {
            plain.push(batch("payments.send", CALLS)?);
            limited.push(batch("payments.refund", CALLS)?);
        }
        let [plain, limited] =
            [plain, limited].map(|mut times| *times.select_nth_unstable(BATCHES / 2).1);
        let ratio = limited.div_duration_f64(plain);
        println!(
            "{label:<20} plain {:>5} µs   under two limits {:>5} µs   {ratio:.2} times",
            plain.as_micros(),
            limited.as_micros()
        );
    }
    Ok(())
}
