//! Errors in the form in which they cross the language boundary.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ep_client::api::Confidential;
use ep_client::{Error, RequestView};
use serde::Serialize;

/// An error as plain data. Each binding makes its own typed error from it.
#[derive(Debug, Clone, Serialize)]
pub struct Fault {
    /// Which type of error.
    pub kind: Kind,
    /// The stable name for the cause.
    pub code: String,
    /// The cause, and what to do next. It can be handed to a model.
    pub message: String,
    /// The id of the request that the error is about.
    pub request_id: Option<String>,
    /// The request, if it is pending.
    pub request: Option<Box<RequestView>>,
    /// The HTTP status, if the kind is `api`.
    pub status: Option<u16>,
    /// The earlier run's result as JSON text, if the kind is `already_done` and the gate has kept it.
    pub result: Option<Box<Confidential>>,
}

/// The types of error that every binding has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// People must sign first.
    Pending,
    /// The gate or a person refused the action.
    Denied,
    /// This call already ran.
    AlreadyDone,
    /// The input could not be understood.
    Invalid,
    /// The gate's store or server could not be used.
    Unavailable,
    /// The call was rejected before it reached the gate, for example for a wrong key.
    Api,
}

impl Fault {
    pub(crate) fn unavailable(code: &str, message: &str) -> Self {
        Self {
            kind: Kind::Unavailable,
            code: code.to_owned(),
            message: message.to_owned(),
            request_id: None,
            request: None,
            status: None,
            result: None,
        }
    }

    /// The JSON that the Python and Node code receives.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        let error = error.into();
        let request_id = error.request_id().map(ToString::to_string);
        let fault = Self { request_id, ..Self::unavailable(&error.code(), &error.to_string()) };
        match error {
            Error::Pending(request) => {
                Self { kind: Kind::Pending, request: Some(request), ..fault }
            }
            Error::Denied { .. } => Self { kind: Kind::Denied, ..fault },
            Error::AlreadyDone { result, .. } => {
                let result = result.map(|result| Box::new(Confidential(result.json().to_owned())));
                Self { kind: Kind::AlreadyDone, result, ..fault }
            }
            Error::Invalid(_) => Self { kind: Kind::Invalid, ..fault },
            Error::Api(problem) => Self { kind: Kind::Api, status: Some(problem.status), ..fault },
            _ => fault,
        }
    }
}

/// Turns a panic into a [`Fault`], because it must not unwind into another language.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Fault::unavailable(
            "internal_error",
            "ep failed inside itself, which is a bug. Ask a person to report it",
        ))
    })
}
