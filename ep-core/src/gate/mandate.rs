//! What a request rests on besides signatures of its own: a delegation, and a handshake.

use super::request::State;
use super::terms::Terms;
use super::{DecisionContext, Request, Status};
use crate::base::Requirement;
use crate::base::json::Object;
use crate::base::visible::Quoted;
use crate::delegation::{CheckedUse, Usage};
use crate::policy::Verdict;
use crate::policy::assessment::Assessment;
use crate::{Code, Refusal, RequestId, object};

impl Request {
    /// What its run took from a delegation, whether or not that was since given back.
    pub fn booking(&self) -> Option<&Usage> {
        match &self.state {
            State::Consumed(run) => run.booking.as_ref(),
            _ => None,
        }
    }

    /// The request whose trust receipt goes with this one's receipt.
    pub fn grant(&self) -> Option<&RequestId> {
        match &self.state {
            State::Consumed(run) => run.grant.as_ref(),
            _ => None,
        }
    }

    /// Who would have to sign a grant for it to run under that. `None` if no grant could release it.
    pub fn delegable_by(&self) -> Option<&[Requirement]> {
        let waits = self.status() == Status::Pending && self.wishes.delegation.is_none();
        (waits && !self.terms.is_personal).then_some(&self.terms.requirements)
    }

    /// Lets a delegation stand in for those who must sign, or holds the request to the one that it names.
    pub(super) fn weigh_delegation(
        &self,
        verdict: &Verdict,
        situation: &DecisionContext<'_>,
        terms: &mut Terms,
    ) {
        let is_named = self.wishes.delegation.is_some();
        // A rejection binds one agent's name, and a holder can pass a part to any other.
        let was_rejected = situation.earlier.iter().any(|other| other.status() == Status::Rejected);
        terms.is_personal = verdict.is_personal
            || was_rejected
            || !terms.doubts.is_empty()
            || !self.wishes.requirements.is_empty();
        terms.misses.clone_from(&situation.cover.misses);
        let Some(draw) = self.draw_in(situation) else {
            terms.exceeds_delegation = is_named;
            if is_named && terms.requirements.is_empty() {
                terms.requirements.push(verdict.overseers.for_rule("outside its delegation"));
            }
            return;
        };
        if !terms.requirements.is_empty() && !terms.is_personal {
            match draw.stands_in_for(&terms.requirements) {
                Ok(()) => {
                    terms.stood_in_for = std::mem::take(&mut terms.requirements);
                    terms.misses.clear();
                }
                Err(miss) if draw.chain().root().grant().is_some() => terms.misses.push(miss),
                Err(_) => {}
            }
        }
        if is_named || !terms.stood_in_for.is_empty() {
            terms.delegation = Some(draw.chain().leaf().id().clone());
        }
    }

    /// A handshake that the request names must be good, even if no rule asks for one.
    pub(super) fn require_handshake(
        &self,
        verdict: &Verdict,
        situation: &DecisionContext<'_>,
    ) -> Result<(), Refusal> {
        let refuse = |why| Code::HandshakeRequired.because(why);
        let accepted = situation
            .handshake
            .map(Result::as_ref)
            .transpose()
            .map_err(|why| refuse(why.clone()))?;
        if let Some(needed) = accepted.and_then(|accepted| accepted.delegation())
            && self.wishes.delegation.as_ref() != Some(needed)
        {
            return Err(refuse(format!("its handshake was made under the delegation {needed}")));
        }
        accepted
            .map(|accepted| accepted.require_parties_in(&self.action))
            .transpose()
            .map_err(refuse)?;
        let is_unmet =
            |policy: &&String| accepted.is_none_or(|accepted| accepted.policy_id() != *policy);
        verdict.handshakes.iter().find(is_unmet).map_or(Ok(()), |policy| {
            Err(refuse(format!(
                "{} needs an accepted handshake under {}",
                self.action.name,
                Quoted(policy)
            )))
        })
    }

    /// What consuming it now would draw.
    pub(super) fn draw<'a>(&self, situation: &DecisionContext<'a>) -> Option<&'a CheckedUse> {
        self.draw_in(situation).filter(|_| self.terms.delegation.is_some())
    }

    /// What its receipt says of the delegation, the handshake, and its assessment at consumption.
    pub(super) fn mandate(&self, situation: &DecisionContext<'_>) -> Object {
        let delegation = self.draw(situation).map(|draw| match self.approvals.is_empty() {
            true => draw.to_json(Terms::people_needed(&self.terms.stood_in_for)),
            false => draw.booking().to_json(),
        });
        let handshake = situation.handshake.and_then(|found| found.as_ref().ok());
        let assessment = situation.verdict.ok().and_then(|verdict| verdict.assessment.as_ref());
        (assessment.map_or(object! {}, Assessment::to_json))
            .with_some("ep_delegation", delegation)
            .with_some("ep_handshake", handshake.map(|accepted| accepted.to_json()))
    }

    fn draw_in<'a>(&self, situation: &DecisionContext<'a>) -> Option<&'a CheckedUse> {
        let named = self.wishes.delegation.as_ref();
        situation
            .cover
            .draw
            .as_ref()
            .filter(|draw| named.is_none_or(|id| id == draw.chain().leaf().id()))
    }
}
