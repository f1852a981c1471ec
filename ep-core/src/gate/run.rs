//! Consumes an approved request, which starts its run, and records how the run ends.
//!
//! The *holder* is the caller that consumed the request. It proves that with its lease, a secret
//! of its own choosing.

use serde::{Deserialize, Serialize};

use super::limits::{Booking, bookings_for};
use super::request::State;
use super::{DecisionContext, LEASE, Request, Status};
use crate::base::json::Object;
use crate::base::keys::Secret;
use crate::delegation::{CheckedUse, Usage};
use crate::ledger::{Event, EventKind};
use crate::{ApproverId, Code, Digest, Json, Refusal, Remark, RequestId, Timestamp, object};

/// With this many earlier runs of its action or its `once` value, an observed run holds neither.
const MAX_OBSERVED_HOLDS: usize = 8;

impl Request {
    /// Decides again and, if the request is approved, spends it and starts its run.
    ///
    /// `presented` is the key of the action that the caller is about to run. Once the request is
    /// stored, whoever holds `lease` may run that action.
    pub fn consume(
        &mut self,
        presented: Digest,
        lease: &Secret,
        context: &DecisionContext<'_>,
    ) -> Result<(), Refusal> {
        if presented != self.action_key {
            let reason = format!("{} was made for another action or other arguments", self.id());
            return Err(self.refuse_attempt(Code::ActionMismatch.because(reason)));
        }
        self.review(context)?;
        if let Some(refusal) = self.refusal() {
            let is_replay = self.run().is_some();
            return Err(if is_replay { self.refuse_attempt(refusal) } else { refusal });
        }
        let verdict = context.verdict.map_err(|error| Code::PolicyUnreadable.because(error))?;
        let action = self.hashed_action()?;

        // The clock may have stepped back, and a consumption dated before a signature or a grant
        // would not verify.
        let checked_use = self.delegation_use(context);
        let signed_at = self.approvals.iter().map(|approval| approval.signed_at);
        let granted_at = checked_use.map(CheckedUse::granted_at);
        let consumed_at = signed_at.chain(granted_at).fold(context.now, Ord::max);

        let usage = checked_use.map(CheckedUse::usage);
        if let Some(usage) = &usage {
            self.record(EventKind::Drawn, object! { "delegation": usage.to_json() });
        }
        let receipt = Event::new(EventKind::Consumed, self.receipt_content(consumed_at, context));
        self.unlogged.push(receipt.with_action(&action.text));

        // An observed action can be repeated without end, and each run that held it would slow the next.
        let is_held_enough =
            self.observation().is_some() && context.earlier.len() >= MAX_OBSERVED_HOLDS;
        let once = context
            .key
            .once_keys(&self.action.name, if is_held_enough { &[] } else { &verdict.once });
        self.once_change = Some(OnceChange::Use);
        self.state = State::Consumed(Box::new(RunRecord {
            consumed_at,
            receipt_entry: None,
            once: once.exact,
            once_folded: once.folded,
            note: None,
            lease: Digest::of(lease.expose()),
            lease_until: context.now + LEASE,
            has_lapsed: false,
            outcome: None,
            settled_at: None,
            reported: false,
            is_claimed: false,
            repeatable: verdict.repeatable || is_held_enough,
            retried_as: None,
            retried_by: None,
            first_try: self.first_try(context.earlier),
            is_receipt_issued: false,
            usage,
            bookings: bookings_for(verdict, context),
            grant: checked_use.and_then(|checked| checked.chain().root().grant().cloned()),
            trust_bp: verdict.assessment.as_ref().map(|assessment| assessment.trust.score_bp),
        }));
        Ok(())
    }

    /// Records the outcome that the holder reports.
    ///
    /// However late it comes, a report replaces a lapsed lease, or a person's finding that nothing
    /// ran. Nothing replaces a success.
    ///
    /// Once the receipt has been handed out it may have been used, so `not_executed` is refused and
    /// the outcome becomes unknown.
    pub fn report(
        &mut self,
        lease: &Secret,
        outcome: Outcome,
        note: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let run = self.run_under_lease(lease)?;
        let is_final = run.reported || run.outcome == Some(Outcome::Succeeded);
        if is_final && run.outcome == Some(outcome) {
            // The same report again, as after a lost reply.
            return Ok(());
        }
        if is_final {
            return Err(self.wrong_status("running or unknown"));
        }
        run.has_lapsed = false;
        if outcome == Outcome::NotExecuted && run.is_receipt_issued {
            return self.refuse_not_executed(now);
        }
        run.reported = outcome != Outcome::Unknown;
        self.settle(outcome, note, "holder", now);
        Ok(())
    }

