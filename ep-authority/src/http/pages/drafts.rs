//! What a request's page shows of the grant that was proposed from it, and that draft's page of the request.

use ep_core::api::{ApprovalPage, Related};
use ep_core::base::grant::Grant;
use ep_core::gate::{RelatedRequest, Status};
use maud::{Markup, html};

use super::reader::Reader;
use super::{delegations, row};

/// Why a draft was cancelled, if that was for a newer one or for its request's rejection. It takes the
/// place of the usual advice on a status.
pub(super) fn withdrawal(page: &ApprovalPage) -> Option<Markup> {
    let origin =
        page.related.origin.as_ref().filter(|_| page.request.status == Status::Cancelled)?;
    let text = if page.related.draft.is_some() {
        "This draft was replaced by a newer one, and can no longer be signed. Anyone with the \
         request's link can propose one, even its agent, so read the new limits before you sign."
    } else if origin.status == Status::Rejected {
        "This draft was cancelled, because the request that it was proposed from was rejected."
    } else {
        return None;
    };
    Some(html! { div.card #standing { p { (text) } } })
}

/// The warnings on a proposed `grant`, its limits, and the way back to the form that made it.
pub(super) fn proposal(page: &ApprovalPage, grant: &Grant, reader: &Reader) -> Markup {
    let is_pending = page.request.status == Status::Pending;
    let may_change = page.related.origin.as_ref().is_some_and(|origin| origin.is_delegable)
        && (!is_pending || page.request.approvals.is_empty());
    html! {
        @if is_pending {
            @for warning in grant.limits.warnings(&page.related.once_arguments) { p.notice.warning { (warning) } }
        }
        (delegations::proposal(grant, page.now))
        @if may_change {
            p { a #change href=(reader.request_url(&page.request.id, &page.link, "/similar")) { @if is_pending { "Change the limits" } @else { "Propose these limits again" } } }
        }
    }
}

/// On a draft's page, the request that it was proposed from. On that request's page, its newest draft.
pub(super) fn related(page: &ApprovalPage, reader: &Reader) -> Markup {
    let Related { origin, draft, granted, .. } = &page.related;
    let is_pending = page.request.status == Status::Pending;
    let apart =
        "A signature counts only where it was made, so everyone must sign the same one of the two.";
    html! {
        @if let Some(origin) = origin {
            section #origin {
                h2 { "The request that this was proposed from" }
                div.card {
                    p { a href=(reader.request_url(&origin.id, &origin.link, "")) { "The request for " bdi.name { (origin.action) } } ". " (progress(origin)) }
                    @if is_pending && origin.is_delegable {
                        p {
                            "Signing here approves it too. It takes one of the uses, and its amount counts towards "
                            "any total. That share is kept for it until it runs."
                        }
                        @if !origin.signed_by.is_empty() { p.quiet { (apart) } }
                    } @else if is_pending {
                        p.notice { "Signing here does not approve that request. It approves only others like it." }
                    }
                }
            }
        }
        @if let Some(draft) = draft {
            section #draft {
                h2 { @if origin.is_some() { "The newest draft" } @else { "This and others like it" } }
                div.card {
                    p {
                        a href=(reader.request_url(&draft.id, &draft.link, "")) { "A standing approval" }
                        @if origin.is_none() { ", proposed from this request" } ". " (progress(draft))
                    }
                    @if let Some(granted) = granted { (delegations::state(granted)) }
                    @if is_pending && draft.status == Status::Pending && !draft.signed_by.is_empty() { p.quiet { (apart) } }
                }
            }
        }
    }
}

/// The status of `request`, and who has signed it.
fn progress(request: &RelatedRequest) -> Markup {
    html! {
        strong { (row::action_status_words(&request.action, request.status).1) }
        @if request.status == Status::Pending { ": " (request.signed_by.len()) " of " (request.required_approvals) " signed" } "."
        @if !request.signed_by.is_empty() {
            " Signed by "
            @for (index, person) in request.signed_by.iter().enumerate() { @if index > 0 { " and " } strong { (person) } } "."
        }
    }
}
