//! Errors as pages, and the extractors whose errors are pages too.

use std::error::Error as _;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ep_core::{Code, InputError};
use serde::de::DeserializeOwned;

use super::layout;
use crate::Error;

pub(super) type Page = Result<layout::Document, ErrorPage>;

/// An error that is rendered as a page. After a form is posted, the script shows its message in the form.
pub(crate) struct ErrorPage(Error);

impl<E: Into<Error>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let (status, title, message) = match &self.0 {
            Error::Refused(refusal) if refusal.code == Code::NotFound => {
                let advice =
                    "Check that the whole link was copied. An old link may have been replaced.";
                (StatusCode::NOT_FOUND, "Nothing at this link", advice.to_owned())
            }
            Error::Refused(refusal) if refusal.code == Code::InviteInvalid => {
                let advice = format!(
                    "{}. If you have made your passkey, there is nothing more to do. If not, tell \
                     whoever sent you the link, and ask for a new one.",
                    refusal.reason
                );
                (StatusCode::GONE, "This link no longer works", advice)
            }
            // The refusal's own next step is for an agent.
            Error::Refused(refusal) => {
                (StatusCode::CONFLICT, "That was refused", format!("{}.", refusal.reason))
            }
            Error::Invalid(error) => {
                (StatusCode::BAD_REQUEST, "That was not understood", error.to_string())
            }
            Error::Api(problem) if problem.status == 429 => {
                let seconds = problem.retry_after.unwrap_or_default().as_secs();
                let wait = match seconds.div_ceil(60) {
                    _ if seconds < 10 => "a few seconds".to_owned(),
                    1 => "a minute".to_owned(),
                    minutes => format!("{minutes} minutes"),
                };
                let advice = format!("Too much has come from your address. Try again in {wait}.");
                (StatusCode::TOO_MANY_REQUESTS, "Please wait", advice)
            }
            Error::Api(problem) => match problem.status {
                401 => (StatusCode::UNAUTHORIZED, "Sign in", problem.detail.clone()),
                404 => (StatusCode::NOT_FOUND, "Nothing at this link", problem.detail.clone()),
                _ => (StatusCode::FORBIDDEN, "That was refused", problem.detail.clone()),
            },
            // The cause may name files and hosts, and the reader may be anyone.
            Error::Unavailable(cause) => {
                tracing::error!(code = cause.code(), %cause, "the store cannot be used");
                let advice =
                    format!("Its store cannot be used ({}). Try again shortly.", cause.code());
                (StatusCode::SERVICE_UNAVAILABLE, "The gate is unavailable", advice)
            }
        };
        let mut response = (status, layout::problem(title, &message)).into_response();
        if let Error::Api(problem) = &self.0
            && let Some(wait) = problem.retry_after
        {
            response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().max(1).into());
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

/// A form's fields, which the script posts as JSON.
pub(super) struct Form<T>(pub(super) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        match Json::from_request(request, state).await {
            Ok(Json(fields)) => Ok(Self(fields)),
            Err(error) => {
                let mut cause = error.source().map_or(error.body_text(), ToString::to_string);
                let mut status = error.status();
                if matches!(error, JsonRejection::JsonDataError(_)) {
                    // A person filled in a field, so a position in the JSON tells them nothing.
                    cause.truncate(cause.rfind(" at line ").unwrap_or(cause.len()));
                    status = StatusCode::BAD_REQUEST;
                }
                Err((status, ErrorPage::from(InputError::new(cause))).into_response())
            }
        }
    }
}

/// The parameters in a page's URL. An empty one is the same as none, as a form that is left blank sends it.
pub(super) struct Query<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ErrorPage> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let given = pairs.filter(|(_, value)| !value.trim().is_empty());
        let members = given.map(|(name, value)| (name.into_owned(), value.trim().into()));
        let parsed = serde_json::from_value(serde_json::Value::Object(members.collect()));
        Ok(Self(parsed.map_err(InputError::new)?))
    }
}

/// The parameter `from` of a list whose pages begin at a number.
pub(super) fn page_number<T: std::str::FromStr>(from: Option<&str>) -> Result<T, InputError> {
    from.unwrap_or("0").parse().map_err(|_| InputError::new("there is no such page"))
}
