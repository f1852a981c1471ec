//! Applies a delegation to a request: it can replace the approvers' signatures, or restrict the request.

use super::terms::RequestTerms;
use super::{DecisionContext, Request, Status};
use crate::RequestId;
use crate::base::Requirement;
use crate::delegation::{CheckedUse, Usage};
use crate::policy::Verdict;

impl Request {
    /// Adjusts `terms` for the delegation that covers the request, if any.
    ///
    /// A grant meets the requirements if its signers could have met them. A request that falls
    /// outside the delegation that it names must be signed, even if the policy allows it.
    pub(super) fn apply_delegation(
        &self,
        verdict: &Verdict,
        context: &DecisionContext<'_>,
        terms: &mut RequestTerms,
    ) {
        let is_named = self.options.delegation.is_some();
        // A rejection applies to one agent name. Without this, the holder could get round it by
        // delegating to another name.
        let was_rejected = context.earlier.iter().any(|other| other.status() == Status::Rejected);
        terms.is_personal = verdict.is_personal
            || was_rejected
            || !terms.doubts.is_empty()
            || !self.options.requirements.is_empty();
        terms.misses.clone_from(&context.delegation_match.misses);

        let Some(checked) = self.matching_use(context) else {
            terms.exceeds_delegation = is_named;
            if is_named && Requirement::need_no_staff(&terms.requirements) {
                terms
                    .requirements
                    .push(verdict.default_approvers.for_rule("outside its delegation"));
            }
            return;
        };
        if !terms.requirements.is_empty() && !terms.is_personal {
            match checked.require_signers_meet(&terms.requirements) {
                Ok(()) => {
                    terms.met_by_delegation = std::mem::take(&mut terms.requirements);
                    terms.misses.clear();
                }
                Err(miss) if checked.chain().root().grant().is_some() => terms.misses.push(miss),
                Err(_) => {}
            }
        }
        if is_named || !terms.met_by_delegation.is_empty() {
            terms.delegation = Some(checked.chain().leaf().id().clone());
        }
    }

    /// The use of a delegation that consuming the request would make.
    pub(super) fn delegation_use<'a>(
        &self,
        context: &DecisionContext<'a>,
    ) -> Option<&'a CheckedUse> {
        if self.terms.delegation.is_some() { self.matching_use(context) } else { None }
    }

    /// The checked use in `context`, unless the request names a different delegation.
    fn matching_use<'a>(&self, context: &DecisionContext<'a>) -> Option<&'a CheckedUse> {
        let checked = context.delegation_match.checked_use.as_ref()?;
        let named = self.options.delegation.as_ref();
        named.is_none_or(|id| id == checked.chain().leaf().id()).then_some(checked)
    }

    /// What the run used of a delegation, even if that has since been returned.
    pub fn usage(&self) -> Option<&Usage> {
        self.run()?.usage.as_ref()
    }

    /// The request for the grant that this one ran under. Its trust receipt accompanies this
    /// request's receipt.
    pub fn grant(&self) -> Option<&RequestId> {
        self.run()?.grant.as_ref()
    }

    /// Who would have to sign a grant for it to approve this request. `None` if no grant could.
    pub fn delegable_by(&self) -> Option<Vec<Requirement>> {
        let is_waiting = self.status() == Status::Pending && self.options.delegation.is_none();
        let people = self.terms.requirements.iter().map(Requirement::without_escalation);
        (is_waiting && !self.terms.is_personal).then(|| people.collect())
    }
}
