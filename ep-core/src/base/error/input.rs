//! The error for input that cannot be understood.

use std::error::Error;
use std::fmt::{self, Display};

use super::cause::Cause;
use crate::base::macros::string_enum;

/// A caller's mistake: input that could not be understood. The message names the cause and the place.
///
/// Two errors are equal if their kinds and messages are equal.
#[derive(Debug, Clone)]
pub struct InputError(Box<Details>);

/// Boxed, so that a `Result` stays small on the paths that parse.
#[derive(Debug, Clone)]
struct Details {
    kind: InputKind,
    message: String,
    source: Option<Cause>,
}

string_enum! {
    /// Which kind of input was bad. For nested input, such as a key inside a policy, it is the
    /// outer kind.
    #[non_exhaustive]
    InputKind {
        /// Text that is not JSON, or a value that JSON cannot hold.
        Json,
        /// A public or secret key, or a file of pinned keys.
        Key,
        /// A policy.
        Policy,
        /// A receipt or another document that was given to be verified.
        Evidence,
        /// Anything else, such as a name, an amount or a setting.
        Other,
    }
}

impl InputError {
    /// An error with `problem` as its message.
    pub fn new(problem: impl Display) -> Self {
        let message = problem.to_string();
        Self(Box::new(Details { kind: InputKind::Other, message, source: None }))
    }

    /// An error that takes its message from `source`, and returns it from `source()`.
    pub fn caused_by(source: impl Error + Send + Sync + 'static) -> Self {
        Self::new(&source).with_source(source)
    }

    /// Which kind of input was bad.
    pub fn kind(&self) -> InputKind {
        self.0.kind
    }

    /// Sets which kind of input was bad.
    #[must_use]
    pub fn with_kind(mut self, kind: InputKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Attaches the underlying error, for `source()` to return.
    #[must_use]
    pub fn with_source(mut self, source: impl Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Cause::new(source));
        self
    }

    /// Prefixes the message with the file, field or argument in which the error was found.
    #[must_use]
    pub fn within(mut self, place: impl Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// An error at byte `offset` of `text`, given as a line and a column.
    pub(crate) fn at(text: &str, offset: usize, problem: impl Display) -> Self {
        let (line, column) = line_and_column(text, offset);
        Self::new(format_args!("line {line}, column {column}: {problem}"))
    }
}

impl Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl Error for InputError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl PartialEq for InputError {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.0.message == other.0.message
    }
}

impl Eq for InputError {}

/// The line and column of byte `offset`. Both count from 1, and the column counts characters.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = text.char_indices().take_while(|&(index, _)| index < offset);
    before.fold((1, 1), |(line, column), (_, character)| match character {
        '\n' => (line + 1, 1),
        _ => (line, column + 1),
    })
}
