//! Protects the pages from other websites, with security headers and checks of `Host` and `Origin`.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Redirect, Response};

use super::error::ErrorPage;
use crate::Site;
use crate::http::async_gate::AsyncGate;
use crate::http::listener::READ_TIMEOUT;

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

/// Middleware that checks where a request comes from, and adds the security headers to the
/// response.
pub(super) async fn protect(
    State(gate): State<AsyncGate>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match gate.call(crate::Authority::site).await {
        Ok(site) => run_if_same_site(&site, request, next).await,
        Err(error) => ErrorPage::from(error).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Runs the request if its headers fit `site`.
///
/// The check of `Host` stops DNS rebinding, and the check of `Origin` stops cross-site posts.
/// `Host` is checked only for a local site, because a proxy may rewrite it.
async fn run_if_same_site(site: &Site, request: Request, next: Next) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN].map(|name| {
        request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    });
    let host_matches =
        site.local_port().is_none() || site.origin().strip_prefix("http://") == Some(host);
    let is_read_only = matches!(*request.method(), Method::GET | Method::HEAD);
    if host_matches && is_read_only {
        next.run(request).await
    } else if host_matches && origin == site.origin() {
        let answered = tokio::time::timeout(READ_TIMEOUT * 2, next.run(request)).await;
        answered.unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response())
    } else if is_read_only && is_loopback(host) {
        // Upstream's clients build the link from their own base URL, where no passkey would work,
        // so redirect to the site.
        Redirect::temporary(&format!("{}{}", site.origin(), request.uri().path())).into_response()
    } else {
        (StatusCode::FORBIDDEN, format!("These pages answer only at {}.\n", site.origin()))
            .into_response()
    }
}

fn is_loopback(host: &str) -> bool {
    let is_loopback_name = |name: &str| {
        name == "localhost"
            || name
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback())
    };
    host.parse().is_ok_and(|host: Authority| is_loopback_name(host.host()))
}
