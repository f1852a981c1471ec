use ep_core::api::{self, Problem, Unavailable};
use ep_core::gate::RequestView;
use ep_core::{Code, InputError, Refusal, RequestId};

/// Whatever a guarded tool fails with.
pub type ToolError = Box<dyn std::error::Error + Send + Sync>;

/// Why an action gave no result. Only after [`Error::Tool`] did the tool run in this call.
///
/// Each message says what to do next, and can be handed to a model as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// People must sign first. Give them the request's `url`, and ask again later.
    #[error("{0}")]
    Pending(Box<RequestView>),
    /// The gate or a person said no.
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
        /// What became of it.
        refusal: Refusal,
        /// The request, if there is one.
        request: Option<RequestId>,
    },
    /// The arguments or the configuration could not be understood.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The gate could not be asked.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// A server turned the call away, as for a wrong key or too many calls.
    #[error(transparent)]
    Api(#[from] Problem),
    /// The tool ran and failed. Unless it was with [`NotExecuted`], a retry needs a person.
    #[error("{error}")]
    Tool {
        /// The tool's own error, to be downcast.
        error: ToolError,
        /// The request that was spent on it.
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

    /// The request that it is about.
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
            Code::AlreadyDone => Self::AlreadyDone { refusal, request },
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
/// action can then be asked for again without a person.
#[derive(Debug, thiserror::Error)]
#[error("not executed: {0}")]
pub struct NotExecuted(ToolError);

impl NotExecuted {
    /// `cause` stopped the tool before it did anything.
    pub fn because(cause: impl Into<ToolError>) -> Self {
        Self(cause.into())
    }
}
