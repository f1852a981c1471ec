//! Links a retry to the earlier runs in doubt that it repeats.

use super::request::State;
use super::{Request, Status};
use crate::ledger::EventKind;
use crate::{RequestId, object};

impl Request {
    /// The idempotency key that a tool can pass to its provider: the id of the first run that this
    /// one retries, or else its own id. `None` until the request is consumed.
    pub fn idempotency_key(&self) -> Option<&RequestId> {
        Some(self.run()?.first_try.as_ref().unwrap_or(self.id()))
    }

    /// Whether the request's terms list `earlier` as a run of the same action that is in doubt.
    pub(super) fn is_retry_of(&self, earlier: &RequestId) -> bool {
        self.terms.doubts.iter().any(|doubt| doubt.request == *earlier && doubt.same_action)
    }

    /// The runs in doubt that this request retries. A run whose `once` value is only similar may be
    /// unrelated, and is left out.
    pub(super) fn retries(&self) -> impl Iterator<Item = &RequestId> {
        self.terms.doubts.iter().filter(|doubt| !doubt.near_value).map(|doubt| &doubt.request)
    }

    /// The idempotency key that this request inherits from the runs that it retries.
    pub(super) fn first_try(&self, earlier: &[Self]) -> Option<RequestId> {
        let retried = earlier.iter().filter(|run| self.retries().any(|id| id == run.id()));
        // Prefer a run of the same action to one that only shares a `once` value.
        let first =
            retried.min_by_key(|run| (run.hold_key() != self.hold_key(), run.consumed_at()));
        first.and_then(Self::idempotency_key).cloned()
    }

    /// Clears the doubt about this run if `retry` succeeded and its approvers were told about this
    /// run. A success that only a model claims does not count.
    pub fn note_retry(&mut self, retry: &Self) {
        if let State::Consumed(run) = &mut self.state
            && retry.is_retry_of(&self.action.id)
            && retry.run().is_some_and(|run| !run.is_claimed)
            && retry.status() == Status::Succeeded
            && run.holds_action()
        {
            run.retried_as = Some(retry.id().clone());
            self.record(EventKind::Retried, object! { "succeeded_as": retry.id() });
        }
    }

    /// Notes that `retry`, whose approvers were told about this lapsed run, has been consumed. The
    /// run's lease can then not be revived.
    pub fn note_retry_begun(&mut self, retry: &Self) {
        if let State::Consumed(run) = &mut self.state
            && retry.retries().any(|earlier| *earlier == self.action.id)
            && run.has_lapsed
            && run.retried_by.is_none()
        {
            run.retried_by = Some(retry.id().clone());
            self.record(EventKind::RetryBegun, object! { "retry": retry.id() });
        }
    }
}
