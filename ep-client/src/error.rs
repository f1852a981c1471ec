//! The errors of a guarded call.

use ep_core::api::{self, Problem, Unavailable};
use ep_core::gate::RequestView;
use ep_core::{Code, InputError, Refusal, RequestId};

use crate::KeptResult;

/// The error type of a guarded tool.
pub type ToolError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call returned no result. The tool ran in this call only if the error is [`Error::Tool`].
///
/// Each message says what to do next, and can be passed to a model unchanged. If a lower-level error
/// caused this one, `source()` returns it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// People must sign first. Give them the request's `url`, and ask again later.
    #[error("{0}")]
    Pending(Box<RequestView>),
    /// The gate or a person refused the action.
    #[error("{refusal}")]
    Denied {
        /// The code and the reason.
        refusal: Refusal,
        /// The request, if there is one.
        request: Option<RequestId>,
    },
    /// This call already ran.
    #[error("{refusal}")]
    AlreadyDone {
        /// The code, and how the earlier run ended.
        refusal: Refusal,
        /// The request, if there is one.
        request: Option<RequestId>,
        /// What the earlier run returned, if the gate has kept that for this call.
        result: Option<KeptResult>,
    },
    /// The arguments or the configuration are invalid. [`InputError::kind`] says which kind of input.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The gate's store or server could not be used.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The server rejected the call, for example for a wrong key or a rate limit.
    #[error(transparent)]
    Api(#[from] Problem),
    /// The tool ran and failed. A retry needs a signature, unless the error was [`NotExecuted`].
    #[error("{error}")]
    Tool {
        /// The tool's own error, which is also the `source()`.
        #[source]
        error: ToolError,
        /// The request that was consumed for the run.
        request: RequestId,
    },
}

impl Error {
    /// A stable name for the cause.
    pub fn code(&self) -> String {
        match self {
            Self::Pending(_) => Code::Pending.to_string(),
            Self::Denied { refusal, .. } | Self::AlreadyDone { refusal, .. } => {
                refusal.code.to_string()
            }
            Self::Invalid(_) => "invalid_input".to_owned(),
            Self::Unavailable(cause) => cause.code().to_owned(),
            Self::Api(problem) => problem.code.clone(),
            Self::Tool { .. } => "tool_failed".to_owned(),
        }
    }

    /// The id of the request that the error is about.
    pub fn request_id(&self) -> Option<&RequestId> {
        match self {
            Self::Pending(request) => Some(&request.id),
            Self::Denied { request, .. } | Self::AlreadyDone { request, .. } => request.as_ref(),
            Self::Tool { request, .. } => Some(request),
            Self::Invalid(_) | Self::Unavailable(_) | Self::Api(_) => None,
        }
    }

    pub(crate) fn refused(refusal: Refusal, request: Option<RequestId>) -> Self {
        match refusal.code {
            Code::AlreadyDone => Self::AlreadyDone { refusal, request, result: None },
            _ => Self::Denied { refusal, request },
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::refused(refusal, None)
    }
}

impl From<api::Error> for Error {
    fn from(error: api::Error) -> Self {
        match error {
            api::Error::Refused(refusal) => refusal.into(),
            api::Error::Invalid(error) => Self::Invalid(error),
            api::Error::Unavailable(cause) => Self::Unavailable(cause),
            api::Error::Api(problem) => Self::Api(problem),
        }
    }
}

/// A tool returns this, as its outermost error, when it is certain that it had no effect. The same
/// action can then be retried without a signature.
#[derive(Debug, thiserror::Error)]
#[error("not executed: {0}")]
pub struct NotExecuted(#[source] ToolError);

impl NotExecuted {
    /// `cause` stopped the tool before it did anything. It becomes the `source()`.
    pub fn because(cause: impl Into<ToolError>) -> Self {
        Self(cause.into())
    }
}
