//! How much the store grows for each action.

use std::path::Path;
use std::time::Duration;

use ep_client::Client;
use serde_json::json;

use crate::agent::{POLICY, client, new_gate, refund, serial};
use crate::common::BenchResult;
use crate::common::servers::{Database, Postgres, folder_on_disk};
use crate::flood::{LARGE, random_text};

const CALLERS: u32 = 16;
const SMALL_ACTIONS: u32 = 10_000;
const LARGE_ACTIONS: u32 = 20;

pub(crate) fn measure(postgres: &Postgres) -> BenchResult<()> {
    let home = folder_on_disk()?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let embedded = Client::builder().home(home.path()).build()?;
    report("embedded SQLite", &embedded, || sqlite_bytes(home.path()))?;

    let server = new_gate(None)?;
    report("served SQLite", &client(&server, "agent")?, || sqlite_bytes(server.home()))?;

    let database = postgres.new_database()?;
    let server = new_gate(Some(&database.url()))?;
    report("PostgreSQL", &client(&server, "agent")?, || postgres_bytes(&database))
}

fn report(store: &str, client: &Client, size: impl Fn() -> BenchResult<f64>) -> BenchResult<()> {
    refund(client, Duration::ZERO)?;
    let at_first = size()?;
    make_small_actions(client)?;
    let after_first = size()?;
    // These can reuse the space of the row versions that the first ones left behind.
    make_small_actions(client)?;
    let after_small = size()?;

    let mut sent = 0;
    for _ in 0..LARGE_ACTIONS {
        let args = json!({ "data": random_text(LARGE), "serial": serial() });
        sent += args.to_string().len();
        client.guard("files.upload", args, |_| Ok(()))?;
    }
    let growth = size()? - after_small;

    println!(
        "{store}: {:.0} bytes for a small action at first, and then {:.0}; {:.0} for a large one, {:.2} times its arguments",
        (after_first - at_first) / f64::from(SMALL_ACTIONS),
        (after_small - after_first) / f64::from(SMALL_ACTIONS),
        growth / f64::from(LARGE_ACTIONS),
        growth / sent as f64,
    );
    Ok(())
}

fn make_small_actions(client: &Client) -> BenchResult<()> {
    let share =
        || (0..SMALL_ACTIONS / CALLERS).try_for_each(|_| refund(client, Duration::ZERO).map(drop));
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..CALLERS).map(|_| scope.spawn(share)));
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().or(Err("a caller panicked"))??))
    })
}

/// The size of the store's file, once a checkpoint has moved the whole log into it.
fn sqlite_bytes(home: &Path) -> BenchResult<f64> {
    let file = home.join("store.db");
    let store = rusqlite::Connection::open(&file)?;
    if store.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))? {
        return Err("the store is too busy for a checkpoint".into());
    }
    Ok(file.metadata()?.len() as f64)
}

/// The size of the gate's tables with their indexes, after a plain vacuum.
fn postgres_bytes(database: &Database<'_>) -> BenchResult<f64> {
    database.sql("VACUUM")?;
    let total = database.sql(
        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class
         WHERE relnamespace = 'ep'::regnamespace AND relkind = 'r'",
    )?;
    Ok(total.trim().parse()?)
}
