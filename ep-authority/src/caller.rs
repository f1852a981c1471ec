//! Who is calling, the permission check, and the read and write paths that every operation uses.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{Access, ApiKey, Operation, Permission, Problem};
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestView};
use ep_core::reputation::registry::forbidden;
use ep_core::{AgentName, Digest, InputError, Json, RequestId, Timestamp};

use crate::base::admin_approval::AdminApproval;
use crate::entities::{ensure_entity, require_own_name};
use crate::store::{Lookup, TxnMode};
use crate::txn::{Txn, no_such_request};
use crate::{Authority, Error};

/// An identity at a gate, which can call the operations that its permissions allow.
#[derive(Debug, Clone)]
pub struct Caller {
    authority: Authority,
    identity: Arc<Identity>,
}

#[derive(Debug)]
enum Identity {
    Anyone,
    /// An embedded agent, and whether it is known to be registered as an entity.
    Agent(AgentName, AtomicBool),
    Operator,
    Key(ApiKey),
}

/// An operation that this crate carries out. Every operation in [`ep_core::api`] implements it.
pub trait Perform: Operation {
    #[doc(hidden)]
    fn perform(self, caller: &Permitted) -> Result<Self::Reply, Error>;
}

/// A caller that has passed an operation's permission check, which [`Caller::call`] makes.
#[derive(Debug, Clone)]
pub struct Permitted {
    caller: Caller,
    /// Whether a write also registers an embedded agent whose name is not an entity yet.
    registers_agent: bool,
}

impl Authority {
    /// A caller for the agent `name`. It cannot approve, enrol, edit the policy or lower a
    /// requirement.
    pub fn agent(&self, name: AgentName) -> Result<Caller, InputError> {
        require_agent_name(&name)?;
        Ok(self.caller(Identity::Agent(name, AtomicBool::new(false))))
    }

    /// A caller for whoever runs the gate. It can stop anything by itself, but needs an approver's
    /// signoff to loosen the gate.
    pub fn operator(&self) -> Caller {
        self.caller(Identity::Operator)
    }

    /// A caller with no credentials, such as someone who has only a page's link.
    pub fn anyone(&self) -> Caller {
        self.caller(Identity::Anyone)
    }

    /// A caller for the API key `secret`, with the permissions that the key has at this moment.
    pub fn authenticate(&self, secret: &str) -> Result<Caller, Error> {
        let key = self.shared.database.begin(TxnMode::Read)?.api_key(Digest::of(secret))?;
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

/// Refuses the name that is reserved for the operator.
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
        let access = O::ROUTE.access;
        self.require(access)?;
        let mut caller = Permitted { caller: self.clone(), registers_agent: true };
        if matches!(access, Access::Lookup | Access::Open)
            && let Some((name, _)) = self.unregistered_agent()
        {
            // Looking up others does not register the agent. Looking up itself does, because its
            // first call may be to read its own profile.
            if is_about(&operation, name) {
                caller.write(|_, _| Ok(()))?;
            } else {
                caller.registers_agent = false;
            }
        }
        if matches!(access, Access::Needs(Permission::Rate))
            && let Identity::Agent(name, _) = &*self.identity
        {
            caller.read(|txn| require_own_name(txn, name))?;
        }
        operation.perform(&caller)
    }

    /// The gate that this caller uses.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// Checks that this caller has the `access` that an operation needs.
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

    /// The caller's API key, if it authenticated with one.
    pub(crate) fn key(&self) -> Option<&ApiKey> {
        match &*self.identity {
            Identity::Key(key) => Some(key),
            _ => None,
        }
    }

    /// The name and the flag of an embedded agent that is not known to be an entity yet.
    fn unregistered_agent(&self) -> Option<(&AgentName, &AtomicBool)> {
        match &*self.identity {
            Identity::Agent(name, is_registered) if !is_registered.load(Ordering::Relaxed) => {
                Some((name, is_registered))
            }
            _ => None,
        }
    }

    /// Whether the caller has `permission`. For a key, `Admin` implies `Audit`, and `Act` implies
    /// `Rate`.
    fn holds(&self, permission: Permission) -> bool {
        match &*self.identity {
            Identity::Anyone => false,
            Identity::Agent(..) => matches!(permission, Permission::Rate | Permission::Act),
            Identity::Operator => matches!(permission, Permission::Audit | Permission::Admin),
            Identity::Key(key) => {
                key.permissions.contains(&permission)
                    || permission == Permission::Audit && self.holds(Permission::Admin)
                    || permission == Permission::Rate && self.holds(Permission::Act)
            }
        }
    }
}

