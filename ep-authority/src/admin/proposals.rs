//! An agent's proposal that someone else delegate. It is a grant like any other, which people sign.

use std::collections::BTreeSet;

use ep_core::api::ProposeDelegation;
use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::delegation::{Bounds, DelegationStatus};
use ep_core::gate::{Request, RequestView, Status};
use ep_core::{AgentName, Code, Digest, Json};

use super::grants::propose_grant;
use crate::caller::{Permitted, require_agent_name};
use crate::delegation::lifecycle::delegation_granted_by;
use crate::gate::decide::{MAX_OPEN_REQUESTS, review_request};
use crate::offload::time_limit;
use crate::policy::current::readable_policy;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

impl Perform for ProposeDelegation {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        require_agent_name(&self.agent).map_err(|error| error.within("agent"))?;
        let proposer = caller.agent()?.clone();
        // A repeat is recognised by what was sent. The grant differs, since its default expiry
        // depends on the time.
        let sent = Digest::of_json(&Json::from_serialize(&self)?).bare();
        let call_key = caller.authority().shared.key.token(&["proposal", proposer.as_str(), &sent]);
        let principal = self.principal;
        let (grant, mut requirements) = prepare_grant(caller, self.agent, self.bounds)?;
        caller.write(move |txn, caller| {
            if let Some(earlier) = earlier_proposal(txn, call_key)? {
                return caller.view(txn, &earlier);
            }
            // The gate's own administration is exempt from these two checks, but an agent is not.
            if txn.settings.frozen_at.is_some() {
                return Err(Code::Frozen.because("the gate is frozen").into());
            }
            if txn.store.count_live_requests(&proposer)? >= MAX_OPEN_REQUESTS {
                let reason = format!("{proposer} has {MAX_OPEN_REQUESTS} open or running requests");
                return Err(Code::TooManyOpen.because(reason).into());
            }
            requirements.extend(signature_of(txn, &principal)?);
            let note = format!("I ask {principal} to delegate this.").try_into()?;
            let proposal = propose_grant(txn, &proposer, &grant, requirements, Some(note))?;
            txn.store.put_call(call_key, &proposal.id)?;
            Ok(proposal)
        })
    }
}

/// The grant that `bounds` ask for, and the people whom the policy asks to sign it.
///
/// The agent chooses how slow this is, so it is done without the write lock, and within the agent's
/// share. If the policy changes meanwhile, each use of the grant is still checked against its signers.
fn prepare_grant(
    caller: &Permitted,
    agent: AgentName,
    bounds: Bounds,
) -> Result<(Grant, Vec<Requirement>), Error> {
    // This is a write because it logs any edit of the policy's file.
    let policy = caller.write(|txn, _| readable_policy(txn))?;
    let authority = caller.authority();
    let lane = caller.lane(Some(caller.agent()?.clone()));
    let _place = authority.shared.quotas.evaluations.enter(lane)?;
    let grant = Grant { agent, limits: bounds.for_proposal(authority.now())? };
    let requirements = policy.signers_for(&grant, &time_limit());
    Ok((grant, requirements))
}

/// The proposal that was stored under `call_key`, if it still answers a repeat: it is pending, its
/// grant is in force, or it was rejected and would not have expired yet.
fn earlier_proposal(txn: &mut Txn<'_>, call_key: Digest) -> Result<Option<Request>, Error> {
    let Some(earlier) = txn.store.request_of_call(call_key)? else { return Ok(None) };
    let mut earlier = txn.advance_and_save(earlier)?;
    let still_answers = match earlier.status() {
        Status::Pending => true,
        Status::Rejected => earlier.held_until() > Some(txn.now),
        _ => delegation_granted_by(txn, earlier.id())?
            .is_some_and(|chain| chain.status(txn.now) == DelegationStatus::Active),
    };
    if !still_answers {
        return Ok(None);
    }
    txn.attach_action(&mut earlier)?;
    review_request(txn, &mut earlier)?;
    Ok(Some(earlier))
}

/// The requirement that `principal` sign, if they are an approver. It adds to the policy's.
fn signature_of(
    txn: &mut Txn<'_>,
    principal: &AgentName,
) -> Result<Option<Requirement>, Unavailable> {
    let roster = txn.store.roster()?;
    let key = roster.active().find(|key| key.approver.is(principal));
    Ok(key.map(|key| Requirement {
        approvers: Some(BTreeSet::from([key.approver.clone()])),
        ..Requirement::anyone("the principal")
    }))
}
