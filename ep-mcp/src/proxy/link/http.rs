//! A server behind Streamable HTTP, with a session as in 2025-11-25 or without as in 2026-07-28.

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

use super::{Exchanges, Link, headers};
use crate::framing::{Frame, MAX_BYTES};
use crate::message::{CANCELLED, Id, Message, id_in};
use crate::tell;

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const EVENTS: &str = "text/event-stream";
/// How long later messages wait for one that must arrive before them.
const IN_ORDER_WITHIN: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Http {
    endpoint: Arc<Endpoint>,
    runtime: ep_http::Runtime,
    /// Without a session, closing a request's stream is what cancels it.
    stateless: Mutex<HashMap<Id, AbortHandle>>,
}

struct Endpoint {
    client: reqwest::Client,
    address: Address,
    /// The user's own, and then those that `initialize` settles.
    headers: Mutex<HeaderMap>,
    exchanges: Arc<Exchanges>,
}

/// Where a stream of events stopped.
struct Bookmark {
    event: Option<String>,
    pause: Duration,
}

impl Http {
    pub(super) fn new(
        address: Address,
        own: &[(String, Confidential)],
        exchanges: Arc<Exchanges>,
    ) -> Result<Self, InputError> {
        let header = |(name, Confidential(value)): &(String, Confidential)| {
            let pair =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            pair.ok_or_else(|| {
                InputError::new(format!("{name}: that name, or its value, cannot be a header"))
            })
        };
        let headers = Mutex::new(own.iter().map(header).collect::<Result<_, _>>()?);
        let runtime =
            ep_http::Runtime::build(tokio::runtime::Builder::new_multi_thread().worker_threads(1));
        let endpoint =
            Arc::new(Endpoint { client: ep_http::client(&address)?, address, headers, exchanges });
        Ok(Self {
            endpoint,
            runtime: runtime.map_err(InputError::new)?,
            stateless: Mutex::default(),
        })
    }
}

impl Link for Http {
    fn send(&self, message: &Message, schema: Option<&Json>) {
        let cancelled = Id::of(message.params().get("requestId"))
            .filter(|_| message.method() == Some(CANCELLED));
        if let Some(stream) = cancelled.and_then(|id| self.stateless.lock().remove(&id)) {
            return stream.abort();
        }
        let mut post = self.endpoint.request(Method::POST).header(CONTENT_TYPE, "application/json");
        if message.is_stateless() {
            post = post.headers(headers::mirrored(message, schema));
        }
        let (post, endpoint) = (post.body(message.text().to_owned()), Arc::clone(&self.endpoint));
        let (id, method) =
            (message.method().and(message.id()), message.method().map(str::to_owned));
        let (is_stateless, opens_a_session) =
            (message.is_stateless(), message.method() == Some("initialize"));
        let ((done, is_done), awaited) = (mpsc::channel::<()>(), id.clone());
        let exchange = self.runtime.spawn(async move {
            endpoint.exchange(post, awaited.as_ref(), !is_stateless, opens_a_session).await;
            drop(done);
            if method.as_deref() == Some("notifications/initialized") {
                endpoint.listen().await;
            }
        });
        match id {
            Some(id) if is_stateless => {
                let mut streams = self.stateless.lock();
                streams.retain(|_, stream| !stream.is_finished());
                streams.insert(id, exchange.abort_handle());
            }
            Some(_) if !opens_a_session => {}
            _ => drop(is_done.recv_timeout(IN_ORDER_WITHIN)),
        }
    }

    fn close(&self) {
        if self.endpoint.headers.lock().contains_key(SESSION) {
            let delete = self.endpoint.request(Method::DELETE).timeout(Duration::from_secs(2));
            let _ = self.runtime.block_on(async { delete.send().await });
        }
    }
}

impl Endpoint {
    fn request(&self, method: Method) -> RequestBuilder {
        let request = self.client.request(method, self.address.url().clone());
        request
            .header(ACCEPT, format!("application/json, {EVENTS}"))
            .headers(self.headers.lock().clone())
    }

    /// Sends once, and never again: only a stream of answers is resumed. `id` is the request's, if it is one.
    async fn exchange(
        &self,
        post: RequestBuilder,
        id: Option<&Id>,
        can_resume: bool,
        opens_a_session: bool,
    ) {
        let (problem, outcome) = match post.send().await {
            Ok(response) => {
                let (status, had_a_session) =
                    (response.status(), self.headers.lock().contains_key(SESSION));
                if let Some(session) = response.headers().get(SESSION).filter(|_| opens_a_session) {
                    self.headers.lock().insert(SESSION, session.clone());
                }
                if status == StatusCode::NOT_FOUND && had_a_session {
                    return block_in_place(|| {
                        self.exchanges.close("the server has ended the session")
                    });
                }
                let mut read = self.read(response, id, opens_a_session).await;
                while let Ok(bookmark @ Bookmark { event: Some(_), .. }) = &read
                    && can_resume
                    && id.is_some_and(|id| self.exchanges.is_open(id))
                {
                    read = match self.reconnect(bookmark).await.filter(has_events) {
                        Some(response) => self.read(response, id, opens_a_session).await,
                        None => Err("the server's stream broke off".to_owned()),
                    };
                }
                match read {
                    Ok(_) if id.is_none() => return,
                    Ok(_) => {
                        (format!("the server answered {status}, with no result"), Outcome::Unknown)
                    }
                    // A server checks credentials before it reads a call.
                    Err(problem) if status == StatusCode::UNAUTHORIZED => {
                        (problem, Outcome::NotExecuted)
                    }
                    Err(problem) => (problem, Outcome::Unknown),
                }
            }
            Err(error) => {
                let outcome =
                    if error.is_connect() { Outcome::NotExecuted } else { Outcome::Unknown };
                (
                    format!(
                        "{} could not be reached: {}",
                        self.address.origin(),
                        error.without_url()
                    ),
                    outcome,
                )
            }
        };
        block_in_place(|| match id {
            Some(id) => self.exchanges.fail(id, &problem, outcome),
            None => tell(problem),
        });
    }

