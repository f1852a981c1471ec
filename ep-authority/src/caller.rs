//! Who is calling, and the one check of whether they may.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{Access, ApiKey, Operation, Permission, Problem};
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestView};
use ep_core::reputation::registry::forbidden;
use ep_core::{AgentName, Digest, InputError, Json, RequestId, Timestamp};

use crate::base::admin_approval::AdminApproval;
use crate::entities::{ensure_entity, require_own_name};
use crate::store::Lookup;
use crate::txn::{Txn, no_such_request};
use crate::{Authority, Error, store};

/// Someone's rights at a gate.
#[derive(Debug, Clone)]
pub struct Caller {
    authority: Authority,
    identity: Arc<Identity>,
}

#[derive(Debug)]
enum Identity {
    Anyone,
    /// With whether it is known to be an entity yet.
    Agent(AgentName, AtomicBool),
    Operator,
    Key(ApiKey),
}

/// An operation that this crate carries out. Every row of the table is one.
pub trait Perform: Operation {
    #[doc(hidden)]
    fn perform(self, caller: &Permitted) -> Result<Self::Reply, Error>;
}

/// A caller who has passed an operation's check. Only [`Caller::call`] makes one.
#[derive(Debug, Clone)]
pub struct Permitted {
    caller: Caller,
    /// Whether a write also registers an embedded agent whose name is not an entity yet.
    registers_agent: bool,
}

impl Authority {
    /// The rights of the agent called `name`. Nothing among them approves, enrols, edits the policy
    /// or lowers a requirement.
    pub fn agent(&self, name: AgentName) -> Result<Caller, InputError> {
        require_agent_name(&name)
            .map(|()| self.caller(Identity::Agent(name, AtomicBool::new(false))))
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

    /// A write by the gate itself, on no caller's behalf.
    pub(crate) fn write<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        Permitted { caller: self.anyone(), registers_agent: false }.write(|txn, _| operation(txn))
    }

    fn caller(&self, identity: Identity) -> Caller {
        Caller { authority: self.clone(), identity: Arc::new(identity) }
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
        let mut caller = Permitted { caller: self.clone(), registers_agent: true };
        if let (Access::Lookup | Access::Open, Some((name, _))) =
            (access, self.unregistered_agent())
        {
            // Asking about others leaves no trace. Its first call may be to read its own profile.
            if is_about(&operation, name) {
                caller.write(|_, _| Ok(()))?;
            } else {
                caller.registers_agent = false;
            }
        }
        if let (Access::Needs(Permission::Rate), Identity::Agent(name, _)) =
            (access, &*self.identity)
        {
            caller.read(|txn| require_own_name(txn, name))?;
        }
        operation.perform(&caller)
    }

    /// The gate that it calls.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    pub(crate) fn require(&self, access: Access) -> Result<(), Problem> {
        match (access, &*self.identity) {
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
        match &*self.identity {
            Identity::Key(key) => Some(key),
            _ => None,
        }
    }

    fn unregistered_agent(&self) -> Option<(&AgentName, &AtomicBool)> {
        match &*self.identity {
            Identity::Agent(name, is_known) if !is_known.load(Ordering::Relaxed) => {
                Some((name, is_known))
            }
            _ => None,
        }
    }

    fn holds(&self, permission: Permission) -> bool {
        match &*self.identity {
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

impl Permitted {
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.caller.authority.read(operation)
    }

    /// Runs `operation` with the write lock held, and returns once its changes are on disk.
    ///
    /// It may run on another writer's thread, so it owns what it uses and is handed the caller.
    pub(crate) fn write<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>, &Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let shared = &self.caller.authority.shared;
        let permitted = self.clone();
        let reply = shared.writers.submit(&*shared.database, move |store| {
            let mut txn = Txn::new(&permitted.caller.authority, store)?;
            txn.by_key = permitted.key().map(|key| key.id.clone());
            if let Some((name, _)) = permitted.agent_to_register() {
                ensure_entity(&mut txn, name)?;
            }
            operation(&mut txn, &permitted)
        })?;
        // Only now, since the transaction might have rolled back.
        if let Some((_, is_registered)) = self.agent_to_register() {
            is_registered.store(true, Ordering::Relaxed);
        }
        Ok(reply)
    }

    fn agent_to_register(&self) -> Option<(&AgentName, &AtomicBool)> {
        if self.registers_agent { self.caller.unregistered_agent() } else { None }
    }

    /// Overwrites what it can of erased rows in the store's files, and says what is left.
    pub(crate) fn scrub(&self) -> Option<&'static str> {
        self.caller.authority.shared.database.scrub()
    }

    /// Records every expiry and lapse that is due: a few in each turn, so that a backlog holds nobody up.
    pub(crate) fn catch_up(&self) -> Result<(), Error> {
        let due = self
            .read(|txn| Ok(txn.store.due_within(Timestamp::from_millis(i64::MIN), txn.now)?))?;
        for ids in due.chunks(200).map(<[_]>::to_vec) {
            self.write(move |txn, _| txn.each_of(&ids, |_| {}))?;
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> Option<&ApiKey> {
        self.caller.key()
    }

    pub(crate) fn holds(&self, permission: Permission) -> bool {
        self.caller.holds(permission)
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
        match &*self.caller.identity {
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
    pub(crate) fn admin_approval(&self, recover: bool) -> AdminApproval {
        match self.key() {
            Some(key) => AdminApproval::AdminKey(key.id.clone()),
            None if recover => AdminApproval::Recovery,
            None => AdminApproval::Signoff,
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
    pub(crate) fn own(&self, txn: &mut Txn<'_>, id: &RequestId) -> Result<Request, Error> {
        let request = txn.load(Lookup::Id(id))?;
        if self.made(&request) { Ok(request) } else { Err(no_such_request().into()) }
    }

    /// A request that it made or, with `permission`, any.
    pub(crate) fn own_or(
        &self,
        permission: Permission,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        if self.holds(permission) { txn.load(Lookup::Id(id)) } else { self.own(txn, id) }
    }

    /// What it may see of `request`. An auditor gets no link, since a link can reject.
    pub(crate) fn view(&self, txn: &mut Txn<'_>, request: &Request) -> Result<RequestView, Error> {
        let mut view = txn.view(request)?;
        if self.made(request) {
            return Ok(view.for_initiator(&txn.shared.key));
        }
        view.url.take_if(|_| !self.holds(Permission::Admin));
        Ok(view)
    }
}
