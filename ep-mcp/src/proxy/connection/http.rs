//! The connection to a Streamable HTTP server, with a session (MCP 2025-11-25) or stateless.

use std::collections::HashMap;
use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ep_client::api::{Address, Confidential};
use ep_client::{InputError, Outcome};
use ep_core::Json;
use futures_util::{StreamExt as _, stream};
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use sse_stream::SseStream;
use tokio::task::{AbortHandle, block_in_place};

use super::{Connection, InFlight, headers};
use crate::frame::{Frame, MAX_BYTES};
use crate::log;
use crate::message::{CANCELLED, FoundId, Id, Message, find_id};

const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
const EVENT_STREAM: &str = "text/event-stream";
/// How long `send` blocks on a message that must reach the server before later ones: `initialize`,
/// a notification or a response.
const ORDERING_TIMEOUT: Duration = Duration::from_secs(15);
/// The default delay before an event stream is reconnected.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);
const MAX_RECONNECT_DELAY: Duration = Duration::from_secs(30);

pub(super) struct HttpConnection {
    endpoint: Arc<Endpoint>,
    runtime: ep_http::Runtime,
    /// The tasks that read the responses to stateless requests. Such a request is cancelled by
    /// closing its stream.
    stateless_streams: Mutex<HashMap<Id, AbortHandle>>,
}

struct Endpoint {
    client: reqwest::Client,
    address: Address,
    /// The headers for every request: those that the user gave, and the session id and protocol
    /// version from `initialize`.
    headers: Mutex<HeaderMap>,
    in_flight: Arc<InFlight>,
}

/// Where and when to resume an event stream.
struct ResumePoint {
    /// The id of the last event that was received.
    last_event_id: Option<String>,
    /// How long to wait before reconnecting.
    delay: Duration,
}

impl HttpConnection {
    pub(super) fn new(
        address: Address,
        user_headers: &[(String, Confidential)],
        in_flight: Arc<InFlight>,
    ) -> Result<Self, InputError> {
        let header = |(name, Confidential(value)): &(String, Confidential)| {
            let pair =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            pair.ok_or_else(|| {
                InputError::new(format!("{name}: that name, or its value, cannot be a header"))
            })
        };
        let headers = Mutex::new(user_headers.iter().map(header).collect::<Result<_, _>>()?);
        let runtime =
            ep_http::Runtime::build(tokio::runtime::Builder::new_multi_thread().worker_threads(1));
        let client = ep_http::client(&address)?;
        let endpoint = Arc::new(Endpoint { client, address, headers, in_flight });
        Ok(Self {
            endpoint,
            runtime: runtime.map_err(InputError::new)?,
            stateless_streams: Mutex::default(),
        })
    }

    fn take_stream(&self, id: &Id) -> Option<AbortHandle> {
        self.stateless_streams.lock().remove(id)
    }
}

impl Connection for HttpConnection {
    fn send(&self, message: &Message, schema: Option<&Json>) {
        if message.method() == Some(CANCELLED)
            && let Some(id) = Id::of(message.params().get("requestId"))
            && let Some(stream) = self.take_stream(&id)
        {
            return stream.abort();
        }
        let mut post = self.endpoint.request(Method::POST).header(CONTENT_TYPE, "application/json");
        if message.is_stateless() {
            post = post.headers(headers::for_message(message, schema));
        }
        let post = post.body(message.text().to_owned());
        let endpoint = Arc::clone(&self.endpoint);
        let method = message.method().map(str::to_owned);
        // A response has an id too, but nothing answers it.
        let id = if method.is_some() { message.id() } else { None };
        let is_stateless = message.is_stateless();
        let is_initialize = message.method() == Some("initialize");
        let awaited = id.clone();
        // Dropping `done` signals that the exchange has finished.
        let (done, is_done) = mpsc::channel::<()>();
        let exchange = self.runtime.spawn(async move {
            endpoint.exchange(post, awaited.as_ref(), !is_stateless, is_initialize).await;
            drop(done);
            if method.as_deref() == Some("notifications/initialized") {
                endpoint.listen().await;
            }
        });
        match id {
            Some(id) if is_stateless => {
                let mut streams = self.stateless_streams.lock();
                streams.retain(|_, stream| !stream.is_finished());
                streams.insert(id, exchange.abort_handle());
            }
            Some(_) if !is_initialize => {}
            _ => drop(is_done.recv_timeout(ORDERING_TIMEOUT)),
        }
    }

