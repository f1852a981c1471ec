//! Verifies a document of any format under one set of pins and expectations.

mod bulk;
mod composite;
mod dispatch;
mod expectations;
mod subject;

use std::sync::{Arc, LazyLock};

pub use bulk::PreparedPins;
pub use expectations::Expectations;

use self::bulk::KeyTables;
use self::subject::ExpectedSubject;
use super::receipt::{IssuerCheck, Trees};
use super::verdict::require;
use super::{Evidence, Format, FormatVerdict, Pins, Statement, VerificationReport, revocation};
use crate::{InputError, Timestamp};

static NO_EXPECTATIONS: LazyLock<Expectations> = LazyLock::new(Expectations::default);

/// Verifies documents of any format. It can be shared between threads.
#[derive(Debug)]
pub struct Verifier<'a> {
    pins: &'a Pins,
    expected: &'a Expectations,
    subject: Option<ExpectedSubject>,
    now: Option<Timestamp>,
    tables: Arc<KeyTables>,
}

impl<'a> Verifier<'a> {
    /// A verifier that trusts `pins`, with no current time and no expectations.
    pub fn new(pins: &'a Pins) -> Self {
        Self::with_tables(pins, pins.issuer_keys().map(|_| Default::default()).collect())
    }

    fn with_tables(pins: &'a Pins, tables: Arc<KeyTables>) -> Self {
        Self { pins, expected: &NO_EXPECTATIONS, subject: None, now: None, tables }
    }

    /// Sets the current time, for the formats and checks that need it.
    #[must_use]
    pub fn at(self, now: impl Into<Timestamp>) -> Self {
        Self { now: Some(now.into()), ..self }
    }

    /// Sets the caller's expectations. Fails if `about` is evidence that is not authentic, or if a
    /// revocation names no target.
    pub fn expecting(self, expected: &'a Expectations) -> Result<Self, InputError> {
        let mut revocations =
            expected.revocations.iter().chain(&expected.trust_receipt.revocation_statements);
        if revocations.any(|statement| revocation::Target::read(statement).is_none()) {
            return Err(InputError::new(
                "a revocation needs a `target_type`, a `target_id` and an `action_hash`",
            ));
        }
        let subject = expected.about.as_ref().map(|about| ExpectedSubject::read(about, self.pins));
        Ok(Self {
            expected,
            subject: subject.transpose().map_err(|error| error.within("about"))?,
            ..self
        })
    }

    /// Runs every check of the document's format, and then those that the expectations add.
    pub fn verify(&self, evidence: &Evidence) -> VerificationReport {
        self.report(evidence, &mut &*self.pins)
    }

    fn report(&self, evidence: &Evidence, issuers: &mut impl IssuerCheck) -> VerificationReport {
        let format = evidence.format;
        let verdict = self.admits(format).and_then(|()| self.examine(evidence, issuers));
        let verdict =
            verdict.unwrap_or_else(|problem| FormatVerdict::refused("expectations", problem));
        VerificationReport::new(format, self.check_revocations(self.check_subject(format, verdict)))
    }

    /// Checks that `format` is acceptable. A format that cannot check one of the expectations is
    /// rejected, so that none is silently ignored.
    fn admits(&self, format: Format) -> Result<(), String> {
        match self.expected.format {
            Some(wanted) => {
                require(format == wanted, format_args!("the expected format is: {wanted}"))?
            }
            None => require(
                format.is_signed(),
                "nothing in this format is signed; name the format to check its form alone",
            )?,
        }
        match self.expected.ignored_by(format) {
            Some(name) => Err(format!("this format cannot meet the expectation `{name}`")),
            None => Ok(()),
        }
    }

    /// Whether the expectations add no checks to a document of `format`.
    fn adds_no_checks_to(&self, format: Format) -> bool {
        self.admits(format).is_ok()
            && self.subject.is_none()
            && self.expected.revocations.is_empty()
    }

    fn trees(&self) -> Trees {
        self.expected.trust_receipt.trees()
    }

    /// Checks that the document is about the subject's action. Formats that name no action are
    /// compared with the subject in `examine` instead.
    fn check_subject(
        &self,
        format: Format,
        verdict: FormatVerdict<Statement>,
    ) -> FormatVerdict<Statement> {
        let Some(subject) = &self.subject else { return verdict };
        if !format.names_an_action() {
            return verdict;
        }
        let verdict = verdict.and("about", |statement| {
            let same = statement.action_hash.is_some()
                && statement.action_hash == subject.statement.action_hash;
            require(same, "it is not about the given action")
        });
        verdict.map(|mut statement| {
            if format != Format::Revocation {
                statement.depends_on.extend(subject.statement.depends_on.iter().cloned());
            }
            if statement.parameters.is_none() {
                statement.about(subject.action())
            } else {
                statement
            }
        })
    }

    /// Checks that no known revocation names anything that the document depends on.
    fn check_revocations(&self, verdict: FormatVerdict<Statement>) -> FormatVerdict<Statement> {
        let known = &self.expected.revocations;
        if known.is_empty() {
            return verdict;
        }
        verdict.and("revocation", |statement| {
            statement
                .depends_on
                .iter()
                .try_for_each(|dependency| dependency.check_not_revoked(known, self.pins, self.now))
        })
    }
}
