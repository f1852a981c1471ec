//! A request as callers and pages see it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::request::State;
use super::{Doubt, GateKey, RecentSuccess, Request, Roster, Status};
use crate::base::Requirement;
use crate::base::action::{Action, BoundAction, Command, Parameters, with_plain_numbers};
use crate::base::keys::{KeyClass, Secret};
use crate::base::visible::Quoted;
use crate::policy::Finding;
use crate::policy::assessment::Assessment;
use crate::{
    ActionName, AgentName, ApproverId, Code, DelegationId, Digest, Refusal, Remark, RequestId,
    SignoffId, Timestamp,
};

/// A request at one moment. `Display` says in a few sentences where it stands and what to do.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct RequestView {
    /// Its id.
    pub id: RequestId,
    /// The action's name.
    pub action: ActionName,
    /// Where it stands.
    pub status: Status,
    /// Who asked.
    pub agent: AgentName,
    /// The arguments, secrets hidden. Absent if the policy was unreadable.
    #[serde(default, with = "with_plain_numbers")]
    #[schemars(with = "Option<Parameters>")]
    pub parameters: Option<Parameters>,
    /// The command, if the action is one.
    pub command: Option<Command>,
    /// The digest that signatures and the receipt hold.
    pub action_hash: Digest,
    /// When it was made.
    pub requested_at: Timestamp,
    /// The deadline for signing and consuming.
    pub expires_at: Timestamp,
    /// When it was consumed.
    pub consumed_at: Option<Timestamp>,
    /// When it was stopped, or its outcome was last given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// It was consumed under `repeatable` rules, so no later request depends on how it ends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_repeatable: bool,
    /// The version of the policy behind its terms.
    pub policy_hash: Option<Digest>,
    /// How each rule that names the action fared.
    pub rules: Vec<Finding>,
    /// Who must sign.
    pub requirements: Vec<Requirement>,
    /// Who has.
    pub approvals: Vec<ApprovalView>,
    /// Earlier runs that may have taken effect.
    pub doubts: Vec<Doubt>,
    /// While it is pending: a run of the same action that has just succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recent_success: Option<RecentSuccess>,
    /// Once it is consumed: a key that is the same for a doubtful run and all its retries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// The retry that began while this run's holder was silent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retried_by: Option<RequestId>,
    /// Its receipt was handed out while its outcome was open, so its holder cannot give it back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_receipt_issued: bool,
    /// The delegation that it draws on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegation: Option<DelegationId>,
    /// Why delegations that might have covered it do not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside_delegations: Vec<String>,
    /// It is outside the delegation that it names, and so is signed as an exception.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exceeds_delegation: bool,
    /// What trust, the chain and the consequence say of it, if the gate has a `.ttp` file or a map.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Box<Assessment>>,
    /// What last kept it from running, though it needs no more signatures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Refusal>,
    /// The page on which people decide, if any were needed.
    pub url: Option<String>,
    /// It is pending, and too few of those who may sign are enrolled.
    pub needs_enrolment: bool,
    /// What it waits for, or why it was stopped. `None` if it is approved or was consumed.
    pub refusal: Option<Refusal>,
    /// The comment on a rejection, or the note on an outcome.
    pub comment: Option<Remark>,
    /// What the agent wrote for the approvers. They do not sign it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Remark>,
    /// For the initiator only: with it, a receipt's secret arguments can be compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_key: Option<Secret>,
    /// While it runs, the hash of its lease. By this a caller tells its own grant from another's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease_hash: Option<Digest>,
    /// Its newest ledger entry. It changes with its status, its signatures and who must sign.
    pub revision: u64,
}

/// One person's signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct ApprovalView {
    /// Who.
    pub approver: ApproverId,
    /// With what.
    pub key_class: KeyClass,
    /// When.
    pub signed_at: Timestamp,
    /// Their words for the agent.
    pub comment: Option<Remark>,
}

