//! The events of a request that receivers are told of, derived from its new ledger entries.

use super::request::State;
use super::{Request, Status};
use crate::ApproverId;
use crate::ledger::{Event, EventKind};

crate::base::macros::string_enum! {
    /// A turn in a request's life that receivers can be told of.
    RequestEvent {
        /// It needs signatures, or its terms have changed and it needs them again.
        #[serde(rename = "request.pending")]
        Pending,
        /// It has been pending for so long that more people may sign it.
        #[serde(rename = "request.escalated")]
        Escalated,
        /// It was pending, and may now run.
        #[serde(rename = "request.approved")]
        Approved,
        /// A person rejected it.
        #[serde(rename = "request.rejected")]
        Rejected,
        /// It was not signed and used in time.
        #[serde(rename = "request.expired")]
        Expired,
        /// It had been put to people, and the gate has since refused it, as in a freeze.
        #[serde(rename = "request.denied")]
        Denied,
        /// It had been put to people, and has since been withdrawn.
        #[serde(rename = "request.cancelled")]
        Cancelled,
        /// Its tool returned an error.
        #[serde(rename = "request.failed")]
        Failed,
        /// Nobody knows how its run ended.
        #[serde(rename = "request.unknown")]
        Unknown,
    }
}

impl RequestEvent {
    /// Every event.
    pub const ALL: [Self; 9] = [
        Self::Pending,
        Self::Escalated,
        Self::Approved,
        Self::Rejected,
        Self::Expired,
        Self::Denied,
        Self::Cancelled,
        Self::Failed,
        Self::Unknown,
    ];

    /// Whether a person has something to do after it: to sign, or to find out what happened.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Pending | Self::Escalated | Self::Failed | Self::Unknown)
    }
}

impl Request {
    /// The events that the entries which [`Request::log`] has yet to append amount to, each once. A
    /// request that is only observed has none.
    pub fn new_events(&self) -> Vec<RequestEvent> {
        let mut events = Vec::new();
        if self.observation().is_some() {
            return events;
        }
        for event in self.unlogged.iter().filter_map(|entry| self.event_of(entry)) {
            if !events.contains(&event) {
                events.push(event);
            }
        }
        events
    }

    fn event_of(&self, entry: &Event) -> Option<RequestEvent> {
        use EventKind as Kind;
        match entry.kind() {
            Kind::Requested | Kind::Revised | Kind::ApprovalRevoked
                if self.status() == Status::Pending =>
            {
                Some(RequestEvent::Pending)
            }
            Kind::Escalated if self.status() == Status::Pending => Some(RequestEvent::Escalated),
            // The same transaction may have consumed it too.
            Kind::Signed | Kind::Revised
                if self.status() != Status::Pending
                    && !matches!(self.state, State::Ended { .. }) =>
            {
                Some(RequestEvent::Approved)
            }
            Kind::Rejected => Some(RequestEvent::Rejected),
            Kind::Expired => Some(RequestEvent::Expired),
            Kind::Denied if self.link.is_some() => Some(RequestEvent::Denied),
            Kind::Cancelled if self.link.is_some() => Some(RequestEvent::Cancelled),
            Kind::Outcome if self.status() == Status::Failed => Some(RequestEvent::Failed),
            Kind::Outcome if self.status() == Status::Unknown => Some(RequestEvent::Unknown),
            _ => None,
        }
    }

    /// Whether the request's terms let `approver` sign, or would if a grant did not meet them.
    pub fn concerns(&self, approver: &ApproverId) -> bool {
        let mut requirements = self.terms.requirements.iter().chain(&self.terms.met_by_delegation);
        requirements.any(|requirement| requirement.names(approver))
    }
}
