use serde::ser::SerializeStruct as _;
use serde::{Serialize, Serializer};

use super::{Check, Demands, Format, NotAuthorized, Statement, Verdict};
use crate::Action;

/// What verification found. It has no truth value of its own: ask one of the two questions.
#[derive(Debug, Clone)]
#[must_use]
pub struct VerificationReport {
    pub(super) format: Format,
    pub(super) verdict: Verdict<Statement>,
}

impl VerificationReport {
    /// Whether the document is authentic. A refusal can be, and so can a receipt for another action.
    pub fn valid(&self) -> bool {
        self.verdict.valid()
    }

    /// Whether the document is authentic and authorizes exactly `action`, as `demands` ask. It does
    /// not prevent reuse: remember [`Statement::id`] if one receipt must buy one effect.
    pub fn authorizes(&self, action: &Action, demands: &Demands) -> Result<(), NotAuthorized> {
        demands.judge(self.statement().ok_or(NotAuthorized::NotAuthentic)?, action)
    }

    /// Whether it failed only what the caller expects of it, and so need be no forgery.
    pub fn is_only_unwanted(&self) -> bool {
        const OWN: [&str; 3] = ["expectations", "about", "revocation"];
        let mut failed =
            self.checks().iter().filter(|check| check.problem.is_some() && !check.advisory);
        !self.valid() && failed.all(|check| OWN.contains(&check.name))
    }

    /// The kind of document.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Every check of the format.
    pub fn checks(&self) -> &[Check] {
        self.verdict.checks()
    }

    /// What the document says, if it is authentic.
    pub fn statement(&self) -> Option<&Statement> {
        self.verdict.finding()
    }
}

impl Serialize for VerificationReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut report = serializer.serialize_struct("Report", 4)?;
        report.serialize_field("valid", &self.valid())?;
        report.serialize_field("format", &self.format)?;
        report.serialize_field("checks", self.checks())?;
        report.serialize_field("statement", &self.statement())?;
        report.end()
    }
}
