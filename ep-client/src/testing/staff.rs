//! A test gate's approvers. Their keys are made for that gate, and never leave memory.

use std::sync::Arc;

use ep_authority::Authority;
use ep_core::api::Invite;
use ep_core::policy::Policy;
use parking_lot::Mutex;

use crate::software_approver::SoftwareApprover;
use crate::{ApproverId, Error};

#[derive(Debug)]
pub(super) struct Staff {
    authority: Authority,
    enrolled: Mutex<Vec<Arc<SoftwareApprover>>>,
}

impl Staff {
    pub(super) fn new(authority: &Authority) -> Self {
        Self { authority: authority.clone(), enrolled: Mutex::default() }
    }

    /// Enrols everyone whom `policy` names, and then as many more as its largest quorum needs.
    pub(super) fn enrol_for(&self, policy: &Policy) -> Result<(), Error> {
        let mut requirements = policy.staff_requirements();
        // These people sign after a run in doubt, even if `[default]` denies.
        requirements.push(policy.default_approvers("default"));
        for requirement in &requirements {
            let later = requirement.escalation.iter().flat_map(|escalation| &escalation.to);
            for id in requirement.approvers.iter().flatten().chain(later) {
                self.person(id)?;
            }
        }
        let quorum = requirements.iter().map(|requirement| requirement.quorum).max().unwrap_or(1);
        let mut number = 0;
        while self.everyone().iter().filter(|person| !person.id().is_guest()).count() < quorum {
            number += 1;
            self.person(&format!("approver{number}@example.com").parse()?)?;
        }
        Ok(())
    }

    /// The person `id`, who is enrolled now if they were not.
    pub(super) fn person(&self, id: &ApproverId) -> Result<Arc<SoftwareApprover>, Error> {
        let mut enrolled = self.enrolled.lock();
        if let Some(person) = enrolled.iter().find(|person| person.id() == id) {
            return Ok(Arc::clone(person));
        }
        // A recovery needs nobody's signature, so it leaves no request among the test's own.
        let invite = Invite::new(id.clone()).recover(true);
        let person = Arc::new(SoftwareApprover::enrol(&self.authority, invite)?);
        enrolled.push(Arc::clone(&person));
        Ok(person)
    }

    /// Everyone, in the order of their enrolment.
    pub(super) fn everyone(&self) -> Vec<Arc<SoftwareApprover>> {
        self.enrolled.lock().clone()
    }
}
