//! Works out who must sign under a rule, which with a `signer` depends on the request.

use std::collections::BTreeSet;

use super::Rule;
use crate::base::Requirement;
use crate::expression::{EvalContext, LazyExpression};
use crate::policy::{Decision, Finding, Verdict};
use crate::{ApproverId, GuestId};

/// A rule's `signer` and `guests`.
#[derive(Debug)]
pub(super) struct Signer {
    pub(super) id: LazyExpression,
    pub(super) may_be_guest: bool,
}

impl Rule {
    /// Adds to `verdict` the signatures that this rule requires. If its `signer` names nobody who may
    /// sign, the action is denied: nobody else can take that person's place.
    pub(super) fn add_requirements(&self, context: &EvalContext<'_>, verdict: &mut Verdict) {
        let Some(people) = &self.requirement else { return };
        if verdict.decision == Decision::Deny {
            return;
        }
        let Some(signer) = &self.signer else { return verdict.requirements.push(people.clone()) };
        verdict.is_personal = true;
        match signer.among(people, context) {
            Ok(person) => verdict.requirements.extend(with_signer(people, person)),
            Err(problem) => verdict.deny(Finding {
                rule: self.label.clone(),
                decision: Decision::Deny,
                matches: true,
                problem: Some(format!("its `signer` {problem}")),
            }),
        }
    }
}

impl Signer {
    /// The person whom the expression names. An error completes the sentence "its `signer` …".
    fn among(&self, people: &Requirement, context: &EvalContext<'_>) -> Result<ApproverId, String> {
        let text = self.id.key(context)?;
        // With guests, a customer's id could be that of anyone on the staff, so only a listed one counts.
        let may_be_staff = !self.may_be_guest || people.approvers.is_some();
        let is_staff = |id: &str| id.parse().is_ok_and(|id| may_be_staff && people.names(&id));
        // Each guest has one spelling, since a second would have a total of its own under a limit.
        if self.may_be_guest && text.strip_prefix("guest/").is_some_and(|id| !is_staff(id)) {
            return Err("must give a guest's id without `guest/`".to_owned());
        }
        match (text.parse::<ApproverId>(), text.parse::<GuestId>()) {
            (Ok(person), _) if is_staff(&text) => Ok(person),
            (_, Ok(guest)) if self.may_be_guest => Ok(guest.into()),
            (Ok(person), _) if person.is_guest() => {
                Err("names a guest, and the rule does not say `guests = true`".to_owned())
            }
            (Ok(_), _) => Err("names someone who is not among its `approvers`".to_owned()),
            (Err(error), _) => Err(format!("does not give an id: {error}")),
        }
    }
}

/// The signature of `signer`, and the rest of the quorum of `people`.
fn with_signer(people: &Requirement, signer: ApproverId) -> impl Iterator<Item = Requirement> {
    // A signer who is one of `people` counts towards their quorum too.
    let quorum = people.quorum - usize::from(signer.is_guest());
    let rest = (people.quorum > 1).then(|| Requirement { quorum, ..people.clone() });
    let own = Requirement {
        approvers: Some(BTreeSet::from([signer])),
        quorum: 1,
        is_signer: true,
        ..people.without_escalation()
    };
    std::iter::once(own).chain(rest)
}
