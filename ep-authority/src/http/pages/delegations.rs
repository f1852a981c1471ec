//! The page that lists delegations, and the cards that show a delegation or a proposed grant.

use ep_core::api::GetOverview;
use ep_core::base::grant::Grant;
use ep_core::delegation::{DelegationStatus, DelegationView, ObstacleKind};
use ep_core::{AgentName, Timestamp};
use maud::{Markup, html};

use super::layout;
use crate::delegation::listing::{Section, list_page};
use crate::{Authority, Error};

/// The page's revision. It is the ledger's length, since every use of a delegation adds an entry.
pub(super) fn revision(authority: &Authority) -> Result<u64, Error> {
    Ok(authority.operator().call(GetOverview::new())?.entries)
}

pub(super) fn page(
    authority: &Authority,
    token: &str,
    from: u64,
) -> Result<layout::Document, Error> {
    let revision = revision(authority)?;
    Ok(layout::page("Delegations", Some(revision), Some(token), content(authority, from)?))
}

/// The page of the list that begins at `from`. The first begins at 0.
pub(super) fn content(authority: &Authority, from: u64) -> Result<Markup, Error> {
    let (listing, now) = authority.read(|txn| Ok((list_page(txn, from)?, txn.now)))?;
    Ok(html! {
        h1 tabindex="-1" { "Delegations" }
        p #error .error.sentence role="alert" {}
        @if from == 0 && listing.sections.iter().all(|(section, _)| section.have_ended) {
            p #none .card.quiet { "None is in force. " code { "ep delegate" } " makes one, and so does a request's page." }
        } @else if listing.sections.is_empty() {
            p #none .card.quiet { "There are no more." }
        }
        // The cards are siblings, so that one which ends is moved and not made anew.
        @for (section, delegations) in &listing.sections {
            @let (id, title) = heading(*section);
            h2 id=(id) { (title) }
            @for delegation in delegations { (card(delegation, now)) }
        }
        @if from > 0 || listing.next.is_some() {
            nav #pages .pages aria-label="Pages" {
                @if from > 0 { a href="?from=0" { "First page" } }
                @if let Some(next) = listing.next { a href={ "?from=" (next) } rel="next" { "Next page" } }
            }
        }
    })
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

/// One delegation, with its remaining allowance and a button to revoke it.
pub(super) fn card(delegation: &DelegationView, now: Timestamp) -> Markup {
    html! {
        form.card.delegation id=(delegation.id) data-delegation=(delegation.id) {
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
                p.error.sentence role="alert" {}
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
                    @if now < until { " (" span.together { (layout::time_left(until.since(now))) } " from now)" }
                }
            }
            @for (label, limit) in limits { div { dt { (label) } dd { bdi { (limit) } } } }
        }
    }
}
