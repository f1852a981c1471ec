//! The frame and the small elements that all pages share.

use std::time::Duration;

use axum::response::{Html, IntoResponse, Response};
use ep_core::Timestamp;
use ep_core::policy::Mode;
use maud::{DOCTYPE, Markup, html};

use crate::policy::current::mode_in_force;
use crate::{Authority, Error};

/// A whole page, which is rendered when it is sent.
pub(super) struct Document {
    title: String,
    revision: Option<u64>,
    inbox: Option<String>,
    /// The gate's mode. It is shown to approvers, and not on the registry's public pages.
    mode: Option<Mode>,
    content: Markup,
}

/// Wraps `content` in a whole document. With a `revision`, the script keeps the page up to date.
/// With an `inbox` token, the header links to the inbox and the delegations.
pub(super) fn page(
    title: &str,
    revision: Option<u64>,
    inbox: Option<&str>,
    content: Markup,
) -> Document {
    Document {
        title: title.to_owned(),
        revision,
        inbox: inbox.map(str::to_owned),
        mode: None,
        content,
    }
}

impl Document {
    /// The same page, with a warning if the gate only observes.
    pub(super) fn with_mode_of(self, authority: &Authority) -> Result<Self, Error> {
        Ok(Self { mode: Some(authority.read(|txn| Ok(mode_in_force(txn)?))?), ..self })
    }
}

impl IntoResponse for Document {
    fn into_response(self) -> Response {
        Html(render(self).into_string()).into_response()
    }
}

fn render(Document { title, revision, inbox, mode, content }: Document) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · ep" }
                link rel="icon" href="/assets/ep.svg";
                link rel="stylesheet" href="/assets/ep.css";
                script type="module" src="/assets/ep.js" {}
            }
            body {
                header {
                    span.brand { "ep" }
                    @if let Some(token) = inbox { nav { a href={ "/inbox/" (token) } { "Inbox" } a href={ "/delegations/" (token) } { "Delegations" } } }
                }
                p #offline .notice hidden role="status" {
                    "Nothing is serving these pages now, so this one may be out of date. Run "
                    code { "ep approve" } " to bring them back."
                }
                noscript { p.notice { "Signing and reporting need JavaScript." } }
                main data-revision=[revision] {
                    @if let Some(warning) = mode.and_then(Mode::warning) { p #mode .notice { (warning) } }
                    (content)
                }
            }
        }
    }
}

/// An error page.
pub(super) fn problem(title: &str, message: &str) -> Document {
    let content = html! { h1 { (title) } p #problem .sentence { (prose(message)) } };
    page(title, None, None, content)
}

/// Renders one of our own messages, showing text between backticks as code.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (part) } }
        }
    }
}

/// A time, which the script rewrites in the reader's time zone.
pub(super) fn instant(time: Timestamp) -> Markup {
    html! { time datetime=(time) { (time) } }
}

/// A duration, which the script counts down.
pub(super) fn time_left(left: Duration) -> Markup {
    html! { span data-seconds-left=(left.as_secs()) { (left.as_secs().div_ceil(60)) " min" } }
}
