//! One of ep's own gates, embedded or served.

use std::time::{Duration, Instant};

use ep_core::api::{
    Admission, Ask, Begin, Cancel, Consume, Error, Get, GetAttestation, GetPins, GetReceipt, Lease,
    LostLease, Pins, Renew, Report, ReportClaim, Route, Unavailable, Watch,
};
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, Code, Digest, Json, Remark, RequestId};

use super::{Backend, Tags};
use crate::Connection;

/// A lost outcome costs a person's time, so it is worth a longer wait for a busy store.
const REPORT_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(crate) struct Own {
    gate: Connection,
    #[cfg(feature = "embedded")]
    pages: super::pages::Pages,
}

impl Own {
    pub(crate) fn new(gate: Connection) -> Self {
        Self {
            gate,
            #[cfg(feature = "embedded")]
            pages: super::pages::Pages::default(),
        }
    }

    /// Makes sure that a pending request's link works before anyone is given it.
    fn with_pages(&self, request: RequestView) -> Result<RequestView, Error> {
        #[cfg(feature = "embedded")]
        if let Some(authority) = self.gate.authority().filter(|_| request.status == Status::Pending)
            && self.pages.serve(authority)
        {
            // Starting them may have moved them.
            let mut request = request;
            request.url = self.gate.call(Get::new(request.id.clone()))?.url;
            return Ok(request);
        }
        Ok(request)
    }

    /// Says that nothing ran, if a server granted `id` to `lease`, as when the grant came too late.
    fn disown(&self, id: &RequestId, lease: &Secret) -> bool {
        self.gate.is_remote()
            && self
                .report(&Lease::new(id.clone(), lease.clone()), Outcome::NotExecuted, None)
                .is_ok()
    }

    /// A server's grant counts only for the action and the lease that asked for it, so an old one cannot be replayed.
    fn checked(
        &self,
        request: RequestView,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error> {
        let is_ours = || {
            request.status == Status::Running
                && request.lease_hash == Some(Digest::of(lease.expose()))
        };
        if !self.gate.is_remote() || is_ours() && request.is_for(action) {
            return Ok(request);
        }
        self.disown(&request.id, lease);
        Err(Code::ActionMismatch
            .because("the server granted something other than the run that was asked for")
            .into())
    }
}

impl Backend for Own {
    fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error> {
        let Tags { call_id, delegation, handshake, note } = tags.clone();
        self.with_pages(
            self.gate.call(
                Ask::new(action.clone())
                    .note(note)
                    .call_id(call_id)
                    .delegation(delegation)
                    .handshake(handshake),
            )?,
        )
    }

    fn begin(&self, action: &Action, tags: &Tags, lease: &Secret) -> Result<Admission, Error> {
        let Tags { call_id, delegation, handshake, .. } = tags.clone();
        let Admission { granted, request } = self.gate.call(
            Begin::new(action.clone(), lease.clone())
                .call_id(call_id)
                .delegation(delegation)
                .handshake(handshake),
        )?;
        let request = match request.status {
            _ if granted => self.checked(request, action, lease),
            Status::Unknown if self.disown(&request.id, lease) => self.get(&request.id),
            _ => self.with_pages(request),
        };
        Ok(Admission { granted, request: request? })
    }

    fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error> {
        match self.gate.call(Consume::new(id.clone(), action.clone(), lease.clone())) {
            Err(Error::Refused(refusal))
                if refusal.code == Code::AlreadyDone && self.disown(id, lease) =>
            {
                Err(self.get(id)?.obstacle().unwrap_or(refusal).into())
            }
            consumed => self.checked(consumed?, action, lease),
        }
    }

    fn renew(&self, leases: Vec<Lease>) -> Result<Vec<LostLease>, Error> {
        let mut lost = Vec::new();
        for leases in leases.chunks(Renew::MAX_LEASES) {
            lost.extend(self.gate.call(Renew::new(leases.to_vec()))?.lost);
        }
        Ok(lost)
    }

    fn report(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        let report = Report::new(lease.id.clone(), lease.lease.clone(), outcome).note(note);
        let started = Instant::now();
        loop {
            match self.gate.call(report.clone()) {
                Err(Error::Unavailable(Unavailable::Locked))
                    if started.elapsed() < REPORT_PATIENCE => {}
                result => return result.map(drop),
            }
        }
    }

    fn claim(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        let Lease { id, lease, .. } = lease.clone();
        self.gate.call(ReportClaim::new(id, lease, outcome).note(note)).map(drop)
    }

    fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.with_pages(self.gate.call(Get::new(id.clone()))?)
    }

    fn watch(&self, seen: &RequestView, patience: Duration) -> Result<Option<RequestView>, Error> {
        let wait_ms = patience.min(Route::LONGEST_WAIT).as_millis() as u64;
        match self.gate.call(Watch::new(seen.id.clone(), seen.revision).wait_ms(wait_ms)) {
            // With no room for a long poll, a short one serves.
            Err(Error::Api(problem)) if problem.code == Watch::TOO_MANY => {
                std::thread::sleep(patience.min(Duration::from_secs(1)));
                self.gate.call(Watch::new(seen.id.clone(), seen.revision))
            }
            news => news,
        }
    }

    fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.gate.call(Cancel::new(id.clone()))
    }

    fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        self.gate.call(GetReceipt::new(id.clone()))
    }

    fn attestation(&self, id: &RequestId) -> Result<Json, Error> {
        self.gate.call(GetAttestation::new(id.clone()))
    }

    #[cfg(feature = "embedded")]
    fn suspend(&self) {
        if let Some(authority) = self.gate.authority() {
            self.pages.suspend(authority);
            authority.suspend();
        }
    }

    #[cfg(feature = "embedded")]
    fn resume(&self) {
        if let Some(authority) = self.gate.authority() {
            authority.resume();
            self.pages.resume(authority);
        }
    }

    fn pins(&self) -> Result<Pins, Error> {
        self.gate.call(GetPins::new())
    }
}
