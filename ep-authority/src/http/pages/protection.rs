//! Keeping other websites out.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Redirect, Response};

use super::routes::ErrorPage;
use crate::Site;
use crate::http::async_gate::AsyncGate;
use crate::http::listener::SENDING_LIMIT;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                              connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", CONTENT_POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub(super) async fn protect(
    State(gate): State<AsyncGate>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match gate.call(crate::Authority::site).await {
        Ok(site) => answer(&site, request, next).await,
        Err(error) => ErrorPage::from(error).into_response(),
    };
    let headers = HEADERS
        .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

/// `Host` stops a site that points its own name at loopback; `Origin` stops one that posts here.
/// A proxy may rewrite `Host`, so behind one it says nothing.
async fn answer(site: &Site, request: Request, next: Next) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN].map(|name| {
        request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    });
    let host_fits =
        site.local_port().is_none() || site.origin().strip_prefix("http://") == Some(host);
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    if host_fits && only_reads {
        next.run(request).await
    } else if host_fits && origin == site.origin() {
        let answered = tokio::time::timeout(SENDING_LIMIT * 2, next.run(request)).await;
        answered.unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response())
    } else if only_reads && is_loopback(host) {
        // Upstream's clients build the link from their own base URL, where no passkey would work.
        Redirect::temporary(&format!("{}{}", site.origin(), request.uri().path())).into_response()
    } else {
        (StatusCode::FORBIDDEN, format!("These pages answer only at {}.\n", site.origin()))
            .into_response()
    }
}

fn is_loopback(host: &str) -> bool {
    let is = |name: &str| {
        name == "localhost"
            || name
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback())
    };
    host.parse().is_ok_and(|host: Authority| is(host.host()))
}
