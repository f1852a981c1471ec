//! The crate's error type and its causes.

use std::fmt::Display;

/// The reason that an operation failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The kind of error, for programs to match on.
    pub cause: ErrorCause,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCause {
    /// A file, a setting or an argument is malformed, or exceeds a limit.
    Invalid,
    /// A policy forbids the operation.
    Denied,
    /// Decryption failed: the password or the key is wrong, or the block is damaged.
    NotOpened,
    /// Another program changed the file after it was read.
    FileChanged,
    /// The operating system reported an error, such as a full disk.
    System,
}

impl ErrorCause {
    /// Returns the stable error code for this cause.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid_input",
            Self::Denied => "policy_denied",
            Self::NotOpened => "not_opened",
            Self::FileChanged => "file_changed",
            Self::System => "file_error",
        }
    }

    /// Creates an error with this cause and `message`.
    pub fn because(self, message: impl Display) -> Error {
        Error { cause: self, message: message.to_string() }
    }
}

impl Error {
    /// Prefixes the message with where the error happened, such as a file name.
    #[must_use]
    pub(crate) fn context(self, location: impl Display) -> Self {
        self.cause.because(format_args!("{location}: {self}"))
    }

    /// Prefixes the message with a line number.
    pub(crate) fn at_line(self, line: usize) -> Self {
        self.context(format_args!("line {line}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // A missing file is the caller's mistake, not a system failure.
        let is_not_found = error.kind() == std::io::ErrorKind::NotFound;
        let cause = if is_not_found { ErrorCause::Invalid } else { ErrorCause::System };
        cause.because(error)
    }
}

pub(crate) fn invalid(message: impl Display) -> Error {
    ErrorCause::Invalid.because(message)
}
