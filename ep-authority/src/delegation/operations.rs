//! The operations that create, read, list and revoke delegations.

use ep_core::api::{
    Delegate, DelegationPage, GetDelegation, ListDelegations, Permission, RevokeDelegation,
};
use ep_core::delegation::{Delegation, DelegationChain, DelegationStatus, DelegationView};
use ep_core::{DelegationId, Timestamp};

use super::lifecycle::{add_delegation, revoke_delegation};
use super::lookup::load_held_chain;
use super::view::{Viewer, delegation_view};
use crate::base::random;
use crate::caller::{Permitted, Write, require_agent_name};
use crate::txn::Txn;
use crate::{Error, Perform};

const PAGE_SIZE: u64 = 100;

impl Perform for Delegate {
    fn perform(self, caller: &Permitted) -> Result<DelegationView, Error> {
        let Self { agent, parent, bounds, .. } = self;
        require_agent_name(&agent).map_err(|error| error.within("agent"))?;
        let id = DelegationId::new(random::bytes()?);
        let by = caller.agent()?.clone();
        let mut write = Write::new(caller);
        if bounds.when.is_some() {
            // The job compiles the condition.
            write.mark_as_slow()?;
        }
        write.run(move |txn, _| {
            let parent = parent.map(|id| load_held_chain(txn, &id, &by)).transpose()?;
            let delegation = Delegation::create(id, by, agent, bounds, parent.as_ref(), txn.now)?;
            add_delegation(txn, &delegation)?;
            let chain = txn.store.chain_of(delegation)?;
            Ok(delegation_view(txn, chain)?)
        })
    }
}

impl Perform for GetDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationView, Error> {
        caller.read(|txn| {
            let chain = load_accessible_chain(caller, Permission::Audit, txn, &self.delegation)?;
            Ok(delegation_view(txn, chain)?)
        })
    }
}

impl Perform for ListDelegations {
    fn perform(self, caller: &Permitted) -> Result<DelegationPage, Error> {
        let party = if caller.holds(Permission::Audit) { None } else { Some(caller.agent()?) };
        caller.read(|txn| {
            let since = if self.all { Timestamp::from_millis(i64::MIN) } else { txn.now };
            let mut page = DelegationPage { delegations: Vec::new(), next: None };
            let mut viewer = Viewer::default();
            for (seq, delegation) in
                txn.store.list_delegations(self.from, since, party, PAGE_SIZE)?
            {
                let chain = txn.store.chain_of(delegation)?;
                let is_wanted =
                    self.signed.is_none_or(|signed| signed == chain.leaf().grant().is_some());
                if is_wanted && (self.all || chain.status(txn.now) != DelegationStatus::Revoked) {
                    page.delegations.push(viewer.view(txn, chain)?);
                }
                page.next = Some(seq + 1);
            }
            Ok(page)
        })
    }
}

impl Perform for RevokeDelegation {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<DelegationView, Error> {
        caller.write(move |txn, caller| {
            let chain = load_accessible_chain(caller, Permission::Admin, txn, &self.delegation)?;
            revoke_delegation(txn, chain.leaf().clone(), self.reason)?;
            let chain = load_accessible_chain(caller, Permission::Admin, txn, &self.delegation)?;
            Ok(delegation_view(txn, chain)?)
        })
    }
}

/// Loads any delegation if the caller has `permission`, and otherwise only one that concerns it.
fn load_accessible_chain(
    caller: &Permitted,
    permission: Permission,
    txn: &mut Txn<'_>,
    id: &DelegationId,
) -> Result<DelegationChain, Error> {
    let chain =
        txn.store.chain(id)?.filter(|chain| caller.may_access_delegation(permission, chain));
    Ok(chain.ok_or_else(DelegationChain::unknown)?)
}
