use std::fmt::Display;

/// Why nothing was done.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// For programs.
    pub cause: Cause,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A file, a setting or an argument is malformed, or past a limit.
    Invalid,
    /// A policy forbids it.
    Denied,
    /// The password or the key is wrong, or the block is damaged.
    NotOpened,
    /// Another program changed the file first.
    FileChanged,
    /// The system refused, as for a full disk.
    System,
}

impl Cause {
    /// Its stable name.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid_input",
            Self::Denied => "policy_denied",
            Self::NotOpened => "not_opened",
            Self::FileChanged => "file_changed",
            Self::System => "file_error",
        }
    }

    /// An error of this kind.
    pub fn because(self, message: impl Display) -> Error {
        Error { cause: self, message: message.to_string() }
    }
}

impl Error {
    /// Says where it happened.
    #[must_use]
    pub(crate) fn within(self, place: impl Display) -> Self {
        self.cause.because(format_args!("{place}: {self}"))
    }

    pub(crate) fn at(self, line: usize) -> Self {
        self.within(format_args!("line {line}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let is_a_slip = error.kind() == std::io::ErrorKind::NotFound;
        if is_a_slip { Cause::Invalid } else { Cause::System }.because(error)
    }
}

pub(crate) fn invalid(message: impl Display) -> Error {
    Cause::Invalid.because(message)
}
