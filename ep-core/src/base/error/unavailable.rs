//! The error for a store or an authority that cannot be used.

use std::fmt::Display;

use crate::Cause;

/// The gate's state cannot be read or written, so the operation fails closed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum Unavailable {
    #[error(
        "the disk that holds the store is full. Ask a person to free some space, then try again"
    )]
    Full,
    /// `holder` describes the process that holds the lock, if that is known.
    #[error(
        "{} has kept the store locked for too long. Try again; if it lasts, ask a person",
        .holder.as_deref().unwrap_or("another process")
    )]
    Locked { holder: Option<String> },
    #[error("the store is damaged: {0}. Ask a person to restore it from a backup")]
    Corrupt(String),
    #[error(
        "the store has format {found}, and this version of ep reads up to {supported}. Ask a person to upgrade ep"
    )]
    Newer { found: usize, supported: usize },
    #[error("cannot {doing}: {cause}. Try again; if it lasts, ask a person")]
    Io {
        doing: String,
        #[source]
        cause: Cause,
    },
    #[error(
        "the gate has moved to a database that this program has not opened. Start it again, set EP_BASE_URL to the gate's server, or finish `ep migrate`"
    )]
    Moved,
    #[error("the authority {problem}. Try again; if it lasts, ask a person")]
    Unreachable { problem: String, source: Option<Cause> },
}

impl Unavailable {
    /// A stable name for the cause.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Full => "store_full",
            Self::Locked { .. } => "store_locked",
            Self::Corrupt(_) => "store_corrupt",
            Self::Newer { .. } => "store_newer",
            Self::Io { .. } => "store_unreachable",
            Self::Moved => "store_moved",
            Self::Unreachable { .. } => "authority_unreachable",
        }
    }

    /// For `map_err`: a failure while `doing` something, such as "read keys.json".
    pub fn io(doing: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::failed(doing, error),
        }
    }

    /// A failure while `doing` something, such as "use the database". `cause` is an error or a message.
    pub fn failed(
        doing: impl Display,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::Io { doing: doing.to_string(), cause: Cause::new(cause) }
    }

    /// An error for stored data that is invalid or inconsistent.
    pub fn corrupt(problem: impl Display) -> Self {
        Self::Corrupt(problem.to_string())
    }
}
