//! An agent asks, consumes and reports.

use ep_core::api::{
    Admission, Ask, Begin, Consume, Done, Lease, LostLease, Renew, Renewed, Report, ReportClaim,
};
use ep_core::base::keys::Secret;
use ep_core::delegation::DelegationChain;
use ep_core::gate::{LEASE, Request, RequestOptions, RequestView, Status};
use ep_core::handshake::Handshake;
use ep_core::{Action, Code, Digest, InputError};

use crate::caller::Permitted;
use crate::deciding::Asked;
use crate::work::Work;
use crate::{Error, Perform};

const MAX_CALL_ID_BYTES: usize = 512;
/// For each agent that calls with an API key.
const MAX_OPEN_REQUESTS: u64 = 1000;

impl Perform for Ask {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        let Self { action, call_id, delegation, handshake, note, .. } = self;
        let wishes = RequestOptions { delegation, handshake, note, ..RequestOptions::default() };
        caller.write_measured(&action, |work| {
            let mut request =
                ask(caller, work, &action, call_id.as_deref(), wishes.clone())?.request;
            work.save(&mut request)?;
            caller.view(work, &request)
        })
    }
}

impl Perform for Begin {
    fn perform(self, caller: &Permitted<'_>) -> Result<Admission, Error> {
        let Self { action, call_id, delegation, handshake, lease, .. } = self;
        let wishes = RequestOptions { delegation, handshake, ..RequestOptions::default() };
        caller.write_measured(&action, |work| {
            let (key, agent) = (&work.shared.key, caller.agent()?);
            let action_key = key.action(&action);
            // Only over HTTP can a reply be lost.
            let this_try = caller.key().map(|_| {
                key.token(&[
                    "lease",
                    agent.as_str(),
                    &Digest::of(lease.expose()).bare(),
                    &action_key.bare(),
                ])
            });
            if let Some(earlier) =
                this_try.map(|this_try| work.store.request_of_call(this_try)).transpose()?.flatten()
            {
                let mut request = work.advanced(earlier)?;
                return Ok(Admission {
                    granted: grant_again(work, &mut request, &lease)?,
                    request: caller.view(work, &request)?,
                });
            }

            let Asked { mut request, facts, .. } =
                ask(caller, work, &action, call_id.as_deref(), wishes.clone())?;
            let granted = request.status() == Status::Approved;
            if granted {
                work.consume(&mut request, action_key, &lease, &facts)?;
                this_try.map(|this_try| work.store.put_call(this_try, request.id())).transpose()?;
            }
            work.save(&mut request)?;
            Ok(Admission { granted, request: caller.view(work, &request)? })
        })
    }
}

impl Perform for Consume {
    fn perform(self, caller: &Permitted<'_>) -> Result<RequestView, Error> {
        caller.write_measured(&self.action, |work| {
            let (mut request, presented) =
                (caller.own(work, &self.id)?, work.shared.key.action(&self.action));
            if presented != request.action_key() || !grant_again(work, &mut request, &self.lease)? {
                let facts = work.facts(&request)?;
                work.consume(&mut request, presented, &self.lease, &facts)?;
            }
            caller.view(work, &request)
        })
    }
}

impl Perform for Renew {
    fn perform(self, caller: &Permitted<'_>) -> Result<Renewed, Error> {
        if self.leases.len() > Self::MAX_LEASES {
            return Err(
                InputError::new(format!("leases: at most {} at a time", Self::MAX_LEASES)).into()
            );
        }
        caller.write(|work| {
            let mut renewed = Renewed { count: 0, lost: Vec::new() };
            for Lease { id, lease, .. } in self.leases {
                let mut request = caller.own(work, &id)?;
                match renew(work, &mut request, &lease) {
                    Ok(()) => renewed.count += 1,
                    Err(Error::Refused(refusal)) if refusal.code == Code::LeaseLost => {
                        renewed.lost.push(LostLease { id, refusal });
                    }
                    // Its outcome has been reported since this call set off.
                    Err(Error::Refused(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(renewed)
        })
    }
}

impl Perform for Report {
    fn perform(self, caller: &Permitted<'_>) -> Result<Done, Error> {
        let Self { id, lease, outcome, note, .. } = self;
        caller.write(|work| {
            let mut request = caller.own(work, &id)?;
            work.settle(&mut request, |request, now| request.report(&lease, outcome, note, now))
                .map(|()| Done {})
        })
    }
}

impl Perform for ReportClaim {
    fn perform(self, caller: &Permitted<'_>) -> Result<Done, Error> {
        let Self { id, lease, outcome, note, .. } = self;
        caller.write(|work| {
            let mut request = caller.own(work, &id)?;
            work.settle(&mut request, |request, now| request.claim(&lease, outcome, note, now))
                .map(|()| Done {})
        })
    }
}

/// An agent's ask, with the request not yet saved.
pub(super) fn ask(
    caller: &Permitted<'_>,
    work: &mut Work<'_>,
    action: &Action,
    call_id: Option<&str>,
    mut wishes: RequestOptions,
) -> Result<Asked, Error> {
    if action.name().is_administration() {
        return Err(InputError::new(format!(
            "action: {} is reserved for the gate itself",
            action.name()
        ))
        .into());
    }
    if call_id.is_some_and(|call_id| !(1..=MAX_CALL_ID_BYTES).contains(&call_id.len())) {
        return Err(
            InputError::new(format!("call_id: it must be 1 to {MAX_CALL_ID_BYTES} bytes")).into()
        );
    }
    let agent = caller.agent()?;
    if let Some(id) = &wishes.handshake {
        let handshake = work.store.handshake(id)?.ok_or_else(Handshake::unknown)?;
        handshake.require_for(agent, action, &work.shared.key)?;
        wishes.delegation = wishes.delegation.or(handshake.delegation().cloned());
    }
    if let Some(id) = &wishes.delegation
        && !work.store.is_held_by(id, agent)?
    {
        return Err(DelegationChain::unknown().into());
    }
    let mut asked = work.ask(agent, action, call_id, wishes)?;
    let adds_one = asked.request.revision().is_none() && asked.request.due_at().is_some();
    if adds_one
        && caller.key().is_some()
        && work.store.live_requests_of(agent, work.now)? >= MAX_OPEN_REQUESTS
    {
        return Err(Code::TooManyOpen
            .because(format!("{agent} has {MAX_OPEN_REQUESTS} open or running requests"))
            .into());
    }
    if let Some(obstacle) = asked.obstacle {
        work.save(&mut asked.request)?;
        return Err(obstacle.into());
    }
    Ok(asked)
}

/// Renews the run, if it is still running under `lease`. A grant that comes too late revives nothing.
fn grant_again(work: &mut Work<'_>, request: &mut Request, lease: &Secret) -> Result<bool, Error> {
    let is_running = request.is_running_under(lease);
    if is_running {
        renew(work, request, lease)?;
    }
    Ok(is_running)
}

fn renew(work: &mut Work<'_>, request: &mut Request, lease: &Secret) -> Result<(), Error> {
    work.apply(request, |request, now| request.renew(lease, now + LEASE))?;
    // Only a revival is a ledger entry, so a plain renewal has not been saved yet.
    Ok(work.store.put_request(request, None)?)
}
