//! The inbox: the page that lists the requests that wait for a signature.

use ep_core::api::{GetOverview, ListRequests, Overview, PolicyProposal};
use ep_core::base::grant::Grant;
use ep_core::gate::RequestView;
use ep_core::{Digest, Timestamp};
use maud::{Markup, html};

use super::{layout, values};
use crate::{Authority, Error};

const MAX_ROWS: usize = 200;

/// The inbox's revision. It changes when the gate is frozen or unfrozen, and when any request that
/// has a page changes.
pub(super) fn revision(authority: &Authority) -> Result<u64, Error> {
    authority.read(|txn| {
        let state =
            format!("{:?} {:?}", txn.store.live_page_stats(txn.now)?, txn.settings.frozen_at);
        let [a, b, c, d, ..] = Digest::of(state).0;
        Ok(u32::from_be_bytes([a, b, c, d]).into())
    })
}

pub(super) fn page(authority: &Authority, token: &str) -> Result<layout::Document, Error> {
    let revision = revision(authority)?;
    let operator = authority.operator();
    let mut pending = Vec::new();
    let mut next = Some(0);
    while pending.len() <= MAX_ROWS
        && let Some(from) = next
    {
        let page = operator.call(ListRequests::new().from(from).pending(true))?;
        pending.extend(page.requests);
        next = page.next;
    }
    let Overview { frozen_at, restored, .. } = operator.call(GetOverview::new())?;
    let has_more = pending.len() > MAX_ROWS;
    pending.truncate(MAX_ROWS);
    let content = html! {
        h1 { "Inbox" }
        @if let Some(since) = frozen_at {
            p.notice { "The gate has been frozen since " (layout::instant(since)) ". Nothing new runs." }
        }
        @if let Some(backup) = restored { p.notice { (layout::prose(&backup.warning())) } }
        @if pending.is_empty() {
            p.card.quiet { "Nothing is waiting. New requests appear here by themselves." }
        } @else {
            ul.inbox { @for request in &pending { li { (row(request, token, authority.now())) } } }
        }
        @if has_more {
            p.quiet { "These are the oldest " (MAX_ROWS) ". " code { "ep pending" } " lists them all." }
        }
    };
    Ok(layout::page(
        &format!("Inbox ({}{})", pending.len(), if has_more { "+" } else { "" }),
        Some(revision),
        Some(token),
        content,
    ))
}

fn row(request: &RequestView, token: &str, now: Timestamp) -> Markup {
    let grant = Grant::asked_by(request.action.as_str(), request.parameters.as_ref());
    let policy = PolicyProposal::asked_by(request.action.as_str(), request.parameters.as_ref());
    let own_words = (grant.map(|grant| format!("A standing approval for {}", grant.agent)))
        .or(policy.map(|proposal| format!("A change to the policy, from {}", proposal.source)));
    html! {
        a.card href={ (request.url.as_deref().unwrap_or_default()) "?inbox=" (token) } {
            strong.name { bdi { (request.action) } }
            @if !request.doubts.is_empty() || request.recent_success.is_some() { " " span.status.bad { "May repeat an earlier run" } }
            span.preview { (own_words.map_or_else(|| values::summary(request), |words| values::text(&words))) }
            span.quiet {
                bdi { (request.agent) } " · " (layout::time_left(request.expires_at.since(now))) " left"
                @if !request.approvals.is_empty() { " · " (request.approvals.len()) " signed" }
            }
        }
    }
}
