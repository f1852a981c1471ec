//! The frame and the small elements that all pages share.

use axum::http::header;
use axum::response::{AppendHeaders, Html, IntoResponse, Response};
use ep_core::gate::Backup;
use ep_core::policy::Mode;
use ep_core::{Digest, Timestamp};
use maud::{DOCTYPE, Markup, html};

use super::assets;
use super::reader::Reader;

/// A whole page, which is rendered when it is sent.
pub(super) struct Document {
    title: String,
    content: Markup,
    /// A hash of what the page shows. If it has one, the script keeps the page up to date.
    pub(super) state: Option<Digest>,
    /// The link in the header that leads to this page.
    section: Option<&'static str>,
    /// The page's URL, if it is the reply to a form that leads elsewhere.
    location: Option<String>,
    /// What the reader's last action did.
    outcome: Option<Markup>,
    frame: Option<Frame>,
}

/// What approvers' pages show around their content. The registry's public pages have none.
pub(super) struct Frame {
    pub(super) reader: Reader,
    pub(super) mode: Mode,
    pub(super) frozen_at: Option<Timestamp>,
    pub(super) restored: Option<Backup>,
    /// The pages are served by a program that has other work, and may exit at any time.
    pub(super) is_embedded: bool,
    pub(super) now: Timestamp,
}

pub(super) fn page(title: &str, content: Markup) -> Document {
    let title = title.to_owned();
    Document {
        title,
        content,
        state: None,
        section: None,
        location: None,
        outcome: None,
        frame: None,
    }
}

/// An error page.
pub(super) fn problem(title: &str, message: &str) -> Document {
    page(
        title,
        html! { h1 tabindex="-1" { (title) } p #problem .sentence { (prose(message)) } p { a href="/inbox" { "Go to the inbox" } } },
    )
}

impl Document {
    /// The same page, kept up to date for as long as it has a `state`.
    pub(super) fn with_state(self, state: Option<Digest>) -> Self {
        Self { state, ..self }
    }

    /// The same page, kept up to date whenever its content changes.
    pub(super) fn live(self) -> Self {
        Self { state: Some(Digest::of(&self.content.0)), ..self }
    }

    pub(super) fn in_section(self, path: &'static str) -> Self {
        Self { section: Some(path), ..self }
    }

    pub(super) fn at(self, url: String) -> Self {
        Self { location: Some(url), ..self }
    }

    pub(super) fn with_outcome(self, outcome: Markup) -> Self {
        Self { outcome: Some(outcome), ..self }
    }

    pub(super) fn within(self, frame: Frame) -> Self {
        Self { frame: Some(frame), ..self }
    }

    fn render(&self) -> Markup {
        let frame = self.frame.as_ref();
        let revision = frame.zip(self.state).map(|(frame, state)| frame.revision(state));
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) " · ep" }
                    link rel="icon" href=(assets::url("ep.svg"));
                    link rel="stylesheet" href=(assets::url("ep.css"));
                    script type="module" src=(assets::url("ep.js")) {}
                }
                body {
                    header {
                        span.brand { "ep" }
                        @if let Some(frame) = frame { (frame.navigation(self.section)) }
                    }
                    main data-revision=[revision] data-now=[frame.map(|frame| frame.now.millis())]
                        data-personal[frame.is_some()] data-embedded[frame.is_some_and(|frame| frame.is_embedded)]
                    {
                        noscript { p.notice { "Signing and reporting need JavaScript." } }
                        div #offline role="status" {}
                        div #outcome role="status" { @if let Some(outcome) = &self.outcome { p.notice.good { (outcome) } } }
                        @if let Some(frame) = frame { (frame.notices()) }
                        (self.content)
                    }
                    dialog #confirm aria-labelledby="question" {
                        form method="dialog" {
                            p #question {}
                            div.buttons { button autofocus { "Go back" } button.danger value="yes" {} }
                        }
                    }
                }
            }
        }
    }
}

impl IntoResponse for Document {
    fn into_response(self) -> Response {
        let page = Html(self.render().into_string());
        (AppendHeaders(self.location.map(|url| (header::CONTENT_LOCATION, url))), page)
            .into_response()
    }
}

impl Frame {
    /// The revision of a page that has this frame, and whose content is in `state`.
    pub(super) fn revision(&self, state: Digest) -> String {
        format!("{:.16}", Digest::of(format!("{state}{}", self.notices().0)).bare())
    }

    fn navigation(&self, section: Option<&str>) -> Markup {
        let reader = &self.reader;
        let links = [
            ("/inbox", "Inbox", !matches!(reader, Reader::Anyone)),
            ("/history", "History", reader.person().is_some()),
            ("/delegations", "Delegations", reader.sees_whole_inbox()),
        ];
        html! {
            @match reader.person() {
                Some(person) => form #session action="/sign-out" {
                    span.quiet { (person) } button.plain-link value="sign-out" { "Sign out" }
                    p.error.sentence role="alert" {}
                },
                None if section == Some("/sign-in") => {},
                None => a #sign-in .after-script href=(reader.url("", &[("sign_in", Some("1"))])) { "Sign in" },
            }
            @if !matches!(reader, Reader::Anyone) {
                nav #sections aria-label="Sections" {
                    @for (path, name, _) in links.into_iter().filter(|(.., is_shown)| *is_shown) {
                        a href=(reader.url(path, &[])) aria-current=[(section == Some(path)).then_some("page")] { (name) }
                    }
                }
            }
        }
    }

    fn notices(&self) -> Markup {
        html! {
            @if let Some(warning) = self.mode.warning() { p #mode .notice { (warning) } }
            @if self.reader.sees_whole_inbox() {
                @if let Some(since) = self.frozen_at {
                    p #frozen .notice { "The gate has been frozen since " (instant(since)) ". Nothing new runs." }
                }
                @if let Some(backup) = self.restored { p #restored .notice { (prose(&backup.warning())) } }
            }
        }
    }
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

/// A deadline, which the script rewrites as the time that is left, such as "14 min left".
pub(super) fn time_left(deadline: Timestamp) -> Markup {
    html! { span.together data-deadline=(deadline.millis()) { "until " (deadline) } }
}

/// The place for a form's error, which belongs next to its buttons.
pub(super) fn error_place() -> Markup {
    html! { p.error.sentence role="alert" {} }
}

/// Links to the other views of a list. Each has its URL, its name, and whether it is the one shown.
pub(super) fn tabs(views: &[(String, &str, bool)]) -> Markup {
    html! {
        nav.views aria-label="Views" {
            @for (url, name, is_shown) in views { a href=(url) aria-current=[is_shown.then_some("page")] { (name) } }
        }
    }
}
