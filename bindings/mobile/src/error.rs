use ep_facade::{Fault, Kind};

/// Why the tool did not run. Each variant has the stable `code`, and a `reason` that says what to do next.
#[derive(Debug, thiserror::Error, uniffi::Error)]
pub(crate) enum EpError {
    /// People must sign first, at `url`.
    #[error("{reason}")]
    Pending { code: String, reason: String, request_id: Option<String>, url: Option<String> },
    /// The gate or a person refused the action.
    #[error("{reason}")]
    Denied { code: String, reason: String, request_id: Option<String> },
    /// This call already ran.
    #[error("{reason}")]
    AlreadyDone { code: String, reason: String, request_id: Option<String> },
    /// The input could not be understood.
    #[error("{reason}")]
    InvalidInput { code: String, reason: String },
    /// The gate's store or server could not be used.
    #[error("{reason}")]
    Unavailable { code: String, reason: String },
    /// The call was rejected before it reached the gate, for example for a wrong key.
    #[error("{reason}")]
    Api { code: String, reason: String, status: Option<u16> },
}

pub(crate) type Result<T> = std::result::Result<T, EpError>;

impl From<Fault> for EpError {
    fn from(Fault { kind, code, message: reason, request_id, request, status, .. }: Fault) -> Self {
        match kind {
            Kind::Pending => Self::Pending {
                code,
                reason,
                request_id,
                url: request.and_then(|request| request.url),
            },
            Kind::Denied => Self::Denied { code, reason, request_id },
            Kind::AlreadyDone => Self::AlreadyDone { code, reason, request_id },
            Kind::Invalid => Self::InvalidInput { code, reason },
            Kind::Unavailable => Self::Unavailable { code, reason },
            Kind::Api => Self::Api { code, reason, status },
        }
    }
}

/// Parses an optional setting. An error names the setting.
pub(crate) fn parsed<T>(name: &str, text: Option<String>) -> Result<Option<T>>
where
    T: std::str::FromStr<Err = ep_core::InputError>,
{
    let parsed = text.map(|text| text.parse::<T>()).transpose();
    Ok(parsed.map_err(|error| Fault::from(error.within(name)))?)
}
