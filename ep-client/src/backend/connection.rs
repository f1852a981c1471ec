//! Calls to one of ep's own gates, embedded or served.
//!
//! [`OwnGate`] turns each step of a guarded call into an operation. [`Connection::call`] hands the
//! operation to `ep_authority::Caller::call` in this process, or sends it over HTTP.

use std::path::Path;
use std::pin::Pin;
#[cfg(feature = "embedded")]
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
#[cfg(feature = "embedded")]
use ep_authority::{Authority, Caller};
#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_core::api::*;
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code, Digest, Remark, RequestId};
use futures_lite::{Stream, StreamExt as _, stream};

use super::{Backend, Tags};
use crate::executor;
use crate::http::Http;

/// How long a report is retried while the store is locked. A person must resolve a lost outcome, so
/// it is worth a longer wait than other operations.
const REPORT_TIMEOUT: Duration = Duration::from_secs(30);

/// The back end for ep's own gates.
#[derive(Debug)]
pub(crate) struct OwnGate {
    connection: Connection,
    #[cfg(feature = "embedded")]
    pages: Arc<super::pages::Pages>,
}

#[async_trait]
impl Backend for OwnGate {
    async fn begin(
        &self,
        action: &Action,
        tags: &Tags,
        lease: &Secret,
    ) -> Result<Admission, Error> {
        let begin = Begin::new(action.clone(), lease.clone())
            .signoff_reason(tags.signoff_reason.clone())
            .call_id(tags.call_id.clone())
            .origin(tags.origin)
            .delegation(tags.delegation.clone())
            .handshake(tags.handshake.clone());
        let Admission { granted, request } = self.connection.call_async(begin).await?;
        let request = if granted {
            self.check_grant(request, action, lease).await?
        } else if request.status == Status::Unknown && self.release_grant(&request.id, lease).await
        {
            // An earlier try was granted, but its reply was lost and its lease has expired.
            self.get(&request.id).await?
        } else {
            self.ensure_link_works(request).await?
        };
        Ok(Admission { granted, request })
    }

    async fn report(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Error> {
        self.send_report(&Report::new(lease.id.clone(), lease.lease.clone(), outcome).note(note))
            .await
    }

    async fn report_result(
        &self,
        lease: &Lease,
        note: Option<Remark>,
        result: CallResult,
    ) -> Result<(), Error> {
        let report =
            Report::new(lease.id.clone(), lease.lease.clone(), Outcome::Succeeded).note(note);
        match self.send_report(&report.clone().result(Some(result))).await {
            // The outcome matters more than the result, which an older server, for one, does not accept.
            Err(Error::Invalid(_) | Error::Api(_)) => self.send_report(&report).await,
            sent => sent,
        }
    }

    async fn result(&self, id: &RequestId, call_id: &str) -> Result<Option<Confidential>, Error> {
        Ok(self.connection.call_async(GetResult::new(id.clone(), call_id.to_owned())).await?.json)
    }

    async fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error> {
        let ask = Ask::new(action.clone())
            .note(tags.note.clone())
            .call_id(tags.call_id.clone())
            .origin(tags.origin)
            .delegation(tags.delegation.clone())
            .handshake(tags.handshake.clone());
        self.ensure_link_works(self.connection.call_async(ask).await?).await
    }

    async fn watch(
        &self,
        seen: &RequestView,
        timeout: Duration,
    ) -> Result<Option<RequestView>, Error> {
        let watch = Watch::new(seen.id.clone(), seen.revision);
        #[cfg(feature = "embedded")]
        if let Some(authority) = self.connection.authority() {
            // An async call only polls, so that it holds no thread while people decide.
            if !executor::is_blocking() {
                return self.connection.call_async(watch).await;
            }
            // Only this process's changes end the wait, so it lasts no longer than the time between polls.
            let timeout = timeout.min(crate::wait::POLL_INTERVAL);
            return authority
                .look_or_wait(&seen.id, timeout, || self.connection.call(watch.clone()));
        }
        let wait_ms = timeout.min(Route::LONGEST_WAIT).as_millis() as u64;
        match self.connection.call_async(watch.clone().wait_ms(wait_ms)).await {
            // The server has no room for another long poll, so fall back to a short one.
            Err(Error::Api(problem)) if problem.code == Watch::TOO_MANY => {
                executor::sleep(timeout.min(Duration::from_secs(1))).await;
                self.connection.call_async(watch).await
            }
            result => result,
        }
    }

    async fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        lease: &Secret,
    ) -> Result<RequestView, Error> {
        match self
            .connection
            .call_async(Consume::new(id.clone(), action.clone(), lease.clone()))
            .await
        {
            Err(Error::Refused(refusal))
                if refusal.code == Code::AlreadyDone && self.release_grant(id, lease).await =>
            {
                Err(self.get(id).await?.obstacle().unwrap_or(refusal).into())
            }
            consumed => self.check_grant(consumed?, action, lease).await,
        }
    }

