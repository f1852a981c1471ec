//! The report that verification returns.

use serde::ser::SerializeStruct as _;
use serde::{Serialize, Serializer};

use super::receipt::PackedReceipt;
use super::{Check, Demands, Format, FormatVerdict, NotAuthorized, Statement};
use crate::Action;

/// The result of verifying a document. Call [`valid`](Self::valid) to learn whether it is
/// authentic, or [`authorizes`](Self::authorizes) to learn whether it permits an action.
#[derive(Debug, Clone)]
#[must_use]
pub struct VerificationReport {
    format: Format,
    verdict: FormatVerdict<Content>,
}

#[derive(Debug, Clone)]
enum Content {
    Statement(Box<Statement>),
    Receipt(PackedReceipt),
}

impl VerificationReport {
    pub(super) fn new(format: Format, verdict: FormatVerdict<Statement>) -> Self {
        Self { format, verdict: verdict.map(|statement| Content::Statement(Box::new(statement))) }
    }

    pub(super) fn of_receipt(verdict: FormatVerdict<PackedReceipt>) -> Self {
        Self { format: Format::Receipt, verdict: verdict.map(Content::Receipt) }
    }

    /// What the document says, or its first problem.
    pub(super) fn into_statement(self) -> Result<Statement, String> {
        match self.verdict.into_result()? {
            Content::Statement(statement) => Ok(*statement),
            Content::Receipt(receipt) => {
                Ok(receipt.statement().ok_or("its payload cannot be read")?.clone())
            }
        }
    }

    /// Whether the document is authentic. A refusal, or a receipt for another action, can be
    /// authentic too.
    pub fn valid(&self) -> bool {
        self.verdict.valid()
    }

    /// Checks that the document is authentic, authorizes exactly `action`, and meets `demands`.
    ///
    /// This does not prevent reuse. If a receipt must allow only one effect, record its
    /// [`Statement::id`].
    pub fn authorizes(&self, action: &Action, demands: &Demands) -> Result<(), NotAuthorized> {
        demands.check(self.statement().ok_or(NotAuthorized::NotAuthentic)?, action)
    }

    /// Whether the document failed only the caller's own expectations or revocations, so that it
    /// may still be genuine.
    pub fn failed_only_expectations(&self) -> bool {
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
        match self.verdict.finding()? {
            Content::Statement(statement) => Some(statement),
            Content::Receipt(receipt) => receipt.statement(),
        }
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
