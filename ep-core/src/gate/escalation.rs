//! Lets more people sign a request that has waited.

use super::Request;
use super::request::State;
use super::terms::RequestTerms;
use crate::base::{Escalation, Requirement};
use crate::ledger::EventKind;
use crate::{ApproverId, Json, Timestamp, object};

impl Request {
    /// When [`Request::advance`] will next escalate the request, if it is pending until then.
    pub fn escalates_at(&self) -> Option<Timestamp> {
        self.next_escalation(|_| true)
    }

    /// When the request will escalate to `person`, if it ever will.
    pub(super) fn escalates_to_at(&self, person: &ApproverId) -> Option<Timestamp> {
        self.next_escalation(|escalation| escalation.to.contains(person))
    }

    fn next_escalation(&self, is_wanted: impl Fn(&Escalation) -> bool) -> Option<Timestamp> {
        if !matches!(self.state, State::Open) {
            return None;
        }
        let escalations = self.terms.unmet(&self.approvals).flat_map(|each| &each.escalation);
        let after = escalations
            .filter(|each| !each.is_due && is_wanted(each))
            .map(Escalation::after)
            .min()?;
        Some(self.action.requested_at + after)
    }

    /// Escalates each unmet requirement whose time has come, and records that.
    pub(super) fn escalate(&mut self, now: Timestamp) {
        if self.escalates_at().is_none_or(|due| now < due) {
            return;
        }
        let waited = now.since(self.action.requested_at);
        let unmet = Vec::from_iter(self.terms.unmet(&self.approvals).cloned());
        let mut escalated = Vec::new();
        for requirement in self.terms.requirements.iter_mut().filter(|each| unmet.contains(each)) {
            if let Some(escalation) = &mut requirement.escalation
                && !escalation.is_due
                && escalation.after() <= waited
            {
                escalation.is_due = true;
                escalated.extend(escalation_to_json(requirement));
            }
        }
        self.record(EventKind::Escalated, object! { "escalations": Json::Array(escalated) });
    }
}

impl RequestTerms {
    /// Marks as due each escalation that comes no later than one that is due in the `earlier` terms of
    /// the same request. The clock plays no part, so one that steps back takes no signature away.
    pub(super) fn keep_escalations_of(&mut self, earlier: &Self) {
        let escalations = earlier.requirements.iter().flat_map(|each| &each.escalation);
        let waited = escalations.filter(|each| each.is_due).map(Escalation::after).max();
        for escalation in self.requirements.iter_mut().flat_map(|each| &mut each.escalation) {
            escalation.is_due = Some(escalation.after()) <= waited;
        }
    }
}

/// What approvers sign of a requirement's escalation. It is the same before and after that is due.
pub(super) fn escalation_to_json(requirement: &Requirement) -> Option<Json> {
    let Escalation { after_seconds, to, .. } = requirement.escalation.as_ref()?;
    let signed = object! {
        "after_seconds": *after_seconds,
        "rule": &requirement.rule,
        "to": Json::from_iter(to),
    };
    Some(signed.into())
}
