//! The router of all pages.

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};

use super::error::ErrorPage;
use super::{
    assets, delegations, enrol, history, inbox, protection, registry_routes, request, sign_in,
};
use crate::http::async_gate::AsyncGate;
use crate::txn::no_such_request;

const MAX_BODY_BYTES: usize = 64 << 10;

pub(crate) fn router(gate: AsyncGate) -> Router {
    Router::new()
        .merge(assets::router())
        .merge(sign_in::router())
        .merge(inbox::router())
        .merge(request::router())
        .merge(history::router())
        .merge(delegations::router())
        .merge(enrol::router())
        .merge(registry_routes::router())
        .fallback(async || ErrorPage::from(no_such_request()))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(gate.clone(), protection::protect))
        .with_state(gate)
}
