//! A run's lease: renewing it, letting it lapse, and reviving the run if its holder returns.

use std::time::Duration;

use super::request::State;
use super::run::RunRecord;
use super::{Outcome, Request, Status};
use crate::base::keys::Secret;
use crate::ledger::EventKind;
use crate::{Code, Digest, Refusal, Timestamp, object};

/// How long a lease lasts without renewal. After that, the run's outcome is unknown.
pub const LEASE: Duration = Duration::from_secs(10);

impl Request {
    /// Whether the request is running under `lease`. If so, a holder that lost the reply to its
    /// consumption can be sent it again.
    pub fn is_running_under(&self, lease: &Secret) -> bool {
        self.lease_hash() == Some(Digest::of(lease.expose()))
    }

    pub(super) fn lease_hash(&self) -> Option<Digest> {
        match &self.state {
            State::Consumed(run) if run.outcome.is_none() => Some(run.lease),
            _ => None,
        }
    }

    /// Extends the lease to `until`.
    ///
    /// A run whose lease has lapsed goes back to running, unless a person has settled it, a retry
    /// has begun or it was erased. In those cases the refusal is [`Code::LeaseLost`].
    pub fn renew(&mut self, lease: &Secret, until: Timestamp) -> Result<(), Refusal> {
        let id = self.id().clone();
        let erased = self.erased;
        let run = self.run_under_lease(lease)?;
        let lost =
            |why: String| Err(Code::LeaseLost.because(format!("{id} went silent, and {why}")));
        match (run.outcome, &run.retried_by) {
            (None, _) => {}
            _ if !run.has_lapsed => return Err(self.wrong_status("running")),
            (_, Some(retry)) => return lost(format!("a retry has begun since, as {retry}")),
            (Some(Outcome::Unknown), None) if erased => {
                return lost("has been erased since".to_owned());
            }
            (Some(Outcome::Unknown), None) => {}
            (Some(settled), None) => {
                let status = Status::from(settled);
                return lost(format!(
                    "a reconciling key or a person has since settled it as {status}"
                ));
            }
        }
        run.lease_until = until;
        if run.outcome.take().is_some() {
            run.has_lapsed = false;
            run.note = None;
            run.settled_at = None;
            self.record(EventKind::Revived, object! {});
        }
        Ok(())
    }

    /// Extends a running request's lease to at least `until`, without its holder. A gate does this
    /// after a stall in which it could take no renewals. Returns whether the lease changed.
    pub fn extend_lease(&mut self, until: Timestamp) -> bool {
        match &mut self.state {
            State::Consumed(run) if run.lease_end().is_some_and(|end| end < until) => {
                run.lease_until = until;
                true
            }
            _ => false,
        }
    }

    /// Marks the outcome as unknown, because the lease ran out.
    pub(super) fn lapse(&mut self, at: Timestamp) {
        let note = "the process that was running it went silent".parse().ok();
        self.settle(Outcome::Unknown, note, "lapsed_lease", at);
        if let State::Consumed(run) = &mut self.state {
            run.has_lapsed = true;
        }
    }

    /// The request's run, if `lease` is the one that it was consumed with.
    pub(super) fn run_under_lease(&mut self, lease: &Secret) -> Result<&mut RunRecord, Refusal> {
        match &mut self.state {
            State::Consumed(run) if run.lease == Digest::of(lease.expose()) => Ok(run),
            _ => Err(Code::NotLeaseHolder
                .because(format!("this is not the lease of {}", self.action.id))),
        }
    }
}