impl Permitted {
    /// Runs `operation` on a snapshot of the store. It takes no write lock.
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.caller.authority.read(operation)
    }

    /// Runs `operation` with the write lock held, and returns once its changes are on disk.
    ///
    /// The operation may run on another writer's thread, so it must own what it uses, and it
    /// receives the caller as an argument.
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
        // The flag is set after the commit, because the transaction might have rolled back.
        if let Some((_, is_registered)) = self.agent_to_register() {
            is_registered.store(true, Ordering::Relaxed);
        }
        Ok(reply)
    }

    fn agent_to_register(&self) -> Option<(&AgentName, &AtomicBool)> {
        if self.registers_agent { self.caller.unregistered_agent() } else { None }
    }

    /// Overwrites the copies of erased rows in the store's files. If some may remain, it returns a
    /// notice for the operator.
    pub(crate) fn scrub(&self) -> Option<&'static str> {
        self.caller.authority.shared.database.scrub()
    }

    /// Records every expiry and lost lease that is due. It works in small batches, so that a
    /// backlog does not block other writers.
    pub(crate) fn record_expiries(&self) -> Result<(), Error> {
        let due = self.read(|txn| {
            Ok(txn.store.request_ids_due(Timestamp::from_millis(i64::MIN), txn.now)?)
        })?;
        for ids in due.chunks(200).map(<[_]>::to_vec) {
            self.write(move |txn, _| txn.update_requests(&ids, |_| {}))?;
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> Option<&ApiKey> {
        self.caller.key()
    }

    pub(crate) fn holds(&self, permission: Permission) -> bool {
        self.caller.holds(permission)
    }

    /// The agent that the caller acts as at the gate. If it is none, the error is
    /// [`no_such_request`].
    pub(crate) fn agent(&self) -> Result<&AgentName, Error> {
        match self.entity() {
            Ok(name) if self.holds(Permission::Act) => Ok(name),
            _ => Err(no_such_request().into()),
        }
    }

    /// The entity that the caller acts as in the registry.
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

    /// Whether the caller is the entity `name`, or has the `Admin` permission.
    pub(crate) fn may_act_as(&self, name: &AgentName) -> bool {
        self.holds(Permission::Admin) || self.entity() == Ok(name)
    }

    /// Refuses unless [`Self::may_act_as`] holds for `principal`.
    pub(crate) fn require_may_act_as(&self, principal: &AgentName) -> Result<(), Problem> {
        if self.may_act_as(principal) {
            Ok(())
        } else {
            Err(forbidden("principal_id must be the caller's own name"))
        }
    }

    /// What authorizes this caller's administrative changes. `recover` is the operation's flag for
    /// recovery without an approver.
    pub(crate) fn admin_approval(&self, recover: bool) -> AdminApproval {
        match self.key() {
            Some(key) => AdminApproval::AdminKey(key.id.clone()),
            None if recover => AdminApproval::Recovery,
            None => AdminApproval::Signoff,
        }
    }

    /// Whether the caller is the agent that made `request`.
    pub(crate) fn is_initiator_of(&self, request: &Request) -> bool {
        self.agent().is_ok_and(|agent| *agent == request.action().agent)
    }

    /// Whether the caller has `permission`, or is an agent that `chain` concerns.
    pub(crate) fn may_access_delegation(
        &self,
        permission: Permission,
        chain: &DelegationChain,
    ) -> bool {
        self.holds(permission) || self.agent().is_ok_and(|agent| chain.concerns(agent))
    }

    /// Loads a request that the caller made. Any other is reported as not found.
    pub(crate) fn load_own_request(
        &self,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        let request = txn.load(Lookup::Id(id))?;
        if self.is_initiator_of(&request) { Ok(request) } else { Err(no_such_request().into()) }
    }

    /// Loads any request if the caller has `permission`, and otherwise only its own.
    pub(crate) fn load_accessible_request(
        &self,
        permission: Permission,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        if self.holds(permission) {
            txn.load(Lookup::Id(id))
        } else {
            self.load_own_request(txn, id)
        }
    }

    /// What the caller may see of `request`. An auditor does not get the page's URL, because anyone
    /// with the URL can reject the request.
    pub(crate) fn view(&self, txn: &mut Txn<'_>, request: &Request) -> Result<RequestView, Error> {
        let mut view = txn.view(request)?;
        if self.is_initiator_of(request) {
            return Ok(view.for_initiator(&txn.shared.key));
        }
        if !self.holds(Permission::Admin) {
            view.url = None;
        }
        Ok(view)
    }
}
