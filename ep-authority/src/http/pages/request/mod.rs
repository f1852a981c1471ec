//! The routes of one request: its page, and all that can be done from there.

mod correction;
mod forms;
mod load;
mod page;
mod target;
mod timeline;

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::header;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};
use ep_core::api::{
    Approve, Get, GetChallenge, GetReceipt, Reject, RejectByLink, RevokeByLink, SignedChallenge,
};
use ep_core::base::base64url;
use ep_core::base::keys::KeyClass;
use ep_core::gate::{Draft, RequestView, Status};
use ep_core::{Code, Remark, Timestamp};
use maud::html;
use serde::{Deserialize, Serialize};

use self::load::{Carried, RequestPage, state_of};
use self::target::{Found, Target};
use super::error::{ErrorPage, Form, Page, Query};
use super::layout::Document;
use super::reader::{Reader, must_sign_in};
use super::visit::Visit;
use super::{row, sign_in, similar};
use crate::admin::changes::{Change, propose_change};
use crate::gate::correct::propose_correction;
use crate::gate::inbox::most_urgent;
use crate::http::async_gate::AsyncGate;
use crate::store::InboxScope;
use crate::txn::no_such_request;
use crate::{Authority, Error};

/// A correction can hold a hundred texts.
const MAX_CORRECTION_BYTES: usize = 256 << 10;
/// The most requests that are passed over in looking for the next one.
const MAX_SKIPPED: usize = 100;

pub(super) fn router() -> Router<AsyncGate> {
    let correct =
        get(show_correction).post(correct).layer(DefaultBodyLimit::max(MAX_CORRECTION_BYTES));
    let routes = Router::new()
        .route("/", get(show))
        .route("/challenge", post(challenge))
        .route("/approve", post(approve))
        .route("/reject", post(reject))
        .route("/revoke", post(revoke))
        .route("/settle", post(settle))
        .route("/receipt", get(receipt))
        .route("/similar", get(show_similar).post(propose_similar))
        .route("/correct", correct);
    Router::new().nest("/signoff/{link}", routes.clone()).nest("/requests/{id}", routes)
}

async fn show(visit: Visit, target: Target, Query(carried): Query<Carried>) -> Page {
    let watched = target.clone();
    let state = move |authority: &Authority, reader: &Reader| {
        authority.read(|txn| watched.find(txn, reader)?.map_or(Ok(None), |it| state_of(txn, &it)))
    };
    visit.wait_for_change(target.lookup().into(), Duration::ZERO, state).await?;
    visit.page(move |authority, reader| render(authority, reader, &target, &carried)).await
}

fn render(
    authority: &Authority,
    reader: &Reader,
    target: &Target,
    carried: &Carried,
) -> Result<Document, Error> {
    // The state is taken first. If the request changes meanwhile, the next poll returns at once.
    let found = authority.read(|txn| {
        let Some(found) = target.find(txn, reader)? else { return Ok(None) };
        Ok(Some((state_of(txn, &found)?, found)))
    })?;
    let Some((state, found)) = found else { return Ok(sign_in::page()) };
    let page = RequestPage::load(authority, reader, &found, carried)?;
    Ok(page::page(&page).with_state(state).at(page.url("")))
}

