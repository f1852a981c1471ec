//! The stored commit: issuing, verifying, revoking and fulfilling it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::COMMIT_MARKER;
use crate::base::Problem;
use crate::base::grant::Amount;
use crate::base::json::Exact;
use crate::base::keys::SigningKey;
use crate::commit::messages::{CommitVerdict, IssueCommit, VerifyCommit};
use crate::evidence::commit::{self, GATE_REF, POLICY_HASH};
use crate::evidence::revocation::{self, Target};
use crate::gate::{RequestView, Status};
use crate::reputation::registry::BehaviorReceipt;
use crate::{
    ActionName, AgentName, CommitId, DelegationId, Digest, InputError, Json, Remark, RequestId,
    Timestamp,
};

const COMMIT_LIFE: Duration = Duration::from_mins(10);

/// A signed decision. The members down to `nonce` are signed. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Commit {
    /// The commit's id.
    pub commit_id: CommitId,
    /// `install`, `connect`, `delegate` or `transact`.
    pub action_type: ActionName,
    /// Who acts.
    pub entity_id: AgentName,
    /// On whose authority.
    pub principal_id: Option<AgentName>,
    /// The other party.
    pub counterparty_entity_id: Option<AgentName>,
    /// The delegation that it was issued under.
    pub delegation_id: Option<DelegationId>,
    /// The decision. Only `allow` permits acting.
    pub decision: CommitDecision,
    /// What the action is about.
    pub scope: Option<Exact>,
    /// The most that it may cost.
    pub max_value_usd: Option<Exact>,
    /// The caller's own members, and the hash of the policy that decided.
    pub context: Option<Exact>,
    /// When it was issued.
    pub created_at: Timestamp,
    /// When it expires, at most ten minutes later.
    pub expires_at: Timestamp,
    /// The id of the signing key.
    pub kid: String,
    /// 32 random bytes.
    pub nonce: String,
    /// Ed25519, in padded base64.
    pub signature: String,
    /// The signer's key, for information only. Never trust it: look up `kid` in pinned keys.
    pub public_key: String,
    /// The commit's status, which is independent of its decision.
    pub status: CommitStatus,
    /// The agent that asked for it, which may be a delegate.
    pub issued_by: Option<AgentName>,
    /// The request that decided it.
    pub request_id: Option<RequestId>,
    /// When it was spent.
    pub spent_at: Option<Timestamp>,
    /// The receipt of what was done under it.
    pub receipt_id: Option<String>,
    /// When the receipt was bound.
    pub fulfilled_at: Option<Timestamp>,
    /// When it was revoked.
    pub revoked_at: Option<Timestamp>,
    /// Why it was revoked.
    pub revoked_reason: Option<Remark>,
}

crate::base::macros::string_enum! {
    /// A commit's decision.
    CommitDecision {
        /// The action may go ahead.
        Allow,
        /// People must sign first. Then ask again.
        Review,
        /// The action may not go ahead.
        Deny,
    }
}

crate::base::macros::string_enum! {
    /// The status of a commit.
    CommitStatus {
        /// It has not expired, been revoked or been fulfilled.
        Active,
        /// A receipt is bound to it.
        Fulfilled,
        /// Withdrawn.
        Revoked,
        /// It is past its expiry time.
        Expired,
        /// There is no such commit. Only a verification returns this.
        NotFound,
    }
}

