//! The API's router, generated from the table of operations, and the handler that they share.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_core::api::*;

use super::deliveries::count_stopped;
use super::limits::{Limits, Share, Slot};
use super::telemetry::{KeyId, Metrics};
use super::{openapi, parse};
use crate::gate::read::is_unchanged;
use crate::http::async_gate::AsyncGate;
use crate::store::{LARGE_ACTION_BYTES, Lookup};
use crate::{Authority, Caller, Perform};

/// The state that the API's handlers share.
#[derive(Clone)]
pub(super) struct Api {
    pub(super) gate: AsyncGate,
    pub(super) limits: Arc<Limits>,
    pub(super) metrics: Arc<Metrics>,
}

/// One operation as a value. A handler that was generic over operations would be compiled once for
/// each, which costs megabytes.
struct Endpoint {
    route: Route,
    is_urgent: bool,
    /// Parses the request, performs it, and returns the reply's body.
    call: fn(&Caller, &parse::RawRequest) -> Result<Vec<u8>, Error>,
}

impl Endpoint {
    const fn of<O: Perform>() -> Self {
        Self {
            route: O::ROUTE,
            is_urgent: O::IS_URGENT,
            call: |caller, raw| {
                let answer = caller.call(raw.parse::<O>()?)?;
                Ok(serde_json::to_vec(&answer).map_err(Unavailable::corrupt)?)
            },
        }
    }
}

impl Api {
    pub(super) fn router(self) -> Router {
        macro_rules! endpoints {
            ($($request:ident => $reply:ty, $columns:tt;)+) => {
                &[$(Endpoint::of::<$request>()),+]
            };
        }
        const ENDPOINTS: &[Endpoint] = ep_core::operations!(endpoints);
        let operations = ENDPOINTS.iter().fold(Router::new(), |router, endpoint| {
            let handler = move |State(api), request| handle(api, endpoint, request);
            let route = &endpoint.route;
            router
                .route(route.path, if route.method == "GET" { get(handler) } else { post(handler) })
        });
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
        operations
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
        if let Ok(caller) = self.authorize(head, Access::Lookup, false).await
            && caller.key().is_some_and(ApiKey::reaches_the_gate)
            && self.confirm_key(&caller).await.is_ok()
        {
            return Ok(());
        }
        self.limits.charge_hourly(head, operation)
    }

    /// Authenticates the caller, applies its rate limit, and checks that it has `access`.
    ///
    /// This runs before the body is read, so that only the holder of a key can send a large one.
    async fn authorize(
        &self,
        head: &Parts,
        access: Access,
        is_urgent: bool,
    ) -> Result<Caller, Error> {
        let caller = self.authenticate(head, access).await;
        match caller.as_ref().ok().and_then(|caller| share_of(caller, is_urgent)) {
            Some(share) => self.limits.charge_key(&share)?,
            None => self.limits.charge_address(head)?,
        }
        let caller = caller?;
        if let Err(problem) = caller.require(access) {
            self.confirm_key(&caller).await?;
            return Err(problem.into());
        }
        Ok(caller)
    }

