//! The page that lists delegations, and the cards that show a delegation or a proposed grant.

use axum::Router;
use axum::routing::get;
use ep_core::DelegationId;
use ep_core::api::{ListDelegations, RevokeDelegation};
use ep_core::base::grant::Grant;
use ep_core::delegation::{DelegationStatus, DelegationView};
use ep_core::{AgentName, Timestamp};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    error::{Form, Page},
    layout,
    reader::Reader,
    sign_in,
    visit::Visit,
};
use crate::{Authority, Error};
use crate::{http::async_gate::AsyncGate, txn::no_such_request};

const MAX_CARDS: usize = 200;

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/delegations", get(show).post(revoke))
        .route("/delegations/{inbox}", get(show).post(revoke))
}

async fn show(visit: Visit) -> Page {
    visit.list(page).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revocation {
    delegation: DelegationId,
}

async fn revoke(visit: Visit, Form(Revocation { delegation }): Form<Revocation>) -> Page {
    let page = visit.page(|authority, reader| {
        let revoked = reader.as_operator(authority)?.call(RevokeDelegation::new(delegation))?;
        let outcome = html! { "You revoked the delegation of " bdi { (revoked.agent) } "." };
        Ok(page(authority, reader)?.with_outcome(outcome))
    });
    page.await
}

fn page(authority: &Authority, reader: &Reader) -> Result<layout::Document, Error> {
    match reader {
        Reader::Anyone => return Ok(sign_in::page()),
        _ if !reader.sees_whole_inbox() => return Err(no_such_request().into()),
        _ => {}
    }
    let mut live = Vec::new();
    // List signed delegations first, or an agent could push them off the page by creating its own.
    for signed in [Some(true), Some(false)] {
        let mut next = Some(0);
        while live.len() <= MAX_CARDS
            && let Some(from) = next
        {
            let page =
                authority.operator().call(ListDelegations::new().from(from).signed(signed))?;
            live.extend(page.delegations);
            next = page.next;
        }
    }
    let content = html! {
        h1 tabindex="-1" { "Delegations" }
        @if live.is_empty() {
            p.card.quiet { "None is in force. " code { "ep delegate" } " makes one, and so does a request's page." }
        }
        @for delegation in live.iter().take(MAX_CARDS) { (card(delegation, authority.now(), &reader.url("/delegations", &[]))) }
        @if live.len() > MAX_CARDS {
            p.quiet { "These are the first " (MAX_CARDS) ". " code { "ep delegate list" } " lists them all." }
        }
    };
    Ok(layout::page("Delegations", content).in_section("/delegations").live())
}

/// The limits of a proposed grant.
pub(super) fn proposal(Grant { agent, limits }: &Grant) -> Markup {
    html! { section #limits { h2 { "The limits" } div.card { (limits_list(agent, limits.expires_at, limits.describe())) } } }
}

/// One delegation, with its remaining allowance and a button to revoke it.
pub(super) fn card(delegation: &DelegationView, _now: Timestamp, action: &str) -> Markup {
    let (tone, label) = match delegation.status {
        DelegationStatus::Active => ("good", "In force"),
        DelegationStatus::Exhausted => ("plain", "Used up"),
        DelegationStatus::Expired => ("plain", "Expired"),
        DelegationStatus::Revoked => ("bad", "Revoked"),
    };
    let is_over =
        matches!(delegation.status, DelegationStatus::Expired | DelegationStatus::Revoked);
    html! {
           form.card.delegation id=(delegation.id) action=(action) {
    input type="hidden" name="delegation" value=(delegation.id);
               p { span class={ "status " (tone) } { (label) } @if !is_over { " " strong.left { "Left: " (delegation.left()) } } }
               (limits_list(&delegation.agent, delegation.limits.expires_at, delegation.describe()))
               p.quiet {
                   code { (delegation.id) }
                   @if let Some(maker) = &delegation.made_by { ", made by " bdi { (maker) } }
                   @if let Some(parent) = &delegation.parent { " as part of " code { (parent) } }
                   @for (index, person) in delegation.signed_by.iter().enumerate() {
                       (if index == 0 { ", on the signature of " } else { " and " }) (person)
                   }
               }
               @if !is_over { (layout::error_place()) div.buttons { button.danger value="revoke" data-confirm="Revoke?" { "Revoke" } } }
           }
       }
}

fn limits_list(agent: &AgentName, until: Timestamp, limits: Vec<(&str, String)>) -> Markup {
    html! {
        dl.tree.words {
            div { dt { "Who" } dd { strong { bdi { (agent) } } ", and any agent that it passes a part to" } }
            div {
                dt { "Until" }
                dd {
                    (layout::instant(until))
                    " · " (layout::time_left(until))
                }
            }
            @for (label, limit) in limits { div { dt { (label) } dd { bdi { (limit) } } } }
        }
    }
}
