use std::panic::{AssertUnwindSafe, catch_unwind};

use ep_client::{Error, RequestView};
use serde::Serialize;

/// An error as a binding gets it. Each makes its own typed error from this.
#[derive(Debug, Clone, Serialize)]
pub struct Fault {
    /// Which type of error.
    pub kind: Kind,
    /// The stable name for the cause.
    pub code: String,
    /// The cause, and what to do next. It can be handed to a model.
    pub message: String,
    /// The request that it is about.
    pub request_id: Option<String>,
    /// The request, if it is pending.
    pub request: Option<Box<RequestView>>,
    /// The HTTP status, if the kind is `api`.
    pub status: Option<u16>,
}

/// The types of error that every binding has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// People must sign first.
    Pending,
    /// The gate or a person said no.
    Denied,
    /// This call already ran.
    AlreadyDone,
    /// The input could not be understood.
    Invalid,
    /// The gate could not be asked.
    Unavailable,
    /// The call was turned away before the gate.
    Api,
}

impl Fault {
    pub(crate) fn unavailable(code: &str, message: &str) -> Self {
        let (code, message) = (code.to_owned(), message.to_owned());
        Self {
            kind: Kind::Unavailable,
            code,
            message,
            request_id: None,
            request: None,
            status: None,
        }
    }

    /// How it crosses.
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
            Error::AlreadyDone { .. } => Self { kind: Kind::AlreadyDone, ..fault },
            Error::Invalid(_) => Self { kind: Kind::Invalid, ..fault },
            Error::Api(problem) => Self { kind: Kind::Api, status: Some(problem.status), ..fault },
            _ => fault,
        }
    }
}

/// A panic would be a bug of ours, and must still not unwind into another language.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Fault::unavailable(
            "internal_error",
            "ep failed inside itself, which is a bug. Ask a person to report it",
        ))
    })
}