impl Commit {
    /// Signs the decision on `request`. The commit expires no later than `deadline`, the expiry of
    /// the delegation or the earlier commit that it depends on.
    pub fn issue(
        asked: IssueCommit,
        request: &RequestView,
        commit_id: CommitId,
        nonce: Digest,
        key: &SigningKey,
        now: Timestamp,
        deadline: Option<Timestamp>,
    ) -> Result<Self, InputError> {
        let context =
            asked.context.and_then(|context| context.0.as_object().cloned()).unwrap_or_default();
        let context = context
            .with_some(POLICY_HASH, request.policy_hash.as_ref())
            .with_some(GATE_REF, asked.gate_ref.as_ref());
        let unsigned = Self {
            commit_id,
            action_type: request.action.clone(),
            entity_id: asked.entity_id,
            principal_id: asked.principal_id,
            counterparty_entity_id: asked.counterparty_entity_id,
            delegation_id: request.delegation.clone().or(asked.delegation_id),
            decision: match request.status {
                Status::Succeeded => CommitDecision::Allow,
                Status::Pending => CommitDecision::Review,
                _ => CommitDecision::Deny,
            },
            scope: asked.scope,
            max_value_usd: asked.max_value_usd.map(|amount| Exact(amount.to_number())),
            context: Some(Exact(context.into())),
            created_at: now,
            expires_at: deadline.into_iter().fold(now + COMMIT_LIFE, Ord::min),
            kid: key.public_key().id(),
            nonce: nonce.bare(),
            signature: String::new(),
            public_key: key.public_key().to_raw_base64().unwrap_or_default(),
            status: CommitStatus::Active,
            issued_by: Some(request.agent.clone()),
            request_id: Some(request.id.clone()),
            spent_at: None,
            receipt_id: None,
            fulfilled_at: None,
            revoked_at: None,
            revoked_reason: None,
        };
        Ok(Self { signature: commit::sign(&unsigned.to_json(), key)?, ..unsigned })
    }

    /// The document that verifies offline.
    pub fn to_json(&self) -> Json {
        Json::from_serialize(self).unwrap_or(Json::Null)
    }

    /// The hash of its signed bytes.
    pub fn digest(&self) -> Digest {
        Digest::of(commit::signed_text(&self.to_json()).unwrap_or_default())
    }

    /// The commit with its status at `now`, which may be expired.
    #[must_use]
    pub fn as_of(self, now: Timestamp) -> Self {
        let is_up = self.status == CommitStatus::Active && self.expires_at <= now;
        Self { status: if is_up { CommitStatus::Expired } else { self.status }, ..self }
    }

    /// Whether `agent` asked for the commit, or is its entity or its principal.
    pub fn belongs_to(&self, agent: &AgentName) -> bool {
        [Some(&self.entity_id), self.issued_by.as_ref(), self.principal_id.as_ref()]
            .contains(&Some(agent))
    }

    /// Whether `asked` is for the same action, under the same delegation if it names one.
    pub fn is_for(&self, asked: &IssueCommit) -> bool {
        let same = |asked: Json| commit::arguments(&asked) == commit::arguments(&self.to_json());
        self.action_type.as_str() == asked.action_type
            && Json::from_serialize(asked).is_ok_and(same)
            && asked.delegation_id.as_ref().is_none_or(|id| Some(id) == self.delegation_id.as_ref())
    }

    /// Checks whether the commit permits the action in `asked`. `objection` is a further reason
    /// against it that only the issuing gate knows.
    pub fn judge(&self, asked: &VerifyCommit, objection: Option<&'static str>) -> CommitVerdict {
        fn differs<T: PartialEq>(asked: Option<&T>, own: Option<&T>) -> bool {
            asked.is_some() && asked != own
        }
        let limit = self.max_value_usd.as_ref().and_then(|limit| Amount::try_from(&limit.0).ok());
        let context =
            self.context.as_ref().map(|context| context.0.without(&[GATE_REF, POLICY_HASH]));
        let status = self.status.to_string();
        let decision = self.decision.to_string();
        let failures = [
            (status.as_str(), self.status != CommitStatus::Active),
            (objection.unwrap_or_default(), objection.is_some()),
            (&format!("decision_{decision}"), self.decision != CommitDecision::Allow),
            ("already_spent", self.spent_at.is_some()),
            ("action_type_mismatch", differs(asked.action_type.as_ref(), Some(&self.action_type))),
            ("entity_mismatch", differs(asked.entity_id.as_ref(), Some(&self.entity_id))),
            (
                "counterparty_mismatch",
                differs(
                    asked.counterparty_entity_id.as_ref(),
                    self.counterparty_entity_id.as_ref(),
                ),
            ),
            ("scope_mismatch", differs(asked.scope.as_ref(), self.scope.as_ref())),
            (
                "principal_mismatch",
                differs(asked.principal_id.as_ref(), self.principal_id.as_ref()),
            ),
            (
                "context_mismatch",
                differs(asked.context.as_ref().map(|context| &context.0), context.as_ref()),
            ),
            ("value_exceeded", asked.value_usd > limit),
        ];
        let reasons = Vec::from_iter(
            failures.into_iter().filter(|(_, failed)| *failed).map(|(reason, _)| reason.to_owned()),
        );
        CommitVerdict {
            valid: reasons.is_empty(),
            status: self.status,
            decision: Some(self.decision),
            expires_at: Some(self.expires_at),
            reasons,
        }
    }

