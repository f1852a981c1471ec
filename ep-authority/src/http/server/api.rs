//! The API's router, generated from the table of operations, and the handler that they share.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_core::api::*;

use super::limits::Limits;
use super::telemetry::{KeyId, Metrics};
use super::{openapi, parse};
use crate::http::async_gate::AsyncGate;
use crate::{Caller, Perform};

/// The state that the API's handlers share.
#[derive(Clone)]
pub(super) struct Api {
    pub(super) gate: AsyncGate,
    pub(super) limits: Arc<Limits>,
    pub(super) metrics: Arc<Metrics>,
}

impl Api {
    pub(super) fn router(self) -> Router {
        macro_rules! routes {
            ($($request:ident => $reply:ty, $columns:tt;)+) => {
                Router::new()$(.route($request::ROUTE.path, if $request::ROUTE.method == "GET" { get(handle::<$request>) } else { post(handle::<$request>) }))+
            };
        }
        let document = axum::body::Bytes::from(openapi::document().to_string());
        let not_found = async || {
            error_response(Problem::new(
                404,
                "no_such_route",
                "there is no such route; /openapi.json lists them",
            ))
        };
        let fixed = Router::new()
            .route("/openapi.json", get(async move || reply(200, "application/json", document)))
            .route(
                "/api/live",
                get(async || reply(200, "application/json", r#"{"status":"live"}"#)),
            )
            .route("/api/{*rest}", axum::routing::any(not_found))
            .layer(axum::middleware::from_fn_with_state(
                Arc::clone(&self.limits),
                super::limits::by_address,
            ));
        ep_core::operations!(routes)
            .route("/metrics", get(metrics))
            .merge(fixed)
            .method_not_allowed_fallback(async || {
                error_response(Problem::new(
                    405,
                    "method_not_allowed",
                    "this route takes another method",
                ))
            })
            .with_state(self)
    }

    /// Applies the hourly limit for each address, unless the caller has a gate key. So an agent is
    /// not blocked by other callers at its address.
    async fn limit_if_no_gate_key(
        &self,
        head: &Parts,
        operation: &'static str,
    ) -> Result<(), Problem> {
        let caller = self.authorize(head, Access::Lookup).await;
        if caller.is_ok_and(|caller| caller.key().is_some_and(ApiKey::reaches_the_gate)) {
            return Ok(());
        }
        self.limits.charge_hourly(head, operation)
    }

    /// Authenticates the caller, applies its rate limit, and checks that it has `access`.
    ///
    /// This runs before the body is read, so that only the holder of a key can send a large one.
    async fn authorize(&self, head: &Parts, access: Access) -> Result<Caller, Error> {
        let text = |name| {
            head.headers
                .get(name)
                .map(|value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let secret = if access == Access::Open { None } else { text(header::AUTHORIZATION) };
        let origin = text(header::ORIGIN);
        let caller = self.gate.call(move |authority| {
            if let Some(origin) = origin
                && origin != authority.site()?.origin()
            {
                return Err(Problem::new(
                    403,
                    "cors_denied",
                    "another website may not call this API",
                )
                .into());
            }
            match secret.as_deref().and_then(|value| value.split_once(' ')) {
                Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => {
                    authority.authenticate(secret.trim())
                }
                _ => Ok(authority.anyone()),
            }
        });
        let caller = caller.await;
        match caller.as_ref().ok().and_then(Caller::key) {
            Some(key) => self.limits.charge_key(&key.id)?,
            None => self.limits.charge_address(head)?,
        }
        let caller = caller?;
        caller.require(access)?;
        Ok(caller)
    }

    async fn perform<O: Perform>(
        &self,
        caller: Caller,
        raw: parse::RawRequest,
    ) -> Result<O::Reply, Error> {
        self.gate.call(move |_| caller.call(raw.parse::<O>()?)).await
    }

    /// Waits until a [`Watch`] has something to report, or times out. The caller is then authorized
    /// again, in case its key was revoked meanwhile.
    async fn long_poll(
        &self,
        caller: Caller,
        head: &Parts,
        raw: &parse::RawRequest,
    ) -> Result<Caller, Error> {
        let watch: Watch = raw.parse()?;
        if watch.wait_ms == 0 {
            return Ok(caller);
        }
        let Some(_permit) = caller.key().and_then(|key| self.limits.acquire_poll_slot(&key.id))
        else {
            let detail = "this key is holding as many long polls as it may. Ask again shortly";
            return Err(Problem::new(429, Watch::TOO_MANY, detail)
                .until(Duration::from_secs(1))
                .into());
        };
        let limit = Duration::from_millis(watch.wait_ms).min(Route::LONGEST_WAIT);
        self.gate.wait_while(limit, move |_| Ok(caller.call(watch.clone())?.is_none())).await?;
        self.authorize(head, Watch::ROUTE.access).await
    }
}

/// The handler of every operation: authorizes the caller, reads the request and performs it.
async fn handle<O: Perform>(State(api): State<Api>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let mut key = None;
    let answer = async {
        let mut caller = api.authorize(&head, O::ROUTE.access).await?;
        key = caller.key().map(|key| KeyId(key.id.clone()));
        if O::ROUTE.limits_outsiders {
            api.limit_if_no_gate_key(&head, O::ROUTE.name).await?;
        }
        let raw = parse::RawRequest::receive(O::ROUTE, &mut head, body).await?;
        if O::ROUTE.retry == Retry::LongPoll {
            caller = api.long_poll(caller, &head, &raw).await?;
        }
        let answer = api.perform::<O>(caller, raw).await?;
        let body = serde_json::to_vec(&answer).map_err(Unavailable::corrupt)?;
        Ok::<_, Error>(reply(O::ROUTE.status, "application/json", body))
    };
    let mut response = answer.await.unwrap_or_else(error_response);
    if let Some(key) = key {
        response.extensions_mut().insert(key);
    }
    response
}

async fn metrics(State(api): State<Api>, head: Parts) -> Response {
    let text = async {
        let caller = api.authorize(&head, GetOverview::ROUTE.access).await?;
        let overview = api.gate.call(move |_| caller.call(GetOverview::new())).await?;
        Ok::<_, Error>(api.metrics.text(&overview))
    };
    text.await.map_or_else(error_response, |text| {
        reply(200, "application/openmetrics-text; version=1.0.0; charset=utf-8", text)
    })
}

fn reply(status: u16, content_type: &'static str, body: impl Into<axum::body::Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (StatusCode::from_u16(status).unwrap_or(StatusCode::SERVICE_UNAVAILABLE), headers, body.into())
        .into_response()
}

/// An error as an `application/problem+json` response.
pub(super) fn error_response(error: impl Into<Error>) -> Response {
    let error = error.into();
    if let Error::Unavailable(cause) = &error {
        tracing::error!(code = cause.code(), %cause, "the store cannot be used");
    }
    let problem = Problem::from(error);
    let mut response =
        reply(problem.status, "application/problem+json", problem.to_json().to_string());
    if let Some(wait) = problem.retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().max(1).into());
    }
    if problem.status == 429 {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    if problem.status == 401 {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}
