//! Decides whether an authentic document authorizes a given action at a given time.

use std::time::Duration;

use super::{Statement, VerifiedApprover};
use crate::base::action::Parameters;
use crate::base::keys::{KeyClass, Secret};
use crate::{Action, Digest, Timestamp};

/// How far a verifier's clock may be behind the issuer's.
const CLOCK_SKEW: Duration = Duration::from_mins(1);

/// What a relying party requires of a document, besides matching the action.
///
/// There is no default, because the caller must choose whether expiry is checked.
#[derive(Debug, Clone)]
pub struct Demands {
    /// The time at which the authorization must be valid. With `None`, expiry is not checked.
    pub now: Option<Timestamp>,
    /// The maximum age of the authorization. It also sets a deadline for a document that has none.
    pub max_age: Option<Duration>,
    /// How many distinct people must have signed.
    pub approvals: usize,
    /// Whether only passkey approvals count. If so, at least one is required.
    pub passkey_only: bool,
    /// The agent that must have made the request.
    pub agent: Option<String>,
    /// The relying party's own name. A document that names an audience authorizes only that
    /// audience.
    pub audience: Option<String>,
    /// The hash of the policy that must have made the decision.
    pub policy_hash: Option<Digest>,
    /// The request's key for its secret arguments, which the gate gives to the initiator.
    pub secret_key: Option<Secret>,
}

impl Demands {
    /// Demands for acting on a document: the authorization must still be valid at `now`.
    pub fn at(now: impl Into<Timestamp>) -> Self {
        Self { now: Some(now.into()), ..Self::at_any_time() }
    }

    /// Demands for auditing a document: the authorization may have expired.
    pub fn at_any_time() -> Self {
        Self {
            now: None,
            max_age: None,
            approvals: 0,
            passkey_only: false,
            agent: None,
            audience: None,
            policy_hash: None,
            secret_key: None,
        }
    }

    pub(super) fn check(
        &self,
        statement: &Statement,
        action: &Action,
    ) -> Result<(), NotAuthorized> {
        demand(statement.grants, NotAuthorized::NoGrant)?;
        self.same_action(statement, action)?;
        let agent = self.agent.is_none() || self.agent == statement.agent;
        demand(agent, NotAuthorized::OtherAgent)?;
        let audience = statement.audience.iter().map(|audience| audience.as_str());
        demand(audience.eq(self.audience.as_deref().map(Some)), NotAuthorized::OtherAudience)?;
        let policy = self.policy_hash.is_none() || self.policy_hash == statement.policy_hash;
        demand(policy, NotAuthorized::OtherPolicy)?;

        let counts = |signer: &&VerifiedApprover| {
            !self.passkey_only || signer.key_class == KeyClass::Passkey
        };
        let found = statement.approvals.iter().filter(counts).count();
        let needed = self.approvals.max(self.passkey_only.into());
        demand(found >= needed, NotAuthorized::TooFewApprovals { needed, found })?;
        self.in_time(statement)
    }

    fn same_action(&self, statement: &Statement, action: &Action) -> Result<(), NotAuthorized> {
        let parameters = statement.parameters.as_ref().ok_or(NotAuthorized::OnlyAHash)?;
        let named = statement.action.as_deref() == Some(action.name().as_str());
        demand(named, NotAuthorized::OtherAction)?;
        demand(
            self.secret_key.is_some() || !parameters.has_secrets(),
            NotAuthorized::SecretKeyNeeded,
        )?;
        demand(
            parameters.matches(action.args(), self.secret_key.as_ref()),
            NotAuthorized::OtherArguments,
        )?;
        demand(
            Parameters::is_context_of(statement.context.as_ref(), action),
            NotAuthorized::OtherContext,
        )?;
        demand(statement.command.as_ref() == action.command(), NotAuthorized::OtherCommand)
    }

    fn in_time(&self, statement: &Statement) -> Result<(), NotAuthorized> {
        let Some(now) = self.now else {
            return demand(self.max_age.is_none(), NotAuthorized::AgeUnknown);
        };
        if let Some(from) = statement.at.filter(|from| now + CLOCK_SKEW < *from) {
            return Err(NotAuthorized::NotYet { from });
        }
        let age_limit = match self.max_age {
            Some(age) => Some(statement.at.ok_or(NotAuthorized::AgeUnknown)? + age),
            None => None,
        };
        let deadline = age_limit.into_iter().chain(statement.expires_at).min();
        let deadline = deadline.ok_or(NotAuthorized::NoDeadline)?;
        demand(now <= deadline, NotAuthorized::Expired { deadline })
    }
}

fn demand(holds: bool, refusal: NotAuthorized) -> Result<(), NotAuthorized> {
    if holds { Ok(()) } else { Err(refusal) }
}

/// Why a document does not authorize an action.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum NotAuthorized {
    #[error("the document is not authentic")]
    NotAuthentic,
    #[error(
        "the document does not record permission to act; it may be of a refusal, or of a gate that only observed"
    )]
    NoGrant,
    #[error("it holds only the hash of its action; give the action that it is about")]
    OnlyAHash,
    #[error("it is for an action of another name")]
    OtherAction,
    #[error("it is for other arguments")]
    OtherArguments,
    #[error("its context is not the one that is given")]
    OtherContext,
    #[error("it is for another command, directory or script")]
    OtherCommand,
    #[error("it holds secret arguments, which can be compared only with the request's secret key")]
    SecretKeyNeeded,
    #[error("another agent asked for it")]
    OtherAgent,
    #[error("its audience is not the one that is demanded")]
    OtherAudience,
    #[error("it does not name the policy that is demanded")]
    OtherPolicy,
    #[error("it holds {found} of the {needed} verified approvals that are demanded")]
    TooFewApprovals { needed: usize, found: usize },
    #[error("it is dated {from}, which is still to come")]
    NotYet { from: Timestamp },
    #[error("its permission ran out at {deadline}")]
    Expired { deadline: Timestamp },
    #[error("it has no deadline, and no maximum age is demanded")]
    NoDeadline,
    #[error("a maximum age is demanded, but the document or the question has no time")]
    AgeUnknown,
}
