//! The enrolment page that an invitation links to, and the page that shows the result.

use axum::Router;
use axum::extract::Path;
use axum::routing::get;
use ep_core::api::{Enrol, Enrolment, GetEnrolment, GetRedemption, Redeemed};
use ep_core::base::base64url;
use ep_core::evidence::webauthn::Registration;
use ep_core::gate::Status;
use maud::html;

use super::error::{Form, Page};
use super::layout;
use super::visit::Visit;
use crate::approvers::enrol::earlier_reply_to;
use crate::http::async_gate::AsyncGate;
use crate::txn::no_such_request;

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/enrol/{token}", get(show).post(finish))
        .route("/enrol/{token}/{key_id}", get(show_result))
}

async fn show(visit: Visit, Path(token): Path<String>) -> Page {
    visit.page(|authority, _| Ok(page(&authority.anyone().call(GetEnrolment::new(token))?))).await
}

async fn finish(
    visit: Visit,
    Path(token): Path<String>,
    Form(registration): Form<Registration>,
) -> Page {
    let enrol = Enrol::new(token, registration);
    let page = visit.page(move |authority, _| {
        // If the link is refused, this may be a retry whose first reply was lost.
        let redeemed = authority.anyone().call(enrol.clone()).or_else(|refusal| {
            authority.read(|txn| earlier_reply_to(txn, &enrol))?.ok_or(refusal)
        })?;
        Ok(result(&redeemed).at(format!("/enrol/{}/{}", enrol.token, redeemed.key_id)))
    });
    page.await
}

/// The result has an address of its own. The invitation's must not say "You are enrolled" to a person
/// whose link someone else has used.
async fn show_result(visit: Visit, Path((token, key_id)): Path<(String, String)>) -> Page {
    let page = visit.list(move |authority, _| {
        authority.operator().permit::<GetRedemption>()?.record_expiries()?;
        let redeemed = authority.operator().call(GetRedemption::new(token.clone()))?;
        Ok(result(&redeemed.filter(|it| it.key_id == key_id).ok_or_else(no_such_request)?))
    });
    page.await
}

fn page(enrolment: &Enrolment) -> layout::Document {
    let title =
        if enrolment.approver.is_guest() { "Approve with a passkey" } else { "Become an approver" };
    let content = html! {
        p.status.waiting { "Invitation" }
        h1 tabindex="-1" { (title) }
        p {
            "Make a passkey for " strong { (enrolment.approver) } ". You will use it, with your PIN, "
            "fingerprint or face, to sign the actions that you approve."
        }
        @if enrolment.needs_signoff {
            p { "It counts once someone who is already an approver has signed for it." }
        }
        form #enrol .card
            data-approver=(enrolment.approver)
            data-rp-id=(enrolment.rp_id)
            data-challenge=(base64url::encode(enrolment.challenge.0))
            data-user-handle=(base64url::encode(enrolment.user_handle.0))
        {
            (layout::error_place())
            div.buttons { button.primary value="enrol" { "Make a passkey" } }
            p.quiet { "This link works once, until " (layout::instant(enrolment.expires_at)) "." }
        }
    };
    layout::page(title, content).in_section("/sign-in")
}

/// The page after a passkey is made. It follows the request to enrol it, if one was needed.
fn result(Redeemed { key_id, request, is_rs256 }: &Redeemed) -> layout::Document {
    let unsigned = request.as_ref().filter(|request| request.status != Status::Succeeded);
    let waiting = unsigned.filter(|request| request.status == Status::Pending);
    let content = html! {
        @if let Some(url) = waiting.and_then(|request| request.url.as_ref()) {
            p.status.waiting { "Waiting for an approver" }
            h1 tabindex="-1" { "Your passkey needs a signature" }
            p { "Tell an approver this key id, so that they can check that the key is yours:" }
            p.card { code #key-id { (key_id) } }
            p { "They will find it in their inbox, or on " a #signoff href=(url) { "the request's page" } ". This page changes once they have signed." }
        } @else if unsigned.is_some() {
            p.status.bad { "Not enrolled" }
            h1 tabindex="-1" { "Your passkey was not signed for" }
            p { "Ask an approver for a new link." }
        } @else {
            p.status.good { "Enrolled" }
            h1 tabindex="-1" { "You are enrolled" }
            p { "When an action needs you, you will be given a link to it. You can also " a href="/inbox" { "sign in to your inbox" } "." }
            p.quiet { "Key id " code #key-id { (key_id) } }
        }
        @if *is_rs256 { p #rs256 .quiet { "This passkey is RS256. ep verifies what it signs, but other verifiers may take only ES256." } }
    };
    let page = layout::page("Enrolment", content).in_section("/sign-in");
    if waiting.is_some() { page.live() } else { page }
}
