//! One operation as an HTTP exchange: bounded, timed, and repeated only where that is safe.

use std::error::Error as _;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use backon::{BackoffBuilder as _, ExponentialBuilder};
use ep_core::api::{Address, Error, Operation, Problem, Retry, Route, Unavailable, Watch};
use ep_core::base::json::Exact;
use ep_core::gate::LEASE;
use ep_core::{InputError, Json};
use ep_http::Runtime;
use reqwest::header::{self, HeaderValue};
use tokio::runtime::Builder;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 32 << 20;
const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(2))
    .with_jitter();

/// How hard one operation is tried.
struct Effort {
    first_timeout: Duration,
    later_timeout: Duration,
    retries: usize,
    /// No try begins later than this after the first failure.
    budget: Duration,
}

impl Effort {
    fn for_call(route: &Route, members: &Json) -> Self {
        let usual = Self {
            first_timeout: TIMEOUT,
            later_timeout: TIMEOUT,
            retries: 5,
            budget: Duration::from_secs(20),
        };
        match route.retry {
            Retry::Never => Self { retries: 0, ..usual },
            Retry::Usual => usual,
            Retry::WithinLease => Self { first_timeout: LEASE * 2 / 5, ..usual },
            Retry::Heartbeat => {
                Self { first_timeout: LEASE / 4, later_timeout: LEASE / 4, ..usual }
            }
            Retry::Persistent => {
                Self { retries: usize::MAX, budget: Duration::from_secs(30), ..usual }
            }
            Retry::LongPoll => {
                let wait =
                    Duration::from_millis(members.get("wait_ms").as_u64().unwrap_or_default())
                        .min(Route::LONGEST_WAIT);
                Self {
                    first_timeout: TIMEOUT + wait,
                    later_timeout: TIMEOUT + wait,
                    retries: usize::MAX,
                    budget: wait,
                }
            }
        }
    }
}

/// Calls block, on any thread, in an async task or not: the sockets have a thread of their own.
#[derive(Debug, Clone)]
pub(crate) struct Http {
    base: Address,
    authorization: HeaderValue,
    client: reqwest::Client,
    sockets: Arc<Runtime>,
}

/// Why a try gave no answer, and whether another might.
enum Failure {
    Passing(Error, Option<Duration>),
    Final(Error),
}

impl Http {
    pub(crate) fn new(base: &Address, key: &str) -> Result<Self, Error> {
        let header = HeaderValue::from_str(&format!("Bearer {key}"))
            .ok()
            .filter(|_| key.bytes().all(|byte| byte.is_ascii_graphic()));
        let mut authorization = header.ok_or_else(|| {
            InputError::new("the API key holds a space or another character that no key has")
        })?;
        authorization.set_sensitive(true);
        let sockets =
            Runtime::build(Builder::new_multi_thread().worker_threads(1).thread_name("ep-http"));
        let sockets = sockets.map_err(Unavailable::io("start a thread"))?;
        Ok(Self {
            base: base.clone(),
            authorization,
            client: ep_http::client(base)?,
            sockets: Arc::new(sockets),
        })
    }

    /// `path`, under the base URL.
    pub(crate) fn url(&self, path: &str) -> reqwest::Url {
        self.url_of(path.split('/').skip(1))
    }

