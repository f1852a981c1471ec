//! Grants: proposing a delegation for approvers to sign, and creating it once they have.

use std::time::Duration;

use ep_core::api::{ProposeGrant, ProposeSimilar};
use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestOptions, RequestView, Status};
use ep_core::{Action, AgentName, Code, InputError, Remark, RequestId};

use super::changes::propose;
use crate::caller::{Permitted, require_agent_name};
use crate::delegation::drafts::{add_draft, origin_of, require_room_for_draft};
use crate::delegation::lifecycle::add_delegation;
use crate::delegation::lookup::check_use;
use crate::gate::decide::{context, load_inputs, review_request};
use crate::offload::{NotYet, time_limit};
use crate::policy::current::readable_policy;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

/// The most large or slow requests that a new grant approves. Any others stay pending, until their agent
/// asks again.
const MAX_SLOW_REQUESTS: usize = 16;

impl Perform for ProposeGrant {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { agent, bounds, quorum, .. } = self;
        require_agent_name(&agent).map_err(|error| error.within("agent"))?;
        if quorum.is_some_and(|quorum| !(1..=32).contains(&quorum)) {
            return Err(InputError::new("quorum: it is from 1 to 32").into());
        }
        let grant = Grant { agent, limits: bounds.for_grant(caller.authority().now())? };
        caller.write(move |txn, _| {
            let mut requirements = readable_policy(txn)?.signers_for(&grant, &time_limit());
            if let Some(quorum) = quorum {
                requirements.push(Requirement {
                    quorum: quorum.into(),
                    ..Requirement::anyone("as proposed")
                });
            }
            propose_grant(txn, &AgentName::operator(), &grant, requirements, None)
        })
    }
}

/// Proposes a grant from a request's page. The agent also has that page's link, so the proposal is
/// made in the agent's name and not the operator's.
impl Perform for ProposeSimilar {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let now = caller.authority().now();
        caller.write(move |txn, _| {
            let linked = txn.load_state(Lookup::Link(&self.link))?;
            let id = origin_of(txn, &linked)?.unwrap_or(linked).id().clone();
            let mut request = txn.load(Lookup::Id(&id))?;
            review_request(txn, &mut request)?;
            let requirements = request.delegable_by().ok_or_else(|| {
                Code::WrongStatus
                    .because("this request is not waiting for anything that a grant could give")
            })?;
            let grant = self.similar.to_grant(request.action(), now)?;
            require_room_for_draft(txn, &id)?;
            let proposal = propose_grant(txn, &grant.agent, &grant, requirements, None)?;
            add_draft(txn, &id, &proposal.id)?;
            Ok(proposal)
        })
    }
}

/// Opens the request that approvers must sign to create `grant`. This is the only way to a signed
/// delegation.
///
/// `grant` must not depend on the transaction's time. A job with a large grant is run again, and
/// finds its postponed work only if the grant is the same.
pub(crate) fn propose_grant(
    txn: &mut Txn<'_>,
    initiator: &AgentName,
    grant: &Grant,
    mut requirements: Vec<Requirement>,
    note: Option<Remark>,
) -> Result<RequestView, Error> {
    // Every administrative request already needs one signature from any approver.
    requirements.retain(|requirement| *requirement != Requirement::anyone(&requirement.rule));
    let life = grant.limits.expires_at.since(txn.now).max(Duration::from_millis(1));
    let options =
        RequestOptions { requirements, life: Some(life), note, ..RequestOptions::default() };
    propose(txn, initiator, Action::new(Grant::ACTION, grant)?, options)
}

/// Creates the delegation that the signed `request` grants.
///
/// Then approves as many of the holder's pending requests as its limits allow, starting with the
/// request from whose page it was proposed. That one's use is reserved until it runs.
pub(crate) fn activate_grant(txn: &mut Txn<'_>, request: &Request) -> Result<(), Error> {
    let delegation =
        request.granted().ok_or_else(|| Code::WrongStatus.because("a grant must be signed"))?;
    add_delegation(txn, &delegation)?;
    let origin = origin_of(txn, request)?.map(|origin| origin.id().clone());
    let mut queue = txn.store.live_request_ids(delegation.agent(), txn.now)?;
    // `false` sorts first.
    queue.sort_by_key(|id| (origin.as_ref() != Some(id), id.clone()));
    // Usage is added only to this copy, to count how many requests fit. Consuming a request stores
    // its usage.
    let mut chain = txn.store.chain_of(delegation)?;
    for id in queue {
        let tried = try_grant_on(txn, &mut chain, &id, origin.as_ref() == Some(&id));
        match txn.offload.require_none_postponed() {
            Ok(()) => tried?,
            // Going on postpones the other requests' work in the same try.
            Err(NotYet) => txn.offload.limit_postponed(MAX_SLOW_REQUESTS),
        }
    }
    Ok(())
}

/// Approves the request `id` if it is pending and `chain` covers it, and adds its usage to `chain`.
fn try_grant_on(
    txn: &mut Txn<'_>,
    chain: &mut DelegationChain,
    id: &RequestId,
    is_origin: bool,
) -> Result<(), Error> {
    let mut pending = txn.load_state(Lookup::Id(id))?;
    if pending.delegable_by().is_none() {
        return Ok(());
    }
    txn.attach_action(&mut pending)?;
    let Ok(checked_use) = check_use(txn, chain.clone(), &pending.hashed_action()?)? else {
        return Ok(());
    };
    let inputs = load_inputs(txn, &pending)?;
    let is_approved =
        pending.try_grant(&context(txn, &inputs)).is_ok() && pending.status() == Status::Approved;
    if is_origin {
        txn.store.put_delegation(&checked_use.reserved_for(id.clone()), true)?;
    }
    if is_approved || is_origin && pending.status() == Status::Pending {
        chain.add_usage(&checked_use.usage());
    }
    Ok(txn.save(&mut pending)?)
}