impl Request {
    /// What anyone who may read it sees. `roster` matters only while it is pending.
    pub fn view(&self, url: Option<String>, roster: &Roster) -> RequestView {
        let status = self.status();
        let (consumed_at, ended_at, comment) = match &self.state {
            State::Open => (None, None, None),
            State::Consumed(run) => (Some(run.consumed_at), run.settled_at, run.note.clone()),
            State::Ended { comment, at, .. } => (None, Some(*at), comment.clone()),
        };
        let run = self.run();
        let approvals = self.approvals.iter().map(|approval| ApprovalView {
            approver: approval.approver.clone(),
            key_class: approval.key_class,
            signed_at: approval.signed_at,
            comment: approval.comment.clone(),
        });
        RequestView {
            id: self.id().clone(),
            action: self.action.name.clone(),
            status,
            agent: self.action.agent.clone(),
            parameters: self.action.parameters.clone(),
            command: self.action.command.clone(),
            action_hash: self.action_hash,
            requested_at: self.action.requested_at,
            expires_at: self.expires_at,
            consumed_at,
            ended_at,
            is_repeatable: run.is_some_and(|run| run.repeatable && run.once.is_empty()),
            policy_hash: self.terms.policy_hash,
            rules: self.terms.findings.clone(),
            requirements: self.terms.requirements.clone(),
            approvals: approvals.collect(),
            doubts: self.terms.doubts.clone(),
            recent_success: None,
            idempotency_key: self.idempotency_key().map(ToString::to_string),
            retried_by: run.and_then(|run| run.retried_by.clone()),
            is_receipt_issued: run.is_some_and(|run| run.is_receipt_issued),
            delegation: self.terms.delegation.clone(),
            outside_delegations: self.terms.misses.clone(),
            exceeds_delegation: self.terms.exceeds_delegation,
            assessment: self.terms.assessment.clone(),
            held: if matches!(self.state, State::Open) { self.terms.held.clone() } else { None },
            url,
            needs_enrolment: status == Status::Pending
                && !self.terms.can_be_met(roster, &self.action.agent),
            refusal: if consumed_at.is_none() { self.refusal() } else { None },
            comment,
            note: self.options.note.clone(),
            secret_key: None,
            lease_hash: self.lease_hash(),
            revision: self.last_entry.unwrap_or_default(),
        }
    }

    /// Why it cannot be consumed as it stands.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        let name = &self.action.name;
        match &self.state {
            State::Ended { refusal, .. } => Some(refusal.clone()),
            State::Consumed(run) => Some(already_consumed(self.id(), run.status())),
            State::Open => {
                let unmet = self
                    .terms
                    .unmet(&self.approvals)
                    .map(|rule| format!("{rule} (rule {})", Quoted(&rule.rule)));
                let people = unmet.reduce(|first, second| format!("{first} and by {second}"))?;
                let why = (self.terms.doubts.last().map(Doubt::to_string))
                    .or_else(|| self.terms.misses.first().cloned())
                    .or_else(|| self.terms.problem());
                let why = why.map(|why| format!(": {why}")).unwrap_or_default();
                Some(Code::Pending.because(format!("{name} must be signed by {people}{why}")))
            }
        }
    }
}

fn already_consumed(id: &RequestId, status: Status) -> Refusal {
    match status {
        Status::Running => Code::InProgress.because(format!("{id} is running now")),
        Status::NotExecuted => Code::AlreadyDone
            .because(format!("{id} was used but had no effect, so a new call may ask again")),
        _ => Code::AlreadyDone.because(format!("{id} was already used; its status is {status}")),
    }
}

impl RequestView {
    /// A request at a gate that tells little more than its status.
    pub fn outline(
        action: BoundAction,
        action_hash: Digest,
        status: Status,
        expires_at: Timestamp,
    ) -> Self {
        Self {
            id: action.id,
            action: action.name,
            status,
            agent: action.agent,
            parameters: action.parameters,
            command: action.command,
            action_hash,
            requested_at: action.requested_at,
            expires_at,
            consumed_at: None,
            ended_at: None,
            is_repeatable: false,
            policy_hash: None,
            rules: Vec::new(),
            requirements: Vec::new(),
            approvals: Vec::new(),
            doubts: Vec::new(),
            recent_success: None,
            idempotency_key: None,
            retried_by: None,
            is_receipt_issued: false,
            delegation: None,
            outside_delegations: Vec::new(),
            exceeds_delegation: false,
            assessment: None,
            held: None,
            url: None,
            needs_enrolment: false,
            refusal: None,
            comment: None,
            note: None,
            secret_key: None,
            lease_hash: None,
            revision: 0,
        }
    }

