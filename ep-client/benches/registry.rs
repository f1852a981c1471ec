//! The registry at two sizes: 10,000 receipts and entities, and 100,000 of each. All the receipts are
//! about one entity, which is the worst case for a score.

use std::error::Error;
use std::time::{Duration, Instant};

use ep_authority::{Authority, Caller};
use ep_client::api::{self, EntityType, TransactionType};
use ep_core::reputation::Behavior;
use tempfile::TempDir;

const SIZES: [usize; 2] = [10_000, 100_000];
const SUBMITTERS: usize = 100;
const BATCHES: usize = 21;
const CALLS: u32 = 50;
const TRADES: [&str; 7] = ["freight", "payments", "storage", "search", "travel", "legal", "energy"];

type Fallible<T> = Result<T, Box<dyn Error>>;
type Job = fn(&mut Registry) -> Fallible<()>;

struct Registry {
    operator: Caller,
    submitters: Vec<Caller>,
    receipts: usize,
    _home: TempDir,
}

fn main() -> Fallible<()> {
    let mut registries = [Registry::of(SIZES[0])?, Registry::of(SIZES[1])?];
    let jobs: [(&str, Job); 6] = [
        ("submit", Registry::submit),
        ("profile", Registry::profile),
        ("search, a common word", |registry| registry.search("freight", 20)),
        ("search, two common words", |registry| registry.search("frei north", 20)),
        ("search, one entity", |registry| registry.search("firm 004321", 1)),
        ("search, no match", |registry| registry.search("freight submarines", 0)),
    ];
    println!("{:<26}{:>10}{:>10}", "", SIZES[0], SIZES[1]);
    for (label, job) in jobs {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..BATCHES {
            for (registry, times) in registries.iter_mut().zip(&mut times) {
                let started = Instant::now();
                (0..CALLS).try_for_each(|_| job(registry))?;
                times.push(started.elapsed() / CALLS);
            }
        }
        let [small, large] = times.map(median);
        let ratio = large.div_duration_f64(small);
        println!(
            "{label:<26}{:>7} µs{:>7} µs   {ratio:.2} times",
            small.as_micros(),
            large.as_micros()
        );
    }
    Ok(())
}

fn median(mut times: Vec<Duration>) -> Duration {
    *times.select_nth_unstable(BATCHES / 2).1
}

impl Registry {
    /// Half of the submitters are anchors, so that both windows of the score are full.
    fn of(size: usize) -> Fallible<Self> {
        // Under the build folder, since the system's temporary one may be memory, where a sync is free.
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let authority = Authority::open(home.path())?;
        let (operator, mut submitters) = (authority.operator(), Vec::new());
        let descriptions = TRADES.iter().cycle().zip(["north", "south", "east"].iter().cycle());
        for (number, (trade, region)) in descriptions.take(size).enumerate() {
            let name = format!("firm-{number:06}");
            let description = format!("Sells {trade} in the {region}").parse()?;
            let (id, kind) = (name.parse()?, EntityType::Merchant);
            operator.call(api::RegisterEntity::new(id, kind, name.parse()?, description))?;
            if (1..=SUBMITTERS).contains(&number) {
                let is_anchor = number % 2 == 0;
                operator.call(api::SetAnchor::new(name.parse()?, is_anchor))?;
                submitters.push(authority.agent(name.parse()?)?);
            }
        }
        let mut registry = Self { operator, submitters, receipts: 0, _home: home };
        (0..size).try_for_each(|_| registry.submit())?;
        Ok(registry)
    }

    fn submit(&mut self) -> Fallible<()> {
        self.receipts += 1;
        let (subject, reference) = ("firm-000000".parse()?, self.receipts.to_string().parse()?);
        let submitter = self.submitters.get(self.receipts % SUBMITTERS).ok_or("no submitter")?;
        submitter.call(
            api::SubmitReceipt::new(subject, TransactionType::Delivery, reference)
                .agent_behavior(Some(Behavior::Completed))
                .delivery_accuracy(Some(92.5.try_into()?)),
        )?;
        Ok(())
    }

    fn profile(&mut self) -> Fallible<()> {
        let asked = api::GetProfile::new("firm-000000".parse()?);
        assert_eq!(self.operator.call(asked)?.receipt_count, Some(400));
        Ok(())
    }

    fn search(&self, words: &str, expected: usize) -> Fallible<()> {
        let asked = api::SearchEntities::new().q(Some(words.to_owned()));
        assert_eq!(self.operator.call(asked)?.total, expected);
        Ok(())
    }
}