    fn close(&self) {
        if self.endpoint.headers.lock().contains_key(SESSION_HEADER) {
            let delete = self.endpoint.request(Method::DELETE).timeout(Duration::from_secs(2));
            let _ = self.runtime.block_on(async { delete.send().await });
        }
    }
}

impl Endpoint {
    fn request(&self, method: Method) -> RequestBuilder {
        let request = self.client.request(method, self.address.url().clone());
        request
            .header(ACCEPT, format!("application/json, {EVENT_STREAM}"))
            .headers(self.headers.lock().clone())
    }

    /// Posts one message and reads what comes back. `id` is `None` unless the message is a request.
    ///
    /// The POST is never retried, since that could run a tool twice. Only the event stream of its
    /// response is resumed.
    async fn exchange(
        &self,
        post: RequestBuilder,
        id: Option<&Id>,
        can_resume: bool,
        is_initialize: bool,
    ) {
        let (problem, outcome) = match post.send().await {
            Ok(response) => {
                let status = response.status();
                let had_session = self.headers.lock().contains_key(SESSION_HEADER);
                if is_initialize && let Some(session) = response.headers().get(SESSION_HEADER) {
                    self.headers.lock().insert(SESSION_HEADER, session.clone());
                }
                if status == StatusCode::NOT_FOUND && had_session {
                    return block_in_place(|| {
                        self.in_flight.close("the server has ended the session")
                    });
                }
                let mut read = self.read(response, id, is_initialize).await;
                while let Ok(resume @ ResumePoint { last_event_id: Some(_), .. }) = &read
                    && can_resume
                    && id.is_some_and(|id| self.in_flight.is_open(id))
                {
                    read = match self.reconnect(resume).await.filter(is_event_stream) {
                        Some(response) => self.read(response, id, is_initialize).await,
                        None => Err("the server's stream broke off".to_owned()),
                    };
                }
                match read {
                    Ok(_) if id.is_none() => return,
                    // If the result did arrive, the request is closed and `fail` does nothing.
                    Ok(_) => {
                        (format!("the server answered {status}, with no result"), Outcome::Unknown)
                    }
                    // A server checks credentials before it reads the call, so nothing ran.
                    Err(problem) if status == StatusCode::UNAUTHORIZED => {
                        (problem, Outcome::NotExecuted)
                    }
                    Err(problem) => (problem, Outcome::Unknown),
                }
            }
            Err(error) => {
                let outcome =
                    if error.is_connect() { Outcome::NotExecuted } else { Outcome::Unknown };
                let origin = self.address.origin();
                let problem = format!("{} could not be reached: {}", origin, error.without_url());
                (problem, outcome)
            }
        };
        block_in_place(|| match id {
            Some(id) => self.in_flight.fail(id, &problem, outcome),
            None => log(problem),
        });
    }

    /// Reads the GET stream on which the server sends its own requests and notifications. It
    /// reconnects, with backoff, for as long as the server offers that stream.
    async fn listen(&self) {
        let mut resume = ResumePoint { last_event_id: None, delay: Duration::ZERO };
        loop {
            let next = match self.reconnect(&resume).await {
                Some(response) if is_event_stream(&response) => {
                    self.read(response, None, false).await.ok()
                }
                Some(response) if !response.status().is_server_error() => return,
                _ => None,
            };
            // A `tools/list_changed` notification may have been missed while the stream was down.
            self.in_flight.invalidate_tools();
            resume = match next {
                Some(next) => ResumePoint {
                    last_event_id: next.last_event_id.or(resume.last_event_id),
                    ..next
                },
                None => ResumePoint {
                    delay: (2 * resume.delay).clamp(RECONNECT_DELAY, MAX_RECONNECT_DELAY),
                    ..resume
                },
            };
        }
    }

