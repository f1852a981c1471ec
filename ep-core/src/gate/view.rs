//! The view of a request that callers and pages get.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::request::State;
use super::terms::RequestTerms;
use super::{Correction, Doubt, GateKey, Observation, RecentSuccess, Request, Roster, Status};
use crate::base::Requirement;
use crate::base::action::{Action, BoundAction, Command, Parameters, with_plain_numbers};
use crate::base::keys::{KeyClass, Secret};
use crate::policy::assessment::Assessment;
use crate::policy::{Finding, LimitUse};
use crate::{
    ActionName, AgentName, ApproverId, Code, DelegationId, Digest, Refusal, Remark, RequestId,
    SignoffId, Timestamp,
};

/// A snapshot of a request. `Display` gives its status and the next step in a few sentences.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct RequestView {
    /// The request's id.
    pub id: RequestId,
    /// The action's name.
    pub action: ActionName,
    /// The request's status.
    pub status: Status,
    /// The agent that made the request.
    pub agent: AgentName,
    /// The arguments, secrets hidden. Absent if the policy was unreadable.
    #[serde(default, with = "with_plain_numbers")]
    #[schemars(with = "Option<Parameters>")]
    pub parameters: Option<Parameters>,
    /// The facts that the program supplied, apart from the arguments.
    #[serde(default, with = "with_plain_numbers", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Parameters>")]
    pub context: Option<Parameters>,
    /// The command, if the action is one.
    pub command: Option<Command>,
    /// The digest of the action, which signatures and the receipt cover.
    pub action_hash: Digest,
    /// When it was made.
    pub requested_at: Timestamp,
    /// The deadline for signing and consuming.
    pub expires_at: Timestamp,
    /// When it was consumed.
    pub consumed_at: Option<Timestamp>,
    /// When the request was refused, or its outcome was last set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// It was consumed under `repeatable` rules, so no later request depends on how it ends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_repeatable: bool,
    /// The hash of the policy that set the request's terms.
    pub policy_hash: Option<Digest>,
    /// The result of each rule that names the action.
    pub rules: Vec<Finding>,
    /// Who must sign.
    pub requirements: Vec<Requirement>,
    /// The signatures so far.
    pub approvals: Vec<ApprovalView>,
    /// Earlier runs that may have taken effect.
    pub doubts: Vec<Doubt>,
    /// While the request is pending, a run of the same action that recently succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recent_success: Option<RecentSuccess>,
    /// Once the request is consumed, a key that a run in doubt shares with all its retries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// The retry that began after this run's lease had lapsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retried_by: Option<RequestId>,
    /// The retry that succeeded, and so ended the doubt about this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retried_as: Option<RequestId>,
    /// The run failed or has an unknown outcome, and holds back its action until it is settled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_doubt: bool,
    /// The person who rejected it, if the gate knows who it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejected_by: Option<ApproverId>,
    /// The correction that an approver signed in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected_as: Option<RequestId>,
    /// Set if an approver made this request, to correct another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
    /// The receipt was handed out before the run was known to have succeeded, so the holder cannot
    /// report `not_executed`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_receipt_issued: bool,
    /// The delegation that the request uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegation: Option<DelegationId>,
    /// For each delegation that was tried, why it does not cover the request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside_delegations: Vec<String>,
    /// It is outside the delegation that it names, and so is signed as an exception.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exceeds_delegation: bool,
    /// The assessment of trust and consequence, if the gate has a `.ttp` file or a map.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Box<Assessment>>,
    /// The step-up or rate limit that last held the request back, when it needed no more
    /// signatures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Refusal>,
    /// How it stands against each of the policy's limits, if staff must sign it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<LimitUse>,
    /// If the gate only observed it, what would have been decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Box<Observation>>,
    /// The address of the approval page, if approvers were ever needed.
    pub url: Option<String>,
    /// The request is pending, and too few of its approvers are enrolled to approve it.
    pub needs_enrolment: bool,
    /// What it waits for, or why it was stopped. `None` if it is approved or was consumed.
    pub refusal: Option<Refusal>,
    /// The comment on a rejection, or the note on an outcome.
    pub comment: Option<Remark>,
    /// What the agent wrote for the approvers. They do not sign it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Remark>,
    /// The key with which to check a receipt's secret arguments. Only the initiator gets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_key: Option<Secret>,
    /// While the request runs, the hash of its lease. A caller compares it to tell whether it is
    /// the holder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease_hash: Option<Digest>,
    /// The number of the request's newest ledger entry. It changes whenever the status, the
    /// signatures or the required approvers do.
    pub revision: u64,
}

/// One approver's signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct ApprovalView {
    /// Who signed.
    pub approver: ApproverId,
    /// The kind of key that signed.
    pub key_class: KeyClass,
    /// When they signed.
    pub signed_at: Timestamp,
    /// Their comment for the agent.
    pub comment: Option<Remark>,
}

