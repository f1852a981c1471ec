//! The gate's policy, and the calls that are measured under it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ep_client::{Client, Error, RequestId};
use serde_json::json;

use crate::common::BenchResult;
use crate::common::servers::Server;

pub(crate) const POLICY: &str = "
    [[rule]]
    action = 'payments.refund'
    when = 'args.amount >= 0 && args.amount <= 500'
    decision = 'allow'
    once = 'args.payment_id'

    [[rule]]
    action = 'orders.match'
    when = 'args.items.all(x, x in args.others)'
    decision = 'allow'
    once = 'args.serial'

    [[rule]]
    action = 'files.upload'
    decision = 'allow'
    once = 'args.serial'
";

/// Starts a server on a new store, and applies [`POLICY`].
pub(crate) fn new_gate(database: Option<&str>) -> BenchResult<Server> {
    let server = Server::start(database)?;
    let file = server.home().join("benchmark.toml");
    std::fs::write(&file, POLICY)?;
    server.run(&["policy", "apply", &file.to_string_lossy(), "--replace"])?;
    Ok(server)
}

/// A client of `server`, with a new API key for the agent `name`.
pub(crate) fn client(server: &Server, name: &str) -> BenchResult<Client> {
    let key = server.run(&["key", "create", name])?;
    Ok(Client::builder().remote(&server.url, &key).build()?)
}

/// A number that this process has not used before.
pub(crate) fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Makes one small allowed call, whose tool takes `duration`. Returns the id of its request.
pub(crate) fn refund(client: &Client, duration: Duration) -> Result<RequestId, Error> {
    let args = json!({ "payment_id": format!("p_{}", serial()), "amount": 40 });
    client.guard("payments.refund", args, |_| {
        std::thread::sleep(duration);
        Ok(ep_client::current().ok_or("no run")?.request_id().clone())
    })
}

/// The time of one allowed call, in milliseconds.
pub(crate) fn time_refund(client: &Client) -> BenchResult<f64> {
    let started = Instant::now();
    refund(client, Duration::ZERO)?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}

/// Makes calls until 20 have succeeded, so that the server has prepared its statements and has
/// worked off any earlier calls.
pub(crate) fn warm_up(client: &Client) -> BenchResult<()> {
    let mut failures = 0;
    for _ in 0..20 {
        while let Err(error) = refund(client, Duration::ZERO) {
            failures += 1;
            if failures > 10 {
                return Err(error.into());
            }
        }
    }
    Ok(())
}
