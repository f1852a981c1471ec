use std::fmt::Display;

use serde::Serialize;

use super::Format;
use crate::action::{Command, Parameters};
use crate::keys::{KeyClass, Secret};
use crate::{Action, Json, Timestamp};

/// What verification found. It has no truth value of its own: ask one of the two questions.
#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Report {
    valid: bool,
    format: Format,
    checks: Vec<Check>,
    statement: Option<Statement>,
}

impl Report {
    /// Keeps `statement` only if every check passed, so that nothing unverified can be read.
    pub(super) fn new(format: Format, checks: Vec<Check>, statement: Option<Statement>) -> Self {
        let valid = checks.iter().all(|check| check.passed);
        Self { valid, format, checks, statement: statement.filter(|_| valid) }
    }

    /// Whether the document is authentic. A refusal can be, and so can a receipt for another action.
    pub fn valid(&self) -> bool {
        self.valid
    }

    /// The kind of document.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Every check that was run.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// What the document says, if it is authentic.
    pub fn statement(&self) -> Option<&Statement> {
        self.statement.as_ref()
    }

    /// Whether the document is authentic and authorized exactly `action`. It does not prevent
    /// reuse: remember [`Statement::id`] if one receipt must buy one effect.
    pub fn authorizes(&self, action: &Action) -> Result<(), NotAuthorized> {
        self.authorizes_with(action, &Demands::default())
    }

    /// [`Report::authorizes`], with the caller's own further requirements.
    pub fn authorizes_with(&self, action: &Action, demands: &Demands) -> Result<(), NotAuthorized> {
        let statement = self.statement.as_ref().ok_or(NotAuthorized::NotAuthentic)?;
        if !statement.grants {
            return Err(NotAuthorized::NoGrant);
        }
        if statement.action.as_deref() != Some(action.name().as_str()) {
            return Err(NotAuthorized::OtherAction);
        }
        let parameters = statement.parameters.as_ref().ok_or(NotAuthorized::OtherArguments)?;
        if parameters.has_secrets() && demands.secret_key.is_none() {
            return Err(NotAuthorized::SecretKeyNeeded);
        }
        if !parameters.matches(action.args(), demands.secret_key.as_ref()) {
            return Err(NotAuthorized::OtherArguments);
        }
        if statement.command.as_ref() != action.command() {
            return Err(NotAuthorized::OtherCommand);
        }
        let counts =
            |signer: &&Signer| !demands.passkey_only || signer.key_class == KeyClass::Passkey;
        let found = statement.approvals.iter().filter(counts).count();
        let needed = demands.approvals.max(demands.passkey_only.into());
        if found < needed {
            return Err(NotAuthorized::TooFewApprovals { needed, found });
        }
        Ok(())
    }
}

/// One check. Its name is the protocol's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Such as `signature` or `inclusion`.
    pub name: &'static str,
    /// Whether it holds.
    pub passed: bool,
    /// If not, why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Check {
    pub(super) fn new(name: &'static str, result: Result<(), impl Display>) -> Self {
        Self {
            name,
            passed: result.is_ok(),
            problem: result.err().map(|problem| problem.to_string()),
        }
    }
}

/// What an authentic document says. Its texts are the issuer's: escape them for display.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// The receipt's id.
    pub id: Option<String>,
    /// Whether it records leave to act, as opposed to a refusal or anything else.
    pub grants: bool,
    /// The action's name.
    pub action: Option<String>,
    /// The action's arguments.
    pub parameters: Option<Parameters>,
    /// The action's command.
    pub command: Option<Command>,
    /// Who asked.
    pub agent: Option<String>,
    /// The distinct people whose own signatures were verified. Mere claims are not listed.
    pub approvals: Vec<Signer>,
    /// When the leave was spent, or the refusal given.
    pub at: Option<Timestamp>,
    /// A refusal's reason.
    pub reason: Option<String>,
}

impl Statement {
    /// Reads a bound action. One whose command cannot be understood grants nothing.
    pub(super) fn about(action: &Json, id: &Json, grants: bool) -> Self {
        let command = action.member("command").map(Json::to_typed).transpose();
        Self {
            id: id.as_parsed(),
            grants: grants && command.is_ok(),
            action: action.get("action_type").as_parsed(),
            parameters: Parameters::of_receipt(action),
            command: command.unwrap_or_default(),
            agent: action.get("initiator").as_parsed(),
            ..Self::default()
        }
    }
}

/// A person whose approval verified under a pinned key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Signer {
    /// Who.
    pub approver: String,
    /// The class that the pins give the key.
    pub key_class: KeyClass,
    /// When, by the log's account.
    pub signed_at: Option<Timestamp>,
    /// What they wrote, which their signature covers.
    pub comment: Option<String>,
}

/// What a relying party asks beyond the action itself.
#[derive(Debug, Clone, Default)]
pub struct Demands {
    /// How many distinct people must have signed.
    pub approvals: usize,
    /// Count passkeys only, and need at least one.
    pub passkey_only: bool,
    /// The request's key for its secret arguments, which the gate gives to the initiator.
    pub secret_key: Option<Secret>,
}

/// Why a document does not authorize an action.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum NotAuthorized {
    #[error("the document is not authentic")]
    NotAuthentic,
    #[error("the document does not record leave to act")]
    NoGrant,
    #[error("it is for an action of another name")]
    OtherAction,
    #[error("it is for other arguments")]
    OtherArguments,
    #[error("it is for another command or directory")]
    OtherCommand,
    #[error("it holds secret arguments, which can be compared only with the request's secret key")]
    SecretKeyNeeded,
    #[error("it holds {found} of the {needed} verified approvals that are demanded")]
    TooFewApprovals { needed: usize, found: usize },
}
