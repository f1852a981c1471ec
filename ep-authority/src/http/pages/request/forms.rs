//! What a reader can do on a request's page: approve, reject, settle, or take the receipt.

use std::collections::BTreeSet;

use ep_core::api::ApprovalPage;
use ep_core::base::keys::KeyClass;
use ep_core::gate::{Field, Status};
use maud::{Markup, html};

use super::load::RequestPage;
use crate::http::pages::{layout, row, values};

/// The form for approving or rejecting.
pub(super) fn decision(page: &RequestPage<'_>, approval: &ApprovalPage) -> Markup {
    let request = &page.request;
    let person = page.found.person.as_ref();
    let holders = |class| {
        let keys = approval.signers.iter().filter(move |key| key.class() == class);
        keys.map(|key| &key.approver).filter(|holder| person.is_none_or(|person| person == *holder))
    };
    let people = BTreeSet::from_iter(holders(KeyClass::Passkey));
    let you = person.or(page.carried.signer.as_ref());
    let has_signed = you.is_some_and(|you| request.approvals.iter().any(|it| it.approver == *you));
    let is_pending = request.status == Status::Pending;
    let is_correctable = match person {
        Some(person) => request.may_be_corrected_by(person),
        None => people.iter().any(|person| request.may_be_corrected_by(person)),
    };
    html! {
        form #decide .card.after-script action=(page.url("")) data-shown=(approval.shown) {
            @if has_signed && is_pending {
                p #you-signed .notice.good tabindex="-1" data-focus { "You signed; waiting for " (row::awaited(request)) "." }
            } @else if person.is_some() && people.is_empty() && is_pending {
                p #not-yours { "You cannot sign this now. It is waiting for " (row::awaited(request)) "." }
            }
            @match person {
                Some(person) => input type="hidden" name="approver" value=(person);,
                None if people.is_empty() => {},
                None => fieldset #who {
                    legend { "Sign as" }
                    @for each in &people {
                        label.choice id={ "as-" (each) } {
                            input type="radio" name="approver" value=(each) checked[people.len() == 1 || you == Some(each)] required; (each)
                        }
                    }
                },
            }
            @if holders(KeyClass::Terminal).next().is_some() {
                p.quiet { "To sign with a terminal key, run " code { "ep approve " (request.id) } "." }
            }
            @if let Some(advice) = request.enrolment_advice() { p { (layout::prose(advice)) } }
            label #comment-label for="comment" { "Comment " span.quiet { @if request.action.is_administration() { "(optional)" } @else { "(optional, for the agent)" } } }
            textarea #comment name="comment" rows="1" {}
            @if is_pending { (values::warnings(request)) }
            (layout::error_place())
            div #decision .buttons {
                @if !people.is_empty() { button.primary value="approve" { "Approve with passkey" } }
                button.danger value="reject" formnovalidate { @if request.is_unsigned_correction() { "Discard" } @else { "Reject" } }
            }
            div #other-ways .links {
                @if is_correctable && !Field::all_of(request.parameters.as_ref()).is_empty() {
                    a href=(page.url("/correct")) { "Correct an argument…" }
                }
                @if approval.is_delegable && !people.is_empty() {
                    a href=(page.url("/similar")) { "Approve this and others like it…" }
                }
            }
        }
    }
}

/// The form that begins to settle a run in doubt. What it proposes is signed on the next page.
pub(super) fn settle(page: &RequestPage<'_>) -> Markup {
    if !page.reader.sees_whole_inbox() {
        return html! {
            @if page.reader.person().is_none() {
                p #settle .after-script { a href=(page.reader.url("", &[("sign_in", Some("1"))])) { "Sign in to settle it" } }
            }
        };
    }
    html! {
        form #settle .card.after-script action=(page.url("/settle")) {
            h2 { "Settle it" }
            @for resolution in &page.resolutions {
                p.notice id=(resolution.id) {
                    "Already proposed: " a href=(page.reader.url(&page.reader.path_of(resolution), &[])) { (row::title(resolution)) }
                    ", with " (resolution.approvals.len()) " of " (resolution.signatures_needed()) " signed."
                }
            }
            p #how {
                "Look in the system that it acts on"
                @if let Some(key) = &page.request.idempotency_key { ", where it may be under the key " code { (key) } }
                ". You sign your finding on the next page."
            }
            label #note-label for="note" { "What you found " span.quiet { "(optional)" } }
            textarea #note name="note" rows="2" {}
            (layout::error_place())
            div #findings .buttons {
                button value="took-effect" { "It took effect" }
                button value="did-not-run" { "It did not run" }
            }
        }
    }
}

/// Whether a request with this status has final evidence. A receipt that is handed out any earlier could
/// be used, so its run could no longer be said to have had no effect.
pub(super) fn has_receipt(status: Status) -> bool {
    !status.is_live() && !matches!(status, Status::Failed | Status::Unknown)
}

pub(super) fn receipt(page: &RequestPage<'_>) -> Markup {
    let request = &page.request;
    let label = match request.status {
        Status::Succeeded => "Download the receipt",
        Status::NotExecuted => "Download the signed outcome",
        _ => "Download the signed refusal",
    };
    html! {
        @if page.found.person.is_some() && has_receipt(request.status) && request.parameters.is_some() {
            form #receipt action=(page.url("/receipt")) data-name={ (request.id) ".json" } {
                (layout::error_place())
                div.buttons { button value="download" { (label) } }
            }
        }
    }
}
