//! Approving and rejecting a test gate's requests.

use ep_core::api::{ApprovalPage, GetSheet, Reject};

use super::Gate;
use crate::{ApproverId, Code, Error, InputError, Remark, RequestId, RequestView, Status};

/// An approval or a rejection, with options. [`Gate::review`] starts one.
#[derive(Debug)]
#[must_use]
pub struct Review<'a> {
    gate: &'a Gate,
    person: Option<String>,
    comment: Option<String>,
}

impl<'a> Review<'a> {
    pub(super) fn new(gate: &'a Gate) -> Self {
        Self { gate, person: None, comment: None }
    }

    /// Acts as this person alone, who is enrolled if they were not. A guest's id begins with `guest/`.
    /// The gate refuses someone whom the request's rules do not name.
    pub fn by(self, person: impl Into<String>) -> Self {
        Self { person: Some(person.into()), ..self }
    }

    /// Adds a comment for the agent.
    pub fn comment(self, comment: impl Into<String>) -> Self {
        Self { comment: Some(comment.into()), ..self }
    }

    /// [`Gate::approve`], with these options. After one person's signature, the request may still be
    /// pending.
    pub fn approve(self, request: &(impl ToRequestId + ?Sized)) -> Result<RequestView, Error> {
        let (person, comment) = self.options()?;
        let request = self.gate.get(request)?;
        let staff = &self.gate.staff;
        if let Some(person) = person {
            let page = self.page(&request)?;
            return Ok(staff.person(&person)?.sign(page, comment)?.request);
        }
        // The policy cannot say in advance whom a `signer` will name.
        for signer in request.requirements.iter().filter_map(|each| each.signer()) {
            staff.person(signer)?;
        }
        let mut page = self.page(&request)?;
        while page.request.status == Status::Pending {
            let next = self.next_signer(&page).ok_or_else(|| {
                let people = Vec::from_iter(request.requirements.iter().map(ToString::to_string));
                let people = people.join(", and ");
                Code::NotEligible
                    .because(format!("it needs {people}, and nobody else may sign now"))
            })?;
            page = staff.person(&next)?.sign(page, comment.clone())?;
        }
        Ok(page.request)
    }

    /// [`Gate::reject`], with these options.
    pub fn reject(self, request: &(impl ToRequestId + ?Sized)) -> Result<RequestView, Error> {
        let (person, comment) = self.options()?;
        let request = self.gate.get(request)?;
        let is_named = |id: &ApproverId| request.requirements.iter().any(|each| each.names(id));
        let person = match person {
            Some(person) if is_named(&person) => Some(person),
            Some(person) => {
                let reason = format!("no rule of this request names {person}");
                return Err(Code::NotEligible.because(reason).into());
            }
            None => {
                let signers = request.requirements.iter().filter_map(|each| each.signer());
                signers.cloned().chain(self.gate.approvers()).find(is_named)
            }
        };
        let rejection = Reject::new(request.id).comment(comment);
        Ok(self.gate.authority.operator_for(person).call(rejection)?)
    }

    fn options(&self) -> Result<(Option<ApproverId>, Option<Remark>), InputError> {
        let person = self.person.as_deref().map(str::parse::<ApproverId>).transpose();
        let comment = self.comment.clone().map(Remark::try_from).transpose();
        Ok((
            person.map_err(|error| error.within("by"))?,
            comment.map_err(|error| error.within("comment"))?,
        ))
    }

    /// The page of `request`, which must be pending.
    fn page(&self, request: &RequestView) -> Result<ApprovalPage, Error> {
        let RequestView { id, status, .. } = request;
        let Some(link) = request.link().filter(|_| *status == Status::Pending) else {
            let reason = format!("the status of {id} is {status}, not pending");
            return Err(Error::refused(Code::WrongStatus.because(reason), Some(id.clone())));
        };
        Ok(self.gate.authority.anyone().call(GetSheet::new(link))?)
    }

    /// Of those who can sign now, the first who counts for the most rules, so that few need to.
    fn next_signer(&self, page: &ApprovalPage) -> Option<ApproverId> {
        let rules = |id: &ApproverId| {
            page.request.requirements.iter().filter(|requirement| requirement.names(id)).count()
        };
        let can_sign = |id: &ApproverId| page.signers.iter().any(|key| key.approver == *id);
        self.gate.approvers().into_iter().filter(can_sign).rev().max_by_key(rules)
    }
}

/// What names a request: an [`Error`] such as `Pending`, a [`RequestView`], or an id.
pub trait ToRequestId {
    /// The request's id.
    fn to_request_id(&self) -> Result<RequestId, InputError>;
}

impl ToRequestId for Error {
    fn to_request_id(&self) -> Result<RequestId, InputError> {
        let missing = || InputError::new(format!("this error is about no request: {self}"));
        self.request_id().cloned().ok_or_else(missing)
    }
}

impl ToRequestId for RequestView {
    fn to_request_id(&self) -> Result<RequestId, InputError> {
        Ok(self.id.clone())
    }
}

impl ToRequestId for Box<RequestView> {
    fn to_request_id(&self) -> Result<RequestId, InputError> {
        Ok(self.id.clone())
    }
}

impl ToRequestId for RequestId {
    fn to_request_id(&self) -> Result<RequestId, InputError> {
        Ok(self.clone())
    }
}

impl ToRequestId for str {
    fn to_request_id(&self) -> Result<RequestId, InputError> {
        self.parse::<RequestId>().map_err(|error| error.within("request"))
    }
}
