//! Measures `ep serve` with its database across a network, and beside a noisy agent. For Linux.
//!
//! The arguments name the sections to run. With none, it runs them all.

#[path = "../common/mod.rs"]
mod common;

mod agent;
mod flood;
mod neighbour;
mod relay;
mod round_trips;
mod size;
mod stores;

use common::BenchResult;
use common::servers::Postgres;

type Section = fn(&Postgres) -> BenchResult<()>;

const SECTIONS: [(&str, Section); 4] = [
    ("stores", stores::measure),
    ("round-trips", round_trips::measure),
    ("neighbour", neighbour::measure),
    ("size", size::measure),
];

fn main() -> BenchResult<()> {
    // Cargo adds an option of its own.
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|name| name != "--bench"));
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("{unknown} is not one of the sections: {}", names.join(", ")).into());
    }
    for (name, measure) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            println!("-- {name}");
            measure(&Postgres::start()?)?;
        }
    }
    Ok(())
}
