//! The round trips to PostgreSQL that a lone call makes, to begin and to report.
//!
//! The relay also counts the server's polls. Their rate is measured while the server is idle, and
//! subtracted. As a check, the growth of a call's time with the distance gives the round trips that
//! the caller waits for.

use std::time::{Duration, Instant};

use ep_client::Client;

use crate::agent::{client, new_gate, time_refund, warm_up};
use crate::common::servers::Postgres;
use crate::common::{BenchResult, median};
use crate::relay::{Relay, round_trip_time};

/// Even the shorter delay lets a server send all of a pipeline before the first answer reaches it.
const NEAR: Duration = Duration::from_millis(2);
const FAR: Duration = Duration::from_millis(10);
const ROUNDS: usize = 5;
const CALLS: usize = 10;
const IDLE: Duration = Duration::from_secs(2);

pub(crate) fn measure(postgres: &Postgres) -> BenchResult<()> {
    let start = |delay| -> BenchResult<_> {
        let database = postgres.new_database()?;
        let relay = Relay::start(postgres.port, delay)?;
        let server = new_gate(Some(&database.url_through(relay.port)))?;
        let client = client(&server, "agent")?;
        warm_up(&client)?;
        Ok((Samples { relay, client, counts: Vec::new(), times: Vec::new() }, (server, database)))
    };
    let (mut near, _near_gate) = start(NEAR)?;
    let (mut far, _far_gate) = start(FAR)?;
    for _ in 0..ROUNDS {
        near.run_round()?;
        far.run_round()?;
    }

    let polls = near.polls_a_second() * near.times.iter().sum::<f64>() / 1e3;
    let mean = (near.counts.iter().sum::<f64>() - polls) / near.counts.len() as f64;
    let least = near.counts.iter().copied().fold(f64::INFINITY, f64::min);
    println!("counted for a lone call: {mean:.1} on average without polls, and {least} at least");
    let (near_call, far_call) = (median(near.times), median(far.times));
    let (near_trip, far_trip) = (round_trip_time(NEAR)?, round_trip_time(FAR)?);
    println!(
        "a call takes {near_call:.1} ms at {near_trip:.2} ms away, and {far_call:.1} ms at \
         {far_trip:.2} ms: a slope of {:.1} round trips",
        (far_call - near_call) / (far_trip - near_trip),
    );
    Ok(())
}

/// The round trips and the time of each call through one relay.
struct Samples {
    relay: Relay,
    client: Client,
    counts: Vec<f64>,
    times: Vec<f64>,
}

impl Samples {
    fn run_round(&mut self) -> BenchResult<()> {
        for _ in 0..CALLS {
            let before = self.relay.round_trips();
            self.times.push(time_refund(&self.client)?);
            self.counts.push(f64::from(self.relay.round_trips() - before));
        }
        Ok(())
    }

    fn polls_a_second(&self) -> f64 {
        let started = Instant::now();
        let before = self.relay.round_trips();
        std::thread::sleep(IDLE);
        f64::from(self.relay.round_trips() - before) / started.elapsed().as_secs_f64()
    }
}