impl Request {
    /// The view for any caller that may read the request. `roster` is used only while it is
    /// pending.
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
            context: self.action.context.clone(),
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
            retried_as: run.and_then(|run| run.retried_as.clone()),
            is_in_doubt: self.is_in_doubt(),
            rejected_by: self.rejected_by().cloned(),
            corrected_as: self.corrected_as().cloned(),
            correction: self.options.correction.clone(),
            is_receipt_issued: run.is_some_and(|run| run.is_receipt_issued),
            delegation: self.terms.delegation.clone(),
            outside_delegations: self.terms.misses.clone(),
            exceeds_delegation: self.terms.exceeds_delegation,
            assessment: self.terms.assessment.clone(),
            held: if matches!(self.state, State::Open) { self.terms.held.clone() } else { None },
            limits: self.terms.limits.clone(),
            observed: self.terms.observed.clone(),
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

    /// Why the request cannot be consumed in its present state. `None` if it is approved.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        match &self.state {
            State::Ended { refusal, .. } => Some(refusal.clone()),
            State::Consumed(run) => Some(already_consumed(self.id(), run.status())),
            State::Open => self.terms.waiting_for(&self.action.name, &self.approvals),
        }
    }
}

/// The refusal for a second attempt to consume a request.
fn already_consumed(id: &RequestId, status: Status) -> Refusal {
    match status {
        Status::Running => Code::InProgress.because(format!("{id} is running now")),
        Status::NotExecuted => Code::AlreadyDone
            .because(format!("{id} was used but had no effect, so a new call may ask again")),
        _ => Code::AlreadyDone.because(format!("{id} was already used; its status is {status}")),
    }
}

impl RequestView {
    /// A view with only the basic fields, for a gate that reveals little more than the status.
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
            context: action.context,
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
            retried_as: None,
            is_in_doubt: false,
            rejected_by: None,
            corrected_as: None,
            correction: None,
            is_receipt_issued: false,
            delegation: None,
            outside_delegations: Vec::new(),
            exceeds_delegation: false,
            assessment: None,
            held: None,
            limits: Vec::new(),
            observed: None,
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

    /// The bound action, whose digest should equal `action_hash`.
    pub fn bound(&self) -> BoundAction {
        BoundAction {
            id: self.id.clone(),
            name: self.action.clone(),
            parameters: self.parameters.clone(),
            context: self.context.clone(),
            command: self.command.clone(),
            agent: self.agent.clone(),
            requested_at: self.requested_at,
        }
    }

    /// Whether the request is for exactly `action`.
    pub fn is_for(&self, action: &Action) -> bool {
        let same =
            |parameters: &Parameters| parameters.matches(action.args(), self.secret_key.as_ref());
        self.action == *action.name()
            && Parameters::is_context_of(self.context.as_ref(), action)
            && self.command.as_ref() == action.command()
            && self.parameters.as_ref().is_some_and(same)
            && self.bound().digest() == self.action_hash
    }

    /// The secret part of its `url`.
    pub fn link(&self) -> Option<SignoffId> {
        self.url.as_ref()?.rsplit('/').next()?.parse().ok()
    }

    /// Whether the approval page is on this machine, where a process must be running to serve it.
    pub fn is_local(&self) -> bool {
        self.url.as_ref().is_some_and(|url| url.starts_with("http://localhost:"))
    }

    /// Why it cannot be consumed now. `None` if it is approved, though `held` may still stop it.
    pub fn obstacle(&self) -> Option<Refusal> {
        self.consumed_at
            .map(|_| already_consumed(&self.id, self.status))
            .or_else(|| self.refusal.clone())
    }

    /// While the request is pending, a message that says who must sign, and where.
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
        let enrolment = self.enrolment_advice().map(|text| format!(" {text}")).unwrap_or_default();
        Some(format!("{}. Ask a person to open {url} {how}.{enrolment}", refusal.reason))
    }

    /// Whether a guest must sign, and has not yet.
    pub fn awaits_guest(&self) -> bool {
        let is_awaited = |guest: &ApproverId| {
            guest.is_guest() && self.approvals.iter().all(|approval| approval.approver != *guest)
        };
        self.requirements.iter().filter_map(Requirement::signer).any(is_awaited)
    }

    /// If too few of those who must sign are enrolled, a message that says what to do.
    pub fn enrolment_advice(&self) -> Option<&'static str> {
        self.needs_enrolment.then_some(if self.awaits_guest() {
            "Someone who must sign has no passkey yet. A guest enrols through the application."
        } else {
            "Too few approvers are enrolled: a person enrols with `ep approver invite EMAIL`."
        })
    }

    /// A lower bound on how many people must sign in all, including those who have.
    pub fn signatures_needed(&self) -> usize {
        let so_far = self.approvals.len() + usize::from(self.status == Status::Pending);
        so_far.max(RequestTerms::min_approvals(&self.requirements) as usize)
    }

    /// Whether `person` signed or rejected the request, or is a guest whom it names.
    pub fn involves(&self, person: &ApproverId) -> bool {
        let mut signers = self.requirements.iter().filter_map(Requirement::signer);
        self.approvals.iter().any(|approval| approval.approver == *person)
            || self.rejected_by.as_ref() == Some(person)
            || person.is_guest() && signers.any(|signer| signer == person)
    }

    /// Adds `secret_key`, which only the initiator may see.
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