    /// The commit, marked as spent.
    #[must_use]
    pub fn spent(self, now: Timestamp) -> Self {
        Self { spent_at: Some(now), ..self }
    }

    /// Revokes an active commit that has not been spent.
    pub fn revoke(&mut self, reason: Remark, now: Timestamp) -> Result<(), Problem> {
        if self.status != CommitStatus::Active {
            return Err(self.wrong_status("invalid_state_transition"));
        }
        if self.spent_at.is_some() {
            return Err(Problem::new(409, "invalid_state_transition", "the commit has been spent"));
        }
        self.status = CommitStatus::Revoked;
        self.revoked_at = Some(now);
        self.revoked_reason = Some(reason);
        Ok(())
    }

    /// Erases the details of the action. The signature goes too, since it could confirm a guess at
    /// them.
    pub fn erase(&mut self) {
        self.scope = None;
        self.context = None;
        self.max_value_usd = None;
        self.counterparty_entity_id = None;
        self.revoked_reason = None;
        self.signature.clear();
    }

    /// Whether the commit has been erased.
    pub fn is_erased(&self) -> bool {
        self.signature.is_empty()
    }

    /// The signed statement of its revocation, if it was revoked.
    pub fn revocation(&self, revoker: &SigningKey) -> Option<Json> {
        let target = Target::commit(self.commit_id.as_str(), self.digest());
        let reason = self.revoked_reason.as_ref();
        Some(revocation::issue(&target, self.revoked_at?, reason.map(Remark::as_str), revoker))
    }

    /// Refuses unless the commit is an active `allow`, to which a receipt can be bound.
    pub fn require_unfulfilled(&self) -> Result<(), Problem> {
        match (self.status, self.decision) {
            (CommitStatus::Active, CommitDecision::Allow) => Ok(()),
            (CommitStatus::Active, _) => {
                Err(Problem::new(409, "invalid_state_for_receipt", "the commit allowed nothing"))
            }
            (CommitStatus::Expired, _) => Err(self.wrong_status("commit_expired")),
            _ => Err(self.wrong_status("invalid_state_for_receipt")),
        }
    }

    /// Binds the receipt of `run`, which must be a successful run by one of the commit's agents,
    /// begun after the commit was issued.
    pub fn fulfil(&mut self, run: &RequestView, now: Timestamp) -> Result<(), Problem> {
        self.require_unfulfilled()?;
        let mut args = run.parameters.iter().flat_map(|parameters| parameters.root().members());
        let is_later_run = run.consumed_at >= Some(self.created_at)
            && !args.any(|(name, _)| name == COMMIT_MARKER.0);
        if run.status != Status::Succeeded || !is_later_run || !self.belongs_to(&run.agent) {
            let detail = "receipt_id must be that of a run by the commit's agent that has succeeded since it was issued";
            return Err(Problem::new(409, "invalid_receipt", detail).with("field", "receipt_id"));
        }
        self.bind(run.id.as_str(), now);
        Ok(())
    }

    /// Binds a behavioural receipt, which must be between the commit's parties and no older than
    /// the commit.
    pub fn fulfil_with_behavioural_receipt(
        &mut self,
        receipt: &BehaviorReceipt,
        now: Timestamp,
    ) -> Result<(), Problem> {
        self.require_unfulfilled()?;
        let is_between = receipt.concerns(&self.entity_id)
            && self.counterparty_entity_id.iter().all(|other| receipt.concerns(other));
        if !is_between || receipt.observation.at < self.created_at {
            let detail =
                "receipt_id must be between the commit's parties, and later than the commit";
            return Err(Problem::new(409, "invalid_receipt", detail).with("field", "receipt_id"));
        }
        self.bind(receipt.id.as_str(), now);
        Ok(())
    }

    fn bind(&mut self, receipt: &str, now: Timestamp) {
        self.status = CommitStatus::Fulfilled;
        self.fulfilled_at = Some(now);
        self.receipt_id = Some(receipt.to_owned());
    }

    fn wrong_status(&self, code: &str) -> Problem {
        Problem::new(409, code, format!("the commit's status is {}", self.status))
    }
}