    async fn reconnect(&self, resume: &ResumePoint) -> Option<Response> {
        tokio::time::sleep(resume.delay).await;
        let mut get = self.request(Method::GET);
        if let Some(event) = &resume.last_event_id {
            get = get.header("last-event-id", event);
        }
        get.send().await.ok()
    }

    /// Reads a JSON body or an event stream, and passes each message to [`InFlight`]. A stream is
    /// read until it ends, or the request `id` has been answered.
    async fn read(
        &self,
        response: Response,
        id: Option<&Id>,
        is_initialize: bool,
    ) -> Result<ResumePoint, String> {
        let status = response.status();
        let is_stream = is_event_stream(&response);
        // The bytes received since the last whole event, which limits the size of one message.
        let buffered = AtomicUsize::new(0);
        let mut chunks = pin!(stream::unfold(response, async |mut response| {
            let chunk = response
                .chunk()
                .await
                .map_err(|error| io::Error::other(error.without_url()))
                .transpose()?;
            let chunk = chunk.and_then(|chunk| {
                match buffered.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() {
                    ..=MAX_BYTES => Ok(chunk),
                    _ => Err(io::Error::other(format!("it is over {MAX_BYTES} bytes"))),
                }
            });
            Some((chunk, response))
        }));
        let mut resume = ResumePoint { last_event_id: None, delay: RECONNECT_DELAY };
        let unreadable =
            |error: &dyn std::error::Error| format!("the server's answer cannot be read: {error}");
        if is_stream {
            let mut events = pin!(SseStream::from_bytes_stream(chunks));
            while id.is_none_or(|id| self.in_flight.is_open(id))
                && let Some(event) = events.next().await
            {
                let event = match event {
                    Ok(event) => event,
                    Err(error)
                        if buffered.load(Ordering::Relaxed) > MAX_BYTES
                            || resume.last_event_id.is_none() =>
                    {
                        return Err(unreadable(&error));
                    }
                    // The stream broke, but can be resumed from its last event.
                    Err(_) => break,
                };
                buffered.store(0, Ordering::Relaxed);
                resume.last_event_id = event.id.or(resume.last_event_id);
                resume.delay = event.retry.map_or(resume.delay, |delay| {
                    Duration::from_millis(delay.max(100)).min(MAX_RECONNECT_DELAY)
                });
                if let Some(data) = event.data {
                    self.receive(data.into_bytes(), is_initialize);
                }
            }
            return Ok(resume);
        }
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next().await {
            body.extend(chunk.map_err(|error| unreadable(&error))?);
        }
        match find_id(&body) {
            Some(FoundId { is_request: false, .. }) => self.receive(body, is_initialize),
            _ if status.is_success() => {}
            _ => {
                let json = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
                let detail = json
                    .pointer("/error/message")
                    .map(|message| format!(": {:.300}", message.to_string()));
                return Err(format!("the server answered {status}{}", detail.unwrap_or_default()));
            }
        }
        Ok(resume)
    }

    /// Passes one message to [`InFlight`]. From the response to `initialize`, it first takes the
    /// protocol version for later headers.
    fn receive(&self, bytes: Vec<u8>, is_initialize: bool) {
        if is_initialize
            && let Ok(response) = serde_json::from_slice::<serde_json::Value>(&bytes)
            && let Some(version) = response.pointer("/result/protocolVersion")
            && let Some(Ok(version)) = version.as_str().map(HeaderValue::try_from)
        {
            self.headers.lock().insert(VERSION_HEADER, version);
        }
        if !bytes.trim_ascii().is_empty() {
            block_in_place(|| self.in_flight.receive(Frame::Whole(bytes)));
        }
    }
}

fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(EVENT_STREAM.as_bytes()))
}
