//! The inbox's routes: listing what waits, and rejecting several requests at once.

mod page;
pub(super) mod review;

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use ep_core::{AgentName, InputError, Remark, RequestId};
use maud::html;
use serde::Deserialize;

use super::error::{Form, Page, Query};
use super::layout::Document;
use super::reader::{Reader, must_sign_in};
use super::sign_in;
use super::visit::Visit;
use crate::gate::inbox::{Selection, refresh};
use crate::gate::stop::reject_several;
use crate::http::async_gate::AsyncGate;
use crate::store::{InboxScope, Place};
use crate::{Authority, Error};

/// The most requests that one press rejects.
const MAX_REJECTED: usize = 1000;
const MAX_SEARCH_CHARS: usize = 200;

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/", get(async || Redirect::temporary("/inbox")))
        .route("/inbox", get(show).post(reject))
        .route("/inbox/{inbox}", get(show).post(reject))
}

/// Which part of the inbox to show.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Filter {
    view: Option<View>,
    pub(super) agent: Option<AgentName>,
    pub(super) search: Option<String>,
    /// Where the page begins: a place in a list, or a number of agents to pass over.
    from: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum View {
    /// Also the requests that the reader cannot sign.
    Everyone,
    Doubts,
}

impl Filter {
    fn scope(&self, reader: &Reader) -> InboxScope {
        let view = self.view.filter(|_| reader.sees_whole_inbox());
        match (view, reader.person()) {
            (Some(View::Doubts), _) => InboxScope::Doubts,
            (None, Some(person)) => InboxScope::SignableBy(person.clone()),
            _ => InboxScope::Pending,
        }
    }

    pub(super) fn selection(&self) -> Result<Selection, InputError> {
        let search = self.search.clone().unwrap_or_default();
        if search.chars().count() > MAX_SEARCH_CHARS {
            return Err(InputError::new(format!(
                "a search is at most {MAX_SEARCH_CHARS} characters"
            )));
        }
        let after = self.from.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        Ok(Selection { agent: self.agent.clone(), search, after })
    }

    fn url(&self, reader: &Reader) -> String {
        let view = self.view.map(|view| if view == View::Doubts { "doubts" } else { "everyone" });
        let [agent, search] = self.query();
        reader.url("/inbox", &[("view", view), agent, search, ("from", self.from.as_deref())])
    }

    /// The part of the filter that also chooses the next request, after one is decided.
    pub(super) fn query(&self) -> [(&'static str, Option<&str>); 2] {
        [("agent", self.agent.as_ref().map(AgentName::as_str)), ("search", self.search.as_deref())]
    }
}

async fn show(visit: Visit, Query(filter): Query<Filter>) -> Page {
    visit.list(move |authority, reader| render(authority, reader, &filter)).await
}

fn render(authority: &Authority, reader: &Reader, filter: &Filter) -> Result<Document, Error> {
    if matches!(reader, Reader::Anyone) {
        return Ok(sign_in::page());
    }
    refresh(authority)?;
    authority.read(|txn| page::page(txn, reader, filter))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rejection {
    #[serde(default)]
    id: Vec<RequestId>,
    /// The agent whose requests are all to be rejected, in place of `id`.
    all_from: Option<AgentName>,
    /// When the page was made, in milliseconds. The reader has not seen any later request.
    seen_at: Option<i64>,
    comment: Option<Remark>,
}

async fn reject(visit: Visit, Query(filter): Query<Filter>, Form(form): Form<Rejection>) -> Page {
    let page = visit.page(move |authority, reader| {
        if matches!(reader, Reader::Anyone) {
            return Err(must_sign_in().into());
        }
        let mut ids = form.id;
        if let Some(agent) = &form.all_from {
            let entries = authority.read(|txn| {
                let scope = filter.scope(reader);
                Ok(txn.store.inbox_entries(&scope, agent, Place::default(), MAX_REJECTED)?)
            })?;
            ids = entries.into_iter().map(|entry| entry.id).collect();
            ids.retain(|id| Some(id.time().millis()) <= form.seen_at);
        } else if !(1..=MAX_REJECTED).contains(&ids.len()) {
            return Err(InputError::new(format!("choose from 1 to {MAX_REJECTED} requests")).into());
        }
        let rejected = reject_several(authority, &ids, &reader.rejecter(), form.comment.as_ref())?;
        let outcome = html! {
            "You rejected " (rejected) @if rejected == 1 { " request." } @else { " requests." }
            @if rejected < ids.len() { " " (ids.len() - rejected) " had stopped waiting, and stayed as they were." }
        };
        Ok(render(authority, reader, &filter)?.with_outcome(outcome))
    });
    page.await
}
