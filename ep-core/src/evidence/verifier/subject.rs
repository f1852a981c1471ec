use crate::evidence::{Evidence, Format, Pins, Statement};
use crate::{InputError, Json};

/// What the caller says that documents must be about.
#[derive(Debug, Clone)]
pub(super) struct Subject {
    pub(super) document: Json,
    /// Its action, with the receipt's id if it is one.
    pub(super) statement: Statement,
    format: Option<Format>,
}

impl Subject {
    /// Anything with a signature must verify, or a statement about a forgery would pass.
    pub(super) fn read(about: &Json, pins: &Pins) -> Result<Self, InputError> {
        let document = about.in_profile()?.into_owned();
        let evidence = Evidence::from_json(document.clone())
            .ok()
            .filter(|_| document.member("action_type").is_none());
        let Some(evidence) = evidence else {
            return Ok(Self {
                statement: Statement::default().about(&document),
                document,
                format: None,
            });
        };
        let statement = evidence.verify(pins).verdict.into_result();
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