    /// Stores the outcome, and logs it with its `source`.
    ///
    /// A run that was not executed returns its usage to its delegation. If that outcome is later
    /// corrected, the usage counts again.
    pub(super) fn settle(
        &mut self,
        outcome: Outcome,
        note: Option<Remark>,
        source: &str,
        at: Timestamp,
    ) {
        self.settle_with(object! { "source": source }, outcome, note, at);
    }

    /// [`Request::settle`], where `source` has the ledger entry's members that say who found the outcome.
    fn settle_with(
        &mut self,
        source: Object,
        outcome: Outcome,
        note: Option<Remark>,
        at: Timestamp,
    ) {
        let State::Consumed(run) = &mut self.state else { return };
        let details = source.with("outcome", Status::from(outcome).to_string());
        let details = details.with_some("note", note.as_ref().map(Remark::as_str));
        let was_returned = run.outcome == Some(Outcome::NotExecuted);
        let is_returned = outcome == Outcome::NotExecuted;
        let usage = run.usage.as_ref().map(|usage| object! { "delegation": usage.to_json() });

        run.outcome = Some(outcome);
        run.note = note;
        run.settled_at = Some(at.max(run.consumed_at));
        self.record(EventKind::Outcome, details);
        if is_returned != was_returned {
            self.once_change =
                Some(if is_returned { OnceChange::Release } else { OnceChange::Use });
        }

        let Some(usage) = usage else { return };
        if is_returned && !was_returned {
            self.record(EventKind::Returned, usage);
        } else if was_returned && !is_returned {
            self.record(EventKind::Drawn, usage.with("late", true));
        }
    }

    /// Handles a report of `not_executed` that comes after the receipt was handed out.
    fn refuse_not_executed(&mut self, now: Timestamp) -> Result<(), Refusal> {
        if self.status() == Status::NotExecuted {
            // A person has already resolved the run as not executed.
            return Ok(());
        }
        let note = "its holder says that nothing ran, but its receipt had been handed out";
        self.settle(Outcome::Unknown, note.parse().ok(), "holder", now);
        Err(self.receipt_was_issued())
    }

    fn receipt_was_issued(&self) -> Refusal {
        Code::WrongStatus.because(format!(
            "the receipt of {} has been handed out, so only a person can say that it had no effect",
            self.id()
        ))
    }

    /// Records an outcome that a model claims, and that the holder passes on.
    ///
    /// A claim ends the run, but is not trusted any further: `not_executed` is recorded as unknown.
    pub fn claim(
        &mut self,
        lease: &Secret,
        claimed: Outcome,
        note: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let outcome = if claimed == Outcome::NotExecuted { Outcome::Unknown } else { claimed };
        let run = self.run_under_lease(lease)?;
        match run.outcome {
            None => {
                run.reported = true;
                run.is_claimed = true;
            }
            Some(earlier) if run.is_claimed && earlier == outcome => return Ok(()),
            Some(_) => return Err(self.wrong_status("running")),
        }
        self.record(EventKind::Claimed, object! { "outcome": Status::from(claimed).to_string() });
        self.settle(outcome, note, "model", now);
        Ok(())
    }

    /// Refuses unless the run is failed or unknown, which is when a person can [`Request::resolve`]
    /// it.
    pub fn require_in_doubt(&self) -> Result<(), Refusal> {
        match self.status() {
            Status::Failed | Status::Unknown => Ok(()),
            _ => Err(self.wrong_status("failed or unknown")),
        }
    }

    /// Records a person's finding on whether a failed or unknown run took effect. `signers` is empty if
    /// the operator needed no signature for it.
    pub fn resolve(
        &mut self,
        took_effect: bool,
        note: Option<Remark>,
        signers: &[ApproverId],
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let source = object! { "signed_by": Json::from_iter(signers), "source": "person" };
        self.end_doubt(took_effect, note, source, now)
    }

    /// [`Request::resolve`], for a finding by the reconciling key `key_id`.
    ///
    /// A receipt that was handed out may have been used elsewhere, which one provider's records
    /// cannot rule out. So the key cannot say that such a run had no effect.
    pub fn reconcile(
        &mut self,
        took_effect: bool,
        note: Option<Remark>,
        key_id: &str,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.require_in_doubt()?;
        if !took_effect && self.run().is_some_and(|run| run.is_receipt_issued) {
            return Err(self.receipt_was_issued());
        }
        self.end_doubt(took_effect, note, object! { "source": key_id }, now)
    }

    fn end_doubt(
        &mut self,
        took_effect: bool,
        note: Option<Remark>,
        source: Object,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.require_in_doubt()?;
        if let State::Consumed(run) = &mut self.state {
            run.is_claimed = false;
        }
        let outcome = if took_effect { Outcome::Succeeded } else { Outcome::NotExecuted };
        self.settle_with(source, outcome, note, now);
        Ok(())
    }

