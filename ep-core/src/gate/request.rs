use crate::policy::assessment::Assessment;
use serde::{Deserialize, Serialize};

use super::run::RunRecord;
use super::sign::StoredApproval;
use super::terms::RequestTerms;
use super::{ActionKeys, Rejecter, RequestOptions};
use crate::base::action::BoundAction;
use crate::base::json::Object;
use crate::ledger::{Event, EventKind};
use crate::{AgentName, Code, Digest, Refusal, Remark, RequestId, SignoffId, Timestamp, object};

/// One ask for one action, from its decision to its outcome. Its serde form is the stored format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub(super) action: BoundAction,
    pub(super) action_hash: Digest,
    pub(super) action_key: Digest,
    /// Present if it differs from `action_key`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hold_key: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) twin_key: Option<Digest>,
    /// Made when a person is first needed.
    pub(super) link: Option<SignoffId>,
    pub(super) expires_at: Timestamp,
    pub(super) terms: RequestTerms,
    pub(super) approvals: Vec<StoredApproval>,
    #[serde(default, rename = "wishes", skip_serializing_if = "RequestOptions::is_empty")]
    pub(super) options: RequestOptions,
    pub(super) state: State,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) erased: bool,
    pub(super) last_entry: Option<u64>,
    #[serde(skip)]
    pub(super) unlogged: Vec<Event>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Open,
    Consumed(Box<RunRecord>),
    Ended {
        refusal: Refusal,
        at: Timestamp,
        comment: Option<Remark>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rejecter: Option<Rejecter>,
    },
}

impl Request {
    /// Its id.
    pub fn id(&self) -> &RequestId {
        &self.action.id
    }

    /// What was asked for, by whom.
    pub fn action(&self) -> &BoundAction {
        &self.action
    }

    /// Its [`ActionKeys::exact`].
    pub fn action_key(&self) -> Digest {
        self.action_key
    }

    /// Its [`ActionKeys::hold`].
    pub fn hold_key(&self) -> Digest {
        self.hold_key.unwrap_or(self.action_key)
    }

    /// Its [`ActionKeys::twin`].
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

    /// The request's run, if it has been consumed.
    pub(super) fn run(&self) -> Option<&RunRecord> {
        match &self.state {
            State::Consumed(run) => Some(run),
            _ => None,
        }
    }

    /// The secret part of its page's address, if it ever needed a person.
    pub fn link(&self) -> Option<&SignoffId> {
        self.link.as_ref()
    }

    /// Its newest ledger entry. It changes with its status, its signatures and who must sign.
    pub fn revision(&self) -> Option<u64> {
        self.last_entry
    }

    /// Where it stands, as of the last [`Request::advance`].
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

    /// When time alone will next change its status.
    pub fn due_at(&self) -> Option<Timestamp> {
        match &self.state {
            State::Open => Some(self.expires_at),
            State::Consumed(run) => run.lease_end(),
            State::Ended { .. } => None,
        }
    }