    /// Follows what the server says unasked, for as long as it offers a stream of that.
    async fn listen(&self) {
        let mut bookmark = Bookmark { event: None, pause: Duration::ZERO };
        loop {
            let next = match self.reconnect(&bookmark).await {
                Some(response) if has_events(&response) => {
                    self.read(response, None, false).await.ok()
                }
                Some(response) if !response.status().is_server_error() => return,
                _ => None,
            };
            // Word of a change may have been lost.
            self.exchanges.outdate_the_tools();
            bookmark = match next {
                Some(next) => Bookmark { event: next.event.or(bookmark.event), ..next },
                None => {
                    Bookmark { pause: (2 * bookmark.pause).clamp(PAUSE, LONGEST_PAUSE), ..bookmark }
                }
            };
        }
    }

    async fn reconnect(&self, bookmark: &Bookmark) -> Option<Response> {
        tokio::time::sleep(bookmark.pause).await;
        let get = self.request(Method::GET);
        bookmark
            .event
            .iter()
            .fold(get, |get, event| get.header("last-event-id", event))
            .send()
            .await
            .ok()
    }

    /// Hands each message on, until the answer to `id` is among them.
    async fn read(
        &self,
        response: Response,
        id: Option<&Id>,
        opens_a_session: bool,
    ) -> Result<Bookmark, String> {
        let (status, is_a_stream, unread) =
            (response.status(), has_events(&response), AtomicUsize::new(0));
        let mut chunks = pin!(stream::unfold(response, async |mut response| {
            let chunk = response
                .chunk()
                .await
                .map_err(|error| io::Error::other(error.without_url()))
                .transpose()?;
            let chunk = chunk.and_then(|chunk| {
                match unread.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() {
                    ..=MAX_BYTES => Ok(chunk),
                    _ => Err(io::Error::other(format!("it is over {MAX_BYTES} bytes"))),
                }
            });
            Some((chunk, response))
        }));
        let (mut bookmark, mut body) = (Bookmark { event: None, pause: PAUSE }, Vec::new());
        let unreadable =
            |error: &dyn std::error::Error| format!("the server's answer cannot be read: {error}");
        if is_a_stream {
            let mut events = pin!(SseStream::from_bytes_stream(chunks));
            while id.is_none_or(|id| self.exchanges.is_open(id))
                && let Some(event) = events.next().await
            {
                let event = match event {
                    Ok(event) => event,
                    Err(error)
                        if unread.load(Ordering::Relaxed) > MAX_BYTES
                            || bookmark.event.is_none() =>
                    {
                        return Err(unreadable(&error));
                    }
                    Err(_) => break,
                };
                unread.store(0, Ordering::Relaxed);
                bookmark.event = event.id.or(bookmark.event);
                bookmark.pause = event.retry.map_or(bookmark.pause, |pause| {
                    Duration::from_millis(pause.max(100)).min(LONGEST_PAUSE)
                });
                event
                    .data
                    .into_iter()
                    .for_each(|data| self.hear(data.into_bytes(), opens_a_session));
            }
            return Ok(bookmark);
        }
        while let Some(chunk) = chunks.next().await {
            body.extend(chunk.map_err(|error| unreadable(&error))?);
        }
        match id_in(&body) {
            Some((_, false)) => self.hear(body, opens_a_session),
            _ if status.is_success() => {}
            _ => {
                let said = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
                let said = said
                    .pointer("/error/message")
                    .map(|words| format!(": {:.300}", words.to_string()));
                return Err(format!("the server answered {status}{}", said.unwrap_or_default()));
            }
        }
        Ok(bookmark)
    }

    fn hear(&self, bytes: Vec<u8>, opens_a_session: bool) {
        let agreed = opens_a_session
            .then(|| serde_json::from_slice::<serde_json::Value>(&bytes).ok())
            .flatten();
        let version =
            agreed.as_ref().and_then(|answer| answer.pointer("/result/protocolVersion")?.as_str());
        if let Some(version) = version.and_then(|version| version.try_into().ok()) {
            self.headers.lock().insert(VERSION, version);
        }
        if !bytes.trim_ascii().is_empty() {
            block_in_place(|| self.exchanges.hear(Frame::Whole(bytes)));
        }
    }
}

fn has_events(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(EVENTS.as_bytes()))
}
