//! The `.ttp` trust file: its data model, its parser and its errors.

mod blocks;
mod fields;
mod syntax;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use self::fields::ErrorCollector;
use super::{Rate, RuntimeDecision, TrustPattern};
use crate::base::error::input::line_and_column;
use crate::base::macros::string_enum;
use crate::base::visible::Quoted;
use crate::{InputError, Timestamp};

/// A parsed and validated `.ttp` file, in either the long or the compact form.
#[derive(Debug)]
pub struct TrustFile {
    pub(crate) subjects: BTreeSet<String>,
    pub(crate) claims: Vec<TrustClaim>,
    pub(crate) proofs: Vec<TrustRule>,
    pub(crate) contexts: Vec<AuthorityContext>,
    pub(crate) delegations: Vec<TrustDelegation>,
    pub(crate) policies: Vec<PolicyBlock>,
}

/// A `trust` block: an issuer's score for a subject.
#[derive(Debug)]
pub(crate) struct TrustClaim {
    pub(crate) subject: String,
    pub(crate) issuer: String,
    pub(crate) score: f64,
    pub(crate) issued_at: Option<Timestamp>,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) curve: Option<DecayCurve>,
    pub(crate) scope: Vec<TrustPattern>,
}

/// A claim's `decay`: the score's distance above `minimum` halves every `half_life`.
#[derive(Debug)]
pub(crate) struct DecayCurve {
    pub(crate) model: String,
    pub(crate) half_life: Duration,
    pub(crate) minimum: f64,
}

/// The requirements that a `proof` or `policy` block places on a claim.
#[derive(Debug)]
pub(crate) struct TrustRule {
    pub(crate) name: String,
    pub(crate) subject: Option<String>,
    pub(crate) required: f64,
    pub(crate) mode: String,
    pub(crate) freshness: Option<Duration>,
    pub(crate) allowed_issuers: Option<Vec<String>>,
    /// The decision for a score below `required`. By default, its band decides.
    pub(crate) on_below: Option<RuntimeDecision>,
    pub(crate) rate: Option<Rate>,
}

/// A `policy` block: a rule for the actions that match a pattern.
#[derive(Debug)]
pub(crate) struct PolicyBlock {
    pub(crate) action: TrustPattern,
    pub(crate) rule: TrustRule,
}

/// An `authority_context` block: requires a proof for an action or a resource.
#[derive(Debug)]
pub(crate) struct AuthorityContext {
    pub(crate) name: String,
    pub(crate) action: Option<TrustPattern>,
    pub(crate) resource: Option<String>,
    /// The index in [`TrustFile::proofs`] of the proof that this context requires.
    pub(crate) proof: Option<usize>,
}

/// A `delegation` block: one subject lets another use its claim, within limits.
#[derive(Debug)]
pub(crate) struct TrustDelegation {
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) issuer: String,
    pub(crate) scope: Vec<TrustPattern>,
    pub(crate) max_score: f64,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) is_transferable: bool,
}

/// The number of blocks of each kind in a valid trust file, and its warnings.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "each counts its kind of block")]
pub struct FileSummary {
    pub subjects: usize,
    pub trust_claims: usize,
    pub proofs: usize,
    pub authority_contexts: usize,
    pub delegations: usize,
    pub policies: usize,
    /// Things that are valid, but may not do what the author meant.
    pub warnings: Vec<String>,
}

/// Why a trust file cannot be parsed or evaluated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
pub struct TrustError {
    /// A stable code for programs to match on.
    #[serde(rename = "error")]
    pub code: TrustErrorCode,
    /// A description for people.
    pub message: String,
    /// The line of the error, counted from 1.
    pub line: Option<usize>,
    /// The column of the error, in characters, counted from 1.
    pub column: Option<usize>,
}

string_enum! {
    "SCREAMING_SNAKE_CASE";

    /// The kinds of [`TrustError`].
    #[expect(missing_docs, reason = "each name says it")]
    TrustErrorCode {
        InvalidArgument,
        FileNotFound,
        SyntaxError,
        Duplicate,
        UnknownField,
        MissingSubject,
        MissingTrust,
        MissingProof,
        InvalidReference,
        InvalidValue,
        UnsupportedProofMode,
        UnsupportedDecayModel,
    }
}

