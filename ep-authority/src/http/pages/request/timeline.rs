//! A request's timeline: its ledger entries, in words.

use ep_core::gate::{RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{Json, Timestamp};
use maud::{Markup, html};

use super::load::MAX_STEPS;
use super::page::link_to;
use crate::http::pages::{layout, values};

pub(super) fn timeline(request: &RequestView, steps: &[Json]) -> Markup {
    html! {
        section #timeline {
            h2 { "What happened" }
            @if steps.len() == MAX_STEPS { p.quiet { "These are the last " (MAX_STEPS) " steps." } }
            ol.card.timeline {
                @for entry in steps {
                    @if let Some(words) = describe(request, entry) {
                        li {
                            div.step { (words) }
                            @if let Some(time) = Timestamp::from_json(entry.get("at")) { span.quiet { (layout::instant(time)) } }
                        }
                    }
                }
            }
        }
    }
}

/// `None` for an entry that is only bookkeeping.
fn describe(request: &RequestView, entry: &Json) -> Option<Markup> {
    let text = |value: &Json| values::text(value.as_str().unwrap_or_default());
    let other = |name| entry.get(name).as_parsed().map(|id| link_to(&id));
    let is_change = request.action.is_administration();
    Some(match EventKind::of(entry)? {
        EventKind::Requested => match &request.correction {
            Some(correction) => html! { strong { (correction.by) } " drafted it as a correction." },
            None => html! { strong { bdi { (request.agent) } } " asked." },
        },
        EventKind::Signed => {
            html! { strong { (text(entry.get("context").get("approver"))) } " signed." }
        }
        EventKind::ApprovalRevoked => {
            html! { "The signature of " (text(entry.get("approver"))) " was dropped, as its key was revoked." }
        }
        EventKind::Revised if entry.member("delegation").is_some() => {
            html! { "A delegation came to cover it." }
        }
        EventKind::Revised => {
            html! { "Its terms changed, so any earlier signatures stopped counting." }
        }
        EventKind::Escalated => html! { "It had waited long enough for more people to be asked." },
        EventKind::Held | EventKind::Denied | EventKind::Rejected | EventKind::Cancelled => {
            html! { (text(entry.get("reason"))) "." }
        }
        EventKind::Expired => html! { "Its time ran out." },
        EventKind::AttemptRefused => {
            html! { "An attempt to use it was refused: " (text(entry.get("reason"))) "." }
        }
        EventKind::Consumed if !is_change => html! { "It began to run." },
        EventKind::Outcome if is_change => match entry.get("outcome").as_parsed()? {
            Status::Succeeded => html! { "The change was made." },
            _ => html! { "The change could not be made: " (text(entry.get("note"))) "." },
        },
        EventKind::Outcome => html! {
            (outcome(entry)?)
            @if entry.member("note").is_some() && !entry.get("source").is("lapsed_lease") { blockquote { (text(entry.get("note"))) } }
        },
        EventKind::Revived => html! { "The process was heard from again, and the run went on." },
        EventKind::RetryBegun => html! { "A retry began, as " (other("retry")?) "." },
        EventKind::Retried => html! { "A retry succeeded, as " (other("succeeded_as")?) "." },
        EventKind::ReceiptIssued => {
            html! { "Its receipt was handed out before its outcome was known." }
        }
        EventKind::Erased => html! { "Its content was erased." },
        _ => return None,
    })
}

/// An outcome, and who found it.
fn outcome(entry: &Json) -> Option<Markup> {
    let status = entry.get("outcome").as_parsed()?;
    let finding = match status {
        Status::Succeeded => "it took effect",
        Status::NotExecuted => "it did not run",
        Status::Failed => "it failed, and may have taken effect",
        _ => "it was interrupted, and may have taken effect",
    };
    let signers = Vec::from_iter(entry.get("signed_by").items().iter().filter_map(Json::as_str));
    Some(html! {
        @match entry.get("source").as_str()? {
            "holder" if status == Status::Succeeded => "It succeeded.",
            "holder" => { "The agent reported that " (finding) "." },
            "model" => { "By the model's word, " (finding) "." },
            "lapsed_lease" => "The process that ran it crashed or went silent, so nobody knew whether it took effect.",
            "person" if !signers.is_empty() => { strong { (signers.join(" and ")) } " settled it: " (finding) "." },
            "person" if entry.member("signed_by").is_some() => { "The gate's operator settled it: " (finding) "." },
            "person" => { "A person settled it: " (finding) "." },
            key => { "The reconciling key " code { (key) } " settled it: " (finding) "." },
        }
    })
}