    /// A key that this server has seen before costs no trip to the store here. See [`Api::confirm_key`].
    async fn authenticate(&self, head: &Parts, access: Access) -> Result<Caller, Error> {
        let text = |name| {
            head.headers
                .get(name)
                .map(|value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()))
        };
        if let Some(origin) = text(header::ORIGIN)
            && origin != self.gate.call(Authority::site).await?.origin()
        {
            return Err(
                Problem::new(403, "cors_denied", "another website may not call this API").into()
            );
        }
        let authorization = if access == Access::Open { None } else { text(header::AUTHORIZATION) };
        let secret = match authorization.as_deref().and_then(|value| value.split_once(' ')) {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => {
                secret.trim().to_owned()
            }
            _ => return Ok(self.gate.authority().anyone()),
        };
        match self.gate.authority().recognize(&secret) {
            Some(caller) => Ok(caller),
            None => self.gate.call(move |authority| authority.authenticate(&secret)).await,
        }
    }

    /// Checks the caller's key against the store, unless one of its transactions has done so. A revoked key
    /// thus gets a 401 even from a call that fails early, or that needs no store.
    async fn confirm_key(&self, caller: &Caller) -> Result<(), Error> {
        if !caller.has_unconfirmed_key() {
            return Ok(());
        }
        let caller = caller.clone();
        self.gate.call(move |_| caller.confirm_key()).await
    }

    /// Reads the request, performs it within the key's share, and returns the reply's body.
    async fn perform(
        &self,
        endpoint: &'static Endpoint,
        caller: &Caller,
        head: &mut Parts,
        body: Body,
    ) -> Result<Vec<u8>, Error> {
        let route = &endpoint.route;
        if route.limits_outsiders {
            self.limit_if_no_gate_key(head, route.name).await?;
        }
        let raw = parse::RawRequest::receive(*route, head, body).await?;
        if route.retry == Retry::LongPoll {
            self.long_poll(caller.clone(), raw.parse()?).await?;
        }
        let slot = match route.retry {
            _ if raw.body_bytes() > LARGE_ACTION_BYTES => Slot::LargeBody,
            Retry::LongPoll => Slot::PollReply,
            _ => Slot::Call,
        };
        let permit = match share_of(caller, endpoint.is_urgent) {
            Some(share) => Some(self.limits.admit(&share, slot).await?),
            None => None,
        };
        let caller = caller.clone();
        let work = move |_: &Authority| {
            // The slot is held until the work ends, even if the client has hung up.
            let _permit = permit;
            (endpoint.call)(&caller, &raw)
        };
        self.gate.call(work).await
    }

    /// Waits until `watch` has something to report, or times out.
    async fn long_poll(&self, caller: Caller, watch: Watch) -> Result<(), Error> {
        if watch.wait_ms == 0 {
            return Ok(());
        }
        let slots = share_of(&caller, false).map(|share| self.limits.slots(&share, Slot::LongPoll));
        let Some(_permit) = slots.and_then(|slots| slots.try_acquire_owned().ok()) else {
            let detail = "this key is holding as many long polls as it may. Ask again shortly";
            return Err(Problem::new(429, Watch::TOO_MANY, detail)
                .until(Duration::from_secs(1))
                .into());
        };
        let limit = Duration::from_millis(watch.wait_ms).min(Route::LONGEST_WAIT);
        let topic = Lookup::Id(&watch.id).into();
        let caller = caller.permit::<Watch>()?;
        self.gate
            .wait_while(topic, limit, Duration::ZERO, move |_| is_unchanged(&caller, &watch))
            .await
    }
}

fn share_of(caller: &Caller, is_urgent: bool) -> Option<Share> {
    caller.key().map(|key| Share { key_id: key.id.clone(), is_urgent })
}

/// The handler of every operation: authorizes the caller, reads the request and performs it.
async fn handle(api: Api, endpoint: &'static Endpoint, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let caller = match api.authorize(&head, endpoint.route.access, endpoint.is_urgent).await {
        Ok(caller) => caller,
        Err(error) => return error_response(error),
    };
    let answer = match api.perform(endpoint, &caller, &mut head, body).await {
        unavailable @ Err(Error::Unavailable(_)) => unavailable,
        answer => api.confirm_key(&caller).await.and(answer),
    };
    let mut response = answer
        .map_or_else(error_response, |body| reply(endpoint.route.status, "application/json", body));
    if let Some(key) = caller.key() {
        response.extensions_mut().insert(KeyId(key.id.clone()));
    }
    response
}

async fn metrics(State(api): State<Api>, head: Parts) -> Response {
    let text = async {
        let caller = api.authorize(&head, GetOverview::ROUTE.access, false).await?;
        let overview = api.gate.call(move |_| caller.call(GetOverview::new())).await?;
        let stopped_receivers = api.gate.call(count_stopped).await?;
        Ok::<_, Error>(api.metrics.text(&overview, stopped_receivers))
    };
    text.await.map_or_else(error_response, |text| {
        reply(200, "application/openmetrics-text; version=1.0.0; charset=utf-8", text)
    })
}

fn reply(status: u16, content_type: &'static str, body: impl Into<Body>) -> Response {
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
