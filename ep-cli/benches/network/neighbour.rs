//! A quiet agent's calls, alone and while another agent floods the same server.

use std::time::{Duration, Instant};

use ep_client::api::GetHistory;
use ep_client::{Client, RequestId};
use ep_core::gate::LEASE;

use crate::agent::{client, new_gate, refund, warm_up};
use crate::common::BenchResult;
use crate::common::servers::{Database, Postgres};
use crate::flood::{CALLERS, Flood, Noise, Tally};

/// The quiet agent's pause between calls.
const PAUSE: Duration = Duration::from_millis(10);
const ALONE: Duration = Duration::from_millis(500);
/// How long a flood builds up before the quiet agent is timed.
const BUILD_UP: Duration = Duration::from_millis(300);
/// How long the quiet agent is timed beside the flood in each round. One round outlasts a lease.
const ROUNDS: [Duration; 3] = [SHORT, LEASE.saturating_add(Duration::from_secs(1)), SHORT];
const SHORT: Duration = Duration::from_millis(1500);

pub(crate) fn measure(postgres: &Postgres) -> BenchResult<()> {
    println!("a quiet agent beside {CALLERS} callers with another key");
    for (store, postgres) in [("SQLite", None), ("PostgreSQL", Some(postgres))] {
        let mut alone = Calls::default();
        let mut cases = Noise::ALL.map(Case::new);
        for length in ROUNDS {
            for case in &mut cases {
                let database = postgres.map(Postgres::new_database).transpose()?;
                case.run_round(database.as_ref(), length, &mut alone)?;
            }
        }

        let base = alone.statistics();
        let [median, mean, p99] = base;
        println!(
            "{store}, alone: median {median:.2} ms, mean {mean:.2} ms, p99 {p99:.2} ms; {}",
            alone.counts()
        );
        for Case { noise, beside, unknown, flood } in cases {
            let figures = ["median", "mean", "p99"].into_iter().zip(beside.statistics()).zip(base);
            let figures = figures
                .map(|((name, time), base)| format!("{name} {time:.2} ms ({:.1}x)", time / base));
            println!("{store}, beside {}: {}", noise.name(), Vec::from_iter(figures).join(", "));
            println!(
                "    {}, {unknown} ever unknown; the flood had {:.1} calls decided a second, and {} failed",
                beside.counts(),
                f64::from(flood.decided) / flood.duration.as_secs_f64(),
                flood.failed,
            );
        }
    }
    Ok(())
}

/// What has been measured beside one kind of flood.
struct Case {
    noise: Noise,
    beside: Calls,
    /// How many of the quiet agent's runs were recorded as unknown, even for a while.
    unknown: usize,
    flood: Tally,
}

impl Case {
    fn new(noise: Noise) -> Self {
        Self { noise, beside: Calls::default(), unknown: 0, flood: Tally::default() }
    }

    /// Each round has a new gate, so that no flood's backlog reaches the next measurement.
    fn run_round(
        &mut self,
        database: Option<&Database<'_>>,
        length: Duration,
        alone: &mut Calls,
    ) -> BenchResult<()> {
        let mut server = new_gate(database.map(Database::url).as_deref())?;
        let quiet = client(&server, "quiet")?;
        let noisy_key = server.run(&["key", "create", "noisy"])?;
        warm_up(&quiet)?;
        alone.make(&quiet, ALONE);

        let runs = std::thread::scope(|scope| -> BenchResult<_> {
            // This run begins before the flood, so that the flood cannot keep it from beginning.
            let held = scope.spawn(|| refund(&quiet, BUILD_UP + length));
            std::thread::sleep(PAUSE * 5);
            let flood = Flood::start(&server.url, &noisy_key, self.noise)?;
            std::thread::sleep(BUILD_UP);
            let mut runs = self.beside.make(&quiet, length);
            match held.join().or(Err("the held run panicked"))? {
                Ok(id) => runs.push(id),
                Err(_) => self.beside.failed += 1,
            }
            flood.stop(&mut self.flood);
            Ok(runs)
        })?;

        server.restart()?;
        for id in runs {
            let history = quiet.send(GetHistory::new(id))?;
            let mut outcomes = history.iter().filter_map(|entry| entry.get("outcome").as_str());
            // A run with no outcome has lost its report, and is unknown once its lease lapses.
            let first = outcomes.next().unwrap_or("unknown");
            self.unknown += usize::from(first == "unknown");
        }
        Ok(())
    }
}

/// The quiet agent's calls, from all rounds.
#[derive(Default)]
struct Calls {
    /// The time of each call in milliseconds, including those that failed.
    times: Vec<f64>,
    failed: u32,
}

impl Calls {
    /// Makes calls for `length`, and returns the requests of those that ran.
    fn make(&mut self, client: &Client, length: Duration) -> Vec<RequestId> {
        let end = Instant::now() + length;
        let mut runs = Vec::new();
        while Instant::now() < end {
            let started = Instant::now();
            match refund(client, Duration::ZERO) {
                Ok(id) => runs.push(id),
                Err(_) => self.failed += 1,
            }
            self.times.push(started.elapsed().as_secs_f64() * 1e3);
            std::thread::sleep(PAUSE);
        }
        runs
    }

    /// The median, the mean and the 99th percentile.
    fn statistics(&self) -> [f64; 3] {
        let mut times = self.times.clone();
        times.sort_by(f64::total_cmp);
        let percentile =
            |percent: usize| times.get(times.len() * percent / 100).copied().unwrap_or(f64::NAN);
        [percentile(50), times.iter().sum::<f64>() / times.len() as f64, percentile(99)]
    }

    fn counts(&self) -> String {
        format!("{} calls, {} failed", self.times.len(), self.failed)
    }
}
