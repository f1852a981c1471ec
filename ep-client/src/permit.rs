use ep_core::api::Lease;
use ep_core::gate::{Outcome, RequestView};
use ep_core::{Action, Remark};

use crate::{Client, Error, Run};

/// Leave to perform one action once. Only consumption makes one, and it cannot be copied.
///
/// While it lives, its run's lease is renewed. If it is dropped without a report, as in a panic,
/// the outcome is recorded as unknown.
#[derive(Debug)]
#[must_use = "perform the action and report the outcome, or it is recorded as unknown"]
pub struct Permit {
    client: Client,
    action: Action,
    request: Box<RequestView>,
    lease: Lease,
    run: Run,
    /// What dropping it reports. `None` once it has been reported.
    default_outcome: Option<Outcome>,
}

impl Permit {
    /// Until it is handed over, nothing can have run.
    pub(crate) fn new(
        client: &Client,
        lease: Lease,
        request: RequestView,
        action: &Action,
    ) -> Result<Self, Error> {
        let permit = Self {
            client: client.clone(),
            action: action.clone(),
            run: Run::new(&request),
            request: Box::new(request),
            lease,
            default_outcome: Some(Outcome::NotExecuted),
        };
        client.heartbeat.keep(&permit.lease, &permit.run)?;
        Ok(permit)
    }

    pub(crate) fn handed_over(self) -> Self {
        self.ending_as(Outcome::Unknown)
    }

    pub(crate) fn ending_as(mut self, outcome: Outcome) -> Self {
        self.default_outcome = Some(outcome);
        self
    }

    /// Exactly what may be done.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// The request that was spent, with its approvers' comments.
    pub fn request(&self) -> &RequestView {
        &self.request
    }

    /// Its idempotency key, and whether it still holds the action.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Says how the run ended. Approvers see `note`, and the ledger keeps it.
    ///
    /// If this fails, the run will count as unknown, which a person can resolve.
    pub fn report(mut self, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        self.default_outcome = None;
        Ok(self.client.gate.report(&self.lease, outcome, note)?)
    }

    /// Passes on what a model says of the run. See [`ReportClaim`](crate::api::ReportClaim).
    ///
    /// If this fails, the error comes with the permit, for another try.
    pub fn report_claim(
        mut self,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Box<(Error, Self)>> {
        match self.client.gate.claim(&self.lease, outcome, note) {
            Ok(()) => self.default_outcome = None,
            Err(error) => return Err((error.into(), self).into()),
        }
        Ok(())
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(outcome) = self.default_outcome
            && let Err(error) = self.client.gate.report(&self.lease, outcome, None)
        {
            tracing::error!(request = %self.request.id, %error, "the outcome was not recorded, and will count as unknown");
        }
        self.client.heartbeat.release(&self.lease);
    }
}
