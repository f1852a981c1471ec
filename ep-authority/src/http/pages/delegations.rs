//! The page that lists delegations, and the cards that show a delegation or a proposed grant.

use ep_core::api::{GetOverview, ListDelegations};
use ep_core::base::grant::Grant;
use ep_core::delegation::{DelegationStatus, DelegationView};
use ep_core::{AgentName, Timestamp};
use maud::{Markup, html};

use super::layout;
use crate::{Authority, Error};

const MAX_CARDS: usize = 200;

/// The page's revision. It is the ledger's length, since every use of a delegation adds an entry.
pub(super) fn revision(authority: &Authority) -> Result<u64, Error> {
    Ok(authority.operator().call(GetOverview::new())?.entries)
}

pub(super) fn page(authority: &Authority, token: &str) -> Result<layout::Document, Error> {
    let revision = revision(authority)?;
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
        p #error .error.sentence role="alert" {}
        @if live.is_empty() {
            p.card.quiet { "None is in force. " code { "ep delegate" } " makes one, and so does a request's page." }
        }
        @for delegation in live.iter().take(MAX_CARDS) { (card(delegation, authority.now())) }
        @if live.len() > MAX_CARDS {
            p.quiet { "These are the first " (MAX_CARDS) ". " code { "ep delegate list" } " lists them all." }
        }
    };
    Ok(layout::page("Delegations", Some(revision), Some(token), content))
}

/// The limits of a proposed grant.
pub(super) fn proposal(Grant { agent, limits }: &Grant, now: Timestamp) -> Markup {
    html! { section #limits { h2 { "The limits" } div.card { (limits_list(agent, limits.expires_at, limits.describe(), now)) } } }
}

/// One delegation, with its remaining allowance and a button to revoke it.
pub(super) fn card(delegation: &DelegationView, now: Timestamp) -> Markup {
    let (tone, label) = match delegation.status {
        DelegationStatus::Active => ("good", "In force"),
        DelegationStatus::Exhausted => ("plain", "Used up"),
        DelegationStatus::Expired => ("plain", "Expired"),
        DelegationStatus::Revoked => ("bad", "Revoked"),
    };
    let is_over =
        matches!(delegation.status, DelegationStatus::Expired | DelegationStatus::Revoked);
    html! {
        form.card.delegation data-delegation=(delegation.id) {
            p { span class={ "status " (tone) } { (label) } @if !is_over { " " strong.left { "Left: " (delegation.left()) } } }
            (limits_list(&delegation.agent, delegation.limits.expires_at, delegation.describe(), now))
            p.quiet {
                code { (delegation.id) }
                @if let Some(maker) = &delegation.made_by { ", made by " bdi { (maker) } }
                @if let Some(parent) = &delegation.parent { " as part of " code { (parent) } }
                @for (index, person) in delegation.signed_by.iter().enumerate() {
                    (if index == 0 { ", on the signature of " } else { " and " }) (person)
                }
            }
            @if !is_over { div.buttons { button.danger value="revoke" { "Revoke" } } }
        }
    }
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
                    @if now < until { " (" span.together { (layout::time_left(until.since(now))) } " from now)" }
                }
            }
            @for (label, limit) in limits { div { dt { (label) } dd { bdi { (limit) } } } }
        }
    }
}
