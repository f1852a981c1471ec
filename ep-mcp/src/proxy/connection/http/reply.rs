//! Reads an HTTP response from the server: a JSON body, an event stream or a rejection.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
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
    pub(super) fn new(response: Response, credential: Option<&str>) -> Self {
        Self {
            response,
            credential: credential.filter(|it| it.len() >= MIN_REDACTED_BYTES).map(str::to_owned),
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
                return Ok(Some(self.redacted(event.data.into_bytes())));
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

    pub(super) async fn into_rejection(mut self) -> Rejection {
        let body = tokio::time::timeout(REJECTION_TIMEOUT, self.rest()).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();
        let text_of = |name| self.header(name).and_then(|value| value.to_str().ok());
        let challenge = text_of(WWW_AUTHENTICATE).map(|text| self.redacted(text.into()));
        Rejection {
            status: self.status(),
            challenge: challenge.and_then(|bytes| String::from_utf8(bytes).ok()),
            retry_after_seconds: text_of(RETRY_AFTER).and_then(|text| text.parse().ok()),
            json: serde_json::from_slice(&body).unwrap_or_default(),
            body,
        }
    }

    async fn rest(&mut self) -> Result<Vec<u8>, BodyError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.next_chunk().await? {
            if body.len() + chunk.len() > MAX_BYTES {
                return Err(BodyError::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(self.redacted(body))
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>, BodyError> {
        if self.is_finished {
            return Ok(None);
        }
        let chunk = self.response.chunk().await;
        self.is_finished = !matches!(chunk, Ok(Some(_)));
        chunk.map_err(|error| BodyError::Broken(ep_http::root_cause(&error.without_url())))
    }

    fn redacted(&self, bytes: Vec<u8>) -> Vec<u8> {
        match (&self.credential, str::from_utf8(&bytes)) {
            (Some(credential), Ok(text)) if text.contains(credential) => {
                text.replace(credential, "[redacted]").into_bytes()
            }
            _ => bytes,
        }
    }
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
        self.json.get("result").is_some_and(|result| !result.is_null())
    }

    /// The server's own explanation, from a JSON-RPC error, an OAuth error or a problem document.
    pub(super) fn reason(&self) -> Option<&str> {
        let places = ["/error/message", "/error_description", "/detail", "/message", "/error"];
        places.into_iter().find_map(|place| self.json.pointer(place)?.as_str())
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.status)?;
        if let Some(reason) = self.reason() {
            write!(f, ": {:.300}", Value::from(reason).to_string())?;
        }
        match self.retry_after_seconds {
            Some(seconds) => write!(f, ", and asks for a wait of {seconds} s"),
            None => Ok(()),
        }
    }
}
