//! Proposing, passing on, reading and revoking delegations.

use ep_core::api::{
    ApprovalPage, Delegate, DelegationPage, GetDelegation, ListDelegations, Permission,
    ProposeGrant, ProposeSimilar, RevokeByLink, RevokeDelegation,
};
use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::delegation::{Delegation, DelegationChain, DelegationStatus, DelegationView};
use ep_core::gate::RequestView;
use ep_core::{AgentName, Code, DelegationId, InputError, Timestamp};

use crate::caller::{Permitted, require_agent_name};
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Perform, random, time_limit};

const PAGE: u64 = 100;

impl Perform for ProposeGrant {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        let Self { agent, bounds, quorum, .. } = self;
        require_agent_name(&agent).map_err(|error| error.within("agent"))?;
        if quorum.is_some_and(|quorum| !(1..=32).contains(&quorum)) {
            return Err(InputError::new("quorum: it is from 1 to 32").into());
        }
        caller.write(|work| {
            let grant = Grant { agent, limits: bounds.for_grant(work.now)? };
            let mut people = work.readable_policy()?.signers_for(&grant, &time_limit());
            people.extend(quorum.map(|quorum| Requirement {
                quorum: quorum.into(),
                ..Requirement::anyone("as proposed")
            }));
            work.propose_grant(&AgentName::operator(), &grant, people)
        })
    }
}

/// The agent has the link too, so the proposal is in the agent's name and not the operator's.
impl Perform for ProposeSimilar {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Link(&self.link))?;
            work.review(&mut request)?;
            let people = request.delegable_by().ok_or_else(|| {
                Code::WrongStatus
                    .because("this request is not waiting for anything that a grant could give")
            })?;
            let grant = self.similar.to(request.action(), work.now)?;
            let slot = work.proposals_from(request.id())?.1.ok_or_else(|| {
                Code::TooManyOpen.because(
                    "no more grants can be proposed from this request; `ep delegate` makes others",
                )
            })?;
            let proposal = work.propose_grant(&grant.agent, &grant, people.to_vec())?;
            Ok(work.store.put_call(slot, &proposal.id).map(|()| proposal)?)
        })
    }
}

impl Perform for Delegate {
    fn perform(self, caller: &Permitted<'_>) -> Result<DelegationView, Error> {
        let Self { agent, parent, bounds, .. } = self;
        require_agent_name(&agent).map_err(|error| error.within("agent"))?;
        let (id, by) = (DelegationId::new(random::bytes()?), caller.agent()?.clone());
        caller.write(|work| {
            let parent = parent.map(|id| work.held_chain(&id, &by)).transpose()?;
            let delegation = Delegation::made(id, (by, agent), bounds, parent.as_ref(), work.now)?;
            work.add_delegation(&delegation)?;
            let chain = work.store.chain_of(delegation)?;
            Ok(work.delegation_view(&chain))
        })
    }
}

impl Perform for GetDelegation {
    fn perform(self, caller: &Permitted<'_>) -> Result<DelegationView, Error> {
        caller.read(|work| {
            let chain = reachable(caller, Permission::Audit, work, &self.delegation)?;
            Ok(work.delegation_view(&chain))
        })
    }
}

impl Perform for ListDelegations {
    fn perform(self, caller: &Permitted<'_>) -> Result<DelegationPage, Error> {
        let party = (!caller.holds(Permission::Audit)).then(|| caller.agent()).transpose()?;
        caller.read(|work| {
            let since = if self.all { Timestamp::from_millis(i64::MIN) } else { work.now };
            let mut page = DelegationPage { delegations: Vec::new(), next: None };
            for (seq, delegation) in work.store.list_delegations(self.from, since, party, PAGE)? {
                let chain = work.store.chain_of(delegation)?;
                let is_wanted =
                    self.signed.is_none_or(|signed| signed == chain.leaf().grant().is_some());
                if is_wanted && (self.all || chain.status(work.now) != DelegationStatus::Revoked) {
                    page.delegations.push(work.delegation_view(&chain));
                }
                page.next = Some(seq + 1);
            }
            Ok(page)
        })
    }
}

impl Perform for RevokeDelegation {
    fn perform(self, caller: &Permitted<'_>) -> Result<DelegationView, Error> {
        caller.write(|work| {
            let chain = reachable(caller, Permission::Admin, work, &self.delegation)?;
            work.revoke_delegation(chain.leaf().clone(), self.reason)?;
            let chain = reachable(caller, Permission::Admin, work, &self.delegation)?;
            Ok(work.delegation_view(&chain))
        })
    }
}

impl Perform for RevokeByLink {
    fn perform(self, caller: &Permitted<'_>) -> Result<ApprovalPage, Error> {
        caller.write(|work| {
            let request = work.load(Lookup::Link(&self.link))?;
            let chain = work.granted_by(request.id())?;
            let chain = chain
                .ok_or_else(|| Code::WrongStatus.because("this request has granted nothing"))?;
            work.revoke_delegation(chain.leaf().clone(), None)?;
            work.sheet(self.link, &request)
        })
    }
}

impl Work<'_> {
    /// A delegation that `agent` holds, ended or not.
    pub(crate) fn held_chain(
        &mut self,
        id: &DelegationId,
        agent: &AgentName,
    ) -> Result<DelegationChain, Error> {
        let chain = self.store.chain(id)?.ok_or_else(DelegationChain::unknown)?;
        Ok(chain.require_holder(agent).map(|()| chain)?)
    }
}

/// A delegation that concerns the caller or, with `permission`, any.
fn reachable(
    caller: &Permitted<'_>,
    permission: Permission,
    work: &mut Work<'_>,
    id: &DelegationId,
) -> Result<DelegationChain, Error> {
    let chain = work.store.chain(id)?.filter(|chain| caller.reaches(permission, chain));
    Ok(chain.ok_or_else(DelegationChain::unknown)?)
}
