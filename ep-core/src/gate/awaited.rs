//! Whose attention a request needs, from which the inbox is made.

use std::collections::BTreeSet;

use super::{Request, Status};
use crate::{ApproverId, Timestamp};

/// Some of the people who can move a request on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    /// Whoever can sign. Every pending request has this.
    Someone,
    /// Any of the staff.
    AnyStaff,
    /// An exception to [`Awaited::AnyStaff`]: this person has signed, or it is not their turn.
    StaffExcept(ApproverId),
    /// This person, who is not already counted by [`Awaited::AnyStaff`].
    Person(ApproverId),
    /// Whoever can find out whether the run took effect.
    Finding,
}

impl Request {
    /// Whether this is a failed or unknown run that holds back its action or a `once` value.
    pub fn is_in_doubt(&self) -> bool {
        self.due_at().is_none() && self.held_until() == Some(Timestamp::from_millis(i64::MAX))
    }

    /// Who can move the request on now. It is empty unless the request is pending or in doubt.
    pub fn awaited(&self) -> BTreeSet<Awaited> {
        if self.is_in_doubt() {
            return [Awaited::Finding].into();
        }
        if self.status() != Status::Pending {
            return BTreeSet::new();
        }
        let unmet = Vec::from_iter(self.terms.unmet(&self.approvals));
        let is_for_any_staff = unmet.iter().any(|each| each.approvers.is_none());
        let listed = unmet.iter().flat_map(|each| {
            let later = each.escalation.iter().flat_map(|escalation| &escalation.to);
            each.approvers.iter().flatten().chain(later).filter(|person| each.names(person))
        });
        let out_of_turn = self.options.order.iter().filter(|it| self.prior_signer(it).is_some());
        let excepted = BTreeSet::from_iter(self.signed_by().chain(out_of_turn));
        let people = listed.filter(|person| {
            (person.is_guest() || !is_for_any_staff) && !excepted.contains(person)
        });

        let mut awaited = BTreeSet::from_iter(people.cloned().map(Awaited::Person));
        awaited.insert(Awaited::Someone);
        if is_for_any_staff {
            awaited.insert(Awaited::AnyStaff);
            awaited.extend(excepted.into_iter().cloned().map(Awaited::StaffExcept));
        }
        awaited
    }

    /// Whether the request may await other people than when it was loaded, or when this was last called.
    pub fn take_awaited_change(&mut self) -> bool {
        let is_awaiting = self.is_awaiting();
        std::mem::replace(&mut self.was_awaiting, is_awaiting) || is_awaiting
    }

    pub(super) fn is_awaiting(&self) -> bool {
        self.status() == Status::Pending || self.is_in_doubt()
    }

    /// The people who have a part in the request: its signers, whoever rejected it, and its guests.
    pub fn people(&self) -> BTreeSet<ApproverId> {
        let named = self.signed_by().chain(self.rejected_by()).cloned();
        named.chain(self.guests().map(ApproverId::from)).collect()
    }
}
