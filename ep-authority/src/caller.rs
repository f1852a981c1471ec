//! Who is calling, and the one check of whether they may.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{Access, ApiKey, Operation, Permission, Problem};
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestView};
use ep_core::reputation::registry::forbidden;
use ep_core::{AgentName, Digest, InputError, Json, RequestId, Timestamp};

use crate::administration::Sanction;
use crate::store::{self, Lookup};
use crate::work::{Work, no_such_request};
use crate::{Authority, Error};

/// Someone's rights at a gate.
#[derive(Debug, Clone)]
pub struct Caller {
    authority: Authority,
    identity: Identity,
}

#[derive(Debug, Clone)]
enum Identity {
    Anyone,
    /// With whether it is known to be an entity yet.
    Agent(AgentName, Arc<AtomicBool>),
    Operator,
    Key(ApiKey),
}

/// An operation that this crate carries out. Every row of the table is one.
pub trait Perform: Operation {
    #[doc(hidden)]
    fn perform(self, caller: &Permitted<'_>) -> Result<Self::Reply, Error>;
}

/// A caller who has passed an operation's check. Only [`Caller::call`] makes one.
#[derive(Debug)]
pub struct Permitted<'a>(&'a Caller, Newcomer);

/// What an operation does with an embedded agent whose name is no entity yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Newcomer {
    BecomesAnEntity,
    StaysUnknown,
}

impl Authority {
    /// The rights of the agent called `name`. Nothing among them approves, enrols, edits the policy
    /// or lowers a requirement.
    pub fn agent(&self, name: AgentName) -> Result<Caller, InputError> {
        require_agent_name(&name).map(|()| self.caller(Identity::Agent(name, Arc::default())))
    }

    /// The rights of whoever runs the gate. It can stop anything alone; to loosen the gate it needs
    /// an approver's signoff.
    pub fn operator(&self) -> Caller {
        self.caller(Identity::Operator)
    }

    /// The rights of someone who has only a link.
    pub fn anyone(&self) -> Caller {
        self.caller(Identity::Anyone)
    }

    /// The rights of the API key `secret`, as they are at this moment.
    pub fn authenticate(&self, secret: &str) -> Result<Caller, Error> {
        let key = self.shared.database.begin(store::Access::Read)?.api_key(Digest::of(secret))?;
        match key.filter(|key| key.works_at(self.now())) {
            Some(key) => Ok(self.caller(Identity::Key(key))),
            None => Err(Problem::new(
                401,
                "unauthorized",
                "the API key is unknown, or was revoked. Ask a person for a new one",
            )
            .into()),
        }
    }

    fn caller(&self, identity: Identity) -> Caller {
        Caller { authority: self.clone(), identity }
    }
}

pub(crate) fn require_agent_name(name: &AgentName) -> Result<(), InputError> {
    if *name == AgentName::operator() {
        Err(InputError::new(format!("no agent may be called {name}")))
    } else {
        Ok(())
    }
}

/// Whether `operation` is about the entity or the principal `name`.
fn is_about(operation: &impl Operation, name: &AgentName) -> bool {
    let asked = Json::from_serialize(operation).unwrap_or(Json::Null);
    ["entity_id", "principal_id"].into_iter().any(|member| asked.get(member).is(name.as_str()))
}

impl Caller {
    /// Carries out `operation`, if this caller may.
    pub fn call<O: Perform>(&self, operation: O) -> Result<O::Reply, Error> {
        self.require(O::ROUTE.access)?;
        let access = O::ROUTE.access;
        let mut caller = Permitted(self, Newcomer::BecomesAnEntity);
        if let (Access::Lookup | Access::Open, Some((name, _))) = (access, self.newcomer()) {
            // Asking about others leaves no trace. Its first call may be to read its own profile.
            if is_about(&operation, name) {
                caller.write(|_| Ok(()))?;
            } else {
                caller.1 = Newcomer::StaysUnknown;
            }
        }
        if let (Access::Needs(Permission::Rate), Identity::Agent(name, _)) =
            (access, &self.identity)
        {
            caller.read(|work| work.require_own_name(name))?;
        }
        operation.perform(&caller)
    }

    /// The gate that it calls.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    pub(crate) fn require(&self, access: Access) -> Result<(), Problem> {
        match (access, &self.identity) {
            (Access::Open, _) => Ok(()),
            (Access::Lookup, Identity::Anyone) if self.authority.has_public_registry => Ok(()),
            (_, Identity::Anyone) => Err(Problem::new(
                401,
                "missing_key",
                "this needs the header `Authorization: Bearer` and an API key",
            )),
            (Access::Keyed, Identity::Key(key)) if !key.reaches_the_gate() => Err(Problem::new(
                403,
                "insufficient_permissions",
                "this key is for the registry alone. Ask a person",
            )),
            (Access::Needs(permission), _) if !self.holds(permission) => Err(Problem::new(
                403,
                "insufficient_permissions",
                format!("this needs a key with the permission `{permission}`. Ask a person"),
            )),
            _ => Ok(()),
        }
    }

    pub(crate) fn key(&self) -> Option<&ApiKey> {
        match &self.identity {
            Identity::Key(key) => Some(key),
            _ => None,
        }
    }

    fn newcomer(&self) -> Option<(&AgentName, &AtomicBool)> {
        match &self.identity {
            Identity::Agent(name, is_known) if !is_known.load(Ordering::Relaxed) => {
                Some((name, is_known))
            }
            _ => None,
        }
    }

    fn holds(&self, permission: Permission) -> bool {
        match &self.identity {
            Identity::Anyone => false,
            Identity::Agent(..) => permission <= Permission::Act,
            Identity::Operator => permission > Permission::Act,
            Identity::Key(key) => {
                key.permissions.contains(&permission)
                    || permission == Permission::Audit && self.holds(Permission::Admin)
                    || permission == Permission::Rate && self.holds(Permission::Act)
            }
        }
    }
}

