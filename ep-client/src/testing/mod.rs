//! A temporary gate for a program's own tests. It needs the feature `testing`.
//!
//! ```
//! use ep_client::testing::Gate;
//! use ep_client::{Client, Error};
//!
//! let gate = Gate::new("[default]\nquorum = 2")?;
//! let ep = Client::new()?;
//! let refund = || ep.guard("payments.refund", 900, Ok);
//!
//! let Err(Error::Pending(request)) = refund() else { panic!("it ran without a signature") };
//! gate.approve(&request)?;
//! assert_eq!(refund()?, 900);
//! # Ok::<(), Error>(())
//! ```
//!
//! The kit replaces the gate, and not the tool: an action that is allowed or approved really runs.

mod clock;
pub(crate) mod redirect;
mod review;
mod staff;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Duration;

use ep_authority::Authority;
use ep_core::api::{ApplyPolicy, Freeze, Get, GetGuestPins, GetReceipt, UnverifiedReceipt};
use ep_core::policy::Policy;
use tempfile::TempDir;

use self::clock::Clock;
use self::redirect::Redirection;
pub use self::review::{Review, ToRequestId};
use self::staff::Staff;
use crate::{
    ApproverId, Code, Connection, Error, InputError, Pins, RequestView, Timestamp, Unavailable, api,
};

/// A real gate in a temporary folder, with approvers who sign on request and a clock that can be moved.
///
/// Until it is dropped, every [`Client`](crate::Client) of the process uses it in place of its own
/// gate, on any thread. A call that has begun stays with the gate that it began in.
///
/// A process has one at a time. Opening another fails on the same thread, and waits on any other, so
/// tests that run in parallel take turns. The calls of a test that has no `Gate` wait too, and then go
/// to the client's own gate.
#[derive(Debug)]
#[must_use = "clients use the test gate only until it is dropped"]
pub struct Gate {
    authority: Authority,
    staff: Staff,
    clock: Clock,
    _redirection: Redirection,
    /// It comes last, so that the store is closed before it is removed.
    folder: TempDir,
}

impl Gate {
    /// Opens a gate with the TOML text `policy`. With an empty text, every action needs one approver.
    ///
    /// Everyone whom the policy names is enrolled. If a quorum needs more people, they are
    /// `approver1@example.com`, `approver2@example.com` and so on.
    pub fn new(policy: &str) -> Result<Self, Error> {
        Self::with_approvers(policy, &[])
    }

    /// [`Gate::new`], which first enrols `approvers`. They are the first to be asked to sign.
    pub fn with_approvers(policy: &str, approvers: &[&str]) -> Result<Self, Error> {
        let policy = parse(policy)?;
        let approvers = approvers.iter().map(|id| id.parse::<ApproverId>());
        let approvers = Result::<Vec<_>, _>::from_iter(approvers);
        let approvers = approvers.map_err(|error| error.within("approvers"))?;

        let folder = tempfile::Builder::new().prefix("ep-test-").tempdir();
        let folder = folder.map_err(Unavailable::io("make a temporary folder"))?;
        let clock = Clock::default();
        let authority = Authority::open(folder.path())?.with_clock(clock.source());
        let staff = Staff::new(&authority);
        for id in &approvers {
            staff.person(id)?;
        }
        apply(&authority, &staff, &policy)?;
        let redirection = Redirection::begin(&authority)?;
        Ok(Self { authority, staff, clock, _redirection: redirection, folder })
    }

    /// Replaces the policy, without any signature, and enrols the people whom it needs.
    pub fn set_policy(&self, policy: &str) -> Result<(), Error> {
        apply(&self.authority, &self.staff, &parse(policy)?)
    }

    /// Has as many people sign a pending request as it needs, and returns it.
    pub fn approve(&self, request: &(impl ToRequestId + ?Sized)) -> Result<RequestView, Error> {
        self.review().approve(request)
    }

