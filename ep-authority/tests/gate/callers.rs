//! Test clients for each role: agent, operator and approver.
//!
//! Each method wraps one API operation, and works the same on an embedded gate and over HTTP.

use ep_authority::{Error, random_secret};
use ep_client::Connection;
use ep_core::api::{self, Administered, ApprovalPage, Enrolment, Lease, SignedChallenge};
use ep_core::base::keys::KeyClass;
use ep_core::evidence::webauthn::Registration;
use ep_core::gate::{Challenge, Draft, Outcome, RequestView, Roster, Status};
use ep_core::policy::Policy;
use ep_core::{Action, ApproverId, Code, Json, Remark, RequestId, SignoffId};

type Result<T> = std::result::Result<T, Error>;

/// A client that requests and runs actions as one agent.
pub(crate) struct Agent(pub(crate) Connection);

/// The gate's answer to `begin`: the action may run now, or it may not.
#[derive(Debug)]
pub(crate) enum Admission {
    Granted(Box<Grant>),
    Withheld(Box<RequestView>),
}

/// Permission for one run: the consumed request, and the lease with which to report its outcome.
#[derive(Debug)]
pub(crate) struct Grant {
    pub(crate) lease: Lease,
    pub(crate) request: RequestView,
}

impl Agent {
    pub(crate) fn request(&self, action: &Action, call_id: Option<&str>) -> Result<RequestView> {
        self.0.call(api::Ask::new(action.clone()).call_id(call_id.map(Into::into)))
    }

    /// Requests `action`, and consumes the request at once if it is allowed or approved.
    pub(crate) fn begin(&self, action: &Action, call_id: Option<&str>) -> Result<Admission> {
        self.begin_with(action, |begin| begin.call_id = call_id.map(Into::into))
    }

    /// Like `begin`, but `tag` can set more fields, such as a delegation or a handshake.
    pub(crate) fn begin_with(
        &self,
        action: &Action,
        tag: impl FnOnce(&mut api::Begin),
    ) -> Result<Admission> {
        let lease = random_secret()?;
        let mut begin = api::Begin::new(action.clone(), lease.clone());
        tag(&mut begin);
        Ok(match self.0.call(begin)? {
            api::Admission { granted: true, request } => Admission::Granted(Box::new(Grant {
                lease: Lease::new(request.id.clone(), lease),
                request,
            })),
            api::Admission { request, .. } => Admission::Withheld(Box::new(request)),
        })
    }

    pub(crate) fn consume(&self, id: &RequestId, action: &Action) -> Result<Grant> {
        let lease = Lease::new(id.clone(), random_secret()?);
        let request =
            self.0.call(api::Consume::new(id.clone(), action.clone(), lease.lease.clone()))?;
        Ok(Grant { lease, request })
    }

    pub(crate) fn renew(&self, leases: &[Lease]) -> Result<usize> {
        Ok(self.0.call(api::Renew::new(leases.to_vec()))?.count)
    }

    pub(crate) fn report(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<()> {
        self.0
            .call(api::Report::new(lease.id.clone(), lease.lease.clone(), outcome).note(note))
            .map(drop)
    }

    pub(crate) fn cancel(&self, id: &RequestId) -> Result<RequestView> {
        self.0.call(api::Cancel::new(id.clone()))
    }

    pub(crate) fn get(&self, id: &RequestId) -> Result<RequestView> {
        self.0.call(api::Get::new(id.clone()))
    }

    /// Returns the request if it has changed since `seen`.
    pub(crate) fn poll(&self, seen: &RequestView) -> Result<Option<RequestView>> {
        self.0.call(api::Watch::new(seen.id.clone(), seen.revision))
    }

    pub(crate) fn receipt(&self, id: &RequestId) -> Result<Json> {
        self.0.call(api::GetReceipt::new(id.clone())).map(Json::from)
    }
}

/// How an administrative change is authorized.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AdminApproval {
    /// By approvers' signatures.
    Signoff,
    /// By the operator alone, on the gate's own machine.
    Recovery,
    /// By the admin API key. An embedded gate has none, so there this means `Recovery`.
    Admin,
}

/// A client that administers the gate.
pub(crate) struct Operator {
    /// A connection with an admin API key, or a direct one if the gate is embedded.
    pub(crate) admin: Connection,
    /// A direct connection, like that of an operator on the gate's own machine.
    pub(crate) local: Connection,
}

impl Operator {
    /// Returns the connection and the value of the `recover` flag for `approval`.
    fn by(&self, approval: AdminApproval) -> (&Connection, bool) {
        (
            if approval == AdminApproval::Admin { &self.admin } else { &self.local },
            approval != AdminApproval::Signoff,
        )
    }

