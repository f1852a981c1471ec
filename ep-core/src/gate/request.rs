//! The stored request: its fields, its status, and the transitions that need no decision.

use std::sync::Arc;

use serde::ser::SerializeStruct as _;
use serde::{Deserialize, Serialize, Serializer};

use super::run::{OnceChange, RunRecord};
use super::sign::StoredApproval;
use super::terms::RequestTerms;
use super::{ActionKeys, Rejecter, RequestOptions};
use crate::base::action::{BoundAction, HashedAction};
use crate::base::json::Object;
use crate::ledger::{Event, EventKind};
use crate::policy::assessment::Assessment;
use crate::{AgentName, Code, Digest, Refusal, Remark, RequestId, SignoffId, Timestamp, object};

/// One request to run one action, from its decision to its outcome. Its serde form is the stored
/// format.
///
/// That form leaves out the arguments and the command, which the request's first ledger entry holds.
/// Expiring, renewing and reporting need neither. To decide on a stored request or to show it, first
/// [attach](Request::attach) its action.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    #[serde(serialize_with = "without_arguments")]
    pub(super) action: Arc<BoundAction>,
    /// The canonical text of `action`, once that is whole.
    #[serde(skip)]
    pub(super) action_text: Option<Arc<str>>,
    /// The digest of `action`, which signatures and receipts cover.
    pub(super) action_hash: Digest,
    pub(super) action_key: Digest,
    /// Absent if it equals `action_key`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hold_key: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) twin_key: Option<Digest>,
    /// The secret part of the approval link. It is created when an approver is first needed.
    pub(super) link: Option<SignoffId>,
    pub(super) expires_at: Timestamp,
    pub(super) terms: RequestTerms,
    pub(super) approvals: Vec<StoredApproval>,
    #[serde(default, rename = "wishes", skip_serializing_if = "RequestOptions::is_empty")]
    pub(super) options: RequestOptions,
    pub(super) state: State,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) erased: bool,
    /// The number of the request's first ledger entry, which holds its action.
    #[serde(skip)]
    pub(super) first_entry: Option<u64>,
    /// The number of the request's newest ledger entry.
    pub(super) last_entry: Option<u64>,
    /// Events that [`Request::log`] has yet to append to the ledger.
    #[serde(skip)]
    pub(super) unlogged: Vec<Event>,
    #[serde(skip)]
    pub(super) once_change: Option<OnceChange>,
    /// Whether the request was pending or in doubt when it was last stored.
    #[serde(skip)]
    pub(super) was_awaiting: bool,
}

fn without_arguments<S: Serializer>(
    action: &BoundAction,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("BoundAction", 4)?;
    fields.serialize_field("id", &action.id)?;
    fields.serialize_field("action", &action.name)?;
    fields.serialize_field("agent", &action.agent)?;
    fields.serialize_field("requested_at", &action.requested_at)?;
    fields.end()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// Pending or approved, depending on its signatures.
    Open,
    /// Spent on a run.
    Consumed(Box<RunRecord>),
    /// Denied, rejected, expired or cancelled, depending on the refusal's code.
    Ended {
        refusal: Refusal,
        at: Timestamp,
        comment: Option<Remark>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rejecter: Option<Rejecter>,
    },
}

impl Request {
    /// The request's id.
    pub fn id(&self) -> &RequestId {
        &self.action.id
    }

    /// The action, bound to this request and its agent.
    pub fn action(&self) -> &BoundAction {
        &self.action
    }

    /// The whole action. It is refused if the request was erased, or its action is not attached.
    pub fn hashed_action(&self) -> Result<HashedAction, Refusal> {
        let missing = || Code::Erased.because(format!("the action of {} is missing", self.id()));
        let text = self.action_text.clone().ok_or_else(missing)?;
        Ok(HashedAction { bound: Arc::clone(&self.action), text, hash: self.action_hash })
    }

    /// The digest of the action, which signatures and receipts cover.
    pub fn action_hash(&self) -> Digest {
        self.action_hash
    }

