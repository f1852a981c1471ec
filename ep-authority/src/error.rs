use ep_core::InputError;
use ep_core::gate::Refusal;

/// Why an operation did not happen, by whose side the cause is on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The gate said no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's input could not be understood.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The gate could not be asked. Nothing was changed.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

/// The gate's state cannot be read or written, so it refuses.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum Unavailable {
    #[error(
        "the disk that holds the store is full. Ask a person to free some space, then try again"
    )]
    Full,
    #[error(
        "another process has kept the store locked for too long. Try again; if it lasts, ask a person"
    )]
    Locked,
    #[error("the store is damaged: {0}. Ask a person to restore the home from a backup")]
    Corrupt(String),
    #[error(
        "the store has format {found}, and this version of ep reads up to {supported}. Ask a person to upgrade ep"
    )]
    Newer { found: usize, supported: usize },
    #[error("cannot {doing}: {cause}. Try again; if it lasts, ask a person")]
    Io { doing: String, cause: String },
}

impl Unavailable {
    /// A stable name for the cause.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Full => "store_full",
            Self::Locked => "store_locked",
            Self::Corrupt(_) => "store_corrupt",
            Self::Newer { .. } => "store_newer",
            Self::Io { .. } => "store_unreachable",
        }
    }

    /// For `map_err`: a failure while `doing` something, such as "read keys.json".
    pub(crate) fn io(doing: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Io { doing: doing.to_string(), cause: error.to_string() },
        }
    }

    pub(crate) fn corrupt(problem: impl std::fmt::Display) -> Self {
        Self::Corrupt(problem.to_string())
    }
}
