//! The receipt, checkpoint or action that the caller expects documents to be about.

use crate::evidence::{Evidence, Format, Pins, Statement};
use crate::{InputError, Json};

/// The parsed `about` expectation.
#[derive(Debug, Clone)]
pub(super) struct ExpectedSubject {
    pub(super) document: Json,
    /// The subject's statement: its action and, for a receipt, its id.
    pub(super) statement: Statement,
    /// The subject's format. `None` for a bare action.
    format: Option<Format>,
}

impl ExpectedSubject {
    /// Parses `about`. If it is evidence, it must verify: otherwise a document about a forgery
    /// would pass.
    pub(super) fn read(about: &Json, pins: &Pins) -> Result<Self, InputError> {
        let document = about.in_profile()?.into_owned();
        let is_action = document.member("action_type").is_some();
        let evidence = if is_action { None } else { Evidence::from_json(document.clone()).ok() };
        let Some(evidence) = evidence else {
            return Ok(Self {
                statement: Statement::default().about(&document),
                document,
                format: None,
            });
        };
        let statement = evidence.verify(pins).into_statement();
        let statement = statement.map_err(|problem| {
            InputError::new(format!("not an authentic {}: {problem}", evidence.format))
        })?;
        Ok(Self { document, statement, format: Some(evidence.format) })
    }

    pub(super) fn action(&self) -> &Json {
        match (self.format, &self.statement.payload) {
            (None, _) => &self.document,
            (_, Some(payload)) => payload.get("claim").get("canonical_action"),
            _ => self.document.get("action"),
        }
    }

    pub(super) fn checkpoint(&self) -> &Json {
        match self.format {
            Some(Format::Checkpoint) => &self.document,
            _ => self.document.get("log_proof").get("checkpoint"),
        }
    }
}
