//! The history: what was decided, by whom, and what came of it. The gate can be frozen from here.

mod page;
mod plot;

use axum::Router;
use axum::response::Redirect;
use axum::routing::{get, post};
use ep_core::api::{Freeze, ListRequests};
use ep_core::gate::Status;
use ep_core::{ActionName, AgentName, ApproverId, Code, InputError, Remark, Timestamp};
use maud::html;
use serde::Deserialize;

use super::error::{ErrorPage, Form, Page, Query, page_number};
use super::layout::Document;
use super::reader::{Reader, must_sign_in};
use super::sign_in;
use super::visit::Visit;
use crate::admin::changes::{Change, propose_change};
use crate::http::async_gate::AsyncGate;
use crate::{Authority, Error};

const PAGE_ROWS: u32 = 25;
/// How many of the newest requests the plot counts. It is fixed, so that a long history costs no more.
const PLOTTED: u64 = 500;

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/history", get(show))
        .route("/history/freeze", post(freeze))
        .route("/history/unfreeze", post(propose_unfreeze))
}

#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
struct Filter {
    /// Set to list also the requests that needed nobody.
    all: Option<String>,
    status: Option<Status>,
    action: Option<ActionName>,
    agent: Option<AgentName>,
    person: Option<ApproverId>,
    /// The first and the last day.
    since: Option<String>,
    until: Option<String>,
    /// The reader's offset from UTC, such as `+01:00`, which the script adds.
    zone: Option<String>,
    from: Option<String>,
}

impl Filter {
    fn query(&self, reader: &ApproverId) -> Result<ListRequests, InputError> {
        let time = |day: &Option<String>, time_of_day: &str| {
            let zone = self.zone.as_deref().unwrap_or("Z");
            let parsed =
                day.as_ref().map(|day| format!("{day}T{time_of_day}{zone}").parse::<Timestamp>());
            parsed.transpose().map_err(|_| InputError::new("a day is written like 2030-01-31"))
        };
        let (since, until) = (time(&self.since, "00:00:00")?, time(&self.until, "23:59:59.999")?);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(InputError::new("the first day is after the last"));
        }
        Ok(ListRequests::new()
            .newest_first(true)
            .limit(Some(PAGE_ROWS))
            .from(page_number(self.from.as_deref())?)
            .needed_people(self.all.is_none() && self.status != Some(Status::Pending))
            .status(self.status)
            .action(self.action.clone())
            .agent(self.agent.clone())
            .person(if reader.is_guest() { Some(reader.clone()) } else { self.person.clone() })
            .since(since)
            .until(until))
    }

    fn url(&self, reader: &Reader) -> String {
        let status = self.status.map(|status| status.to_string());
        let query = [
            ("all", self.all.as_deref()),
            ("status", status.as_deref()),
            ("action", self.action.as_ref().map(ActionName::as_str)),
            ("agent", self.agent.as_ref().map(AgentName::as_str)),
            ("person", self.person.as_ref().map(ApproverId::as_str)),
            ("since", self.since.as_deref()),
            ("until", self.until.as_deref()),
            ("zone", self.zone.as_deref()),
            ("from", self.from.as_deref()),
        ];
        reader.url("/history", &query)
    }

    /// Whether any field of the form is filled in.
    fn is_narrowed(&self) -> bool {
        Self { all: None, zone: None, from: None, ..self.clone() } != Self::default()
    }
}

async fn show(visit: Visit, Query(filter): Query<Filter>) -> Page {
    visit.page(move |authority, reader| render(authority, reader, &filter)).await
}

fn render(authority: &Authority, reader: &Reader, filter: &Filter) -> Result<Document, Error> {
    let Some(person) = reader.person() else { return Ok(sign_in::page()) };
    let found = authority.operator().call(filter.query(person)?)?;
    authority.read(|txn| {
        let mut endings = Vec::new();
        if !person.is_guest() && !filter.is_narrowed() && filter.from.is_none() {
            endings = txn.store.newest_decisions(filter.all.is_none(), PLOTTED)?;
        }
        let is_frozen = txn.settings.frozen_at.is_some();
        Ok(page::page(reader, filter, &found, &plot::plot(&endings), is_frozen))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FreezeForm {
    reason: Option<Remark>,
}

async fn freeze(visit: Visit, Form(form): Form<FreezeForm>) -> Page {
    let page = visit.page(|authority, reader| {
        reader.staff().ok_or_else(must_sign_in)?;
        let stopped = reader.as_operator(authority)?.call(Freeze::new().reason(form.reason))?.count;
        let outcome = html! {
            "You froze the gate."
            @if stopped > 0 { " That stopped " (stopped) @if stopped == 1 { " request." } @else { " requests." } }
        };
        let page = render(authority, reader, &Filter::default())?;
        Ok(page.at("/history".to_owned()).with_outcome(outcome))
    });
    page.await
}

/// Opens the request to end the freeze, and leads to its page.
async fn propose_unfreeze(visit: Visit) -> Result<Redirect, ErrorPage> {
    let path = visit.call(|authority, reader| {
        reader.staff().ok_or_else(must_sign_in)?;
        let request = authority.write(|txn| {
            let change = Change::unfreeze(txn);
            let change =
                change.ok_or_else(|| Code::WrongStatus.because("the gate is not frozen"))?;
            propose_change(txn, &change)
        })?;
        Ok(reader.path_of(&request))
    });
    Ok(Redirect::to(&path.await?))
}
