//! What a request's new ledger entries add to the metrics.

use std::time::Duration;

use super::request::State;
use super::{Request, RequestEvent, Status};
use crate::ledger::EventKind;
use crate::policy::{Decision, Finding};
use crate::{Code, Refusal};

/// One addition to the metrics. No part of it is text that an agent chose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Measurement {
    /// A new request was decided.
    Decided {
        /// The rule that decided or, in parentheses, what did so in place of a rule.
        rule: String,
        /// `allowed`, `delegated`, `pending` or `denied`. If it was only observed, `would_allow`,
        /// `would_signoff` or `would_deny`.
        outcome: &'static str,
    },
    /// A request ended after its first decision, or the outcome of its run was set.
    Ended {
        /// As in [`Measurement::Decided`].
        rule: String,
        /// The request's new status.
        status: Status,
    },
    /// A request got its last signature, this long after it was made.
    Signed(Duration),
}

impl Request {
    /// The measurements for the entries that [`Request::log`] has yet to append.
    pub fn new_measurements(&self) -> Vec<Measurement> {
        let has = |kind| self.unlogged.iter().any(|entry| entry.kind() == kind);
        let endings = [
            EventKind::Denied,
            EventKind::Rejected,
            EventKind::Expired,
            EventKind::Cancelled,
            EventKind::Outcome,
        ];
        let mut measurements = Vec::new();
        if has(EventKind::Requested) {
            let would = self.observation().map(|observed| observed.would);
            let outcome = match (&self.state, would) {
                (State::Ended { .. }, _) => "denied",
                (_, Some(Decision::Allow)) => "would_allow",
                (_, Some(Decision::Signoff)) => "would_signoff",
                (_, Some(Decision::Deny)) => "would_deny",
                _ if !self.terms.requirements.is_empty() => "pending",
                _ if self.terms.delegation.is_some() => "delegated",
                _ => "allowed",
            };
            measurements.push(Measurement::Decided { rule: self.deciding_rule(), outcome });
        } else if endings.into_iter().any(has) {
            let status = self.status();
            measurements.push(Measurement::Ended { rule: self.deciding_rule(), status });
        }
        if has(EventKind::Signed)
            && self.new_events().contains(&RequestEvent::Approved)
            && let Some(last) = self.approvals.last()
        {
            measurements.push(Measurement::Signed(last.signed_at.since(self.action.requested_at)));
        }
        measurements
    }

    /// The first of the strictest rules that match. The names of requirements are not used, since an
    /// agent's options add to those.
    fn deciding_rule(&self) -> String {
        let matching = self.terms.findings.iter().filter(|finding| finding.matches);
        let strictest = matching.rev().max_by_key(|finding| finding.decision);
        let observed = self.observation();
        let denial = match &self.state {
            State::Ended { refusal, .. } if self.status() == Status::Denied => Some(refusal),
            _ => observed.and_then(|observed| observed.refusal.as_ref()),
        };
        if let Some(Refusal { code, .. }) = denial
            && *code != Code::Pending
            && (*code != Code::PolicyDenied || !strictest.is_some_and(Finding::denies))
        {
            return format!("({code})");
        }
        let needs_people = !self.terms.requirements.is_empty()
            || observed.is_some_and(|observed| observed.would == Decision::Signoff);
        match strictest {
            Some(finding) if finding.decision != Decision::Allow || !needs_people => {
                finding.rule.clone()
            }
            _ if !self.terms.doubts.is_empty() => "(doubt)".to_owned(),
            _ if self.terms.exceeds_delegation => "(outside_delegation)".to_owned(),
            _ if !self.options.requirements.is_empty() => "(asked)".to_owned(),
            _ => "(other)".to_owned(),
        }
    }
}