    /// Logs which system executes the run, as the holder names it.
    pub fn name_executor(&mut self, system: &Remark, reference: Option<&Remark>) {
        self.record(
            EventKind::Executor,
            object! { "system": system.as_str() }
                .with_some("reference", reference.map(Remark::as_str)),
        );
    }

    /// The hashes of the `once` values that the run used, exact and normalised.
    pub fn once_keys(&self) -> impl Iterator<Item = &Digest> {
        self.run().into_iter().flat_map(|run| run.once.iter().chain(&run.once_folded))
    }

    /// How the run's hold on its `once` values has changed since this was last called.
    pub fn take_once_change(&mut self) -> Option<OnceChange> {
        self.once_change.take()
    }

    /// Logs a refused attempt to consume, and passes the refusal on.
    fn refuse_attempt(&mut self, refusal: Refusal) -> Refusal {
        self.record(
            EventKind::AttemptRefused,
            object! { "code": refusal.code.to_string(), "reason": &refusal.reason },
        );
        refusal
    }
}

/// A change that the store must make to its index of [`Request::once_keys`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnceChange {
    /// The run may have an effect.
    Use,
    /// The run had no effect.
    Release,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The action had its effect.
    Succeeded,
    /// The tool returned an error, which does not prove that nothing happened.
    Failed,
    /// The run was interrupted, and nobody knows whether it had its effect.
    Unknown,
    /// It certainly had no effect.
    NotExecuted,
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Succeeded => Self::Succeeded,
            Outcome::Failed => Self::Failed,
            Outcome::Unknown => Self::Unknown,
            Outcome::NotExecuted => Self::NotExecuted,
        }
    }
}

/// The stored state of a consumed request.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct RunRecord {
    pub(super) consumed_at: Timestamp,
    /// The number of the ledger entry that holds the receipt.
    pub(super) receipt_entry: Option<u64>,
    /// The hashes of the `once` values that the run used.
    pub(super) once: Vec<Digest>,
    /// The hashes of those values once normalised, where that differs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) once_folded: Vec<Digest>,
    pub(super) note: Option<Remark>,
    /// The hash of the holder's lease.
    pub(super) lease: Digest,
    pub(super) lease_until: Timestamp,
    /// The lease lapsed, and the holder has not renewed or reported since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_lapsed: bool,
    /// `None` while the run is in progress.
    pub(super) outcome: Option<Outcome>,
    /// When the outcome was last set.
    pub(super) settled_at: Option<Timestamp>,
    /// The holder's report is final. A report of `unknown` is not.
    reported: bool,
    /// The outcome is only a model's claim.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_claimed: bool,
    /// The policy lets the same action run again, whatever this run's outcome.
    pub(super) repeatable: bool,
    /// A successful retry whose approvers were told about this run.
    pub(super) retried_as: Option<RequestId>,
    /// The first retry that began after this run's lease had lapsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) retried_by: Option<RequestId>,
    /// For a retry, the first of the runs in doubt that led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) first_try: Option<RequestId>,
    /// The receipt was handed out before the run was known to have succeeded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_receipt_issued: bool,
    /// What the run used of a delegation.
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "booking")]
    pub(super) usage: Option<Usage>,
    /// What the run added to the totals of limits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) bookings: Vec<Booking>,
    /// The request for the grant that approvers signed in place of this request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) grant: Option<RequestId>,
    /// The lowest trust score on the path of agents at consumption, in basis points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) trust_bp: Option<u16>,
}

impl RunRecord {
    pub(super) fn status(&self) -> Status {
        self.outcome.map_or(Status::Running, Status::from)
    }

    pub(super) fn lease_end(&self) -> Option<Timestamp> {
        self.outcome.is_none().then_some(self.lease_until)
    }

    /// Whether this run blocks the same action: until it ends or, if it is in doubt, until it is
    /// resolved, or a retry succeeds.
    pub(super) fn holds_action(&self) -> bool {
        let unsettled = matches!(self.status(), Status::Running | Status::Failed | Status::Unknown);
        unsettled && !self.repeatable && self.retried_as.is_none()
    }

    /// Whether nobody knows if its `once` values were spent. That holds them even if it is repeatable.
    pub(super) fn leaves_once_in_doubt(&self) -> bool {
        matches!(self.status(), Status::Failed | Status::Unknown)
            && !self.once.is_empty()
            && self.retried_as.is_none()
    }

    /// The request in which the action is known to have succeeded: this run, whose id is `id`, or
    /// its retry.
    pub(super) fn success<'a>(&'a self, id: &'a RequestId) -> Option<&'a RequestId> {
        if self.status() == Status::Succeeded { Some(id) } else { self.retried_as.as_ref() }
    }
}
