//! Reads an HTTP response from the server: a JSON body, an event stream or a rejection.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AsHeaderName, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use crate::frame::MAX_BYTES;
use crate::message::{Id, find_id};

pub(super) const EVENT_STREAM: &str = "text/event-stream";
const EVENT_LIMIT: NonZeroUsize = NonZeroUsize::MIN.saturating_add(MAX_BYTES - 1);
/// A shorter credential is not removed from responses, since it could match ordinary text.
const MIN_REDACTED_BYTES: usize = 12;
/// How long the body of a rejection may take to arrive.
const REJECTION_TIMEOUT: Duration = Duration::from_secs(10);

/// A response whose body has not been read to its end.
pub(super) struct Reply {
    response: Response,
    /// The credential that the request carried. It is removed from the body, which a model reads.
    credential: Option<String>,
    /// The values in the user's headers and URL. Any of them may be a key or may be ordinary text, so
    /// they are removed only from a rejection.
    given_values: Arc<[String]>,
    /// The body of a rejection, once [`Self::holds_result`] has read it.
    rejection_body: Option<Vec<u8>>,
    decoder: SseDecoder,
    /// Bytes of an event stream that have arrived, and are not decoded yet.
    undecoded: Bytes,
    is_finished: bool,
    /// How long the stream has asked a client to wait before it reconnects.
    pub(super) retry: Option<Duration>,
}

/// Why a body cannot be read.
pub(super) enum BodyError {
    TooLarge,
    Broken(String),
}

/// A response whose status is not a success.
pub(super) struct Rejection {
    pub(super) status: StatusCode,
    /// The `WWW-Authenticate` header.
    pub(super) challenge: Option<String>,
    retry_after_seconds: Option<u32>,
    pub(super) body: Vec<u8>,
    /// The body as JSON, or null.
    pub(super) json: Value,
}

impl Reply {
    pub(super) fn new(
        response: Response,
        credential: Option<&str>,
        given_values: Arc<[String]>,
    ) -> Self {
        Self {
            response,
            credential: credential.map(str::to_owned),
            given_values,
            rejection_body: None,
            decoder: SseDecoder::with_limit(EVENT_LIMIT),
            undecoded: Bytes::new(),
            is_finished: false,
            retry: None,
        }
    }

    pub(super) fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub(super) fn header(&self, name: impl AsHeaderName) -> Option<&HeaderValue> {
        self.response.headers().get(name)
    }

    pub(super) fn is_event_stream(&self) -> bool {
        let is_stream = |kind: &HeaderValue| {
            kind.as_bytes().to_ascii_lowercase().starts_with(EVENT_STREAM.as_bytes())
        };
        self.status().is_success() && self.header(CONTENT_TYPE).is_some_and(is_stream)
    }

    /// The id of the last event that was received, from which the stream can be resumed.
    pub(super) fn last_event_id(&self) -> Option<HeaderValue> {
        let id = self.decoder.last_event_id().filter(|id| !id.is_empty())?;
        HeaderValue::from_str(id).ok()
    }

    /// The data of the next `message` event or, if this is not an event stream, the whole body.
    /// Events of any other type are skipped.
    pub(super) async fn next_message(&mut self) -> Result<Option<Vec<u8>>, BodyError> {
        if !self.is_event_stream() {
            let body = self.rest().await?;
            return Ok(if body.trim_ascii().is_empty() { None } else { Some(body) });
        }
        while let Some(event) = self.next_event().await? {
            if event.event == "message" && !event.data.trim().is_empty() {
                return Ok(Some(redact(event.data.into_bytes(), &self.credential)));
            }
        }
        Ok(None)
    }

    pub(super) async fn next_event(&mut self) -> Result<Option<MessageEvent>, BodyError> {
        loop {
            match self.decoder.next(&mut self.undecoded) {
                Some(Ok(SseEvent::Message(event))) => return Ok(Some(event)),
                Some(Ok(SseEvent::Retry(delay))) => {
                    self.retry = Some(Duration::from_millis(delay.into()));
                }
                Some(Err(_)) => return Err(BodyError::TooLarge),
                None => match self.next_chunk().await? {
                    Some(chunk) => self.undecoded = chunk,
                    None => return Ok(None),
                },
            }
        }
    }

