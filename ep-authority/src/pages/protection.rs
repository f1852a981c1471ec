//! Keeping other websites out.

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Response};

use super::Site;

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

pub(super) async fn protect(State(site): State<Site>, request: Request, next: Next) -> Response {
    let mut response = if is_ours(&request, site) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, format!("These pages answer only at {}.\n", site.origin()))
            .into_response()
    };
    let headers = HEADERS
        .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

/// `Host` stops a site that points its own name at loopback; `Origin` stops one that posts here.
fn is_ours(request: &Request, site: Site) -> bool {
    let is =
        |name, wanted: String| request.headers().get(name).is_some_and(|value| *value == wanted);
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    is(header::HOST, site.host()) && (only_reads || is(header::ORIGIN, site.origin()))
}
