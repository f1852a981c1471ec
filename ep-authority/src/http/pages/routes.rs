//! The pages' routes and handlers. A `GET` with `?after=REVISION` waits for the page to change.

use std::error::Error as _;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use ep_core::api::{
    ApprovalPage, Approve, Enrol, GetChallenge, GetEnrolment, GetSheet, RejectByLink, RevokeByLink,
    RevokeDelegation, Route, SignedChallenge,
};
use ep_core::base::base64url;
use ep_core::base::keys::KeyClass;
use ep_core::evidence::webauthn::Registration;
use ep_core::gate::Draft;
use ep_core::{Code, DelegationId, Digest, InputError, Remark, SignoffId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{delegations, enrol, inbox, layout, protection, request, similar};
use crate::admin::site::inbox_token;
use crate::approvers::enrol::earlier_reply_to;
use crate::http::async_gate::AsyncGate;
use crate::store::{Lookup, Topic};
use crate::txn::no_such_request;
use crate::{Authority, Error, Perform};

const MAX_BODY_BYTES: usize = 64 << 10;
const STYLES: &str = concat!(
    include_str!("assets/ep.css"),
    include_str!("assets/values.css"),
    include_str!("assets/grants.css"),
    include_str!("assets/registry.css"),
);

/// The router for all pages and their assets.
pub(crate) fn router(gate: AsyncGate) -> Router {
    let asset = |content_type: &'static str, text: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, content_type)], text) })
    };
    Router::new()
        .route("/assets/ep.css", asset("text/css; charset=utf-8", STYLES))
        .route(
            "/assets/ep.js",
            asset("text/javascript; charset=utf-8", include_str!("assets/ep.js")),
        )
        .route("/assets/ep.svg", asset("image/svg+xml", include_str!("assets/ep.svg")))
        .route("/inbox/{token}", get(show_inbox))
        .route("/delegations/{token}", get(show_delegations))
        .route("/delegations/{token}/revoke", post(revoke))
        .route("/signoff/{link}", get(show_request))
        .route("/signoff/{link}/challenge", post(challenge))
        .route("/signoff/{link}/approve", post(approve))
        .route("/signoff/{link}/reject", post(reject))
        .route("/signoff/{link}/revoke", post(revoke_granted))
        .route("/signoff/{link}/similar", get(show_similar).post(propose_similar))
        .route("/enrol/{token}", get(show_enrolment).post(finish_enrolment))
        .merge(super::registry_routes::router())
        .fallback(async || ErrorPage::from(no_such_request()))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(gate.clone(), protection::protect))
        .with_state(gate)
}

/// Whether `token` is the inbox's. Both are hashed before they are compared, so that timing reveals
/// nothing.
fn is_inbox_token(authority: &Authority, token: &str) -> Result<bool, Error> {
    authority.read(|txn| Ok(Digest::of(token) == Digest::of(inbox_token(txn))))
}

/// Performs `operation` with the rights of a link's holder, and renders its reply with `page`.
async fn request_page(
    gate: &AsyncGate,
    operation: impl Perform<Reply = ApprovalPage>,
    query: PageQuery,
    page: fn(&ApprovalPage, Option<&str>) -> layout::Document,
) -> Page {
    let page = gate.call(move |authority| {
        let approval_page = authority.anyone().call(operation)?;
        let inbox = query.inbox.filter(|token| is_inbox_token(authority, token).unwrap_or(false));
        page(&approval_page, inbox.as_deref()).with_mode_of(authority)
    });
    Ok(page.await?)
}

#[derive(Deserialize)]
struct PageQuery {
    /// The revision that the browser already has.
    after: Option<u64>,
    /// The inbox's token, if the reader came from there, so that the page can link back.
    inbox: Option<String>,
    /// Where a page of a list begins.
    #[serde(default)]
    from: u64,
}

pub(super) type Page = Result<layout::Document, ErrorPage>;

/// Renders `page` if `token` is the inbox's. With `seen`, first waits for `revision` to differ from
/// it.
async fn page_with_inbox_token(
    gate: &AsyncGate,
    token: String,
    seen: Option<u64>,
    revision: fn(&Authority) -> Result<u64, Error>,
    page: impl FnOnce(&Authority, &str) -> Result<layout::Document, Error> + Send + 'static,
) -> Page {
    if let Some(seen) = seen {
        let token = token.clone();
        let unchanged = move |authority: &Authority| {
            Ok(is_inbox_token(authority, &token)? && revision(authority)? == seen)
        };
        gate.wait_while(Topic::AnyRequest, Route::LONGEST_WAIT, unchanged).await?;
    }
    let page = gate.call(move |authority| {
        if is_inbox_token(authority, &token)? {
            page(authority, &token)?.with_mode_of(authority)
        } else {
            Err(no_such_request().into())
        }
    });
    Ok(page.await?)
}

async fn show_inbox(
    State(gate): State<AsyncGate>,
    Path(token): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    page_with_inbox_token(&gate, token, query.after, inbox::revision, inbox::page).await
}

