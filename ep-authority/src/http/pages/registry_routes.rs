//! The routes of the registry's two pages: an entity's profile, and the form for reports.

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use ep_core::api::Problem;
use ep_core::{AgentName, Digest};
use serde::Deserialize;

use super::error::{Form, Page};
use super::{profile, report};
use crate::Error;
use crate::http::async_gate::AsyncGate;
use crate::registry::score::profile_token;

/// The path of the form for reports. Posts to it have their own rate limit.
pub(crate) const REPORT_PATH: &str = "/report";

#[derive(Deserialize)]
struct EntityQuery {
    entity: Option<String>,
    token: Option<String>,
}

pub(super) fn router() -> Router<AsyncGate> {
    let form = async |Query(query): Query<EntityQuery>| report::page(query.entity.as_deref());
    Router::new()
        .route("/profile", get(show_profile))
        .route(REPORT_PATH, get(form).post(submit_report))
}

/// Shows an entity's page, if the token is right or the registry is public. Tokens are hashed
/// before they are compared, so that timing reveals nothing.
async fn show_profile(State(gate): State<AsyncGate>, Query(query): Query<EntityQuery>) -> Page {
    let name: AgentName = query.entity.unwrap_or_default().parse().map_err(|_| no_such_page())?;
    let page = gate.call(move |authority| {
        let may_view = authority.read(|txn| {
            let has_token =
                query.token.map(Digest::of) == Some(Digest::of(profile_token(txn, &name).bare()));
            Ok((has_token || authority.has_public_registry) && txn.store.has_entity(&name)?)
        })?;
        if may_view { profile::page(authority, &name) } else { Err(no_such_page()) }
    });
    Ok(page.await?)
}

async fn submit_report(
    State(gate): State<AsyncGate>,
    form: Result<Form<report::Form>, Response>,
) -> Page {
    let Form(form) = form.map_err(|refusal| match refusal.status() {
        StatusCode::PAYLOAD_TOO_LARGE => report::too_large(),
        _ => ep_core::InputError::new("the form could not be read. Load this page again"),
    })?;
    let report = form.into_report()?;
    Ok(report::received(&gate.call(|authority| authority.anyone().call(report)).await?))
}

fn no_such_page() -> Error {
    Problem::new(
        404,
        "entity_not_found",
        "there is no such profile. Check that the whole link was copied, or ask the registry's operator for it. `ep registry profile NAME` prints it",
    )
    .into()
}