    /// Gives a stored request its action. Returns false, and changes nothing, if it is another's.
    #[must_use]
    pub fn attach(&mut self, action: HashedAction) -> bool {
        let is_own = action.hash == self.action_hash;
        if is_own {
            self.action = action.bound;
            self.action_text = Some(action.text);
        }
        is_own
    }

    /// The number of the request's first ledger entry, once it has been logged.
    pub fn first_entry(&self) -> Option<u64> {
        self.first_entry
    }

    /// Sets [`Request::first_entry`], which the store keeps beside the serde form.
    #[must_use]
    pub fn stored_at(self, first_entry: u64) -> Self {
        Self { first_entry: Some(first_entry), was_awaiting: self.is_awaiting(), ..self }
    }

    /// The action's [`ActionKeys::exact`].
    pub fn action_key(&self) -> Digest {
        self.action_key
    }

    /// The action's [`ActionKeys::hold`].
    pub fn hold_key(&self) -> Digest {
        self.hold_key.unwrap_or(self.action_key)
    }

    /// The action's [`ActionKeys::twin`].
    pub fn twin_key(&self) -> Option<Digest> {
        self.twin_key
    }

    /// The assessment of trust and consequence from when the request's terms were set.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.terms.assessment.as_deref()
    }

    /// The earlier runs in doubt, which the request's approvers are told about.
    pub fn doubts(&self) -> impl Iterator<Item = &RequestId> {
        self.terms.doubts.iter().map(|doubt| &doubt.request)
    }

    /// Whose signatures the request holds.
    pub fn signed_by(&self) -> impl Iterator<Item = &crate::ApproverId> {
        self.approvals.iter().map(|approval| &approval.approver)
    }

    /// The request's run, if it has been consumed.
    pub(super) fn run(&self) -> Option<&RunRecord> {
        match &self.state {
            State::Consumed(run) => Some(run),
            _ => None,
        }
    }

    /// The secret part of the approval link, if the request ever needed an approver.
    pub fn link(&self) -> Option<&SignoffId> {
        self.link.as_ref()
    }

    /// The number of the request's newest ledger entry. It changes whenever the status, the
    /// signatures or the required approvers do.
    pub fn revision(&self) -> Option<u64> {
        self.last_entry
    }

    /// The status, as of the last [`Request::advance`].
    pub fn status(&self) -> Status {
        match &self.state {
            State::Open if self.terms.are_met_by(&self.approvals) => Status::Approved,
            State::Open => Status::Pending,
            State::Consumed(run) => run.status(),
            State::Ended { refusal, .. } => match refusal.code {
                Code::Rejected => Status::Rejected,
                Code::Expired => Status::Expired,
                Code::Cancelled => Status::Cancelled,
                _ => Status::Denied,
            },
        }
    }

    /// When it was consumed.
    pub(crate) fn consumed_at(&self) -> Option<Timestamp> {
        self.run().map(|run| run.consumed_at)
    }

    /// When the request will expire, or its lease will lapse. `None` if it is over.
    pub fn due_at(&self) -> Option<Timestamp> {
        match &self.state {
            State::Open => Some(self.expires_at),
            State::Consumed(run) => run.lease_end(),
            State::Ended { .. } => None,
        }
    }

    /// Until when later requests for the same action must take this one into account.
    ///
    /// For a successful run that approvers signed or granted, this is the time of the success. Such
    /// a run blocks nothing, but can still be found, to warn approvers of a repeat.
    pub fn held_until(&self) -> Option<Timestamp> {
        match &self.state {
            State::Consumed(run) if run.holds_action() || run.leaves_once_in_doubt() => {
                Some(Timestamp::from_millis(i64::MAX))
            }
            State::Consumed(run) => {
                let needed_people = self.link.is_some() || run.grant.is_some();
                if needed_people && run.status() == Status::Succeeded {
                    run.settled_at
                } else {
                    None
                }
            }
            State::Open => Some(self.expires_at),
            State::Ended { .. } => self.has_lasting_refusal().then_some(self.expires_at),
        }
    }

    /// Whether the request was rejected, or retried a run that turned out to have succeeded.
    ///
    /// An agent that asks again gets the same refusal. A new request might be allowed by the
    /// policy, and so would get round it.
    pub fn has_lasting_refusal(&self) -> bool {
        let lasting = [Code::Rejected, Code::AlreadyDone];
        matches!(&self.state, State::Ended { refusal, .. } if lasting.contains(&refusal.code))
    }

    /// Whether `agent`, asking for the same action again, gets this request instead of a new one.
    ///
    /// A refused administrative request is not reused, so the operator can ask again to unfreeze.
    pub fn is_reusable_for(&self, agent: &AgentName, keys: ActionKeys, now: Timestamp) -> bool {
        let stays_refused = self.has_lasting_refusal() && !self.action.name.is_administration();
        self.action.agent == *agent
            && self.hold_key() == keys.hold
            && !self.is_outdated_by(keys)
            && now < self.expires_at
            && (matches!(self.state, State::Open) || stays_refused)
    }

    /// Whether the request is open or rejected, and its command's files have been edited since. The
    /// edited command then needs a new request.
    pub fn is_outdated_by(&self, keys: ActionKeys) -> bool {
        self.action_key != keys.exact
            && matches!(self.status(), Status::Pending | Status::Approved | Status::Rejected)
    }

    /// Whether a repeated call with the same call id must get this request again.
    ///
    /// It must, unless the request expired, or was denied for a temporary reason, such as a freeze.
    pub fn keeps_call_id(&self) -> bool {
        let temporary = [
            Code::Expired,
            Code::Frozen,
            Code::PolicyUnreadable,
            Code::InProgress,
            Code::HandshakeRequired,
            Code::StepUp,
            Code::Throttled,
        ];
        !matches!(&self.state, State::Ended { refusal, .. } if temporary.contains(&refusal.code))
    }

    /// Applies the passage of time: an open request escalates or expires, and a run whose lease lapsed
    /// becomes unknown.
    pub fn advance(&mut self, now: Timestamp) {
        if self.due_at().is_none_or(|due| now < due) {
            return self.escalate(now);
        }
        match self.state {
            State::Open => self.expire(),
            _ => self.lapse(now),
        }
    }

    /// Withdraws an open request.
    pub fn cancel(&mut self, now: Timestamp) -> Result<(), Refusal> {
        self.cancel_because(&format!("the request for {} was cancelled", self.action.name), now)
    }

    /// [`Request::cancel`], with the reason that its refusal gives.
    pub fn cancel_because(&mut self, reason: &str, now: Timestamp) -> Result<(), Refusal> {
        self.require_open(now)?;
        self.end(Code::Cancelled.because(reason), now, None);
        Ok(())
    }

    /// Denies an open request permanently, so that unfreezing the gate does not release it. Returns
    /// whether the request was open.
    pub fn freeze(&mut self, now: Timestamp) -> bool {
        if self.require_open(now).is_err() {
            return false;
        }
        self.end(
            Code::Frozen.because("the gate was frozen before this request was used"),
            now,
            None,
        );
        true
    }

    /// Refuses a request that is still open or running.
    pub fn require_over(&self) -> Result<(), Refusal> {
        self.due_at().map_or(Ok(()), |_| Err(self.wrong_status("one that is over")))
    }

    /// Erases the arguments, the context, the signatures and all comments.
    ///
    /// The keyed hashes stay, so the request still blocks repeats. `entries` are the numbers of its
    /// ledger entries, whose content the caller removes.
    pub fn erase(&mut self, entries: &[u64], reason: Option<&Remark>) {
        let action = Arc::make_mut(&mut self.action);
        action.parameters = None;
        action.context = None;
        action.command = None;
        self.action_text = None;
        self.approvals = Vec::new();
        self.options = RequestOptions::default();
        self.terms = RequestTerms::default();
        match &mut self.state {
            State::Open => {}
            State::Consumed(run) => run.note = None,
            State::Ended { refusal, comment, rejecter, .. } => {
                refusal.reason = "the details of this refusal were erased".to_owned();
                *comment = None;
                *rejecter = None;
            }
        }
        self.erased = true;
        self.unlogged.push(Event::erasure(entries, reason.map(Remark::as_str)));
    }

    /// Whether the request has been erased.
    pub fn is_erased(&self) -> bool {
        self.erased
    }

    /// Refuses a request that has been erased.
    pub fn require_not_erased(&self) -> Result<(), Refusal> {
        if self.erased {
            Err(Code::Erased.because(format!("{} was erased", self.id())))
        } else {
            Ok(())
        }
    }

    /// Passes each event since the last call to `append`, which returns its number in the ledger.
    /// `append` also gets the number of the request's first entry, unless this event is the first.
    /// Returns whether there were any events.
    pub fn log<E>(
        &mut self,
        mut append: impl FnMut(Event, Option<u64>) -> Result<u64, E>,
    ) -> Result<bool, E> {
        let events = std::mem::take(&mut self.unlogged);
        let any = !events.is_empty();
        for event in events {
            let is_receipt = event.kind() == EventKind::Consumed;
            let seq = append(event.about(&self.action.id, self.last_entry), self.first_entry)?;
            self.first_entry.get_or_insert(seq);
            self.last_entry = Some(seq);
            if is_receipt && let State::Consumed(run) = &mut self.state {
                run.receipt_entry = Some(seq);
            }
        }
        Ok(any)
    }

    /// Queues an event for [`Request::log`].
    pub(super) fn record(&mut self, kind: EventKind, details: Object) {
        self.unlogged.push(Event::new(kind, details));
    }

    /// Advances the request to `now`, and refuses unless it is pending or approved.
    pub(super) fn require_open(&mut self, now: Timestamp) -> Result<(), Refusal> {
        self.advance(now);
        match self.state {
            State::Open => Ok(()),
            _ => Err(self.wrong_status("pending or approved")),
        }
    }

    pub(super) fn wrong_status(&self, wanted: &str) -> Refusal {
        Code::WrongStatus.because(format!(
            "the status of {} is {}, not {wanted}",
            self.id(),
            self.status()
        ))
    }

    fn expire(&mut self) {
        let deadline = self.expires_at;
        let missed = if self.status() == Status::Pending { "signed" } else { "used" };
        let reason = format!("the request for {} was not {missed} by {deadline}", self.action.name);
        self.end(Code::Expired.because(reason), deadline, None);
    }

    /// Ends the request with `refusal`, and records that.
    pub(super) fn end(&mut self, refusal: Refusal, at: Timestamp, comment: Option<Remark>) {
        let details = object! { "code": refusal.code.to_string(), "reason": &refusal.reason };
        self.state = State::Ended { refusal, at, comment, rejecter: None };
        let kind = match self.status() {
            Status::Rejected => EventKind::Rejected,
            Status::Expired => EventKind::Expired,
            Status::Cancelled => EventKind::Cancelled,
            _ => EventKind::Denied,
        };
        self.record(kind, details);
    }
}

crate::base::macros::string_enum! {
    /// The status of a request.
    #[derive(Hash)]
    Status {
        /// Waiting for approvers to sign.
        Pending,
        /// Allowed or signed, and waiting to be consumed.
        Approved,
        /// Consumed, and its holder is renewing the lease.
        Running,
        /// The action ran.
        Succeeded,
        /// The tool returned an error. It may still have had its effect.
        Failed,
        /// Nobody knows how the run ended.
        Unknown,
        /// Consumed, but certainly without effect.
        NotExecuted,
        /// The gate refused it.
        Denied,
        /// Someone rejected it, on its approval page or as the operator.
        Rejected,
        /// Not signed and used in time.
        Expired,
        /// Withdrawn.
        Cancelled,
    }
}

impl Status {
    /// Whether a request with this status is open or running.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Approved | Self::Running)
    }
}