async fn show_delegations(
    State(gate): State<AsyncGate>,
    Path(token): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    let page =
        move |authority: &Authority, token: &str| delegations::page(authority, token, query.from);
    page_with_inbox_token(&gate, token, query.after, delegations::revision, page).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revocation {
    delegation: DelegationId,
}

async fn revoke(
    State(gate): State<AsyncGate>,
    Path(token): Path<String>,
    Query(query): Query<PageQuery>,
    Json(Revocation { delegation }): Json<Revocation>,
) -> Page {
    let page = move |authority: &Authority, token: &str| {
        authority.operator().call(RevokeDelegation::new(delegation))?;
        delegations::page(authority, token, query.from)
    };
    page_with_inbox_token(&gate, token, None, delegations::revision, page).await
}

async fn revoke_granted(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    request_page(&gate, RevokeByLink::new(parse_link(&link)?), query, request::page).await
}

async fn show_similar(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    let operation = GetSheet::new(parse_link(&link)?);
    let page = gate.call(move |authority| {
        let linked = authority.anyone().call(operation)?;
        let inbox = query.inbox.filter(|token| is_inbox_token(authority, token).unwrap_or(false));
        similar::page(authority, &linked, inbox.as_deref())?.with_mode_of(authority)
    });
    Ok(page.await?)
}

/// Proposes a grant, and returns the URL of the page on which it is signed.
async fn propose_similar(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    fields: Result<Json<similar::Fields>, JsonRejection>,
) -> Result<Json<Option<String>>, ErrorPage> {
    let link = parse_link(&link)?;
    let fields = fields.ok().map(|Json(fields)| fields);
    Ok(Json(gate.call(|authority| similar::propose(authority, link, fields)).await?))
}

async fn show_request(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
) -> Page {
    let link = parse_link(&link)?;
    if let Some(seen) = query.after {
        let topic = Lookup::Link(&link).into();
        let link = link.clone();
        let unchanged = move |authority: &Authority| {
            authority.read(|txn| {
                Ok(txn.store.agent_if_unchanged(Lookup::Link(&link), seen, txn.now)?.is_some())
            })
        };
        gate.wait_while(topic, Route::LONGEST_WAIT, unchanged).await?;
    }
    request_page(&gate, GetSheet::new(link), query, request::page).await
}

#[derive(Serialize)]
struct PasskeyChallenge {
    challenge: String,
    issued_at: Timestamp,
    rp_id: String,
    keys: Vec<Passkey>,
}

#[derive(Serialize)]
struct Passkey {
    key_id: String,
    credential_id: String,
}

async fn challenge(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Json(draft): Json<Draft>,
) -> Result<Json<PasskeyChallenge>, ErrorPage> {
    let link = parse_link(&link)?;
    let challenge = gate.call(move |authority| {
        let approver = draft.approver.clone();
        let challenge =
            authority.anyone().call(GetChallenge::new(link, draft, KeyClass::Passkey))?;
        let (keys, site) =
            authority.read(|txn| Ok((txn.store.keys_of(&approver)?, txn.settings.site.clone())))?;
        let approver_keys = keys.iter().filter(|key| key.revoked_at.is_none());
        let keys = approver_keys.filter_map(|key| {
            Some(Passkey { key_id: key.id.clone(), credential_id: key.credential_id.clone()? })
        });
        Ok(PasskeyChallenge {
            challenge: base64url::encode(challenge.digest.0),
            issued_at: challenge.issued_at,
            rp_id: site.rp_id().to_owned(),
            keys: keys.collect(),
        })
    });
    Ok(Json(challenge.await?))
}

async fn approve(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
    Json(signed): Json<SignedChallenge>,
) -> Page {
    request_page(&gate, Approve::new(parse_link(&link)?, signed), query, request::page).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rejection {
    comment: Option<Remark>,
}

async fn reject(
    State(gate): State<AsyncGate>,
    Path(link): Path<String>,
    Query(query): Query<PageQuery>,
    Json(Rejection { comment }): Json<Rejection>,
) -> Page {
    let operation = RejectByLink::new(parse_link(&link)?).comment(comment);
    request_page(&gate, operation, query, request::page).await
}

async fn show_enrolment(State(gate): State<AsyncGate>, Path(token): Path<String>) -> Page {
    let page = gate.call(|authority| {
        enrol::page(&authority.anyone().call(GetEnrolment::new(token))?).with_mode_of(authority)
    });
    Ok(page.await?)
}

async fn finish_enrolment(
    State(gate): State<AsyncGate>,
    Path(token): Path<String>,
    Json(registration): Json<Registration>,
) -> Page {
    let enrol = Enrol::new(token, registration);
    // If the link is refused, this may be a retry whose first reply was lost.
    let redeemed = gate.call(move |authority| {
        authority
            .anyone()
            .call(enrol.clone())
            .or_else(|refusal| authority.read(|txn| earlier_reply_to(txn, &enrol))?.ok_or(refusal))
    });
    let redeemed = redeemed.await?;
    Ok(enrol::result(&redeemed.key_id, redeemed.request.as_ref()))
}

/// The input error for a body that is not the expected JSON.
pub(super) fn invalid_json(error: JsonRejection) -> InputError {
    InputError::new(error.source().map_or(error.body_text(), ToString::to_string))
}

fn parse_link(text: &str) -> Result<SignoffId, ErrorPage> {
    Ok(text.parse().map_err(|_| no_such_request())?)
}

/// An error that is rendered as a page. After a form is posted, the script shows its message in the
/// form.
pub(super) struct ErrorPage(Error);

impl<E: Into<Error>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ErrorPage {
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
            Error::Api(error) if error.status == 404 => {
                (StatusCode::NOT_FOUND, "Nothing at this link", error.to_string())
            }
            Error::Api(error) => (StatusCode::FORBIDDEN, "That was refused", error.to_string()),
            // The cause may name files and hosts, and the reader may be anyone.
            Error::Unavailable(cause) => {
                tracing::error!(code = cause.code(), %cause, "the store cannot be used");
                let advice =
                    format!("Its store cannot be used ({}). Try again shortly.", cause.code());
                (StatusCode::SERVICE_UNAVAILABLE, "The gate is unavailable", advice)
            }
        };
        (status, layout::problem(title, &message)).into_response()
    }
}
