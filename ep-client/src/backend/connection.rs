//! Calls to one of ep's own gates, embedded or served.
//!
//! [`OwnGate`] turns each step of a guarded call into an operation. [`Connection::call`] hands the
//! operation to `ep_authority::Caller::call` in this process, or sends it over HTTP.

use std::path::Path;
use std::time::{Duration, Instant};

#[cfg(feature = "embedded")]
use ep_authority::{Authority, Caller};
#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_core::api::*;
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code, Digest, Remark, RequestId};

use super::{Backend, Tags};
use crate::http::Http;

/// How long a report is retried while the store is locked. A person must resolve a lost outcome, so
/// it is worth a longer wait than other operations.
const REPORT_TIMEOUT: Duration = Duration::from_secs(30);

/// The back end for ep's own gates.
#[derive(Debug)]
pub(crate) struct OwnGate {
    connection: Connection,
    #[cfg(feature = "embedded")]
    pages: super::pages::Pages,
}

impl Backend for OwnGate {
    fn begin(&self, action: &Action, tags: &Tags, lease: &Secret) -> Result<Admission, Error> {
        let begin = Begin::new(action.clone(), lease.clone())
            .signoff_reason(tags.signoff_reason.clone())
            .call_id(tags.call_id.clone())
            .origin(tags.origin)
            .delegation(tags.delegation.clone())
            .handshake(tags.handshake.clone());
        let Admission { granted, request } = self.connection.call(begin)?;
        let request = if granted {
            self.check_grant(request, action, lease)?
        } else if request.status == Status::Unknown && self.release_grant(&request.id, lease) {
            // An earlier try was granted, but its reply was lost and its lease has expired.
            self.get(&request.id)?
        } else {
            self.ensure_link_works(request)?
        };
        Ok(Admission { granted, request })
    }

    fn report(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        self.send_report(&Report::new(lease.id.clone(), lease.lease.clone(), outcome).note(note))
    }

    fn report_result(
        &self,
        lease: &Lease,
        note: Option<Remark>,
        result: CallResult,
    ) -> Result<(), Error> {
        let report =
            Report::new(lease.id.clone(), lease.lease.clone(), Outcome::Succeeded).note(note);
        match self.send_report(&report.clone().result(Some(result))) {
            // The outcome matters more than the result, which an older server, for one, does not accept.
            Err(Error::Invalid(_) | Error::Api(_)) => self.send_report(&report),
            sent => sent,
        }
    }

    fn result(&self, id: &RequestId, call_id: &str) -> Result<Option<Confidential>, Error> {
        Ok(self.connection.call(GetResult::new(id.clone(), call_id.to_owned()))?.json)
    }

    fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error> {
        let ask = Ask::new(action.clone())
            .note(tags.note.clone())
            .call_id(tags.call_id.clone())
            .origin(tags.origin)
            .delegation(tags.delegation.clone())
            .handshake(tags.handshake.clone());
        self.ensure_link_works(self.connection.call(ask)?)
    }

    fn watch(&self, seen: &RequestView, timeout: Duration) -> Result<Option<RequestView>, Error> {
        let watch = Watch::new(seen.id.clone(), seen.revision);
        #[cfg(feature = "embedded")]
        if let Some(authority) = self.connection.authority() {
            // Only this process's changes end the wait, so it lasts no longer than the time between polls.
            let timeout = timeout.min(crate::wait::POLL_INTERVAL);
            return authority
                .look_or_wait(&seen.id, timeout, || self.connection.call(watch.clone()));
        }
        let wait_ms = timeout.min(Route::LONGEST_WAIT).as_millis() as u64;
        match self.connection.call(watch.clone().wait_ms(wait_ms)) {
            // The server has no room for another long poll, so fall back to a short one.
            Err(Error::Api(problem)) if problem.code == Watch::TOO_MANY => {
                std::thread::sleep(timeout.min(Duration::from_secs(1)));
                self.connection.call(watch)
            }
            result => result,
        }
    }

    fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error> {
        match self.connection.call(Consume::new(id.clone(), action.clone(), lease.clone())) {
            Err(Error::Refused(refusal))
                if refusal.code == Code::AlreadyDone && self.release_grant(id, lease) =>
            {
                Err(self.get(id)?.obstacle().unwrap_or(refusal).into())
            }
            consumed => self.check_grant(consumed?, action, lease),
        }
    }

    fn renew(&self, leases: Vec<Lease>) -> Result<Vec<LostLease>, Error> {
        let mut lost = Vec::new();
        for leases in leases.chunks(Renew::MAX_LEASES) {
            lost.extend(self.connection.call(Renew::new(leases.to_vec()))?.lost);
        }
        Ok(lost)
    }

    fn claim(&self, lease: &Lease, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        let Lease { id, lease, .. } = lease.clone();
        self.connection.call(ReportClaim::new(id, lease, outcome).note(note)).map(drop)
    }

    fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.ensure_link_works(self.connection.call(Get::new(id.clone()))?)
    }

    fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.connection.call(Cancel::new(id.clone()))
    }

    fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        self.connection.call(GetReceipt::new(id.clone()))
    }

    fn attestation(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error> {
        self.connection.call(GetAttestation::new(id.clone()))
    }

    #[cfg(feature = "embedded")]
    fn suspend(&self) {
        if let Some(authority) = self.connection.authority() {
            self.pages.suspend(authority);
            authority.suspend();
        }
    }

    #[cfg(feature = "embedded")]
    fn resume(&self) {
        if let Some(authority) = self.connection.authority() {
            authority.resume();
            self.pages.resume(authority);
        }
    }

    fn pins(&self) -> Result<Pins, Error> {
        self.connection.call(GetPins::new())
    }
}

impl OwnGate {
    pub(crate) fn new(connection: Connection) -> Self {
        Self {
            connection,
            #[cfg(feature = "embedded")]
            pages: super::pages::Pages::default(),
        }
    }

    fn send_report(&self, report: &Report) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            match self.connection.call(report.clone()) {
                Err(Error::Unavailable(Unavailable::Locked { .. }))
                    if started.elapsed() < REPORT_TIMEOUT => {}
                result => return result.map(drop),
            }
        }
    }

    /// Accepts a server's grant only if it is for this action and this lease, so that an old grant
    /// cannot be replayed.
    fn check_grant(
        &self,
        request: RequestView,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error> {
        if !self.connection.is_remote() {
            return Ok(request);
        }
        let has_our_lease = request.lease_hash == Some(Digest::of(lease.expose()));
        if request.status == Status::Running && has_our_lease && request.is_for(action) {
            return Ok(request);
        }
        self.release_grant(&request.id, lease);
        Err(Code::ActionMismatch
            .because("the server granted something other than the run that was asked for")
            .into())
    }

    /// Reports `NotExecuted` for a server's grant that this client will not use, such as one that
    /// arrived too late. Returns false if the server did not grant `id` to `lease`.
    fn release_grant(&self, id: &RequestId, lease: &Secret) -> bool {
        let lease = Lease::new(id.clone(), lease.clone());
        self.connection.is_remote() && self.report(&lease, Outcome::NotExecuted, None).is_ok()
    }

    /// Starts an embedded gate's approval pages before anyone is given a pending request's link.
    fn ensure_link_works(&self, request: RequestView) -> Result<RequestView, Error> {
        #[cfg(feature = "embedded")]
        if request.status == Status::Pending
            && let Some(authority) = self.connection.authority()
            && self.pages.serve(authority)
        {
            // Starting the pages may have changed their address.
            let mut request = request;
            request.url = self.connection.call(Get::new(request.id.clone()))?.url;
            return Ok(request);
        }
        Ok(request)
    }
}

/// A connection to one of ep's own gates, with the rights of one key or caller. It is for programs
/// that administer or audit a gate. An agent uses a [`Client`](crate::Client).
#[derive(Debug, Clone)]
pub struct Connection(Transport);

#[derive(Debug, Clone)]
enum Transport {
    #[cfg(feature = "embedded")]
    Embedded(Caller),
    Remote(Http),
}

