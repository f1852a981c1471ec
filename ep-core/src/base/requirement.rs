//! Who must sign an action.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::keys::KeyClass;
use crate::{ApproverId, GuestId};

/// The signatures that one policy rule requires.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Requirement {
    /// The name of the rule.
    pub rule: String,
    /// Who may sign. `None` means any enrolled approver, which a guest is not.
    pub approvers: Option<BTreeSet<ApproverId>>,
    /// How many distinct people must sign.
    pub quorum: usize,
    /// Whether terminal keys are excluded.
    pub passkey_only: bool,
    /// `approvers` is the one person whom the rule's `signer` names. Only then can a guest count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_signer: bool,
    /// Who else may sign, once the request has waited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Escalation>,
}

/// More people who may meet a requirement, if it is still unmet after some time.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Escalation {
    /// How long after the request was made, in seconds.
    pub after_seconds: u64,
    /// Who may then sign too.
    pub to: BTreeSet<ApproverId>,
    /// Whether it has happened. Signatures cover the escalation, but not this.
    #[serde(default)]
    pub is_due: bool,
}

impl Requirement {
    /// A requirement for one signature by any enrolled approver.
    pub fn anyone(rule: &str) -> Self {
        Self {
            rule: rule.to_owned(),
            approvers: None,
            quorum: 1,
            passkey_only: false,
            is_signer: false,
            escalation: None,
        }
    }

    /// A copy of this requirement under another rule's name.
    pub(crate) fn for_rule(&self, rule: &str) -> Self {
        Self { rule: rule.to_owned(), ..self.clone() }
    }

    /// A copy with no escalation, for a grant: whom a request escalates to cannot grant others like it.
    #[must_use]
    pub fn without_escalation(&self) -> Self {
        Self { escalation: None, ..self.clone() }
    }

    /// Whether `approver` is among those who may sign now.
    pub fn names(&self, approver: &ApproverId) -> bool {
        let Some(listed) = &self.approvers else { return !approver.is_guest() };
        let is_listed = listed.contains(approver)
            || self.escalated_to().is_some_and(|others| others.contains(approver));
        is_listed && (self.is_signer || !approver.is_guest())
    }

    /// Whether `approver` may sign now, or after an escalation.
    pub fn ever_names(&self, approver: &ApproverId) -> bool {
        self.names(approver) || self.escalation.as_ref().is_some_and(|it| it.to.contains(approver))
    }

    /// Whether a signature by `approver`, with a key of `class`, counts.
    pub fn admits(&self, approver: &ApproverId, class: KeyClass) -> bool {
        self.names(approver) && (!self.passkey_only || class == KeyClass::Passkey)
    }

    /// The people whom an escalation has added, if one has happened.
    fn escalated_to(&self) -> Option<&BTreeSet<ApproverId>> {
        self.escalation.as_ref().filter(|each| each.is_due).map(|each| &each.to)
    }

    /// The person whom the rule's `signer` names.
    pub fn signer(&self) -> Option<&ApproverId> {
        self.approvers.as_ref().filter(|_| self.is_signer)?.first()
    }

    /// The guest who must sign, if this is a guest's requirement.
    pub fn guest(&self) -> Option<GuestId> {
        self.signer()?.as_guest()
    }

    /// Whether `requirements` could be met by guests alone, or are empty. What the gate itself wants a
    /// person to look at, such as a run in doubt, then needs a requirement of its own.
    pub(crate) fn need_no_staff(requirements: &[Self]) -> bool {
        requirements.iter().all(|each| each.signer().is_some_and(ApproverId::is_guest))
    }

    /// Whether nobody could count for both, even after an escalation.
    pub(crate) fn is_disjoint_from(&self, other: &Self) -> bool {
        let ever = |each: &Self| {
            let later = each.escalation.iter().flat_map(|escalation| &escalation.to);
            Some(BTreeSet::from_iter(each.approvers.as_ref()?.iter().chain(later).cloned()))
        };
        match (ever(self), ever(other)) {
            (Some(ours), Some(theirs)) => ours.is_disjoint(&theirs),
            _ => self.guest().is_some() || other.guest().is_some(),
        }
    }
}

impl Escalation {
    /// How long after the request was made.
    pub fn after(&self) -> Duration {
        Duration::from_secs(self.after_seconds)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.approvers, self.quorum) {
            (None, 1) => f.write_str("any enrolled approver")?,
            (None, quorum) => write!(f, "any {quorum} enrolled approvers")?,
            (Some(approvers), 1) if approvers.len() == 1 => f.write_str(&listed(approvers))?,
            (Some(approvers), quorum) => write!(f, "{quorum} of {}", listed(approvers))?,
        }
        if let Some(escalation) = &self.escalation {
            let after = jiff::SignedDuration::try_from(escalation.after()).unwrap_or_default();
            let when = if escalation.is_due { "now that it has waited" } else { "after" };
            write!(f, " (also {}, {when} {after:#})", listed(&escalation.to))?;
        }
        f.write_str(if self.passkey_only { ", by passkey" } else { "" })
    }
}

fn listed(people: &BTreeSet<ApproverId>) -> String {
    Vec::from_iter(people.iter().map(ApproverId::as_str)).join(", ")
}