impl TrustFile {
    /// The maximum size of a trust file.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Parses and validates a trust file. An error gives the line and the column.
    pub fn parse(text: &str) -> Result<Self, TrustError> {
        let error_at = |code: TrustErrorCode, offset, problem| {
            let (line, column) = line_and_column(text, offset);
            TrustError { line: Some(line), column: Some(column), ..code.because(problem) }
        };
        if text.len() > Self::MAX_BYTES {
            return Err(TrustErrorCode::SyntaxError
                .because(format_args!("a file is at most {} bytes", Self::MAX_BYTES)));
        }
        let blocks = syntax::blocks(text)
            .map_err(|error| error_at(TrustErrorCode::SyntaxError, error.offset, error.message))?;
        let errors = ErrorCollector::default();
        let file = blocks::read(&blocks, &errors);
        match errors.first() {
            Some(error) => Err(error_at(error.code, error.offset, error.problem)),
            None => Ok(file),
        }
    }

    /// Counts the file's blocks, and lists its warnings.
    pub fn summary(&self) -> FileSummary {
        FileSummary {
            subjects: self.subjects.len(),
            trust_claims: self.claims.len(),
            proofs: self.proofs.len(),
            authority_contexts: self.contexts.len(),
            delegations: self.delegations.len(),
            policies: self.policies.len(),
            warnings: self.warnings(),
        }
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut warn = |holds: bool, kind, name: &str, problem| {
            if holds {
                warnings.push(format!("{kind} {} {problem}", Quoted(name)));
            }
        };
        let mut scopes = HashMap::<&str, HashSet<String>>::new();
        for claim @ TrustClaim { subject, .. } in &self.claims {
            let mut warn = |holds, problem| warn(holds, "the trust of", subject, problem);
            warn(scopes.contains_key(subject.as_str()), "is claimed more than once");
            warn(
                claim.issued_at.is_none(),
                "is undated, so it needs --issued-at or an attestation",
            );
            warn(claim.scope.is_empty(), "has no scope, so it covers no action");
            warn(
                claim.curve.as_ref().is_some_and(|curve| !curve.is_supported()),
                "has an unsupported decay model",
            );
            scopes
                .entry(subject)
                .or_default()
                .extend(claim.scope.iter().map(TrustPattern::to_string));
        }
        let is_outside = |subject: &str, wanted: &TrustPattern| {
            let wanted = wanted.to_string();
            let prefixes =
                wanted.match_indices('.').take(64).filter_map(|(dot, _)| wanted.get(..=dot));
            let mut covering = prefixes.chain([""]).map(|prefix| format!("{prefix}*"));
            !scopes.get(subject).is_some_and(|held| {
                held.contains(&wanted) || covering.any(|each| held.contains(&each))
            })
        };
        for rule in self.proofs.iter().chain(self.policies.iter().map(|policy| &policy.rule)) {
            warn(rule.mode != TrustRule::MODE, "the rule", &rule.name, "has an unsupported mode");
        }
        for TrustDelegation { name, from, scope, .. } in &self.delegations {
            warn(
                scope.iter().any(|each| is_outside(from, each)),
                "the delegation",
                name,
                "goes outside its giver's scope",
            );
        }
        for AuthorityContext { name, action, proof, .. } in &self.contexts {
            let subject = proof.and_then(|index| self.proofs.get(index)?.subject.as_deref());
            let is_outside = subject
                .zip(action.as_ref())
                .is_some_and(|(subject, action)| is_outside(subject, action));
            warn(is_outside, "the context", name, "is for an action outside its subject's scope");
        }
        warnings
    }
}

impl TrustRule {
    /// The only proof mode that the protocol defines.
    pub(crate) const MODE: &str = "cleartext-dev";
}

impl DecayCurve {
    /// Whether the model is known. `linear` and `exponential` both select the half-life curve.
    pub(crate) fn is_supported(&self) -> bool {
        ["linear", "exponential"].contains(&self.model.as_str())
    }
}

impl TrustErrorCode {
    /// Builds an error with this code, and no line or column.
    pub fn because(self, message: impl Display) -> TrustError {
        TrustError { code: self, message: message.to_string(), line: None, column: None }
    }
}

impl Display for TrustError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.line.zip(self.column) {
            write!(f, "line {line}, column {column}: ")?;
        }
        write!(f, "{} ({})", self.message, self.code)
    }
}

impl From<TrustError> for InputError {
    fn from(error: TrustError) -> Self {
        Self::new(error)
    }
}
