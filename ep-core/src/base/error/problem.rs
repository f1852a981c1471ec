//! Errors as HTTP problem documents (RFC 9457), and the conversions to and from them.

use std::fmt::Display;
use std::time::Duration;

use super::operation::Error;
use super::unavailable::Unavailable;
use crate::base::json::Object;
use crate::base::visible::Escaped;
use crate::{Cause, Code, InputError, InputKind, Json, object};

/// An error in the form of an HTTP response.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", Escaped(detail))]
#[non_exhaustive]
pub struct Problem {
    /// The HTTP status.
    pub status: u16,
    /// A stable name for the cause, such as `unauthorized` or `rate_limited`.
    pub code: String,
    /// A description of the cause, for people.
    pub detail: String,
    /// How long to wait before trying again.
    pub retry_after: Option<Duration>,
    /// The document's other members, such as the `field` at fault.
    pub extras: Object,
}

impl Problem {
    /// The code of an [`InputError`].
    pub const INVALID: &str = "invalid_input";

    /// A problem with no extras.
    pub fn new(status: u16, code: impl Display, detail: impl Display) -> Self {
        Self {
            status,
            code: code.to_string(),
            detail: detail.to_string(),
            retry_after: None,
            extras: object! {},
        }
    }

    /// Adds an extra member to the problem document.
    #[must_use]
    pub fn with(self, name: &str, value: impl Into<Json>) -> Self {
        Self { extras: self.extras.with(name, value), ..self }
    }

    /// Sets how long the caller should wait before retrying.
    #[must_use]
    pub fn until(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// Parses an error response. The body may be our own problem document, one of the three error
    /// formats of the EMILIA Protocol's API, or anything else.
    pub fn read(status: u16, body: &[u8]) -> Self {
        let body =
            str::from_utf8(body).ok().and_then(|text| Json::parse(text).ok()).unwrap_or(Json::Null);
        let error = body.get("error");
        let from_type = body.get("type").as_str().and_then(|kind| kind.rsplit('/').next());
        let code = body.get("code").as_str().or(error.get("code").as_str()).or(from_type);
        let is_name = |code: &&str| {
            (1..=100).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let code = code.filter(is_name).map_or_else(|| format!("http_{status}"), str::to_owned);
        let messages = [body.get("detail"), error.get("message"), error, body.get("title")];
        let detail = match messages.into_iter().find_map(Json::as_str) {
            Some(message) => format!("{message:.4000}"),
            None => format!("the server answered with status {status}"),
        };
        let extras = body.without(&["code", "detail", "error", "status", "title", "type"]);
        Self {
            extras: extras.as_object().cloned().unwrap_or_default(),
            ..Self::new(status, code, detail)
        }
    }

    /// The problem document of RFC 9457, with the `code` also at the end of its `type`.
    pub fn to_json(&self) -> Object {
        (self.extras.clone())
            .with("type", format!("/errors/{}", self.code))
            .with("title", self.code.replace('_', " "))
            .with("status", u64::from(self.status))
            .with("detail", &self.detail)
            .with("code", &self.code)
    }

    /// Converts the problem back to the [`Error`] that an ep server built it from.
    pub fn into_error(self) -> Error {
        let code = Json::from(&self.code).to_typed::<Code>().ok();
        match code.zip(self.extras.get("reason").and_then(Json::as_str)) {
            Some((code, reason)) => code.because(Escaped(reason)).into(),
            None if self.code == Self::INVALID => {
                let kind = self.extras.get("input").and_then(Json::as_parsed);
                InputError::new(self).with_kind(kind.unwrap_or(InputKind::Other)).into()
            }
            None if self.status >= 500 => {
                let detail = self.to_string();
                let problem = format!("answered {}: {}", self.code, detail.trim_end_matches('.'));
                Unavailable::Unreachable { problem, source: Some(Cause::new(self)) }.into()
            }
            None => self.into(),
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Api(problem) => problem,
            Error::Invalid(error) => {
                let mut problem = Self::new(400, Self::INVALID, &error);
                if error.kind() != InputKind::Other {
                    problem = problem.with("input", error.kind().to_string());
                }
                // A message that begins with `name: ` is about the request's field of that name.
                if let Some((place, _)) = problem.detail.split_once(": ")
                    && place.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
                {
                    let field = place.to_owned();
                    problem = problem.with("field", field);
                }
                problem
            }
            // The cause may name files and hosts, so it goes only to the server's log.
            Error::Unavailable(cause) => Self::new(503, cause.code(), "its store cannot be used")
                .until(Duration::from_secs(1)),
            Error::Refused(refusal) => {
                let status = match refusal.code {
                    Code::SignatureInvalid => 400,
                    Code::Pending
                    | Code::PolicyDenied
                    | Code::Rejected
                    | Code::NotEligible
                    | Code::ScopeEscalation
                    | Code::HandshakeRequired
                    | Code::NotLeaseHolder => 403,
                    Code::NotFound => 404,
                    Code::Expired
                    | Code::Cancelled
                    | Code::ChallengeExpired
                    | Code::InviteInvalid
                    | Code::Erased => 410,
                    Code::Frozen => 423,
                    Code::TooManyOpen => 429,
                    _ => 409,
                };
                Self::new(status, refusal.code, &refusal).with("reason", refusal.reason)
            }
        }
    }
}
