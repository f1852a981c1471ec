//! Calls a second from many callers, by the kind of store and its distance.

use std::time::{Duration, Instant};

use ep_client::Client;

use crate::agent::{client, new_gate, refund, warm_up};
use crate::common::servers::{Database, Postgres, Server};
use crate::common::{BenchResult, median};
use crate::relay::{Relay, round_trip_time};

const CALLERS: usize = 256;
const ROUNDS: usize = 3;
const LENGTH: Duration = Duration::from_secs(3);

const NEAR: Duration = Duration::from_millis(1);
const FAR: Duration = Duration::from_millis(5);

pub(crate) fn measure(postgres: &Postgres) -> BenchResult<()> {
    for delay in [NEAR, FAR] {
        println!("a round trip through the relay for {delay:?}: {:.2} ms", round_trip_time(delay)?);
    }
    let near = Relay::start(postgres.port, NEAR)?;
    let far = Relay::start(postgres.port, FAR)?;
    let on_postgres = |name, port, servers| {
        let database = postgres.new_database()?;
        let url = database.url_through(port);
        Case::start(name, Some((database, &url)), servers)
    };
    let mut cases = [
        Case::start("served SQLite", None, 1)?,
        on_postgres("PostgreSQL on loopback", postgres.port, 1)?,
        on_postgres("PostgreSQL 1 ms away", near.port, 1)?,
        on_postgres("PostgreSQL 5 ms away", far.port, 1)?,
        on_postgres("two servers, 5 ms away", far.port, 2)?,
    ];
    for _ in 0..ROUNDS {
        cases.iter_mut().try_for_each(Case::run_round)?;
    }

    println!("{CALLERS} callers");
    let [sqlite, loopback, at_near, at_far, two_servers] = &cases;
    for case in &cases {
        let Case { name, rates, failures, .. } = case;
        println!(
            "{name}: {:.0} calls a second, the median of {rates:.0?}; {} failed{}",
            case.rate(),
            failures.len(),
            failures.first().map(|code| format!(", the first with {code}")).unwrap_or_default(),
        );
    }
    for (case, base) in
        [(loopback, sqlite), (at_near, loopback), (at_far, loopback), (two_servers, at_far)]
    {
        println!("{} against {}: {:.3}", case.name, base.name, case.rate() / base.rate());
    }
    Ok(())
}

/// One gate, and what has been measured on it.
struct Case<'a> {
    name: &'static str,
    /// Each server, with the client that its callers share.
    servers: Vec<(Server, Client)>,
    _database: Option<Database<'a>>,
    rates: Vec<f64>,
    /// The code of each call that failed.
    failures: Vec<String>,
}

impl<'a> Case<'a> {
    fn start(
        name: &'static str,
        database: Option<(Database<'a>, &str)>,
        servers: usize,
    ) -> BenchResult<Self> {
        let (_database, url) = database.unzip();
        let servers = (0..servers).map(|number| {
            let server = if number == 0 { new_gate(url) } else { Server::start(url) }?;
            let client = client(&server, "agent")?;
            Ok((server, client))
        });
        let servers = servers.collect::<BenchResult<_>>()?;
        Ok(Self { name, servers, _database, rates: Vec::new(), failures: Vec::new() })
    }

    /// Callers begin calls for [`LENGTH`], and the round lasts until the last call has ended.
    fn run_round(&mut self) -> BenchResult<()> {
        let clients = self.servers.iter().map(|(_, client)| client);
        clients.clone().try_for_each(warm_up)?;
        let started = Instant::now();
        let keep_calling = |client| {
            let mut succeeded = 0_u32;
            let mut failures = Vec::new();
            while started.elapsed() < LENGTH {
                match refund(client, Duration::ZERO) {
                    Ok(_) => succeeded += 1,
                    Err(error) => failures.push(error.code()),
                }
            }
            (succeeded, failures)
        };
        let tallies = std::thread::scope(|scope| {
            let callers = clients.cycle().take(CALLERS);
            let threads =
                Vec::from_iter(callers.map(|client| scope.spawn(move || keep_calling(client))));
            threads.into_iter().map(|thread| thread.join()).collect::<Result<Vec<_>, _>>()
        });
        let tallies = tallies.or(Err("a caller panicked"))?;
        let succeeded = tallies.iter().map(|(succeeded, _)| succeeded).sum::<u32>();
        self.rates.push(f64::from(succeeded) / started.elapsed().as_secs_f64());
        self.failures.extend(tallies.into_iter().flat_map(|(_, failures)| failures));
        Ok(())
    }

    fn rate(&self) -> f64 {
        median(self.rates.clone())
    }
}
