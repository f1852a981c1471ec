//! The history's page.

use ep_core::api::RequestPage;
use ep_core::gate::{RequestView, Status};
use maud::{Markup, html};

use super::Filter;
use crate::http::pages::reader::Reader;
use crate::http::pages::{layout, row};

const STATUSES: [Status; 11] = [
    Status::Succeeded,
    Status::Rejected,
    Status::Denied,
    Status::Expired,
    Status::Cancelled,
    Status::Failed,
    Status::Unknown,
    Status::NotExecuted,
    Status::Pending,
    Status::Approved,
    Status::Running,
];

pub(super) fn page(
    reader: &Reader,
    filter: &Filter,
    found: &RequestPage,
    plot: &Markup,
    is_frozen: bool,
) -> layout::Document {
    let newest = Filter { from: None, ..filter.clone() };
    let view =
        |all: Option<&str>| Filter { all: all.map(str::to_owned), ..newest.clone() }.url(reader);
    let content = html! {
        h1 tabindex="-1" { "History" }
        @if reader.staff().is_some() {
            (layout::tabs(&[
                (view(None), "Needed a person", filter.all.is_none()),
                (view(Some("1")), "Everything", filter.all.is_some()),
            ]))
        }
        (plot)
        div.tools {
            (filter_form(reader, filter))
            @if reader.staff().is_some() { (freeze_form(is_frozen)) }
        }
        @if found.requests.is_empty() {
            p #nothing .card.quiet {
                @if found.next.is_some() { "Nothing matches this far back." }
                @else if filter.from.is_some() { "There is nothing older." }
                @else if filter.is_narrowed() { "Nothing matches." }
                @else { "Nothing has been decided yet." }
            }
        } @else {
            ul #decisions .requests { @for request in &found.requests { (request_row(reader, request)) } }
        }
        @if found.next.is_some() || filter.from.is_some() {
            nav #paging .paging aria-label="Pages" {
                @if filter.from.is_some() { a href=(newest.url(reader)) { "Newest" } }
                @if let Some(next) = found.next {
                    a rel="next" href=(Filter { from: Some(next.to_string()), ..filter.clone() }.url(reader)) { "Older" }
                }
            }
        }
    };
    layout::page("History", content).in_section("/history")
}

fn request_row(reader: &Reader, request: &RequestView) -> Markup {
    let (tone, label) = row::badge(request);
    html! {
        li id=(request.id) {
            a href=(reader.path_of(request)) {
                strong { (row::title(request)) } " " span class={ "status " (tone) } { (label) }
                (row::summary(request))
                span.quiet.facts {
                    (layout::instant(request.requested_at)) " · " bdi { (request.agent) }
                    @if let Some(who) = decided_by(request) { " · " (who) }
                }
            }
        }
    }
}

fn decided_by(request: &RequestView) -> Option<String> {
    let signers = Vec::from_iter(request.approvals.iter().map(|each| each.approver.as_str()));
    Some(match (&request.rejected_by, request.status) {
        // An erased request no longer says who decided.
        _ if request.parameters.is_none() && request.status != Status::Denied => return None,
        (Some(person), _) if request.corrected_as.is_some() => format!("corrected by {person}"),
        (Some(person), _) => format!("rejected by {person}"),
        (_, Status::Rejected) => "rejected with no name".to_owned(),
        (_, Status::Denied) => "denied by the gate".to_owned(),
        _ if !signers.is_empty() => format!("signed by {}", signers.join(" and ")),
        _ if let Some(correction) = &request.correction => {
            format!("a correction by {}", correction.by)
        }
        _ if request.consumed_at.is_none() => return None,
        _ if request.observed.is_some() => "only observed".to_owned(),
        _ if request.delegation.is_some() => "under a delegation".to_owned(),
        _ => "allowed by the policy".to_owned(),
    })
}

fn filter_form(reader: &Reader, filter: &Filter) -> Markup {
    let unfiltered = Filter { all: filter.all.clone(), ..Filter::default() }.url(reader);
    html! {
        details #filters .card open[filter.is_narrowed()] {
            summary { "Filters" }
            form method="get" action=(unfiltered) {
                div.fields {
                    label {
                        "Status"
                        select name="status" {
                            option value="" { "Any" }
                            @for status in STATUSES { option value=(status) selected[filter.status == Some(status)] { (row::status_words(status).1) } }
                        }
                    }
                    label { "Action" input name="action" value=[&filter.action] placeholder="such as payments.*" autocapitalize="none"; }
                    label { "Agent" input name="agent" value=[&filter.agent] autocapitalize="none"; }
                    @if reader.staff().is_some() {
                        label { "Signed or rejected by" input name="person" value=[&filter.person] autocapitalize="none"; }
                    }
                    label { "First day" input type="date" name="since" value=[&filter.since]; }
                    label { "Last day" input type="date" name="until" value=[&filter.until]; }
                }
                (layout::error_place())
                div.buttons {
                    button.primary { "Show" }
                    @if filter.is_narrowed() { a href=(unfiltered) { "Clear the filters" } }
                }
            }
        }
    }
}

fn freeze_form(is_frozen: bool) -> Markup {
    html! {
        @if is_frozen {
            form #unfreeze .card action="/history/unfreeze" {
                p { "Ending the freeze takes a signature." }
                (layout::error_place())
                div.buttons { button value="unfreeze" { "End the freeze…" } }
            }
        } @else {
            details #freeze .card {
                summary { "Freeze the gate" }
                form action="/history/freeze" {
                    p { "A freeze stops every waiting and approved request for good, and refuses new ones. Runs that have begun go on. Ending it takes a signature." }
                    div.fields { label { "Reason " span.quiet { "(optional)" } input name="reason"; } }
                    (layout::error_place())
                    div.buttons { button.danger value="freeze" data-confirm="Stop every agent's actions now?" { "Freeze now" } }
                }
            }
        }
    }
}