    fn url_of<'a>(&self, parts: impl Iterator<Item = &'a str>) -> reqwest::Url {
        let mut url = self.base.url().clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(parts);
        }
        url
    }

    pub(crate) fn call<O: Operation>(&self, operation: &O) -> Result<O::Reply, Error> {
        let (route, members) = (O::ROUTE, Json::from_serialize(operation)?);
        let effort = Effort::for_call(&route, &members);
        let (mut failing_since, mut pauses) =
            (None, BACK_OFF.with_max_times(effort.retries).build());
        let body = loop {
            let timeout =
                if failing_since.is_none() { effort.first_timeout } else { effort.later_timeout };
            let (error, asked_for) =
                match self.exchange(self.request(&route, &members).timeout(timeout)) {
                    Ok(body) => break body,
                    Err(Failure::Passing(error, asked_for)) => (error, asked_for),
                    Err(Failure::Final(error)) => return Err(error),
                };
            let spent = failing_since.get_or_insert_with(Instant::now).elapsed();
            let pause = pauses.next().map(|pause| pause.max(asked_for.unwrap_or_default()));
            std::thread::sleep(
                pause.filter(|pause| spent.saturating_add(*pause) < effort.budget).ok_or(error)?,
            );
        };
        // The parser's message could quote an argument.
        let reply = str::from_utf8(&body).ok().and_then(|text| {
            let strict = Json::parse(text).ok()?;
            // Arguments may hold names that serde_json reserves.
            serde_json::from_str(text)
                .or_else(|_| serde_json::from_str(&Exact::readable(&strict)))
                .ok()
        });
        Ok(reply.ok_or_else(|| {
            self.unreachable(format_args!("gave something that is not a reply to {}", route.name))
        })?)
    }

    fn request(&self, route: &Route, members: &Json) -> reqwest::RequestBuilder {
        let filled = |part: &'static str| {
            part.strip_prefix('{').map_or(part, |name| {
                members.get(name.trim_end_matches('}')).as_str().unwrap_or_default()
            })
        };
        let mut url = self.url_of(route.path.split('/').skip(1).map(filled));
        let rest = members.without(&Vec::from_iter(route.parameters()));
        let request = match route.method {
            "GET" => {
                let given = rest
                    .as_object()
                    .into_iter()
                    .flat_map(|rest| rest.iter())
                    .filter(|(_, value)| !value.is_null());
                for (name, value) in given {
                    url.query_pairs_mut().append_pair(
                        name,
                        &value.as_str().map_or_else(|| value.to_string(), str::to_owned),
                    );
                }
                self.client.get(url)
            }
            _ => self
                .client
                .post(url)
                .header(header::CONTENT_TYPE, "application/json")
                .body(rest.to_string()),
        };
        request.header(header::AUTHORIZATION, &self.authorization)
    }

    fn exchange(&self, request: reqwest::RequestBuilder) -> Result<Vec<u8>, Failure> {
        let received = self.run(async {
            let mut response = request.send().await?;
            let (status, wait, mut body) = (response.status(), retry_after(&response), Vec::new());
            while body.len() <= MAX_REPLY_BYTES
                && let Some(chunk) = response.chunk().await?
            {
                body.extend_from_slice(&chunk);
            }
            Ok::<_, reqwest::Error>((status, wait, body))
        });
        let stop = |why: &str| Failure::Final(self.unreachable(why).into());
        let (status, wait, body) = match received.ok_or_else(|| stop("could not be called"))? {
            Ok(reply) => reply,
            Err(error) => {
                return Err(Failure::Passing(self.unreachable(describe(error)).into(), None));
            }
        };
        if body.len() > MAX_REPLY_BYTES {
            return Err(stop(&format!("sent more than {MAX_REPLY_BYTES} bytes")));
        }
        if status.is_redirection() {
            return Err(stop(
                "answered with a redirect, which is never followed; give its final address",
            ));
        }
        if status.is_success() {
            return Ok(body);
        }
        let mut problem = Problem::read(status.as_u16(), &body);
        problem.retry_after = wait;
        match problem.into_error() {
            error @ Error::Refused(_) => Err(Failure::Final(error)),
            Error::Api(problem) if problem.code == Watch::TOO_MANY => {
                Err(Failure::Final(problem.into()))
            }
            error if matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) => {
                Err(Failure::Passing(error, wait))
            }
            error => Err(Failure::Final(error)),
        }
    }

    fn run<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let (finish, finished) = std::sync::mpsc::sync_channel(1);
        self.sockets.spawn(async move { finish.send(work.await).is_ok() });
        finished.recv().ok()
    }

    fn unreachable(&self, why: impl std::fmt::Display) -> Unavailable {
        Unavailable::Unreachable {
            problem: format!("at {} {why}", self.base.origin()),
            source: None,
        }
    }
}

fn retry_after(response: &reqwest::Response) -> Option<Duration> {
    let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
    text.parse()
        .map(Duration::from_secs)
        .ok()
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}

/// The URL is left out, since its path may hold a secret.
fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "did not answer in time".to_owned();
    }
    let error = error.without_url();
    let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    format!("could not be reached: {}", cause.unwrap_or(&error))
}