    async fn renew(&self, leases: Vec<Lease>) -> Result<Vec<LostLease>, Error> {
        let mut lost = Vec::new();
        for leases in leases.chunks(Renew::MAX_LEASES) {
            lost.extend(self.connection.call_async(Renew::new(leases.to_vec())).await?.lost);
        }
        Ok(lost)
    }

    async fn claim(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Error> {
        let Lease { id, lease, .. } = lease.clone();
        self.connection.call_async(ReportClaim::new(id, lease, outcome).note(note)).await.map(drop)
    }

    async fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.ensure_link_works(self.connection.call_async(Get::new(id.clone())).await?).await
    }

    async fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.connection.call_async(Cancel::new(id.clone())).await
    }

    async fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        self.connection.call_async(GetReceipt::new(id.clone())).await
    }

    async fn attestation(&self, id: &RequestId) -> Result<UnverifiedAttestation, Error> {
        self.connection.call_async(GetAttestation::new(id.clone())).await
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

    async fn pins(&self) -> Result<Pins, Error> {
        self.connection.call_async(GetPins::new()).await
    }
}

impl OwnGate {
    pub(crate) fn new(connection: Connection) -> Self {
        Self {
            connection,
            #[cfg(feature = "embedded")]
            pages: Arc::default(),
        }
    }

