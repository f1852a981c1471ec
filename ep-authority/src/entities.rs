//! Which entity a name stands for.

use ep_core::api::Problem;
use ep_core::reputation::registry;
use ep_core::reputation::registry::Entity;
use ep_core::{AgentName, InputError};

use crate::base::random;
use crate::store::Tie;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// By its name, or else by its UUID. No entity's name is another's UUID.
pub(crate) fn find_entity(
    txn: &mut Txn<'_>,
    name: &AgentName,
) -> Result<Option<Entity>, Unavailable> {
    txn.store
        .entity(name)?
        .map_or_else(|| txn.store.entity_by_id(name.as_str()), |found| Ok(Some(found)))
}

pub(crate) fn load_entity(txn: &mut Txn<'_>, name: &AgentName) -> Result<Entity, Error> {
    let detail = || format!("{name} is not registered. A search may find its exact name");
    Ok(find_entity(txn, name)?.ok_or_else(|| Problem::new(404, "entity_not_found", detail()))?)
}

/// Makes sure that the agent `name` is an entity.
pub(crate) fn ensure_entity(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    if !txn.store.has_entity(name)? {
        if txn.store.entity_by_id(name.as_str())?.is_some() {
            return Err(InputError::new(format!("{name} is an entity's UUID; use its name")).into());
        }
        txn.store.put_entity(&Entity::agent(name.clone(), random::bytes()?, txn.now))?;
    }
    Ok(())
}

/// Whether a key that is for the registry alone speaks for `name`.
pub(crate) fn has_registry_key(txn: &mut Txn<'_>, name: &AgentName) -> Result<bool, Unavailable> {
    let keys = txn.store.api_keys_called(name)?;
    Ok(keys.iter().any(|key| key.works_at(txn.now) && !key.reaches_the_gate()))
}

/// Refuses a new `name` that differs from an entity's only in case, as registering does.
pub(crate) fn require_no_lookalike(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    if txn.store.has_entity(name)? {
        return Ok(());
    }
    let Some(other) = all_tied_by(txn, Tie::of_name(name))?.pop() else { return Ok(()) };
    let detail = format!("{name} is not registered, and differs from {other} only in case");
    Err(Problem::new(404, "entity_not_found", detail).into())
}

/// An embedded agent must not come to share a name, unawares, with a stranger who registered it.
pub(crate) fn require_own_name(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    let Some(entity) = txn.store.entity(name)? else { return require_no_lookalike(txn, name) };
    if entity.is_from_outside && has_registry_key(txn, name)? {
        let rule =
            format!("someone else registered {name}; take another name, or revoke their key");
        return Err(registry::forbidden(&rule).into());
    }
    Ok(())
}

pub(crate) fn all_tied_by(txn: &mut Txn<'_>, tie: Tie) -> Result<Vec<AgentName>, Error> {
    Ok([txn.store.tied_by(tie, true)?, txn.store.tied_by(tie, false)?].concat())
}
