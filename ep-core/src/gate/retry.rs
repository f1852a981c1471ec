//! Links a retry to the earlier runs in doubt that it repeats.

use super::request::State;
use super::{Request, Status};
use crate::ledger::EventKind;
use crate::{RequestId, object};

impl Request {
    /// What a tool can give its provider as an idempotency key, once it is consumed: the id of the
    /// first doubtful run that this one retries, or else its own.
    pub fn idempotency_key(&self) -> Option<&RequestId> {
        Some(self.run()?.first_try.as_ref().unwrap_or(self.id()))
    }

    /// Whether the request's terms list `earlier` as a run of the same action that is in doubt.
    pub(super) fn is_retry_of(&self, earlier: &RequestId) -> bool {
        self.terms.doubts.iter().any(|doubt| doubt.request == *earlier && doubt.same_action)
    }

    /// The doubtful runs that it repeats. A run with a near `once` value may be another matter.
    pub(super) fn retries(&self) -> impl Iterator<Item = &RequestId> {
        self.terms.doubts.iter().filter(|doubt| !doubt.near_value).map(|doubt| &doubt.request)
    }

    /// The idempotency key that this request inherits from the runs that it retries.
    pub(super) fn first_try(&self, earlier: &[Self]) -> Option<RequestId> {
        let retried = earlier.iter().filter(|run| self.retries().any(|id| id == run.id()));
        // A run of this very action goes before one that only shares a `once` value.
        let first =
            retried.min_by_key(|run| (run.hold_key() != self.hold_key(), run.consumed_at()));
        first.and_then(Self::idempotency_key).cloned()
    }

    /// If `retry` succeeded and its approvers were told of this run, the doubt is over.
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

    /// Notes that `retry`, which was signed in knowledge of this run, has been consumed.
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
