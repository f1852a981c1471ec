//! Consuming a request, and what becomes of the run.

use serde::{Deserialize, Serialize};

use super::request::State;
use super::{DecisionContext, LEASE, Request, Status};
use crate::base::keys::Secret;
use crate::delegation::{CheckedUse, Usage};
use crate::ledger::EventKind;
use crate::{Code, Digest, Refusal, Remark, RequestId, Timestamp, object};

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It had its effect.
    Succeeded,
    /// The tool returned an error, which does not prove that nothing happened.
    Failed,
    /// It was cut short, and nobody knows where.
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

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) consumed_at: Timestamp,
    pub(super) receipt_entry: Option<u64>,
    pub(super) once: Vec<Digest>,
    /// The keys of those values in folded form, where that differs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) once_folded: Vec<Digest>,
    pub(super) note: Option<Remark>,
    /// The hash of the holder's token.
    pub(super) lease: Digest,
    pub(super) lease_until: Timestamp,
    /// Its lease lapsed, and its holder has not been heard from since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_lapsed: bool,
    pub(super) outcome: Option<Outcome>,
    /// When the outcome was last given.
    pub(super) settled_at: Option<Timestamp>,
    /// The holder has given an outcome other than unknown, and cannot take it back.
    reported: bool,
    /// That outcome is only a model's word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_claimed: bool,
    pub(super) repeatable: bool,
    /// A retry, approved in knowledge of this run, that succeeded.
    retried_as: Option<RequestId>,
    /// The first retry that began after its lease had lapsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) retried_by: Option<RequestId>,
    /// For a retry: the first of the doubtful runs that led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    first_try: Option<RequestId>,
    /// Its receipt was handed out before it was known to have succeeded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_receipt_issued: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) booking: Option<Usage>,
    /// The request that people signed in place of this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) grant: Option<RequestId>,
    /// Its path's trust when it was consumed, in basis points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) trust_bp: Option<u16>,
}

impl Run {
    pub(super) fn status(&self) -> Status {
        self.outcome.map_or(Status::Running, Status::from)
    }

    pub(super) fn lease_end(&self) -> Option<Timestamp> {
        self.outcome.is_none().then_some(self.lease_until)
    }

    /// Whether the same action must wait for this run, or for a person because of it.
    pub(super) fn holds_action(&self) -> bool {
        let unsettled = matches!(self.status(), Status::Running | Status::Failed | Status::Unknown);
        unsettled && !self.repeatable && self.retried_as.is_none()
    }

    /// The request by which the action of run `id` is known to have succeeded.
    pub(super) fn success<'a>(&'a self, id: &'a RequestId) -> Option<&'a RequestId> {
        (self.status() == Status::Succeeded).then_some(id).or(self.retried_as.as_ref())
    }
}

impl Request {
    /// Decides again and, if nothing stands in the way, spends the request on the action whose key
    /// is `presented`. Whoever holds `lease` may then run it, once this is stored.
    pub fn consume(
        &mut self,
        presented: Digest,
        lease: &Secret,
        situation: &DecisionContext<'_>,
    ) -> Result<(), Refusal> {
        if presented != self.action_key {
            let reason = format!("{} was made for another action or other arguments", self.id());
            return Err(self.refuse_attempt(Code::ActionMismatch.because(reason)));
        }
        self.review(situation)?;
        match (self.refusal(), &self.state) {
            (Some(replay), State::Consumed(_)) => return Err(self.refuse_attempt(replay)),
            (Some(refusal), _) => return Err(refusal),
            (None, _) => {}
        }
        let verdict = situation.verdict.map_err(|error| Code::PolicyUnreadable.because(error))?;

        // If the clock stepped back, a consumption dated before a signature would not verify.
        let draw = self.draw(situation);
        let signed = self.approvals.iter().map(|approval| approval.signed_at);
        let consumed_at =
            signed.chain(draw.map(CheckedUse::granted_at)).fold(situation.now, Ord::max);
        let booking = draw.map(CheckedUse::booking);
        if let Some(booking) = &booking {
            self.record(EventKind::Drawn, object! { "delegation": booking.to_json() });
        }
        self.record(EventKind::Consumed, self.receipt_content(consumed_at, situation));
        let once = situation.key.once_keys(&self.action.name, &verdict.once);
        self.state = State::Consumed(Box::new(Run {
            consumed_at,
            receipt_entry: None,
            once: once.exact,
            once_folded: once.folded,
            note: None,
            lease: Digest::of(lease.expose()),
            lease_until: situation.now + LEASE,
            has_lapsed: false,
            outcome: None,
            settled_at: None,
            reported: false,
            is_claimed: false,
            repeatable: verdict.repeatable,
            retried_as: None,
            retried_by: None,
            first_try: self.first_try(situation.earlier),
            is_receipt_issued: false,
            booking,
            grant: draw.and_then(|draw| draw.chain().root().grant().cloned()),
            trust_bp: verdict.assessment.as_ref().map(|found| found.trust.score_bp),
        }));
        Ok(())
    }

    /// What a tool can give its provider as an idempotency key, once it is consumed: the id of the
    /// first doubtful run that this one retries, or else its own.
    pub fn idempotency_key(&self) -> Option<&RequestId> {
        match &self.state {
            State::Consumed(run) => Some(run.first_try.as_ref().unwrap_or(self.id())),
            _ => None,
        }
    }

    /// The doubtful runs that it repeats. A run with a near `once` value may be another matter.
    pub(super) fn retries(&self) -> impl Iterator<Item = &RequestId> {
        self.terms.doubts.iter().filter(|doubt| !doubt.near_value).map(|doubt| &doubt.request)
    }

