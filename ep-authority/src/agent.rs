use ep_core::gate::{Outcome, Remark, Request, RequestView, Status};
use ep_core::keys::Secret;
use ep_core::{Action, AgentName, InputError, Json, RequestId};
use serde::{Deserialize, Serialize};

use crate::deciding::{Asked, Facts};
use crate::store::Lookup;
use crate::work::{Work, no_such_request};
use crate::{Authority, Error};

const MAX_CALL_ID_BYTES: usize = 512;

/// One agent's rights. Nothing here approves, enrols, edits the policy or lowers a requirement.
#[derive(Debug, Clone)]
pub struct Agent {
    authority: Authority,
    name: AgentName,
}

/// The answer to [`Agent::begin`].
#[derive(Debug)]
#[must_use]
pub enum Admission {
    /// The request was consumed: run the action, then report.
    Granted(Box<Grant>),
    /// It may not run now. The request says why.
    Withheld(Box<RequestView>),
}

/// A consumed request.
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub struct Grant {
    /// For renewing and reporting.
    pub lease: Lease,
    /// The request, now running, with its approvers' comments.
    pub request: RequestView,
}

/// The right to renew and report one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lease {
    request: RequestId,
    token: Secret,
}

impl Lease {
    /// The request that was consumed.
    pub fn request(&self) -> &RequestId {
        &self.request
    }
}

impl Authority {
    /// The rights of the agent called `name`.
    pub fn agent(&self, name: AgentName) -> Result<Agent, InputError> {
        if name == AgentName::operator() {
            return Err(InputError::new(format!("no agent may be called {name}")));
        }
        Ok(Agent { authority: self.clone(), name })
    }
}

impl Agent {
    /// Its name.
    pub fn name(&self) -> &AgentName {
        &self.name
    }

    /// Asks for `action`. A denial is an ordinary answer. The same `call_id` with the same action
    /// always finds the same request.
    pub fn request(&self, action: &Action, call_id: Option<&str>) -> Result<RequestView, Error> {
        self.authority.write(|work| {
            let mut request = self.ask(work, action, call_id)?.request;
            work.save(&mut request)?;
            view(work, &request)
        })
    }

    /// [`Agent::request`] and, if that leaves it approved, [`Agent::consume`], in one commit.
    pub fn begin(&self, action: &Action, call_id: Option<&str>) -> Result<Admission, Error> {
        self.authority.write(|work| {
            let Asked { mut request, facts, .. } = self.ask(work, action, call_id)?;
            if request.status() == Status::Approved {
                return grant(work, request, action, &facts).map(Box::new).map(Admission::Granted);
            }
            work.save(&mut request)?;
            Ok(Admission::Withheld(Box::new(view(work, &request)?)))
        })
    }

    /// Decides again and spends the request on `action`, which must be the one that was asked for.
    /// Of all who try, in any process, one succeeds.
    pub fn consume(&self, id: &RequestId, action: &Action) -> Result<Grant, Error> {
        self.authority.write(|work| {
            let request = self.own(work, id)?;
            let facts = work.facts(&request)?;
            grant(work, request, action, &facts)
        })
    }

    /// Says, in one commit, that these runs go on; otherwise their outcomes soon count as unknown.
    /// Returns how many were still running.
    pub fn renew(&self, leases: &[Lease]) -> Result<usize, Error> {
        self.authority.write(|work| {
            let mut renewed = 0;
            for lease in leases {
                let mut request = self.own(work, &lease.request)?;
                if request.renew(&lease.token, work.now).is_ok() {
                    work.store.put_request(&request, None)?;
                    renewed += 1;
                }
            }
            Ok(renewed)
        })
    }

    /// Says how the run ended.
    pub fn report(
        &self,
        lease: &Lease,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<(), Error> {
        self.authority.write(|work| {
            let mut request = self.own(work, &lease.request)?;
            work.settle(&mut request, |request, now| {
                request.report(&lease.token, outcome, note, now)
            })
        })
    }

    /// Withdraws an open request.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.authority.write(|work| {
            let mut request = self.own(work, id)?;
            work.apply(&mut request, Request::cancel)?;
            view(work, &request)
        })
    }

    /// One of its own requests, as it stands.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.authority.write(|work| {
            let request = self.own(work, id)?;
            view(work, &request)
        })
    }

    /// The request, if it has changed since `seen`. While it has not, this takes no write lock.
    pub fn poll(&self, seen: &RequestView) -> Result<Option<RequestView>, Error> {
        let unchanged = self.authority.is_unchanged(Lookup::Id(&seen.id), seen.revision)?;
        if unchanged { Ok(None) } else { self.get(&seen.id).map(Some) }
    }

    /// The receipt of one of its own requests, or the signed refusal.
    pub fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        self.authority.write(|work| {
            let request = self.own(work, id)?;
            work.evidence(&request)
        })
    }

    /// The signed account of how the run of one of its own requests ended.
    pub fn attestation(&self, id: &RequestId) -> Result<Json, Error> {
        self.authority.write(|work| {
            let request = self.own(work, id)?;
            work.attestation(&request)
        })
    }

    fn ask(
        &self,
        work: &mut Work<'_>,
        action: &Action,
        call_id: Option<&str>,
    ) -> Result<Asked, Error> {
        if action.name().is_administration() {
            return Err(InputError::new(format!(
                "{} is reserved for the gate itself",
                action.name()
            ))
            .into());
        }
        if call_id.is_some_and(|call_id| !(1..=MAX_CALL_ID_BYTES).contains(&call_id.len())) {
            return Err(
                InputError::new(format!("a call id is 1 to {MAX_CALL_ID_BYTES} bytes")).into()
            );
        }
        let mut asked = work.ask(&self.name, action, call_id)?;
        if let Some(obstacle) = asked.obstacle {
            work.save(&mut asked.request)?;
            return Err(obstacle.into());
        }
        Ok(asked)
    }

    fn own(&self, work: &mut Work<'_>, id: &RequestId) -> Result<Request, Error> {
        let request = work.load(Lookup::Id(id))?;
        if request.action().agent == self.name {
            Ok(request)
        } else {
            Err(no_such_request().into())
        }
    }
}

fn view(work: &mut Work<'_>, request: &Request) -> Result<RequestView, Error> {
    Ok(work.view(request)?.for_initiator(&work.shared.keys.gate))
}

fn grant(
    work: &mut Work<'_>,
    mut request: Request,
    action: &Action,
    facts: &Facts,
) -> Result<Grant, Error> {
    let token = work.consume(&mut request, work.shared.keys.gate.action(action), facts)?;
    Ok(Grant {
        lease: Lease { request: request.id().clone(), token },
        request: view(work, &request)?,
    })
}

impl Authority {
    pub(crate) fn is_unchanged(&self, name: Lookup<'_>, revision: u64) -> Result<bool, Error> {
        self.read(|work| Ok(work.store.is_unchanged(name, revision, work.now)?))
    }
}
