//! The addresses of the registry's two pages.

use axum::extract::rejection::JsonRejection;
use axum::extract::{Query, State};
use axum::routing::get;
use axum::{Json, Router};
use ep_core::api::{Problem, ReportIssue};
use ep_core::base::json::Exact;
use ep_core::{AgentName, Digest};
use serde::Deserialize;

use super::routes::{Page, unreadable};
use super::{profile, report};
use crate::Error;
use crate::http::async_gate::AsyncGate;
use crate::registry::score::profile_token;

pub(crate) const REPORT_PATH: &str = "/report";

#[derive(Deserialize)]
struct About {
    entity: Option<String>,
    token: Option<String>,
}

pub(super) fn router() -> Router<AsyncGate> {
    let form = async |Query(about): Query<About>| report::page(about.entity.as_deref());
    Router::new()
        .route("/profile", get(show_profile))
        .route(REPORT_PATH, get(form).post(take_report))
}

/// Hashing first keeps the comparison's time from telling.
async fn show_profile(State(gate): State<AsyncGate>, Query(about): Query<About>) -> Page {
    let name: AgentName = about.entity.unwrap_or_default().parse().map_err(|_| no_such_page())?;
    let page = gate.call(move |authority| {
        let opens = authority.read(|txn| {
            let has_token =
                about.token.map(Digest::of) == Some(Digest::of(profile_token(txn, &name).bare()));
            Ok((has_token || authority.has_public_registry) && txn.store.has_entity(&name)?)
        })?;
        if opens { profile::page(authority, &name) } else { Err(no_such_page()) }
    });
    Ok(page.await?)
}

async fn take_report(
    State(gate): State<AsyncGate>,
    report: Result<Json<Exact>, JsonRejection>,
) -> Page {
    let Json(Exact(members)) = report.map_err(unreadable)?;
    let report: ReportIssue = members.to_members()?;
    Ok(report::received(&gate.call(|authority| authority.anyone().call(report)).await?))
}

fn no_such_page() -> Error {
    Problem::new(
        404,
        "entity_not_found",
        "there is no such page. `ep registry profile NAME` prints an entity's link",
    )
    .into()
}
