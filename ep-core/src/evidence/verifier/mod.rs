//! The one way in: any document, under one set of pins and expectations.

mod bulk;
mod composite;
mod dispatch;
mod expectations;
mod subject;

use std::sync::{LazyLock, OnceLock};

pub use expectations::Expectations;

use self::subject::Subject;
use super::receipt::{Issuers, Trees};
use super::verdict::require;
use super::{Evidence, Format, Pins, Statement, Verdict, VerificationReport, revocation};
use crate::base::keys::PreparedKey;
use crate::{InputError, Timestamp};

static NO_EXPECTATIONS: LazyLock<Expectations> = LazyLock::new(Expectations::default);

/// Verifies documents of any format. It can be shared between threads.
#[derive(Debug)]
pub struct Verifier<'a> {
    pins: &'a Pins,
    expected: &'a Expectations,
    subject: Option<Subject>,
    now: Option<Timestamp>,
    /// One for each issuer key, made when bulk work first needs it.
    prepared: Vec<OnceLock<Option<PreparedKey>>>,
}

impl<'a> Verifier<'a> {
    /// A verifier that trusts `pins`, and knows nothing else.
    pub fn new(pins: &'a Pins) -> Self {
        let prepared = pins.issuer_keys().map(|_| OnceLock::new()).collect();
        Self { pins, expected: &NO_EXPECTATIONS, subject: None, now: None, prepared }
    }

    /// Gives it the time, for the formats and gates that need one.
    #[must_use]
    pub fn at(self, now: impl Into<Timestamp>) -> Self {
        Self { now: Some(now.into()), ..self }
    }

    /// Gives it the caller's expectations. It is an error if `about` is evidence that is not
    /// authentic, or if a revocation names no target.
    pub fn expecting(self, expected: &'a Expectations) -> Result<Self, InputError> {
        let mut revocations =
            expected.revocations.iter().chain(&expected.trust_receipt.revocation_statements);
        if revocations.any(|statement| revocation::Target::read(statement).is_none()) {
            return Err(InputError::new(
                "a revocation needs a `target_type`, a `target_id` and an `action_hash`",
            ));
        }
        let subject = expected.about.as_ref().map(|about| Subject::read(about, self.pins));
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

    fn report(&self, evidence: &Evidence, issuers: &mut impl Issuers) -> VerificationReport {
        let format = evidence.format;
        let verdict = self.admits(format).and_then(|()| self.examine(evidence, issuers));
        let verdict = verdict.unwrap_or_else(|problem| Verdict::refused("expectations", problem));
        VerificationReport {
            format,
            verdict: self.unless_revoked(self.tied_to_subject(format, verdict)),
        }
    }

    /// An expectation that a format has no way to meet refuses it, and is never passed over.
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
        self.expected
            .unread_by(format)
            .map_or(Ok(()), |name| Err(format!("this format cannot meet the expectation `{name}`")))
    }

    fn asks_nothing_of(&self, format: Format) -> bool {
        self.admits(format).is_ok()
            && self.subject.is_none()
            && self.expected.revocations.is_empty()
    }

    fn trees(&self) -> Trees {
        self.expected.trust_receipt.trees()
    }

    /// The formats that name no action are tied to the subject when they are examined.
    fn tied_to_subject(&self, format: Format, verdict: Verdict<Statement>) -> Verdict<Statement> {
        let Some(subject) = self.subject.as_ref().filter(|_| format.names_an_action()) else {
            return verdict;
        };
        let same = |says: &Statement| {
            says.action_hash.is_some() && says.action_hash == subject.statement.action_hash
        };
        verdict.and("about", |says| require(same(says), "it is not about the given action")).map(
            |mut says| {
                if format != Format::Revocation {
                    says.rests_on.extend(subject.statement.rests_on.iter().cloned());
                }
                if says.parameters.is_none() { says.about(subject.action()) } else { says }
            },
        )
    }

    fn unless_revoked(&self, verdict: Verdict<Statement>) -> Verdict<Statement> {
        let known = &self.expected.revocations;
        if known.is_empty() {
            return verdict;
        }
        verdict.and("revocation", |says| {
            says.rests_on.iter().try_for_each(|footing| footing.stands(known, self.pins, self.now))
        })
    }
}
