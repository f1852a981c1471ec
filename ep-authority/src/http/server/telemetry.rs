//! Logs and metrics. They name a route by its pattern, since a real path may hold a secret.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use ep_core::api::Overview;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::decision_metrics::DecisionMetrics;

/// A response extension that holds the id of the caller's API key, for the log.
#[derive(Clone)]
pub(super) struct KeyId(pub(super) String);

/// The count and the duration of calls, by route, and the gate's decisions.
pub(super) struct Metrics {
    pub(super) decisions: DecisionMetrics,
    calls: Family<[(&'static str, String); 2], Counter>,
    seconds: Family<[(&'static str, String); 1], Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            decisions: DecisionMetrics::default(),
            calls: Family::default(),
            seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.0005, 4.0, 9))
            }),
        }
    }
}

impl Metrics {
    /// All metrics in the OpenMetrics text format.
    pub(super) fn text(&self, gate: &Overview, stopped_receivers: usize) -> String {
        let gauge = |value: u64| ConstGauge::new(value.cast_signed());
        let mut registry = Registry::with_prefix("ep");
        registry.register(
            "http_requests",
            "Calls that this server has answered",
            self.calls.clone(),
        );
        registry.register("http_request_seconds", "How long they took", self.seconds.clone());
        registry.register("ledger_entries", "The length of the ledger", gauge(gate.entries));
        registry.register(
            "live_signoffs",
            "Open or running requests that needed people",
            gauge(gate.live_signoffs),
        );
        registry.register(
            "frozen",
            "1 while the gate is frozen",
            gauge(gate.frozen_at.is_some().into()),
        );
        registry.register(
            "stopped_receivers",
            "Receivers of notifications that have answered 410 Gone",
            gauge(stopped_receivers as u64),
        );
        self.decisions.register(&mut registry);
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}

/// Middleware that logs each call and records its metrics.
pub(super) async fn observe(
    State(metrics): State<Arc<Metrics>>,
    request: Request,
    next: Next,
) -> Response {
    let route =
        request.extensions().get::<MatchedPath>().map_or("none", MatchedPath::as_str).to_owned();
    let started = Instant::now();
    let is_post = request.method() == axum::http::Method::POST;
    let response = next.run(request).await;

    let status = response.status().as_u16();
    let took = started.elapsed();
    let key = response.extensions().get::<KeyId>().map(|key| key.0.as_str());
    tracing::info!(
        route,
        post = is_post,
        status,
        key,
        microseconds = took.as_micros() as u64,
        "answered"
    );
    metrics.calls.get_or_create(&[("route", route.clone()), ("status", status.to_string())]).inc();
    metrics.seconds.get_or_create(&[("route", route)]).observe(took.as_secs_f64());
    response
}
