//! The enrolment page that an invitation links to, and the page that shows the result.

use ep_core::api::Enrolment;
use ep_core::base::base64url;
use ep_core::gate::{RequestView, Status};
use maud::html;

use super::layout;

pub(super) fn page(enrolment: &Enrolment) -> layout::Document {
    let title =
        if enrolment.approver.is_guest() { "Approve with a passkey" } else { "Become an approver" };
    let content = html! {
        p.status.waiting { "Invitation" }
        h1 { (title) }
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
            p #error .error.sentence role="alert" {}
            div.buttons { button.primary value="enrol" { "Make a passkey" } }
            p.quiet { "This link works once, until " (layout::instant(enrolment.expires_at)) "." }
        }
    };
    layout::page(title, None, None, content)
}

/// The page after a passkey is made. `signoff` is the request to enrol it, if one was needed.
pub(super) fn result(key_id: &str, signoff: Option<&RequestView>) -> layout::Document {
    let unsigned = signoff.filter(|request| request.status != Status::Succeeded);
    let content = html! {
        @if unsigned.is_some_and(|request| request.status != Status::Pending) {
            p.status.bad { "Not enrolled" }
            h1 tabindex="-1" { "Your passkey was not signed for" }
            p { "Ask an approver for a new link." }
        } @else if let Some(url) = unsigned.and_then(|request| request.url.as_ref()) {
            p.status.waiting { "Waiting for an approver" }
            h1 tabindex="-1" { "Your passkey needs a signature" }
            p { "Tell an approver this key id, so that they can check that the key is yours:" }
            p.card { code #key-id { (key_id) } }
            p { "They will find it in their inbox, or on " a #signoff href=(url) { "the request's page" } "." }
        } @else {
            p.status.good { "Enrolled" }
            h1 tabindex="-1" { "Your passkey is ready" }
            p { "When an action needs you, you will be given a link to it. You can close this page." }
            p.quiet { "Key id " code #key-id { (key_id) } }
        }
    };
    layout::page("Enrolment", None, None, content)
}
