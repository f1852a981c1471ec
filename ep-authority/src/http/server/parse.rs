//! Reads an HTTP request and parses it into an operation. An error names the field at fault.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts as _, RawPathParams};
use axum::http::request::Parts;
use ep_core::api::{Access, Operation, Problem, Route};
use ep_core::base::json::Exact;
use ep_core::{Json, object};
use http_body_util::{BodyExt as _, LengthLimitError, Limited};

use crate::http::listener::READ_TIMEOUT;

const MAX_KEYED_BYTES: usize = 4 << 20;
const MAX_QUERY_MEMBERS: usize = 32;
const MAX_OPEN_BYTES: usize = 64 << 10;

/// A request that has been received in full, and is not parsed yet.
pub(super) struct RawRequest {
    route: Route,
    body: Bytes,
    /// The members that the path, the query and the headers give.
    params: Vec<(String, String)>,
}

impl RawRequest {
    /// Reads the path, the query, the idempotency key and the body, within the limits on size and
    /// time.
    pub(super) async fn receive(
        route: Route,
        head: &mut Parts,
        body: Body,
    ) -> Result<Self, Problem> {
        let path = RawPathParams::from_request_parts(head, &())
            .await
            .map_err(|_| Problem::new(400, "invalid_path", "the path is not UTF-8"))?;
        let mut params =
            Vec::from_iter(path.iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
        let query = if route.method == "GET" { head.uri.query().unwrap_or_default() } else { "" };
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if params.len() > MAX_QUERY_MEMBERS || params.iter().any(|(given, _)| *given == name) {
                return Err(Problem::new(
                    400,
                    "invalid_query",
                    format!("a query has at most {MAX_QUERY_MEMBERS} members, each given once"),
                ));
            }
            params.push((name.into_owned(), value.into_owned()));
        }
        if route.reads_idempotency_key
            && let Some(key) = head.headers.get("idempotency-key")
        {
            params.push((
                "idempotency_key".to_owned(),
                String::from_utf8_lossy(key.as_bytes()).into_owned(),
            ));
        }

        let may_be_keyless = matches!(route.access, Access::Open | Access::Lookup);
        let limit = if may_be_keyless { MAX_OPEN_BYTES } else { MAX_KEYED_BYTES };
        let too_large = || {
            Problem::new(
                413,
                "payload_too_large",
                format!("this route's body is at most {limit} bytes"),
            )
        };
        if axum::body::HttpBody::size_hint(&body).lower() > limit as u64 {
            return Err(too_large());
        }
        match tokio::time::timeout(READ_TIMEOUT, Limited::new(body, limit).collect()).await {
            Ok(Ok(body)) => Ok(Self { route, body: body.to_bytes(), params }),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(_)) => Err(Problem::new(400, "incomplete_body", "the body was cut short")),
            Err(_) => Err(Problem::new(
                408,
                "request_timeout",
                format!("a body must arrive within {} seconds", READ_TIMEOUT.as_secs()),
            )),
        }
    }

    pub(super) fn body_bytes(&self) -> usize {
        self.body.len()
    }

    /// Deserializes the body and the parameters as `O`.
    pub(super) fn parse<O: Operation>(&self) -> Result<O, Problem> {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&self.merged()?))
            .map_err(|error| self.to_problem(&error))
    }

    /// The body's JSON object, with the parameters as further members.
    fn merged(&self) -> Result<String, Problem> {
        let text = str::from_utf8(&self.body)
            .map_err(|error| Problem::new(400, "invalid_utf8", format!("the body: {error}")))?;
        // Parse with the strict reader first, because serde would accept a duplicate member and
        // keep the last.
        let members = match Json::parse(text.strip_prefix('\u{feff}').unwrap_or(text)) {
            _ if text.is_empty() => object! {},
            Ok(Json::Object(members)) => members,
            Ok(_) => {
                return Err(Problem::new(400, "invalid_json", "the body must be a JSON object"));
            }
            Err(error) => {
                return Err(Problem::new(400, "invalid_json", format!("the body: {error}")));
            }
        };
        let merged =
            self.params.iter().fold(members, |members, (name, value)| members.with(name, value));
        Ok(Exact::readable(&merged.into()))
    }

    /// A deserialization error as a 400. Upstream's routes use its codes, `missing_*` and
    /// `invalid_*`.
    fn to_problem(&self, error: &serde_path_to_error::Error<serde_json::Error>) -> Problem {
        // Drop the line and column, which refer to the merged text and not to what the client sent.
        let message = error.inner().to_string();
        let message =
            message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
        let missing =
            message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
        let path = Some(error.path().to_string()).filter(|path| path != ".");
        let field = Vec::from_iter(path.as_deref().into_iter().chain(missing)).join(".");
        let code = match field.split(['.', '[']).next() {
            Some(member) if self.route.is_upstreams() && path.is_none() => {
                format!("missing_{member}")
            }
            Some(member) if self.route.is_upstreams() => {
                format!("invalid_{member:.100}")
            }
            _ => Problem::INVALID.to_owned(),
        };
        Problem::new(400, code, format!("{field:.200}: {message:.500}"))
            .with("field", format!("{field:.200}"))
    }
}
