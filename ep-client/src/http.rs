//! Sends an operation over HTTP, with a timeout and a limit on the reply's size. Only operations that
//! are safe to repeat are retried.

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder as _, ExponentialBuilder};
use ep_core::api::{Address, Error, Operation, Problem, Retry, Route, Unavailable, Watch};
use ep_core::base::json::Exact;
use ep_core::gate::LEASE;
use ep_core::{Cause, InputError, Json};
use reqwest::header::{self, HeaderValue};
use serde::de::DeserializeOwned;

use crate::executor;
use crate::pools::Pools;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 32 << 20;
const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(2))
    .with_jitter();

/// The timeouts and retries of one operation.
struct RetryPolicy {
    first_timeout: Duration,
    later_timeout: Duration,
    retries: usize,
    /// No try begins later than this after the first failure.
    budget: Duration,
}

impl RetryPolicy {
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

/// An HTTP client for one server and one key.
#[derive(Debug, Clone)]
pub(crate) struct Http {
    base: Address,
    authorization: HeaderValue,
    pools: Arc<Pools>,
}

struct Reply {
    status: reqwest::StatusCode,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

/// Why one try gave no reply.
enum Failure {
    /// Another try might succeed.
    Transient {
        error: Error,
        retry_after: Option<Duration>,
    },
    Final(Error),
}

impl Http {
    pub(crate) fn new(base: &Address, key: &str) -> Result<Self, Error> {
        let mut authorization = match HeaderValue::from_str(&format!("Bearer {key}")) {
            Ok(header) if key.bytes().all(|byte| byte.is_ascii_graphic()) => header,
            _ => {
                let problem = "the API key holds a space or another character that no key has";
                return Err(InputError::new(problem).into());
            }
        };
        authorization.set_sensitive(true);
        Ok(Self { base: base.clone(), authorization, pools: Arc::new(Pools::new(base)?) })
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
        let body = self.exchange_blocking(&O::ROUTE, &Json::from_serialize(operation)?)?;
        self.reply_to::<O>(&body)
    }

    pub(crate) async fn call_async<O: Operation>(&self, operation: O) -> Result<O::Reply, Error> {
        let members = Json::from_serialize(&operation)?;
        // The future is large, and would make every caller's future as large.
        let body = Box::pin(self.exchange_with_retries(&O::ROUTE, &members)).await?;
        self.reply_to::<O>(&body)
    }

    fn reply_to<O: Operation>(&self, body: &[u8]) -> Result<O::Reply, Error> {
        // The parser's error is dropped, because it could quote an argument.
        parse_reply(body).ok_or_else(|| {
            let problem = format!("gave something that is not a reply to {}", O::ROUTE.name);
            self.unreachable(&problem, None)
        })
    }

    /// It is not generic, so that it is compiled once for all operations.
    fn exchange_blocking(&self, route: &Route, members: &Json) -> Result<Vec<u8>, Error> {
        executor::block_on(self.exchange_with_retries(route, members))
    }

    async fn exchange_with_retries(&self, route: &Route, members: &Json) -> Result<Vec<u8>, Error> {
        let policy = RetryPolicy::for_call(route, members);
        let mut pauses = BACK_OFF.with_max_times(policy.retries).build();
        let mut timeout = policy.first_timeout;
        let mut first_failure = None;
        loop {
            let (error, retry_after) = match self.exchange(route, members, timeout).await {
                Ok(body) => return Ok(body),
                Err(Failure::Transient { error, retry_after }) => (error, retry_after),
                Err(Failure::Final(error)) => return Err(error),
            };
            let spent = first_failure.get_or_insert_with(Instant::now).elapsed();
            let Some(pause) = pauses.next() else { return Err(error) };
            let pause = pause.max(retry_after.unwrap_or_default());
            if spent.saturating_add(pause) >= policy.budget {
                return Err(error);
            }
            executor::sleep(pause).await;
            timeout = policy.later_timeout;
        }
    }

    /// Puts the members that the route's path names in the path, and the rest in the query or the body.
    fn request(
        &self,
        client: &reqwest::Client,
        route: &Route,
        members: &Json,
    ) -> reqwest::RequestBuilder {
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
                client.get(url)
            }
            _ => client
                .post(url)
                .header(header::CONTENT_TYPE, "application/json")
                .body(rest.canonical()),
        };
        request.header(header::AUTHORIZATION, &self.authorization)
    }

    async fn exchange(
        &self,
        route: &Route,
        members: &Json,
        timeout: Duration,
    ) -> Result<Vec<u8>, Failure> {
        let started = Instant::now();
        let send = |client: &_| receive(self.request(client, route, members).timeout(timeout));
        let stop = |why: &str| Failure::Final(self.unreachable(why, None));
        let retry = |why: &str, source| Failure::Transient {
            error: self.unreachable(why, source),
            retry_after: None,
        };
        let Reply { status, retry_after, body } =
            match self.pools.run(send).await.map_err(Failure::Final)? {
                None => return Err(retry("was called on a runtime that has stopped", None)),
                // A busy executor has left a grant unread, and nothing has renewed its lease meanwhile.
                Some(Ok(_))
                    if matches!(route.retry, Retry::WithinLease) && started.elapsed() > timeout =>
                {
                    return Err(retry(
                        "answered, but this program was too busy to read that in time",
                        None,
                    ));
                }
                Some(Ok(reply)) => reply,
                Some(Err(error)) => {
                    // The URL is left out, because its path may hold a secret.
                    let error = error.without_url();
                    return Err(retry(&describe(&error), Some(Cause::new(error))));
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
        problem.retry_after = retry_after;
        match problem.into_error() {
            error @ Error::Refused(_) => Err(Failure::Final(error)),
            Error::Api(problem) if problem.code == Watch::TOO_MANY => {
                Err(Failure::Final(problem.into()))
            }
            error if matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) => {
                Err(Failure::Transient { error, retry_after })
            }
            error => Err(Failure::Final(error)),
        }
    }

    fn unreachable(&self, why: &str, source: Option<Cause>) -> Error {
        let problem = format!("at {} {why}", self.base.origin());
        Unavailable::Unreachable { problem, source }.into()
    }
}

/// Sends `request`, and reads the reply until it ends or is over the limit.
async fn receive(request: reqwest::RequestBuilder) -> Result<Reply, reqwest::Error> {
    let mut response = request.send().await?;
    let status = response.status();
    let retry_after = ep_http::retry_after(&response);
    let mut body = Vec::new();
    while body.len() <= MAX_REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status, retry_after, body })
}

fn parse_reply<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    let text = str::from_utf8(body).ok()?;
    let strict = Json::parse(text).ok()?;
    // The second form is for arguments that hold a member name that serde_json reserves.
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&Exact::readable(&strict))).ok()
}

/// Describes a network error by its root cause.
fn describe(error: &reqwest::Error) -> String {
    if error.is_timeout() {
        return "did not answer in time".to_owned();
    }
    format!("could not be reached: {}", ep_http::root_cause(error))
}
