//! A noisy agent. It posts prebuilt bodies and skims the replies, so that it takes little of the
//! processor that it shares with the server. A real one would have a machine of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};

use crate::agent::serial;
use crate::common::BenchResult;

pub(crate) const CALLERS: usize = 64;
/// The size of large arguments. It leaves room for the serial within the limit of 1 MiB.
pub(crate) const LARGE: usize = (1 << 20) - 100;
/// The length of each list in a slow condition, which compares every pair of their items.
const LIST: usize = 20_000;
/// The pause after an error, which is the least that ep's own client makes.
const BACK_OFF: Duration = Duration::from_millis(100);

/// What makes the flood's calls costly.
#[derive(Clone, Copy)]
pub(crate) enum Noise {
    SlowCondition,
    LargeString,
    ManyValues,
}

impl Noise {
    pub(crate) const ALL: [Self; 3] = [Self::SlowCondition, Self::LargeString, Self::ManyValues];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SlowCondition => "slow conditions",
            Self::LargeString => "1 MiB as one string",
            Self::ManyValues => "1 MiB as small values",
        }
    }

    /// The body of `POST /runs`, as far as the value of the argument `serial`.
    fn start_of_body(self) -> String {
        let (action, members) = match self {
            Self::SlowCondition => {
                let (ones, zeros) = ("1,".repeat(LIST), "0,".repeat(LIST));
                ("orders.match", format!(r#""items":[{ones}1],"others":[{zeros}1]"#))
            }
            Self::LargeString => ("files.upload", format!(r#""data":"{}""#, random_text(LARGE))),
            Self::ManyValues => {
                let values = (0..LARGE / 4).map(|_| fastrand::u16(100..1000).to_string());
                ("files.upload", format!(r#""data":[{}]"#, Vec::from_iter(values).join(",")))
            }
        };
        format!(r#"{{"action":{{"name":"{action}","args":{{{members},"serial":"#)
    }
}

/// Letters and digits in no pattern that a database could compress.
pub(crate) fn random_text(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(length).collect()
}

/// [`CALLERS`] callers with one API key, each on its own connection.
pub(crate) struct Flood {
    runtime: Runtime,
    shared: Arc<Shared>,
    started: Instant,
}

/// What became of a flood's calls.
#[derive(Default)]
pub(crate) struct Tally {
    /// Calls that the gate decided, whether or not it allowed them.
    pub(crate) decided: u32,
    /// Calls that ended in an error, as when the server turns them away.
    pub(crate) failed: u32,
    pub(crate) duration: Duration,
}

impl Flood {
    pub(crate) fn start(url: &str, key: &str, noise: Noise) -> BenchResult<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let shared = Arc::new(Shared {
            http: ep_http::client(&url.parse()?)?,
            api: format!("{url}/api/ep/v1"),
            key: key.to_owned(),
            start_of_body: noise.start_of_body(),
            decided: AtomicU32::new(0),
            failed: AtomicU32::new(0),
        });
        for _ in 0..CALLERS {
            let shared = Arc::clone(&shared);
            runtime.spawn(async move {
                loop {
                    if shared.call().await.is_err() {
                        shared.failed.fetch_add(1, Ordering::Relaxed);
                        tokio::time::sleep(BACK_OFF).await;
                    }
                }
            });
        }
        Ok(Self { runtime, shared, started: Instant::now() })
    }

    /// Hangs up on the calls in progress, and adds the others to `tally`.
    pub(crate) fn stop(self, tally: &mut Tally) {
        tally.decided += self.shared.decided.load(Ordering::Relaxed);
        tally.failed += self.shared.failed.load(Ordering::Relaxed);
        tally.duration += self.started.elapsed();
        drop(self.runtime);
    }
}

struct Shared {
    http: reqwest::Client,
    api: String,
    key: String,
    start_of_body: String,
    decided: AtomicU32,
    failed: AtomicU32,
}

impl Shared {
    /// Begins a run and, if it is granted, reports its success.
    async fn call(&self) -> BenchResult<()> {
        let serial = serial();
        let lease = format!(r#""lease":"{serial:064x}""#);
        let body = [self.start_of_body.as_str(), &format!("{serial}}}}},{lease}}}")].concat();
        let reply = self.post("runs", body).await?.bytes().await?;
        let Admission { granted, request } = serde_json::from_slice(&reply)?;
        self.decided.fetch_add(1, Ordering::Relaxed);
        if granted {
            let body = format!(r#"{{{lease},"outcome":"succeeded"}}"#);
            self.post(&format!("requests/{}/outcome", request.id), body).await?.bytes().await?;
        }
        Ok(())
    }

    async fn post(&self, path: &str, body: String) -> reqwest::Result<reqwest::Response> {
        let request = self.http.post(format!("{}/{path}", self.api)).bearer_auth(&self.key);
        let request = request.header("content-type", "application/json").body(body);
        request.send().await?.error_for_status()
    }
}

/// The part of the reply that the flood needs.
#[derive(Deserialize)]
struct Admission {
    granted: bool,
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    id: String,
}