    /// What its `action_hash` is the digest of.
    pub fn bound(&self) -> BoundAction {
        BoundAction {
            id: self.id.clone(),
            name: self.action.clone(),
            parameters: self.parameters.clone(),
            command: self.command.clone(),
            agent: self.agent.clone(),
            requested_at: self.requested_at,
        }
    }

    /// Whether it binds exactly `action`.
    pub fn is_for(&self, action: &Action) -> bool {
        let same =
            |parameters: &Parameters| parameters.matches(action.args(), self.secret_key.as_ref());
        self.action == *action.name()
            && self.command.as_ref() == action.command()
            && self.parameters.as_ref().is_some_and(same)
            && self.bound().digest() == self.action_hash
    }

    /// The secret part of its `url`.
    pub fn link(&self) -> Option<SignoffId> {
        self.url.as_ref()?.rsplit('/').next()?.parse().ok()
    }

    /// Whether its page is on this machine, where a process must be alive to serve it.
    pub fn is_local(&self) -> bool {
        self.url.as_ref().is_some_and(|url| url.starts_with("http://localhost:"))
    }

    /// Why it cannot be consumed now. `None` if it is approved, though `held` may still stop it.
    pub fn obstacle(&self) -> Option<Refusal> {
        self.consumed_at
            .map(|_| already_consumed(&self.id, self.status))
            .or_else(|| self.refusal.clone())
    }

    /// While it is pending: who must sign, and where.
    pub fn waiting_for(&self) -> Option<String> {
        if self.status != Status::Pending {
            return None;
        }
        let refusal = self.refusal.as_ref()?;
        let url = self.url.as_ref()?;
        let how = if self.is_local() {
            "(if it does not load, `ep approve` serves it)"
        } else {
            "and sign"
        };
        let enrolment = if self.needs_enrolment {
            " Too few approvers are enrolled: a person enrols with `ep approver invite EMAIL`."
        } else {
            ""
        };
        Some(format!("{}. Ask a person to open {url} {how}.{enrolment}", refusal.reason))
    }

    /// What its status means to a person, and what they can do. `Display` is for the agent.
    pub fn advice(&self) -> String {
        let id = &self.id;
        match self.status {
            Status::Pending => format!("It needs a signature: `ep approve {id}` asks for one."),
            Status::Approved if let Some(held) = &self.held => format!("It needs no more signatures, but cannot run yet: {}.", held.reason),
            Status::Approved => "It will run once, as soon as the agent asks again. Until then you can still reject it.".to_owned(),
            Status::Running => "It is running now.".to_owned(),
            Status::Succeeded if self.parameters.is_none() => "It ran once, and its proof has been erased.".to_owned(),
            Status::Succeeded => format!("It ran once. `ep receipt {id}` prints the proof."),
            Status::Failed | Status::Unknown => format!(
                "It may have taken effect. Find out, then run `ep resolve {id}` with `succeeded` or `not-executed`."
            ),
            Status::NotExecuted => "It had no effect. If it is still needed, have the agent ask again.".to_owned(),
            Status::Rejected => "Nothing ran. The agent gets this answer if it asks again.".to_owned(),
            Status::Denied if self.refusal.as_ref().is_some_and(|refusal| refusal.code == Code::AlreadyDone) => {
                "This retry did not run, since the action has already succeeded.".to_owned()
            }
            Status::Denied | Status::Expired | Status::Cancelled => {
                "Nothing ran. If it is still needed, have the agent ask again: that makes a new request.".to_owned()
            }
        }
    }

    /// The initiator's own view, which holds the key to its secrets.
    #[must_use]
    pub fn for_initiator(self, key: &GateKey) -> Self {
        let has_secrets = self.parameters.as_ref().is_some_and(Parameters::has_secrets);
        Self { secret_key: has_secrets.then(|| key.secret_key(&self.id)), ..self }
    }
}

impl fmt::Display for RequestView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.obstacle(), self.waiting_for()) {
            (Some(refusal), Some(people)) => write!(f, "{people} {}", refusal.code.next_step()),
            (Some(refusal), _) => refusal.fmt(f),
            (None, _) if let Some(held) = &self.held => held.fmt(f),
            (None, _) => write!(
                f,
                "{} is approved, and may run once before {}",
                self.action, self.expires_at
            ),
        }
    }
}