fn find(authority: &Authority, reader: &Reader, target: &Target) -> Result<Found, Error> {
    authority.read(|txn| target.require(txn, reader))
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
    visit: Visit,
    target: Target,
    Form(draft): Form<Draft>,
) -> Result<Json<PasskeyChallenge>, ErrorPage> {
    let challenge = visit.call(move |authority, reader| {
        let link = find(authority, reader, &target)?.link()?;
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
    challenge.await.map(Json)
}

async fn approve(
    visit: Visit,
    target: Target,
    Query(mut carried): Query<Carried>,
    Form(signed): Form<SignedChallenge>,
) -> Page {
    let page = visit.page(move |authority, reader| {
        let found = find(authority, reader, &target)?;
        carried.signer = found.person.is_none().then(|| signed.draft.approver.clone());
        let request = authority.anyone().call(Approve::new(found.link()?, signed))?.request;
        after_decision(authority, reader, &target, &carried, &request)
    });
    page.await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rejection {
    comment: Option<Remark>,
}

async fn reject(
    visit: Visit,
    target: Target,
    Query(carried): Query<Carried>,
    Form(Rejection { comment }): Form<Rejection>,
) -> Page {
    let page = visit.page(move |authority, reader| {
        let found = find(authority, reader, &target)?;
        let request = match &found.person {
            Some(person) => {
                let rejection = Reject::new(found.state.id().clone()).comment(comment);
                authority.operator_for(Some(person.clone())).call(rejection)?
            }
            None => {
                authority.anyone().call(RejectByLink::new(found.link()?).comment(comment))?.request
            }
        };
        after_decision(authority, reader, &target, &carried, &request)
    });
    page.await
}

/// The inbox's next request if the reader came from there, and otherwise the page of the one `decided`.
fn after_decision(
    authority: &Authority,
    reader: &Reader,
    target: &Target,
    carried: &Carried,
    decided: &RequestView,
) -> Result<Document, Error> {
    let goes_on = carried.next.is_some() && !matches!(reader, Reader::Anyone);
    let next = if goes_on { next_request(authority, reader, carried)? } else { None };
    let Some(next) = next else {
        let page = render(authority, reader, target, carried)?;
        if !goes_on || decided.status == Status::Pending {
            return Ok(page);
        }
        let is_filtered = carried.filter.query().iter().any(|(_, value)| value.is_some());
        return Ok(page.with_outcome(
            html! { "That was the last one" @if is_filtered { " in that list" } "." },
        ));
    };
    let next = match (reader, next.link()) {
        (Reader::InboxLink(_), Some(link)) => Target::Link(link),
        _ => Target::Id(next.id),
    };
    let earlier =
        html! { a href=(reader.url(&reader.path_of(decided), &[])) { (row::title(decided)) } };
    let outcome = html! {
        @match decided.status {
            Status::Pending => { "You signed " (earlier) "; waiting for " (row::awaited(decided)) "." },
            Status::Rejected => { "You rejected " (earlier) "." },
            Status::Cancelled => { "You discarded a correction of " (earlier) "." },
            Status::NotExecuted => { "You signed " (earlier) ", but it could not be applied." },
            _ => { "You approved " (earlier) "." },
        }
        " " strong { "This is the next request." }
    };
    Ok(render(authority, reader, &next, carried)?.with_outcome(outcome))
}

/// The most urgent request that the reader can sign, and that is still pending once it is decided again.
fn next_request(
    authority: &Authority,
    reader: &Reader,
    carried: &Carried,
) -> Result<Option<RequestView>, Error> {
    let signer = reader.person().or(carried.signer.as_ref());
    let scope = signer.cloned().map_or(InboxScope::Pending, InboxScope::SignableBy);
    for _ in 0..MAX_SKIPPED {
        let next = authority.read(|txn| most_urgent(txn, &scope, carried.filter.selection()?))?;
        match next.map(|next| authority.operator().call(Get::new(next.id))).transpose()? {
            Some(next) if next.status != Status::Pending => {}
            next => return Ok(next),
        }
    }
    Ok(None)
}

async fn revoke(visit: Visit, target: Target, Query(carried): Query<Carried>) -> Page {
    let page = visit.page(move |authority, reader| {
        let found = find(authority, reader, &target)?;
        authority.operator_for(found.person.clone()).call(RevokeByLink::new(found.link()?))?;
        render(authority, reader, &target, &carried)
    });
    page.await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Finding {
    took_effect: bool,
    note: Option<Remark>,
}

/// Opens the request to settle a run, and leads to the page on which that is signed.
async fn settle(
    visit: Visit,
    target: Target,
    Form(Finding { took_effect, note }): Form<Finding>,
) -> Result<Redirect, ErrorPage> {
    let url = visit.call(move |authority, reader| {
        let request = find(authority, reader, &target)?.state.id().clone();
        reader.as_operator(authority)?;
        let change = Change::Resolve { request, took_effect, note };
        let resolution = authority.write(move |txn| propose_change(txn, &change))?;
        Ok(reader.url(&reader.path_of(&resolution), &[]))
    });
    Ok(Redirect::to(&url.await?))
}

async fn receipt(visit: Visit, target: Target) -> Result<impl IntoResponse, ErrorPage> {
    let receipt = visit.call(move |authority, reader| {
        let found = find(authority, reader, &target)?;
        found.person.as_ref().ok_or_else(must_sign_in)?;
        if !forms::has_receipt(found.state.status()) {
            return Err(Code::WrongStatus
                .because("there is no receipt until the run is settled")
                .into());
        }
        authority.operator().call(GetReceipt::new(found.state.id().clone()))
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], format!("{}\n", receipt.await?)))
}

async fn show_correction(visit: Visit, target: Target, Query(carried): Query<Carried>) -> Page {
    let page = visit.page(move |authority, reader| {
        let found = authority.read(|txn| target.find(txn, reader))?;
        let Some(found) = found.filter(|_| reader.person().is_some()) else {
            return Ok(sign_in::page());
        };
        Ok(correction::form_page(&RequestPage::load(authority, reader, &found, &carried)?))
    });
    page.await
}

/// Drafts a correction, and leads to the page on which that is signed.
async fn correct(
    visit: Visit,
    target: Target,
    Query(carried): Query<Carried>,
    Form(changes): Form<BTreeMap<String, String>>,
) -> Result<Redirect, ErrorPage> {
    let url = visit.call(move |authority, reader| {
        let found = find(authority, reader, &target)?;
        let author = found.person.ok_or_else(must_sign_in)?;
        let draft = propose_correction(authority, found.state.id(), author, &changes)?;
        Ok(carried.url(reader, &reader.path_of(&draft)))
    });
    Ok(Redirect::to(&url.await?))
}

async fn show_similar(visit: Visit, target: Target, Query(carried): Query<Carried>) -> Page {
    let page = visit.page(move |authority, reader| {
        let Some(found) = authority.read(|txn| target.find(txn, reader))? else {
            return Ok(sign_in::page());
        };
        let page = RequestPage::load(authority, reader, &found, &carried)?;
        similar::page(authority, &page.approval.ok_or_else(no_such_request)?, reader)
    });
    page.await
}

/// Proposes a grant, and leads to the page on which that is signed.
async fn propose_similar(
    visit: Visit,
    target: Target,
    Form(fields): Form<similar::Fields>,
) -> Result<Redirect, ErrorPage> {
    let url = visit.call(move |authority, reader| {
        let link = find(authority, reader, &target)?.link()?;
        let proposal = similar::propose(authority, link, fields)?;
        Ok(reader.url(&reader.path_of(&proposal), &[]))
    });
    Ok(Redirect::to(&url.await?))
}
