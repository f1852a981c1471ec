//! Posts one notification, and reads the receiver's answer.

use std::fmt;
use std::time::Duration;

use ep_core::Timestamp;
use ep_core::api::Address;
use ep_core::base::keys::Secret;
use hmac::{Hmac, KeyInit as _, Mac as _};
use reqwest::StatusCode;

use crate::admin::receivers::base64_of;
use crate::store::Notification;

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// What came of one post.
#[derive(Clone)]
pub(super) enum Answer {
    Replied { status: StatusCode, retry_after: Option<Duration> },
    Unreachable { cause: String },
}

impl Answer {
    pub(super) fn is_delivered(&self) -> bool {
        matches!(self, Self::Replied { status, .. } if status.is_success())
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(self, Self::Replied { status: StatusCode::GONE, .. })
    }

    /// Whether any other notification would have failed too.
    pub(super) fn is_outage(&self) -> bool {
        match self {
            Self::Replied { status, .. } => matches!(status.as_u16(), 429 | 502..=504),
            Self::Unreachable { .. } => true,
        }
    }

    /// How long the receiver asked to be left alone, when it turned the notification away.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Replied { retry_after, .. } if !self.is_delivered() => *retry_after,
            _ => None,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replied { status, .. } => status.fmt(f),
            Self::Unreachable { cause } => f.write_str(cause),
        }
    }
}

/// Posts `notification`. With a secret, it is signed as Standard Webhooks specifies.
pub(super) fn post(
    http: &reqwest::Client,
    url: &Address,
    notification: &Notification,
    secret: Option<&Secret>,
    now: Timestamp,
) -> impl Future<Output = Answer> + use<> {
    let Notification { id, body, headers, .. } = notification;
    let mut request = http.post(url.url().clone()).timeout(TIMEOUT).body(body.clone());
    if !headers.iter().any(|(name, _)| name == "content-type") {
        request = request.header("content-type", "application/json");
    }
    for (name, value) in headers {
        request = request.header(name, value);
    }
    if let Some(Ok(mac)) =
        secret.map(|secret| Hmac::<sha2::Sha256>::new_from_slice(secret.expose()))
    {
        let seconds = now.millis() / 1000;
        let signature =
            base64_of(&mac.chain_update(format!("{id}.{seconds}.{body}")).finalize().into_bytes());
        request = request
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", format!("v1,{signature}"));
    }
    async {
        match request.send().await {
            Ok(reply) => Answer::Replied {
                status: reply.status(),
                retry_after: ep_http::retry_after(&reply),
            },
            Err(error) => Answer::Unreachable { cause: ep_http::root_cause(&error.without_url()) },
        }
    }
}