impl Permitted<'_> {
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.0.authority.read(operation)
    }

    pub(crate) fn write<T: Send>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let newcomer = if self.1 == Newcomer::BecomesAnEntity { self.0.newcomer() } else { None };
        let reply = self.0.authority.write(|work| {
            work.by_key = self.key().map(|key| key.id.clone());
            if let Some((name, _)) = newcomer {
                work.meet(name)?;
            }
            operation(work)
        })?;
        // Not before, since the transaction might have rolled back.
        if let Some((_, is_known)) = newcomer {
            is_known.store(true, Ordering::Relaxed);
        }
        Ok(reply)
    }

    /// Overwrites what it can of erased rows in the store's files, and says what is left.
    pub(crate) fn scrub(&self) -> Option<&'static str> {
        self.0.authority.shared.database.scrub()
    }

    /// Records every expiry and lapse that is due: a few in each turn, so that a backlog holds nobody up.
    pub(crate) fn catch_up(&self) -> Result<(), Error> {
        let due = self.read(|work| {
            Ok(work.store.due_within(Timestamp::from_millis(i64::MIN), work.now)?)
        })?;
        due.chunks(200).try_for_each(|ids| self.write(|work| work.each_of(ids, |_| {})))
    }

    pub(crate) fn key(&self) -> Option<&ApiKey> {
        self.0.key()
    }

    pub(crate) fn holds(&self, permission: Permission) -> bool {
        self.0.holds(permission)
    }

    /// The agent that it acts as, at the gate.
    pub(crate) fn agent(&self) -> Result<&AgentName, Error> {
        self.entity()
            .ok()
            .filter(|_| self.holds(Permission::Act))
            .ok_or_else(|| no_such_request().into())
    }

    /// The entity that it acts as, in the registry.
    pub(crate) fn entity(&self) -> Result<&AgentName, Problem> {
        match &self.0.identity {
            Identity::Agent(name, _) | Identity::Key(ApiKey { name, .. })
                if self.holds(Permission::Rate) =>
            {
                Ok(name)
            }
            _ => Err(forbidden("this caller is not an entity")),
        }
    }

    /// Whether it is the entity `name`, or the operator.
    pub(crate) fn speaks_for(&self, name: &AgentName) -> bool {
        self.holds(Permission::Admin) || self.entity() == Ok(name)
    }

    pub(crate) fn require_to_speak_for(&self, principal: &AgentName) -> Result<(), Problem> {
        self.speaks_for(principal)
            .then_some(())
            .ok_or_else(|| forbidden("principal_id must be the caller's own name"))
    }

    /// On whose word its changes are made.
    pub(crate) fn sanction(&self, recover: bool) -> Sanction {
        match self.key() {
            Some(key) => Sanction::AdminKey(key.id.clone()),
            None if recover => Sanction::Recovery,
            None => Sanction::Signoff,
        }
    }

    pub(crate) fn made(&self, request: &Request) -> bool {
        self.agent().is_ok_and(|agent| *agent == request.action().agent)
    }

    /// Whether `chain` concerns it, or it has `permission`.
    pub(crate) fn reaches(&self, permission: Permission, chain: &DelegationChain) -> bool {
        self.holds(permission) || self.agent().is_ok_and(|agent| chain.concerns(agent))
    }

    /// A request that it made.
    pub(crate) fn own(&self, work: &mut Work<'_>, id: &RequestId) -> Result<Request, Error> {
        let request = work.load(Lookup::Id(id))?;
        if self.made(&request) { Ok(request) } else { Err(no_such_request().into()) }
    }

    /// A request that it made or, with `permission`, any.
    pub(crate) fn own_or(
        &self,
        permission: Permission,
        work: &mut Work<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        if self.holds(permission) { work.load(Lookup::Id(id)) } else { self.own(work, id) }
    }

    /// What it may see of `request`. An auditor gets no link, since a link can reject.
    pub(crate) fn view(
        &self,
        work: &mut Work<'_>,
        request: &Request,
    ) -> Result<RequestView, Error> {
        let mut view = work.view(request)?;
        if self.made(request) {
            return Ok(view.for_initiator(&work.shared.key));
        }
        view.url.take_if(|_| !self.holds(Permission::Admin));
        Ok(view)
    }
}
