//! The style sheet, the script and the icon. Their URLs carry a hash of them, so a browser keeps them.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header;
use axum::routing::get;
use ep_core::Digest;

use crate::http::async_gate::AsyncGate;

const STYLES: &str = concat!(
    include_str!("ep.css"),
    include_str!("lists.css"),
    include_str!("values.css"),
    include_str!("grants.css"),
    include_str!("registry.css"),
);
const SCRIPT: &str = include_str!("ep.js");
const ICON: &str = include_str!("ep.svg");

pub(super) fn url(name: &str) -> String {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| format!("{:.12}", Digest::of([STYLES, SCRIPT, ICON].concat()).bare()));
    format!("/assets/{name}?v={}", *VERSION)
}

pub(super) fn router() -> Router<AsyncGate> {
    let asset = |content_type: &'static str, text: &'static str| {
        let headers =
            [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "max-age=86400")];
        get(move || async move { (headers, text) })
    };
    Router::new()
        .route("/assets/ep.css", asset("text/css; charset=utf-8", STYLES))
        .route("/assets/ep.js", asset("text/javascript; charset=utf-8", SCRIPT))
        .route("/assets/ep.svg", asset("image/svg+xml", ICON))
}
