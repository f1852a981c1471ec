//! The inbox: the runs in doubt, and then the requests that wait for a signature.

use ep_core::AgentName;
use ep_core::gate::RequestView;
use maud::{Markup, html};

use super::{Filter, View};
use crate::Error;
use crate::gate::inbox::{self, Count, Group, Listing, PAGE_AGENTS, PAGE_ROWS};
use crate::http::pages::error::page_number;
use crate::http::pages::reader::Reader;
use crate::http::pages::{layout, row};
use crate::store::InboxScope;
use crate::txn::Txn;

/// How many runs in doubt are shown above the pending requests, and from how many agents.
const DOUBT_ROWS: usize = 6;
const DOUBT_AGENTS: usize = 3;

/// The requests of one scope, as far as they fit on the page.
struct Section {
    filter: Filter,
    groups: Vec<Group>,
    /// The requests of one agent or of a search, which are not grouped.
    requests: Vec<RequestView>,
    /// The filter of the next page.
    next: Option<Filter>,
}

pub(super) fn page(
    txn: &mut Txn<'_>,
    reader: &Reader,
    filter: &Filter,
) -> Result<layout::Document, Error> {
    let scope = filter.scope(reader);
    let is_about_doubts = scope == InboxScope::Doubts;
    let mut doubts = None;
    if reader.sees_whole_inbox() && !is_about_doubts && filter.from.is_none() {
        let filter = Filter { view: Some(View::Doubts), ..filter.clone() };
        doubts = Some(Section::load(txn, reader, &filter, DOUBT_AGENTS, DOUBT_ROWS)?);
    }
    let main = Section::load(txn, reader, filter, PAGE_AGENTS, PAGE_ROWS)?;
    let total = match (&filter.agent, &filter.search) {
        (Some(agent), None) => Some((agent, inbox::count(txn, &scope, agent, 1000)?)),
        _ => None,
    };

    let view = |view| Filter { view, from: None, ..filter.clone() }.url(reader);
    let content = html! {
        h1 tabindex="-1" { @if is_about_doubts { "Runs in doubt" } @else { "Inbox" } }
        @if reader.staff().is_some() && !is_about_doubts {
            (layout::tabs(&[
                (view(None), "Yours to sign", filter.view.is_none()),
                (view(Some(View::Everyone)), "Everyone's", filter.view.is_some()),
            ]))
        }
        (search_form(reader, filter))
        @if let Some(doubts) = doubts.filter(|doubts| !doubts.is_empty()) {
            section #doubts {
                h2.alarm { "May have taken effect" }
                p.quiet { "These runs failed or went silent. Find out what happened, and settle each." }
                (doubts.rows(reader))
                @if doubts.next.is_some() { p { a href=(doubts.filter.url(reader)) { "All runs in doubt" } } }
            }
            h2 #to-sign { "Waiting for a signature" }
        }
        @if let Some((agent, count)) = total {
            h2 #agent { (agent_name(agent)) " " span.quiet { (number(count)) } }
        }
        @if main.is_empty() {
            p #nothing .card.quiet { (why_empty(&main)) }
        } @else if is_about_doubts {
            section #runs { (main.rows(reader)) }
        } @else {
            form #pending action=(filter.url(reader)) { (main.rows(reader)) (reject_bar()) }
        }
        @if main.next.is_some() || filter.from.is_some() {
            nav #paging .paging aria-label="Pages" {
                @if filter.from.is_some() { a href=(view(filter.view)) { "First page" } }
                @if let Some(next) = &main.next {
                    a rel="next" href=(next.url(reader)) { @if filter.search.is_some() { "Search further" } @else { "Next page" } }
                }
            }
        }
        @if let Some((agent, count)) = total && count.at_least > 1 && !is_about_doubts {
            (reject_all_form(agent, count, &filter.url(reader)))
        }
    };
    let page = layout::page(&main.title(), content).in_section("/inbox");
    // A search may read many requests, so it is not repeated.
    Ok(if filter.search.is_some() { page } else { page.live() })
}

impl Section {
    fn load(
        txn: &mut Txn<'_>,
        reader: &Reader,
        filter: &Filter,
        max_agents: usize,
        max_rows: usize,
    ) -> Result<Self, Error> {
        let scope = filter.scope(reader);
        let from = |from: String| Filter { from: Some(from), ..filter.clone() };
        let empty =
            Self { filter: filter.clone(), groups: Vec::new(), requests: Vec::new(), next: None };
        if filter.agent.is_some() || filter.search.is_some() {
            let Listing { requests, next } =
                inbox::list(txn, &scope, &filter.selection()?, max_rows)?;
            return Ok(Self { requests, next: next.map(|place| from(place.to_string())), ..empty });
        }
        let first: usize = page_number(filter.from.as_deref())?;
        let mut agents = Vec::from_iter(inbox::agents_in(txn, &scope)?.into_iter().skip(first));
        let next = (agents.len() > max_agents).then(|| from((first + max_agents).to_string()));
        agents.truncate(max_agents);
        Ok(Self { groups: inbox::groups(txn, &scope, &agents, max_rows)?, next, ..empty })
    }

    fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.requests.is_empty()
    }

    fn title(&self) -> String {
        if self.groups.is_empty() {
            return "Inbox".to_owned();
        }
        let total = Count {
            at_least: self.groups.iter().map(|group| group.count.at_least).sum(),
            is_exact: self.next.is_none() && self.groups.iter().all(|group| group.count.is_exact),
        };
        format!("Inbox ({})", number(total))
    }

    fn rows(&self, reader: &Reader) -> Markup {
        let prefix = if self.filter.view == Some(View::Doubts) { "doubts" } else { "pending" };
        let list = |requests: &[RequestView], names_agent| {
            html! { ul.requests { @for request in requests { (request_row(reader, &self.filter, request, names_agent)) } } }
        };
        html! {
            @for Group { agent, count, requests } in &self.groups {
                @let all = Filter { agent: Some(agent.clone()), from: None, ..self.filter.clone() };
                div.group id={ (prefix) "-" (ep_core::Digest::of(agent.as_str()).bare()) } {
                    p.agent { strong { (agent_name(agent)) } " " span.quiet { (number(*count)) } }
                    (list(requests, false))
                    @if count.at_least > requests.len() as u64 {
                        p.all-from { a href=(all.url(reader)) { "All " (number(*count)) " from " (agent_name(agent)) } }
                    }
                }
            }
            @if !self.requests.is_empty() { (list(&self.requests, true)) }
        }
    }
}

fn request_row(
    reader: &Reader,
    filter: &Filter,
    request: &RequestView,
    names_agent: bool,
) -> Markup {
    let [agent, search] = filter.query();
    let url = match request.is_in_doubt {
        // The inbox's link is not given a run's own link, which would outlast the doubt.
        true => reader.url(&format!("/requests/{}", request.id), &[]),
        false => reader.url(&reader.path_of(request), &[("next", Some("1")), agent, search]),
    };
    let (signed, needed) = (request.approvals.len(), request.signatures_needed());
    html! {
        li id=(request.id) {
            @if !request.is_in_doubt {
                label.select { input type="checkbox" name="id" value=(request.id) aria-labelledby={ "about-" (request.id) }; }
            }
            a id={ "about-" (request.id) } href=(url) {
                strong { (row::title(request)) }
                @if request.is_in_doubt { " " span.status.bad { (row::badge(request).1) } }
                @else if !request.doubts.is_empty() || request.recent_success.is_some() { " " span.status.bad { "May repeat an earlier run" } }
                @else if request.correction.is_some() { " " span.status.plain { "Correction" } }
                (row::summary(request))
                span.quiet.facts {
                    @if names_agent { (agent_name(&request.agent)) " · " }
                    @if let Some(since) = request.ended_at { (layout::instant(since)) }
                    @else {
                        (layout::time_left(request.expires_at))
                        @if needed > 1 { " · " span.together { (signed) " of " (needed) " signed" } }
                    }
                }
            }
        }
    }
}

fn agent_name(agent: &AgentName) -> Markup {
    html! { @if *agent == AgentName::operator() { "the gate's operator" } @else { bdi { (agent) } } }
}

fn number(Count { at_least, is_exact }: Count) -> String {
    format!("{at_least}{}", if is_exact { "" } else { "+" })
}

fn why_empty(section: &Section) -> &'static str {
    match section.filter {
        Filter { search: Some(_), .. } if section.next.is_some() => "None of the oldest matches.",
        Filter { search: Some(_), .. } => {
            "Nothing that is waiting matches. A search finds whole words."
        }
        Filter { from: Some(_), .. } => "Nothing more is waiting.",
        Filter { view: Some(View::Doubts), .. } => "No run is in doubt.",
        _ => "Nothing is waiting. New requests appear here by themselves.",
    }
}

fn search_form(reader: &Reader, filter: &Filter) -> Markup {
    let without_search = Filter { search: None, from: None, ..filter.clone() };
    html! {
        form #search .search method="get" action=(without_search.url(reader)) role="search" {
            input type="search" name="search" value=[&filter.search] aria-label="Search" placeholder="Agent, action, value";
            button { "Search" }
            (layout::error_place())
        }
    }
}

/// The controls for the requests that are ticked. The style sheet hides them until one is.
fn reject_bar() -> Markup {
    html! {
        div #reject-bar .card.bar {
            input name="comment" aria-label="Comment for the agents (optional)" placeholder="Comment (optional)";
            (layout::error_place())
            div.buttons {
                button type="button" value="select-all" { "Select all" }
                button.danger value="reject-selected" { "Reject selected" }
            }
        }
    }
}

fn reject_all_form(agent: &AgentName, count: Count, url: &str) -> Markup {
    let label = if count.is_exact { "all" } else { "the first" };
    html! {
        form #reject-all action=(url) {
            input type="hidden" name="all_from" value=(agent);
            (layout::error_place())
            div.buttons {
                button.danger value="reject-all" data-confirm={ "Reject what " (agent) " has waiting, also on the other pages?" } {
                    "Reject " (label) " " (count.at_least)
                }
            }
        }
    }
}