    async fn send_report(&self, report: &Report) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            match self.connection.call_async(report.clone()).await {
                Err(Error::Unavailable(Unavailable::Locked { .. }))
                    if started.elapsed() < REPORT_TIMEOUT => {}
                result => return result.map(drop),
            }
        }
    }

    /// Accepts a server's grant only if it is for this action and this lease, so that an old grant
    /// cannot be replayed.
    async fn check_grant(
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
        self.release_grant(&request.id, lease).await;
        Err(Code::ActionMismatch
            .because("the server granted something other than the run that was asked for")
            .into())
    }

    /// Reports `NotExecuted` for a server's grant that this client will not use, such as one that
    /// arrived too late. Returns false if the server did not grant `id` to `lease`.
    async fn release_grant(&self, id: &RequestId, lease: &Secret) -> bool {
        let lease = Lease::new(id.clone(), lease.clone());
        self.connection.is_remote() && self.report(&lease, Outcome::NotExecuted, None).await.is_ok()
    }

    /// Starts an embedded gate's approval pages before anyone is given a pending request's link.
    async fn ensure_link_works(&self, request: RequestView) -> Result<RequestView, Error> {
        #[cfg(feature = "embedded")]
        if request.status == Status::Pending
            && let Some(authority) = self.connection.authority().cloned()
            && let pages = Arc::clone(&self.pages)
            && executor::unblock(move || pages.serve(&authority)).await
        {
            // Starting the pages may have changed their address.
            let mut request = request;
            request.url = self.connection.call_async(Get::new(request.id.clone())).await?.url;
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
    #[cfg(feature = "testing")]
    Deferred(std::sync::Arc<crate::testing::redirect::Deferred>),
}

impl Connection {
    /// Calls `operation`. Over HTTP, an operation that is safe to repeat is retried after a failure.
    pub fn call<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => operation.call_embedded(caller),
            Transport::Remote(http) => http.call(&operation),
            #[cfg(feature = "testing")]
            Transport::Deferred(gate) => operation.call_embedded(gate.open()?),
        }
    }

    /// [`Connection::call`], without blocking. If the future is dropped, the operation may still take effect.
    pub async fn call_async<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => {
                let caller = caller.clone();
                executor::unblock(move || operation.call_embedded(&caller)).await
            }
            Transport::Remote(http) => http.call_async(operation).await,
            #[cfg(feature = "testing")]
            Transport::Deferred(gate) => {
                let gate = Arc::clone(gate);
                executor::unblock(move || operation.call_embedded(gate.open()?)).await
            }
        }
    }

    /// A connection to the server at `base`, with the rights of `key`. Nothing is sent yet.
    pub fn remote(base: &Address, key: &str) -> Result<Self, Error> {
        Http::new(base, key).map(Self::over_http)
    }

    #[cfg(feature = "testing")]
    pub(crate) fn deferred(gate: crate::testing::redirect::Deferred) -> Self {
        Self(Transport::Deferred(gate.into()))
    }

    pub(crate) fn over_http(http: Http) -> Self {
        Self(Transport::Remote(http))
    }

    /// Every request, or only the pending ones, oldest first.
    pub fn requests(&self, pending: bool) -> impl Iterator<Item = Result<RequestView, Error>> {
        executor::iterate(self.requests_async(pending))
    }

    /// [`Connection::requests`], as a stream.
    pub fn requests_async(
        &self,
        pending: bool,
    ) -> impl Stream<Item = Result<RequestView, Error>> + Unpin {
        self.search_async(ListRequests::new().pending(pending))
    }

    /// The requests of every page of `query`. Its `from` is ignored, and its `limit` is that of a page.
    pub fn search(&self, query: ListRequests) -> impl Iterator<Item = Result<RequestView, Error>> {
        executor::iterate(self.search_async(query))
    }

    /// [`Connection::search`], as a stream.
    pub fn search_async(
        &self,
        query: ListRequests,
    ) -> impl Stream<Item = Result<RequestView, Error>> + Unpin {
        self.paged(move |from| query.clone().from(from), |page| (page.requests, page.next))
    }

    /// The runs in doubt that a reconciling key may settle, oldest first.
    pub fn doubts(&self) -> impl Iterator<Item = Result<DoubtfulRun, Error>> {
        executor::iterate(self.doubts_async())
    }

    /// [`Connection::doubts`], as a stream.
    pub fn doubts_async(&self) -> impl Stream<Item = Result<DoubtfulRun, Error>> + Unpin {
        self.paged(|from| ListDoubts::new().from(from), |page| (page.runs, page.next))
    }

    /// The active delegations or, with `all`, also those that have ended. Oldest first.
    pub fn delegations(&self, all: bool) -> impl Iterator<Item = Result<DelegationView, Error>> {
        executor::iterate(self.delegations_async(all))
    }

    /// [`Connection::delegations`], as a stream.
    pub fn delegations_async(
        &self,
        all: bool,
    ) -> impl Stream<Item = Result<DelegationView, Error>> + Unpin {
        self.paged(
            move |from| ListDelegations::new().from(from).all(all),
            |page| (page.delegations, page.next),
        )
    }

    /// The ledger as JSON Lines: each entry, then a signed checkpoint that covers them all.
    pub fn export(&self) -> impl Iterator<Item = Result<String, Error>> {
        executor::iterate(self.export_async())
    }

    /// [`Connection::export`], as a stream.
    pub fn export_async(&self) -> impl Stream<Item = Result<String, Error>> + Unpin {
        self.paged(|from| Export::new().from(from), |page| (page.lines, page.next))
    }

    /// The items of every page. `query` asks for the page at a position, and `split` gives a page's
    /// items and the position of the next.
    fn paged<O: Callable, T: Send + 'static>(
        &self,
        query: impl Fn(u64) -> O + Send + 'static,
        split: impl Fn(O::Reply) -> (Vec<T>, Option<u64>) + Copy + Send + 'static,
    ) -> Pin<Box<dyn Stream<Item = Result<T, Error>> + Send + '_>> {
        let pages = stream::unfold(Some(0), move |from| {
            let query = from.map(&query);
            async move {
                Some(match self.call_async(query?).await.map(split) {
                    Ok((items, next)) => (Vec::from_iter(items.into_iter().map(Ok)), next),
                    Err(error) => (vec![Err(error)], None),
                })
            }
        });
        Box::pin(pages.flat_map(stream::iter))
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => Some(caller.authority().home()),
            #[cfg(feature = "testing")]
            Transport::Deferred(gate) => Some(&gate.home),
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
            #[cfg(feature = "testing")]
            Transport::Deferred(gate) => gate.authority(),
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
