//! The page that lists delegations, and the cards that show a delegation or a proposed grant.

use axum::Router;
use axum::routing::get;
use ep_core::api::RevokeDelegation;
use ep_core::base::grant::Grant;
use ep_core::delegation::{DelegationStatus, DelegationView, ObstacleKind};
use ep_core::{AgentName, DelegationId, Timestamp};
use maud::{Markup, html};
use serde::Deserialize;

use super::error::{Form, Page, Query, page_number};
use super::reader::Reader;
use super::visit::Visit;
use super::{layout, sign_in};
use crate::delegation::listing::{Section, list_page};
use crate::http::async_gate::AsyncGate;
use crate::txn::no_such_request;
use crate::{Authority, Error};

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/delegations", get(show).post(revoke))
        .route("/delegations/{inbox}", get(show).post(revoke))
}

#[derive(Clone, Deserialize)]
struct Paging {
    from: Option<String>,
}

async fn show(visit: Visit, Query(paging): Query<Paging>) -> Page {
    visit.list(move |authority, reader| page(authority, reader, &paging)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revocation {
    delegation: DelegationId,
}

async fn revoke(visit: Visit, Query(paging): Query<Paging>, Form(form): Form<Revocation>) -> Page {
    let page = visit.page(move |authority, reader| {
        let revoked =
            reader.as_operator(authority)?.call(RevokeDelegation::new(form.delegation))?;
        let outcome = html! { "You revoked a delegation that " bdi { (revoked.agent) } " held." };
        Ok(page(authority, reader, &paging)?.with_outcome(outcome))
    });
    page.await
}

fn page(
    authority: &Authority,
    reader: &Reader,
    paging: &Paging,
) -> Result<layout::Document, Error> {
    match reader {
        Reader::Anyone => return Ok(sign_in::page()),
        _ if !reader.sees_whole_inbox() => return Err(no_such_request().into()),
        _ => {}
    }
    let from = page_number(paging.from.as_deref())?;
    let url = reader.url("/delegations", &[("from", paging.from.as_deref())]);
    let (listing, now) = authority.read(|txn| Ok((list_page(txn, from)?, txn.now)))?;
    let content = html! {
        h1 tabindex="-1" { "Delegations" }
        @if from == 0 && listing.sections.iter().all(|(section, _)| section.have_ended) {
            p #none .card.quiet { "None is in force. " code { "ep delegate" } " makes one, and so does a request's page." }
        } @else if listing.sections.is_empty() {
            p #none .card.quiet { "There are no more." }
        }
        // The cards are siblings, so that one which ends is moved and not made anew.
        @for (section, delegations) in &listing.sections {
            @let (id, title) = heading(*section);
            h2 id=(id) { (title) }
            @for delegation in delegations { (card(delegation, now, &url)) }
        }
        @if from > 0 || listing.next.is_some() {
            nav #paging .paging aria-label="Pages" {
                @if from > 0 { a href="?from=0" { "First page" } }
                @if let Some(next) = listing.next { a href={ "?from=" (next) } rel="next" { "Next page" } }
            }
        }
    };
    Ok(layout::page("Delegations", content).in_section("/delegations").live())
}

/// The id and the text of a section's heading.
fn heading(section: Section) -> (&'static str, &'static str) {
    match (section.are_grants, section.have_ended) {
        (true, false) => ("signed", "Signed by people"),
        (false, false) => ("made", "Made by agents"),
        (true, true) => ("signed-ended", "Signed by people, and ended"),
        (false, true) => ("made-ended", "Made by agents, and ended"),
    }
}

/// The limits of a proposed grant.
pub(super) fn proposal(Grant { agent, limits }: &Grant, now: Timestamp) -> Markup {
    html! { section #limits { h2 { "The limits" } div.card { (limits_list(agent, limits.expires_at, limits.describe(), now)) } } }
}

/// One delegation, with its remaining allowance and a button that revokes it by a post to `url`.
pub(super) fn card(delegation: &DelegationView, now: Timestamp, url: &str) -> Markup {
    html! {
        form.card.delegation id=(delegation.id) action=(url) {
            input type="hidden" name="delegation" value=(delegation.id);
            (state(delegation))
            @let until = delegation.revoked_at.into_iter().fold(delegation.limits.expires_at, Ord::min);
            (limits_list(&delegation.agent, until, delegation.describe(), now))
            p.quiet {
                code { (delegation.id) }
                @if let Some(maker) = &delegation.made_by { ", made by " bdi { (maker) } }
                @if let Some(parent) = &delegation.parent { " as part of " code { (parent) } }
                @for (index, person) in delegation.signed_by.iter().enumerate() {
                    (if index == 0 { ", on the signature of " } else { " and " }) (person)
                }
            }
            @if !is_over(delegation) {
                @let kind = if delegation.made_by.is_some() { "delegation" } else { "standing approval" };
                (layout::error_place())
                div.buttons {
                    button.danger value="revoke" data-confirm={ "Revoke the " (kind) " for " (delegation.agent) "?" } { "Revoke" }
                }
            }
        }
    }
}

/// Whether a delegation can be used, why not, and what is left of it.
pub(super) fn state(delegation: &DelegationView) -> Markup {
    let (tone, label) = match (delegation.status, &delegation.obstacle) {
        (DelegationStatus::Exhausted, _) => ("plain", "Used up"),
        (DelegationStatus::Expired, _) => ("plain", "Expired"),
        (DelegationStatus::Revoked, _) => ("bad", "Revoked"),
        (DelegationStatus::Active, None) => ("good", "In force"),
        (DelegationStatus::Active, Some(obstacle)) => match obstacle.kind {
            _ if obstacle.is_partial => ("waiting", "Partly in force"),
            ObstacleKind::Frozen => ("waiting", "Frozen"),
            ObstacleKind::TooWeak => ("waiting", "Too weak for its rule"),
            ObstacleKind::Denied => ("bad", "Denied by the policy"),
            _ => ("waiting", "Suspended"),
        },
    };
    html! {
        p {
            span class={ "status " (tone) } { (label) } " "
            @if is_over(delegation) {
                span.used.quiet { "Used " @if delegation.used == 1 { "once" } @else { (delegation.used) " times" } }
            } @else if delegation.blocked_by().is_some() {
                span.used.quiet { "Unused: " (delegation.left()) }
            } @else {
                strong.left { "Left: " (delegation.left()) }
            }
        }
        @if let Some(text) = delegation.obstacle_text() { p.notice.obstacle { (text) } }
    }
}

fn is_over(delegation: &DelegationView) -> bool {
    matches!(delegation.status, DelegationStatus::Expired | DelegationStatus::Revoked)
}

fn limits_list(
    agent: &AgentName,
    until: Timestamp,
    limits: Vec<(&str, String)>,
    now: Timestamp,
) -> Markup {
    html! {
        dl.tree.words {
            div { dt { "Who" } dd { strong { bdi { (agent) } } ", and any agent that it passes a part to" } }
            div {
                dt { "Until" }
                dd {
                    (layout::instant(until))
                    @if now < until { " (" (layout::time_left(until)) ")" }
                }
            }
            @for (label, limit) in limits { div { dt { (label) } dd { bdi { (limit) } } } }
        }
    }
}