    /// Has one of an open request's approvers reject it, and returns it.
    pub fn reject(&self, request: &(impl ToRequestId + ?Sized)) -> Result<RequestView, Error> {
        self.review().reject(request)
    }

    /// Starts an approval or a rejection that names its person, or has a comment.
    pub fn review(&self) -> Review<'_> {
        Review::new(self)
    }

    /// The gate's time. It starts as the system's, and runs on between moves.
    pub fn now(&self) -> Timestamp {
        self.authority.now()
    }

    /// Moves the gate's clock forward, by at most a hundred years in all.
    ///
    /// Requests expire and escalate, and runs leave their limits' windows, as if that time had passed.
    /// A run that is under way keeps its lease.
    pub fn advance(&self, duration: Duration) -> Result<(), Error> {
        self.clock.advance(&self.authority, duration)
    }

    /// [`Gate::advance`], to a time that has not passed yet.
    pub fn advance_to(&self, time: Timestamp) -> Result<(), Error> {
        let now = self.now();
        if time < now {
            let problem = format!("the clock only moves forward, and it is already {now}");
            return Err(InputError::new(problem).into());
        }
        self.advance(time.since(now))
    }

    /// Every agent's requests, oldest first.
    pub fn requests(&self) -> Result<Vec<RequestView>, Error> {
        Ok(self.operator().requests(false).collect::<Result<_, _>>()?)
    }

    /// The requests that wait for a signature, oldest first.
    pub fn pending(&self) -> Result<Vec<RequestView>, Error> {
        Ok(self.operator().requests(true).collect::<Result<_, _>>()?)
    }

    /// The current state of a request. Like every method that takes one, it refuses another gate's.
    pub fn get(&self, request: &(impl ToRequestId + ?Sized)) -> Result<RequestView, Error> {
        let id = request.to_request_id()?;
        match self.operator().call(Get::new(id.clone())) {
            Err(api::Error::Refused(refusal)) if refusal.code == Code::NotFound => {
                let problem = format!(
                    "{id} is not a request of this test gate, which acts only on those that were \
                     made while it was open"
                );
                Err(InputError::new(problem).into())
            }
            found => Ok(found?),
        }
    }

    /// The receipt of a consumed request, or the signed refusal of a refused one.
    pub fn receipt(
        &self,
        request: &(impl ToRequestId + ?Sized),
    ) -> Result<UnverifiedReceipt, Error> {
        Ok(self.operator().call(GetReceipt::new(self.get(request)?.id))?)
    }

    /// The public keys that verify this gate's receipts, with those of everyone who is enrolled so far.
    pub fn pins(&self) -> Result<Pins, Error> {
        Ok(self.operator().call(GetGuestPins::new())?)
    }

    /// The people who are enrolled, in the order in which they are asked to sign.
    pub fn approvers(&self) -> Vec<ApproverId> {
        self.staff.everyone().iter().map(|person| person.id().clone()).collect()
    }

    /// The temporary folder. Another process can use the gate with that as its `EP_HOME`.
    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    fn operator(&self) -> Connection {
        self.authority.operator().into()
    }
}

impl Drop for Gate {
    /// A freeze ends the calls that still wait for a signature.
    fn drop(&mut self) {
        if let Err(error) = self.operator().call(Freeze::new()) {
            tracing::warn!(%error, "could not end the test gate's open requests");
        }
    }
}

fn parse(policy: &str) -> Result<Policy, InputError> {
    // A program that has read the text from a file may have kept its byte-order mark.
    let text = policy.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "[default]\n" } else { text };
    Policy::parse(text).map_err(|error| error.within("the policy"))
}

fn apply(authority: &Authority, staff: &Staff, policy: &Policy) -> Result<(), Error> {
    staff.enrol_for(policy)?;
    let change = ApplyPolicy::new(policy.text()).replace(true).recover(true);
    Ok(authority.operator().call(change).map(drop)?)
}
