//! One request for a page: finding out who asks, waiting for a change, and framing the reply.
//!
//! A `GET` with `?after=REVISION` waits until the page would differ from that revision.

use std::time::Duration;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use ep_core::Digest;
use ep_core::api::Route;
use serde::Deserialize;

use super::error::{ErrorPage, Page, Query};
use super::layout::{Document, Frame};
use super::reader::{Credentials, Reader};
use super::sign_in;
use crate::http::async_gate::AsyncGate;
use crate::policy::current::mode_in_force;
use crate::store::Topic;
use crate::txn::no_such_request;
use crate::{Authority, Error};

const SESSION_HEADER: &str = "ep-session";
/// The least time between two versions of a list, so that a busy gate does not keep a phone busy.
const LIST_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Visit {
    gate: AsyncGate,
    pub(super) credentials: Credentials,
    /// The revision that the browser already has.
    after: Option<String>,
    wants_to_sign_in: bool,
    /// Whether the path holds the inbox's token, and is therefore no page if that is wrong.
    needs_token: bool,
}

#[derive(Deserialize)]
struct Common {
    after: Option<String>,
    inbox: Option<String>,
    sign_in: Option<String>,
}

impl FromRequestParts<AsyncGate> for Visit {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, gate: &AsyncGate) -> Result<Self, ErrorPage> {
        let Query(Common { after, inbox, sign_in }) =
            Query::from_request_parts(parts, gate).await?;
        let in_path = path_parameter(parts, "inbox").await;
        let session = parts.headers.get(SESSION_HEADER).and_then(|value| value.to_str().ok());
        Ok(Self {
            gate: gate.clone(),
            after,
            wants_to_sign_in: sign_in.is_some(),
            needs_token: in_path.is_some(),
            credentials: Credentials {
                session: session.map(str::to_owned),
                inbox_token: in_path.or(inbox),
            },
        })
    }
}

/// The part of the path that its route calls `name`.
pub(super) async fn path_parameter(parts: &mut Parts, name: &str) -> Option<String> {
    let parameters = RawPathParams::from_request_parts(parts, &()).await.ok()?;
    parameters.iter().find(|(each, _)| *each == name).map(|(_, value)| value.to_owned())
}

impl Visit {
    /// Runs `operation` for the reader.
    pub(super) async fn call<T: Send + 'static>(
        self,
        operation: impl FnOnce(&Authority, &Reader) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, ErrorPage> {
        let gate = self.gate.clone();
        Ok(gate.call(move |authority| operation(authority, &self.frame(authority)?.reader)).await?)
    }

    /// Renders a page for the reader, in the frame that all approvers' pages have.
    pub(super) async fn page(
        self,
        render: impl FnOnce(&Authority, &Reader) -> Result<Document, Error> + Send + 'static,
    ) -> Page {
        let gate = self.gate.clone();
        let page = gate.call(move |authority| {
            let reader = self.frame(authority)?.reader;
            let page = match reader.person() {
                None if self.wants_to_sign_in => sign_in::page(),
                _ => render(authority, &reader)?,
            };
            // An action may have changed what the frame shows.
            Ok(page.within(self.frame(authority)?))
        });
        Ok(page.await?)
    }

    /// If the browser has a revision, waits until `state` or the frame gives another.
    pub(super) async fn wait_for_change(
        &self,
        topic: Topic,
        interval: Duration,
        state: impl Fn(&Authority, &Reader) -> Result<Option<Digest>, Error> + Clone + Send + 'static,
    ) -> Result<(), ErrorPage> {
        if self.after.is_none() {
            return Ok(());
        }
        let visit = self.clone();
        let unchanged = move |authority: &Authority| {
            let frame = visit.frame(authority)?;
            Ok(state(authority, &frame.reader)?.map(|state| frame.revision(state)) == visit.after)
        };
        Ok(self.gate.wait_while(topic, Route::LONGEST_WAIT, interval, unchanged).await?)
    }

    /// [`Visit::page`], for a list that is cheap enough to be rendered again to see whether it has changed.
    pub(super) async fn list(
        self,
        render: impl Fn(&Authority, &Reader) -> Result<Document, Error> + Clone + Send + 'static,
    ) -> Page {
        let again = render.clone();
        let state =
            move |authority: &Authority, reader: &Reader| Ok(again(authority, reader)?.state);
        self.wait_for_change(Topic::AnyRequest, LIST_INTERVAL, state).await?;
        self.page(render).await
    }

    fn frame(&self, authority: &Authority) -> Result<Frame, Error> {
        authority.read(|txn| {
            let reader = self.credentials.reader(txn)?;
            if self.needs_token && matches!(reader, Reader::Anyone) {
                return Err(no_such_request().into());
            }
            Ok(Frame {
                reader,
                mode: mode_in_force(txn)?,
                frozen_at: txn.settings.frozen_at,
                restored: txn.settings.restored,
                is_embedded: self.gate.is_embedded,
                now: txn.now,
            })
        })
    }
}
