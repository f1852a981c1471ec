//! Addresses in, pages out. A `GET` with `?after=REVISION` waits for the page to change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use ep_core::gate::{Code, Draft, Remark};
use ep_core::keys::KeyClass;
use ep_core::webauthn::Registration;
use ep_core::{Digest, SignoffId, Timestamp, base64url};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::{Site, enrol, inbox, layout, protection, request};
use crate::store::Lookup;
use crate::work::no_such_request;
use crate::{Authority, Error, Signed, Unavailable};

const MAX_BODY_BYTES: usize = 64 << 10;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const POLLS_PER_CALL: usize = 200;

#[derive(Clone)]
pub(super) struct Pages {
    authority: Authority,
    site: Site,
    closing: watch::Receiver<bool>,
    watched: Arc<AtomicBool>,
}

impl Pages {
    pub(super) fn new(authority: Authority, site: Site, closing: watch::Receiver<bool>) -> Self {
        Self { authority, site, closing, watched: Arc::default() }
    }

    pub(super) fn router(&self) -> Router {
        let asset = |kind: &'static str, text: &'static str| {
            get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
        };
        Router::new()
            .route(
                "/assets/ep.css",
                asset("text/css; charset=utf-8", include_str!("assets/ep.css")),
            )
            .route(
                "/assets/ep.js",
                asset("text/javascript; charset=utf-8", include_str!("assets/ep.js")),
            )
            .route("/assets/ep.svg", asset("image/svg+xml", include_str!("assets/ep.svg")))
            .route("/inbox/{token}", get(show_inbox))
            .route("/signoff/{link}", get(show_request))
            .route("/signoff/{link}/challenge", post(challenge))
            .route("/signoff/{link}/approve", post(approve))
            .route("/signoff/{link}/reject", post(reject))
            .route("/enrol/{token}", get(show_enrolment).post(finish_enrolment))
            .fallback(async || Problem::from(no_such_request()))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(self.site, protection::protect))
            .with_state(self.clone())
    }

    /// Whether a browser has been following a page.
    pub(super) fn is_watched(&self) -> bool {
        self.watched.load(Ordering::Relaxed)
    }

    /// Runs an operation where it may block.
    async fn call<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Authority) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let authority = self.authority.clone();
        let finished = tokio::task::spawn_blocking(move || operation(&authority)).await;
        finished.map_err(|error| Unavailable::io("serve the page")(error.into()))?
    }

    /// Returns once `unchanged` is false, the server is closing, or 20 seconds have passed.
    async fn wait_while(
        &self,
        unchanged: impl Fn(&Authority) -> Result<bool, Error> + Clone + Send + 'static,
    ) -> Result<(), Error> {
        self.watched.store(true, Ordering::Relaxed);
        for _ in 0..POLLS_PER_CALL {
            if *self.closing.borrow() || !self.call(unchanged.clone()).await? {
                break;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// `token`, if it is the inbox's. Hashing first keeps the comparison's time from telling.
    fn inbox_token(&self, token: Option<String>) -> Option<String> {
        let wanted = self.site.inbox_token(&self.authority.shared.keys.gate);
        token.filter(|token| Digest::of(token) == Digest::of(wanted))
    }
}

#[derive(Deserialize)]
struct PageQuery {
    after: Option<u64>,
    /// Sent by those who came from the inbox, so that the page can lead back.
    inbox: Option<String>,
}

type Page = Result<Html<String>, Problem>;

async fn show_inbox(
    State(pages): State<Pages>,
    Path(token): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    let token = pages.inbox_token(Some(token)).ok_or_else(no_such_request)?;
    if let Some(seen) = query.after {
        pages.wait_while(move |authority| Ok(inbox::revision(authority)? == seen)).await?;
    }
    Ok(pages.call(move |authority| inbox::page(authority, &token)).await?)
}

async fn show_request(
    State(pages): State<Pages>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    let link = parse_link(&link)?;
    if let Some(seen) = query.after {
        let link = link.clone();
        pages
            .wait_while(move |authority| authority.is_unchanged(Lookup::Link(&link), seen))
            .await?;
    }
    let sheet = pages.call(move |authority| authority.approvers().sheet(&link)).await?;
    Ok(request::page(&sheet, pages.inbox_token(query.inbox).as_deref()))
}

#[derive(Serialize)]
struct PasskeyChallenge {
    challenge: String,
    issued_at: Timestamp,
    rp_id: &'static str,
    keys: Vec<Passkey>,
}

#[derive(Serialize)]
struct Passkey {
    key_id: String,
    credential_id: String,
}

async fn challenge(
    State(pages): State<Pages>,
    Path(link): Path<String>,
    Json(draft): Json<Draft>,
) -> Result<Json<PasskeyChallenge>, Problem> {
    let link = parse_link(&link)?;
    let challenge = pages.call(move |authority| {
        let challenge = authority.approvers().challenge(&link, &draft, KeyClass::Passkey)?;
        let roster = authority.operator().roster()?;
        let theirs = roster.active().filter(|key| key.approver == draft.approver);
        let keys = theirs.filter_map(|key| {
            Some(Passkey { key_id: key.id.clone(), credential_id: key.credential_id.clone()? })
        });
        Ok(PasskeyChallenge {
            challenge: base64url::encode(challenge.digest.0),
            issued_at: challenge.issued_at,
            rp_id: Site::RP_ID,
            keys: keys.collect(),
        })
    });
    Ok(Json(challenge.await?))
}

async fn approve(
    State(pages): State<Pages>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
    Json(signed): Json<Signed>,
) -> Page {
    let link = parse_link(&link)?;
    let sheet = pages.call(move |authority| authority.approvers().approve(&link, signed)).await?;
    Ok(request::page(&sheet, pages.inbox_token(query.inbox).as_deref()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rejection {
    comment: Option<Remark>,
}

async fn reject(
    State(pages): State<Pages>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
    Json(Rejection { comment }): Json<Rejection>,
) -> Page {
    let link = parse_link(&link)?;
    let sheet = pages.call(move |authority| authority.approvers().reject(&link, comment)).await?;
    Ok(request::page(&sheet, pages.inbox_token(query.inbox).as_deref()))
}

async fn show_enrolment(State(pages): State<Pages>, Path(token): Path<String>) -> Page {
    Ok(enrol::page(&pages.call(move |authority| authority.approvers().enrolment(&token)).await?))
}

async fn finish_enrolment(
    State(pages): State<Pages>,
    Path(token): Path<String>,
    Json(registration): Json<Registration>,
) -> Page {
    let (key_id, pending) =
        pages.call(move |authority| authority.approvers().enrol(&token, &registration)).await?;
    Ok(enrol::result(&key_id, pending.as_ref()))
}

fn parse_link(text: &str) -> Result<SignoffId, Problem> {
    Ok(text.parse().map_err(|_| no_such_request())?)
}

/// An error, as a page. The script shows its message in place.
struct Problem(Error);

impl<E: Into<Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, title, message) = match &self.0 {
            Error::Refused(refusal) if refusal.code == Code::NotFound => {
                let advice =
                    "Check that the whole link was copied. `ep approve` prints the inbox's link.";
                (StatusCode::NOT_FOUND, "Nothing at this link", advice.to_owned())
            }
            Error::Refused(refusal) if refusal.code == Code::InviteInvalid => {
                let advice = format!("{}. `ep approver invite` makes a new one.", refusal.reason);
                (StatusCode::GONE, "This link no longer works", advice)
            }
            Error::Refused(refusal) => {
                (StatusCode::CONFLICT, "That was refused", refusal.to_string())
            }
            Error::Invalid(error) => {
                (StatusCode::BAD_REQUEST, "That was not understood", error.to_string())
            }
            Error::Unavailable(error) => {
                (StatusCode::SERVICE_UNAVAILABLE, "The gate is unavailable", error.to_string())
            }
        };
        (status, layout::problem(title, &message)).into_response()
    }
}
