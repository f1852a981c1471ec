use std::fmt::Display;
use std::time::Duration;

use crate::base::json::Object;
use crate::base::visible::Escaped;
use crate::{Cause, Code, InputError, InputKind, Json, Refusal, object};

/// Why an operation did not happen, by whose side the cause is on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The gate said no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's input could not be understood.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The gate could not be asked, or its answer was lost.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The call did not reach the gate: a key, a limit, or a rule of upstream's API stopped it.
    #[error(transparent)]
    Api(#[from] Problem),
}

/// The gate's state cannot be read or written, so it refuses.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum Unavailable {
    #[error(
        "the disk that holds the store is full. Ask a person to free some space, then try again"
    )]
    Full,
    #[error(
        "another process has kept the store locked for too long. Try again; if it lasts, ask a person"
    )]
    Locked,
    #[error("the store is damaged: {0}. Ask a person to restore it from a backup")]
    Corrupt(String),
    #[error(
        "the store has format {found}, and this version of ep reads up to {supported}. Ask a person to upgrade ep"
    )]
    Newer { found: usize, supported: usize },
    #[error("cannot {doing}: {cause}. Try again; if it lasts, ask a person")]
    Io {
        doing: String,
        #[source]
        cause: Cause,
    },
    #[error(
        "the gate has moved to a database that this program has not opened. Start it again, set EP_BASE_URL to the gate's server, or finish `ep migrate`"
    )]
    Moved,
    #[error("the authority {problem}. Try again; if it lasts, ask a person")]
    Unreachable { problem: String, source: Option<Cause> },
}

impl Unavailable {
    /// A stable name for the cause.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Full => "store_full",
            Self::Locked => "store_locked",
            Self::Corrupt(_) => "store_corrupt",
            Self::Newer { .. } => "store_newer",
            Self::Io { .. } => "store_unreachable",
            Self::Moved => "store_moved",
            Self::Unreachable { .. } => "authority_unreachable",
        }
    }

    /// For `map_err`: a failure while `doing` something, such as "read keys.json".
    pub fn io(doing: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::failed(doing, error),
        }
    }

    /// A failure while `doing` something, such as "use the database". `cause` is an error or a message.
    pub fn failed(
        doing: impl Display,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::Io { doing: doing.to_string(), cause: Cause::new(cause) }
    }

    /// Something in the store is not as it must be.
    pub fn corrupt(problem: impl Display) -> Self {
        Self::Corrupt(problem.to_string())
    }
}

/// An error as HTTP carries it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", Escaped(detail))]
#[non_exhaustive]
pub struct Problem {
    /// The HTTP status.
    pub status: u16,
    /// A stable name for the cause, such as `unauthorized` or `rate_limited`.
    pub code: String,
    /// The cause in words.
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

    /// The same problem, with one more member.
    #[must_use]
    pub fn with(self, name: &str, value: impl Into<Json>) -> Self {
        Self { extras: self.extras.with(name, value), ..self }
    }

    /// The same problem, passing after this long.
    #[must_use]
    pub fn until(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// Reads our own error document, any of upstream's three, or a body that is none of them.
    pub fn read(status: u16, body: &[u8]) -> Self {
        let body =
            str::from_utf8(body).ok().and_then(|text| Json::parse(text).ok()).unwrap_or(Json::Null);
        let (error, from_type) =
            (body.get("error"), body.get("type").as_str().and_then(|kind| kind.rsplit('/').next()));
        let code = body.get("code").as_str().or(error.get("code").as_str()).or(from_type);
        let is_name = |code: &&str| {
            (1..=100).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let code = code.filter(is_name).map_or_else(|| format!("http_{status}"), str::to_owned);
        let words = [body.get("detail"), error.get("message"), error, body.get("title")]
            .into_iter()
            .find_map(Json::as_str);
        let detail = words.map_or_else(
            || format!("the server answered with status {status}"),
            |words| format!("{words:.4000}"),
        );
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

    /// The error that our own server made this from.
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
                let is_member = |place: &&str| {
                    place.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
                };
                let field = problem
                    .detail
                    .split_once(": ")
                    .map(|(place, _)| place)
                    .filter(is_member)
                    .map(str::to_owned);
                field.into_iter().fold(problem, |problem, field| problem.with("field", field))
            }
            // The cause may name files and hosts. It is for the server's log.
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
