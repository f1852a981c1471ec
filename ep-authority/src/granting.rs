//! Making and ending delegations.

use std::time::Duration;

use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::delegation::{Delegation, DelegationChain, DelegationView};
use ep_core::gate::{Request, RequestOptions, RequestView, Status};
use ep_core::{Action, AgentName, Code, DelegationId, Digest, Remark, RequestId};

use crate::evidence::KeyFor;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Unavailable, time_limit};

/// Whoever has a link can propose, and each proposal is announced to the approvers.
const MAX_PROPOSALS_A_REQUEST: u8 = 5;

impl Work<'_> {
    /// Opens the request that `people` must sign for `grant`. Nothing else makes a signed delegation.
    pub(crate) fn propose_grant(
        &mut self,
        initiator: &AgentName,
        grant: &Grant,
        mut people: Vec<Requirement>,
    ) -> Result<RequestView, Error> {
        // All administration needs as much already.
        people.retain(|requirement| *requirement != Requirement::anyone(&requirement.rule));
        let life = grant.limits.expires_at.since(self.now).max(Duration::from_millis(1));
        let wishes =
            RequestOptions { requirements: people, life: Some(life), ..RequestOptions::default() };
        self.propose(initiator, &Action::new(Grant::ACTION, grant)?, wishes)
    }

    /// The grants that have been proposed from the page of request `id`, and the key for one more.
    pub(crate) fn proposals_from(
        &mut self,
        id: &RequestId,
    ) -> Result<(Vec<RequestId>, Option<Digest>), Unavailable> {
        let mut proposals = Vec::new();
        for slot in 0..MAX_PROPOSALS_A_REQUEST {
            let slot = self.shared.key.token(&["similar", id.as_str(), &slot.to_string()]);
            match self.store.request_of_call(slot)? {
                Some(proposal) => proposals.push(proposal.id().clone()),
                None => return Ok((proposals, Some(slot))),
            }
        }
        Ok((proposals, None))
    }

    /// Makes what `request` was signed for. It approves as many of its holder's waiting requests as
    /// it has room for, first of all the one that it was proposed from.
    pub(crate) fn grant(&mut self, request: &Request) -> Result<(), Error> {
        let delegation = request.granted();
        let delegation =
            delegation.ok_or_else(|| Code::WrongStatus.because("a grant must be signed"))?;
        self.add_delegation(&delegation)?;
        let mut queue = Vec::new();
        for id in self.store.live_request_ids(delegation.agent(), self.now)? {
            queue.push((!self.proposals_from(&id)?.0.contains(request.id()), id));
        }
        queue.sort();
        let mut room = self.store.chain_of(delegation)?;
        for (_, id) in queue {
            let mut waiting = self.load(Lookup::Id(&id))?;
            let draw = waiting
                .delegable_by()
                .map(|_| self.draw(room.clone(), waiting.action(), &time_limit()));
            let Some(Ok(draw)) = draw else { continue };
            let facts = self.facts(&waiting)?;
            if waiting.try_grant(&self.situation(&facts)).is_ok()
                && waiting.status() == Status::Approved
            {
                room.book(&draw.booking());
            }
            self.save(&mut waiting)?;
        }
        Ok(())
    }

    pub(crate) fn add_delegation(&mut self, delegation: &Delegation) -> Result<(), Unavailable> {
        let (kind, details) = delegation.opening();
        let seq = self.record(kind, details)?;
        self.store.add_delegation(seq, delegation)
    }

    pub(crate) fn revoke_delegation(
        &mut self,
        mut delegation: Delegation,
        reason: Option<Remark>,
    ) -> Result<(), Unavailable> {
        let was_standing = delegation.is_standing();
        let Some((kind, details)) = delegation.revoke(reason, self.now) else { return Ok(()) };
        self.record(kind, details)?;
        self.store.put_delegation(&delegation, was_standing)
    }

    /// What is left of a grant is an unspent approval, and ends with the key that signed it.
    pub(crate) fn revoke_grants_signed_with(&mut self, key_id: &str) -> Result<(), Unavailable> {
        let mut grants =
            self.store.grants(self.now)?.into_iter().filter(|grant| grant.is_signed_with(key_id));
        let reason = "a key that signed it was revoked".parse().ok();
        grants.try_for_each(|grant| self.revoke_delegation(grant, Option::clone(&reason)))
    }

    /// What the request `id` granted, if anything.
    pub(crate) fn granted_by(
        &mut self,
        id: &RequestId,
    ) -> Result<Option<DelegationChain>, Unavailable> {
        self.store.chain(&DelegationId::granted_by(id))
    }

    pub(crate) fn delegation_view(&self, chain: &DelegationChain) -> DelegationView {
        chain.view(self.now, || self.signing_key(KeyFor::Revoker))
    }
}
