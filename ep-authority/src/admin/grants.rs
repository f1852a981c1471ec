//! Grants: proposing a delegation for people to sign, and making it once they have.

use std::time::Duration;

use ep_core::api::{ProposeGrant, ProposeSimilar};
use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::gate::{Request, RequestOptions, RequestView, Status};
use ep_core::{Action, AgentName, Code, InputError};

use super::changes::propose;
use crate::caller::{Permitted, require_agent_name};
use crate::delegation::lifecycle::{add_delegation, proposals_from};
use crate::delegation::lookup::check_use;
use crate::gate::decide::{context, load_inputs, review_request};
use crate::policy::current::{readable_policy, time_limit};
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for ProposeGrant {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { agent, bounds, quorum, .. } = self;
        require_agent_name(&agent).map_err(|error| error.within("agent"))?;
        if quorum.is_some_and(|quorum| !(1..=32).contains(&quorum)) {
            return Err(InputError::new("quorum: it is from 1 to 32").into());
        }
        caller.write(move |txn, _| {
            let grant = Grant { agent, limits: bounds.for_grant(txn.now)? };
            let mut people = readable_policy(txn)?.signers_for(&grant, &time_limit());
            people.extend(quorum.map(|quorum| Requirement {
                quorum: quorum.into(),
                ..Requirement::anyone("as proposed")
            }));
            propose_grant(txn, &AgentName::operator(), &grant, people)
        })
    }
}

/// The agent has the link too, so the proposal is in the agent's name and not the operator's.
impl Perform for ProposeSimilar {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        caller.write(move |txn, _| {
            let mut request = txn.load(Lookup::Link(&self.link))?;
            review_request(txn, &mut request)?;
            let people = request.delegable_by().ok_or_else(|| {
                Code::WrongStatus
                    .because("this request is not waiting for anything that a grant could give")
            })?;
            let grant = self.similar.to(request.action(), txn.now)?;
            let slot = proposals_from(txn, request.id())?.1.ok_or_else(|| {
                Code::TooManyOpen.because(
                    "no more grants can be proposed from this request; `ep delegate` makes others",
                )
            })?;
            let proposal = propose_grant(txn, &grant.agent, &grant, people.to_vec())?;
            Ok(txn.store.put_call(slot, &proposal.id).map(|()| proposal)?)
        })
    }
}

/// Opens the request that `people` must sign for `grant`. Nothing else makes a signed delegation.
pub(crate) fn propose_grant(
    txn: &mut Txn<'_>,
    initiator: &AgentName,
    grant: &Grant,
    mut people: Vec<Requirement>,
) -> Result<RequestView, Error> {
    // All administration needs as much already.
    people.retain(|requirement| *requirement != Requirement::anyone(&requirement.rule));
    let life = grant.limits.expires_at.since(txn.now).max(Duration::from_millis(1));
    let wishes =
        RequestOptions { requirements: people, life: Some(life), ..RequestOptions::default() };
    propose(txn, initiator, &Action::new(Grant::ACTION, grant)?, wishes)
}

/// Makes what `request` was signed for. It approves as many of its holder's waiting requests as
/// it has room for, first of all the one that it was proposed from.
pub(crate) fn activate_grant(txn: &mut Txn<'_>, request: &Request) -> Result<(), Error> {
    let delegation = request.granted();
    let delegation =
        delegation.ok_or_else(|| Code::WrongStatus.because("a grant must be signed"))?;
    add_delegation(txn, &delegation)?;
    let mut queue = Vec::new();
    for id in txn.store.live_request_ids(delegation.agent(), txn.now)? {
        queue.push((!proposals_from(txn, &id)?.0.contains(request.id()), id));
    }
    queue.sort();
    let mut room = txn.store.chain_of(delegation)?;
    for (_, id) in queue {
        let mut waiting = txn.load(Lookup::Id(&id))?;
        let draw = waiting
            .delegable_by()
            .map(|_| check_use(txn, room.clone(), waiting.action(), &time_limit()));
        let Some(Ok(draw)) = draw else { continue };
        let inputs = load_inputs(txn, &waiting)?;
        if waiting.try_grant(&context(txn, &inputs)).is_ok() && waiting.status() == Status::Approved
        {
            room.book(&draw.booking());
        }
        txn.save(&mut waiting)?;
    }
    Ok(())
}