    pub(crate) fn get(&self, id: &RequestId) -> Result<RequestView> {
        self.admin.call(api::Get::new(id.clone()))
    }

    /// Returns the approval page of a pending request.
    pub(crate) fn page(&self, id: &RequestId) -> Result<ApprovalPage> {
        let link = Some(self.get(id)?)
            .filter(|request| request.status == Status::Pending)
            .and_then(|request| request.link());
        self.admin
            .call(api::GetSheet::new(link.ok_or(Code::WrongStatus.because("it is not pending"))?))
    }

    pub(crate) fn pending(&self) -> Result<Vec<RequestView>> {
        self.admin.requests(true).collect()
    }

    pub(crate) fn history(&self, id: &RequestId) -> Result<Vec<Json>> {
        let entries = self.admin.call(api::GetHistory::new(id.clone()))?;
        Ok(entries.into_iter().map(Json::from).collect())
    }

    pub(crate) fn receipt(&self, id: &RequestId) -> Result<Json> {
        self.admin.call(api::GetReceipt::new(id.clone())).map(Json::from)
    }

    pub(crate) fn roster(&self) -> Result<Roster> {
        self.admin.call(api::ListApprovers::new()).map(Roster)
    }

    pub(crate) fn policy(&self) -> Result<Policy> {
        Ok(Policy::parse(&self.admin.call(api::GetPolicy::new())?.text)?)
    }

    pub(crate) fn apply_policy(&self, text: &str) -> Result<()> {
        self.admin.call(api::ApplyPolicy::new(text.to_owned()).replace(true)).map(drop)
    }

    pub(crate) fn reject(&self, id: &RequestId, comment: Option<Remark>) -> Result<RequestView> {
        self.admin.call(api::Reject::new(id.clone()).comment(comment))
    }

    pub(crate) fn cancel(&self, id: &RequestId) -> Result<RequestView> {
        self.admin.call(api::Cancel::new(id.clone()))
    }

    pub(crate) fn freeze(&self, reason: Option<Remark>) -> Result<usize> {
        Ok(self.admin.call(api::Freeze::new().reason(reason))?.count)
    }

    pub(crate) fn revoke(&self, revocation: &api::RevokeApprover) -> Result<()> {
        self.admin.call(revocation.clone()).map(drop)
    }

    pub(crate) fn invite(
        &self,
        approver: ApproverId,
        approval: AdminApproval,
    ) -> Result<Enrolment> {
        let (gate, recover) = self.by(approval);
        gate.call(api::Invite::new(approver).recover(recover))
    }

    pub(crate) fn resolve(
        &self,
        id: &RequestId,
        took_effect: bool,
        note: Option<Remark>,
        approval: AdminApproval,
    ) -> Result<Administered> {
        let (gate, recover) = self.by(approval);
        gate.call(api::Resolve::new(id.clone(), took_effect).note(note).recover(recover))
    }

    pub(crate) fn unfreeze(&self, approval: AdminApproval) -> Result<Administered> {
        let (gate, recover) = self.by(approval);
        gate.call(api::Unfreeze::new().recover(recover))
    }

    pub(crate) fn erase(
        &self,
        target: api::Erasable,
        approval: AdminApproval,
    ) -> Result<Administered> {
        let (gate, recover) = self.by(approval);
        gate.call(api::Erase::new(target).recover(recover))
    }
}

/// A client for the approval and enrolment pages. It has no API key: the secret link gives access.
pub(crate) struct Approvers(pub(crate) Connection);

impl Approvers {
    pub(crate) fn challenge(
        &self,
        link: &SignoffId,
        draft: &Draft,
        class: KeyClass,
    ) -> Result<Challenge> {
        self.0.call(api::GetChallenge::new(link.clone(), draft.clone(), class))
    }

    pub(crate) fn approve(
        &self,
        link: &SignoffId,
        signed: SignedChallenge,
    ) -> Result<ApprovalPage> {
        self.0.call(api::Approve::new(link.clone(), signed))
    }

    pub(crate) fn enrolment(&self, token: &str) -> Result<Enrolment> {
        self.0.call(api::GetEnrolment::new(token))
    }

    /// Registers a passkey. Returns the request that must be signed to activate it, if there is
    /// one.
    pub(crate) fn enrol(
        &self,
        token: &str,
        registration: &Registration,
    ) -> Result<Option<RequestView>> {
        Ok(self.0.call(api::Enrol::new(token, registration.clone()))?.request)
    }
}