    fn first_try(&self, earlier: &[Self]) -> Option<RequestId> {
        let retried = earlier.iter().filter(|run| self.retries().any(|id| id == run.id()));
        // A run of this very action goes before one that only shares a `once` value.
        let first =
            retried.min_by_key(|run| (run.hold_key() != self.hold_key(), run.consumed_at()));
        first.and_then(Self::idempotency_key).cloned()
    }

    /// Logs where its run takes place, in the holder's own words.
    pub fn name_executor(&mut self, system: &Remark, reference: Option<&Remark>) {
        self.record(
            EventKind::Executor,
            object! { "system": system.as_str() }
                .with_some("reference", reference.map(Remark::as_str)),
        );
    }

    /// The keys of the `once` values that its run took, exact and folded.
    pub fn once_keys(&self) -> impl Iterator<Item = &Digest> {
        let run = if let State::Consumed(run) = &self.state { Some(run) } else { None };
        run.into_iter().flat_map(|run| run.once.iter().chain(&run.once_folded))
    }

    /// The holder says how the run ended. However late, its word replaces a lapse, or a person's
    /// belief that nothing happened. Nothing replaces a success.
    ///
    /// A receipt that has been handed out may have been used, so the holder can then no longer give
    /// the run back: that is refused, and the outcome is unknown.
    pub fn report(
        &mut self,
        lease: &Secret,
        outcome: Outcome,
        note: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let run = self.held_run(lease)?;
        if run.outcome == Some(outcome) && (run.reported || outcome == Outcome::Succeeded) {
            return Ok(());
        }
        if run.reported || run.outcome == Some(Outcome::Succeeded) {
            return Err(self.wrong_status("running or unknown"));
        }
        run.has_lapsed = false;
        if outcome == Outcome::NotExecuted && run.is_receipt_issued {
            return self.refuse_to_give_back(now);
        }
        run.reported = outcome != Outcome::Unknown;
        self.settle(outcome, note, "holder", now);
        Ok(())
    }

    fn refuse_to_give_back(&mut self, now: Timestamp) -> Result<(), Refusal> {
        if self.status() == Status::NotExecuted {
            // A person has found the same.
            return Ok(());
        }
        let note = "its holder says that nothing ran, but its receipt had been handed out";
        self.settle(Outcome::Unknown, note.parse().ok(), "holder", now);
        Err(Code::WrongStatus.because(format!(
            "the receipt of {} has been handed out, so only a person can say that it had no effect",
            self.id()
        )))
    }

    /// The holder passes on a model's word, which can end a run and do no more.
    pub fn claim(
        &mut self,
        lease: &Secret,
        claimed: Outcome,
        note: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let outcome = if claimed == Outcome::NotExecuted { Outcome::Unknown } else { claimed };
        let run = self.held_run(lease)?;
        match run.outcome {
            None => (run.reported, run.is_claimed) = (true, true),
            Some(earlier) if run.is_claimed && earlier == outcome => return Ok(()),
            Some(_) => return Err(self.wrong_status("running")),
        }
        self.record(EventKind::Claimed, object! { "outcome": Status::from(claimed).to_string() });
        self.settle(outcome, note, "model", now);
        Ok(())
    }

    /// Whether a person could [`Request::resolve`] it.
    pub fn require_in_doubt(&self) -> Result<(), Refusal> {
        match self.status() {
            Status::Failed | Status::Unknown => Ok(()),
            _ => Err(self.wrong_status("failed or unknown")),
        }
    }

    /// A person found out what became of a failed or unknown run.
    pub fn resolve(
        &mut self,
        took_effect: bool,
        note: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.require_in_doubt()?;
        if let State::Consumed(run) = &mut self.state {
            run.is_claimed = false;
        }
        self.settle(
            if took_effect { Outcome::Succeeded } else { Outcome::NotExecuted },
            note,
            "person",
            now,
        );
        Ok(())
    }

    /// If `retry` succeeded and its approvers were told of this run, the doubt is over.
    pub fn note_retry(&mut self, retry: &Self) {
        let told =
            retry.terms.doubts.iter().any(|doubt| doubt.request == *self.id() && doubt.same_action);
        if let State::Consumed(run) = &mut self.state
            && told
            && matches!(&retry.state, State::Consumed(run) if !run.is_claimed)
            && retry.status() == Status::Succeeded
            && run.holds_action()
        {
            run.retried_as = Some(retry.id().clone());
            self.record(EventKind::Retried, object! { "succeeded_as": retry.id() });
        }
    }

    pub(super) fn settle(
        &mut self,
        outcome: Outcome,
        note: Option<Remark>,
        source: &str,
        at: Timestamp,
    ) {
        let State::Consumed(run) = &mut self.state else { return };
        let details = object! { "outcome": Status::from(outcome).to_string(), "source": source };
        let details = details.with_some("note", note.as_ref().map(Remark::as_str));
        let was_given_back = run.outcome == Some(Outcome::NotExecuted);
        let booking =
            run.booking.as_ref().map(|booking| object! { "delegation": booking.to_json() });
        (run.outcome, run.note, run.settled_at) =
            (Some(outcome), note, Some(at.max(run.consumed_at)));
        self.record(EventKind::Outcome, details);
        match (booking, was_given_back, outcome == Outcome::NotExecuted) {
            (Some(booking), false, true) => self.record(EventKind::Returned, booking),
            (Some(booking), true, false) => {
                self.record(EventKind::Drawn, booking.with("late", true))
            }
            _ => {}
        }
    }

    fn refuse_attempt(&mut self, refusal: Refusal) -> Refusal {
        self.record(
            EventKind::AttemptRefused,
            object! { "code": refusal.code.to_string(), "reason": &refusal.reason },
        );
        refusal
    }
}
