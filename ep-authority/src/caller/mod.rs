//! Who is calling, the permission check, and the read path. `write.rs` has the write path.

mod api_key;
mod write;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{Access, ApiKey, GetPolicy, Operation, Permission, Problem};
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestView};
use ep_core::reputation::registry::forbidden;
use ep_core::{AgentName, ApproverId, InputError, Json, RequestId, Timestamp};

use self::api_key::KeyCheck;
pub(crate) use self::write::Write;
use crate::base::admin_approval::AdminApproval;
use crate::entities::require_own_name;
use crate::store::Lookup;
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
    /// The operator, and the person who is signed in if a page acts for one.
    Operator(Option<ApproverId>),
    Key(ApiKey, KeyCheck),
}

/// An operation that this crate carries out. Every operation in [`ep_core::api`] implements it.
pub trait Perform: Operation {
    /// Whether it renews leases or stops something, and so must not wait behind agents' other work.
    #[doc(hidden)]
    const IS_URGENT: bool = false;

    #[doc(hidden)]
    fn perform(self, caller: &Permitted) -> Result<Self::Reply, Error>;
}

/// A caller that has passed an operation's permission check, which [`Caller::call`] makes.
#[derive(Debug, Clone)]
pub struct Permitted {
    caller: Caller,
    /// Whether a write also registers an embedded agent whose name is not an entity yet.
    registers_agent: bool,
    is_urgent: bool,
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
        self.operator_for(None)
    }

    /// [`Authority::operator`], for a page that acts for `person`, whom the ledger then names. The page
    /// must have checked that they may do this.
    #[doc(hidden)]
    pub fn operator_for(&self, person: Option<ApproverId>) -> Caller {
        self.caller(Identity::Operator(person))
    }

    /// A caller with no credentials, such as someone who has only a page's link.
    pub fn anyone(&self) -> Caller {
        self.caller(Identity::Anyone)
    }

    /// A write by the gate itself, on no caller's behalf.
    pub(crate) fn write<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error> + Clone + Send + 'static,
    ) -> Result<T, Error> {
        Permitted { caller: self.anyone(), registers_agent: false, is_urgent: false }
            .write(|txn, _| operation(txn))
    }

    /// If changes to the policy must be signed and its file has a new edit, opens the request for that.
    ///
    /// `GetPolicy` does the work, as an operation of its own. The call that noticed the edit must not
    /// fail or roll back with it. After a failure, the next decision notices the edit again.
    pub(crate) fn propose_edited_policy(&self) {
        let Some(_alone) = self.shared.policy.proposing.try_lock() else { return };
        let proposed =
            self.read(|txn| Ok(txn.settings.requires_signed_policy())).and_then(|must| {
                if must { self.operator().call(GetPolicy::new()).map(drop) } else { Ok(()) }
            });
        self.shared.policy.has_new_edit.store(false, Ordering::Relaxed);
        if let Err(error) = proposed {
            tracing::warn!(%error, "could not check policy.toml for an edit");
        }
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
        let mut caller = self.permit::<O>()?;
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
        let reply = operation.perform(&caller);
        if !O::IS_URGENT && self.authority.shared.policy.has_new_edit.load(Ordering::Relaxed) {
            self.authority.propose_edited_policy();
        }
        reply
    }

    /// This caller, if it may call the operation `O`.
    pub(crate) fn permit<O: Perform>(&self) -> Result<Permitted, Problem> {
        self.require(O::ROUTE.access)?;
        Ok(Permitted { caller: self.clone(), registers_agent: true, is_urgent: O::IS_URGENT })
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
            (_, Identity::Key(key, _))
                if let Some(purpose) = key.permissions.iter().find(|each| each.stands_alone())
                    && access != Access::Needs(*purpose) =>
            {
                let task = match purpose {
                    Permission::Guests => "enrol guests",
                    _ => "list and settle runs in doubt",
                };
                let detail = format!("this key can only {task}. Ask a person");
                Err(Problem::new(403, "insufficient_permissions", detail))
            }
            (Access::Keyed, Identity::Key(key, _)) if !key.reaches_the_gate() => Err(Problem::new(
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
            Identity::Key(key, _) => Some(key),
            _ => None,
        }
    }

    fn read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.authority.read_with(self.key_row(), |txn| {
            self.check_key(txn)?;
            operation(txn)
        })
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

    /// Whether the caller has `permission`. For a key, `Admin` implies `Audit` and `Guests`, and
    /// `Act` implies `Rate`.
    fn holds(&self, permission: Permission) -> bool {
        match &*self.identity {
            Identity::Anyone => false,
            Identity::Agent(..) => matches!(permission, Permission::Rate | Permission::Act),
            Identity::Operator(_) => {
                matches!(permission, Permission::Guests | Permission::Audit | Permission::Admin)
            }
            Identity::Key(key, _) => {
                key.permissions.contains(&permission)
                    || permission == Permission::Audit && self.holds(Permission::Admin)
                    || permission == Permission::Guests && self.holds(Permission::Admin)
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
        self.caller.read(operation)
    }

    /// [`Permitted::read`], for an operation that may make hundreds of queries.
    pub(crate) fn long_read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _place = self.authority().shared.quotas.long_reads.enter(self.lane(None))?;
        self.read(operation)
    }

    pub(crate) fn authority(&self) -> &Authority {
        &self.caller.authority
    }

    fn agent_to_register(&self) -> Option<(&AgentName, &AtomicBool)> {
        if self.registers_agent { self.caller.unregistered_agent() } else { None }
    }

    /// Overwrites the copies of erased rows in the store's files. If some may remain, it returns a
    /// notice for the operator.
    pub(crate) fn scrub(&self) -> Option<&'static str> {
        self.caller.authority.shared.database.scrub()
    }

    /// Records every expiry, escalation and lost lease that is due. It works in small batches, so that a
    /// backlog does not block other writers.
    pub(crate) fn record_expiries(&self) -> Result<(), Error> {
        let due = self.read(|txn| {
            Ok(txn.store.request_ids_due(Timestamp::from_millis(i64::MIN), txn.now)?)
        })?;
        for ids in due.chunks(200).map(<[_]>::to_vec) {
            // Nothing depends on this being quick, even after a freeze.
            Self { is_urgent: false, ..self.clone() }
                .write(move |txn, _| txn.update_requests(&ids, |_| {}))?;
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> Option<&ApiKey> {
        self.caller.key()
    }

    /// The signed-in person whom the caller acts for.
    pub(crate) fn person(&self) -> Option<&ApproverId> {
        match &*self.caller.identity {
            Identity::Operator(person) => person.as_ref(),
            _ => None,
        }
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
            Identity::Agent(name, _) | Identity::Key(ApiKey { name, .. }, _)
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
        let mut request = self.load_own_state(txn, id)?;
        txn.attach_action(&mut request)?;
        Ok(request)
    }

    /// [`Self::load_own_request`], without the action.
    pub(crate) fn load_own_state(
        &self,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        let request = txn.load_state(Lookup::Id(id))?;
        if self.is_initiator_of(&request) { Ok(request) } else { Err(no_such_request().into()) }
    }

    /// Loads any request if the caller has `permission`, and otherwise only its own.
    pub(crate) fn load_accessible_request(
        &self,
        permission: Permission,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        let mut request = self.load_accessible_state(permission, txn, id)?;
        txn.attach_action(&mut request)?;
        Ok(request)
    }

    /// [`Self::load_accessible_request`], without the action.
    pub(crate) fn load_accessible_state(
        &self,
        permission: Permission,
        txn: &mut Txn<'_>,
        id: &RequestId,
    ) -> Result<Request, Error> {
        if self.holds(permission) {
            txn.load_state(Lookup::Id(id))
        } else {
            self.load_own_state(txn, id)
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
