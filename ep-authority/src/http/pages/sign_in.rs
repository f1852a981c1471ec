//! Signing in and out.

use axum::routing::post;
use axum::{Json, Router};
use ep_core::ApproverId;
use ep_core::base::base64url;
use maud::html;
use serde::{Deserialize, Serialize};

use super::error::{ErrorPage, Form};
use super::layout;
use super::visit::Visit;
use crate::approvers::session::{self, Attempt, SignIn};
use crate::http::async_gate::AsyncGate;

pub(super) fn router() -> Router<AsyncGate> {
    Router::new()
        .route("/sign-in/challenge", post(challenge))
        .route("/sign-in", post(sign_in))
        .route("/sign-out", post(sign_out))
}

/// The page that stands in for any other that needs a session. The script loads that one afterwards.
pub(super) fn page() -> layout::Document {
    let content = html! {
        div #signing-in .after-script {
            h1 tabindex="-1" { "Sign in" }
            p { "Use the passkey that you approve with. You will see what waits for you, and what was decided." }
            form.card {
                (layout::error_place())
                div.buttons { button.primary value="sign-in" { "Sign in with passkey" } }
                details {
                    summary { "My passkey is not offered" }
                    p.quiet { "Some security keys need to be told whose passkey to use. Give the id that you were invited under." }
                    div.fields { label { "Your id" input name="approver" autocomplete="username" autocapitalize="none"; } }
                }
            }
        }
    };
    layout::page("Sign in", content).in_section("/sign-in")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Who {
    approver: Option<ApproverId>,
}

#[derive(Serialize)]
struct Challenge {
    attempt: Attempt,
    challenge: String,
    rp_id: String,
    /// Empty unless the person gave their id. The authenticator then offers the passkeys that it has.
    credential_ids: Vec<String>,
}

async fn challenge(visit: Visit, Form(who): Form<Who>) -> Result<Json<Challenge>, ErrorPage> {
    let challenge = visit.call(move |authority, _| {
        authority.read(|txn| {
            let attempt = Attempt::new(txn.now)?;
            let credential_ids = who.approver.map(|person| session::credentials_of(txn, &person));
            Ok(Challenge {
                challenge: base64url::encode(attempt.challenge(txn).0),
                attempt,
                rp_id: txn.settings.site.rp_id().to_owned(),
                credential_ids: credential_ids.transpose()?.unwrap_or_default(),
            })
        })
    });
    challenge.await.map(Json)
}

/// Returns the new session's token.
async fn sign_in(visit: Visit, Form(answer): Form<SignIn>) -> Result<Json<String>, ErrorPage> {
    visit.call(|authority, _| session::sign_in(authority, answer)).await.map(Json)
}

async fn sign_out(mut visit: Visit) -> Result<(), ErrorPage> {
    let token = visit.credentials.session.take().unwrap_or_default();
    visit.call(|authority, _| session::sign_out(authority, token)).await
}
