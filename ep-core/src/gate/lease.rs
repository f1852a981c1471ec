//! A run's lease: renewing it, its lapse, and its revival when the holder is heard from again.

use std::time::Duration;

use super::request::State;
use super::run::RunRecord;
use super::{Outcome, Request, Status};
use crate::base::keys::Secret;
use crate::ledger::EventKind;
use crate::{Code, Digest, Refusal, Timestamp, object};

/// How long a run may go without word from its holder before its outcome is unknown.
pub const LEASE: Duration = Duration::from_secs(10);

impl Request {
    /// Whether it is running under `lease`, so that a holder who missed the answer may be told again.
    pub fn is_running_under(&self, lease: &Secret) -> bool {
        self.lease_hash() == Some(Digest::of(lease.expose()))
    }

    pub(super) fn lease_hash(&self) -> Option<Digest> {
        match &self.state {
            State::Consumed(run) if run.outcome.is_none() => Some(run.lease),
            _ => None,
        }
    }

    /// The holder is still at work, and will be heard from again by `until`.
    ///
    /// A lapsed run is running again, unless a person has settled it or a retry has begun. The
    /// refusal is then [`Code::LeaseLost`].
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
                return lost(format!("a person has since settled it as {}", Status::from(settled)));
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

    pub(super) fn lapse(&mut self, at: Timestamp) {
        let note = "the process that was running it went silent".parse().ok();
        self.settle(Outcome::Unknown, note, "lapsed_lease", at);
        if let State::Consumed(run) = &mut self.state {
            run.has_lapsed = true;
        }
    }

    pub(super) fn run_under_lease(&mut self, lease: &Secret) -> Result<&mut RunRecord, Refusal> {
        match &mut self.state {
            State::Consumed(run) if run.lease == Digest::of(lease.expose()) => Ok(run),
            _ => Err(Code::NotLeaseHolder
                .because(format!("this is not the lease of {}", self.action.id))),
        }
    }
}