impl Connection {
    /// Calls `operation`. Over HTTP, an operation that is safe to repeat is retried after a failure.
    pub fn call<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => operation.call_embedded(caller),
            Transport::Remote(http) => http.call(&operation),
        }
    }

    /// A connection to the server at `base`, with the rights of `key`. Nothing is sent yet.
    pub fn remote(base: &Address, key: &str) -> Result<Self, Error> {
        Http::new(base, key).map(Self::over_http)
    }

    pub(crate) fn over_http(http: Http) -> Self {
        Self(Transport::Remote(http))
    }

    /// Every request, or only the pending ones, oldest first.
    pub fn requests(&self, pending: bool) -> impl Iterator<Item = Result<RequestView, Error>> {
        self.search(ListRequests::new().pending(pending))
    }

    /// The requests of every page of `query`. Its `from` is ignored, and its `limit` is that of a page.
    pub fn search(&self, query: ListRequests) -> impl Iterator<Item = Result<RequestView, Error>> {
        paged(move |from| {
            self.call(query.clone().from(from)).map(|page| (page.requests, page.next))
        })
    }

    /// The runs in doubt that a reconciling key may settle, oldest first.
    pub fn doubts(&self) -> impl Iterator<Item = Result<DoubtfulRun, Error>> {
        paged(move |from| {
            self.call(ListDoubts::new().from(from)).map(|page| (page.runs, page.next))
        })
    }

    /// The active delegations or, with `all`, also those that have ended. Oldest first.
    pub fn delegations(&self, all: bool) -> impl Iterator<Item = Result<DelegationView, Error>> {
        paged(move |from| {
            self.call(ListDelegations::new().from(from).all(all))
                .map(|page| (page.delegations, page.next))
        })
    }

    /// The ledger as JSON Lines: each entry, then a signed checkpoint that covers them all.
    pub fn export(&self) -> impl Iterator<Item = Result<String, Error>> {
        paged(|from| self.call(Export::new().from(from)).map(|page| (page.lines, page.next)))
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => Some(caller.authority().home()),
            Transport::Remote(_) => None,
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.0, Transport::Remote(_))
    }

    #[cfg(feature = "embedded")]
    pub(crate) fn authority(&self) -> Option<&Authority> {
        match &self.0 {
            Transport::Embedded(caller) => Some(caller.authority()),
            Transport::Remote(_) => None,
        }
    }
}

#[cfg(feature = "embedded")]
impl From<Caller> for Connection {
    fn from(caller: Caller) -> Self {
        Self(Transport::Embedded(caller))
    }
}

/// An operation of [`api`](crate::api). Every request type there implements it, and no other type can.
///
/// It is the same trait with and without the feature `embedded`.
pub trait Callable: Operation + sealed::Sealed {}

mod sealed {
    pub trait Sealed: super::Operation {
        #[cfg(feature = "embedded")]
        #[doc(hidden)]
        fn call_embedded(self, caller: &super::Caller) -> Result<Self::Reply, super::Error>;
    }
}

macro_rules! implement_callable {
    ($($request:ident => $reply:ty, $columns:tt;)+) => {$(
        impl Callable for $request {}

        impl sealed::Sealed for $request {
            #[cfg(feature = "embedded")]
            #[inline]
            fn call_embedded(self, caller: &Caller) -> Result<$reply, Error> {
                caller.call(self)
            }
        }
    )+};
}
ep_core::operations!(implement_callable);

/// Iterates over the items of every page. `fetch` returns one page and the start of the next.
fn paged<T>(
    fetch: impl Fn(u64) -> Result<(Vec<T>, Option<u64>), Error>,
) -> impl Iterator<Item = Result<T, Error>> {
    let mut next = Some(0);
    let pages = std::iter::from_fn(move || {
        Some(match fetch(next.take()?) {
            Ok((items, following)) => {
                next = following;
                Vec::from_iter(items.into_iter().map(Ok))
            }
            Err(error) => vec![Err(error)],
        })
    });
    pages.flatten()
}