    /// Whether the body of this rejection has a JSON-RPC result, which shows that the request ran.
    pub(super) async fn holds_result(&mut self) -> bool {
        let body = self.take_rejection_body().await;
        has_result(&serde_json::from_slice(self.rejection_body.insert(body)).unwrap_or_default())
    }

    pub(super) async fn into_rejection(mut self) -> Rejection {
        let body = redact(self.take_rejection_body().await, self.given_values.iter());
        let text_of = |name| self.header(name).and_then(|value| value.to_str().ok());
        let secrets = self.credential.iter().chain(self.given_values.iter());
        let challenge = text_of(WWW_AUTHENTICATE).map(|text| redact(text.into(), secrets));
        Rejection {
            status: self.status(),
            challenge: challenge.and_then(|bytes| String::from_utf8(bytes).ok()),
            retry_after_seconds: text_of(RETRY_AFTER).and_then(|text| text.parse().ok()),
            json: serde_json::from_slice(&body).unwrap_or_default(),
            body,
        }
    }

    async fn take_rejection_body(&mut self) -> Vec<u8> {
        if let Some(body) = self.rejection_body.take() {
            return body;
        }
        let body = tokio::time::timeout(REJECTION_TIMEOUT, self.rest()).await;
        body.ok().and_then(Result::ok).unwrap_or_default()
    }

    async fn rest(&mut self) -> Result<Vec<u8>, BodyError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.next_chunk().await? {
            if body.len() + chunk.len() > MAX_BYTES {
                return Err(BodyError::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(redact(body, &self.credential))
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>, BodyError> {
        if self.is_finished {
            return Ok(None);
        }
        let chunk = self.response.chunk().await;
        self.is_finished = !matches!(chunk, Ok(Some(_)));
        chunk.map_err(|error| BodyError::Broken(ep_http::root_cause(&error.without_url())))
    }
}

/// Replaces each of `secrets` in `bytes`, also where a JSON writer has escaped its slashes.
fn redact<'a>(mut bytes: Vec<u8>, secrets: impl IntoIterator<Item = &'a String>) -> Vec<u8> {
    for secret in secrets.into_iter().filter(|secret| secret.len() >= MIN_REDACTED_BYTES) {
        let escaped = secret.contains('/').then(|| secret.replace('/', "\\/"));
        for spelling in escaped.iter().chain([secret]) {
            if let Ok(text) = str::from_utf8(&bytes)
                && text.contains(spelling)
            {
                bytes = text.replace(spelling, "[redacted]").into_bytes();
            }
        }
    }
    bytes
}

fn has_result(response: &Value) -> bool {
    response.get("result").is_some_and(|result| !result.is_null())
}

impl Display for BodyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the server's answer cannot be read: ")?;
        match self {
            Self::TooLarge => write!(f, "it is over {MAX_BYTES} bytes"),
            Self::Broken(cause) => f.write_str(cause),
        }
    }
}

impl Rejection {
    /// Whether the body is a JSON-RPC response to the request `id`.
    pub(super) fn answers(&self, id: Option<&Id>) -> bool {
        find_id(&self.body).is_some_and(|found| !found.is_request && Some(&found.id) == id)
    }

    pub(super) fn has_result(&self) -> bool {
        has_result(&self.json)
    }

    /// The server's own explanation, from a JSON-RPC error, an OAuth error or a problem document.
    pub(super) fn reason(&self) -> Option<&str> {
        let places = ["/error/message", "/error_description", "/detail", "/message", "/error"];
        places.into_iter().find_map(|place| self.json.pointer(place)?.as_str())
    }

    /// The body, if it is text and neither JSON nor a web page.
    fn plain_text(&self) -> Option<&str> {
        let text = str::from_utf8(&self.body).ok()?.trim();
        (!text.is_empty() && !text.starts_with(['<', '{', '['])).then_some(text)
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.status)?;
        if let Some(reason) = self.reason().or_else(|| self.plain_text()) {
            write!(f, ": {:.300}", Value::from(reason).to_string())?;
        }
        match self.retry_after_seconds {
            Some(seconds) => write!(f, ", and asks for a wait of {seconds} s"),
            None => Ok(()),
        }
    }
}