    /// Until when it bears on later requests for the same action. For a success that people signed
    /// for or granted, that is the moment of the success: it holds nothing back, but can be found.
    pub fn held_until(&self) -> Option<Timestamp> {
        match &self.state {
            State::Consumed(run) if run.holds_action() => Some(Timestamp::from_millis(i64::MAX)),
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

    /// It was rejected, or it was a retry of a run that has since succeeded. Asking again must not
    /// get round either, as a new request that the policy allows would.
    pub fn has_lasting_refusal(&self) -> bool {
        let lasting = [Code::Rejected, Code::AlreadyDone];
        matches!(&self.state, State::Ended { refusal, .. } if lasting.contains(&refusal.code))
    }

    /// Whether `agent`, asking for the same action again, gets this request instead of a new one.
    /// A rejection binds agents only: the operator may ask again to unfreeze.
    pub fn is_reusable_for(&self, agent: &AgentName, keys: ActionKeys, now: Timestamp) -> bool {
        let stays_refused = self.has_lasting_refusal() && !self.action.name.is_administration();
        self.action.agent == *agent
            && self.hold_key() == keys.hold
            && !self.is_outdated_by(keys)
            && now < self.expires_at
            && (matches!(self.state, State::Open) || stays_refused)
    }

    /// Whether it is open or was rejected, and its command's files have been edited since. The
    /// edited command is then a new request.
    pub fn is_outdated_by(&self, keys: ActionKeys) -> bool {
        self.action_key != keys.exact
            && matches!(self.status(), Status::Pending | Status::Approved | Status::Rejected)
    }

    /// Whether a replay of the call that made it must find it again. A denial that was not about
    /// the action itself, such as a freeze, does not pin the call for good.
    pub fn keeps_call_id(&self) -> bool {
        let temporary = [
            Code::Frozen,
            Code::PolicyUnreadable,
            Code::InProgress,
            Code::HandshakeRequired,
            Code::StepUp,
            Code::Throttled,
        ];
        !matches!(&self.state, State::Ended { refusal, .. } if temporary.contains(&refusal.code))
    }

    /// Lets time pass: an open request expires, and a run whose lease lapsed becomes unknown.
    pub fn advance(&mut self, now: Timestamp) {
        if self.due_at().is_none_or(|due| now < due) {
            return;
        }
        match self.state {
            State::Open => self.expire(),
            _ => self.lapse(now),
        }
    }

    /// Withdraws an open request.
    pub fn cancel(&mut self, now: Timestamp) -> Result<(), Refusal> {
        self.require_open(now)?;
        self.end(
            Code::Cancelled.because(format!("the request for {} was cancelled", self.action.name)),
            now,
            None,
        );
        Ok(())
    }

    /// Ends an open request for good, so that unfreezing releases nothing. Returns whether it did.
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

    /// Whether people have just been asked for, and so should be told.
    pub fn needs_notification(&self) -> bool {
        self.status() == Status::Pending
            && self.unlogged.iter().any(|event| event.kind().calls_for_people())
    }

    /// Whether it is over, so that its content may be erased.
    pub fn require_over(&self) -> Result<(), Refusal> {
        self.due_at().map_or(Ok(()), |_| Err(self.wrong_status("one that is over")))
    }

    /// Forgets its arguments, who signed, and all that people wrote. What it holds back or has
    /// spent stays, as keyed hashes. `entries` are its own, whose content the caller removes.
    pub fn erase(&mut self, entries: &[u64], reason: Option<&Remark>) {
        self.action.parameters = None;
        self.action.command = None;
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

    /// Whether its content is gone.
    pub fn require_not_erased(&self) -> Result<(), Refusal> {
        if self.erased {
            Err(Code::Erased.because(format!("{} was erased", self.id())))
        } else {
            Ok(())
        }
    }

    /// Hands each event since the last call to `append`, which returns its place in the ledger.
    /// Returns whether there were any.
    pub fn log<E>(&mut self, mut append: impl FnMut(Event) -> Result<u64, E>) -> Result<bool, E> {
        let events = std::mem::take(&mut self.unlogged);
        let any = !events.is_empty();
        for event in events {
            let is_receipt = event.kind() == EventKind::Consumed;
            let seq = append(event.about(&self.action.id, self.last_entry))?;
            self.last_entry = Some(seq);
            if is_receipt && let State::Consumed(run) = &mut self.state {
                run.receipt_entry = Some(seq);
            }
        }
        Ok(any)
    }

    pub(super) fn record(&mut self, kind: EventKind, details: Object) {
        self.unlogged.push(Event::new(kind, details));
    }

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
    /// Where a request stands.
    #[derive(Hash)]
    Status {
        /// Waiting for people.
        Pending,
        /// Allowed or signed, and waiting to be consumed.
        Approved,
        /// Consumed; its holder renews a lease.
        Running,
        /// It ran.
        Succeeded,
        /// The tool returned an error. It may still have had its effect.
        Failed,
        /// Nobody knows how the run ended.
        Unknown,
        /// Consumed, but certainly without effect.
        NotExecuted,
        /// The gate said no.
        Denied,
        /// Someone said no, on its page or as the operator.
        Rejected,
        /// Not signed and used in time.
        Expired,
        /// Withdrawn.
        Cancelled,
    }
}
