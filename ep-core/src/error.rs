use std::fmt::Display;

/// A caller's mistake: input that could not be understood. The text names the cause and the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl InputError {
    /// An error that says `problem`.
    pub fn new(problem: impl Display) -> Self {
        Self(problem.to_string())
    }

    /// The same error, placed inside a file, field or argument.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    /// An error at byte `offset` of `text`, given as a line and a column.
    pub(crate) fn at(text: &str, offset: usize, problem: impl Display) -> Self {
        let (line, column) = line_and_column(text, offset);
        Self(format!("line {line}, column {column}: {problem}"))
    }
}

/// Both count from 1; the column counts characters.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = text.char_indices().take_while(|&(index, _)| index < offset);
    before.fold((1, 1), |(line, column), (_, character)| match character {
        '\n' => (line + 1, 1),
        _ => (line, column + 1),
    })
}
